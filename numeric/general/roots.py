"""Roots of many increasing functions at once."""

from collections.abc import Callable

import numpy as np

from numeric.errors import ConvergenceError
from numeric.general.panels import Indices
from numeric.spread import FloatArray

_STEPS = 200
_FARTHEST = 690  # asinh of the largest root sought


def increasing_roots(
    function: Callable[[Indices, FloatArray], tuple[FloatArray, FloatArray]], start: FloatArray
) -> FloatArray:
    """Solve function(rows, x) = 0, given its values and slopes, by Newton's method inside a bracket.

    Brackets grow and shrink in asinh x, since a heavy tail can put a root at any order of magnitude.
    """
    roots, rows, x = np.empty_like(start), np.arange(len(start)), start
    low, high, last = np.full_like(x, -np.inf), np.full_like(x, np.inf), np.full_like(x, np.inf)
    for _ in range(_STEPS):
        value, slope = function(rows, x)
        low, high = np.where(value < 0, x, low), np.where(value > 0, x, high)
        step = np.where(value == 0, 0, -value / slope)
        u, newton = np.arcsinh(x), x + step
        settled = np.abs(step) <= 1e-9 * np.minimum(np.abs(x), 1) + 1e-13 * np.abs(x)
        # A root next to 0 may be lost in the function's rounding, and have no relative digits to find.
        pinned = high - low <= 4e-16 * np.maximum(np.abs(x), 1e-3 * np.abs(start[rows]))
        beyond = (np.abs(u) >= _FARTHEST - 1) & (value * x < 0)
        roots[rows] = np.select([settled, beyond], [newton, x * np.inf], x)
        stride = np.arcsinh(newton) - u
        reach = 2 + np.abs(u)
        bisected = np.where(
            high - low < np.abs(x), (low + high) / 2, np.sinh((np.arcsinh(low) + np.arcsinh(high)) / 2)
        )
        widened = np.sinh(np.clip(u - np.sign(value) * reach, -_FARTHEST, _FARTHEST))
        trusted = (low < newton) & (newton < high) & (np.abs(stride) <= np.minimum(0.6 * last, reach))
        x = np.where(trusted, newton, np.where(np.isinf(high - low), widened, bisected))
        last = np.where(trusted, np.abs(stride), 2 * np.abs(np.arcsinh(x) - u))
        going = ~(settled | pinned | beyond)
        if not going.any():
            return roots
        rows, x, low, high, last = rows[going], x[going], low[going], high[going], last[going]
    raise ConvergenceError("Could not invert the curve: Newton's method did not settle.")
