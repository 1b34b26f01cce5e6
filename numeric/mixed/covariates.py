"""The variables of some rows, found by name in the data or set to chosen values."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from numeric.arrays import FloatArray
from numeric.errors import InputError
from numeric.listing import listed
from numeric.mixed.expressions import Expression
from numeric.mixed.inputs import level_codes, numbers, one_per_row
from numeric.tables.cells import position


class Covariates:
    """`columns` are the data, as pairs of a heading and its values. `at` overrides them."""

    def __init__(
        self,
        columns: Sequence[tuple[str, Any]],
        count: int,
        variables: Sequence[str],
        levels: Mapping[str, list[str]],
        at: Mapping[str, Any],
        no_data: str,
    ) -> None:
        self.count, self.at = count, at
        self._headings = [heading for heading, _ in columns]
        self._columns = [column for _, column in columns]
        self._variables = variables
        self._levels = levels
        self._no_data = no_data
        self._places: dict[str, int | None] = {}
        self._values: dict[str, FloatArray] = {}

    def column(self, name: str) -> Any:
        """Return the data's column of this name, or None."""
        if name not in self._places:
            self._places[name] = position(name, self._headings)
        place = self._places[name]
        # A model may have both t and T, and one must not stand in for the other.
        if place is None or (self._headings[place] != name and self._headings[place] in self._variables):
            return None
        return self._columns[place]

    def lookup(self, name: str) -> Any:
        """Return the value that a variable is set to, or else its column."""
        if name in self.at:
            return self.at[name]
        if (found := self.column(name)) is None:
            if self._headings.count(name) > 1:
                raise InputError(f"The data have more than one column {name!r}.")
            held = f"They have {listed(self._headings)}." if self._headings else self._no_data
            raise InputError(f"The model needs a column {name!r}, which the data lack. {held}")
        return found

    def of(self, variable: str) -> FloatArray:
        if variable not in self._values:
            given = self.lookup(variable)
            if variable in self._levels:
                codes = level_codes(variable, given, self._levels[variable])
                self._values[variable] = one_per_row(variable, codes, self.count)
            else:
                self._values[variable] = numbers(variable, given, self.count)
        return self._values[variable]

    def ready_made(self, heading: str, variables: Sequence[str]) -> FloatArray | None:
        if any(name in self.at for name in variables) or self.column(heading) is None:
            return None
        lacking = any(self.column(name) is None for name in variables)
        return numbers(heading, self.column(heading), self.count) if lacking else None

    def chosen(self, name: str) -> FloatArray | None:
        return self.of(name) if name in self.at else None

    def observed(self, name: str) -> FloatArray | None:
        """Return the data's own numbers for a variable, whatever it is set to, if they have any."""
        with suppress(InputError):
            return None if (column := self.column(name)) is None else numbers(name, column, self.count)
        return None

    def matrix(
        self, columns: Sequence[Expression], names: Sequence[str], given: FloatArray | None = None
    ) -> FloatArray:
        """Return the columns, keeping those of `given` that no set variable enters."""
        kept = [given is not None and self.at.keys().isdisjoint(column.variables) for column in columns]
        if given is not None and all(kept):
            return given
        result = np.empty((len(columns), self.count))
        with np.errstate(all="ignore"):
            for index, column in enumerate(columns):
                result[index] = given[:, index] if given is not None and kept[index] else column.at(self)[0]
        return self._defined(result, columns, names, "value")

    def derivatives(
        self, columns: Sequence[Expression], names: Sequence[str], along: str
    ) -> FloatArray | None:
        """Return the derivative of each column, or None if none of them moves smoothly with the variable."""
        result, moves = np.zeros((len(columns), self.count)), False
        with np.errstate(all="ignore"):
            for row, column in zip(result, columns, strict=True):
                if along in column.variables and (change := column.at(self, along)[1]) is not None:
                    row[:], moves = change, True
        return self._defined(result, columns, names, "slope") if moves else None

    def _defined(
        self, result: FloatArray, columns: Sequence[Expression], names: Sequence[str], what: str
    ) -> FloatArray:
        if np.isfinite(result).all():
            return result.T
        index, row = np.argwhere(~np.isfinite(result))[0]
        values = {name: self.of(name)[row] for name in columns[index].variables}
        where = ", ".join(
            f"{name} = {self._levels[name][int(value)] if name in self._levels else format(value, 'g')}"
            for name, value in values.items()
        )
        raise InputError(
            f"{names[index]} has no {what} at {where}: undefined there, or too far from the fitted data."
        )
