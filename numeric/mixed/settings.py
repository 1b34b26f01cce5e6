"""The lines of a table: each group of rows, at each combination of chosen values."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from numeric.errors import InputError
from numeric.listing import listed
from numeric.mixed.model import MixedModel
from numeric.mixed.rows import Rows
from numeric.tables.cells import position, tidy
from numeric.tables.columns import Spellings, cell_error, find_column

MOST_SETTINGS = 200


@dataclass(frozen=True)
class TableSetting:
    """The rows in `members` make up `group`, and have the values `at`. `labels` tell it from the others."""

    at: dict[str, Any]
    group: dict[str, str]
    members: Any
    labels: dict[str, str]

    def where(self, at: Mapping[str, Any], varied: str = "") -> str:
        """Return the end of a title: the values in `at` that no label gives."""
        held = [f"{name} = {value}" for name, value in at.items() if name not in (varied, *self.labels)]
        return f" at {', '.join(held)}" if held else ""


class Population:
    """The rows of `data`, or else the model's fitted rows, with their weights and offset."""

    def __init__(self, model: MixedModel, data: Any = None, weights: Any = None, offset: Any = None) -> None:
        self.model, self.data = model, data if data is None else pd.DataFrame(data)
        self.warnings = model.warnings
        self._weights, self._offset = weights, offset

    def complete(self) -> "Population":
        """Leave out the rows of the data that lack a value which the model needs, and say how many."""
        names = [*self.model.design.variables, self._weights, self._offset]
        columns = [self.column(name) for name in names if isinstance(name, str)]
        lacking = np.zeros(len(self._frame), np.bool_)
        for column in columns:
            lacking |= False if column is None else Spellings.of(column).codes < 0
        result = Population(self.model, self._frame[~lacking], self._weights, self._offset)
        if lacking.any():
            result.warnings += (f"{lacking.sum():,} of {len(lacking):,} rows lack a value and are left out.",)
        return result

    def rows(self, at: Mapping[str, Any]) -> Rows:
        return self.model.rows(self.data, weights=self._weights, offset=self._offset, at=at)

    def settings(self, at: Mapping[str, Sequence[Any]], by: Sequence[str]) -> list[TableSetting]:
        values: dict[str, list[Any]] = {}
        for name, given in at.items():
            own = values.setdefault(self.model.design.variable(name), [])
            own += [value for value in dict.fromkeys(given) if value not in own]
        groups = self._groups(by)
        if not 0 < (count := len(groups) * math.prod(map(len, values.values()))) <= MOST_SETTINGS:
            raise InputError(
                f"A table has 1 to {MOST_SETTINGS} groups and values, and this would have {count}."
            )
        result = []
        for (group, members), chosen in itertools.product(groups, itertools.product(*values.values())):
            own_at = dict(zip(values, chosen, strict=True))
            several = {name: tidy(value) for name, value in own_at.items() if len(values[name]) > 1}
            labels = {f"{name} group" if name in several else name: level for name, level in group.items()}
            result.append(TableSetting(own_at, group, members, labels | several))
        return result

    def column(self, name: str) -> pd.Series | None:
        """Return a column as the rows have it, whatever it is set to, or None."""
        frame = self._frame
        return find_column(frame, name) if position(name, list(frame.columns)) is not None else None

    def covariates(self, at: Mapping[str, Any], count: int) -> pd.DataFrame:
        """Return the model's variables in each row, or else the columns of X that stand in for them."""
        design = self.model.design
        found = {name: at.get(name, self.column(name)) for name in design.variables}
        for name, column in zip(design.names, design.recipe.fixed, strict=True):
            if any(found[variable] is None for variable in column.variables):
                found.setdefault(name, self.column(name))
        known = {name: values for name, values in found.items() if values is not None}
        return pd.DataFrame(known, self.numbers(count))

    def numbers(self, count: int) -> pd.Index:
        """Return the numbers by which the `count` rows are known."""
        return self._frame.index if self.has_rows else pd.RangeIndex(1, count + 1)

    @property
    def has_rows(self) -> bool:
        return self.data is not None or bool(self.model.design.fitted)

    def weighting(self, rows: Rows) -> str:
        """Say which weights the averages over the rows use."""
        if isinstance(self._weights, str):
            return f"the column {self._weights}"
        if np.ptp(rows.weights):
            return "the fit's trials or prior weights" if self._weights is None else "as given"
        unused = self.model.design.fitted and np.ptp(self.model.rows().weights)
        return "equal, not the fit's own" if unused else "equal"

    @cached_property
    def _frame(self) -> pd.DataFrame:
        return self.model.fitted_rows() if self.data is None else self.data

    def _groups(self, by: Sequence[str]) -> list[tuple[dict[str, str], Any]]:
        if not by:
            return [({}, slice(None))]
        if not self.has_rows:
            raise InputError(f"There are no rows to group by {by[0]}. Give data, or set it to each value.")
        frame = pd.DataFrame({column.name: column for column in map(self._grouping, by)})
        grouped = frame.groupby(list(frame), observed=True)
        if grouped.ngroups > MOST_SETTINGS:
            raise InputError(f"A table has at most {MOST_SETTINGS} groups, and these make {grouped.ngroups}.")
        return [(dict(zip(frame, key, strict=True)), members.index.to_numpy()) for key, members in grouped]

    def _grouping(self, name: str) -> pd.Series:
        """Return a column as categories: in the order of the model's levels, of size, or else of the rows."""
        if self.data is None and self.column(name) is None:
            raise InputError(
                f"The fitted rows hold only {listed(self._frame.columns)}. To group by {name!r}, give "
                "the data file too."
            )
        column = find_column(self._frame, name)
        spellings = Spellings.of(column if column.dtype.kind not in "iuf" else column.astype("category"))
        if (spellings.codes < 0).any():
            raise cell_error(column, spellings.codes < 0, "belongs to no group.")
        levels = self.model.design.choices(str(column.name)) or []
        order = sorted(spellings.texts, key=lambda text: position(text, levels) or 0)
        groups = pd.Categorical.from_codes(spellings.codes, spellings.texts)
        return pd.Series(groups.reorder_categories(order), name=str(column.name))
