"""Finds the largest error: on a grid, then by zooming in on its peaks and on the zeros of denominators."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from derive.algebra.terms import Term, call
from derive.formula.region import Region
from derive.formula.surface import Measured, Points, Surface
from derive.quantity.in_model import outer_nodes
from numeric.arguments import Range
from numeric.arrays import FloatArray

# Points of eta and of sd, finest first.
GRIDS = ((161, 51), (161, 27), (161, 13), (121, 9), (81, 9), (61, 7), (41, 5), (25, 3), (13, 3), (7, 2))
GRID_WORK = 2e6
ZOOM_WORK = 3e6
POLE_WORK = 4e6
PEAKS = (4, 12)
# A zoom stops when its window has shrunk by this much.
FINEST = 1e-6
MAX_ZOOMS = 40
# A peak is taken to rise by no more than this many times its fall across the window.
HEADROOM = 10
# An error counts as measured once it is this many times its uncertainty.
RESOLVED = 100
# Beyond these the grid's steps widen, as the curves flatten.
ETA_SCALE, SD_SCALE = 8, 3


class Peak(NamedTuple):
    error: float
    eta: float
    sd: float
    radius: float = 0.0

    @property
    def place(self) -> tuple[float, float]:
        return self.eta, self.sd


class Grid(NamedTuple):
    eta: FloatArray  # a column
    sd: FloatArray  # a row

    @classmethod
    def over(cls, region: Region, rows: int, columns: int) -> "Grid":
        return cls(
            _axis(region.etas, rows, ETA_SCALE)[:, None], _axis(region.sds, columns, SD_SCALE)[None, :]
        )

    @classmethod
    def affordable(cls, surface: Surface, region: Region, work: float = GRID_WORK) -> "Grid":
        return cls.over(region, *next((size for size in GRIDS if surface.cost(*size) <= work), GRIDS[-1]))

    def point(self, row: int, column: int) -> tuple[float, float]:
        return float(self.eta[row, 0]), float(self.sd[0, column])

    def first(self, mask: NDArray[np.bool_]) -> tuple[float, float]:
        """Return the marked point of least sd, and of those the one nearest to eta = 0."""
        column = int(np.argmax(mask.any(axis=0)))
        rows = np.flatnonzero(mask[:, column])[::-1]
        return self.point(int(rows[np.argmin(np.abs(self.eta[rows, 0]).round(9))]), column)


def _axis(limits: Range, count: int, scale: float) -> FloatArray:
    low, high = limits
    points = scale * np.sinh(np.linspace(math.asinh(low / scale), math.asinh(high / scale), count))
    points[np.abs(points) < 1e-13 * (high - low)] = 0
    points[[0, -1]] = limits
    return np.unique(np.clip(points, low, high))


def _certain_size(errors: Measured) -> FloatArray:
    """Return how large the error certainly is, so that rounding noise never makes a peak."""
    size = np.abs(errors.value)
    size = np.where(size > RESOLVED * errors.radius, size, size - errors.radius)
    return np.where(np.isnan(size), -np.inf, size)


def _with_finer_steps(surface: Surface, grid: Grid, errors: Measured) -> tuple[Grid, Measured]:
    """Add values of eta where the error is large only in a narrow band, as a long series' ripples are."""
    heights = _certain_size(errors).max(axis=1)
    large = heights > heights.max() / 20
    steps = np.flatnonzero(large[:-1] | large[1:])
    if not 0 < len(steps) <= len(large) / 4 or surface.precise:
        return grid, errors
    eta = np.linspace(grid.eta[steps], grid.eta[steps + 1], 4, endpoint=False)[1:].reshape(-1, 1)
    both = zip((grid.eta, *errors), (eta, *surface.errors(eta, grid.sd)), strict=True)
    order = np.argsort(np.append(grid.eta, eta))
    eta, *merged = (np.vstack(pair)[order] for pair in both)
    return Grid(eta, grid.sd), Measured(*merged)


def is_summit(sizes: FloatArray) -> NDArray[np.bool_]:
    """Mark the points of a grid that no neighbour exceeds."""
    padded = np.pad(sizes, 1, constant_values=-np.inf)
    return sizes >= np.lib.stride_tricks.sliding_window_view(padded, (3, 3)).max(axis=(2, 3))


@np.errstate(over="ignore")
def largest_error(surface: Surface, grid: Grid, errors: Measured) -> Peak:
    grid, errors = _with_finer_steps(surface, grid, errors)
    sizes = _certain_size(errors)
    cells = np.argwhere(is_summit(sizes) & (sizes >= min(sizes.max(), sizes.max() / 4)))
    # Of two mirror images, keep the one at positive eta.
    distinct = {(abs(round(grid.eta[i, 0], 9)), j, f"{sizes[i, j]:.5g}"): (i, j) for i, j in cells.tolist()}
    ranked = sorted(distinct.values(), key=lambda cell: (-sizes[cell], -cell[0], -cell[1]))
    # A minimax formula has many peaks of almost the same height.
    close = sum(sizes[cell] > 0.9 * sizes.max() for cell in ranked)
    limit, peaks = surface.work + ZOOM_WORK, list[Peak]()
    for cell in ranked[: int(np.clip(close, *PEAKS))]:
        peak = Peak(abs(errors.value[cell]), *grid.point(*cell), errors.radius[cell])
        rival = max((earlier.error - earlier.radius for earlier in peaks), default=0)
        peaks.append(_zoom(surface, grid, peak, cell, limit, rival) if 0 < sizes[cell] < np.inf else peak)
    heights, _, _, radii = np.array(peaks).T
    return Peak(*map(float, peaks[np.argmax(_certain_size(Measured(heights, radii, None)))]))


