"""The complete cases of a frame, with equal rows merged into counts."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from numeric.adjustment.variables import Rows, Variable, as_binary, as_exposure, read_numbers, read_variable
from numeric.arrays import FloatArray
from numeric.errors import InputError
from numeric.listing import listed
from numeric.tables import find_column
from numeric.tables.codes import Recoding, holds
from numeric.tables.columns import Codes, cell_error, column_place
from numeric.tables.rows import TOTAL

_PROBE_ROWS = 4096
_MOSTLY_DISTINCT = 0.9
_LARGEST_COUNT = 1e12


@dataclass(frozen=True)
class Roles:
    """Which column plays which part."""

    outcome: Hashable
    exposure: Hashable
    confounders: Sequence[Hashable]
    concomitants: Sequence[Hashable]
    categorical: Sequence[Hashable]
    count: Hashable | None
    weights: Hashable | None
    cluster: Hashable | None
    outcome_level: Hashable | None
    exposure_level: Hashable | None


@dataclass(frozen=True)
class Sample:
    """Each row stands for `count` people, each of sampling weight `sampling`."""

    outcome: Variable
    exposure: Variable
    confounders: list[Variable]
    concomitants: list[Variable]
    count: FloatArray
    sampling: FloatArray | None
    cluster: Codes | None

    @cached_property
    def weight(self) -> FloatArray:
        """Each row's share of the population; they sum to 1."""
        weight = self.count if self.sampling is None else self.count * (self.sampling / self.sampling.max())
        return weight / weight.sum()

    @property
    def binary_exposure(self) -> bool:
        return self.exposure.labels is not None

    def take(self, rows: Rows, count: FloatArray) -> "Sample":
        return Sample(
            self.outcome.take(rows),
            self.exposure.take(rows),
            [variable.take(rows) for variable in self.confounders],
            [variable.take(rows) for variable in self.concomitants],
            count,
            None if self.sampling is None else self.sampling[rows],
            None if self.cluster is None else self.cluster[rows],
        )

    def merged(self) -> "Sample":
        """Return the same people with one row for each pattern, where patterns repeat often."""
        variables = [self.outcome, self.exposure, *self.confounders, *self.concomitants]
        columns: list[np.ndarray] = [variable.values for variable in variables]
        columns += [column for column in (self.sampling, self.cluster) if column is not None]
        step = 1 + len(self.count) // _PROBE_ROWS
        # Rows that differ almost never share a sum with unrelated factors.
        probe = sum(column[::step] / np.sqrt(np.pi + place) for place, column in enumerate(columns))
        if len(pd.unique(probe)) > _MOSTLY_DISTINCT * len(self.count[::step]):
            return self
        codes, examples = patterns(columns)
        return self.take(examples, np.bincount(codes, self.count).astype(float))


def patterns(columns: Sequence[np.ndarray]) -> tuple[Codes, Rows]:
    """Number the distinct rows of `columns`. Return each row's number, and one row for each number."""
    codes, size = np.zeros(len(columns[0]), np.intp), 1
    for column in columns:
        own, values = pd.factorize(column)
        if size * len(values) >= 2**62:
            codes, size = pd.factorize(codes)[0], len(codes)
        codes, size = codes * len(values) + own, size * len(values)
    codes, distinct = pd.factorize(codes)
    examples = np.empty(len(distinct), np.intp)
    examples[codes] = np.arange(len(codes))
    return codes, examples


