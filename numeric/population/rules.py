"""Two randomised rules for a standard normal expectation. Each is run in replicates that judge each other."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from numeric.arrays import FloatArray
from numeric.population.integrand import Integrand
from numeric.population.scouts import Scouts

REPLICATES = 8
# In standard deviations. Beyond the last, the normal density underflows.
FIRST_RADIUS, LAST_RADIUS = 7.5, 37.5
# A mass that does not fall at the edge of the ball is taken to go on for so many shells.
LEVEL_SHELLS = 100
SOBOL_BITS = 52
SOBOL_BATCH = 1 << 13


class Round(NamedTuple):
    """One estimate. `scale` is E|μ|, and `evaluations` counts this round and those before it.

    It is `blind` if the function gave one result at all its points: their agreement then says nothing.
    """

    estimate: FloatArray
    error: FloatArray
    scale: FloatArray
    evaluations: int
    blind: bool


class _Extent:
    """The least and the greatest value seen of each element of the result."""

    def __init__(self, size: int) -> None:
        self.low, self.high = np.full(size, np.inf), np.full(size, -np.inf)

    def include(self, values: FloatArray) -> None:
        self.low, self.high = np.minimum(self.low, values.min(0)), np.maximum(self.high, values.max(0))

    @property
    def varies(self) -> bool:
        return bool((self.low < self.high).any())


def _pooled(estimates: FloatArray, scale: FloatArray, used: int, unseen: FloatArray, blind: bool) -> Round:
    """Average the replicates. Their whole range, about eight standard errors, stands for the error."""
    rounding = 32 * np.finfo(float).eps * scale
    return Round(estimates.mean(axis=0), np.ptp(estimates, axis=0) + unseen + rounding, scale, used, blind)


def trapezoid(
    integrand: Integrand, scouts: Scouts, rng: np.random.Generator, budget: int, rtol: float
) -> Iterator[Round]:
    """Sum over shifted grids in a ball, refining the grid or widening the ball, whichever limits the error.

    The rule converges geometrically for an analytic function. Unlike two Gauss-Hermite rules, which can
    agree by symmetry, its shifted copies disagree when they miss a step or a kink.
    """
    rank, used = integrand.rank, 0
    step, radius = {1: 1 / 8, 2: 1 / 2}.get(rank, 0.9), FIRST_RADIUS
    log_ball = rank / 2 * math.log(math.pi) - math.lgamma(rank / 2 + 1)
    while math.log(1.05 * REPLICATES) + log_ball + rank * math.log(radius / step) < math.log(
        max(budget - used, 1)
    ):
        # The shifts are evenly spaced, so that on a line the replicates make up one finer grid.
        ranks = rng.permuted(np.tile(np.arange(REPLICATES), (rank, 1)), axis=1)
        shifts = (ranks + rng.random((rank, 1))) / REPLICATES
        estimates = np.zeros((REPLICATES, integrand.size))
        masses, seen = np.zeros((3, integrand.size)), _Extent(integrand.size)
        for replicate, shift in enumerate(shifts.T):
            points, squares = _grid(shift, step, radius)
            # Any grid runs alongside some thin slab, such as 2 < b[0] < 2.01. So each is turned its own way.
            turn = np.linalg.qr(rng.standard_normal((rank, rank)))[0]
            weights = np.exp(-squares / 2) * (step / math.sqrt(2 * math.pi)) ** rank
            edge = radius - np.sqrt(squares)
            regions = np.array([edge > -1, (edge >= 1) & (edge < 2), edge < 1]) * weights / REPLICATES
            for run, values in integrand.batches(turn @ points):
                estimates[replicate] += weights[run] @ values
                masses += regions[:, run] @ np.abs(values)
                if not seen.varies:
                    seen.include(values)
            used += len(weights)
        scale, tail = masses[0], np.maximum(_mass_beyond(*masses), scouts.mass_beyond(radius))
        yield _pooled(estimates, scale, used, tail, not seen.varies)
        if not (tail > np.maximum(rtol * scale / 2, np.ptp(estimates, axis=0))).any():
            step /= 3 ** (1 / rank)
        elif radius < LAST_RADIUS:
            radius = min(radius * (1.5 if np.isinf(tail).any() else 1.15), LAST_RADIUS)
        else:
            return


@np.errstate(all="ignore")
def _mass_beyond(whole: FloatArray, inner: FloatArray, outer: FloatArray) -> FloatArray:
    """Return what lies beyond the ball, if E|μ| goes on as it does across the last two shells."""
    # A thin region that is met in the outer shell alone is no sign of growth, unless it weighs much.
    level = np.where(outer * LEVEL_SHELLS <= whole, outer * LEVEL_SHELLS, np.inf)
    return np.where(inner > outer, outer * (outer / (inner - outer)), level)


def _grid(shift: FloatArray, step: float, radius: float) -> tuple[FloatArray, FloatArray]:
    """Return the nodes within the ball, as columns, and their squared lengths."""
    reach = math.ceil(radius / step)
    points, squares = np.empty((0, 1)), np.zeros(1)
    for offset in shift:
        axis = (np.arange(-reach - 1, reach + 1) + offset) * step
        longer = squares[:, None] + axis**2
        old, new = np.nonzero(longer <= radius**2)
        points, squares = np.vstack([points[:, old], axis[new]]), longer[old, new]
    return points, squares


def sobol(
    integrand: Integrand, scouts: Scouts, rng: np.random.Generator, budget: int, rtol: float
) -> Iterator[Round]:
    """Average over scrambled Sobol sequences, doubling their length each round."""
    from scipy.special import ndtri
    from scipy.stats.qmc import Sobol

    engines = [Sobol(integrand.rank, bits=SOBOL_BITS, seed=child) for child in rng.spawn(REPLICATES)]
    sums, mass = np.zeros((REPLICATES, integrand.size)), np.zeros(integrand.size)
    seen = _Extent(integrand.size)
    drawn, length = 0, min(1024, 2 ** int(math.log2(budget // REPLICATES)))
    while length * REPLICATES <= budget:
        batch = min(length - drawn, SOBOL_BATCH)
        for replicate, engine in enumerate(engines):
            for _ in range((length - drawn) // batch):
                points = ndtri(engine.random(batch) + 2.0 ** -(SOBOL_BITS + 1))
                for _, values in integrand.batches(points.T):
                    sums[replicate] += values.sum(axis=0)
                    mass += np.abs(values).sum(axis=0)
                    seen.include(values)
        # Each replicate has one point in each slice of an axis, so all may put a step in the same slice.
        chance = 1 / (2 * length)
        unseen = np.maximum((seen.high - seen.low) * chance, scouts.excess(seen.low, seen.high, chance))
        used = length * REPLICATES
        yield _pooled(sums / length, mass / used, used, unseen, not seen.varies)
        drawn, length = length, 2 * length
