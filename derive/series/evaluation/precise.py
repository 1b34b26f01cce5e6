"""A series at one point, to any precision."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

import mpmath
import sympy
from flint import arb

from derive.floating.precise import confirmed, in_context
from derive.series.engine.limits.terms import LimitTerms
from derive.series.engine.ring import Element, to_flint
from derive.series.engine.special import expit, gamma_derivative
from derive.series.engine.terms import Terms
from derive.series.evaluation.balls import TermsInBalls
from derive.series.evaluation.limits import coordinate, stable_meaning
from derive.series.evaluation.sides import SIZE, TailField, computable
from derive.symbols import eta, sigma, v
from numeric.balls import precision

# Up to this |eta|, more digits are a cheaper cure for cancellation than the forms for the tails.
_NEAR = 4
_MOST_TAIL_BITS = 30_000
# From this order, polynomial terms are added up before they are evaluated, unless v has too many digits.
_LONG, _MOST_BITS_IN_A_SUM = 20, 50_000
Number = Fraction | float
ByPower = dict[int, Any]


class _ExactTerms:
    """Terms whose generators are functions of `variables`. mpmath computes those, and Arb the rest."""

    def __init__(
        self, terms: dict[int, Element], meaning: Callable[[int], sympy.Expr], *variables: sympy.Symbol
    ):
        self._used = sorted(set().union(*(term.used for term in terms.values())))
        self._values = in_context(variables, tuple(computable(meaning(i)) for i in self._used))
        self._terms = TermsInBalls(terms)

    def __call__(self, context: mpmath.MPContext, *point: Any) -> ByPower:
        found = map(context.convert, self._values(context, *point))
        with precision(context.prec + self._terms.spare_bits):
            values = {i: arb("nan" if x.imag else x.real) for i, x in zip(self._used, found, strict=True)}
            terms = self._terms(values)
            return {j: context.mpf(x.mid()) if x.is_finite() else context.nan for j, x in terms.items()}


class PreciseSeries:
    """The exact terms of a series, evaluated in an mpmath context."""

    def __init__(self, series: Terms) -> None:
        series.require_numbers()
        self._series = series
        self._source = cache(lambda side: TailField(series, side) if side else series)
        self._apart, self._summed = cache(self._form), lru_cache(maxsize=3)(self._form)
        moving = {meaning for meaning in map(series.meaning, series.used) if meaning.has(eta)}
        self._in_p = moving <= {eta, expit(eta)}

    def terms(self, context: mpmath.MPContext, x: Number, variance: Number, summed: bool = False) -> ByPower:
        """Return each term with its unit or, if `summed`, the sum of the even ones and that of the odd."""
        side = 0 if self._in_p or -_NEAR <= x <= _NEAR else 1 if x > 0 else -1
        sd = context.sqrt(context.convert(variance))
        form = self._summed(side, Fraction(variance)) if summed else self._apart(side)
        factors = form(context, context.convert(abs(x) if side else x))
        return {j: factor * sd**j if variance or not j else context.zero for j, factor in factors.items()}

    def _form(self, side: int, variance: Fraction | None = None) -> _ExactTerms:
        """Given the variance, add the terms up exactly, which leaves only two fractions to evaluate."""
        source = self._source(side)
        terms = source.terms
        if variance is not None:
            sums: ByPower = {}
            for j in range(self._series.last_power, -1, -1):
                sums[j % 2] = sums.get(j % 2, 0) * to_flint(variance) + terms.get(j, 0)
            terms = {j: total for j, total in sums.items() if total}
        return _ExactTerms(terms, source.meaning, SIZE if side else eta)

    def lost_bits(self, x: Number) -> int:
        """Return how many bits are known to cancel: in 1 - p, as many as p is close to 1."""
        return int(min(max(2 * x, 0), _MOST_TAIL_BITS)) if self._in_p else 0

    def settled(self, x: Number, variance: Number, bits: int, summed: bool = False) -> tuple[Any, ByPower]:
        """Return the sum, confirmed to `bits` bits, and the terms at the precision that this took."""
        terms: ByPower = {}

        def total(context: mpmath.MPContext) -> Any:
            terms.update(self.terms(context, x, variance, summed))
            return context.fsum(terms.values())

        return confirmed(total, bits, self.lost_bits(x) + 2 * self._series.order), terms

    def value(self, x: Number, variance: Number, bits: int) -> Any:
        return self.settled(x, variance, bits, self._is_worth_summing(variance))[0]

    def _is_worth_summing(self, variance: Number) -> bool:
        series = self._series
        if series.order < _LONG or not self._in_p:
            return False
        is_short = series.order * to_flint(Fraction(variance)).height_bits() <= _MOST_BITS_IN_A_SUM
        return is_short and not any(term.below for term in series.terms.values())


class _PreciseInLimit(PreciseSeries):
    """The same for a series in another limit, whose terms hold v as well."""

    _series: LimitTerms

    def __init__(self, series: LimitTerms) -> None:
        super().__init__(series)
        meanings = {i: stable_meaning(series, i) for i in series.used}
        # mpmath has no name for these, so they are passed in.
        unnamed = (x for x in meanings.values() if isinstance(x, gamma_derivative))
        self._constants = {x: sympy.Symbol(f"mu_{x.args[0]}") for x in unnamed}
        variables = (eta, v, *self._constants.values())
        self._terms = _ExactTerms(series.terms, lambda i: meanings[i].xreplace(self._constants), *variables)
        self._units = in_context((eta, sigma, v), tuple(map(series.unit, series.terms)))

    def terms(self, context: mpmath.MPContext, x: Number, variance: Number, summed: bool = False) -> ByPower:
        """Return each term with its unit: NaN where it is not a real number."""
        if variance >= self._series.largest_sd**2:
            return {0: context.nan}
        at, spread = context.convert(x), context.convert(variance)
        constants = (context.make_mpf(c._eval_evalf(context.prec)._mpf_) for c in self._constants)
        try:
            factors = self._terms(context, coordinate(self._series, context, at, spread), spread, *constants)
            units = self._units(context, at, context.sqrt(spread), spread)
        except (ZeroDivisionError, ValueError):
            return {0: context.nan}
        return {j: factors[j] * unit for j, unit in zip(factors, units, strict=True)}

    def lost_bits(self, x: Number) -> int:
        return 0


def precise_series(series: Terms) -> PreciseSeries:
    return _PreciseInLimit(series) if isinstance(series, LimitTerms) else PreciseSeries(series)
