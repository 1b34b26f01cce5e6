"""From users' arrays and frames to the rows of X and Z."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from numeric.arrays import FloatArray
from numeric.errors import InputError
from numeric.listing import listed
from numeric.mixed.covariates import Covariates
from numeric.mixed.effects import RandomEffects
from numeric.mixed.inputs import (
    finite,
    is_frame,
    level_codes,
    matrix,
    numbers,
    one_per_row,
    own_labels,
    position,
)
from numeric.mixed.rows import Rows
from numeric.mixed.terms import Term, Vocabulary


class Design:
    """The meaning of a model's columns, as far as their names give it."""

    def __init__(
        self, size: int, names: list[str] | None, effects: RandomEffects, factors: Any, by: str | None
    ) -> None:
        self.names = names or [f"x{index}" for index in range(size)]
        vocabulary = Vocabulary(factors, self.names)
        self.levels = vocabulary.levels
        self.needs_z = effects.size > 1
        self._named = names is not None
        self._effects = effects
        self._by = by
        self._fixed = [vocabulary.term(name) for name in self.names]
        self._random = [vocabulary.term(name) for name in effects.names or []]
        self._terms = self._fixed + self._random
        mentioned = [part.variable for term in self._terms for part in term.parts]
        self._variables = list(dict.fromkeys(mentioned + ([by] if by else [])))

    def variable(self, name: str) -> str:
        """Return the model's spelling of a variable that can be set or varied."""
        place = position(name, self._variables)
        variable = str(name) if place is None else self._variables[place]
        for term in self._terms:
            if term.hides(variable):
                raise InputError(
                    f"{variable} enters through {term.name}, which cannot be recomputed from its name. "
                    "Supply the rows at each value, or the derivatives of X and Z."
                )
            for part in term.parts:
                if place is None and part.column == variable:
                    raise InputError(f"{variable} is one level of a factor. Use {part.variable} itself.")
        if place is None:
            raise InputError(f"The model has no variable {name!r:.60}. It has {listed(self._variables)}.")
        return variable

    def choices(self, variable: str) -> list[str] | None:
        """Return the levels of a factor or of the grouping variable."""
        return self.levels.get(variable) or (self._effects.groups if variable == self._by else None)

    def rows(
        self, X: Any, Z: Any, offset: Any = None, weights: Any = None, group: Any = None, at: Any = None
    ) -> Rows:
        if at is not None and not isinstance(at, Mapping):
            raise InputError(f"at must map variables to values, got {at!r:.60}.")
        at = {self.variable(name): value for name, value in (at or {}).items()}
        if isinstance(Z, list | tuple) and Z and all(getattr(block, "ndim", 0) == 2 for block in Z):
            Z = _side_by_side(Z)
        X, columns, count = _read("X", X, self._fixed, self._named, len(self._fixed))
        Z, z_columns, z_count = _read("Z", Z, self._random, bool(self._random), self._effects.size)
        if count is not None and z_count not in (None, 1, count):
            raise InputError(f"X has {count} row{'s' * (count != 1)} and Z has {z_count}. They must match.")
        if count is None:
            count = max([z_count or 1, *map(np.size, at.values())])
        if count == 0:
            raise InputError("X has no rows.")
        headings = {heading for heading, _ in columns}
        columns += [column for column in dict(z_columns).items() if column[0] not in headings]
        source = Covariates(columns, count, self._variables, self.levels, at)
        source.refuse_two_levels_at_once()
        Z = self._random_design(source, Z)
        if at.keys() - {self._by}:
            self._need_names(Z)
        return Rows(
            source.matrix(self._fixed, X),
            Z,
            _numbers("offset", offset, 0, source),
            _weights(weights, source),
            self._groups(at.get(self._by), group, source),
            source=source,
        )

    def varying(self, rows: Rows, along: Any) -> Rows:
        """Add the derivatives of X and Z, given as a pair or by the name of a numeric variable."""
        if isinstance(along, str):
            variable = self.variable(along)
            if self.choices(variable):
                raise InputError(f"{variable} has levels, so it has no slope. Take a contrast instead.")
            if rows.source is None:
                raise InputError("Select the rows from the data, before calling rows(), to name a slope.")
            self._need_names(rows.Z)
            dZ = rows.source.derivative(self._random, variable) if self._random else np.zeros_like(rows.Z)
            return replace(rows, dX=rows.source.derivative(self._fixed, variable), dZ=dZ)
        if not isinstance(along, tuple | list) or len(along) != 2:
            raise InputError(f"Name the slope's variable, or give the pair (dX, dZ); got {along!r:.60}.")
        changes = []
        for name, change, array in zip("XZ", along, (rows.X, rows.Z), strict=True):
            change = matrix(f"d{name}", change, array.shape[1], f"column of {name}")
            if len(change) not in (1, len(rows)):
                raise InputError(f"d{name} has {len(change)} rows and X has {len(rows)}. They must match.")
            changes.append(np.broadcast_to(change, array.shape))
        return replace(rows, dX=changes[0], dZ=changes[1])

    def _random_design(self, source: Covariates, Z: FloatArray | None) -> FloatArray:
        size = self._effects.size
        if Z is None and not self._random:
            if self.needs_z:
                raise InputError("The model is more than one random intercept. Give Z, or give random_names.")
            Z = np.ones((1, 1))
        if Z is not None:
            Z = np.broadcast_to(Z, (source.count, size))
        Z = source.matrix(self._random, Z)
        if not self._effects.normal and (Z != 1).any():
            raise InputError("A law other than the normal describes a random intercept, so Z must be all 1.")
        return Z

    def _need_names(self, Z: FloatArray) -> None:
        if not (self._named and self._random) and (self.needs_z or (Z != 1).any()):
            raise InputError("To vary a variable by name, the model needs both names and random_names.")

    def _groups(self, chosen: Any, group: Any, source: Covariates) -> np.ndarray:
        groups = self._effects.groups
        if groups is None:
            if group is not None:
                raise InputError("group is for a model whose random_cov or law differs by group.")
            return np.broadcast_to(0, source.count)
        if chosen is not None:
            group = chosen
        elif group is None:
            if self._by is None:
                raise InputError(f"The random effects differ by group. Give each row's: {listed(groups)}.")
            group = source.lookup(self._by)
        elif isinstance(group, str) and position(group, groups) is None:
            group = source.lookup(group)
        name = self._by or "group"
        return one_per_row(name, level_codes(name, group, groups), source.count)


