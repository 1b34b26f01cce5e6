"""Covariances of estimates, by sandwich or bootstrap."""

from collections.abc import Callable, Mapping

import numpy as np

from numeric.adjustment.sample import Sample
from numeric.arrays import FloatArray
from numeric.inference import Linearised
from numeric.progress import progress

Estimates = Mapping[str, Linearised]
_MOST_LOST = 0.1


class Sandwich:
    """Sums of products of influences, over people or over clusters. No small-sample factor."""

    def __init__(self, sample: Sample, estimates: Estimates) -> None:
        self._sample, self._estimates = sample, estimates
        self._root_weight = sample.weight / np.sqrt(sample.count)

    def _scores(self, influence: FloatArray) -> FloatArray:
        if self._sample.cluster is None:
            return self._root_weight * influence
        return np.bincount(self._sample.cluster, self._sample.weight * influence).astype(float)

    def covariance(self, *names: str) -> FloatArray:
        scores = [self._scores(self._estimates[name].gradient) for name in names]
        return np.array([[np.einsum("i,i", first, second) for second in scores] for first in scores])

    def notes(self, *names: str) -> tuple[str, ...]:
        return ()


class Bootstrap:
    """The spread of the estimates over resamples of people, or of whole clusters."""

    def __init__(self, sample: Sample, estimate: Callable[[Sample], Estimates], replicates: int, seed: int):
        random = np.random.default_rng(seed)
        self._draws = [
            {name: found.value for name, found in estimate(_resample(sample, random)).items()}
            for _ in progress(range(replicates), "bootstrap")
        ]

    def _usable(self, names: tuple[str, ...]) -> FloatArray:
        draws = np.array([[draw[name] for name in names] for draw in self._draws])
        return draws[np.isfinite(draws).all(axis=1)]

    def covariance(self, *names: str) -> FloatArray:
        usable = self._usable(names)
        if len(usable) < (1 - _MOST_LOST) * len(self._draws):
            return np.full((len(names), len(names)), np.nan)
        return np.atleast_2d(np.cov(usable.T))

    def notes(self, *names: str) -> tuple[str, ...]:
        if not (lost := len(self._draws) - len(self._usable(names))):
            return ()
        result = "too many for a standard error" if np.isnan(self.covariance(*names)).any() else "left out"
        return (f"Undetermined in {lost} of {len(self._draws)} resamples: {result}.",)


def _resample(sample: Sample, random: np.random.Generator) -> Sample:
    if sample.cluster is None:
        count = random.multinomial(int(sample.count.sum()), sample.count / sample.count.sum()).astype(float)
    else:
        clusters = sample.cluster.max() + 1
        count = sample.count * random.multinomial(clusters, np.full(clusters, 1 / clusters))[sample.cluster]
    rows = np.flatnonzero(count)
    return sample.take(rows, count[rows])
