"""Many values of a smooth function of x and sd from few: Chebyshev interpolation, checked box by box."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from numeric.spread import FloatArray

Method = Callable[[FloatArray, FloatArray], FloatArray]

_NODES = chebyshev.chebpts2(20)
_TO_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(_NODES, len(_NODES) - 1))
_TOLERANCE = 1e-13
_POINTS_PER_NODE = 5  # fewer do not repay the boxes that fail
_POINTS_AT_ONCE = 4000
_LONGEST_LOG_SD = 2.0


def interpolated(method: Method, x: FloatArray, sd: FloatArray, longest: float) -> FloatArray:
    """Return method(x, sd), interpolating in x and log sd wherever the points are crowded.

    A box is at most `longest` in x, too short to hide a bump between its nodes. A value is kept only if
    the box's last coefficients are negligible beside it.
    """
    values = np.full(len(x), np.nan)
    boxes = [(np.arange(len(x)), np.array([x, np.log(sd)]))]
    while boxes:
        rows, points = boxes.pop()
        if len(rows) < _POINTS_PER_NODE * len(_NODES):
            continue
        low, high = points.min(axis=1), points.max(axis=1)
        middle, radius = low / 2 + high / 2, high / 2 - low / 2
        if radius[1] and len(rows) < _POINTS_PER_NODE * len(_NODES) ** 2:
            continue
        excess = 2 * radius / (longest, _LONGEST_LOG_SD)
        if excess.max() <= 1:
            sds = np.exp(middle[1] + radius[1] * _NODES) if radius[1] else sd[rows[:1]]
            grid = np.meshgrid(middle[0] + radius[0] * _NODES, sds, indexing="ij")
            samples = method(grid[0].ravel(), grid[1].ravel()).reshape(grid[0].shape)
            coefficients, excess = _fitted(samples)
            largest, smallest = np.abs(samples).max(), np.abs(samples).min()
            if excess.max() <= _TOLERANCE * max(smallest / 3, largest / 30):
                found = _evaluated(
                    coefficients, (points - middle[:, None]) / np.where(radius, radius, 1)[:, None]
                )
                error = 2 * excess.max() + 1e-15 * largest
                values[rows] = np.where(error <= _TOLERANCE * np.abs(found), found, np.nan)
                continue
        axis = np.argmax(excess)
        if (lower := points[axis] < middle[axis]).any() and not lower.all():
            halves = np.flatnonzero(lower), np.flatnonzero(~lower)
            boxes += [(rows.take(half), points.take(half, axis=1)) for half in halves]
    if (direct := np.isnan(values)).any():
        values[direct] = method(x[direct], sd[direct])
    return values


def _fitted(samples: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the Chebyshev coefficients, and the size of the last ones along each axis."""
    coefficients, last_in_sd = _TO_COEFFICIENTS @ (samples - samples[0, 0]), 0.0
    if samples.shape[1] > 1:
        coefficients = coefficients @ _TO_COEFFICIENTS.T
        last_in_sd = np.abs(coefficients[:, -3:]).max()
    coefficients[0, 0] += samples[0, 0]
    return coefficients, np.array([np.abs(coefficients[-3:]).max(), last_in_sd])


def _evaluated(coefficients: FloatArray, points: FloatArray) -> FloatArray:
    blocks = []
    for block in np.array_split(points, points.shape[1] // _POINTS_AT_ONCE + 1, axis=1):
        in_x, in_sd = (
            chebyshev.chebvander(t, count - 1).T for t, count in zip(block, coefficients.shape, strict=True)
        )
        blocks.append(np.einsum("ij,ij->j", coefficients.T @ in_x, in_sd))
    return np.concatenate(blocks)
