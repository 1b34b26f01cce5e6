"""The people analysed, with equal rows merged into counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from numeric.arrays import FloatArray
from numeric.confounding_analysis.data.variables import Codes, Rows, Variable

_PROBE_ROWS = 4096
_MOSTLY_DISTINCT = 0.9


@dataclass(frozen=True)
class Sample:
    """Each row stands for `count` people, each of sampling weight `sampling`."""

    outcome: Variable
    exposures: list[Variable]
    confounders: list[Variable]
    concomitants: list[Variable]
    by: Variable | None
    count: FloatArray
    sampling: FloatArray | None
    cluster: Codes | None
    stratum: Codes | None
    # The clusters, or else people, that the survey drew in each stratum, including those not analysed.
    drawn: FloatArray | None

    @cached_property
    def weight(self) -> FloatArray:
        """Each row's share of the population; they sum to 1."""
        weight = self.count if self.sampling is None else self.count * (self.sampling / self.sampling.max())
        return weight / weight.sum()

    @property
    def exposure(self) -> Variable:
        """The exposure whose levels are being compared."""
        return self.exposures[0]

    @property
    def kept(self) -> list[Variable]:
        """What even the unadjusted estimates are adjusted for."""
        return self.exposures[1:] + self.concomitants

    @property
    def groups(self) -> dict[str, list[Variable]]:
        """The members of each group. A confounder in no group is a group of its own."""
        groups: dict[str, list[Variable]] = {}
        for variable in self.confounders:
            groups.setdefault(variable.group or variable.name, []).append(variable)
        return groups

    def turns(self) -> list["Sample"]:
        """Return the sample with each exposure first in turn."""
        every = self.exposures
        others = [[own, *(other for other in every if other is not own)] for own in every[1:]]
        return [self, *(replace(self, exposures=exposures) for exposures in others)]

    def take(self, rows: Rows, count: FloatArray) -> "Sample":
        return Sample(
            self.outcome.take(rows),
            [variable.take(rows) for variable in self.exposures],
            [variable.take(rows) for variable in self.confounders],
            [variable.take(rows) for variable in self.concomitants],
            self.by and self.by.take(rows),
            count,
            None if self.sampling is None else self.sampling[rows],
            None if self.cluster is None else pd.factorize(self.cluster[rows])[0],
            None if self.stratum is None else self.stratum[rows],
            self.drawn,
        )

    def subgroups(self) -> dict[str | None, "Sample"]:
        if self.by is None:
            return {None: self}
        codes, labels = self.by.levels()
        rows = (np.flatnonzero(codes == code) for code in range(len(labels)))
        return {label: self.take(own, self.count[own]) for label, own in zip(labels, rows, strict=True)}

    def without_constants(self) -> tuple["Sample", list[str]]:
        """Drop empty levels of covariates, and covariates with one value, with a note for each of those."""
        constant = [v.name for v in self.confounders + self.concomitants if v.values.min() == v.values.max()]
        confounders, concomitants = (
            [v.as_levels() if v.labels else v for v in variables if v.name not in constant]
            for variables in (self.confounders, self.concomitants)
        )
        notes = [f"{name} has one value only, and is left out." for name in constant]
        return replace(self, confounders=confounders, concomitants=concomitants), notes

    def merged(self) -> "Sample":
        """Return the same people with one row for each pattern, where patterns repeat often."""
        variables = [self.outcome, *self.exposures, *self.confounders, *self.concomitants, self.by]
        columns: list[np.ndarray] = [variable.values for variable in variables if variable]
        columns += [column for column in (self.sampling, self.cluster, self.stratum) if column is not None]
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
