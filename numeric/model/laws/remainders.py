"""What is left of a function after its linear term, without the cancellation."""

import math

import numpy as np

from numeric.arrays import FloatArray

_EXP_SERIES = [1 / math.factorial(k) for k in range(16, 1, -1)]
_SINH_SERIES = [1 / math.factorial(k) for k in range(31, 1, -2)]


def exp_remainder(x: FloatArray) -> FloatArray:
    """Return exp(x) - 1 - x."""
    return np.where(np.abs(x) < 0.5, x * x * np.polyval(_EXP_SERIES, x), np.expm1(x) - x)


def log_sinhc(square: FloatArray) -> FloatArray:
    """Return log(sinh(x) / x) for x² = `square` within ±4; a negative square gives log(sin|x| / |x|)."""
    return np.log1p(square * np.polyval(_SINH_SERIES, square))
