"""How far a formula's series in sigma agrees with the true one.

Ball arithmetic at several eta finds the first wrong term, and certifies that it is wrong. Exact
arithmetic then tries to show that the terms before it agree at every eta, and to write that term out.
"""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from flint import arb
from sympy import Expr, Rational

from derive.formula.algebra.balls import Balls
from derive.formula.algebra.exact import Exact
from derive.formula.algebra.power_series import PowerSeries, Series
from derive.formula.model import MAX_ORDER, Model
from derive.formula.printer import show
from derive.formula.reading.pieces import Remainder
from derive.formula.tree import Budget, Unsupported, call, raised, uses
from derive.formula.vocabulary import KINKED
from derive.symbols import eta, sigma, v
from numeric.balls import precision

WORK = 5e6
BITS = 1024
# Two coefficients agree at a point only if their difference is known to be 0 to this many bits.
AGREEING_BITS = 200
# At 0 a term such as sigma phi(eta/sigma) shows, which vanishes to every order elsewhere.
POINTS = (0.37, -1.31, 2.17, -5.93, 5.89, 0.0)
# A formula with abs, min or max has pieces, and each must be met.
MORE_POINTS = (*(k / 2 - 5.71 for k in range(24)), -6.43, 6.47, -31.7, 33.1)
FAR_POINTS = (-1e9, 1e9)
# In the tails a small number can pass for a zero.
CENTRE = 3
SPARE_POWERS = (0, 4, 16)


@dataclass(frozen=True)
class Agreement:
    """The error is O(sigma**size). If `wrong_at` is set, the coefficient of that power is wrong."""

    size: int | Fraction
    wrong_at: tuple[float, str] | None = None  # an eta, and there the coefficient of formula - truth
    proved: bool = False
    # The coefficients may come in pieces, so that agreement at some eta says nothing of the others.
    piecewise: bool = False
    wrong_term: Expr | None = None

    @property
    def power(self) -> int:
        """The terms below sigma**power agree."""
        return math.ceil(self.size)

    def meets(self, remainder: Remainder) -> bool | None:
        """Tell whether the error is as small as claimed: None if that is not known."""
        if self.size < remainder.power or (self.size == remainder.power and remainder.little):
            return False if self.wrong_at else None
        return True if self.proved or not self.piecewise else None

    @property
    def through(self) -> int:
        return max(-1, (self.power - 1) // 2)


def power_of_spread(power: int | Fraction) -> list[Expr]:
    """Return sigma**power as a list of at most one factor, in v where the power is even."""
    base, exponent = (sigma, power) if power % 2 else (v, power // 2)
    return [base if exponent == 1 else raised(base, Rational(exponent))] * (exponent != 0)


def spread_text(power: int | Fraction) -> str:
    return "".join(map(show, power_of_spread(power))).replace("**", "^") or "1"


def degree(tree: Expr, known: dict[Expr, float] | None = None) -> float:
    """Return about the highest power of sigma that a formula spells out."""
    known = {v: 2, sigma: 1} if known is None else known
    if tree not in known:
        parts = [degree(argument, known) for argument in tree.args] or [0]
        scale = abs(float(tree.exp)) if tree.is_Pow and tree.exp.is_Rational else 1
        known[tree] = sum(parts) if tree.is_Mul else max(parts) * scale
    return known[tree]


class Sampler:
    """Compares series with the true one at a few eta, sharing the work between similar formulas."""

    def __init__(self, model: Model, quantity: str, digits: int, budget: Budget | None = None) -> None:
        self.model, self.quantity, self.truth = model, quantity, call(quantity, eta)
        self.bits = BITS + 4 * digits
        self.budget = budget or Budget(WORK)
        self.spaces: dict[tuple[float, int], PowerSeries] = {}

    def compare(self, tree: Expr, span: int, points: tuple[float, ...] | None = None) -> Agreement | None:
        """Compare the terms below sigma**span. Return None if the formula has no series to compare."""
        best, piecewise = None, uses(tree, KINKED)
        for x in points or POINTS + MORE_POINTS * piecewise:
            try:
                with precision(self.bits):
                    found = self._at(x, tree, span)
            except Unsupported:
                if self.budget.left >= 0:
                    continue
                if best and best.wrong_at:
                    break
                return None
            if best is None or (found.size, not found.wrong_at) < (best.size, not best.wrong_at):
                best, span = found, min(span, max(1, found.power + 1))
        piecewise |= any(space.dropped_flat_term for space in self.spaces.values())
        return best and replace(best, piecewise=piecewise)

    def _at(self, x: float, tree: Expr, span: int) -> Agreement:
        def space(width: int) -> PowerSeries:
            if (x, width) not in self.spaces:
                self.spaces[x, width] = PowerSeries(Balls(self.model, arb(x), None), width, self.budget)
            return self.spaces[x, width]

        error = _difference(space, tree, self.truth, span)
        if abs(x) > CENTRE and error.space.assumed_zero:
            raise Unsupported("too far out")
        for power in sorted(error.terms):
            if power < span and not error[power].contains(0):
                return Agreement(power, _witness(x, error[power]))
            if power < span and not error[power].rad() < arb(2) ** -AGREEING_BITS:
                raise Unsupported("too few digits left")
        return Agreement(min(span, error.order))


def _difference(space: Any, tree: Expr, truth: Expr, span: int) -> Series:
    """Return formula - truth, with more terms kept on the way if a division by sigma uses some up."""
    error = None
    for spare in SPARE_POWERS:
        try:
            series = space(span + spare)
            claimed = series(tree)
        except Unsupported:
            continue
        error = claimed - space(span)(truth)
        if claimed.order >= span:
            break
    if error is None:
        raise Unsupported("no power series")
    return error


def made_exact(found: Agreement, model: Model, quantity: str, tree: Expr) -> Agreement:
    """Add what exact arithmetic can show, within its budget."""
    span = max(1, found.power + bool(found.wrong_at))
    try:
        exact = Exact(model)
        budget = exact.ring.budget
        error = _difference(lambda width: PowerSeries(exact, width, budget), tree, call(quantity, eta), span)
        found = replace(found, proved=error.lowest >= found.size)
        for power in sorted(power for power in error.terms if power < found.power):
            left_over = exact.tree(error[power])
            found = replace(found, piecewise=found.piecewise or uses(left_over, KINKED))
            if witness := _nonzero_somewhere(model, left_over):
                found = Agreement(power, witness, proved=power == error.lowest, piecewise=found.piecewise)
                break
        if found.wrong_at and found.power < error.order:
            term = exact.tree(error[found.power], *power_of_spread(found.power))
            found = replace(found, wrong_term=term)
    except Unsupported:
        pass
    return found


def _nonzero_somewhere(model: Model, coefficient: Expr) -> tuple[float, str] | None:
    """Look at a coefficient that did not cancel. On its own it shows however small or far out it is."""
    with precision(BITS):
        for x in POINTS + MORE_POINTS + FAR_POINTS:
            value = Balls(model, arb(x), None)(coefficient)
            if value.is_finite() and not value.contains(0):
                return _witness(x, value)
    return None


def _witness(x: float, coefficient: arb) -> tuple[float, str]:
    return x, coefficient.str(4, radius=False)


def spans(tree: Expr, wanted: int) -> list[int]:
    """Return how many powers of sigma to compare at each stage. Most formulas fail at the first."""
    written = math.ceil(min(degree(tree), 2 * MAX_ORDER) / 2)
    orders = {2, written + 1, max(12, 2 * written + 2, wanted)}
    return sorted({2 * min(max(order, 2), MAX_ORDER) + 1 for order in orders})
