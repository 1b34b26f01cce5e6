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
from numeric.mixed.expressions import Constant, Covariate
from numeric.mixed.inputs import (
    as_frame,
    finite,
    level_codes,
    matrix,
    numbers,
    one_per_row,
    read_rows,
    side_by_side,
)
from numeric.mixed.names import WAY_OUT, NamedRecipe, recipe_from_names
from numeric.mixed.recipe import Recipe, read_recipe
from numeric.mixed.rows import RowOptions, Rows
from numeric.tables.cells import position

# An alias is scaled to the size of its column, and curves are recorded to about 1e-11.
_ALIAS_TOLERANCE = 1e-6


class MixedDesign:
    """The meaning of a model's columns: the fitter's own `recipe`, or else what their names give."""

    def __init__(
        self,
        size: int,
        names: list[str] | None,
        effects: RandomEffects,
        factors: Any,
        by: str | None,
        recipe: Any,
        has_offset: bool,
    ) -> None:
        if by is not None and (effects.groups is None or not isinstance(by, str)):
            raise InputError("by names the variable of the groups, for a random_cov or law that maps groups.")
        self.names = names or [f"x{index}" for index in range(size)]
        self._random_names = effects.names or [f"z{index}" for index in range(effects.size)]
        self._named = names is not None or recipe is not None
        if recipe is None:
            recipe = recipe_from_names(self.names, effects.names or [], factors)
        else:
            recipe = recipe if isinstance(recipe, Recipe) else read_recipe(recipe, factors)
            if (len(recipe.fixed), len(recipe.random)) != (size, effects.size):
                raise InputError(f"The design needs {size} columns in X and {effects.size} in Z.")
        self.recipe: Recipe = recipe
        self._alias_names = ["A dropped column"] * len(recipe.aliases)
        self._needs_z = effects.size > 1
        self._no_data = "Give data, or set it."
        self.variables = list(dict.fromkeys(recipe.variables + ([by] if by else [])))
        self._effects = effects
        self._by = by
        self._needs_offset = bool(has_offset) and recipe.offset is None
        self.fitted: dict[str, Any] = {}

    def remember(self, sample: dict[str, Any], absent: str | None = None) -> None:
        """Keep the fitted rows, as the arguments of `rows`. `absent` is their file, if it was not found."""
        if absent:
            self._no_data += f" The fitted rows are in {absent}, which is not beside the model."
        if "X" in sample:
            self.fitted = sample
            self._needs_z |= bool((self.rows(None, None, {}).Z != 1).any())
        self._needs_offset |= bool(finite("offset", sample.get("offset", 0)).any())

    def fitted_rows(self) -> Any:
        import pandas as pd

        X = self.fitted.get("X", pd.DataFrame())
        frame = (
            as_frame("X", X)
            if hasattr(X, "keys")
            else pd.DataFrame(self.rows(None, None, {}).X, columns=self.names)
        )
        return frame.set_axis(range(1, len(frame) + 1))

    def variable(self, name: str) -> str:
        """Return the model's spelling of a variable that can be set or varied."""
        if (place := position(name, self.variables)) is not None:
            return self.variables[place]
        advice = f"It has {listed(self.variables)}."
        if isinstance(self.recipe, NamedRecipe):
            if factor := self.recipe.dummies.get(name):
                raise InputError(f"{name} is one level of a factor. Use {factor} itself.")
            if hiding := [variable for variable in self.variables if str(name) in variable]:
                advice = f"Its names do not say how {listed(hiding)} would follow from it. {WAY_OUT}"
        raise InputError(f"The model has no variable {name!r:.60}. {advice}")

    def choices(self, variable: str) -> list[str] | None:
        """Return the levels of a factor or of the grouping variable."""
        return self.recipe.levels.get(variable) or (self._effects.groups if variable == self._by else None)

    def rows(self, X: Any, Z: Any, options: Mapping[str, Any]) -> Rows:
        """Return the rows given, or else the fitted ones. `options` are those of `RowOptions`."""
        if unknown := options.keys() - RowOptions.__annotations__:
            raise TypeError(f"Unexpected keyword {listed(unknown)}. Rows take offset, weights, group and at.")
        given = {name: value for name, value in {"X": X, "Z": Z, **options}.items() if value is not None}
        if isinstance(X, Rows):
            if len(given) > 1:
                raise InputError(f"These rows are already made. Pass {listed(list(given)[1:])} to rows().")
            if (X.X.shape[1], X.Z.shape[1]) != (len(self.names), self._effects.size):
                raise InputError("These rows were made by a model with other columns.")
            return X
        given = (self.fitted if X is None else {}) | given
        if self._needs_offset and "offset" not in given:
            raise InputError("The model has an offset. Give its column or its value, which may be 0.")
        return self._built(**given)

    def _built(
        self,
        X: Any = None,
        Z: Any = None,
        offset: Any = None,
        weights: Any = None,
        group: Any = None,
        at: Any = None,
    ) -> Rows:
        if at is not None and not isinstance(at, Mapping):
            raise InputError(f"at must map variables to values, got {at!r:.60}.")
        at = {self.variable(name): value for name, value in (at or {}).items()}
        if isinstance(Z, list | tuple) and Z and all(getattr(block, "ndim", 0) == 2 for block in Z):
            Z = side_by_side(Z)
        X, columns, count = read_rows("X", X, self.names, self._named)
        Z, z_columns, z_count = read_rows("Z", Z, self._random_names, bool(self.recipe.random))
        if count is not None and z_count not in (None, 1, count):
            raise InputError(f"X has {count} row{'s' * (count != 1)} and Z has {z_count}. They must match.")
        if count is None:
            count = max([z_count or 1, *map(np.size, at.values())])
        if count == 0:
            raise InputError("X has no rows.")
        headings = {heading for heading, _ in columns}
        columns += [column for column in dict(z_columns).items() if column[0] not in headings]
        source = Covariates(columns, count, self.variables, self.recipe.levels, at, self._no_data)
        self.recipe.refuse_doubt(source, at)
        Z = self._random_design(source, Z)
        if at.keys() - {self._by}:
            self._need_names(Z)
        if X is None and self.recipe.aliases:
            _refuse_inestimable(source.matrix(self.recipe.aliases, self._alias_names))
        rule = (
            self.recipe.offset if offset is None else Covariate(offset) if isinstance(offset, str) else None
        )
        return Rows(
            source.matrix(self.recipe.fixed, self.names, X),
            Z,
            source.matrix([rule], ["The offset"])[:, 0] if rule else _numbers("offset", offset, 0, source),
            _weights(weights, source),
            self._groups(at.get(self._by), group, source),
            source=source,
            offset_rule=rule,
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
            return self._along(rows, rows.source, variable)
        if not isinstance(along, tuple | list) or len(along) != 2:
            raise InputError(f"Name the slope's variable, or give the pair (dX, dZ); got {along!r:.60}.")
        changes = []
        for name, change, array in zip("XZ", along, (rows.X, rows.Z), strict=True):
            change = matrix(f"d{name}", change, array.shape[1], f"column of {name}")
            if len(change) not in (1, len(rows)):
                raise InputError(f"d{name} has {len(change)} rows and X has {len(rows)}. They must match.")
            changes.append(np.broadcast_to(change, array.shape))
        return replace(rows, dX=changes[0], dZ=changes[1])

    def _along(self, rows: Rows, source: Covariates, variable: str) -> Rows:
        recipe = self.recipe
        recipe.refuse_doubt(source, [variable])
        _refuse_inestimable(source.derivatives(recipe.aliases, self._alias_names, variable))
        dX = source.derivatives(recipe.fixed, self.names, variable)
        dZ = source.derivatives(recipe.random, self._random_names, variable)
        d_offset = source.derivatives([rows.offset_rule or Constant(0)], ["The offset"], variable)
        if dX is None and dZ is None and d_offset is None:
            raise InputError(f"The mean does not change smoothly with {variable}. Take a contrast instead.")
        return replace(
            rows,
            dX=np.broadcast_to(0.0, rows.X.shape) if dX is None else dX,
            dZ=np.broadcast_to(0.0, rows.Z.shape) if dZ is None else dZ,
            d_offset=0.0 if d_offset is None else d_offset[:, 0],
        )

    def _random_design(self, source: Covariates, Z: FloatArray | None) -> FloatArray:
        size = self._effects.size
        if Z is None and not self.recipe.random:
            if self._needs_z:
                raise InputError("The model is more than one random intercept. Give Z, or give random_names.")
            Z = np.ones((1, 1))
        if Z is not None:
            Z = np.broadcast_to(Z, (source.count, size))
        Z = source.matrix(self.recipe.random, self._random_names, Z)
        if not self._effects.normal and (Z != 1).any():
            raise InputError("A law other than the normal describes a random intercept, so Z must be all 1.")
        return Z

    def _need_names(self, Z: FloatArray) -> None:
        if not (self._named and self.recipe.random) and (self._needs_z or (Z != 1).any()):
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


def _refuse_inestimable(aliases: FloatArray | None) -> None:
    if aliases is not None and (np.abs(aliases) > _ALIAS_TOLERANCE).any():
        raise InputError(
            "The fit cannot estimate this: it dropped columns that its own rows could not tell apart, and "
            "these rows depend on them. Refit without the collinear terms or empty cells."
        )


def _numbers(name: str, given: Any, default: float, source: Covariates) -> FloatArray:
    if isinstance(given, str):
        name, given = given, source.lookup(given)
    return numbers(name, default if given is None else given, source.count)


def _weights(given: Any, source: Covariates) -> FloatArray:
    weights = _numbers("weights", given, 1, source)
    if given is not None and (weights.min() < 0 or weights.max() == 0):
        raise InputError(f"weights must be 0 or more, and not all 0. The least is {weights.min():g}.")
    return weights
