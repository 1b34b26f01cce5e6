"""The eta at which the marginal predictor has a given value, by Newton's method on |g|."""

import math
from functools import cache

import numpy as np
from numba import types

from numeric.arrays import FloatArray
from numeric.errors import ConvergenceError
from numeric.float64.compiler import READ, WRITE, kernel
from numeric.float64.logit_normal.narrow import LARGEST_VARIANCE, variance
from numeric.float64.logit_normal.values import FIT_FROM, g_and_slope

_MOST_STEPS = 30
_FINAL_STEP = 2e-8  # convergence is quadratic, so a relative step this small leaves an error below rounding
_SUBNORMAL = 1e-310
_PLACES = types.Array(types.intp, 1, "C")

# The table of starts has cells of 1 in g by 1/2 in sd, and in each a polynomial for (eta / g - 1) / v.
_CELLS_PER_SD = 2
_SD_CELLS = int(math.sqrt(LARGEST_VARIANCE) * _CELLS_PER_SD)
_G_CELLS = 32  # beyond, eta is next to g + v/2
_TERMS = 8
_NO_TABLE = np.empty(0)


@cache
def _table() -> FloatArray:
    """Return the coefficients by cell of sd, cell of g, power of sd and power of g."""
    nodes = (1 + np.polynomial.chebyshev.chebpts1(_TERMS)) / 2
    sd_cell, g_cell, across, along = np.meshgrid(
        range(_SD_CELLS), range(_G_CELLS), nodes, nodes, indexing="ij"
    )
    g, sd = g_cell + along, (sd_cell + across) / _CELLS_PER_SD
    eta = _solve(g.ravel(), sd.ravel(), False, _NO_TABLE).reshape(g.shape)
    to_powers = np.linalg.inv(np.vander(nodes, increasing=True))
    return (to_powers @ ((eta / g - 1) / sd**2) @ to_powers.T).ravel()


@kernel((READ, READ, types.boolean, READ, WRITE))
def _guess(g: FloatArray, spread: FloatArray, is_variance: bool, table: FloatArray, x: FloatArray) -> None:
    for index in range(g.size):
        v, target = variance(spread[index if spread.size > 1 else 0], is_variance), abs(g[index])
        across = math.sqrt(v) * _CELLS_PER_SD
        if table.size and across < _SD_CELLS and target < _G_CELLS:
            cell = (int(across) * _G_CELLS + int(target)) * _TERMS**2
            across, along, total = across - int(across), target - int(target), 0.0
            for row in range(_TERMS - 1, -1, -1):
                inner = table[np.uintp(cell + row * _TERMS + _TERMS - 1)]
                for power in range(_TERMS - 2, -1, -1):
                    inner = inner * along + table[np.uintp(cell + row * _TERMS + power)]
                total = total * across + inner
            x[index] = target * (1 + v * total)
            continue
        x[index] = target + v / 2
        if target < v / 2:
            # g is about linear near 0, about eta^2 / 2v from there to v, and eta - v/2 beyond.
            x[index] = min(x[index], target * math.sqrt(1 + v / (2.6 + target / 2)))


@kernel((READ, READ, READ, WRITE, WRITE, _PLACES, WRITE))
def _step(
    g: FloatArray,
    reached: FloatArray,
    slope: FloatArray,
    x: FloatArray,
    spread: FloatArray,
    places: np.ndarray,
    out: FloatArray,
) -> int:
    """Take one step, move the unsettled points to the front of x, spread and places, and count them."""
    unsettled = 0
    for index in range(x.size):
        place = places[index]
        target = abs(g[place])
        step = (reached[index] - target) / slope[index] if x[index] < math.inf else 0.0
        better = x[index] - step
        out[place] = math.copysign(target if better < target else better, g[place])
        if abs(step) > _FINAL_STEP * better + _SUBNORMAL:
            x[unsettled], places[unsettled] = better, place
            if spread.size > 1:
                spread[unsettled] = spread[index]
            unsettled += 1
    return unsettled


def invert(g: FloatArray, spread: FloatArray, is_variance: bool) -> FloatArray:
    """For many points, a table gives starts so good that one step is the last."""
    return _solve(g, spread, is_variance, _table() if g.size >= FIT_FROM else _NO_TABLE)


def _solve(g: FloatArray, spread: FloatArray, is_variance: bool, table: FloatArray) -> FloatArray:
    x, out, places, spread = np.empty(g.size), np.empty(g.size), np.arange(g.size), spread.copy()
    _guess(g, spread, is_variance, table, x)
    for _ in range(_MOST_STEPS):
        reached, slope = g_and_slope(x, spread, is_variance)
        if not (unsettled := _step(g, reached, slope, x, spread, places, out)):
            return out
        if unsettled < x.size:
            x, spread = x[:unsettled], spread[:unsettled]
    raise ConvergenceError(f"The inverse of g did not converge at g = {g[places[0]]}.")
