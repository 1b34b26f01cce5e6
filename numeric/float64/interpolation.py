"""Many values of a smooth function of x and sd from few: Chebyshev interpolation, checked box by box.

The boxes lie on a fixed lattice in x and log sd, so that a fit can serve the next array too.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from numeric.arrays import FloatArray
from numeric.errors import ConvergenceError
from numeric.float64.rows import in_blocks

_NODES = chebyshev.chebpts2(25)
_TO_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(_NODES, len(_NODES) - 1))
_TOLERANCE = 1e-13
_LEAST_POINTS = {1: 60, 2: 750}  # by the number of axes; fewer do not repay a fit
_POINTS_AT_ONCE = 4000
_LONGEST_LOG_SD = 1.0
_FINEST = 2**-8  # of the longest box; what is still rough in so small a one is noise


class Box(NamedTuple):
    """The middles and half-widths in x and log sd or, if all points share one `sd`, in x alone."""

    middle: tuple[float, ...]
    radius: tuple[float, ...]
    sd: float | None


class Interpolant(NamedTuple):
    """Chebyshev coefficients and their absolute error; or none, and the axis that needs halving."""

    coefficients: FloatArray | None
    error: float = np.inf
    rough_axis: int = 0


def interpolated(
    fit_of: Callable[[Box], Interpolant], longest: float, crowding: int, x: FloatArray, sd: FloatArray
) -> FloatArray:
    """Return the function wherever the points are crowded and the error is negligible, and NaN elsewhere.

    A box is at most `longest` in x, too short to hide a bump between its nodes. Where sd varies, it
    needs `crowding` times the usual number of points.
    """
    shared = float(sd[0]) if sd.min() == sd.max() else None
    points = x[None] if shared else np.array([x, np.log(sd)])
    values = np.full(len(x), np.nan)
    groups = [(np.arange(len(x)), points, np.array([longest, _LONGEST_LOG_SD][: len(points)]))]
    while groups:
        rows, points, size = groups.pop()
        if len(rows) < _LEAST_POINTS[len(size)] * (1 if shared else crowding):
            continue
        low, high = np.floor(points.min(axis=1) / size), np.floor(points.max(axis=1) / size)
        if max(-low.min(), high.max()) > 2**40:  # the nodes of so remote or so small a box would merge
            near = np.abs(points / size[:, None]).max(axis=0) < 2**39
            groups.append((rows[near], points[:, near], size))
        elif (high > low).any():
            axis = int(np.argmax(high - low))
            lower = points[axis] / size[axis] < (low[axis] + high[axis] + 1) // 2
            halves = np.flatnonzero(lower), np.flatnonzero(~lower)
            groups += [(rows.take(half), points.take(half, axis=1), size) for half in halves]
        else:
            middle, radius = (low + 0.5) * size, size / 2
            coefficients, error, axis = fit_of(Box(tuple(middle), tuple(radius), shared))
            if coefficients is not None:
                within = (points - middle[:, None]) / radius[:, None]
                found = in_blocks(_POINTS_AT_ONCE, partial(_evaluated, coefficients), *within)
                values[rows] = np.where(error <= _TOLERANCE * np.abs(found), found, np.nan)
            elif size[axis] > _FINEST * (longest, _LONGEST_LOG_SD)[axis]:
                groups.append((rows, points, np.where(np.arange(len(size)) == axis, radius, size)))
    return values


def fitted(function: Callable[[FloatArray, FloatArray], FloatArray], box: Box) -> Interpolant:
    """Fit function(x, sd) in the box, and judge the fit by its last coefficients."""
    x, *log_sd = (middle + radius * _NODES for middle, radius in zip(box.middle, box.radius, strict=True))
    grid = np.meshgrid(x, box.sd or np.exp(log_sd[0]), indexing="ij")
    try:
        samples = function(grid[0].ravel(), grid[1].ravel()).reshape(grid[0].shape)
    except ConvergenceError:  # perhaps only in a corner that nobody asked for
        return Interpolant(None)
    coefficients, last_in_sd = _TO_COEFFICIENTS @ (samples - samples[0, 0]), 0.0
    if log_sd:
        coefficients = coefficients @ _TO_COEFFICIENTS.T
        last_in_sd = np.abs(coefficients[:, -3:]).max()
    coefficients[0, 0] += samples[0, 0]
    last, sizes = np.array([np.abs(coefficients[-3:]).max(), last_in_sd]), np.abs(samples)
    if last.max() <= _TOLERANCE * max(sizes.min() / 3, sizes.max() / 30):
        return Interpolant(coefficients, 2 * last.max() + 1e-15 * sizes.max())
    return Interpolant(None, rough_axis=int(np.argmax(last)))


def _evaluated(coefficients: FloatArray, x: FloatArray, log_sd: FloatArray | None = None) -> FloatArray:
    rows = coefficients.T @ polynomials(x, len(_NODES))
    return rows[0] if log_sd is None else np.einsum("ij,ij->j", rows, polynomials(log_sd, len(_NODES)))


def polynomials(t: FloatArray, count: int) -> FloatArray:
    """Return Chebyshev's first polynomials as rows, as `chebvander` does, but doubling them at each step."""
    rows, n = np.empty((max(count, 2), len(t))), 1
    rows[0], rows[1] = 1, t
    while (more := min(n, count - 1 - n)) > 0:
        new = np.multiply(rows[1 : more + 1], 2 * rows[n], out=rows[n + 1 : n + more + 1])
        new -= rows[n - more : n][::-1]  # T(n + k) = 2 T(n) T(k) - T(n - k)
        n += more
    return rows[:count]
