"""A quantity of a symbolic table as a NumPy function."""

import contextlib
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import sympy

from derive.expressions import argument_symbols, bind_arrays, in_blocks, numpy_function
from derive.khb.cells import PERCENTAGES, ROUNDING, UndefinedError
from numeric.arrays import FloatArray
from numeric.errors import InputError

ORDINARY, EMPTY, NO_EVENTS, ALL_EVENTS = range(4)
BLOCK = 1 << 13


class ArrayFunction:
    """Takes a value or an array for each of `arguments`, in order or by name."""

    def __init__(self, table: Any, quantity: str, arguments: Iterable[sympy.Symbol] | None) -> None:
        self._quantity = quantity
        self._new_table, self._has_floats = type(table), table.has_floats
        self._cells = [cell for row in table.cells for cell in row]
        entries = [
            entry
            for cell in self._cells
            for entry in (cell.weight, *([sympy.nan] * 2 if cell.empty else [cell.risk, cell.complement]))
        ]
        self.arguments = argument_symbols(arguments, sympy.Tuple(*entries).free_symbols)
        self._entries = numpy_function(self.arguments, entries)
        self._formulas = {(ORDINARY,) * len(self._cells): self._compile(table)}

    def __call__(self, /, *positional: Any, **named: Any) -> FloatArray:
        return in_blocks(self._block, bind_arrays(self.arguments, positional, named), BLOCK)

    def _block(self, columns: list[FloatArray], count: int) -> FloatArray:
        states = self._states(columns, count)
        result = np.full(count, self._formula((ORDINARY,) * len(self._cells))(*columns))
        # Where a cell is empty or has a risk of 0 or 1, the table with that entry decides what exists.
        if (special := np.flatnonzero(states.any(axis=0))).size:
            patterns, which = np.unique(states[:, special].T, axis=0, return_inverse=True)
            for index, pattern in enumerate(patterns):
                places = special[which.ravel() == index]
                chosen = (np.broadcast_to(column, count)[places] for column in columns)
                result[places] = self._formula(tuple(pattern))(*chosen)
        return result

    def _states(self, columns: list[FloatArray], count: int) -> np.ndarray:
        entries = self._entries(*columns)
        states = np.full((len(self._cells), count), ORDINARY, np.int8)
        for i, cell in enumerate(self._cells):
            weight, risk, complement = entries[3 * i : 3 * i + 3]
            if all(np.min(entry) > 0 for entry in (weight, risk, complement)):
                continue
            if np.any(weight < 0):
                raise InputError(f"The weight of {cell} must be 0 or more, got {np.nanmin(weight)}.")
            if np.any(outside := (risk < 0) | (complement < 0)):
                raise InputError(
                    f"The risk of {cell} must be from 0 to 1, got {np.extract(outside, risk)[0]}."
                )
            for state, entry in ((NO_EVENTS, risk), (ALL_EVENTS, complement), (EMPTY, weight)):
                np.copyto(states[i], state, where=entry == 0)
        return states

    def _formula(self, pattern: tuple[int, ...]) -> Callable[..., Any]:
        if pattern not in self._formulas:
            pairs = list(zip(self._cells, pattern, strict=True))
            risk = [{NO_EVENTS: 0, ALL_EVENTS: 1}.get(state, cell.known_risk) for cell, state in pairs]
            weight = [0 if state == EMPTY else cell.weight for cell, state in pairs]
            self._formulas[pattern] = lambda *_: np.nan
            if any(entry != 0 for entry in weight):
                half = len(pairs) // 2
                table = self._new_table([risk[:half], risk[half:]], [weight[:half], weight[half:]])
                table.has_floats = self._has_floats
                with contextlib.suppress(UndefinedError):
                    self._formulas[pattern] = self._compile(table)
        return self._formulas[pattern]

    def _compile(self, table: Any) -> Callable[..., Any]:
        value = getattr(table, self._quantity)
        base = (
            getattr(table, PERCENTAGES[self._quantity][0]) if self._quantity in PERCENTAGES else sympy.S.One
        )
        evaluate = numpy_function(self.arguments, [value, base])

        def formula(*arrays: FloatArray) -> FloatArray:
            value, base = evaluate(*arrays)
            return np.where(np.abs(base) > ROUNDING, value, np.nan)

        return formula
