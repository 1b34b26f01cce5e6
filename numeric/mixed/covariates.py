"""Columns of X and Z from named data, with some variables set to chosen values."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from numeric.arrays import FloatArray
from numeric.errors import InputError
from numeric.listing import listed
from numeric.mixed.inputs import level_codes, numbers, one_per_row, position
from numeric.mixed.terms import Part, Term


class Covariates:
    """Looks up each column by name, or multiplies it together from its parts."""

    def __init__(
        self,
        columns: Sequence[tuple[str, Any]],
        count: int,
        variables: Sequence[str],
        levels: Mapping[str, list[str]],
        at: Mapping[str, Any],
    ) -> None:
        self.count = count
        self._headings = [heading for heading, _ in columns]
        self._columns = [column for _, column in columns]
        self._variables = variables
        self._levels = levels
        self._at = at
        self._places: dict[str, int | None] = {}
        self._codes: dict[str, np.ndarray] = {}

    def lookup(self, name: str) -> Any:
        """Return the value that a variable is set to, or else its column."""
        if name in self._at:
            return self._at[name]
        if (found := self._column(name)) is None:
            if self._headings.count(name) > 1:
                raise InputError(f"The data have more than one column {name!r}.")
            held = f"They have {listed(self._headings)}." if self._headings else "Give data, or set it."
            raise InputError(f"The model needs a column {name!r}, which the data lack. {held}")
        return found

    def matrix(self, terms: Sequence[Term], given: FloatArray | None) -> FloatArray:
        """Return the columns of `terms`, keeping those of `given` that no set variable enters."""
        if given is not None and not any(map(self._is_set, terms)):
            return given
        result = np.empty((len(terms), self.count))
        for index, term in enumerate(terms):
            result[index] = self._term(term) if given is None or self._is_set(term) else given[:, index]
        return result.T

    def derivative(self, terms: Sequence[Term], variable: str) -> FloatArray:
        """Return the derivative of each column with respect to a numeric variable, by the product rule."""
        result = np.zeros((len(terms), self.count))
        for row, term in zip(result, terms, strict=True):
            for index, part in enumerate(term.parts):
                if part.variable == variable:
                    row += self._product(term.parts[:index] + term.parts[index + 1 :])
        return result.T

    def refuse_two_levels_at_once(self) -> None:
        """Refuse to switch on one dummy of an undeclared factor in rows where another one is on."""
        for name in self._at:
            if (own := self._dummy(name)) is None:
                continue
            for other in self._variables:
                if other in self._at or other[:2] != name[:2]:
                    continue
                theirs = self._dummy(other)
                if theirs is not None and not (own * theirs).any() and (self._number(name) * theirs).any():
                    raise InputError(
                        f"{name} and {other} look like levels of one factor, and setting {name} alone would "
                        f"put rows in both. Declare the factor under `factors`, or set {other} too."
                    )

    def _column(self, name: str) -> Any:
        if name not in self._places:
            self._places[name] = position(name, self._headings)
        place = self._places[name]
        # A model may have both t and T, and one must not stand in for the other.
        if place is None or (self._headings[place] != name and self._headings[place] in self._variables):
            return None
        return self._columns[place]

    def _dummy(self, name: str) -> FloatArray | None:
        column = np.asarray(None if name in self._levels else self._column(name))
        return column.astype(float) if column.dtype.kind in "biuf" and np.isin(column, (0, 1)).all() else None

    def _is_set(self, term: Term) -> bool:
        return any(part.variable in self._at for part in term.parts)

    def _term(self, term: Term) -> FloatArray | int:
        lacks_a_part = any(self._column(part.variable) is None for part in term.parts)
        if lacks_a_part and not self._is_set(term) and self._column(term.name) is not None:
            return self._number(term.name)
        return self._product(term.parts)

    def _product(self, parts: Sequence[Part]) -> FloatArray | int:
        return math.prod(map(self._part, parts))

    def _part(self, part: Part) -> FloatArray:
        name = part.variable
        if name not in self._at and self._column(name) is None and self._column(part.column) is not None:
            return self._number(part.column)
        if part.level is None:
            return self._number(name)
        if name not in self._codes:
            codes = level_codes(name, self.lookup(name), self._levels[name])
            self._codes[name] = one_per_row(name, codes, self.count)
        return (self._codes[name] == part.level).astype(float)

    def _number(self, name: str) -> FloatArray:
        return numbers(name, self.lookup(name), self.count)