def complete_cases(frame: pd.DataFrame, roles: Roles, recoding: Recoding) -> tuple[Sample, int, list[str]]:
    """Return the sample, the number of rows dropped for a missing value, and notes on the reading."""
    categorical = _check_roles(frame, roles, recoding.numeric)
    notes = []

    def read(name: Hashable, may_be_pair: bool = False) -> Variable:
        column = recoding.applied(find_column(frame, name))
        return read_variable(column, categorical=column.name in categorical, may_be_pair=may_be_pair)

    def design_column(name: Hashable) -> pd.Series:
        """A code for "refused" is an ordinary count, weight or cluster number, unless its column is named."""
        column = recoding.applied(find_column(frame, name), only_if_named=True)
        if None in recoding.missing and holds(column, recoding.missing[None]).any():
            notes.append(f"Missing codes are ordinary values in {name}, unless given as {name}=CODES.")
        return column

    outcome, exposure = read(roles.outcome, True), read(roles.exposure, True)
    confounders, concomitants = list(map(read, roles.confounders)), list(map(read, roles.concomitants))
    count = None if roles.count is None else _sizes(design_column(roles.count), whole=True)
    sampling = None if roles.weights is None else _sizes(design_column(roles.weights), whole=False)
    cluster = None
    if roles.cluster is not None:
        column = design_column(roles.cluster)
        cluster = read_variable(column, categorical=column.dtype.kind != "f")
    if count:
        _refuse_margins([outcome, exposure, *confounders, *concomitants], count)
    used = [v for v in (outcome, exposure, *confounders, *concomitants, count, sampling, cluster) if v]

    peopled = np.ones(len(frame), bool)
    for sizes in filter(None, (count, sampling)):
        peopled &= sizes.values != 0
    complete, gaps = peopled.copy(), []
    for variable in used:
        if (missing := np.isnan(variable.values) & peopled).any():
            complete &= ~missing
            gaps.append(f"{variable.name} in {missing.sum():,}")
    if not complete.any():
        raise InputError("No row can be used" + (f". Missing: {', '.join(gaps)}." if gaps else "."))
    notes += [
        f"In {v.name}, read as other spellings of its labels: {listed(v.merged)}." for v in used if v.merged
    ]
    if dropped := int(peopled.sum() - complete.sum()):
        people = f" ({np.nansum(count.values[peopled & ~complete]):,.0f} people)" if count else ""
        rows_text = "1 row" if dropped == 1 else f"{dropped:,} rows"
        notes.append(f"Dropped {rows_text}{people} for a missing value: {', '.join(gaps)}.")

    rows = slice(None) if complete.all() else np.flatnonzero(complete)
    index, numeric = frame.index[rows], find_column(frame, roles.exposure).name in recoding.numeric
    exposure = as_exposure(exposure.take(rows), roles.exposure_level, numeric, index)
    sample = Sample(
        as_binary(outcome.take(rows), "outcome", roles.outcome_level, index),
        exposure,
        [variable.take(rows) for variable in confounders],
        [variable.take(rows) for variable in concomitants],
        count.values[rows] if count else np.ones(len(index)),
        sampling.values[rows] if sampling else None,
        pd.factorize(cluster.values[rows])[0] if cluster else None,
    ).merged()

    def varying(variables: list[Variable]) -> list[Variable]:
        constant = [v.name for v in variables if v.values.min() == v.values.max()]
        notes.extend(f"{name} has one value only, and is left out." for name in constant)
        return [v.without_empty_levels() for v in variables if v.name not in constant]

    confounders, concomitants = varying(sample.confounders), varying(sample.concomitants)
    return replace(sample, confounders=confounders, concomitants=concomitants), dropped, notes


def _check_roles(frame: pd.DataFrame, roles: Roles, numeric: list[Hashable]) -> list[Hashable]:
    """Refuse a column in two roles. Return the frame's own names for the categorical columns."""
    modelled = [roles.outcome, roles.exposure, *roles.confounders, *roles.concomitants]
    sizes = [] if roles.count is None else [roles.count]
    names = [frame.columns[column_place(frame, name)] for name in modelled + sizes]
    for name in names:
        if list(map(str, names)).count(str(name)) > 1:
            raise InputError(f"Column {name!r} is named twice. A column can play one part only.")
    categorical = [frame.columns[column_place(frame, name)] for name in roles.categorical]
    for name in categorical:
        if name not in names[: len(modelled)]:
            raise InputError(f"{name!r} is listed as categorical, but it is in no model.")
        if name in numeric:
            raise InputError(f"{name!r} is listed as both categorical and numeric. Choose one.")
    return categorical


def _refuse_margins(variables: list[Variable], count: Variable) -> None:
    """Refuse a level called Total whose rows count everyone a second time."""
    for variable in variables:
        for place, label in enumerate(variable.labels or ()):
            if TOTAL.fullmatch(label):
                inside = np.nansum(count.values[variable.values == place])
                if 0 < 2 * inside == np.nansum(count.values[~np.isnan(variable.values)]):
                    raise InputError(
                        f"The rows with {variable.name} = {label} add up the others. "
                        f"Leave them out with --missing {variable.name}={label}."
                    )


def _sizes(column: pd.Series, whole: bool) -> Variable:
    sizes = read_numbers(column)
    checks = [(sizes.values < 0, "is negative.")]
    if whole:
        checks += [
            (sizes.values > _LARGEST_COUNT, f"is past the largest count, {_LARGEST_COUNT:.0e}."),
            (
                abs(sizes.values - sizes.values.round()) > 1e-9,
                "is not a whole number of people. Sampling weights have their own option, weights.",
            ),
        ]
    for faulty, problem in checks:
        if faulty.any():
            raise cell_error(column, faulty, problem)
    return replace(sizes, values=sizes.values.round()) if whole else sizes
