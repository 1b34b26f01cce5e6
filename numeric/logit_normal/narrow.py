"""Spreads up to 5, by the trapezoid rule in b; and the far tails of any spread, in closed form.

Take p = expit(-|eta|), u = p (1 - p), t = 1 - 2p, k = cosh b - 1 and y = k / (1 + 2 u k).
Averaging q over b and -b gives sums of positive terms, which cancel nowhere:

    m(-|eta|) = p + t u E[y]        Var q = u^2 (2 E[y] + t^2 (2 E[y^2] - E[y]^2))
"""

import math

import numpy as np
from numpy.typing import NDArray

from numeric.logit_normal.compiler import (
    ATTENUATION,
    FILL,
    LANES,
    MEAN,
    PREDICTOR,
    SLOPE,
    helper,
    kernel,
)
from numeric.spread import FloatArray

_BANDS_PER_SD = 2
_BANDS = 10
LARGEST_VARIANCE = (_BANDS / _BANDS_PER_SD) ** 2
_NODES_PER_PASS = 4


def _rules() -> tuple[FloatArray, FloatArray, NDArray[np.intp]]:
    """Return the step in b/sd, the weights, and the passes for E[y] and for E[y^2], for each band of sd."""
    sd = np.arange(1, _BANDS + 1) / _BANDS_PER_SD
    # The poles of expit lie pi/sd from the axis, and the rule errs by exp(depth^2/2 - 2 pi depth/step).
    depth = np.pi / sd
    step = np.floor(2 * np.pi * depth / (41 + depth**2 / 2) * 1024) / 1024
    # In the tails y grows like e^b, which moves the peak of the integrand out by sd; for y^2, by 2 sd.
    reach = np.stack([8.4 + sd, 8.8 + 2 * sd])
    passes = np.ceil(reach / step / _NODES_PER_PASS).astype(np.intp)
    z = step[:, None] * np.arange(1, passes.max() * _NODES_PER_PASS + 1)
    return step, step[:, None] * math.sqrt(2 / math.pi) * np.exp(-(z**2) / 2), passes


_STEP, _WEIGHTS, _PASSES = _rules()
_ODDS, _TWO_U, _GROWTH, _K, _RISE, _FIRST, _SECOND = range(0, 7 * LANES, LANES)


@helper
def is_far(x: float, v: float) -> bool:
    """Say whether q = e^(eta + b) to rounding, wherever q or q^2 has weight. NaN counts as far."""
    return not x <= 2.5 * v + 40


@helper
def _far_value(quantity: int, eta: float, v: float) -> float:
    x = abs(eta)
    if quantity == MEAN:
        lower = math.exp(v / 2 - x)
        return 1 - lower if eta > 0 else lower
    if quantity == PREDICTOR:
        return math.copysign(x - v / 2, eta)
    attenuation = math.exp(1.5 * v - x) * -math.expm1(-v)
    if quantity == SLOPE:
        return 1 - attenuation
    return attenuation if quantity == ATTENUATION else 0.0


@helper
def _sum_tile(work: FloatArray, band: int, passes: int) -> None:
    """Turn the odds and the variance in each lane into E[y] and E[y^2]."""
    for lane in range(LANES):
        odds = work[_ODDS + lane]
        work[_TWO_U + lane] = 2 * odds / ((1 + odds) * (1 + odds))
        # 2 (cosh h - 1) by its series, for a step h of at most 0.51.
        h2 = work[_GROWTH + lane] * (_STEP[band] * _STEP[band])
        series = 1 + h2 * (1 / 90) * (1 + h2 * (1 / 132) * (1 + h2 * (1 / 182)))
        growth = h2 * (1 + h2 * (1 / 12) * (1 + h2 * (1 / 30) * (1 + h2 * (1 / 56) * series)))
        work[_GROWTH + lane] = growth
        work[_K + lane] = work[_RISE + lane] = growth / 2
        work[_FIRST + lane] = work[_SECOND + lane] = 0.0
    for start in range(0, passes * _NODES_PER_PASS, _NODES_PER_PASS):
        for lane in range(LANES):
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
def _value(quantity: int, eta: float, v: float, odds: float, first: float, second: float) -> float:
    x = abs(eta)
    upper = 1 / (1 + odds)
    p = odds * upper
    t = (1 - odds) * upper
    if quantity == MEAN:
        lower = min(p + p * upper * t * first, 0.5)
        return 1 - lower if eta > 0 else lower
    if quantity in (SLOPE, ATTENUATION):
        scaled_variance = p * upper * (2 * first + t * t * (2 * second - first * first))
        attenuation = scaled_variance / ((1 + t * upper * first) * (1 - t * p * first))
        return 1 - attenuation if quantity == SLOPE else attenuation
    if x < 0.5:
        t = -math.expm1(-x) * upper
    pull = math.log1p(t * first / (1 - t * p * first))
    return math.copysign(x - pull, eta) if quantity == PREDICTOR else pull - v / 2


@helper
def _variance(spread: FloatArray, index: int, is_variance: bool) -> float:
    given = spread[np.uintp(index if spread.size > 1 else 0)]
    return given if is_variance else given * given


@kernel(FILL)
def fill(quantity: int, eta: FloatArray, spread: FloatArray, is_variance: bool, out: FloatArray) -> int:
    """Fill `out` wherever this method applies, and return how many points it left."""
    work = np.zeros(7 * LANES)
    # Row `band` holds the points that wait for that band's tile to fill, and then their number.
    waiting = np.zeros((_BANDS, LANES + 1), np.uint32)
    left = 0
    # The steps past the last point empty each band's unfilled tile.
    for index in range(eta.size + _BANDS):
        band = index - eta.size
        if band < 0:
            v = _variance(spread, index, is_variance)
            if is_far(abs(eta[index]), v):
                out[index] = _far_value(quantity, eta[index], v)
                continue
            if v > LARGEST_VARIANCE:
                left += 1
                continue
            band = min(int(math.sqrt(v) * _BANDS_PER_SD), _BANDS - 1)
            waiting[band, waiting[band, LANES]] = index
            waiting[band, LANES] += 1
            if waiting[band, LANES] < LANES:
                continue
        count = waiting[band, LANES]
        waiting[band, LANES] = 0
        for lane in range(count):
            point = waiting[band, lane]
            work[_ODDS + lane] = math.exp(-abs(eta[point]))
            work[_GROWTH + lane] = _variance(spread, point, is_variance)
        if count:
            _sum_tile(work, band, _PASSES[int(quantity == ATTENUATION), band])
        for lane in range(count):
            point = waiting[band, lane]
            v = _variance(spread, point, is_variance)
            odds, first, second = work[_ODDS + lane], work[_FIRST + lane], work[_SECOND + lane]
            out[point] = _value(quantity, eta[point], v, odds, first, second)
    return left
