"""What `derive average` can ask, and the answers for one group of rows at one set of values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from numeric.errors import InputError
from numeric.mixed.clustering import RATIOS
from numeric.mixed.estimator import Estimator
from numeric.mixed.results import ESTIMANDS
from numeric.mixed.rows import Rows
from numeric.mixed.settings import Population, TableSetting
from numeric.mixed.summary import EstimateSet


@dataclass(frozen=True)
class Questions:
    """A contrast is a variable and the values to compare with the first of them; with none, its levels."""

    contrasts: Sequence[tuple[str, Sequence[str]]] = ()
    against: int | None = None
    slopes: Sequence[str] = ()
    coefficients: bool = False
    icc: bool = False
    confidence: float = 0.95


class Answers:
    def __init__(self, population: Population, setting: TableSetting, asked: Questions) -> None:
        self._population, self.setting, self._confidence = population, setting, asked.confidence
        self._model = model = population.model
        self._estimators = [model.estimator(estimand, asked.confidence) for estimand in ESTIMANDS]
        comparisons = [pair for name, values in asked.contrasts for pair in self._comparisons(name, values)]
        # With no rows at all, a compared variable has no value of its own: its means are at the first.
        firsts = {} if population.has_rows else {variable: first for variable, first, _ in comparisons}
        self.at = firsts | setting.at
        self.everyone = population.rows(self.at)
        self.rows = self.everyone[setting.members]

        self.where = setting.where(self.at)
        means = {"mean": [estimator.mean(self.rows) for estimator in self._estimators]}
        self.means = EstimateSet(f"Means{self.where}", means, {"mean": "mean"}, by_row=not asked.slopes)
        self.contrasts = [self._contrast(*comparison) for comparison in comparisons]
        if asked.against is not None:
            self.contrasts.append(self._against(asked.against))
        self.slopes = list(map(self._slope, asked.slopes))
        self.clustering = [self._clustering()] if asked.icc else []
        self.coefficients = None
        if asked.coefficients:
            self.coefficients = model.marginal_coefficients(self.rows, confidence=asked.confidence)

    @property
    def summaries(self) -> list[EstimateSet]:
        return [self.means, *self.contrasts, *self.slopes, *self.clustering]

    @cached_property
    def covariates(self) -> pd.DataFrame:
        """The rows' own values, under their numbers."""
        return self._population.covariates(self.at, len(self.everyone)).iloc[self.setting.members]

    def _comparisons(self, name: str, values: Sequence[str]) -> list[tuple[str, str, str]]:
        variable = self._model.design.variable(name)
        first, *others = values or self._model.design.choices(variable) or self._zero_and_one(variable)
        return [(variable, first, other) for other in others]

    def _zero_and_one(self, variable: str) -> list[str]:
        column = self._population.column(variable)
        codes = list(np.unique(column)) if column is not None and column.dtype.kind in "iuf" else []
        if len(codes) == 2 and codes != [0, 1]:
            raise InputError(
                f"{variable} takes the values {codes[0]:g} and {codes[1]:g}, not 0 and 1. "
                f"Name those to compare, the reference first: --contrast {variable}=A,B."
            )
        return ["0", "1"]

    def _contrast(self, variable: str, first: str, second: str) -> EstimateSet:
        before, after = (
            self._population.rows(self.at | {variable: value})[self.setting.members]
            for value in (first, second)
        )
        title = f"{variable}: {second} against {first}{self.setting.where(self.at, variable)}"
        summary = self._compared(title, before, after, self._estimators)
        return replace(
            summary, captions={"mean0": f"mean at {first}", "mean1": f"mean at {second}", **summary.captions}
        )

    def _against(self, row: int) -> EstimateSet:
        numbers = list(self._population.numbers(len(self.everyone)))
        if row not in numbers:
            raise InputError(f"There is no row {row}. They run from {numbers[0]} to {numbers[-1]}.")
        reference = self.everyone[numbers.index(row)]
        title, by_row = (
            f"Each row against row {row}{self.where}",
            [own for own in self._estimators if not own.pools],
        )
        return replace(self._compared(title, reference, self.rows, by_row), by_row=True)

    def _compared(self, title: str, first: Rows, second: Rows, estimators: list[Estimator]) -> EstimateSet:
        link = self._model.link
        found = {own.estimand: own.contrast(first, second) for own in estimators}
        each = [c.measures() | {"mean0": c.means[0], "mean1": c.means[1]} for c in found.values()]
        if link.is_probability:
            captions = {"odds_ratio": "odds ratio", "risk_ratio": "risk ratio"}
        else:
            captions = {"risk_ratio": RATIOS.get(link, "ratio")}
        captions |= {"difference": "difference", "link_scale": "link scale"}
        quantities = {name: [one[name] for one in each] for name in each[0]}
        return EstimateSet(title, quantities, captions, {name: c for name, c in found.items() if c.note})

    def _slope(self, variable: str) -> EstimateSet:
        rows = self._model.design.varying(self.everyone, variable)[self.setting.members]
        slopes = {
            f"{scale}_scale": [estimator.slope(rows, scale) for estimator in self._estimators]
            for scale in ("link", "response")
        }
        held = rows.offset.any() and not np.any(rows.d_offset) and self._model.design.recipe.offset is None
        captions = {name: name.replace("_", " ") for name in slopes}
        remarks = ["The offset is held fixed."] if held else []
        return EstimateSet(f"Slope along {variable}{self.where}", slopes, captions, remarks=remarks)

    def _clustering(self) -> EstimateSet:
        found = self._model.clustering(self.rows, confidence=self._confidence).measures()
        known = self._model.uncertainty.covers_variances
        remarks = [] if known else ["Intervals for these need the uncertainty of the variances (joint_cov)."]
        if "latent_icc" not in found:
            remarks.append(f"No ICC is given under the {self._model.link.name} link.")
        return EstimateSet(
            f"Clustering{self.where}",
            {name: [estimate] for name, estimate in found.items()},
            {name: estimate.quantity for name, estimate in found.items()},
            remarks=remarks,
        )
