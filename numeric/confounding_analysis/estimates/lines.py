"""From estimates to the lines of the table: standard errors, intervals, p-values and percentages."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from numeric.confounding_analysis.estimates.comparisons import Batch, unadjusted
from numeric.confounding_analysis.estimates.uncertainty import Variation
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


@dataclass(frozen=True)
class Inference:
    variation: Variation
    confidence: float
    degrees_of_freedom: float

    def lines(self, batch: Batch) -> dict[str, Line]:
        variation, estimates = self.variation, batch.estimates
        critical = critical_value(self.confidence, self.degrees_of_freedom)
        scores = {
            n: variation.scores(key(batch, n), own)
            for n, own in estimates.items()
            if not math.isnan(own.value)
        }
        errors = {
            name: np.sqrt(batch.variances.get(name) or variation.covariance(own)[0, 0])
            for name, own in scores.items()
        }
        noise = ROUNDING_ERROR * max(filter(np.isfinite, errors.values()), default=0)

        def p_value(name: str, se: float) -> float:
            ratio = estimates[name].value / se if se > noise else np.nan
            return 2 * float(stdtr(self.degrees_of_freedom, -abs(ratio)))

        def single(name: str) -> Line:
            value, notes = estimates[name].value, estimates[name].notes
            if name not in scores:
                return Line(Interval(np.nan), notes)
            se, notes = errors[name], notes + variation.notes(scores[name])
            if not name.startswith("risk_"):
                return Line(wald(value, se, critical), notes, p_value(name, se))
            if not 0 < value < 1:
                return Line(Interval(value), notes)
            limits = wald(np.log(value / (1 - value)), se / (value * (1 - value)), critical, LOGIT)[2:]
            return Line(Interval(value, se, *limits), notes)

        def ratio(top: str, bottom: str, percent: bool = True) -> Line:
            notes = shared_notes(estimates[top], estimates[bottom])
            if top not in scores or bottom not in scores:
                return Line(Interval(np.nan), notes)
            if abs(estimates[bottom].value) <= ROUNDING_ERROR * np.fmax(errors[bottom], 0):
                return Line(Interval(np.nan), (f"The denominator, {bottom}, is 0.",))
            pair = scores[top], scores[bottom]
            covariance, notes = variation.covariance(*pair), notes + variation.notes(*pair)
            interval = fieller(estimates[top].value, estimates[bottom].value, covariance, critical)
            if not percent:
                return Line(interval, notes)
            # Fieller's interval holds 0 exactly when the numerator's does.
            return Line(
                Interval(*(100 * x for x in interval)), notes, p_value(top, np.sqrt(covariance[0, 0]))
            )

        lines = {name: single(name) for name in estimates}
        for name in estimates:
            family, _, rest = name.partition("_")
            if rest == "difference" or rest.startswith("share["):
                part = rest.removeprefix("difference").removeprefix("share")
                lines[f"{family}_percent{part}"] = ratio(name, unadjusted(family, estimates))
        if "khb_naive" in estimates:
            lines["khb_rescaling"] = ratio("khb_reduced", "khb_naive", percent=False)
        return lines
