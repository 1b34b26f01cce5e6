"""A series as a NumPy function and as an mpmath function."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import mpmath
import numpy as np
from numpy.typing import ArrayLike

from derive.floating.arrays import compiled
from derive.floating.guard import guarded
from derive.quantity.integrands import is_function_of_sum
from derive.series.engine.limits.terms import LimitTerms
from derive.series.engine.terms import Terms
from derive.series.evaluation.cancelling import CancellingSum
from derive.series.evaluation.limits import limit_program
from derive.series.evaluation.precise import precise_series
from derive.series.evaluation.sides import by_sides
from derive.series.evaluation.stable import tabled
from numeric.arguments import whole_number
from numeric.arrays import FloatArray
from numeric.broadcasting import broadcast_call
from numeric.errors import InputError
from numeric.exact import exact
from numeric.spread import chosen_spread, float_spread, negative_spread

MAX_DIGITS = 10_000
# A program is fastest on chunks of the first size. Interpolation starts afresh with each chunk.
_SHORT_CHUNK, _LONG_CHUNK = 2**17, 2**20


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


class NumpyFunction:
    """The truncated series in float64: function(eta, *, sd=, var=). The arguments broadcast.

    `as_exported` stops at the precision that exported code has, and gives NaN where that does.
    """

    def __init__(self, series: Terms, as_exported: bool = False) -> None:
        series.require_numbers()
        self._series, self._as_exported = series, as_exported
        if isinstance(series, LimitTerms):
            self.program, self.may_cancel = limit_program(series, as_exported), True
        else:
            table = tabled(series)
            self.program, self.may_cancel = table or by_sides(series), table is None
        if self.may_cancel and as_exported:
            self.program = guarded(self.program)
        self._compute: Callable[[FloatArray, FloatArray], FloatArray]
        if self.may_cancel and not as_exported:
            self._compute, self._chunk = CancellingSum(series, self.program), _LONG_CHUNK
        else:
            self._compute, self._chunk = compiled(self.program, not as_exported), _SHORT_CHUNK

    def __call__(self, eta: ArrayLike, *, sd: ArrayLike | None = None, var: ArrayLike | None = None) -> Any:
        shift, sd, var = own_spread(self._series, sd, var)
        name, given = chosen_spread(sd, var)
        float_spread(sd, var)  # refuses a negative one

        @np.errstate(all="ignore")
        def flat(x: FloatArray, spread: FloatArray) -> FloatArray:
            x, variance = x + float(shift) if shift else x, spread**2 if name == "sd" else spread
            values = self._compute(x, variance)
            if np.shape(values) != x.shape or values is x or values is variance:
                values = np.full(x.shape, values, float)
            if math.isnan(x.min(initial=0) + variance.max(initial=0)):
                values[np.isnan(x) | np.isnan(variance)] = np.nan
            return values

        return broadcast_call(flat, {"eta": eta, name: given}, self._chunk)

    def __reduce__(self) -> tuple[Any, ...]:
        return NumpyFunction, (self._series, self._as_exported)


def mpmath_function(series: Terms) -> Callable[..., Any]:
    precise = precise_series(series)

    def function(eta: Any, *, sd: Any = None, var: Any = None, digits: int | None = None) -> mpmath.mpf:
        """Evaluate the truncated series to `digits` digits, by default to mpmath's current precision."""
        bits = mpmath.mp.prec
        if digits is not None:
            bits = mpmath.libmp.dps_to_prec(whole_number("digits", digits, 1, MAX_DIGITS))
        return mpmath.mpf(precise.value(*exact_point(series, eta, sd, var), bits), prec=bits)

    return function