def peak_near(surface: Surface, grid: Grid, eta: float, sd: float) -> Peak:
    """Climb from a point to the top of a peak that the grid stepped over."""
    errors = surface.errors(np.array([[eta]]), np.array([[sd]]))
    start = Peak(abs(errors.value.item()), eta, sd, errors.radius.item())
    return Peak(*map(float, _zoom(surface, grid, start, (0, 0), surface.work + ZOOM_WORK)))


def _zoom(
    surface: Surface, grid: Grid, peak: Peak, cell: tuple[int, int], limit: float, rival: float = 0
) -> Peak:
    """Climb until the surface has done `limit` of work, or the peak has levelled off below `rival`."""
    axes = grid.eta.ravel(), grid.sd.ravel()
    reach = np.array(
        [np.diff(axis[max(0, i - 1) : i + 2]).max(initial=0) for axis, i in zip(axes, cell, strict=True)]
    )
    side = 4 if surface.cost(9, 9) < ZOOM_WORK / 20 else 2
    offsets, scale, history = np.linspace(-1, 1, 2 * side + 1), 1.0, [peak.error]
    while scale > FINEST and surface.work < limit and len(history) < MAX_ZOOMS and peak.error < np.inf:
        centre = peak.place
        eta, sd = (
            np.unique(np.clip(x + scale * r * offsets, axis[0], axis[-1]))
            for x, r, axis in zip(centre, reach, axes, strict=True)
        )
        eta = np.union1d(eta, [0]) if eta[0] < 0 < eta[-1] else eta
        errors = surface.errors(eta[:, None], sd[None, :])
        # Rounding noise must not draw a peak away from eta = 0, or from an end of the range of sd.
        favour = (1.0 * (eta == 0)[:, None] + np.isin(sd, axes[1][[0, -1]])) / 10
        sizes = _certain_size(errors) + np.nan_to_num(errors.radius) * favour
        i, j = np.unravel_index(np.argmax(sizes), sizes.shape)
        if sizes[i, j] > sizes[np.argmin(np.abs(eta - peak.eta)), np.argmin(np.abs(sd - peak.sd))]:
            peak = Peak(abs(errors.value[i, j]), eta[i], sd[j], errors.radius[i, j])
        if peak.error + HEADROOM * (peak.error - sizes.min()) < rival:
            return peak
        # A peak on the window's rim is still climbing: move on without shrinking. One that stays is close.
        moves = np.abs(np.subtract(peak.place, centre))
        scale /= 1 if np.any(moves > 0.99 * scale * reach) else side if moves.any() else side**2
        history.append(peak.error)
    # A smooth peak levels off; at a pole each closer look finds far more.
    if scale <= FINEST and peak.error > 100 * history[len(history) // 2]:
        return peak._replace(error=np.inf)
    return peak


def _denominators(tree: Term) -> list[Term]:
    """Return the factors whose zeros may be poles."""
    parts = outer_nodes(tree)
    found = [node.args[0] for node in parts if node.head == "^" and (node.args[1].rational or 0) < 0]
    found += [call("cos", *node.args) for node in parts if node.head == "tan"]
    found += [node.args[0] for node in parts if node.head in ("log", "coth", "csch")]
    for factor in found:
        if factor.head in ("*", "^", "abs", "sqrt"):
            found.extend(factor.args)
    return [factor for factor in dict.fromkeys(found) if factor.args or factor.free]


def find_pole(points: Points) -> tuple[float, float] | None:
    """Return a point where a denominator changes sign and the error grows without bound.

    This finds a pole so faint, such as a Padé approximant's spurious one, that a grid steps over it.
    """
    surface, grid = points.surface, Grid(*points.axes)
    limit = surface.work + POLE_WORK
    for factor in _denominators(surface.formula.tree):
        signs = points.signs(factor)
        for down, across in ((0, 1), (1, 0)):
            changes = signs[down:, across:] * signs[: len(signs) - down, : signs.shape[1] - across] < 0
            cells = np.argwhere(changes.T)[:, ::-1]
            for row, column in cells[:: max(1, len(cells) // 2)]:
                if surface.work + 12 * surface.cost(1 + 16 * down, 1 + 16 * across) > limit:
                    return None
                ends = np.array([grid.point(row, column), grid.point(row + down, column + across)])
                if pole := _pole_between(surface, factor, ends):
                    return pole
    return None


def _pole_between(surface: Surface, factor: Term, ends: FloatArray) -> tuple[float, float] | None:
    def along(points: FloatArray) -> tuple[FloatArray, FloatArray]:
        eta, sd = (axis if np.ptp(axis) else axis[:1] for axis in points.T)
        return eta, sd

    step = ends[1] - ends[0]
    for _ in range(11):
        points = np.linspace(ends[0], ends[1], 17)
        signs = Points(surface, *along(points)).signs(factor)
        index = max(1, int(np.argmax(signs != signs[0])))
        ends = points[index - 1 : index + 1]
    away = np.outer([1e-4, 1e-8, 1e-12], step)
    # Come from below, unless that would need a negative sd.
    points = ends[0] - away if ends[0, 1] >= away[0, 1] else ends[1] + away
    values = surface.errors(*along(points))
    # Each step is 10,000 times closer, so a smooth function changes that much less.
    with np.errstate(invalid="ignore", over="ignore"):
        first, second = np.abs(np.diff(np.broadcast_to(values.value, 3)))
        noise = 10 * values.radius.max() + 1e-14 * abs(values.value.flat[0])
    return (float(ends[0, 0]), float(ends[0, 1])) if second > first / 2 + noise else None
