"""Means, contrasts and slopes of checked rows under one estimand, with their intervals."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from numeric.arguments import one_of
from numeric.arrays import FloatArray
from numeric.errors import InputError
from numeric.inference import IDENTITY, Linearised, Scale
from numeric.mixed import chunks, clustering, contrasts
from numeric.mixed.inputs import matrix
from numeric.mixed.predictor import Averaged, Conditional, standardised_slope, times_density
from numeric.mixed.results import NUMBERS, Clustering, Contrast, Estimate
from numeric.mixed.rows import Rows
from numeric.mixed.tails import Tails
from numeric.mixed.uncertainty import DeltaMethod, Parameters, Uncertainty
from numeric.model.links import Link

Predictor = Conditional | Averaged


@dataclass(frozen=True)
class Estimator:
    """`b` holds the random effects of the conditional estimand, and is None for the others."""

    estimand: str
    b: FloatArray | None
    fit: Parameters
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

    def contrast(self, first: Rows, second: Rows) -> Contrast:
        count, tails = max(len(first), len(second)), Tails(self.link)
        if {len(first), len(second)} <= {1, count}:
            first, second = first.spread_to(count), second.spread_to(count)
        elif not self.pools:
            raise InputError(f"Cannot compare {len(first)} rows with {len(second)}. Give as many, or one.")

        def measures(part: slice, at: Parameters) -> list[Linearised]:
            return contrasts.measures(tails, self._g(at, first, part), self._g(at, second, part))

        odds, risk, difference, link = self._estimates(first, contrasts.scales(tails), measures)
        claim = contrasts.attenuation_claim(self.link, self.fit, first, second, self.estimand)
        return Contrast(odds, risk, difference, link, *claim, lambda: (self.mean(first), self.mean(second)))

    def slope(self, rows: Rows, scale: str) -> Estimate:
        one_of("scale", scale, ("link", "response"))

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

    def clustering(self, rows: Rows) -> Clustering:
        measures = clustering.measures(self.link, self.fit.effects)

        def values(part: slice, at: Parameters) -> list[Linearised]:
            return [measure.of(Averaged(at, self.link), rows[part]) for measure in measures.values()]

        # Intervals that took the variances as known would be far too narrow.
        own = self if self.uncertainty.covers_variances else replace(self, uncertainty=DeltaMethod(self.fit))
        found = own._estimates(
            rows, {measure.quantity: measure.scale for measure in measures.values()}, values
        )
        return Clustering(**dict(zip(measures, found, strict=True)))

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


def held_effects(estimand: str, b: Any, size: int) -> FloatArray | None:
    """Return the `b` of an `Estimator`, from the user's."""
    if estimand != "conditional":
        if b is not None:
            raise InputError(f"b is for the conditional estimand. The {estimand} one averages over b.")
        return None
    held, *others = np.zeros((1, size)) if b is None else matrix("b", b, size, "random effect")
    if others:
        raise InputError("b is one value for each random effect. Put each row's own z′b in the offset.")
    return held
