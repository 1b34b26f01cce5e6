"""A series as a NumPy function and as an mpmath function."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache, cached_property, reduce
from typing import Any

import mpmath
import numpy as np
import sympy
from flint import arb, arb_poly, fmpz
from numpy.typing import ArrayLike

from derive.floating.arrays import compiled, estimated
from derive.floating.guard import guarded, is_elementary
from derive.floating.ladder import ATOL, RTOL, Rounded, climbed, exact_rung
from derive.floating.precise import confirmed, in_context
from derive.floating.program import Program
from derive.quantity.integrands import is_function_of_sum
from derive.series.engine.limits.terms import LimitTerms
from derive.series.engine.ring import Element
from derive.series.engine.special import expit, gamma_derivative
from derive.series.engine.terms import Terms
from derive.series.evaluation.limits import coordinate, limit_program, stable_meaning
from derive.series.evaluation.sides import SIZE, TailField, by_sides, computable, on_side
from derive.series.evaluation.stable import tabled, univariate
from derive.symbols import eta, sigma, v
from numeric.arguments import whole_number
from numeric.arrays import FloatArray
from numeric.balls import precision
from numeric.broadcasting import broadcast_call
from numeric.errors import InputError
from numeric.exact import exact
from numeric.spread import chosen_spread, float_spread, negative_spread

MAX_DIGITS = 10_000
# Up to this order, so many points repay the compiling of a program with its estimate of rounding.
_LAST_COMPILED_ORDER, _MANY = 6, 50_000
# Up to this |eta|, more digits are a cheaper cure for cancellation than the forms for the tails.
_NEAR = 4
_MOST_TAIL_BITS = 30_000
# A polynomial in one variable with more terms than this is faster in Arb.
_LONG = 8


def own_spread(series: Terms, sd: Any, var: Any) -> tuple[Fraction, Any, Any]:
    """Return (shift of eta, sd, var). With neither given, a law that has its own spread is used as it is."""
    law: Any = series.law.source
    if not (sd is None and var is None and law is not None and law.centring()[2] is not None):
        return Fraction(), sd, var
    if law.mean and not is_function_of_sum(series.quantity.definition):
        raise InputError(f"This series is for b of mean 0, and the law has mean {law.mean}. Give sd or var.")
    return law.mean, None, law.variance


def exact_point(series: Terms, x: Any, sd: Any, var: Any) -> tuple[Fraction, Fraction]:
    """Return one eta and one variance, exactly."""
    shift, sd, var = own_spread(series, sd, var)
    name, given = chosen_spread(sd, var)
    if (spread := exact(name, given)) < 0:
        raise negative_spread(name, given)
    return exact("eta", x) + shift, spread**2 if name == "sd" else spread


def program_of(series: Terms, as_exported: bool = False) -> Program:
    series.require_numbers()
    if isinstance(series, LimitTerms):
        return limit_program(series, as_exported)
    return tabled(series) or by_sides(series)


class NumpyFunction:
    """The truncated series in float64: function(eta, *, sd=, var=). The arguments broadcast.

    `as_exported` stops at the precision that exported code has, and gives NaN where that does.
    """

    def __init__(self, series: Terms, as_exported: bool = False) -> None:
        self._series, self._as_exported = series, as_exported
        self.program = program_of(series, as_exported)
        self.may_cancel = isinstance(series, LimitTerms) or SIZE in dict(self.program.assignments)
        if self.may_cancel and as_exported:
            self.program = guarded(self.program)
        self._precise = cache(lambda: precise_series(series))
        self._compute = (
            self._climbed if self.may_cancel and not as_exported else compiled(self.program, not as_exported)
        )

    def __call__(self, eta: ArrayLike, *, sd: ArrayLike | None = None, var: ArrayLike | None = None) -> Any:
        shift, sd, var = own_spread(self._series, sd, var)
        name, given = chosen_spread(sd, var)
        float_spread(sd, var)  # refuses a negative one

        @np.errstate(all="ignore")
        def flat(x: FloatArray, spread: FloatArray) -> FloatArray:
            x, variance = x + float(shift) if shift else x, spread**2 if name == "sd" else spread
            values = self._compute(x, variance if len(variance) > 1 else variance[0])
            if np.shape(values) != x.shape or values is x or values is variance:
                values = np.full(x.shape, values, float)
            if math.isnan(x.min(initial=0) + variance.max(initial=0)):
                values[np.isnan(x) | np.isnan(variance)] = np.nan
            return values

        return broadcast_call(flat, {"eta": eta, name: given})

    def _climbed(self, x: FloatArray, variance: FloatArray) -> FloatArray:
        if len(x) < _MANY or not self._sides:
            return self._climbed_slowly(x, variance)
        values, upper = np.empty(len(x)), x > 0
        for function, at in zip(self._sides, map(np.flatnonzero, (upper, ~upper)), strict=True):
            values[at] = function(x[at], variance[at] if np.ndim(variance) else variance)
        if len(at := np.flatnonzero(np.isnan(values))):
            values[at] = self._climbed_slowly(x[at], variance[at] if np.ndim(variance) else variance)
        return values

    @cached_property
    def _sides(self) -> list[Callable[..., FloatArray]]:
        """Functions for eta > 0 and for the rest, which give NaN where a double is not enough."""
        if self._series.order > _LAST_COMPILED_ORDER or isinstance(self._series, LimitTerms):
            return []
        if not is_elementary(self.program):
            return []
        return [compiled(guarded(on_side(self.program, upper), RTOL, ATOL)) for upper in (True, False)]

    def _climbed_slowly(self, x: FloatArray, variance: FloatArray) -> FloatArray:
        value, error = estimated(self.program, x, np.atleast_1d(variance))
        rounded = Rounded(value, np.where(np.isfinite(x + variance), error, 0))
        precise = exact_rung(lambda *at: self._precise().value(at[0], at[1], 53), x, variance)
        return climbed([lambda _: rounded, precise], len(x))

    def __reduce__(self) -> tuple[Any, ...]:
        return NumpyFunction, (self._series, self._as_exported)


class _ExactTerms:
    """Terms whose generators are functions of `variables`, evaluated in an mpmath context."""

    def __init__(
        self, terms: dict[int, Element], meaning: Callable[[int], sympy.Expr], *variables: sympy.Symbol
    ):
        used = sorted(set().union(*(term.used for term in terms.values())))
        self._values = in_context(variables, tuple(computable(meaning(i)) for i in used))
        self._terms = {power: (_Polynomial(term, used), term.below) for power, term in terms.items()}
        self._divisors = {j: _Polynomial(x.ring.divisors[j], used) for x in terms.values() for j in x.below}

    def __call__(self, context: mpmath.MPContext, *point: Any) -> dict[int, Any]:
        values = list(map(context.convert, self._values(context, *point)))
        power = cache(lambda i, n: values[i] ** n)
        monomial = cache(lambda powers: context.fprod(power(i, n) for i, n in enumerate(powers) if n))
        divisors = {j: divisor(context, values, monomial) for j, divisor in self._divisors.items()}
        return {
            j: top(context, values, monomial) / context.fprod(divisors[i] ** n for i, n in below.items())
            for j, (top, below) in self._terms.items()
        }


class _Polynomial:
    """A numerator, with its denominators cleared. Integers enter unrounded, so a 0 comes out as 0."""

    def __init__(self, element: Element, used: list[int]) -> None:
        self._arb = None
        if len(element.top) > _LONG and len(own := [i for i in used if element.top.degrees()[i] > 0]) == 1:
            polynomial = univariate(element.top, own[0], {})
            whole, self._divisor = polynomial.numer(), int(polynomial.denom())
            self._place, self._spare = used.index(own[0]), whole.height_bits() + len(whole)
            with precision(self._spare):
                self._arb = arb_poly(whole.coeffs())
        self._top, self._used = element.top, used

    @cached_property
    def _whole(self) -> tuple[int, list[tuple[tuple[int, ...], int]]]:
        divisor = reduce(fmpz.lcm, (number.q for number in self._top.coeffs()), fmpz(1))
        terms = (self._top * divisor).terms()
        return int(divisor), [(tuple(int(powers[i]) for i in self._used), int(c)) for powers, c in terms]

    def __call__(self, context: mpmath.MPContext, values: list[Any], monomial: Callable[..., Any]) -> Any:
        if (
            self._arb is not None
            and isinstance(x := values[self._place], context.mpf)
            and context.isfinite(x)
        ):
            with precision(context.prec + self._spare):
                return context.mpf(self._arb(arb(x)).mid()) / self._divisor
        divisor, terms = self._whole
        return context.fdot((number, monomial(powers)) for powers, number in terms) / divisor


class PreciseSeries:
    """The exact terms of a series, evaluated in an mpmath context."""

    def __init__(self, series: Terms) -> None:
        series.require_numbers()
        self._series = series
        self._forms: dict[int, _ExactTerms] = {}
        moving = {meaning for meaning in map(series.meaning, series.used) if meaning.has(eta)}
        self._in_p = moving <= {eta, expit(eta)}

    def coefficients(self, context: mpmath.MPContext, x: Fraction | float) -> dict[int, Any]:
        """Return the factor of each power of sigma that occurs."""
        side = 0 if self._in_p or -_NEAR <= x <= _NEAR else 1 if x > 0 else -1
        if side not in self._forms:
            source = TailField(self._series, side) if side else self._series
            self._forms[side] = _ExactTerms(source.terms, source.meaning, SIZE if side else eta)
        return self._forms[side](context, context.convert(abs(x) if side else x))

    def value(self, x: Fraction | float, variance: Fraction | float, bits: int) -> Any:
        def compute(context: mpmath.MPContext) -> Any:
            sigma, terms = context.sqrt(context.convert(variance)), self.coefficients(context, x)
            return context.fsum(c * sigma**power for power, c in terms.items() if variance or not power)

        lost_in_p = int(min(max(2 * x, 0), _MOST_TAIL_BITS)) if self._in_p else 0
        return confirmed(compute, bits + 2 * self._series.order, lost_in_p)


class PreciseInLimit:
    """The same for a series in another limit, whose terms hold v as well."""

    def __init__(self, series: LimitTerms) -> None:
        series.require_numbers()
        self._series, self._largest_variance = series, series.largest_sd**2
        meanings = {i: stable_meaning(series, i) for i in series.used}
        # mpmath has no name for these, so they are passed in.
        unnamed = (x for x in meanings.values() if isinstance(x, gamma_derivative))
        self._constants = {x: sympy.Symbol(f"mu_{x.args[0]}") for x in unnamed}
        variables = (eta, v, *self._constants.values())
        self._terms = _ExactTerms(series.terms, lambda i: meanings[i].xreplace(self._constants), *variables)
        self._units = in_context((eta, sigma, v), tuple(map(series.unit, series.terms)))

    def terms(
        self, context: mpmath.MPContext, x: Fraction | float, variance: Fraction | float
    ) -> dict[int, Any]:
        """Return each term with its unit: NaN where it is not a real number."""
        at, spread = context.convert(x), context.convert(variance)
        constants = (context.make_mpf(c._eval_evalf(context.prec)._mpf_) for c in self._constants)
        try:
            factors = self._terms(context, coordinate(self._series, context, at, spread), spread, *constants)
            units = self._units(context, at, context.sqrt(spread), spread)
        except (ZeroDivisionError, ValueError):
            return {0: context.nan}
        terms = {j: factors[j] * unit for j, unit in zip(factors, units, strict=True)}
        return {j: context.nan if term.imag else term.real for j, term in terms.items()}

    def value(self, x: Fraction | float, variance: Fraction | float, bits: int) -> Any:
        if variance >= self._largest_variance:
            return mpmath.nan
        wanted = bits + 2 * self._series.order
        return confirmed(lambda context: context.fsum(self.terms(context, x, variance).values()), wanted)


def precise_series(series: Terms) -> PreciseSeries | PreciseInLimit:
    return PreciseInLimit(series) if isinstance(series, LimitTerms) else PreciseSeries(series)


def mpmath_function(series: Terms) -> Callable[..., Any]:
    precise = precise_series(series)

    def function(eta: Any, *, sd: Any = None, var: Any = None, digits: int | None = None) -> mpmath.mpf:
        """Evaluate the truncated series to `digits` digits, by default to mpmath's current precision."""
        bits = mpmath.mp.prec
        if digits is not None:
            bits = mpmath.libmp.dps_to_prec(whole_number("digits", digits, 1, MAX_DIGITS))
        return mpmath.mpf(precise.value(*exact_point(series, eta, sd, var), bits), prec=bits)

    return function
