"""Covariances of estimates under the sampling design, by sandwich or bootstrap."""

import math
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pandas as pd

from numeric.arrays import FloatArray
from numeric.confounding_analysis.data.sample import Sample
from numeric.confounding_analysis.fitting import diagnosis
from numeric.inference import Linearised
from numeric.progress import progress

_MOST_LOST = 0.1
_LEAST_CLUSTERS = 10
_LEAST_CLUSTERS_A_GROUP = 5


class Units:
    """What was drawn independently: clusters or else people, of whom a row stands for `size`.

    `name` is the column of the clusters.
    """

    def __init__(self, sample: Sample, name: Hashable) -> None:
        self.sample, self.name, self.size, self.stratum = sample, name, sample.count, sample.stratum
        if sample.cluster is not None:
            self.size = np.ones(sample.cluster.max() + 1)
            if sample.stratum is not None:
                self.stratum = np.zeros(len(self.size), np.intp)
                self.stratum[sample.cluster] = sample.stratum
        self.degrees_of_freedom = math.inf
        if self.stratum is not None and sample.drawn is not None:
            self.drawn, seen = sample.drawn, np.bincount(self.stratum, self.size, len(sample.drawn))
            self.unseen = self.drawn - seen  # They add nothing to any total, but do to its variance.
            self.degrees_of_freedom = int(seen.sum() - np.count_nonzero(seen))

    @cached_property
    def spanned(self) -> list[int]:
        """The number of clusters in which each level of the exposure occurs."""
        cluster, exposure = self.sample.cluster, self.sample.exposure
        if cluster is None:
            return []
        return [len(pd.unique(cluster[exposure.values == level])) for level in exposure.categories]

    def summary(self) -> dict[str, Any]:
        freedom = None if self.stratum is None else self.degrees_of_freedom
        return {"n": int(self.sample.count.sum()), "degrees_of_freedom": freedom}

    def too_few(self) -> str:
        """Return why the design gives no standard error, or nothing if it does."""
        if self.degrees_of_freedom < 1:
            return "No standard error or interval: the design has no degrees of freedom here."
        if self.sample.cluster is not None and self.stratum is None and len(self.size) < _LEAST_CLUSTERS:
            return (
                f"No standard error or interval: {self.name} has {len(self.size)} clusters, and "
                f"{_LEAST_CLUSTERS} are needed. If they are numbered within strata, name those in --strata."
            )
        return ""

    def too_few_in(self, levels: list[int]) -> str:
        """Return why it gives none for these levels of the exposure."""
        needed = min(_LEAST_CLUSTERS_A_GROUP, len(self.size))
        for level in levels if self.spanned else ():
            if self.spanned[level] < needed:
                return (
                    f"No standard error or interval: those{diagnosis.group(self.sample, level)} lie in "
                    f"{self.spanned[level]} of the clusters of {self.name}, and {needed} are needed."
                )
        return ""


class Variation(Protocol):
    def scores(self, key: Hashable, estimate: Linearised) -> FloatArray:
        """Return how an estimate varies, in the form that the other methods take."""

    def covariance(self, *scores: FloatArray) -> FloatArray: ...

    def notes(self, *scores: FloatArray) -> tuple[str, ...]: ...


class Sandwich:
    """Sums of products of the units' influences. Only strata bring centring and a small-sample factor."""

    def __init__(self, units: Units) -> None:
        self._units, self._root_size = units, np.sqrt(units.size)
        self._root_weight = units.sample.weight / np.sqrt(units.sample.count)

    def scores(self, key: Hashable, estimate: Linearised) -> FloatArray:
        units, sample = self._units, self._units.sample
        if sample.cluster is None:
            scores = self._root_weight * estimate.gradient
        else:
            scores = np.bincount(sample.cluster, sample.weight * estimate.gradient).astype(float)
        if units.stratum is None:
            return scores
        mean = np.bincount(units.stratum, scores * self._root_size, len(units.drawn)) / units.drawn
        factor = np.sqrt(units.drawn / (units.drawn - 1))
        seen = (scores - self._root_size * mean[units.stratum]) * factor[units.stratum]
        return np.concatenate([seen, np.sqrt(units.unseen) * mean * factor])

    def covariance(self, *scores: FloatArray) -> FloatArray:
        return np.array([[np.einsum("i,i", first, second) for second in scores] for first in scores])

    def notes(self, *scores: FloatArray) -> tuple[str, ...]:
        return ()


class Bootstrap:
    """The spread of the estimates over resamples of the units."""

    def __init__(
        self, units: Units, estimate: Callable[[Sample], Mapping[Hashable, float]], replicates: int, seed: int
    ) -> None:
        random, self._replicates = np.random.default_rng(seed), replicates
        self._draws: dict[Hashable, FloatArray] = {}
        for place in progress(range(replicates), "bootstrap"):
            if (draw := _resample(units, random)) is not None:
                for key, value in estimate(draw).items():
                    if key not in self._draws:
                        self._draws[key] = np.full(replicates, np.nan)
                    self._draws[key][place] = value

    def scores(self, key: Hashable, estimate: Linearised) -> FloatArray:
        return self._draws.get(key, np.full(self._replicates, np.nan))

    def covariance(self, *scores: FloatArray) -> FloatArray:
        usable = np.isfinite(scores).all(axis=0)
        if usable.sum() < (1 - _MOST_LOST) * self._replicates:
            return np.full((len(scores), len(scores)), np.nan)
        return np.atleast_2d(np.cov(np.array(scores)[:, usable]))

    def notes(self, *scores: FloatArray) -> tuple[str, ...]:
        if not (lost := self._replicates - np.isfinite(scores).all(axis=0).sum()):
            return ()
        result = "too many for a standard error" if np.isnan(self.covariance(*scores)).any() else "left out"
        return (f"Undetermined in {lost} of {self._replicates} resamples: {result}.",)


def _resample(units: Units, random: np.random.Generator) -> Sample | None:
    """Draw the units again. In a stratum, draw one fewer and scale them up, as Rao and Wu do."""
    sample, size = units.sample, units.size
    if units.stratum is None:
        times = random.multinomial(int(size.sum()), size / size.sum()).astype(float)
    else:
        times = np.zeros(len(size))
        for stratum, own in pd.Series(size).groupby(units.stratum).indices.items():
            drawn, chances = units.drawn[stratum], np.append(size[own], units.unseen[stratum])
            times[own] = random.multinomial(int(drawn) - 1, chances / drawn)[:-1] * drawn / (drawn - 1)
    count = times if sample.cluster is None else sample.count * times[sample.cluster]
    rows = np.flatnonzero(count)
    return sample.take(rows, count[rows]) if len(rows) else None