def _read(
    name: str, data: Any, terms: list[Term], named: bool, width: int
) -> tuple[FloatArray | None, list[tuple[str, Any]], int | None]:
    """Return the data as a ready matrix unless they are matched by name, their columns, and their length."""
    if data is None:
        return None, [], None
    if isinstance(data, Mapping) or (not is_frame(data) and own_labels(data)):
        data = _frame(name, data)
    labelled = is_frame(data) and any(isinstance(label, str) for label in data.columns)
    if labelled and named:
        return None, [(str(label), column) for label, column in data.items()], len(data)
    array = matrix(name, data, width, "fixed effect" if name == "X" else "random effect")
    return array, [(term.name, column) for term, column in zip(terms, array.T, strict=False)], len(array)


def _frame(name: str, columns: Any) -> Any:
    import pandas as pd

    columns = dict(columns)
    try:
        return pd.DataFrame([columns] if all(map(np.isscalar, columns.values())) else columns)
    except ValueError as error:
        raise InputError(f"Cannot read {name} as columns: {error}.") from None


def _side_by_side(blocks: Any) -> FloatArray:
    if len({len(block) for block in blocks}) > 1:
        raise InputError(f"The blocks of Z differ in length: {listed(map(len, blocks))} rows.")
    return np.hstack([finite("Z", block) for block in blocks])


def _numbers(name: str, given: Any, default: float, source: Covariates) -> FloatArray:
    if isinstance(given, str):
        name, given = given, source.lookup(given)
    return numbers(name, default if given is None else given, source.count)


def _weights(given: Any, source: Covariates) -> FloatArray:
    weights = _numbers("weights", given, 1, source)
    if given is not None and (weights.min() < 0 or weights.max() == 0):
        raise InputError(f"weights must be 0 or more, and not all 0. The least is {weights.min():g}.")
    return weights
