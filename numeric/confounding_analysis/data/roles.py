"""Which column plays which part."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from numeric.errors import InputError
from numeric.tables.codes import as_list
from numeric.tables.columns import column_name


@dataclass(frozen=True)
class Roles:
    """`groups` maps names to confounders that share one part of the confounding, as age and its square do."""

    outcome: Hashable
    exposures: Sequence[Hashable]
    confounders: Sequence[Hashable]
    concomitants: Sequence[Hashable]
    categorical: Sequence[Hashable]
    by: Hashable | None
    count: Hashable | None
    weights: Hashable | None
    cluster: Hashable | None
    strata: Hashable | None
    groups: Any

    def check(self, frame: pd.DataFrame, numeric: list[Hashable]) -> list[Hashable]:
        """Refuse a column in two roles. Return the frame's own names for the categorical columns."""
        if not self.exposures:
            raise InputError("Name at least one exposure.")
        given = [self.outcome, *self.exposures, *self.confounders, *self.concomitants]
        modelled = [column_name(frame, name) for name in given + ([] if self.by is None else [self.by])]
        names = modelled + ([] if self.count is None else [column_name(frame, self.count)])
        for name in names:
            if list(map(str, names)).count(str(name)) > 1:
                raise InputError(f"Column {name!r} is named twice. A column can play one part only.")
        categorical = [column_name(frame, name) for name in self.categorical]
        for name in categorical:
            if name not in modelled:
                raise InputError(f"{name!r} is listed as categorical, but it is in no model.")
            if name in numeric:
                raise InputError(f"{name!r} is listed as both categorical and numeric. Choose one.")
        return categorical

    def owners(self, frame: pd.DataFrame) -> dict[str, str]:
        """Return the name of the group of each confounder that is in one."""
        if not isinstance(groups := {} if self.groups is None else self.groups, Mapping):
            raise InputError(
                f"groups maps names to columns, as in {{'age': ['age', 'age2']}}, got {groups!r:.60}."
            )
        known, owners = {str(column_name(frame, name)) for name in self.confounders}, {}
        for group, members in groups.items():
            for member in (str(column_name(frame, name)) for name in as_list(members)):
                if member not in known:
                    raise InputError(
                        f"{member!r} is in the group {group!r}, so list it in --confounders too."
                    )
                if member in owners:
                    raise InputError(f"{member!r} is grouped twice. A column can be in one group only.")
                owners[member] = str(group)
        if taken := (known - set(owners)) & set(owners.values()):
            raise InputError(f"{min(taken)!r} names a group and a confounder outside it. Rename the group.")
        return owners
