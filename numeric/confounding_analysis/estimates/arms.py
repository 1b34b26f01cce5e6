"""An exposure group, its risks, and the scales on which they are compared."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from numeric.arrays import FloatArray
from numeric.confounding_analysis.data.sample import Sample
from numeric.confounding_analysis.data.variables import Rows
from numeric.confounding_analysis.fitting import diagnosis
from numeric.inference import Linearised
from numeric.outcomes import Categories, Event

Risk = Callable[[Categories], Linearised]  # The risk of some of the outcome's categories, in one group.


@dataclass(frozen=True)
class Arm:
    sample: Sample
    level: int

    @cached_property
    def member(self) -> FloatArray:
        return (self.sample.exposure.values == self.level).astype(float)

    @cached_property
    def rows(self) -> Rows:
        return np.flatnonzero(self.sample.exposure.values == self.level)

    @cached_property
    def where(self) -> str:
        return diagnosis.group(self.sample, self.level)

    @cached_property
    def _seen(self) -> set[int]:
        outcomes = self.sample.outcome.values[self.rows]
        return {k for k in self.sample.outcome.categories if (outcomes == k).any()}

    def lacks(self, categories: Categories) -> str:
        """Say so if no one here is in any of these categories of the outcome."""
        if not self._seen:
            return diagnosis.no_one(self.sample.exposure, [self.level])
        if self._seen.isdisjoint(categories):
            return diagnosis.no_one(self.sample.outcome, categories, self.where)
        return ""

    def indicator(self, categories: Categories) -> FloatArray:
        """Mark the rows in a run of categories."""
        values = self.sample.outcome.values
        return ((values >= categories[0]) & (values <= categories[-1])).astype(float)

    def crude(self, categories: Categories) -> Linearised:
        return Linearised.sample_mean(self.indicator(categories), self.sample.weight, self.member)

    def guarded(self, risk: Risk) -> Risk:
        """Return `risk`, exactly 0 or 1 and with the reason where the group is all on one side."""

        @lru_cache(maxsize=2)  # An event and the baseline.
        def checked(categories: Categories) -> Linearised:
            if not self._seen:
                return Linearised.withheld(self.lacks(categories))
            found = risk(categories)
            rest = tuple(k for k in self.sample.outcome.categories if k not in categories)
            for value, reason in enumerate([self.lacks(categories), self.lacks(rest)]):
                if reason and not found.is_withheld:
                    return Linearised(float(value), np.zeros(len(self.member)), (reason,))
            return found

        return checked


def on_scale(risk: Risk, event: Event, scale: str, categories: int) -> Linearised:
    """Return the risk, its log or the log odds: the number whose difference between groups is reported."""
    own = risk(event.inside)
    if scale == "difference":
        return own
    if scale == "risk":
        return _log(own)
    if len(event.inside + event.outside) < categories:
        return _log(own) - _log(risk(event.outside))
    return own.logit() if 0 < own.value < 1 else Linearised.withheld(*own.notes)


def _log(risk: Linearised) -> Linearised:
    return risk.log() if risk.value > 0 else Linearised.withheld(*risk.notes)
