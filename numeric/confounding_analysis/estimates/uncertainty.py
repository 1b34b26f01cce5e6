"""Covariances of estimates under the sampling design, by sandwich or bootstrap."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import pandas as pd

from numeric.arrays import FloatArray
from numeric.confounding_analysis.data.sample import Sample
from numeric.confounding_analysis.fitting import diagnosis
from numeric.inference import Linearised
from numeric.progress import progress

Spread = tuple[FloatArray, tuple[str, ...]]  # The covariance of some estimates, and notes on it.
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


class Sandwich:
    """Sums of products of the units' influences. Only strata bring centring and a small-sample factor."""

    def __init__(self, units: Units) -> None:
        self._units, self._root_size = units, np.sqrt(units.size)
        self._root_weight = units.sample.weight / np.sqrt(units.sample.count)

    def spread(self, estimates: Mapping[Hashable, Linearised]) -> Spread:
        scores = [self._scores(estimate.gradient) for estimate in estimates.values()]
        covariance = np.empty((len(scores), len(scores)))
        for i, j in combinations_with_replacement(range(len(scores)), 2):
            covariance[i, j] = covariance[j, i] = np.einsum("i,i", scores[i], scores[j])
        return covariance, ()

    def _scores(self, gradient: FloatArray) -> FloatArray:
        units, sample = self._units, self._units.sample
        if sample.cluster is None:
            scores = self._root_weight * gradient
        else:
            scores = np.bincount(sample.cluster, sample.weight * gradient).astype(float)
        if units.stratum is None:
            return scores
        mean = np.bincount(units.stratum, scores * self._root_size, len(units.drawn)) / units.drawn
        factor = np.sqrt(units.drawn / (units.drawn - 1))
        seen = (scores - self._root_size * mean[units.stratum]) * factor[units.stratum]
        return np.concatenate([seen, np.sqrt(units.unseen) * mean * factor])


class Bootstrap:
    """The spread of the estimates over resamples of the units."""

    def __init__(
        self, units: Units, estimate: Callable[[Sample], Mapping[Hashable, float]], replicates: int, seed: int
    ) -> None:
        random = np.random.default_rng(seed)
        self._draws = defaultdict[Hashable, FloatArray](lambda: np.full(replicates, np.nan))
        for place in progress(range(replicates), "bootstrap"):
            if (draw := _resample(units, random)) is not None:
                for key, value in estimate(draw).items():
                    self._draws[key][place] = value

    def spread(self, estimates: Mapping[Hashable, Linearised]) -> Spread:
        draws = np.array([self._draws[key] for key in estimates])
        usable = np.isfinite(draws).all(axis=0)
        lost = f"Undetermined in {np.sum(~usable)} of {len(usable)} resamples"
        if usable.sum() < (1 - _MOST_LOST) * len(usable):
            return np.full((len(draws), len(draws)), np.nan), (f"{lost}: too many for a standard error.",)
        return np.atleast_2d(np.cov(draws[:, usable])), () if usable.all() else (f"{lost}: left out.",)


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
