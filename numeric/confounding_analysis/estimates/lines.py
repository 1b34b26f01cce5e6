"""From estimates to the lines of the table: standard errors, intervals, p-values and percentages."""

import math
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from numeric.confounding_analysis.estimates.comparisons import Batch, unadjusted
from numeric.confounding_analysis.estimates.uncertainty import Bootstrap, Sandwich, Spread
from numeric.inference import LOGIT, Interval, critical_value, fieller, shared_notes, wald

ROUNDING_ERROR = 1e-9  # Of a standard error or an estimate, relative to the standard errors of its kind.


class Line(NamedTuple):
    interval: Interval
    notes: tuple[str, ...]
    p_value: float = np.nan

    def without_error(self, reason: str) -> "Line":
        estimate = self.interval.estimate
        return self if np.isnan(estimate) else Line(Interval(estimate), (*self.notes, reason))


def key(batch: Batch, name: str) -> Hashable:
    return batch.level, batch.category, name


class Lines:
    """The lines of one batch of estimates."""

    def __init__(
        self, batch: Batch, variation: Sandwich | Bootstrap, confidence: float, freedom: float
    ) -> None:
        self._batch, self._variation, self._freedom = batch, variation, freedom
        self._estimates, self._critical = batch.estimates, critical_value(confidence, freedom)
        self._errors: dict[str, tuple[float, tuple[str, ...]]] = {}  # Of those not withheld, with notes.
        for name, estimate in batch.estimates.items():
            if not math.isnan(estimate.value):
                covariance, notes = self._spread(name)
                self._errors[name] = np.sqrt(batch.variances.get(name) or covariance[0, 0]), notes
        self._noise = ROUNDING_ERROR * max(
            (se for se, _ in self._errors.values() if math.isfinite(se)), default=0
        )

    def __iter__(self) -> Iterator[tuple[str, Line]]:
        for name in self._estimates:
            yield name, self._single(name)
            family, _, rest = name.partition("_")
            if rest == "difference" or rest.startswith("share["):
                part = rest.removeprefix("difference").removeprefix("share")
                ratio = self._ratio(name, unadjusted(family, self._estimates))
                yield (
                    f"{family}_percent{part}",
                    ratio._replace(interval=Interval(*(100 * x for x in ratio.interval))),
                )
        if "khb_naive" in self._estimates:  # That it differs from 0 is of no interest.
            yield "khb_rescaling", self._ratio("khb_reduced", "khb_naive")._replace(p_value=np.nan)

    def _spread(self, *names: str) -> Spread:
        return self._variation.spread({key(self._batch, name): self._estimates[name] for name in names})

    def _p_value(self, value: float, se: float) -> float:
        return 2 * float(stdtr(self._freedom, -abs(value / se))) if se > self._noise else np.nan

    def _single(self, name: str) -> Line:
        value, notes = self._estimates[name].value, self._estimates[name].notes
        if name not in self._errors:
            return Line(Interval(np.nan), notes)
        se, notes = self._errors[name][0], notes + self._errors[name][1]
        if not name.startswith("risk_"):
            return Line(wald(value, se, self._critical), notes, self._p_value(value, se))
        if not 0 < value < 1:
            return Line(Interval(value), notes)
        limits = wald(np.log(value / (1 - value)), se / (value * (1 - value)), self._critical, LOGIT)[2:]
        return Line(Interval(value, se, *limits), notes)

    def _ratio(self, top: str, bottom: str) -> Line:
        above, below = self._estimates[top], self._estimates[bottom]
        if top not in self._errors or bottom not in self._errors:
            return Line(Interval(np.nan), shared_notes(above, below))
        if abs(below.value) <= ROUNDING_ERROR * np.fmax(self._errors[bottom][0], 0):
            return Line(Interval(np.nan), (f"The denominator, {bottom}, is 0.",))
        covariance, notes = self._spread(top, bottom)
        interval = fieller(above.value, below.value, covariance, self._critical)
        # Fieller's interval holds 0 exactly when the numerator's does.
        p_value = self._p_value(above.value, np.sqrt(covariance[0, 0]))
        return Line(interval, shared_notes(above, below) + notes, p_value)
