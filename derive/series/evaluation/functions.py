"""A series as a NumPy function and as an mpmath function."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache, reduce
from typing import Any

import mpmath
import numpy as np
import sympy
from flint import fmpz
from numpy.typing import ArrayLike

from derive.floating.arrays import compiled, estimated
from derive.floating.ladder import Rounded, climbed, exact_rung
from derive.floating.precise import confirmed, in_context
from derive.floating.program import Program
from derive.quantity.integrands import is_function_of_sum
from derive.series.engine.ring import Element
from derive.series.engine.special import expit
from derive.series.engine.terms import Terms
from derive.series.evaluation.sides import SIZE, Tail, by_sides, computable
from derive.series.evaluation.stable import tabled
from derive.symbols import eta
from numeric.arguments import whole_number
from numeric.arrays import FloatArray
from numeric.broadcasting import broadcast_call
from numeric.errors import InputError
from numeric.exact import exact
from numeric.spread import chosen_spread, float_spread, negative_spread

MAX_DIGITS = 10_000
# Arrays of this many points stay in the cache.
_BLOCK = 16_384
# Up to this |eta|, more digits are a cheaper cure for cancellation than the forms for the tails.
_NEAR = 4
_MOST_TAIL_BITS = 30_000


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


def program_of(series: Terms) -> Program:
    series.require_numbers()
    return tabled(series) or by_sides(series)


class NumpyFunction:
    """The truncated series in float64: function(eta, *, sd=, var=). The arguments broadcast.

    `as_exported` stops at the precision that exported code has.
    """

    def __init__(self, series: Terms, as_exported: bool = False) -> None:
        self._series, self._as_exported = series, as_exported
        self.program = program_of(series)
        self.by_sides = SIZE in dict(self.program.assignments)
        self._precise = cache(lambda: PreciseSeries(series))
        self._compute = self._climbed if self.by_sides else compiled(self.program, not as_exported)

    def __call__(self, eta: ArrayLike, *, sd: ArrayLike | None = None, var: ArrayLike | None = None) -> Any:
        shift, sd, var = own_spread(self._series, sd, var)
        name, given = chosen_spread(sd, var)
        float_spread(sd, var)  # refuses a negative one

        @np.errstate(all="ignore")
        def flat(x: FloatArray, spread: FloatArray) -> FloatArray:
            x, variance = x + float(shift) if shift else x, spread**2 if name == "sd" else spread
            values = np.empty(len(x))
            for start in range(0, len(x), _BLOCK):
                block = slice(start, start + _BLOCK)
                values[block] = self._compute(x[block], variance[block if len(variance) > 1 else 0])
            if math.isnan(x.min(initial=0) + variance.max(initial=0)):
                values[np.isnan(x) | np.isnan(variance)] = np.nan
            return values

        return broadcast_call(flat, {"eta": eta, name: given})

    def _climbed(self, x: FloatArray, variance: FloatArray) -> FloatArray:
        value, error = estimated(self.program, x, np.atleast_1d(variance))
        if self._as_exported:
            return value
        rounded = Rounded(value, np.where(np.isfinite(x + variance), error, 0))
        precise = exact_rung(lambda *at: self._precise().value(at[0], at[1], 53), x, variance)
        return climbed([lambda _: rounded, precise], len(x))

    def __reduce__(self) -> tuple[Any, ...]:
        return NumpyFunction, (self._series, self._as_exported)


class _ExactTerms:
    """Terms whose generators are functions of `variable`, evaluated in an mpmath context."""

    def __init__(
        self, terms: dict[int, Element], meaning: Callable[[int], sympy.Expr], variable: sympy.Symbol
    ):
        used = sorted(set().union(*(term.used for term in terms.values())))
        self._values = in_context((variable,), tuple(computable(meaning(i)) for i in used))
        self._terms = {power: (_whole_terms(term, used), term.below) for power, term in terms.items()}
        self._divisors = {j: _whole_terms(x.ring.divisors[j], used) for x in terms.values() for j in x.below}

    def __call__(self, context: mpmath.MPContext, x: Any) -> dict[int, Any]:
        values = list(map(context.convert, self._values(context, x)))
        power = cache(lambda i, n: values[i] ** n)
        monomial = cache(lambda powers: context.fprod(power(i, n) for i, n in enumerate(powers) if n))

        def evaluate(divisor: int, terms: list[tuple[tuple[int, ...], int]]) -> Any:
            return context.fdot((number, monomial(powers)) for powers, number in terms) / divisor

        divisors = {j: evaluate(*polynomial) for j, polynomial in self._divisors.items()}
        return {
            j: evaluate(*top) / context.fprod(divisors[i] ** n for i, n in below.items())
            for j, (top, below) in self._terms.items()
        }


def _whole_terms(element: Element, used: list[int]) -> tuple[int, list[tuple[tuple[int, ...], int]]]:
    """Clear the denominators. Integers enter mpmath unrounded, so a term that is 0 comes out as 0."""
    divisor = reduce(fmpz.lcm, (number.q for number in element.top.coeffs()), fmpz(1))
    terms = (element.top * divisor).terms()
    return int(divisor), [(tuple(int(powers[i]) for i in used), int(c)) for powers, c in terms]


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
            source = Tail(self._series, side) if side else self._series
            self._forms[side] = _ExactTerms(source.terms, source.meaning, SIZE if side else eta)
        return self._forms[side](context, context.convert(abs(x) if side else x))

    def value(self, x: Fraction | float, variance: Fraction | float, bits: int) -> Any:
        def compute(context: mpmath.MPContext) -> Any:
            sigma, terms = context.sqrt(context.convert(variance)), self.coefficients(context, x)
            return context.fsum(c * sigma**power for power, c in terms.items() if variance or not power)

        lost_in_p = int(min(max(2 * x, 0), _MOST_TAIL_BITS)) if self._in_p else 0
        return confirmed(compute, bits + 2 * self._series.order, lost_in_p)


def mpmath_function(series: Terms) -> Callable[..., Any]:
    precise = PreciseSeries(series)

    def function(eta: Any, *, sd: Any = None, var: Any = None, digits: int | None = None) -> mpmath.mpf:
        """Evaluate the truncated series to `digits` digits, by default to mpmath's current precision."""
        bits = mpmath.mp.prec
        if digits is not None:
            bits = mpmath.libmp.dps_to_prec(whole_number("digits", digits, 1, MAX_DIGITS))
        return mpmath.mpf(precise.value(*exact_point(series, eta, sd, var), bits), prec=bits)

    return function
