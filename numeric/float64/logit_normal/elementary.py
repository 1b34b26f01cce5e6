"""Forms of exp and log1p that run in vector registers, or that do not round their argument."""

import math

import numpy as np

from numeric.float64.compiler import fma, helper, lane_helper

UNDERFLOWS = -750.0  # exp of this is 0

_LN2_HEAD, _LN2_REST = 0.6931471803691238, 1.9082149292705877e-10  # small multiples of the first are exact
_FRACTION_BITS, _BIAS = 52, 1023


@lane_helper
def _power_of_two(exponent: int) -> float:
    return np.int64((exponent + _BIAS) << _FRACTION_BITS).view(np.float64)


@lane_helper
def decay(x: float) -> tuple[float, float]:
    """Return e^-x and 1 - e^-x, for x from 0 to 700."""
    halvings = np.int32(x * (1 / math.log(2)) + 0.5)
    rest, series = (halvings * _LN2_HEAD - x) + halvings * _LN2_REST, 1.0
    for power in range(13, 1, -1):
        series = 1 + rest * (1 / power) * series
    coarse = _power_of_two(-halvings)
    change = coarse * rest * series
    return coarse + change, (1 - coarse) - change


@lane_helper
def log1p(x: float) -> float:
    """Return log(1 + x), for x from 0 to 1e300, as a multiple of log 2 plus twice an artanh."""
    doublings = (np.float64((1 + x) * math.sqrt(2)).view(np.int64) >> _FRACTION_BITS) - _BIAS
    nearest, count = _power_of_two(doublings), float(np.int32(doublings))
    ratio, series = (x - (nearest - 1)) / (x + (nearest + 1)), 0.0
    for odd in range(21, 1, -2):
        series = (2 / odd + series) * (ratio * ratio)
    return count * _LN2_HEAD + (2 * ratio + (ratio * series + count * _LN2_REST))


@helper
def tilt(multiple: float, v: float, v_error: float, x: float) -> float:
    """Return exp(multiple (v + v_error) - x), for x >= multiple v, without the rounding of the exponent."""
    exponent = fma(multiple, v, -x)
    if not exponent > UNDERFLOWS:
        return math.exp(exponent)
    product = fma(multiple, v, 0.0)
    rounded = product - x
    error = (product - (rounded + x)) + fma(multiple, v, -product) + multiple * v_error
    return math.exp(exponent) * (1 + (error + (rounded - exponent)))
