"""The sum over the table of a program, for NumPy arrays, in as much precision as each point needs."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from flint import arb, arb_poly, fmpq, fmpq_poly

from derive.floating.ladder import UNIT, Rounded, climbed, exact_rung
from derive.floating.matrices import product
from derive.floating.program import Program, Row
from numeric.arrays import FloatArray
from numeric.balls import precision

# The powers of y are held for blocks of this many values, which stay in the cache.
_BLOCK = 100_000
# A table with more entries than this is faster as a product of matrices.
_SHORT_TABLE = 16
# So many points repay the adding up of the rows.
_MANY = 4096
_SPLITTER = 2.0**27 + 1
# A sum is kept if its terms exceed it by no more than this factor, in one double.
_CANCELLATION = 16


def array_horner(program: Program, exact: bool) -> Callable[[FloatArray, np.ndarray, FloatArray], FloatArray]:
    """With `exact` false, stop at two doubles, as exported code does."""
    sides = [_Table(program, flipped, exact) for flipped in (False, True)]
    is_palindrome = all(row == row[::-1] for row, _ in program.exact_table)

    @lru_cache(maxsize=1)
    def at_one_step(step: float) -> "_Table | None":
        """Where all points share the step, the rows are added up first, exactly."""
        if not math.isfinite(step):
            return None
        factor, total = fmpq(*step.as_integer_ratio()), fmpq_poly()
        for row in reversed(program.exact_table):
            total = total * factor + fmpq_poly(*row)
        summed = replace(program, exact_table=[Row.of(total, 1)])
        return _Table(summed, False, exact) if summed.fits_doubles else None

    def horner(y: FloatArray, flip: np.ndarray, step: FloatArray) -> FloatArray:
        is_one_sided = is_palindrome or not np.any(flip)
        if np.ndim(step) == 0:
            if is_one_sided and len(y) >= _MANY and (row := at_one_step(float(step))):
                return row.total(y, np.broadcast_to(0.0, y.shape))
            step = np.full(y.shape, step)
        if is_one_sided:
            return sides[0].total(y, step)
        if flip.all():
            return sides[1].total(y, step)
        total = np.empty(y.shape)
        for side, points in zip(sides, (np.flatnonzero(~flip), np.flatnonzero(flip)), strict=True):
            total[points] = side.total(y[points], step[points])
        return total

    return horner


class _Table:
    """The table for |x| <= 1, or else flipped. Each row lists falling powers of y."""

    def __init__(self, program: Program, flipped: bool, exact: bool) -> None:
        self._program, self._direction, self._exact = program, 1 if flipped else -1, exact
        self._rows = [row[:: self._direction] for row in program.table]
        width = max(map(len, self._rows))
        self._table = np.array([[0.0] * (width - len(row)) + row for row in self._rows])
        self._rounded = self._table[:, ::2] + self._table[:, 1::2] if program.paired else self._table
        self._errors = abs(self._rounded) * UNIT
        self._is_short = sum(map(len, self._rows)) <= _SHORT_TABLE and not program.paired
        self._bits = 200 + 3 * width
        self._exact_terms = lru_cache(maxsize=256)(lambda y: [row(arb(y)) for row in self._exact_rows])

    def total(self, y: FloatArray, step: FloatArray) -> FloatArray:
        if self._is_short:
            return _polynomial([_polynomial(row, y) for row in reversed(self._rows)], step)
        sums = np.empty((1 + self._program.paired, len(y)))
        for block in self._blocks(len(y)):
            powers = _powers(y[block], self._rounded.shape[1])
            sums[0, block] = _in_step(product(self._rounded, powers), step[block])
            if self._program.paired:
                sizes = powers if y[block].min() >= 0 else abs(powers)
                sums[1, block] = _in_step(product(self._errors, sizes), abs(step[block]))
        if not self._program.paired:
            return sums[0]
        total, error = sums
        if not error.max() < np.inf:  # more digits cannot mend an overflow
            error[~np.isfinite(error)] = 0

        def in_two_doubles(at: Any) -> Rounded:
            points, steps = y[at], step[at]
            blocks = self._blocks(len(points))
            totals = [_in_step(_compensated(self._table, points[block]), steps[block]) for block in blocks]
            return Rounded(np.concatenate(totals), error[at] * UNIT * self._exact)

        rungs = [lambda _: Rounded(total, error), in_two_doubles, exact_rung(self._exact_total, y, step)]
        return climbed(rungs, len(y), _CANCELLATION * UNIT, 0)

    def _blocks(self, count: int) -> list[slice]:
        size = _BLOCK // self._rounded.shape[1] + 1
        return [slice(start, start + size) for start in range(0, count, size)]

    @cached_property
    def _exact_rows(self) -> list[arb_poly]:
        return [
            arb_poly(row[:: -self._direction]) * (1 / arb(below)) for row, below in self._program.exact_table
        ]

    def _exact_total(self, y: float, step: float) -> float:
        with precision(self._bits):
            return float(arb_poly(self._exact_terms(y))(arb(step)))


def _polynomial(falling: list[Any], y: FloatArray) -> Any:
    """Horner's rule, which spends nothing on a coefficient that is the number 0."""
    value: Any = 0.0
    for term in falling:
        if isinstance(value, float) and not value:
            value = term
        else:
            value = value * y
            if not isinstance(term, float) or term:
                value += term
    return value


def _in_step(rows: FloatArray, step: FloatArray) -> FloatArray:
    total = rows[-1]
    for row in rows[-2::-1]:
        total *= step
        total += row
    return total


def _powers(y: FloatArray, count: int) -> FloatArray:
    """Return the rows y^(count - 1), ..., y, 1. `np.vander` takes ten times as long."""
    powers = np.empty((count, len(y)))
    powers[-1] = 1
    for i in reversed(range(count - 1)):
        np.multiply(powers[i + 1], y, out=powers[i])
    return powers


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
