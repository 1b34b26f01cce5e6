"""Spreads above 5, by the trapezoid rule in t = eta + b, whose cost does not grow with the spread.

With n the N(0, v) density and r(t) = expit(-t) - Phi(-t/s), the gap to a probit curve:

    m(-y) = Phi(-y / sqrt(v + s^2)) + 2 n(y) * integral over t > 0 of r(t) e^(-t^2/2v) sinh(t y/v)
    m'(y) =                           2 n(y) * integral over t > 0 of expit'(t) e^(-t^2/2v) cosh(t y/v)

The shift recurrence brings y within v/2, so that both integrands fall at least like e^(-t/2).
"""

import math

import numpy as np

from numeric.arrays import FloatArray
from numeric.float64.compiler import fma, helper, kernel
from numeric.float64.logit_normal.codes import (
    ATTENUATION,
    FILL,
    LANES,
    MEAN,
    PREDICTOR,
    SLOPE,
    VARIANCE,
    vectors,
)
from numeric.float64.logit_normal.elementary import UNDERFLOWS, decay, tilt
from numeric.float64.logit_normal.narrow import LARGEST_VARIANCE, is_far

_STEP = 7 / 16
_NODES = 176
_NODES_PER_PASS = 4
_DEPTH = 42  # exp(-42) of the first terms is negligible
_PROBIT_VARIANCE = 2.0
_SMALL_EXPONENT = 30  # the rounding of a smaller one does no harm
_CENTRAL = 1.5  # nor does that of a smaller argument of erfc

_T = _STEP * np.arange(1, _NODES + 1)
_EXPIT = 1 / (1 + np.exp(_T))
_DENSITY_WEIGHTS = 2 * _STEP * _EXPIT * (1 - _EXPIT)
_GAP_WEIGHTS = 2 * _STEP * (_EXPIT - [math.erfc(t / math.sqrt(2 * _PROBIT_VARIANCE)) / 2 for t in _T])
# The rows of a tile.
_Y, _V, _CURVE, _BELL, _FALL, _GROWTH, _COSH, _SINH, _COSH_RISE, _SINH_RISE, _GAP, _DENSITY, _ROWS = range(
    0, 13 * LANES, LANES
)


@helper
def _erfcx(z: float) -> float:
    """Return e^(z^2) erfc(z), for z >= 0."""
    if z < 25:
        square = z * z
        return math.exp(square) * (1 + fma(z, z, -square)) * math.erfc(z)
    total, ratio = 1.0, 0.5 / (z * z)
    for odd in range(13, 0, -2):
        total = 1 - odd * ratio * total
    return total / (z * math.sqrt(math.pi))


@helper
def _fold(x: float, spread: float, is_variance: bool) -> tuple[float, int, float]:
    """Return v, the number of shifts by v that bring -x toward 0, and where they bring it."""
    factor = 1.0 if is_variance else spread
    v = spread * factor
    shifts = int(x > v / 2) + int(x > 1.5 * v)
    # Near x = v, rounding sd^2 first would cost the attenuation as many digits as sd has.
    return v, shifts, fma(shifts * spread, factor, -x)


@helper
def _reach(y: float, v: float) -> float:
    """Return the t at which the integrands have ended."""
    rate = 1 - y / v
    return 2 * _DEPTH / (rate + math.sqrt(rate * rate + 2 * _DEPTH / v))


@helper
def _sum_tile(work: FloatArray, count: int, reach: float) -> None:
    for lane in range(vectors(count)):
        # Each factor is held as its difference from 1, so that its rounding does not compound.
        unit = _STEP / work[_V + lane]
        fall, (odds, rest) = -decay(_STEP / 2 * unit)[1], decay(work[_Y + lane] * unit)
        work[_FALL + lane], work[_CURVE + lane] = fall, fall * (2 + fall)
        excess = rest * rest / (2 * odds)  # of the cosh of a step, over 1
        work[_GROWTH + lane], work[_COSH_RISE + lane], work[_SINH_RISE + lane] = (
            2 * excess,
            excess,
            rest + excess,
        )
        work[_BELL + lane] = work[_COSH + lane] = 1.0
        work[_SINH + lane] = work[_GAP + lane] = 0.0
        work[_DENSITY + lane] = _STEP / 4
    for start in range(0, min(int(reach / _STEP) + 1, _NODES), _NODES_PER_PASS):
        for lane in range(vectors(count)):
            curve, bell, fall = work[_CURVE + lane], work[_BELL + lane], work[_FALL + lane]
            cosh, sinh, growth = work[_COSH + lane], work[_SINH + lane], work[_GROWTH + lane]
            cosh_rise, sinh_rise = work[_COSH_RISE + lane], work[_SINH_RISE + lane]
            gap = density = 0.0
            for node in range(_NODES_PER_PASS):
                bell += bell * fall
                fall += curve + curve * fall
                cosh, sinh = cosh + cosh_rise, sinh + sinh_rise
                cosh_rise, sinh_rise = cosh_rise + growth * cosh, sinh_rise + growth * sinh
                gap += _GAP_WEIGHTS[np.uintp(start + node)] * (bell * sinh)
                density += _DENSITY_WEIGHTS[np.uintp(start + node)] * (bell * cosh)
            work[_BELL + lane], work[_FALL + lane] = bell, fall
            work[_COSH + lane], work[_SINH + lane] = cosh, sinh
            work[_COSH_RISE + lane], work[_SINH_RISE + lane] = cosh_rise, sinh_rise
            work[_GAP + lane] += gap
            work[_DENSITY + lane] += density


