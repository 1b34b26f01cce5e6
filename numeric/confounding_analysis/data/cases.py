"""The complete cases of a frame, and the survey design that they were drawn under."""

from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from numeric.arrays import FloatArray
from numeric.confounding_analysis.data.levels import Coding
from numeric.confounding_analysis.data.roles import Roles
from numeric.confounding_analysis.data.sample import Sample, patterns
from numeric.confounding_analysis.data.variables import Rows, Variable, read_variable
from numeric.errors import InputError
from numeric.listing import listed
from numeric.tables.codes import Recoding, holds
from numeric.tables.columns import cell_error, find_column, finite_numbers
from numeric.tables.rows import TOTAL

_LARGEST_COUNT = 1e12
_COUNT_ROUNDING = 1e-9
_MOST_SUBGROUPS = 100


class Cases(NamedTuple):
    """The sample in the frame's `rows`, how many were `dropped` for a missing value, and notes."""

    sample: Sample
    rows: Rows | slice
    dropped: int
    notes: list[str]


def complete_cases(frame: pd.DataFrame, roles: Roles, recoding: Recoding, coding: Coding) -> Cases:
    categorical, owners, notes = roles.check(frame, recoding.numeric), roles.owners(frame), []

    def read(name: Hashable, may_be_pair: bool = False) -> Variable:
        column = recoding.applied(find_column(frame, name))
        return read_variable(column, categorical=column.name in categorical, may_be_pair=may_be_pair)

    def design_column(name: Hashable) -> pd.Series:
        """A code for "refused" is an ordinary count, weight or cluster number, unless its column is named."""
        column = recoding.applied(find_column(frame, name), only_if_named=True)
        if None in recoding.missing and holds(column, recoding.missing[None]).any():
            notes.append(f"Missing codes are ordinary values in {name}, unless given as {name}=CODES.")
        return column

    def identifiers(name: Hashable | None) -> Variable | None:
        if name is None:
            return None
        column = design_column(name)
        return read_variable(column, categorical=column.dtype.kind != "f")

    if coding.outcome_levels:
        categorical.append(find_column(frame, roles.outcome).name)
    outcome, exposures = read(roles.outcome, True), [read(name, True) for name in roles.exposures]
    confounders, concomitants = list(map(read, roles.confounders)), list(map(read, roles.concomitants))
    by = None if roles.by is None else read(roles.by, True)
    count = None if roles.count is None else _sizes(design_column(roles.count), whole=True)
    sampling = None if roles.weights is None else _sizes(design_column(roles.weights), whole=False)
    cluster, stratum = identifiers(roles.cluster), identifiers(roles.strata)
    modelled = [v for v in (outcome, *exposures, *confounders, *concomitants, by) if v]
    if count:
        _refuse_margins(modelled, count)
    used = modelled + [v for v in (count, sampling, cluster, stratum) if v]

    notes += [
        f"In {v.name}, read as other spellings of its labels: {listed(v.merged)}." for v in used if v.merged
    ]
    complete, dropped = _complete(used, count, sampling, notes)

    rows = slice(None) if complete.all() else np.flatnonzero(complete)
    index, counts = frame.index[rows], count.values if count else np.ones(len(frame))
    if by and (subgroups := len(pd.unique(by.values[rows]))) > _MOST_SUBGROUPS:
        raise InputError(f"There may be {_MOST_SUBGROUPS} subgroups, and {by.name} has {subgroups:,} values.")
    strata, drawn = _strata(stratum, cluster, counts, complete) if stratum else (None, None)
    exposures = coding.exposures([v.take(rows) for v in exposures], list(map(str, recoding.numeric)), index)
    sample = Sample(
        coding.outcome(outcome.take(rows), index),
        exposures,
        [replace(v.take(rows), group=owners.get(v.name)) for v in confounders],
        [variable.take(rows) for variable in concomitants],
        by and by.take(rows),
        counts[rows],
        sampling.values[rows] if sampling else None,
        patterns([v.values[rows] for v in (stratum, cluster) if v])[0] if cluster else None,
        strata,
        drawn,
    )
    return Cases(sample, rows, dropped, notes)


def _complete(
    used: list[Variable], count: Variable | None, sampling: Variable | None, notes: list[str]
) -> tuple[np.ndarray, int]:
    """Mark the rows that hold people and lack no value. Count those dropped, and add a note on them."""
    peopled = np.ones(len(used[0].values), bool)
    for sizes in filter(None, (count, sampling)):
        peopled &= sizes.values != 0
    complete, gaps = peopled.copy(), []
    for variable in used:
        if (missing := np.isnan(variable.values) & peopled).any():
            complete &= ~missing
            gaps.append(f"{variable.name} in {missing.sum():,}")
    if not complete.any():
        raise InputError("No row can be used" + (f". Missing: {', '.join(gaps)}." if gaps else "."))
    if dropped := int(peopled.sum() - complete.sum()):
        people = f" ({np.nansum(count.values[peopled & ~complete]):,.0f} people)" if count else ""
        rows = "1 row" if dropped == 1 else f"{dropped:,} rows"
        notes.append(f"Dropped {rows}{people} for a missing value: {', '.join(gaps)}.")
    return complete, dropped


def _strata(
    stratum: Variable, cluster: Variable | None, count: FloatArray, complete: np.ndarray
) -> tuple[np.ndarray, FloatArray]:
    """Return the stratum of each complete row, and the number of units drawn in each stratum.

    Incomplete rows count too: those analysed are a domain of the survey.
    """
    known = (count > 0) & np.isin(stratum.values, pd.unique(stratum.values[complete]))
    if cluster:
        known &= ~np.isnan(cluster.values)
    codes, labels = stratum.take(np.flatnonzero(known)).levels()
    if cluster:
        drawn = np.bincount(codes[patterns([codes, cluster.values[known]])[1]])
    else:
        drawn = np.bincount(codes, count[known])
    if lonely := [label for label, size in zip(labels, drawn, strict=True) if size == 1]:
        unit = f"cluster of {cluster.name}" if cluster else "person"
        subject = f"Stratum {listed(lonely)}" if len(lonely) == 1 else f"Each of the strata {listed(lonely)}"
        raise InputError(
            f"{subject} of {stratum.name} has only one {unit}, so its variance cannot be estimated. Merge it "
            "with a similar stratum. To study a part of a survey, keep all its rows and use --by."
        )
    return codes[complete[known]], drawn.astype(float)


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
    sizes = finite_numbers(column)
    checks = {"is negative.": sizes < 0}
    if whole:
        fractional = "is not a whole number of people. Sampling weights have their own option, weights."
        checks[f"is past the largest count, {_LARGEST_COUNT:.0e}."] = sizes > _LARGEST_COUNT
        checks[fractional] = abs(sizes - sizes.round()) > _COUNT_ROUNDING
    for problem, faulty in checks.items():
        if faulty.any():
            raise cell_error(column, faulty, problem)
    return Variable(str(column.name), sizes.round() if whole else sizes)
