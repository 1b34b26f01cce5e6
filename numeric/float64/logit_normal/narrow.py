"""Spreads up to 5, by the trapezoid rule in b; and the far tails of any spread, in closed form.

Take p = expit(-|eta|), u = p (1 - p), t = 1 - 2p, k = cosh b - 1 and y = k / (1 + 2 u k).
Averaging q over b and -b gives sums of positive terms, which cancel nowhere:

    m(-|eta|) = p + t u E[y]        Var q = u^2 (2 E[y] + t^2 (2 E[y^2] - E[y]^2))

The derivative of E[y] in v is E[y (z^2 - 1)] / 2v, where z = b / sd.
"""

import math

import numpy as np
from numpy.typing import NDArray

from numeric.arrays import FloatArray
from numeric.float64.logit_normal.compiler import (
    ATTENUATION,
    FILL,
    LANES,
    MEAN,
    OFFSET,
    PREDICTOR,
    RATE,
    SLOPE,
    SPREAD,
    VARIANCE,
    fma,
    helper,
    kernel,
    tilt,
)

_BANDS_PER_SD = 2
_BANDS = 10
LARGEST_VARIANCE = (_BANDS / _BANDS_PER_SD) ** 2
_NODES_PER_PASS = 4


@np.errstate(under="ignore")
def _rules() -> tuple[FloatArray, FloatArray, NDArray[np.intp]]:
    """Return the step in b/sd, the weights, and the passes for E[y] and for E[y^2], for each band of sd.

    The weights for the derivative in v follow, as further bands.
    """
    sd = np.arange(1, _BANDS + 1) / _BANDS_PER_SD
    # The poles of expit lie pi/sd from the axis, and the rule errs by exp(depth^2/2 - 2 pi depth/step).
    depth = np.pi / sd
    step = np.floor(2 * np.pi * depth / (41 + depth**2 / 2) * 1024) / 1024
    # In the tails y grows like e^b, which moves the peak of the integrand out by sd; for y^2, by 2 sd.
    reach = np.stack([8.4 + sd, 8.8 + 2 * sd])
    passes = np.ceil(reach / step / _NODES_PER_PASS).astype(np.intp)
    z = step[:, None] * np.arange(1, passes.max() * _NODES_PER_PASS + 1)
    weights = step[:, None] * math.sqrt(2 / math.pi) * np.exp(-(z**2) / 2)
    return step, np.concatenate([weights, weights * (z**2 - 1) / 2]), passes


_STEP, _WEIGHTS, _PASSES = _rules()
# e^-x at every half unit up to the far tail. With a short series it replaces exp, which would not vectorise.
_HALF_UNITS = np.exp(-np.arange(5 * LARGEST_VARIANCE + 81) / 2)
_ETA, _V, _P, _T, _TWO_U, _GROWTH, _K, _RISE, _FIRST, _SECOND, _ROWS = range(0, 11 * LANES, LANES)


@helper
def variance(spread: float, is_variance: bool) -> float:
    return spread if is_variance else spread * spread


@helper
def is_far(x: float, v: float) -> bool:
    """Say whether q = e^(eta + b) to rounding, wherever q or q^2 has weight. NaN counts as far."""
    return not x <= 2.5 * v + 40


@helper
def _far_spread(quantity: int, eta: float, spread: float, is_variance: bool) -> float:
    """Return the other quantities. They are kept apart so that `_far_value` is short enough to be inlined."""
    x, v = abs(eta), variance(spread, is_variance)
    if quantity >= RATE:
        return 1.0 if quantity == SPREAD else -np.sign(eta + 0 * v) / 2
    v_error = 0.0 if is_variance else fma(spread, spread, -v)
    level = tilt(2.0, v, v_error, 2 * x) if quantity == VARIANCE else tilt(1.5, v, v_error, x)
    return level * -math.expm1(-v)


@helper
def _far_value(quantity: int, eta: float, spread: float, is_variance: bool) -> float:
    x, v = abs(eta), variance(spread, is_variance)
    if quantity == MEAN:
        lower = math.exp(v / 2 - x)
        return 1 - lower if eta > 0 else lower
    if quantity == PREDICTOR:
        return math.copysign(x - v / 2, eta)
    if quantity == SLOPE:
        return 1 - math.exp(1.5 * v - x) * -math.expm1(-v)
    return 0.0 if quantity == OFFSET else _far_spread(quantity, eta, spread, is_variance)


@helper
def _start_tile(work: FloatArray, step: float) -> None:
    for lane in range(LANES):
        x = abs(work[_ETA + lane])
        halves = np.uint32(2 * x)
        work[_P + lane], work[_T + lane] = _HALF_UNITS[halves], halves / 2 - x
    for lane in range(LANES):
        coarse, rest, series = work[_P + lane], work[_T + lane], 1.0
        for power in range(15, 1, -1):
            series = 1 + rest * (1 / power) * series
        drop = coarse * rest * series
        upper = 1 / (1 + coarse + drop)
        p = (coarse + drop) * upper
        work[_P + lane], work[_T + lane], work[_TWO_U + lane] = p, (1 - coarse - drop) * upper, 2 * p * upper
        # 2 (cosh h - 1), for a step h of at most 0.51.
        square, series = work[_V + lane] * (step * step), 1.0
        for power in range(14, 2, -2):
            series = 1 + square * (1 / (power * (power - 1))) * series
        work[_GROWTH + lane] = square * series
        work[_K + lane] = work[_RISE + lane] = square * series / 2
        work[_FIRST + lane] = work[_SECOND + lane] = 0.0


