"""An estimate with its influence function, or the reason why it is withheld."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from numeric.arrays import FloatArray


@dataclass(frozen=True)
class Estimate:
    """To first order, the error of `value` is the weighted mean of `influence` over the rows.

    Carrying influences through every step gives the stacked sandwich without forming its matrices.
    """

    value: float
    influence: FloatArray
    notes: tuple[str, ...] = ()

    @classmethod
    def withheld(cls, *reasons: str) -> "Estimate":
        return cls(np.nan, np.array(np.nan), reasons)

    @classmethod
    def mean(cls, values: FloatArray, weight: FloatArray, emphasis: FloatArray | float = 1.0) -> "Estimate":
        """Return the mean of `values` under `weight` times `emphasis`, all taken as known."""
        share = weight * emphasis
        total = share.sum()
        value = float(np.einsum("i,i", share, values) / total)
        return cls(value, (values - value) * emphasis / total)

    def plus_influence(self, influence: FloatArray) -> "Estimate":
        return Estimate(self.value, self.influence + influence, self.notes)

    def logit(self) -> "Estimate":
        return Estimate(logit(self.value), self.influence / (self.value * (1 - self.value)), self.notes)

    def __sub__(self, other: "Estimate") -> "Estimate":
        notes = shared_notes(self, other)
        if math.isnan(self.value - other.value):
            return Estimate.withheld(*notes)
        return Estimate(self.value - other.value, self.influence - other.influence, notes)


def shared_notes(*estimates: Estimate) -> tuple[str, ...]:
    """Return the notes of something made from `estimates`: if any is withheld, the reasons alone."""
    withheld = [estimate for estimate in estimates if math.isnan(estimate.value)]
    return tuple(dict.fromkeys(note for estimate in withheld or estimates for note in estimate.notes))
