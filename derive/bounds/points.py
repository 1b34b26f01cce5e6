"""The value of a term at a point, means included, as a ball that holds it."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from fractions import Fraction

import numpy as np
from flint import arb

from derive.algebra.balls import Balls, ball
from derive.algebra.evaluation import Budget
from derive.algebra.terms import UNKNOWN, ZERO, Term, Unsupported, nodes, substitute, uses
from derive.algebra.variables import ETA
from derive.bounds.measure import NORMAL, Measure, Stretch, Z
from derive.bounds.memory import remembered
from derive.bounds.panels import CertifiedQuadrature, Panel, constant_parts
from derive.bounds.simplify import probabilities, simplified
from numeric.balls import precision

WORK = 3e7
_SPARE_BITS, _ROUNDING_BITS = 10, 24
# A value whose ball still holds 0 with this many more bits is given as that ball.
_MOST_CANCELLED = 2600
_MOST_ROOT_STEPS = 400


class Enclosures(Balls):
    """Balls for simplified terms. Each mean aims at `bits` of the mean of its integrand's modulus."""

    def __init__(self, given: Mapping[Term, arb], measure: Measure, bits: int, budget: Budget) -> None:
        super().__init__(given)
        self.measure, self.bits, self.budget = measure, bits, budget

    def node(self, term: Term) -> arb:
        if term.head == "E":
            return sum((self.integral(term.args[0], piece) for piece in self.measure.pieces), arb(0))
        if term.head == "solve":
            target = self(term.args[1])
            return root(lambda x: self.at({UNKNOWN: x})(term.args[0]) - target, target.mid(), self.bits)
        return super().node(term)

    def integral(self, function: Term, piece: Stretch) -> arb:
        constants = {part: self(part) for part in constant_parts(function, piece.density)}
        quadrature = CertifiedQuadrature(function, piece, constants, self.bits, self.budget)
        total = arb(0, quadrature.error)
        shape = {part: constants[part] for part in constant_parts(piece.density)}
        for panel in quadrature.panels:
            self.budget.spend(panel.degree * (3 + (self.bits / 100) ** 1.5))
            points, weights = remembered(_rule, *panel[:3], piece.density, shape, budget=self.budget)
            values = Balls({**constants, Z: points})(function) if panel.level is None else panel.level
            total += np.sum(weights * values)
        return total


def _rule(
    centre: arb, half: arb, degree: int, density: Term, shape: dict[Term, arb], budget: Budget
) -> tuple[np.ndarray, np.ndarray]:
    """Return a panel's nodes, and its weights times the density."""
    budget.spend(degree)
    points, weights = Panel(centre, half, degree, None).rule()
    return points, weights * Balls({**shape, Z: points})(density)


def root(increasing: Callable[[arb], arb], start: arb, bits: int) -> arb:
    """Return a ball between a point where the function is certainly negative and one where it is positive."""
    ends: dict[bool, tuple[arb, arb]] = {}
    x, step, last = start, abs(start).max(1).mid() / 4, None
    for turn in range(_MOST_ROOT_STEPS):
        if not (value := increasing(x)).is_finite():
            return arb.nan()
        if value.contains(0):
            break
        above = value > 0
        if last == above and (not above) in ends:
            # Anderson and Björck's rule: the end that stays counts for less and less.
            (kept, height), fall = ends[not above], (1 - value / ends[above][1]).mid()
            ends[not above] = kept, height * fall if fall > 0 else height / 2
        ends[above], last = (x, value.mid()), above
        if len(ends) == 1:
            x, step = (x - step if above else x + step).mid(), step * 4
            continue
        (low, below), (high, over) = ends[False], ends[True]
        if high - low < abs(x) * arb(2) ** -bits:
            return low.union(high)
        x = ((low + high) / 2 if turn % 8 == 7 else low + (high - low) * below / (below - over)).mid()
    else:
        return arb.nan()
    step = (value.rad() * 8).max(abs(x) * arb(2) ** -bits).max(arb(2) ** -(4 * bits)).mid()
    for _ in range(bits // 8):
        if increasing((x - step).mid()) < 0 < increasing((x + step).mid()):
            return (x - step).mid().union((x + step).mid())
        step *= 2**8
    return arb.nan()


def high_parts(candidates: list[tuple[Term, Term]], point: Mapping[Term, arb]) -> frozenset[Term]:
    """Return the probabilities that are typically above 1/2. A wrong guess costs only digits."""
    balls, found = Balls({**point, Z: arb(0), UNKNOWN: point.get(ETA, arb(0))}), set()
    for node, argument in candidates:
        with suppress(Unsupported):
            if not uses(argument, ("E", "solve")) and balls(argument) > 0:
                found.add(node)
    return frozenset(found)


def enclosure(
    term: Term,
    point: Mapping[Term, Term | Fraction | int],
    bits: int,
    measure: Measure = NORMAL,
    cancelled: int = _MOST_CANCELLED,
    work: float = WORK,
) -> arb:
    """Return a ball that holds the value: to `bits` of its size, unless more than `cancelled` bits cancel.

    The ball is not finite where the term may be undefined. A mean that cannot be bounded raises Unsupported.

    >>> from derive.algebra.terms import call
    >>> from derive.algebra.variables import SIGMA, B
    >>> print(enclosure(call("E", call("exp", B)), {SIGMA: 2}, 60).str(12, radius=False))
    7.38905609893
    """
    zeros = {name: ZERO for name, value in point.items() if value in (0, ZERO)}
    term = simplified(substitute(simplified(term, measure), zeros), measure)
    budget = Budget(work * max(1, bits / 400) ** 2)
    numbers = [x.value for x in nodes(term) if x.head == "number"]
    with precision(64):
        large = max(abs(x) for x in [*_balls(point).values(), *map(ball, numbers), arb(1)]).upper()
        size = 2 * min(int(float(large.log()) * 1.5), _MOST_CANCELLED)
        term = simplified(term, measure, high_parts(probabilities(term), _balls(point)))
    best, spare = arb.nan(), _SPARE_BITS
    while spare <= max(_SPARE_BITS, 2 * cancelled):
        with precision(bits + spare + size + _ROUNDING_BITS):
            try:
                best = Enclosures(_balls(point), measure, bits + spare, budget)(term)
            except Unsupported:
                if best.is_finite():
                    break
                raise
        if (found := best.rel_accuracy_bits()) >= bits or best.is_zero():
            break
        spare = spare + bits - found + _SPARE_BITS if best.is_finite() and found > 2 else 4 * spare + 40
        spare = max(spare, _SPARE_BITS)
    return best


def _balls(point: Mapping[Term, Term | Fraction | int]) -> dict[Term, arb]:
    return {name: Balls()(ZERO + value) for name, value in point.items()}
