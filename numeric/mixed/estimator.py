"""Means, contrasts and slopes of checked rows under one estimand, with their intervals."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from numeric.arrays import FloatArray
from numeric.inference import IDENTITY, Linearised, Scale
from numeric.mixed import chunks, clustering, contrasts
from numeric.mixed.predictor import Averaged, Conditional, standardised_slope, times_density
from numeric.mixed.results import NUMBERS, Estimate
from numeric.mixed.rows import Rows
from numeric.mixed.tails import Tails
from numeric.mixed.uncertainty import Parameters, Uncertainty
from numeric.model.links import Link

Predictor = Conditional | Averaged


@dataclass(frozen=True)
class Estimator:
    """`b` holds the random effects of the conditional estimand, and is None for the others."""

    estimand: str
    b: FloatArray | None
    link: Link
    uncertainty: Uncertainty
    confidence: float
    warnings: tuple[str, ...]

    @property
    def pools(self) -> bool:
        """Whether all the rows give one estimate."""
        return self.estimand == "standardised"

    def mean(self, rows: Rows) -> Estimate:
        scales = {"mean": Scale(self.link.inverse, self.link.derivative)}
        return self._estimates(rows, scales, lambda part, at: [self._g(at, rows, part)])[0]

    def contrast(self, first: Rows, second: Rows) -> list[Estimate]:
        tails = Tails(self.link)

        def measures(part: slice, at: Parameters) -> list[Linearised]:
            return contrasts.measures(tails, self._g(at, first, part), self._g(at, second, part))

        return self._estimates(first, contrasts.scales(tails), measures)

    def slope(self, rows: Rows, scale: str) -> Estimate:
        def slopes(part: slice, at: Parameters) -> list[Linearised]:
            predictor = self._predictor(at)
            if self.pools:
                g, slope = standardised_slope(rows, predictor, Tails(self.link))
            else:
                g, slope = predictor.value(rows[part]), predictor.slope(rows[part])
            return [slope if scale == "link" else times_density(slope, self.link.derivative, g)]

        return self._estimates(rows, {f"slope on the {scale} scale": IDENTITY}, slopes)[0]

    def coefficients(self, rows: Rows, names: list[str]) -> Estimate:
        def fitted(_: slice, at: Parameters) -> list[Linearised]:
            return [chunks.regressed(rows, self._predictor(at).value, names)]

        return replace(self._estimates(rows, {"coefficients": IDENTITY}, fitted, len(names))[0], names=names)

    def clustering(self, rows: Rows, measures: Mapping[str, clustering.ClusteringMeasure]) -> list[Estimate]:
        def values(part: slice, at: Parameters) -> list[Linearised]:
            return [measure.of(Averaged(at, self.link), rows[part]) for measure in measures.values()]

        return self._estimates(rows, {name: measure.scale for name, measure in measures.items()}, values)

    def _predictor(self, at: Parameters) -> Predictor:
        return Averaged(at, self.link) if self.b is None else Conditional(at, self.b)

    def _g(self, at: Parameters, rows: Rows, part: slice) -> Linearised:
        value = self._predictor(at).value
        return chunks.averaged(rows, value, Tails(self.link).pooled) if self.pools else value(rows[part])

    def _estimates(
        self,
        rows: Rows,
        scales: dict[str, Scale],
        compute: Callable[[slice, Parameters], list[Linearised]],
        size: int | None = None,
    ) -> list[Estimate]:
        """Return one estimate for each scale: by row, or else `size` entries from all the rows at once."""
        size = 1 if self.pools else size
        parts = [slice(None)] if size else list(chunks.slices(rows, self.uncertainty.most_rows))
        table = np.empty((len(scales), len(NUMBERS), size or len(rows)))
        with np.errstate(all="ignore"):
            for part in parts:
                found = self.uncertainty.intervals(
                    partial(compute, part), [*scales.values()], self.confidence
                )
                for numbers, interval in zip(table, found, strict=True):
                    numbers[:, part] = interval

        @np.errstate(all="ignore")
        def deviations(index: int, scale: Scale) -> FloatArray:
            return np.hstack([self.uncertainty.deviations(partial(compute, p), index, scale) for p in parts])

        estimates = []
        for index, (quantity, scale) in enumerate(scales.items()):
            estimate, se, low, high = table[index, :, 0].tolist() if self.pools else table[index]
            about = self.estimand, quantity, self.confidence, self.uncertainty.label
            spread = partial(deviations, index, scale)
            estimates.append(Estimate(estimate, se, low, high, *about, None, self.warnings, spread))
        return estimates
