"""Looking over an unknown function before it is integrated: how far out it matters, and where it is rough."""

import math
from typing import Any

import numpy as np

from numeric.arrays import FloatArray
from numeric.errors import ConvergenceError
from numeric.float64.rows import Function
from numeric.model.laws import Density

_OUTPOSTS = 2 ** np.concatenate([np.arange(0, 10, 0.125), np.arange(10, 64, 1), np.arange(64, 1000, 8)])
_FARTHEST = 1e300
_ALWAYS = 40  # so many sds are always covered; the normal density underflows beyond
_NEGLIGIBLE = 37  # exp(-37) of an integral
_UNREACHED = 100  # where the log density is below minus this, h may overflow or have no value
_EXPLODING = 300  # a log|h| above this, just before h is infinite, is growth and not a flaw of the formula
_POWER_SLACK = 0.25
_LEVEL = 0.005  # a log that falls by less from one outpost to the next does not fall

_PER_SD = 2048  # the fewest points of the lattice
_COVERED_SDS = 8
_WINDOW = np.linspace(-_COVERED_SDS, _COVERED_SDS, 2 * _COVERED_SDS * _PER_SD + 1)
_CELL = np.linspace(-0.5, 1.5, 4 * len(_WINDOW) - 3)  # with margins, for sds down to half the largest
_BLOCK = 8192  # keeps every temporary array in cache
_FEW_ROWS = 4  # so many windows cost as much as one cell
_DIFFERENCE = 8
_STENCIL = np.array([(-1.0) ** k * math.comb(_DIFFERENCE, k) for k in range(_DIFFERENCE + 1)])
_ROUGH = 1e-11  # a high difference, relative to the function's size, that rounding cannot explain
_MOST_FEATURES = 100  # so many more will be found by halving


def reach(h: Function, law: Density, centre: FloatArray, sd: FloatArray, side: int) -> FloatArray:
    """Return the `side` * z beyond which h(centre + sd z) adds nothing, or refuse h."""
    if law.bounded:
        return np.full(len(sd), abs(law.support[side > 0]))
    z = np.minimum(_OUTPOSTS[:, None], _FARTHEST / np.maximum(sd, 1))
    x, rows = centre + side * sd * z, np.arange(len(sd))
    values, densities = h(x), law.log_density(side * z, sd) + np.log(z)  # per unit of log z
    # Only a failure that lasts ends the survey. Whether one that passes matters is for the quadrature to see.
    finite = np.isfinite(values)
    failed = ~finite[:-1] & ~finite[1:]
    cut_short = failed.any(axis=0)
    last = np.where(cut_short, np.maximum(np.argmax(failed, axis=0) - 1, 0), len(z) - 1)
    logs = np.log(np.abs(values))
    heights = np.where(finite & (np.arange(len(z))[:, None] <= last), logs + densities, -np.inf)
    heights[np.isnan(heights)] = -np.inf
    matters = heights > heights.max(axis=0) - _NEGLIGIBLE

    unbounded = cut_short & (logs[last, rows] > _EXPLODING)
    grows = matters[last, rows] & (heights[last, rows] >= heights[last - 1, rows] - _LEVEL)
    outgrows = unbounded & _outgrows(logs, z, last, law.decay(sd, side).power)
    if (bad := outgrows | grows & (z[last, rows] > _ALWAYS)).any():
        row = np.argmax(bad)
        raise ConvergenceError(
            f"The mean of h at x = {centre[row]:g}, sd = {sd[row]:g} does not exist, or is beyond float64: "
            f"h outgrows the tail of the {law.label} law."
        )
    if (bad := matters[last, rows] | cut_short & (densities[last, rows] > -_UNREACHED)).any():
        row = np.argmax(bad)
        place = min(last[row] + finite[last[row], row], len(z) - 1)
        raise ConvergenceError(
            f"h is {values[place, row]:g} at {x[place, row]:g}, where the law has weight. "
            "Either the mean does not exist, or h needs a stable form, as with np.logaddexp or expit."
        )
    outermost = np.where(matters.any(axis=0), len(z) - np.argmax(matters[::-1], axis=0), 0)
    always = np.minimum(law.reach(np.full(len(sd), float(_NEGLIGIBLE)), sd, side), _FARTHEST)
    return np.minimum(np.maximum(z[outermost, rows], np.maximum(always, _ALWAYS)), z[last, rows])


