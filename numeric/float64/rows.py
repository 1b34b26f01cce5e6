"""Sharing out rows among methods. A method maps flat columns to an array whose last axis is the rows.

A column of length 1, or a scalar, stands for the same value in every row. The first column has them all.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numeric.arrays import FloatArray

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Function = Callable[[FloatArray], FloatArray]
Method = Callable[..., FloatArray]


def in_turn(methods: Iterable[Method | None], *columns: Any) -> FloatArray:
    """Give each method the rows that those before it left as NaN. A method that is None is passed over."""
    first, *others = filter(None, methods)
    result = first(*columns)
    for method in others:
        if not (count := np.count_nonzero(unknown := np.isnan(result))):
            break
        if count == result.size:
            result = method(*columns)
        else:
            rows = np.flatnonzero(np.atleast_2d(unknown).any(axis=0))
            result[..., rows] = method(*_taken(columns, rows))
    return result


def either(chosen: Mask, method: Method, otherwise: Method, *columns: Any) -> FloatArray:
    """Give the `chosen` rows to one method and the rest to the other. An idle one is not called."""
    if (count := np.count_nonzero(chosen)) in (0, chosen.size):
        return (method if count else otherwise)(*columns)
    rows, rest = np.flatnonzero(chosen), np.flatnonzero(~chosen)
    found = method(*_taken(columns, rows))
    result = np.empty((*found.shape[:-1], chosen.size))
    result[..., rows], result[..., rest] = found, otherwise(*_taken(columns, rest))
    return result


def in_blocks(size: int, method: Method, *columns: Any) -> FloatArray:
    """Give the method `size` rows at a time, which bounds its working memory."""
    if len(columns[0]) <= size:
        return method(*columns)
    blocks = (slice(start, start + size) for start in range(0, len(columns[0]), size))
    return np.concatenate([method(*_taken(columns, block)) for block in blocks], axis=-1)


def declined(first: FloatArray, *_: Any) -> FloatArray:
    """The method that knows nothing."""
    return np.full(len(first), np.nan)


def _taken(columns: tuple[Any, ...], rows: Indices | slice) -> list[Any]:
    return [column if np.size(column) == 1 else column[rows] for column in columns]
