"""A formula's order as sigma falls to 0.

Ball arithmetic at several eta finds the first wrong term, and certifies that it is wrong. Exact
arithmetic then tries to show that the terms before it agree at every eta, and to write that term out.
Only that proof lets a claim of order hold.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache
from typing import Any

from flint import arb

from derive.algebra.balls import ball
from derive.algebra.evaluation import Budget
from derive.algebra.functions import KINKED
from derive.algebra.terms import Term, Unsupported, plus, uses
from derive.algebra.variables import SIGMA, V
from derive.formula.order.agreement import Agreement
from derive.formula.order.on_range import OnRange
from derive.formula.order.power_series import PowerSeries, Truncated, difference
from derive.formula.order.true_series import MAX_ORDER
from derive.model import Model
from derive.quantity.exact import Exact, proves
from derive.quantity.in_model import ModelBalls
from derive.quantity.limits import SMALL_SPREAD
from numeric.arguments import Range
from numeric.balls import precision

WORK = 5e6
BITS = 1024
# Two coefficients agree at a point only if their difference is known to be 0 to this many bits.
AGREEING_BITS = 200
# At 0 a term such as sigma phi(eta/sigma) shows, which vanishes to every order elsewhere.
POINTS = (0.37, -1.31, 2.17, -5.93, 5.89, 0.0)
# A formula with abs, min or max has pieces, and each must be met.
MORE_POINTS = (*(k / 2 - 5.71 for k in range(24)), -6.43, 6.47, -31.7, 33.1)
# How far along a range further points lie.
SHARES = (0.53, 0.21, 0.83)
FAR_POINTS = (-1e9, 1e9)
# In the tails a small number can pass for a zero.
CENTRE = 3


def degree(tree: Term, known: dict[Term, float] | None = None) -> float:
    """Return about the highest power of sigma that a formula spells out."""
    known = {V: 2, SIGMA: 1} if known is None else known
    if tree not in known:
        parts = [degree(argument, known) for argument in tree.args] or [0]
        scale = abs(float(tree.args[1].rational or 1)) if tree.head == "^" else 1
        known[tree] = sum(parts) if tree.head == "*" else max(parts) * scale
    return known[tree]


def sample_points(etas: Range | None, piecewise: bool = True) -> tuple[float, ...]:
    """Return the eta at which coefficients are looked at: within a range, or else anywhere."""
    points = POINTS + MORE_POINTS * piecewise
    if etas is None:
        return points
    low, high = etas
    own = (float(f"{low + share * (high - low):.4g}") for share in SHARES)
    return tuple(x for x in dict.fromkeys([*points, *own, *etas]) if low <= x <= high)


class Sampler:
    """Compares series with the true one at a few eta, sharing the work between similar formulas.

    An eta at which the formula has a `gap`, as it is not real there, is no witness against it.
    """

    def __init__(
        self,
        model: Model,
        truth: Term,
        digits: int,
        budget: Budget | None = None,
        etas: Range | None = None,
        gap: Callable[[float], object] = lambda eta: None,
    ) -> None:
        self.model, self.truth, self.etas, self.gap = model, truth, etas, gap
        self.bits = BITS + 4 * digits
        self.budget = budget or Budget(WORK)
        self.spaces: dict[tuple[float, int], PowerSeries] = {}

    def first_difference(self, tree: Term, spans: list[int]) -> Agreement | None:
        """Compare ever more terms, until one is wrong."""
        found = None
        for span in spans:
            found = self.compare(tree, span) or found
            if found and found.wrong_at:
                return found
        return found if found and found.power > 0 else None

    def compare(self, tree: Term, span: int, points: tuple[Any, ...] | None = None) -> Agreement | None:
        """Compare the terms below sigma**span. Return None if the formula has no series to compare."""
        best = None
        for x in points or sample_points(self.etas, uses(tree, KINKED)):
            try:
                with precision(self.bits):
                    found = self._compared_at(x, tree, span)
            except Unsupported:
                if self.budget.left >= 0:
                    continue
                if best and best.wrong_at:
                    break
                return None
            if best is None or (found.size, not found.wrong_at) < (best.size, not best.wrong_at):
                best, span = found, min(span, max(1, found.power + 1))
        return best

    def at(self, x: float) -> ModelBalls:
        return ModelBalls(self.model, ball(Fraction(str(x))))

    def _compared_at(self, x: float, tree: Term, span: int) -> Agreement:
        def space(width: int) -> PowerSeries:
            if (x, width) not in self.spaces:
                self.spaces[x, width] = PowerSeries(self.at(x), width, self.budget)
            return self.spaces[x, width]

        if self.gap(float(x)):
            raise Unsupported("not real")
        error = difference(space, tree, self.truth, span)
        if abs(x) > CENTRE and error.space.assumed_zero:
            raise Unsupported("too far out")
        for power in sorted(error.terms):
            if power < span and not error[power].contains(0):
                return Agreement(power, _witness(x, error[power]))
            if power < span and not error[power].rad() < arb(2) ** -AGREEING_BITS:
                raise Unsupported("too few digits left")
        return Agreement(min(span, error.order))


def everywhere(sampler: Sampler, tree: Term, claimed: int) -> tuple[bool, Agreement | None]:
    """Return whether it is proved exact, and else its order, at least as far as the power `claimed`.

    The first terms are compared, then a proof is tried, and only then are many more compared.
    """
    *early, last = _spans(tree, claimed)
    order = sampler.first_difference(tree, early)
    if not (order and order.wrong_at):
        if proves(sampler.model, sampler.truth, tree):
            return True, None
        order = sampler.first_difference(tree, [last]) or order
    return False, order and made_exact(order, sampler, tree)


def narrowed(anywhere: Agreement | None, sampler: Sampler, tree: Term, claimed: int) -> Agreement | None:
    """Narrow what was found for every eta to the sampler's range, where more terms may be right."""
    low, high = sampler.etas or (-math.inf, math.inf)
    if anywhere and anywhere.proved and anywhere.wrong_at and low <= anywhere.wrong_at[0] <= high:
        return anywhere
    if not (found := sampler.first_difference(tree, _spans(tree, claimed))):
        return anywhere and Agreement(anywhere.size, proved=anywhere.proved)
    found = made_exact(found, sampler, tree)
    if anywhere and anywhere.proved and found.size <= anywhere.size:
        return replace(found, proved=True)
    return found


