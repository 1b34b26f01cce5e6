"""Searches for the constants that make the largest of many errors least. Nothing here is a proof."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import leastsq, minimize

from numeric.arrays import FloatArray

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
# Takes one row for each choice of constants, and the indices of points. Gives a row of errors for each.
Errors = Callable[[FloatArray, Indices], FloatArray]
# Starting values are drawn with either sign, and with sizes 10**(spread * a normal deviate).
SPREADS = (0.5, 1, 2, 4)
# For each constant: the values drawn, and how many of them least squares improves.
DRAWS, STARTS = 1000, 12
SQUARES_STEPS, MINIMAX_STEPS, EXCHANGES = 80, 60, 8
SAMPLED_POINTS, ADDED_POINTS, FINALISTS = 150, 60, 4
# Errors within this share of each other count as equal.
SAME = 1e-4
_STEP, _ROUGHLY, _CONVERGED, _FLAT = 1e-6, 1e-6, 1e-8, 1e-9
# Stands for the error where there is no value: an optimiser backs away from it, as it cannot from NaN.
_WALL = 1e100


class Optimum(NamedTuple):
    error: float
    constants: FloatArray


class Minimax:
    """`errors` is known at `count` points. An error below `noise` is not worth lowering."""

    def __init__(self, errors: Errors, count: int, noise: float) -> None:
        self._errors, self.everywhere, self.noise = errors, np.arange(count), noise
        self.sample = np.sort(np.random.default_rng(0).permutation(count)[:SAMPLED_POINTS])

    def errors(self, constants: FloatArray, points: Indices) -> FloatArray:
        values = self._errors(np.atleast_2d(constants), points)
        return np.where(np.abs(values) < _WALL, values, _WALL).reshape(*constants.shape[:-1], len(points))

    def measured(self, constants: FloatArray) -> Optimum:
        error = float(np.abs(self.errors(constants, self.everywhere)).max())
        return Optimum(error if error < _WALL else np.inf, constants)

    def search(self, draws: FloatArray, effort: float = 1) -> list[Optimum]:
        """Return local minima, the best first. The first of the `draws` is tried first."""
        sizes = np.abs(self.errors(draws, self.sample))
        usable = np.flatnonzero(sizes.max(axis=1) < _WALL)
        count = max(2, round(effort * STARTS * draws.shape[1]))
        # The best draws may all lie in one valley, so a third of the starts are taken as they come.
        best = usable[np.argsort(sizes[usable].mean(axis=1), kind="stable")]
        starts = dict.fromkeys([*usable[: 1 + count // 3], *best[: count - count // 3]])
        fits = []
        for index in starts:
            fits.append(self.measured(self._least_squares(draws[index])))
            if fits[-1].error <= self.noise:
                return fits[-1:]
        fits = _distinct([*fits, *map(self.measured, draws[[0, *best[:1]]])])
        every = np.ones(draws.shape[1], dtype=bool)
        return _distinct([self.polished(fit, every) for fit in fits[:FINALISTS]])

    def _slopes(self, constants: FloatArray, points: Indices) -> FloatArray:
        """Return the derivatives by central differences, a row for each constant; 0 beside a wall."""
        steps = _STEP * _sizes(constants)
        moved = constants + np.vstack([np.diag(steps), -np.diag(steps)])
        above, below = self.errors(moved, points).reshape(2, len(steps), -1)
        return np.where(np.maximum(above, below) < _WALL, above - below, 0) / (2 * steps[:, None])

    def _least_squares(self, start: FloatArray) -> FloatArray:
        # MINPACK wants no fewer points than constants.
        points = np.resize(self.sample, max(len(self.sample), len(start)))
        found = leastsq(
            self.errors,
            start,
            (points,),
            self._slopes,
            full_output=True,
            col_deriv=True,
            ftol=_ROUGHLY,
            maxfev=SQUARES_STEPS,
            factor=1,
        )[0]
        return found if np.isfinite(found).all() else start

    def polished(self, fit: Optimum, movable: Mask, give_up: float = np.inf) -> Optimum:
        """Descend on a few points, adding those that turn out worse, unless the few alone pass `give_up`."""
        points, constants, level = self.sample, fit.constants, fit.error / 2
        for _ in range(EXCHANGES if movable.any() and self.noise < fit.error < np.inf else 0):
            sizes = np.abs(self.errors(constants, self.everywhere))
            worse = np.flatnonzero(sizes > level * (1 + SAME / 10))
            if not worse.size:
                break
            worse = worse[np.argsort(-sizes[worse], kind="stable")]
            ranks = np.linspace(0, 1, ADDED_POINTS) ** 2 * (len(worse) - 1)
            points = np.union1d(points, worse[ranks.astype(int)])
            constants = self._levelled(fit, movable, points)
            level = np.abs(self.errors(constants, points)).max()
            fit = min(fit, self.measured(constants), key=lambda each: each.error)
            if level > give_up or fit.error <= self.noise:
                break
        return fit

    def _levelled(self, fit: Optimum, movable: Mask, points: Indices) -> FloatArray:
        """Minimise t subject to -t <= errors <= t, in coordinates that move the errors alike."""
        slopes = self._slopes(fit.constants, points)[movable]
        lengths = _sizes(np.linalg.norm(slopes, axis=1))[:, None]
        directions, strengths, _ = np.linalg.svd(slopes / lengths, full_matrices=False)
        felt = strengths > _FLAT
        if not (fit.error and felt.any()):
            return fit.constants
        axes = np.zeros((len(movable), felt.sum()))
        axes[movable] = directions[:, felt] / strengths[felt] / lengths * fit.error

        def room(x: FloatArray) -> FloatArray:
            errors = self.errors(fit.constants + axes @ x[1:], points)
            scaled = np.clip(errors, -fit.error / _FLAT, fit.error / _FLAT) / fit.error
            return x[0] + np.append(scaled, -scaled)

        def room_slopes(x: FloatArray) -> FloatArray:
            scaled = self._slopes(fit.constants + axes @ x[1:], points).T @ axes / fit.error
            return np.column_stack([np.ones(2 * len(points)), np.vstack([scaled, -scaled])])

        start = np.eye(1 + axes.shape[1])[0]
        found = minimize(
            lambda x: x[0],
            start.copy(),
            jac=lambda _: start.copy(),
            method="SLSQP",
            constraints={"type": "ineq", "fun": room, "jac": room_slopes},
            options={"maxiter": MINIMAX_STEPS, "ftol": _CONVERGED},
        )
        return fit.constants + axes @ found.x[1:]


def drawn(given: FloatArray, effort: float = 1) -> FloatArray:
    """Return rows of starting values, always the same. Every other row keeps those `given` as not NaN."""
    generator, shape = np.random.default_rng(0), (round(effort * DRAWS * len(given)) + 2, len(given))
    sizes = 10 ** (generator.choice(SPREADS, (shape[0], 1)) * generator.standard_normal(shape))
    draws = sizes * generator.choice([1, 1, -1], shape)
    draws[0] = 1
    kept = slice(None, None, 2) if np.isnan(given).any() else slice(1)
    draws[kept] = np.where(np.isnan(given), draws[kept], given)
    return draws


def _sizes(values: FloatArray) -> FloatArray:
    return np.where(values == 0, 1, np.abs(values))


def _distinct(fits: list[Optimum]) -> list[Optimum]:
    """Sort by error. Of equally good fits keep the one that came first."""
    kept: list[Optimum] = []
    for fit in fits:
        if fit.error < np.inf and all(abs(fit.error - other.error) > SAME * other.error for other in kept):
            kept.append(fit)
    return sorted(kept, key=lambda fit: fit.error)
