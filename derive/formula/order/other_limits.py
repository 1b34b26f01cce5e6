"""Compares a formula's series in a limit with the true one, in exact arithmetic.

A claim holds only if the terms cancel in cases that cover every value of the coordinate. It fails only
if a term is enclosed away from 0 at one value, along with everything that was divided by on the way.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from typing import Any

from derive.algebra.terms import Term, Unsupported, substitute
from derive.algebra.variables import ETA, SIGMA
from derive.formula.order.agreement import Agreement
from derive.formula.order.coefficients import Case, Coefficients
from derive.formula.order.power_series import LOGARITHMIC, Truncated, difference
from derive.formula.order.scales import ForLargeSpread, ForTail, size_of
from derive.formula.order.small_spread import SHARES
from derive.formula.order.true_series import holds_eta
from derive.model import Model
from derive.quantity.limits import Limit
from numeric.arguments import Range

RATIOS = tuple(map(Fraction, ("0.37", "-1.31", "2.17", "-5.93", "0")))
SPREADS = tuple(map(Fraction, ("1", "0.37", "2.17", "0.03", "0")))
# How many powers are compared at each stage, apart from those that a claim needs.
SPANS = (2, 3, 5, 9)
_AFTER_CLAIM = (1, 3)
# A wrong coefficient with more monomials than this is given by its value at a point.
_LONGEST_SHOWN = 200


class LimitComparison:
    """In a tail, `sds` narrows the judgement to a range of sigma. A point with a `gap` is no witness."""

    def __init__(
        self,
        model: Model,
        limit: Limit,
        truth: Term,
        formula: Term,
        sds: Range | None,
        gap: Callable[[float], object],
    ) -> None:
        self._model, self._limit, self._truth, self._formula = model, limit, truth, formula
        self._sds, self._gap = sds, gap
        self._is_exhausted = False
        self._coordinate = "sd" if limit.in_tail else "eta" if holds_eta(truth) else "eta/sd"
        self._points = SPREADS if limit.in_tail else RATIOS
        if self._sds:
            low, high = (Fraction(str(end)) for end in self._sds)
            own = (low + Fraction(str(share)) * (high - low) for share in SHARES)
            self._points = tuple(x for x in dict.fromkeys([*SPREADS, *own, high]) if low <= x <= high)

    def agreement(self, claimed: int) -> Agreement | None:
        """Compare ever more terms, until one is wrong. `claimed` is the highest power that a claim names."""
        best = None
        early = (span for span in SPANS if span <= 3 or span > claimed)
        for span in sorted({*early, *(claimed + more for more in _AFTER_CLAIM)}):
            found = self._through(span, claimed)
            if found is None or (best and best.proved and best.size > claimed and not found.proved):
                break
            if best and best.size > claimed and found.reach < best.reach and not found.wrong_at:
                break
            if (best := found).wrong_at or self._is_exhausted:
                break
        return best

    def _through(self, span: int, claimed: int) -> Agreement | None:
        wrong, right = None, None
        for cases, is_cover in self._partitions():
            errors = [self._error(case, span) for case in cases]
            witnesses = [found for error in errors if error for found in self._witnesses(error)]
            wrong = min([*filter(None, [wrong]), *witnesses], key=lambda x: x.size, default=None)
            if is_cover and (shown := self._proof(errors)) and not (right and right.size >= shown.size):
                right = shown
            enough = wrong.size if wrong else span + LOGARITHMIC
            if self._is_exhausted or (right and right.size >= enough):
                break
        if wrong and right and right.size >= wrong.size:
            return replace(wrong, proved=True, reach=right.reach)
        # Agreement at 0 alone says nothing of the rest, though a difference there refutes.
        telling = [x for x in errors if x and (x.space.base.case.point != 0 or len(errors) == 1)]
        if wrong and (telling or wrong.wrong_term or wrong.size < max(claimed, 1)):
            return wrong
        sampled = [size_of(error) for error in telling if not error.space.base.is_rounded]
        if right or not sampled:
            return right
        return Agreement(min(span, *sampled), limit=self._limit, coordinate=self._coordinate)

    def _partitions(self) -> Iterator[tuple[list[Case], bool]]:
        """Yield lists of cases, and whether each covers all values."""
        zero = Case(point=Fraction(0))
        if not self._limit.in_tail:
            yield [Case()], True
            yield [Case(1), Case(-1), zero], True
        elif len(self._points) > 1:
            yield [Case(1)] + [zero] * (0 in self._points), True
        yield [Case(point=x) for x in self._points], len(self._points) == 1

    def _error(self, case: Case, span: int) -> Truncated | None:
        """Return formula - truth in one case."""
        base = Coefficients(self._model, self._limit, case)
        scale = ForTail if self._limit.in_tail else partial(ForLargeSpread, truth=self._truth)
        try:
            error = difference(cache(partial(scale, base)), self._formula, self._truth, span)
            base.require_rational_in_eta()
        except Unsupported as refusal:
            self._is_exhausted |= base.ring.budget.left < 0
            # Where the formula has no value, as sinh(sigma)/sigma at 0, it claims nothing.
            if case.point == 0 and len(self._points) > 1 and str(refusal) == "division by zero":
                return Truncated(scale(Coefficients(self._model, self._limit, case), span), {})
            return None
        return error

    def _proof(self, errors: list[Truncated | None]) -> Agreement | None:
        size: Any = math.inf
        reach = math.inf
        for error in errors:
            try:
                if not error or (base := error.space.base).is_rounded or not base.has_nonzero_pivots():
                    return None
            except Unsupported:
                return None
            size, reach = min(size, size_of(error)), min(reach, base.reach)
        if (self._sds and self._sds[1] >= reach) or size == math.inf:
            return None
        return Agreement(size, proved=True, limit=self._limit, reach=math.inf if self._sds else reach)

    def _witnesses(self, error: Truncated) -> Iterator[Agreement]:
        """Yield the first term that is certainly wrong at some point of the case."""
        base, case = error.space.base, error.space.base.case
        inside = [x for x in self._points if x * case.sign > 0 or not case.sign]
        points = [x for x in (inside if case.point is None else [case.point]) if x < base.reach]
        with suppress(Unsupported):
            points = [x for x in points if not self._gap(float(x)) and base.has_nonzero_pivots(x)]
            for power in sorted(error.terms):
                if base.is_rounded and not _stands_apart(power, error):
                    return
                if (x := next((x for x in points if base.is_nonzero(error[power], x)), None)) is not None:
                    yield self._wrong(error, power, x)
                    return

    def _wrong(self, error: Truncated, power: int, x: Fraction) -> Agreement:
        base, coefficient, limit = error.space.base, error[power], self._limit
        degree, top, bottom = base.leading(coefficient)
        value = base.at_point(top / bottom, x).str(4, radius=False) + f"*|eta|^{degree}" * bool(degree)
        term = None
        is_short = len(coefficient.above) + len(coefficient.below) <= _LONGEST_SHOWN
        if is_short and base.case.point is None and (limit.in_tail or not base.case.sign):
            with suppress(Unsupported):
                term = base.shown(coefficient, limit.size(power))
                term = substitute(term, {ETA: ETA / SIGMA}) if self._coordinate == "eta/sd" else term
        size, place = size_of(error, power), (float(x), value)
        return Agreement(size, place, wrong_term=term, limit=limit, coordinate=self._coordinate)


def _stands_apart(power: int | Fraction, series: Truncated) -> bool:
    """Say whether a power that was rounded cannot be the same as another, or as a whole or claimed one."""
    others = [x for x in (*series.terms, series.order, Fraction(round(power * 12), 12)) if x != power]
    return all(abs(float(power - x)) > -2 * float(LOGARITHMIC) for x in others)
