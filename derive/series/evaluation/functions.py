"""A series as a NumPy function and as an mpmath function."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property, reduce
from typing import Any

import mpmath
import numpy as np
from flint import fmpq_mpoly, fmpz
from numpy.typing import ArrayLike

from derive.floating.arrays import numpy_lambdify
from derive.floating.precise import confirmed, in_context
from derive.floating.tails import tail_safe
from derive.series.engine.terms import Terms
from derive.series.evaluation.horner import array_horner
from derive.series.evaluation.stable import stable_form
from derive.symbols import eta, v
from numeric.arrays import FloatArray
from numeric.broadcasting import broadcast_call
from numeric.errors import InputError
from numeric.exact import exact
from numeric.spread import chosen_spread, float_spread, negative_spread


def own_spread(series: Terms, sd: Any, var: Any) -> tuple[Fraction, Any, Any]:
    """Return (shift of eta, sd, var). With neither given, a law that has its own spread is used as it is."""
    law: Any = series.law.source
    if sd is None and var is None and law is not None and law.own_sd is not None:
        return law.mean, None, law.variance
    return Fraction(), sd, var


def exact_point(series: Terms, x: Any, sd: Any, var: Any) -> tuple[Fraction, Fraction]:
    """Return one eta and one variance, exactly."""
    shift, sd, var = own_spread(series, sd, var)
    name, given = chosen_spread(sd, var)
    if (spread := exact(name, given)) < 0:
        raise negative_spread(name, given)
    return exact("eta", x) + shift, spread**2 if name == "sd" else spread


class NumpyFunction:
    """The truncated series in float64: function(eta, *, sd=, var=). The arguments broadcast.

    `as_exported` stops at the precision that exported code has.
    """

    def __init__(self, series: Terms, as_exported: bool = False) -> None:
        self._series, self._as_exported = series, as_exported
        if form := stable_form(series):
            horner = array_horner(form, not as_exported)
            self._compute = numpy_lambdify([eta, v], form.result, form.steps, horner=horner)
        else:
            self._compute = np.vectorize(PreciseSeries(series).rounded, otypes=[float])

    def __call__(self, eta: ArrayLike, *, sd: ArrayLike | None = None, var: ArrayLike | None = None) -> Any:
        shift, sd, var = own_spread(self._series, sd, var)
        name, given = chosen_spread(sd, var)
        float_spread(sd, var)  # refuses a negative one

        @np.errstate(all="ignore")
        def flat(x: FloatArray, spread: FloatArray) -> FloatArray:
            values = self._compute(x + float(shift), spread**2 if name == "sd" else spread)
            return np.where(np.isnan(x) | np.isnan(spread), np.nan, values)

        return broadcast_call(flat, {"eta": eta, name: given})

    def __reduce__(self) -> tuple[Any, ...]:
        return NumpyFunction, (self._series, self._as_exported)


class PreciseSeries:
    """The exact terms of a series, evaluated in an mpmath context."""

    def __init__(self, series: Terms) -> None:
        series.require_numbers()
        self._series = series
        parts = (series.start, series.factor, *series.values)
        self._parts = in_context(
            (eta,), (series.law.unit, *(tail_safe(e) if e.has(eta) else e for e in parts))
        )

    @cached_property
    def _polynomials(self) -> list[tuple[int, list[tuple[tuple[int, ...], int]]]]:
        elements = (self._series.ring.denominator, *(term.numerator for term in self._series.terms))
        return [_whole_terms(element) for element in elements]

    def coefficients(self, context: mpmath.MPContext, x: Fraction | float) -> dict[int, Any]:
        """Return the factor of each power of sigma."""
        unit, start, factor, *values = map(context.convert, self._parts(context, context.convert(x)))
        monomials: dict[tuple[int, ...], Any] = {}

        def evaluate(divisor: int, terms: list[tuple[tuple[int, ...], int]]) -> Any:
            for powers in {powers for powers, _ in terms} - monomials.keys():
                monomials[powers] = context.fprod(b**n for b, n in zip(values, powers, strict=True) if n)
            return context.fdot((number, monomials[powers]) for powers, number in terms) / divisor

        denominator, *numerators = (evaluate(*polynomial) for polynomial in self._polynomials)
        found = {0: start}
        for term, numerator in zip(self._series.terms, numerators, strict=True):
            value = factor * unit**term.power * numerator / denominator**term.weight
            found[term.power] = found.get(term.power, 0) + value
        return found

    def value(self, x: Fraction | float, variance: Fraction | float, bits: int) -> Any:
        def compute(context: mpmath.MPContext) -> Any:
            sigma = context.sqrt(context.convert(variance))
            return context.fsum(c * sigma**power for power, c in self.coefficients(context, x).items())

        return confirmed(compute, bits + 2 * self._series.order)

    def rounded(self, x: float, variance: float) -> float:
        return float(self.value(x, variance, 53)) if math.isfinite(x + variance) else math.nan


def _whole_terms(element: fmpq_mpoly) -> tuple[int, list[tuple[tuple[int, ...], int]]]:
    """Clear the denominators. Integers enter mpmath unrounded, so a term that is 0 comes out as 0."""
    divisor = reduce(fmpz.lcm, (number.q for number in element.coeffs()), fmpz(1))
    return int(divisor), [(tuple(map(int, powers)), int(c)) for powers, c in (element * divisor).terms()]


def mpmath_function(series: Terms) -> Callable[..., Any]:
    precise = PreciseSeries(series)

    def function(eta: Any, *, sd: Any = None, var: Any = None, digits: int | None = None) -> mpmath.mpf:
        """Evaluate the truncated series to `digits` digits, by default to mpmath's current precision."""
        if digits is not None and not (isinstance(digits, int) and 1 <= digits <= 10_000):
            raise InputError(f"digits must be a whole number from 1 to 10000, got {digits!r}.")
        bits = mpmath.mp.prec if digits is None else mpmath.libmp.dps_to_prec(digits)
        return mpmath.mpf(precise.value(*exact_point(series, eta, sd, var), bits), prec=bits)

    return function
