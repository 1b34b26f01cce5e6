"""The sum over the table of a stable form, for NumPy arrays, in as much precision as each point needs."""

from collections.abc import Callable
from functools import cached_property, lru_cache

import numpy as np
from flint import arb, arb_poly

from derive.floating.matrices import product
from derive.series.evaluation.stable import StableForm
from numeric.arrays import FloatArray
from numeric.balls import precision

# All rows are evaluated at once, on blocks of this many values, which stay in the cache.
_BLOCK = 32_768
_SPLITTER = 2.0**27 + 1
# How far the terms may exceed their sum before one double, and then two, no longer suffice.
_ONE_DOUBLE, _TWO_DOUBLES = 16, 1e17


def array_horner(form: StableForm, exact: bool) -> Callable[[FloatArray, np.ndarray, FloatArray], FloatArray]:
    """With `exact` false, stop at two doubles, as exported code does."""
    sides = [_Side(form, flipped, exact) for flipped in (False, True)]

    def horner(y: FloatArray, flip: np.ndarray, step: FloatArray) -> FloatArray:
        y, flip, step = np.broadcast_arrays(y, flip, step)
        total, size = np.empty(y.shape), _BLOCK // (len(form.table) * (2 if form.paired else 1))
        for side, chosen in zip(sides, (np.flatnonzero(~flip), np.flatnonzero(flip)), strict=True):
            for points in (chosen[start : start + size] for start in range(0, len(chosen), size)):
                total[points] = side.total(y[points], step[points])
        return total

    return horner


class _Side:
    """The table for |x| <= 1, or else flipped. Each row lists falling powers of y."""

    def __init__(self, form: StableForm, flipped: bool, exact: bool) -> None:
        self._form, self._direction, self._exact = form, 1 if flipped else -1, exact
        width = max(map(len, form.table), default=0)
        self._table = np.array([[0.0] * (width - len(row)) + row[:: self._direction] for row in form.table])
        self._bits = 200 + 3 * width
        self._exact_terms = lru_cache(maxsize=256)(lambda y: [row(arb(y)) for row in self._exact_rows])

    def total(self, y: FloatArray, step: FloatArray) -> FloatArray:
        if not self._form.paired:
            return _in_step(_plain(self._table, y), step)
        powers = _powers(y, self._rounded.shape[1])
        total = _in_step(product(self._rounded, powers), step)
        size = _in_step(product(abs(self._rounded), np.abs(powers, out=powers)), abs(step))
        if (cancels := size > _ONE_DOUBLE * abs(total)).any():
            total[cancels] = _in_step(_compensated(self._table, y[cancels]), step[cancels])
        if self._exact and (cancels := size > _TWO_DOUBLES * abs(total)).any():
            with precision(self._bits):
                total[cancels] = list(map(self._exact_total, y[cancels].tolist(), step[cancels].tolist()))
        return total

    @cached_property
    def _rounded(self) -> FloatArray:
        return self._table[:, ::2] + self._table[:, 1::2]

    @cached_property
    def _exact_rows(self) -> list[arb_poly]:
        return [arb_poly(row[:: -self._direction]) for row in self._form.exact_table]

    def _exact_total(self, y: float, step: float) -> float:
        return float(arb_poly(self._exact_terms(y))(arb(step)))


def _in_step(rows: FloatArray, step: FloatArray) -> FloatArray:
    total = rows[-1]
    for row in rows[-2::-1]:
        total *= step
        total += row
    return total


def _powers(y: FloatArray, count: int) -> FloatArray:
    """Return the rows y^(count - 1), ..., y, 1. `np.vander` takes ten times as long."""
    powers = np.ones((count, len(y)))
    for i in reversed(range(count - 1)):
        np.multiply(powers[i + 1], y, out=powers[i])
    return powers


def _plain(table: FloatArray, y: FloatArray) -> FloatArray:
    value = np.zeros((len(table), len(y)))
    for column in table.T[:, :, None]:
        value *= y
        value += column
    return value


def _compensated(table: FloatArray, y: FloatArray) -> FloatArray:
    """Carry the exact rounding error of each product (Dekker) and sum (Knuth) in a second polynomial."""
    value = lost = np.zeros((len(table), len(y)))
    c, d = _halves(y)
    for pair in table.T.reshape(-1, 2, len(table), 1):
        (a, b), value = _halves(value), value * y
        lost = lost * y + (a * c - value + a * d + b * c + b * d)
        for column in pair:
            old, value = value, value + column
            lost += (old - (value - (value - old))) + (column - (value - old))
    return value + lost


def _halves(x: FloatArray) -> tuple[FloatArray, FloatArray]:
    high = _SPLITTER * x - (_SPLITTER * x - x)
    return high, x - high
