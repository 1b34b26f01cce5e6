"""Confounders that share one part of the confounding, such as age and its square."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import pandas as pd

from numeric.confounding_analysis.data.variables import Variable
from numeric.errors import InputError
from numeric.tables.codes import as_list
from numeric.tables.columns import column_name


def read_groups(frame: pd.DataFrame, groups: Any, confounders: Sequence[Hashable]) -> dict[str, str]:
    """Return the name of the group of each confounder that is in one."""
    if groups is None:
        return {}
    if not isinstance(groups, Mapping):
        raise InputError(
            f"groups maps names to columns, as in {{'age': ['age', 'age2']}}, got {groups!r:.60}."
        )
    known, owners = {str(column_name(frame, name)) for name in confounders}, {}
    for group, members in groups.items():
        for member in (str(column_name(frame, name)) for name in as_list(members)):
            if member not in known:
                raise InputError(f"{member!r} is in the group {group!r}, so list it in --confounders too.")
            if member in owners:
                raise InputError(f"{member!r} is grouped twice. A column can be in one group only.")
            owners[member] = str(group)
    if taken := (known - set(owners)) & set(owners.values()):
        raise InputError(f"{min(taken)!r} names a group and a confounder outside it. Rename the group.")
    return owners


def grouped(confounders: list[Variable], owners: Mapping[str, str]) -> dict[str, list[Variable]]:
    """Return the members of each group. A confounder in no group is a group of its own."""
    groups: dict[str, list[Variable]] = {}
    for variable in confounders:
        groups.setdefault(owners.get(variable.name, variable.name), []).append(variable)
    return groups
