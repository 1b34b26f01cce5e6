"""g(end) - g(start): a plain difference or, where that would cancel, the integral of the slope."""

import numpy as np

from numeric.arrays import FloatArray
from numeric.float64.panels import integrate_over
from numeric.float64.rows import Indices, Method

_CLOSE = 1e-3  # a smaller relative difference of two g's has lost too many digits
_AGREEMENT = 5e-13
_INNER = np.sqrt(3 / 7) / 2  # the five-point Lobatto rule has nodes this far from the middle


def difference(before: FloatArray, after: FloatArray, near_zero: float) -> FloatArray:
    """Return after - before, or NaN if it is too small. Below `near_zero`, g has no relative digits."""
    change = after - before
    change[np.abs(change) < near_zero + _CLOSE * np.abs(before)] = np.nan
    return change


def rise(slope: Method, start: FloatArray, width: FloatArray, sd: FloatArray) -> FloatArray:
    """Integrate slope(eta, sd) by the first rule that agrees with the one before it.

    The rules are nested: the midpoint, Simpson's, Lobatto's with five points. Then come adaptive panels.
    """

    def at(t: FloatArray | float, rows: Indices) -> FloatArray:
        return slope(start[rows] + t * width[rows], sd[rows])

    rows = np.arange(len(start))
    ends, middle = at(0, rows) + at(1, rows), at(0.5, rows)
    mean = (ends + 4 * middle) / 6
    rows = rows[np.abs(mean - middle) > _AGREEMENT * mean]
    inner = at(0.5 - _INNER, rows) + at(0.5 + _INNER, rows)
    simpson, mean[rows] = mean[rows], (9 * ends[rows] + 49 * inner + 64 * middle[rows]) / 180
    rows = rows[np.abs(mean[rows] - simpson) > _AGREEMENT * simpson]

    def sample(piece: Indices, t: FloatArray) -> tuple[FloatArray, list[FloatArray]]:
        row = np.broadcast_to(rows[piece], t.shape).ravel()
        return np.zeros(t.shape), [at(t.ravel(), row).reshape(t.shape)]

    if len(rows):
        mean[rows] = integrate_over((0.0, 1.0), sample, len(rows), order=8).plain[0]
    return width * mean
