"""The one ladder of precision: float64 first, then more digits, for the points that need them."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from numeric.arrays import FloatArray

UNIT = 2.0**-53
RTOL = 1e-12
ATOL = 1e-305


class Rounded(NamedTuple):
    """Values and estimates of their error, of length 1 where every point shares one.

    An error of 0 makes a value final, even if it is not a number.
    """

    value: Any
    error: Any


# A rung gives the values at the points that its argument indexes.
Rung = Callable[[Any], Rounded]


def climbed(rungs: Iterable[Rung], count: int, rtol: float = RTOL, atol: float = ATOL) -> FloatArray:
    """Take each of `count` values from the first rung that gives it within the tolerance, or else NaN.

    >>> x = np.array([1.0, 1e-9])
    >>> plain = lambda at: Rounded(np.exp(x[at]) - 1, 2e-16)
    >>> climbed([plain, lambda at: Rounded(np.expm1(x[at]), 0)], 2).tolist()
    [1.718281828459045, 1.0000000005000001e-09]
    """
    result = np.empty(count)
    pending: Any = slice(None)
    for rung in rungs:
        value, error = rung(pending)
        good = np.asarray((error == 0) | ((error <= abs(value) * rtol + atol) & (error < np.inf)))
        if good.all():
            result[pending] = value
            break
        result[pending] = np.where(good, value, np.nan)
        pending = np.arange(count)[pending]
        pending = pending[~np.broadcast_to(good, pending.shape)]
    return result


def last_rung(function: Callable[[FloatArray], FloatArray], *columns: FloatArray) -> Rung:
    """Return a rung whose values are final. `function` is given the distinct points, one to a row."""

    def rung(at: Any) -> Rounded:
        points = np.column_stack([column[at] for column in np.broadcast_arrays(*columns)])
        distinct, which = np.unique(points, axis=0, return_inverse=True)
        return Rounded(function(distinct)[which.ravel()], 0)

    return rung


def exact_rung(function: Callable[..., Any], *columns: FloatArray) -> Rung:
    """The same, for a function of one point."""
    return last_rung(lambda points: np.array([float(function(*x)) for x in points.tolist()]), *columns)
