"""Means, contrasts and slopes of checked rows under one estimand, with their intervals."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from numeric.inference import IDENTITY, Linearised, Scale
from numeric.mixed import chunks, contrasts
from numeric.mixed.predictor import Averaged, Conditional, standardised_slope, times_density
from numeric.mixed.results import NUMBERS, Estimate
from numeric.mixed.rows import Rows
from numeric.mixed.tails import Tails
from numeric.mixed.uncertainty import Uncertainty
from numeric.model.links import Link


@dataclass(frozen=True)
class Estimator:
    estimand: str
    predictor: Conditional | Averaged
    link: Link
    uncertainty: Uncertainty
    confidence: float

    @property
    def pools(self) -> bool:
        """Whether all the rows give one estimate."""
        return self.estimand == "standardised"

    def mean(self, rows: Rows) -> Estimate:
        scales = {"mean": Scale(self.link.inverse, self.link.derivative)}
        return self._estimates(rows, scales, lambda part: [self._g(rows, part)])[0]

    def contrast(self, first: Rows, second: Rows) -> list[Estimate]:
        tails = Tails(self.link)

        def measures(part: slice) -> list[Linearised]:
            return contrasts.measures(tails, self._g(first, part), self._g(second, part))

        return self._estimates(first, contrasts.scales(tails), measures)

    def slope(self, rows: Rows, scale: str) -> Estimate:
        def slopes(part: slice) -> list[Linearised]:
            if self.pools:
                g, slope = standardised_slope(rows, self.predictor, Tails(self.link))
            else:
                g, slope = self.predictor.value(rows[part]), self.predictor.slope(rows[part])
            return [slope if scale == "link" else times_density(slope, self.link.derivative, g)]

        return self._estimates(rows, {f"slope on the {scale} scale": IDENTITY}, slopes)[0]

    def coefficients(self, rows: Rows, names: list[str]) -> Estimate:
        with np.errstate(all="ignore"):
            fitted = chunks.regressed(rows, self.predictor.value, names)
            numbers = self.uncertainty.interval(fitted, IDENTITY, self.confidence)
        return self._labelled("coefficients", numbers, names)

    def _g(self, rows: Rows, part: slice) -> Linearised:
        if self.pools:
            return chunks.averaged(rows, self.predictor.value, Tails(self.link).pooled)
        return self.predictor.value(rows[part])

    def _estimates(
        self, rows: Rows, scales: dict[str, Scale], compute: Callable[[slice], list[Linearised]]
    ) -> list[Estimate]:
        """Return one estimate for each scale, from the quantities that `compute` gives for some rows."""
        table = np.empty((len(scales), len(NUMBERS), 1 if self.pools else len(rows)))
        with np.errstate(all="ignore"):
            for part in [slice(None)] if self.pools else chunks.slices(rows):
                for numbers, quantity, scale in zip(table, compute(part), scales.values(), strict=True):
                    numbers[:, part] = self.uncertainty.interval(quantity, scale, self.confidence)
        return list(map(self._labelled, scales, table[..., 0].tolist() if self.pools else table))

    def _labelled(self, quantity: str, numbers: Any, names: list[str] | None = None) -> Estimate:
        estimate, se, low, high = numbers
        label = self.uncertainty.label
        return Estimate(estimate, se, low, high, self.estimand, quantity, self.confidence, label, names)
