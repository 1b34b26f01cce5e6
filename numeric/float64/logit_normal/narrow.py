"""Spreads up to 5, by the trapezoid rule in b; and the far tails of any spread, in closed form.

Take p = expit(-|eta|), u = p (1 - p), t = 1 - 2p, k = cosh b - 1 and y = k / (1 + 2 u k).
Averaging q over b and -b gives sums of positive terms, which cancel nowhere:

    m(-|eta|) = p + t u E[y]        Var q = u^2 (2 E[y] + t^2 (2 E[y^2] - E[y]^2))

The derivative of E[y] in v is E[y (z^2 - 1)] / 2v, where z = b / sd.
The pull |eta| - |g| is log(a / c), with a = 1 + (1 - p) t E[y] and c = 1 - p t E[y]. Between two points,
with p and t signed so that the outer point, 1, has t >= 0, it grows by log(1 + N / (a0 c1)), where

    N = (p0 - p1) (2 E[y1] + t0 (t0 + t1) E[y0 y1] - t0 t1 E[y0] E[y1])
"""

import math

import numpy as np
from numba import types
from numpy.typing import NDArray

from numeric.arrays import FloatArray
from numeric.float64.compiler import READ, WRITE, fma, helper, kernel, lane_helper
from numeric.float64.logit_normal.codes import (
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
    vectors,
)
from numeric.float64.logit_normal.elementary import decay, log1p, tilt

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
# The rows of a tile. The last four serve pairs of points.
_ETA, _V, _P, _T, _TWO_U, _GROWTH, _K, _RISE, _FIRST, _SECOND, _RESULT, _GAP, _P1, _T1, _TWO_U1, _ROWS = (
    range(0, 16 * LANES, LANES)
)
_ELSEWHERE = _BANDS  # the band of the points that this rule does not reach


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
def _next_tile(
    waiting: np.ndarray, index: int, eta: FloatArray, other: FloatArray, spread: FloatArray, is_variance: bool
) -> tuple[int, int, int]:
    """Sort the points from `index` on into bands. Return where it stopped, a full band, and its count.

    Row `band` of `waiting` holds the points of that band, and then their number.
    Past the last point come the unfilled bands, and then a count of 0.
    """
    stride = int(spread.size > 1)
    while index < eta.size:
        point = np.uintp(index)
        v = variance(spread[np.uintp(index * stride)], is_variance)
        band = _ELSEWHERE
        if v <= LARGEST_VARIANCE and not is_far(abs(eta[point]), v) and not is_far(abs(other[point]), v):
            band = min(int(math.sqrt(v) * _BANDS_PER_SD), _BANDS - 1)
        row = np.uintp(band)
        count = np.intp(waiting[row, LANES])
        waiting[row, count], waiting[row, LANES] = index, count + 1
        index += 1
        if count + 1 == LANES:
            waiting[row, LANES] = 0
            return index, band, LANES
    for unfilled in range(_BANDS + 1):
        last = int(np.intp(waiting[unfilled, LANES]))
        if last:
            waiting[unfilled, LANES] = 0
            return index, unfilled, last
    return index, 0, 0


@lane_helper
def _logistic(x: float) -> tuple[float, float, float]:
    """Return p, t and 2u."""
    odds, rest = decay(x)
    upper = 1 / (1 + odds)
    return odds * upper, rest * upper, 2 * (odds * upper) * upper


@helper
def _start_tile(work: FloatArray, step: float, count: int) -> None:
    for lane in range(vectors(count)):
        work[_P + lane], work[_T + lane], work[_TWO_U + lane] = _logistic(abs(work[_ETA + lane]))
        # 2 (cosh h - 1), for a step h of at most 0.51.
        square, series = work[_V + lane] * (step * step), 1.0
        for power in range(14, 2, -2):
            series = 1 + square * (1 / (power * (power - 1))) * series
        work[_GROWTH + lane] = square * series
        work[_K + lane] = work[_RISE + lane] = square * series / 2
        work[_FIRST + lane] = work[_SECOND + lane] = 0.0


@lane_helper
def _sum_tile(work: FloatArray, band: int, passes: int, count: int, paired: bool) -> None:
    """Add up E[y] and E[y^2] in each lane or, for pairs, E[y0 y1 / k] and E[y0 y1].

    The latter give E[y0] and E[y1] too, for one division. Inlining drops the branches on `paired`.
    """
    for start in range(0, passes * _NODES_PER_PASS, _NODES_PER_PASS):
        for lane in range(vectors(count)):
            two_u, outer = work[_TWO_U + lane], work[_TWO_U1 + lane] if paired else 0.0
            growth, k, rise = work[_GROWTH + lane], work[_K + lane], work[_RISE + lane]
            first = second = 0.0
            for node in range(_NODES_PER_PASS):
                y = k / ((1 + two_u * k) * (1 + outer * k if paired else 1.0))
                weighted = _WEIGHTS[band, np.uintp(start + node)] * y
                first += weighted
                second += weighted * (k if paired else y)
                rise += growth * (k + 1)
                k += rise
            work[_K + lane], work[_RISE + lane] = k, rise
            work[_FIRST + lane] += first
            work[_SECOND + lane] += second