def _outgrows(logs: FloatArray, z: FloatArray, last: Any, power: float) -> Any:
    """Say whether log|h|, as it rose just before overflowing, rises as a higher power than `power`."""
    rows = np.arange(len(last))
    step = np.log(z[last, rows] / z[last - 1, rows])
    later, earlier = (logs[last - k, rows] - logs[last - k - 1, rows] for k in (0, 1))
    later, earlier = later / step, earlier / np.log(z[last - 1, rows] / z[last - 2, rows])
    return np.log(later / earlier) / step > power + _POWER_SLACK


def features(h: Function, centre: FloatArray, sd: FloatArray, known: dict[Any, FloatArray]) -> FloatArray:
    """Return for each row the points, padded with NaN, at which h is rough on a scale of about sd / 2000.

    Many rows share the cells of a fixed lattice, so that h is surveyed once in each: `known` remembers them.
    """
    if len(sd) <= _FEW_ROWS and not known:
        points = [_surveyed(h, x, width, _WINDOW) for x, width in zip(centre, sd, strict=True)]
    else:
        width = 2 * _COVERED_SDS * 2 ** np.ceil(np.log2(sd))
        cells = list(zip(np.floor(centre / width).tolist(), width.tolist(), strict=True))
        for cell in set(cells) - known.keys():
            known[cell] = _surveyed(h, cell[0] * cell[1], cell[1], _CELL)
        points = [known[cell] for cell in cells]
    found = np.full((len(sd), max(map(len, points))), np.nan)
    for row, some in enumerate(points if found.size else ()):
        found[row, : len(some)] = some
    return found


def _surveyed(h: Function, origin: float, unit: float, lattice: FloatArray) -> FloatArray:
    """Return the rough points, found in overlapping blocks, or else the roughest of the whole."""
    starts = range(0, len(lattice) - 1, _BLOCK)
    blocks = (origin + unit * lattice[start : start + _BLOCK + 2 * _DIFFERENCE] for start in starts)
    points = np.concatenate([_rough_points(h, x) for x in blocks])
    return points if len(points) <= _MOST_FEATURES else _rough_points(h, origin + unit * lattice)


def _rough_points(h: Function, x: FloatArray) -> FloatArray:
    values, margin = h(x), _DIFFERENCE // 2
    roughness, sizes = np.abs(np.convolve(values, _STENCIL, "valid")), np.abs(values)
    # Only where this first, cheap test fails is a closer look needed. NaN fails it.
    if not len(at := np.flatnonzero(~(roughness <= _ROUGH * sizes[margin:-margin])) + margin):
        return x[:0]
    # Beside a zero of h, its rounding follows its slope and not its size.
    rounding = (
        2**_DIFFERENCE * np.finfo(float).eps * np.abs(x[at] * (values[at + 1] - values[at]) / (x[1] - x[0]))
    )
    noise = _ROUGH * (sizes[at - margin] + sizes[at] + sizes[at + margin]) + rounding
    rough = at[roughness[at - margin] > noise]
    heights = np.zeros(len(x))
    heights[rough] = roughness[rough - margin]
    peaks = rough[(heights[rough] > heights[rough - 1]) & (heights[rough] >= heights[rough + 1])]
    peaks = peaks[np.argsort(-heights[peaks])[:_MOST_FEATURES]]
    # A gap in h counts too, unless it is a single point.
    finite = np.isfinite(values)
    gaps = np.flatnonzero(np.diff(finite[1:] | finite[:-1]))[:_MOST_FEATURES]
    return x[np.concatenate([peaks - 1, peaks, peaks + 1, gaps + 1])]