def made_exact(found: Agreement, sampler: Sampler, tree: Term) -> Agreement:
    """Add what exact arithmetic can show, within its budget."""
    span = max(1, found.power + bool(found.wrong_at))
    with suppress(Unsupported):
        exact = OnRange(sampler.model, sampler.etas)
        error, pivots = _exact_difference(exact, tree, sampler.truth, span)
        for power in sorted(power for power in error.terms if power < found.power):
            if witness := _nonzero_somewhere(sampler, exact.tree(error[power])):
                found = Agreement(power, witness)
                break
        generic = replace(found, proved=error.lowest >= found.size)
        found = _at_special_points(generic, sampler, tree, exact.zeros(pivots))
        if found.wrong_at and found.power in error.terms:
            unit = [SMALL_SPREAD.size(found.power)] if found.power else []
            found = replace(found, wrong_term=exact.tree(error[found.power], *unit))
    return found


def _exact_difference(exact: Exact, tree: Term, truth: Term, span: int) -> tuple[Truncated, list[Any]]:
    """Return formula - truth, and the leading coefficients that were divided by on either side."""
    pivots: list[Any] = []
    space = cache(lambda width: PowerSeries(exact, width, exact.ring.budget, pivots))
    return difference(space, tree, truth, span), pivots


def _at_special_points(
    found: Agreement, sampler: Sampler, tree: Term, zeros: set[Fraction] | None
) -> Agreement:
    """Compare anew where a leading coefficient is zero, as that of (eta - 1)^2 + v is at 1."""
    proved = found.proved and zeros is not None
    for x in sorted(zeros or ()):
        span = max(1, found.power)
        if (there := sampler.compare(tree, span, (x,))) and there.wrong_at and there.size < found.size:
            found = there
        try:
            error, _ = _exact_difference(Exact(sampler.model, eta=x), tree, sampler.truth, span)
            proved &= error.lowest >= found.size
        except Unsupported:
            proved &= _is_undefined(Exact(sampler.model, eta=x), plus(tree, sampler.truth))
    return replace(found, proved=proved)


def _is_undefined(exact: Exact, tree: Term) -> bool:
    try:
        exact(tree)
    except Unsupported as error:
        return str(error) == "division by zero"
    return False


def _nonzero_somewhere(sampler: Sampler, coefficient: Term) -> tuple[float, str] | None:
    """Look at a coefficient that did not cancel. On its own it shows however small or far out it is."""
    with precision(BITS):
        for x in sample_points(sampler.etas) + FAR_POINTS * (sampler.etas is None):
            value = sampler.at(x)(coefficient)
            if value.is_finite() and not value.contains(0) and not sampler.gap(x):
                return _witness(x, value)
    return None


def _witness(x: float, coefficient: arb) -> tuple[float, str]:
    return float(x), coefficient.str(4, radius=False)


def _spans(tree: Term, claimed: int) -> list[int]:
    """Return how many powers of sigma to compare at each stage. Most formulas fail at the first."""
    written = math.ceil(min(degree(tree), 2 * MAX_ORDER) / 2)
    orders = {2, written + 1, max(12, 2 * written + 2, claimed // 2)}
    return sorted({2 * min(max(order, 2), MAX_ORDER) + 1 for order in orders})
