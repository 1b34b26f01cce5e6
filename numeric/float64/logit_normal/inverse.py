"""The eta at which the marginal predictor has a given value, by Newton's method on |g|."""

import math

import numpy as np
from numba import types

from numeric.arrays import FloatArray
from numeric.errors import ConvergenceError
from numeric.float64.logit_normal.compiler import READ, WRITE, kernel
from numeric.float64.logit_normal.narrow import variance
from numeric.float64.logit_normal.values import evaluate

_MOST_STEPS = 30
_PLACES = types.Array(types.intp, 1, "C")


@kernel((READ, READ, types.boolean, WRITE))
def _guess(g: FloatArray, spread: FloatArray, is_variance: bool, x: FloatArray) -> None:
    for index in range(g.size):
        v, target = variance(spread[index if spread.size > 1 else 0], is_variance), abs(g[index])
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
        # Convergence is quadratic, so a step this small leaves an error below rounding.
        if abs(step) > 1e-8 * better + 1e-310:
            x[unsettled], places[unsettled] = better, place
            if spread.size > 1:
                spread[unsettled] = spread[index]
            unsettled += 1
    return unsettled


def invert(g: FloatArray, spread: FloatArray, is_variance: bool) -> FloatArray:
    x, out, places, spread = np.empty(g.size), np.empty(g.size), np.arange(g.size), spread.copy()
    _guess(g, spread, is_variance, x)
    for _ in range(_MOST_STEPS):
        reached, slope = evaluate("g", x, spread, is_variance), evaluate("slope", x, spread, is_variance)
        if not (unsettled := _step(g, reached, slope, x, spread, places, out)):
            return out
        if unsettled < x.size:
            x, spread = x[:unsettled], spread[:unsettled]
    raise ConvergenceError(f"The inverse of g did not converge at g = {g[places[0]]}.")
