"""A few points from wider normal laws, which meet the rare events that a rule's own points miss."""

import numpy as np

from numeric.arrays import FloatArray
from numeric.population.integrand import Integrand

WIDTHS = np.array([1.5, 2.0, 3.0, 4.0])
MOST_PER_WIDTH = 128
# They cost at most one part in this many of the budget.
BUDGET_PER_SCOUT = 16
# Few scouts land just outside a ball, where most of the mass beyond it lies.
MARGIN = 3


class Scouts:
    """They enter the error of an estimate, never the estimate itself."""

    def __init__(self, integrand: Integrand, rng: np.random.Generator, budget: int) -> None:
        self._count = min(MOST_PER_WIDTH, budget // (BUDGET_PER_SCOUT * len(WIDTHS)))
        self._rank = integrand.rank
        points = rng.standard_normal((self._rank, len(WIDTHS) * self._count)) * WIDTHS.repeat(self._count)
        values = integrand.far_out(points)
        self._values = np.where(np.isfinite(values), values, np.nan)
        self._squares = np.square(points).sum(axis=0)

    def mass_beyond(self, radius: float) -> FloatArray:
        """Estimate the part of E|μ| that lies outside a ball, by importance sampling."""
        outside = self._squares > radius**2
        wider = np.outer(self._squares[outside], 1 - WIDTHS**-2) / 2 - self._rank * np.log(WIDTHS)
        weights = np.exp(-np.logaddexp.reduce(wider, axis=1)) / self._count
        return MARGIN * weights @ np.fmax(np.abs(self._values[outside]), 0)

    def excess(self, low: FloatArray, high: FloatArray, chance: float) -> FloatArray:
        """Estimate what the values outside [low, high] add to the mean, given at most that chance of them.

        Importance weights are useless in many dimensions. But in any number, a half-space that holds a
        share s of the scouts of width w has the probability Φ(w Φ⁻¹(s)).
        """
        from scipy.special import ndtr, ndtri

        distance = np.fmax(np.abs(self._values - np.clip(self._values, low, high)), 0)
        ranked = -np.sort(-distance.reshape(len(WIDTHS), self._count, len(low)), axis=1)
        met = np.arange(1, self._count + 1)
        share = np.minimum((met + np.sqrt(met) + 1) / self._count, 0.5)
        return (ranked * np.minimum(ndtr(np.outer(WIDTHS, ndtri(share))), chance)[..., None]).max(axis=(0, 1))
