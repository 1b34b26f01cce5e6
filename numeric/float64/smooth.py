"""The mean of a smooth function under a normal law, by trapezoid rules on unrelated nodes."""

import math
from functools import cache

import numpy as np

from numeric.arrays import FloatArray
from numeric.float64.rows import Function
from numeric.float64.survey import reach
from numeric.model.laws.classical import NORMAL

COVERED = 13.0  # sds
_STEPS = 1 / 7, 1 / 40  # in sds, tried in turn
_UNRELATED = math.sqrt(0.7)  # the second rule's step over the first's; also the shift of both, in steps
_AGREEMENT = 1e-13  # relative to E|h|
_NEGLIGIBLE = 1e-17
_SMALLEST = 1e-280  # below this, underflow may have cost digits
# Beyond the first group, the density outweighs any double: only a failure of h can matter there.
_OUTPOSTS = np.concatenate([COVERED * 2 ** np.arange(0, 2.2, 0.125), [1e3, 1e6, 1e20, 1e75]])
_BOTH_SIDES = np.concatenate([-_OUTPOSTS, _OUTPOSTS])
_LOG_HEIGHTS = np.log(np.abs(_BOTH_SIDES)) - _BOTH_SIDES**2 / 2


@cache
def _rules(step: float) -> tuple[FloatArray, FloatArray]:
    """Return the nodes of both rules and then the outposts, and a column of weights for each rule."""
    first, second = (
        h * (np.arange(-COVERED // h, COVERED // h) + _UNRELATED) for h in (step, step * _UNRELATED)
    )
    z = np.concatenate([first, second])
    weights = np.exp(-z * z / 2)[:, None] * np.repeat(np.eye(2), [len(first), len(second)], axis=0)
    return np.concatenate([z, _BOTH_SIDES]), weights / weights.sum(axis=0)


def smooth_means(h: Function, centre: FloatArray, sd: FloatArray) -> FloatArray:
    """Return E h and E|h| for each row, or NaN where the rules disagree or the tails beyond them matter."""
    found, rows = np.full((2, len(sd)), np.nan), np.arange(len(sd))
    for step in _STEPS:
        z, weights = _rules(step)
        values = h(centre[rows, None] + sd[rows, None] * z)
        near, far = values[:, : len(weights)], values[:, len(weights) :]
        (check, mean), size = (near @ weights).T, np.abs(near) @ weights[:, 1]
        finite = np.isfinite(far)
        beyond = np.where(finite, np.log(np.abs(far)) + _LOG_HEIGHTS, -np.inf).max(axis=1)
        covered = (size > _SMALLEST) & (beyond < np.log(size * _NEGLIGIBLE)) & (size < np.inf)
        agreed = covered & (np.abs(mean - check) <= _AGREEMENT * size)
        for side in (-1, 1):
            if len(failing := rows[agreed & ~finite[:, side * _BOTH_SIDES > 0].all(axis=1)]):
                reach(h, NORMAL, centre[failing], sd[failing], side)  # It refuses a failure that matters.
        found[:, rows[agreed]] = mean[agreed], size[agreed]
        if not len(rows := rows[covered & ~agreed]):
            break
    return found
