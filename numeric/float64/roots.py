"""Roots of many increasing functions at once."""

from collections.abc import Callable

import numpy as np

from numeric.arrays import FloatArray
from numeric.errors import ConvergenceError
from numeric.float64.rows import Indices, Mask

_STEPS = 200
_FINAL_STEP = 1e-9  # Newton's method leaves an error of about its square
_FARTHEST = 645  # asinh of the largest root sought, about 1e280


def increasing_roots(
    function: Callable[[Indices, FloatArray], tuple[FloatArray, FloatArray]],
    start: FloatArray,
    smooth: Mask | bool = False,
) -> FloatArray:
    """Solve function(rows, x) = 0, given its values and slopes, by inverse Hermite steps inside a bracket.

    Steps and brackets are measured in asinh x, since a heavy tail can put a root at any order of magnitude.
    In `smooth` rows the function has no sharp bend at the start, so that a longer first step can be the last.
    """
    roots, rows, x = np.empty_like(start), np.arange(len(start)), start
    low, high, last = np.full_like(x, -np.inf), np.full_like(x, np.inf), np.full_like(x, np.inf)
    earlier = np.full((3, len(x)), np.nan)
    final_step: FloatArray | float = np.where(smooth, 3e-8, _FINAL_STEP)
    for _ in range(_STEPS):
        value, slope = function(rows, x)
        low, high = np.where(value < 0, x, low), np.where(value > 0, x, high)
        u, run = np.arcsinh(x), 1 / (slope * np.hypot(1, x))
        newton = np.where(value == 0, 0, -value * run)
        bend = _hermite_correction(u, value, run, *earlier)
        curved = np.abs(bend) < np.abs(newton) / 2
        stride = newton + np.where(curved, bend, 0)
        proposed = x + 2 * np.cosh(u + stride / 2) * np.sinh(stride / 2)

        # The correction is the error of Newton's step, and is itself right to about the last stride.
        size, left = np.minimum(np.abs(x), 1), np.abs(bend) * np.minimum(10 * last, 1)
        settled = np.abs(proposed - x) <= final_step * size + 1e-13 * np.abs(x)
        settled |= curved & (np.abs(stride) < 1e-5 * size) & (left < 1e-15 * size)
        # A root next to 0 may be lost in the function's rounding, and have no relative digits to find.
        pinned = high - low <= 4e-16 * np.maximum(np.abs(x), 1e-3 * np.abs(start[rows]))
        beyond = (np.abs(u) >= _FARTHEST - 1) & (value * x < 0)
        roots[rows] = np.select([settled, beyond], [proposed, x * np.inf], x)
        if not (going := ~(settled | pinned | beyond)).any():
            return roots

        reach = 2 + np.abs(u)
        widened = np.sinh(np.clip(u - np.sign(value) * reach, -_FARTHEST, _FARTHEST))
        trusted = (low < proposed) & (proposed < high) & (np.abs(stride) <= np.minimum(0.9 * last, reach))
        trusted &= np.abs(u + stride) <= _FARTHEST
        x = np.where(trusted, proposed, np.where(np.isinf(high - low), widened, _middle(low, high)))
        last = np.where(trusted, np.abs(stride), 2 * np.abs(np.arcsinh(x) - u))
        earlier, final_step = np.array([u, value, run])[:, going], _FINAL_STEP
        rows, x, low, high, last = rows[going], x[going], low[going], high[going], last[going]
    raise ConvergenceError("Could not invert the curve: Newton's method did not settle.")


def _hermite_correction(
    u: FloatArray, value: FloatArray, run: FloatArray, u0: FloatArray, value0: FloatArray, run0: FloatArray
) -> FloatArray:
    """Return what the cubic through two points of u(value), with slopes `run`, adds to Newton's step."""
    gap = value0 - value
    secant = (u0 - u) / gap
    return value * value / gap * (secant - run - value0 / gap * (run0 - 2 * secant + run))


def _middle(low: FloatArray, high: FloatArray) -> FloatArray:
    narrow = high - low < np.minimum(np.abs(low), np.abs(high))
    return np.where(narrow, (low + high) / 2, np.sinh((np.arcsinh(low) + np.arcsinh(high)) / 2))