@helper
def _bell(y: float, y_error: float, v: float, v_error: float) -> float:
    """Return exp(-y^2 / 2v), without the rounding of y, v and the exponent."""
    ratio = y / v
    square = fma(ratio, y, 0.0)
    if -square / 2 < UNDERFLOWS:
        return 0.0
    error = fma(ratio, y, -square) + ratio * (fma(-ratio, v, y) - ratio * v_error + 2 * y_error)
    return math.exp(-square / 2) * (1 - error / 2)


@helper
def _value(quantity: int, eta: float, spread: float, is_variance: bool, gap: float, density: float) -> float:
    x = abs(eta)
    v, shifts, shifted = _fold(x, spread, is_variance)
    y, v_error = abs(shifted), 0.0 if is_variance else fma(spread, spread, -v)
    height = 1 / math.sqrt(2 * math.pi * v)
    z = y / math.sqrt(2 * (v + _PROBIT_VARIANCE))
    # m(-y) = mean e^-depth and m'(y) = derivative e^-depth, so that neither underflows.
    depth = y / v * y / 2
    if depth < _SMALL_EXPONENT:
        scale = math.exp(-depth)
    else:
        scale = _bell(shifted, (fma(float(shifts), v, -x) - shifted) + shifts * v_error, v, v_error)
    probit = math.erfc(z) / scale if z < _CENTRAL else _erfcx(z) * math.exp(z * z * _PROBIT_VARIANCE / v)
    mean, derivative = probit / 2 + height * gap, height * density

    if shifts == 0:
        lower = min(mean * scale, 0.5)
        if quantity == MEAN:
            return 1 - lower if eta > 0 else lower
        if quantity in (SLOPE, ATTENUATION, VARIANCE):
            slope = derivative / (mean * (1 - lower))
            if quantity == VARIANCE:
                return (1 - slope) * lower * (1 - lower)
            return slope if quantity == SLOPE else 1 - slope
        if z < 1:
            size = math.log1p((math.erf(z) - 2 * height * gap * scale) / lower)
        else:
            size = depth + math.log((1 - lower) / mean)
        return math.copysign(size, eta) if quantity == PREDICTOR else x - v / 2 - size

    # From here `mean` and `derivative` are m(-shifted) and m'(shifted), and then the same at v - x.
    if shifted < 0:
        mean, derivative, depth, scale = 1 - mean * scale, derivative * scale, 0.0, 1.0
    if shifts == 2:
        factor = tilt(1.5, v, v_error, x) * scale
        mean, derivative, depth, scale = 1 - factor * mean, factor * (mean - derivative), 0.0, 1.0
    lower = mean * tilt(0.5, v, v_error, x) * scale
    if quantity == MEAN:
        return 1 - lower if eta > 0 else lower
    if quantity == VARIANCE:
        return (derivative / mean - lower) * lower
    if quantity in (SLOPE, ATTENUATION):
        attenuation = (derivative / mean - lower) / (1 - lower)
        return 1 - attenuation if quantity == SLOPE else attenuation
    offset = math.log(mean / (1 - lower)) - depth
    return math.copysign(x - v / 2 - offset, eta) if quantity == PREDICTOR else offset


@kernel(FILL)
def fill(quantity: int, eta: FloatArray, spread: FloatArray, is_variance: bool, out: FloatArray) -> int:
    """Fill `out` at the points that the narrow method leaves, and return how many there were."""
    work = np.ones(_ROWS)
    waiting = np.zeros(LANES, np.uint32)
    stride = int(spread.size > 1)
    index = filled = 0
    while index < eta.size:
        count, reach = 0, 0.0
        while count < LANES and index < eta.size:
            v, _, shifted = _fold(abs(eta[index]), spread[index * stride], is_variance)
            if v > LARGEST_VARIANCE and not is_far(abs(eta[index]), v):
                reach = max(reach, _reach(abs(shifted), v))
                work[_Y + count], work[_V + count], waiting[count] = abs(shifted), v, index
                count += 1
            index += 1
        _sum_tile(work, count, reach)
        for start in range(0, out.size, eta.size):
            for lane in range(count):
                point, wanted = waiting[lane], SLOPE if start else quantity
                gap, density = work[_GAP + lane], work[_DENSITY + lane]
                out[start + point] = _value(
                    wanted, eta[point], spread[point * stride], is_variance, gap, density
                )
        filled += count
    return filled
