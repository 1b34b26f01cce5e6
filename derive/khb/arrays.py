"""A quantity of a symbolic table as a NumPy function."""

import contextlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import sympy

from derive.expressions import argument_symbols, bind_arrays, in_blocks, numpy_function
from derive.khb.cells import Cell, UndefinedError
from derive.khb.study import ROUNDING, Study
from numeric.arrays import FloatArray
from numeric.errors import InputError

BLOCK = 1 << 13
EPSILON = float(np.finfo(float).eps)
Formulas = Callable[[Study], list[sympy.Expr]]  # A quantity, and the estimate that it divides by.


class ArrayFunction:
    """Takes a value or an array for each of `arguments`, in order or by name."""

    def __init__(self, study: Study, formulas: Formulas, arguments: Iterable[sympy.Symbol] | None) -> None:
        self._study, self._formulas = study, formulas
        self._cells = [cell for cell in study.cells if not cell.empty]
        self._width = 1 + study.categories
        entries = [
            entry
            for cell in self._cells
            for entry in (cell.weight, *(cell.risk((y,)) for y in range(study.categories)))
        ]
        self.arguments = argument_symbols(arguments, sympy.Tuple(*entries).free_symbols)
        noise = [
            _noise(entry) if i % self._width and study.categories > 2 else sympy.S.Zero
            for i, entry in enumerate(entries)
        ]
        self._entries = numpy_function(self.arguments, entries + noise)
        self._ordinary = self._compile(study)
        self._special: dict[bytes, Callable[..., Any]] = {}

    def __call__(self, /, *positional: Any, **named: Any) -> FloatArray:
        return in_blocks(self._block, bind_arrays(self.arguments, positional, named), BLOCK)

    def _block(self, columns: list[FloatArray], count: int) -> FloatArray:
        zeros = self._zeros(columns, count)
        result = np.full(count, self._ordinary(*columns))
        # Where a cell is empty or lacks a category, the table with that entry decides what exists.
        if zeros is not None and (special := np.flatnonzero(zeros.any(axis=(0, 1)))).size:
            patterns, which = np.unique(np.moveaxis(zeros, 2, 0)[special], axis=0, return_inverse=True)
            for index, pattern in enumerate(patterns):
                places = special[which.ravel() == index]
                chosen = (np.broadcast_to(column, count)[places] for column in columns)
                result[places] = self._formula(pattern)(*chosen)
        return result

    def _zeros(self, columns: list[FloatArray], count: int) -> np.ndarray | None:
        """Mark the weights and risks that are 0, indexed [cell][entry][point]. None if all are positive."""
        values, zeros = self._entries(*columns), None
        half = len(values) // 2
        for i, (entry, noise) in enumerate(zip(values[:half], values[half:], strict=True)):
            if np.all(entry > noise):
                continue
            place, position = divmod(i, self._width)
            if np.any(outside := entry < -noise):
                raise InputError(
                    self._complaint(self._cells[place], position - 1, np.extract(outside, entry)[0])
                )
            if zeros is None:
                zeros = np.zeros((len(self._cells), self._width, count), bool)
            zeros[place, position] = entry <= noise
        return zeros

    def _complaint(self, cell: Cell, category: int, value: float) -> str:
        if category < 0:
            return f"The weight of {cell} must be 0 or more, got {value}."
        if self._study.outcome_type == "binary":
            return f"The risk of {cell} must be from 0 to 1, got {value if category else 1 - value}."
        return f"The risk of Y={category} in {cell} must be from 0 to 1, got {value}."

    def _formula(self, pattern: np.ndarray) -> Callable[..., Any]:
        if (key := pattern.tobytes()) not in self._special:
            rows = [list(row) for row in self._study.rows]
            for cell, (empty, *absent) in zip(self._cells, pattern, strict=True):
                rows[cell.x][cell.z] = (
                    replace(cell, weight=sympy.S.Zero, risks=())
                    if empty
                    else replace(cell, absent=frozenset(np.flatnonzero(absent).tolist()))
                )
            self._special[key] = lambda *_: np.nan
            if not pattern[:, 0].all():
                with contextlib.suppress(UndefinedError):
                    self._special[key] = self._compile(replace(self._study, rows=rows))
        return self._special[key]

    def _compile(self, study: Study) -> Callable[..., Any]:
        evaluate = numpy_function(self.arguments, self._formulas(study))

        def formula(*arrays: FloatArray) -> FloatArray:
            value, base = evaluate(*arrays)
            return np.where(np.abs(base) > ROUNDING, value, np.nan)

        return formula


def _noise(risk: sympy.Expr) -> sympy.Expr:
    """Return how far from 0 rounding can leave a sum that cancels, such as 1 - 0.9 - 0.1."""
    if not risk.is_Add:
        return sympy.S.Zero
    return EPSILON * sympy.Add(*(sympy.Abs(term, evaluate=False) for term in risk.args))