@helper
def _sum_tile(work: FloatArray, band: int, passes: int, count: int) -> None:
    """Add up E[y] and E[y^2] in each lane."""
    for start in range(0, passes * _NODES_PER_PASS, _NODES_PER_PASS):
        for lane in range(min(count + 7 & -8, LANES)):
            two_u, growth = work[_TWO_U + lane], work[_GROWTH + lane]
            k, rise = work[_K + lane], work[_RISE + lane]
            first = second = 0.0
            for node in range(_NODES_PER_PASS):
                y = k / (1 + two_u * k)
                weighted = _WEIGHTS[band, np.uintp(start + node)] * y
                first += weighted
                second += weighted * y
                rise += growth * (k + 1)
                k += rise
            work[_K + lane], work[_RISE + lane] = k, rise
            work[_FIRST + lane] += first
            work[_SECOND + lane] += second


@helper
def _finish_tile(work: FloatArray, quantity: int, count: int) -> None:
    """Put the quantity where each lane's E[y] was."""
    for lane in range(LANES):
        p, t, first = work[_P + lane], work[_T + lane], work[_FIRST + lane]
        u = work[_TWO_U + lane] / 2
        if quantity == MEAN:
            lower = min(p + t * u * first, 0.5)
            work[_FIRST + lane] = 1 - lower if work[_ETA + lane] > 0 else lower
        elif quantity in (SLOPE, ATTENUATION):
            scaled_variance = u * (2 * first + t * t * (2 * work[_SECOND + lane] - first * first))
            attenuation = scaled_variance / ((1 + t * (1 - p) * first) * (1 - t * p * first))
            work[_FIRST + lane] = 1 - attenuation if quantity == SLOPE else attenuation
        else:
            work[_FIRST + lane] = t * first / (1 - t * p * first)
    if quantity in (PREDICTOR, OFFSET):
        for lane in range(count):
            eta, pull = work[_ETA + lane], math.log1p(work[_FIRST + lane])
            g = math.copysign(abs(eta) - pull, eta)
            work[_FIRST + lane] = g if quantity == PREDICTOR else pull - work[_V + lane] / 2


@helper
def _finish_spread(work: FloatArray, quantity: int) -> None:
    """Put the variance, RATE or SPREAD where each lane's first sum was."""
    for lane in range(LANES):
        p, t, first = work[_P + lane], work[_T + lane], work[_FIRST + lane]
        u = work[_TWO_U + lane] / 2
        if quantity == VARIANCE:
            work[_FIRST + lane] = u * u * (2 * first + t * t * (2 * work[_SECOND + lane] - first * first))
        elif quantity == RATE:
            work[_FIRST + lane] = -np.sign(work[_ETA + lane]) * t * first / work[_V + lane]
        else:
            work[_FIRST + lane] = (1 + t * (1 - p) * first) * (1 - t * p * first)


@kernel(FILL)
def fill(quantity: int, eta: FloatArray, spread: FloatArray, is_variance: bool, out: FloatArray) -> int:
    """Fill `out` wherever this method applies, and return how many points it left."""
    work = np.zeros(_ROWS)
    # Row `band` holds the points that wait for that band's tile to fill, and then their number.
    waiting = np.zeros((_BANDS, LANES + 1), np.uint32)
    stride, left = int(spread.size > 1), 0
    # The steps past the last point empty each band's unfilled tile.
    for index in range(eta.size + _BANDS):
        band = index - eta.size
        if band < 0:
            given = spread[np.uintp(index * stride)]
            v = variance(given, is_variance)
            if is_far(abs(eta[index]), v):
                out[index] = _far_value(quantity, eta[index], given, is_variance)
                continue
            if v > LARGEST_VARIANCE:
                left += 1
                continue
            band = min(int(math.sqrt(v) * _BANDS_PER_SD), _BANDS - 1)
            row = np.uintp(band)
            count = waiting[row, LANES]
            waiting[row, count], waiting[row, LANES] = index, count + 1
            if count + 1 < LANES:
                continue
        count = waiting[band, LANES]
        if not count:
            continue
        waiting[band, LANES] = 0
        for lane in range(count):
            point = waiting[band, lane]
            work[_ETA + lane] = eta[point]
            work[_V + lane] = variance(spread[np.uintp(point * stride)], is_variance)
        _start_tile(work, _STEP[band])
        _sum_tile(
            work, band + _BANDS * (quantity == RATE), _PASSES[int(quantity >= ATTENUATION), band], count
        )
        if quantity >= VARIANCE:
            _finish_spread(work, quantity)
        else:
            _finish_tile(work, quantity, count)
        for lane in range(count):
            out[waiting[band, lane]] = work[_FIRST + lane]
    return left
