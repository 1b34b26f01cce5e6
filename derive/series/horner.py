"""Horner's rule on the table of a stable form, for NumPy arrays."""

from collections.abc import Callable
from functools import partial, reduce

import numpy as np

from derive.series.stable import StableForm
from numeric.spread import FloatArray

# All rows are evaluated at once, on blocks of this many values, which stay in the cache.
_BLOCK = 32_768
_SPLITTER = 2.0**27 + 1
_HARMLESS_CANCELLATION = 16


def array_horner(form: StableForm) -> Callable[[FloatArray, np.ndarray, FloatArray], FloatArray]:
    width = max(map(len, form.table), default=0)
    block = _paired_sum if form.paired else partial(_sum, _plain)
    inside, flipped = (
        np.array([[0.0] * (width - len(row)) + row[::direction] for row in form.table])
        for direction in (-1, 1)
    )

    def horner(y: FloatArray, flip: np.ndarray, step: FloatArray) -> FloatArray:
        y, flip, step = np.broadcast_arrays(y, flip, step)
        total, size = np.empty(y.shape), _BLOCK // len(form.table)
        for table, side in ((inside, np.flatnonzero(~flip)), (flipped, np.flatnonzero(flip))):
            for points in (side[start : start + size] for start in range(0, len(side), size)):
                total[points] = block(table, y[points], step[points])
        return total

    return horner


def _sum(
    polynomials: Callable[..., FloatArray], table: FloatArray, y: FloatArray, step: FloatArray
) -> FloatArray:
    return reduce(lambda total, row: total * step + row, polynomials(table.T[:, :, None], y)[::-1])


def _paired_sum(table: FloatArray, y: FloatArray, step: FloatArray) -> FloatArray:
    """Compensation costs ten times as much, so it is kept for the points at which terms cancel."""
    single = table[:, ::2] + table[:, 1::2]
    total = _sum(_plain, single, y, step)
    cancels = _sum(_plain, abs(single), abs(y), abs(step)) > _HARMLESS_CANCELLATION * abs(total)
    if cancels.any():
        total[cancels] = _sum(_compensated, table, y[cancels], step[cancels])
    return total


def _plain(columns: FloatArray, y: FloatArray) -> FloatArray:
    value = np.zeros((columns.shape[1], len(y)))
    for column in columns:
        value *= y
        value += column
    return value


def _compensated(columns: FloatArray, y: FloatArray) -> FloatArray:
    """Carry the exact rounding error of each product (Dekker) and sum (Knuth) in a second polynomial."""
    value = lost = np.zeros((columns.shape[1], len(y)))
    c, d = _halves(y)
    for pair in zip(columns[::2], columns[1::2], strict=True):
        (a, b), value = _halves(value), value * y
        lost = lost * y + (a * c - value + a * d + b * c + b * d)
        for column in pair:
            old, value = value, value + column
            lost += (old - (value - (value - old))) + (column - (value - old))
    return value + lost


def _halves(x: FloatArray) -> tuple[FloatArray, FloatArray]:
    high = _SPLITTER * x - (_SPLITTER * x - x)
    return high, x - high
