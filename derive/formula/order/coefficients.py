"""The exact coefficients of a series in a limit: functions of one coordinate that stays fixed.

As sigma grows that is eta/sigma, for which `ETA` stands. In a tail it is sigma, and a coefficient may
also be rational in eta, which changes slowly beside any power of exp(eta).
"""

from fractions import Fraction
from math import inf, prod
from typing import NamedTuple

from flint import arb, fmpq_mpoly

from derive.algebra.balls import ball
from derive.algebra.growth import is_never_zero
from derive.algebra.ratios import Limits, Ratio
from derive.algebra.terms import ONE, Term, Unsupported, call, rewritten
from derive.algebra.variables import ETA, SIGMA, V
from derive.model import Model
from derive.quantity.exact import Exact
from derive.quantity.in_model import ModelBalls
from derive.quantity.limits import Limit
from numeric.balls import precision

BITS, WORK = 512, 6e7
# Term k in a tail has a degree of about k^2 in exp(v/2).
_SIZES = Limits(degree=4000, terms=20_000)


class Case(NamedTuple):
    """The values of the coordinate that are taken together: one `point`, those of one `sign`, or all."""

    sign: int = 0
    point: Fraction | None = None


class Coefficients(Exact):
    """Those of one case. The series that hold them note here what they rest on."""

    largest_multiple = _SIZES.degree

    def __init__(self, model: Model, limit: Limit, case: Case) -> None:
        super().__init__(model, WORK)
        self.limit, self.case, self.odds = limit, case, None
        self.pivots: list[Ratio] = []
        self.reach = inf  # the sigma below which the true series are valid
        self.is_rounded = False  # whether an irrational power was taken for a rational one
        self.ring.limits = _SIZES
        self._plain = self(ETA)
        self.coordinate = SIGMA if limit.in_tail else ETA
        if case.point is not None:
            self._give(self.coordinate, self.number(case.point))
        elif case.sign:
            self._give_sign(self.coordinate, case.sign)
        self._slow = min(self.ring.used(self._give_sign(ETA, -limit.sign).above)) if limit.in_tail else None
        self._earlier = len(self.ring.meanings)

    def _give(self, variable: Term, value: Ratio) -> Ratio:
        self.given[variable] = self.known[variable] = value
        return value

    def _give_sign(self, variable: Term, sign: int) -> Ratio:
        size = self.ring.never_zero(self.ring.generator(lambda: variable * sign, nonnegative=True))
        return self._give(variable, size * sign)

    def leading(self, x: Ratio) -> tuple[int, Ratio, Ratio]:
        """Return d, a and b such that x is about (a / b) |eta|^d, far out in the tail."""
        (high, top), (low, bottom) = map(self._highest, (x.above, x.below))
        return high - low, self.ring(top), self.ring(bottom)

    def _highest(self, polynomial: fmpq_mpoly) -> tuple[int, fmpq_mpoly]:
        if self._slow is None or (degree := int(polynomial.degrees()[self._slow])) <= 0:
            return 0, polynomial
        return degree, polynomial // self.ring.context.gen(self._slow) ** degree

    def is_slow(self, x: Ratio) -> bool:
        return self._slow in self.ring.used(x.above) | self.ring.used(x.below)

    def require_rational_in_eta(self) -> None:
        """Refuse a function of eta itself in a tail, such as log|eta|: its size there is not followed."""
        later = list(self.ring.meanings.values())[self._earlier :]
        if self.limit.in_tail and any(ETA in meaning().free for meaning in later):
            raise Unsupported("a function of eta that is no series in exp(eta)")

    def final_sign(self, x: Ratio) -> int:
        """Return the sign that x certainly has near the limit, throughout the case, or else 0."""
        _, top, bottom = self.leading(x)
        if len(signs := self.signs(top * bottom)) == 1:
            return signs.pop()
        value = self.at_point(top * bottom, self.case.point)
        return int(value > 0) - int(value < 0)

    def abs(self, x: Ratio) -> Ratio:
        return x * sign if (sign := self.final_sign(x)) else super().abs(x)

    def sign(self, x: Ratio) -> Ratio:
        return self.ring(sign) if (sign := self.final_sign(x)) else super().sign(x)

    def at_point(self, x: Ratio, point: Fraction | None) -> arb:
        """Enclose a value. Without a point, one that is not constant gets a ball that is not finite."""
        with precision(BITS):
            values = ModelBalls(self.model).at({self.coordinate: arb.nan() if point is None else ball(point)})
            used = self.ring.used(x.above) | self.ring.used(x.below)
            balls = {index: values(self.ring.meanings[index]()) for index in used}
            return _value(x.above, balls) / _value(x.below, balls)

    def shown(self, x: Ratio, unit: Term) -> Term:
        """Write a term as a person would: in eta and v, with the powers of an exponential merged."""

        def rule(node: Term) -> Term:
            if node.head == "^" and node.args[0].head == "exp":
                return call("exp", rewritten(self.ring.tree(self(node.args[0].args[0] * node.args[1])), rule))
            return V if node is SIGMA**2 else node

        if self.limit.in_tail:
            sign = -self.limit.sign
            x = self.ring.substitute(x, self(ETA) * sign, self._plain * sign)
        return rewritten(self.ring.tree(x, *[unit] * (unit is not ONE)), rule)

    def has_nonzero_pivots(self, point: Fraction | None = None) -> bool:
        distinct = {(str(x.above), str(x.below)): x for x in self.pivots}
        return all(self.is_nonzero(x, point) for x in distinct.values())

    def is_nonzero(self, x: Ratio, point: Fraction | None = None) -> bool:
        """Say whether x was shown not to be 0 near the limit: at a point, or else throughout the case."""
        parts = self.leading(x)[1:]
        if point is not None:
            return all(abs(self.at_point(part, point)) > 0 for part in parts)
        factors = (self.ring(factor) for part in parts for factor, _ in self.ring.factors(part)[1])
        return all(self.final_sign(x) or _is_never_zero(self.ring.tree(x)) for x in factors)


def _value(polynomial: fmpq_mpoly, balls: dict[int, arb]) -> arb:
    parts = (
        arb(coefficient) * prod(x ** int(powers[index]) for index, x in balls.items() if powers[index])
        for powers, coefficient in polynomial.terms()
    )
    return sum(parts, arb(0))


def _is_never_zero(term: Term) -> bool:
    """A normal probability is never 0 or 1, and so its logarithm is never 0."""
    inner = term.args[0] if term.head == "log" else term
    if inner.head == "+" and len(inner.args) == 2 and inner.args[0].rational == 1:
        inner = -inner.args[1]
    return inner.head == "Phi" or is_never_zero(term)