@helper
def _finish_tile(work: FloatArray, quantity: int, count: int) -> None:
    if quantity in (PREDICTOR, OFFSET):
        for lane in range(vectors(count)):
            eta, lift = work[_ETA + lane], work[_T + lane] * work[_FIRST + lane]
            pull = log1p(lift / (1 - work[_P + lane] * lift))
            g = math.copysign(abs(eta) - pull, eta)
            work[_RESULT + lane] = g if quantity == PREDICTOR else pull - work[_V + lane] / 2
        return
    for lane in range(vectors(count)):
        p, t, first = work[_P + lane], work[_T + lane], work[_FIRST + lane]
        u = work[_TWO_U + lane] / 2
        if quantity == MEAN:
            lower = min(p + t * u * first, 0.5)
            work[_RESULT + lane] = 1 - lower if work[_ETA + lane] > 0 else lower
            continue
        scaled_variance = u * (2 * first + t * t * (2 * work[_SECOND + lane] - first * first))
        scaled_spread = (1 + t * (1 - p) * first) * (1 - t * p * first)
        if quantity == VARIANCE:
            work[_RESULT + lane] = u * scaled_variance
        elif quantity == SPREAD:
            work[_RESULT + lane] = scaled_spread
        elif quantity == RATE:
            work[_RESULT + lane] = math.copysign(t, -work[_ETA + lane]) * first / work[_V + lane]
        else:
            attenuation = scaled_variance / scaled_spread
            work[_RESULT + lane] = 1 - attenuation if quantity == SLOPE else attenuation


@kernel(FILL)
def fill(quantity: int, eta: FloatArray, spread: FloatArray, is_variance: bool, out: FloatArray) -> int:
    """Fill `out` wherever this method applies, and return how many points it left."""
    work, waiting = np.zeros(_GAP), np.zeros((_BANDS + 1, LANES + 1), np.uint32)
    stride, left, index = int(spread.size > 1), 0, np.intp(0)
    while True:
        index, band, count = _next_tile(waiting, index, eta, eta, spread, is_variance)
        if not count:
            return left
        if band != _ELSEWHERE:
            for lane in range(count):
                point = waiting[band, lane]
                work[_ETA + lane] = eta[point]
                work[_V + lane] = variance(spread[np.uintp(point * stride)], is_variance)
            _start_tile(work, _STEP[band], count)
            passes = _PASSES[int(quantity >= ATTENUATION), band]
            _sum_tile(work, band + _BANDS * (quantity == RATE), passes, count, False)
        for start in range(0, out.size, eta.size):
            wanted = SLOPE if start else quantity
            if band != _ELSEWHERE:
                _finish_tile(work, wanted, count)
                for lane in range(count):
                    out[np.uintp(start + waiting[band, lane])] = work[_RESULT + lane]
                continue
            for lane in range(count):
                point = waiting[band, lane]
                given = spread[np.uintp(point * stride)]
                if is_far(abs(eta[point]), variance(given, is_variance)):
                    out[start + point] = _far_value(wanted, eta[point], given, is_variance)
                else:
                    left += 1


@helper
def _finish_pairs(work: FloatArray, count: int) -> None:
    for lane in range(vectors(count)):
        p0, t0, p1, t1 = work[_P + lane], work[_T + lane], work[_P1 + lane], work[_T1 + lane]
        first, both, gap = work[_FIRST + lane], work[_SECOND + lane], work[_GAP + lane]
        y0, y1 = first + work[_TWO_U1 + lane] * both, first + work[_TWO_U + lane] * both
        rest0, total = 1 - p0, t0 + t1
        if work[_ETA + lane] < 0:
            p0, rest0, t0, total = rest0, p0, -t0, 2 * (p0 - p1)
        rise = p0 * (1 - p1) * decay(abs(gap))[1] * (2 * y1 + t0 * (total * both - t1 * y0 * y1))
        pull = log1p(rise / ((1 + rest0 * t0 * y0) * (1 - p1 * t1 * y1)))
        work[_RESULT + lane] = math.copysign(abs(gap) - pull, gap)


@kernel(WRITE(READ, READ, READ, types.boolean))
def contrasts(eta0: FloatArray, eta1: FloatArray, spread: FloatArray, is_variance: bool) -> FloatArray:
    """Return g(eta1) - g(eta0), or NaN where the rule does not reach."""
    work, waiting = np.zeros(_ROWS), np.zeros((_BANDS + 1, LANES + 1), np.uint32)
    out, stride, index = np.full(eta0.size, np.nan), int(spread.size > 1), np.intp(0)
    while True:
        index, band, count = _next_tile(waiting, index, eta0, eta1, spread, is_variance)
        if not count:
            return out
        if band == _ELSEWHERE:
            continue
        for lane in range(count):
            point = waiting[band, lane]
            start, end = eta0[point], eta1[point]
            # The inner point's size is negative if the two lie on opposite sides of 0.
            inner = math.copysign(min(abs(start), abs(end)), start * end)
            work[_ETA + lane], work[_P1 + lane] = inner, max(abs(start), abs(end))
            work[_GAP + lane] = end - start
            work[_V + lane] = variance(spread[np.uintp(point * stride)], is_variance)
        for lane in range(vectors(count)):
            work[_P1 + lane], work[_T1 + lane], work[_TWO_U1 + lane] = _logistic(work[_P1 + lane])
        _start_tile(work, _STEP[band], count)
        _sum_tile(work, band, _PASSES[0, band], count, True)
        _finish_pairs(work, count)
        for lane in range(count):
            out[waiting[band, lane]] = work[_RESULT + lane]
