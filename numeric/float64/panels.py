"""Adaptive Gauss-Lobatto quadrature of many integrals at once, each on its own log scale."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import legendre

from numeric.arrays import FloatArray
from numeric.float64.rows import Indices
from numeric.lobatto import lobatto_rule

# Given pieces (P,) and nodes (n, P), a sampler returns logs and factors. Integrand k is exp(logs) factors[k].
Sampler = Callable[[Indices, FloatArray], tuple[FloatArray, Sequence[FloatArray]]]

TOLERANCE = 2e-14
LOG_OF_NOTHING = -1e308
_NODES_AT_ONCE = 12_000  # keeps every temporary array in cache


class Integrals(NamedTuple):
    """Integral k of row i is exp(scale[i]) values[k, i]; `error` is the largest relative error estimate."""

    scale: FloatArray
    values: FloatArray
    error: FloatArray
    size: FloatArray | float = np.nan  # like values[0], if no panel cancelled another

    @property
    def plain(self) -> FloatArray:
        return np.exp(self.scale) * self.values


def integrate(
    sample: Sampler,
    rows: Indices,
    low: FloatArray,
    high: FloatArray,
    count: int,
    order: int = 32,
    most: int = 300,
    caution: float = 1,
) -> Integrals:
    """Add up the integrals over pieces: piece j runs from low[j] to high[j] and belongs to rows[j].

    A panel is halved until its error is negligible in its row, or the row has `most` panels. The rule
    includes a panel's ends, so that a peak, however narrow, lies in a panel that holds the largest
    sample, and is found by halving. `caution` raises the floor of a panel's error estimate.
    """
    piece = np.arange(len(rows))
    scale, sums, errors = _measure(sample, piece, low, high, order, caution)
    size = np.zeros(count)
    result = Integrals(np.full(count, LOG_OF_NOTHING), np.zeros((len(sums), count)), np.zeros(count), size)
    while True:
        row = rows[piece]
        top = np.full(count, LOG_OF_NOTHING)
        np.maximum.at(top, row, scale)
        weight = np.exp(scale - top[row])
        sizes = np.array([np.bincount(row, np.abs(part) * weight, count) for part in sums])
        share = (errors * weight / np.maximum(sizes[:, row], 1e-300)).max(axis=0)
        # A large log carries a rounding error that no halving removes.
        tolerance = np.clip(2e-16 * np.abs(top), TOLERANCE, 1e-8)
        panels = np.bincount(row, minlength=count)
        split = (share > tolerance[row]) & (panels[row] < most)
        busy = np.bincount(row[split], minlength=count) > 0
        done = (panels > 0) & ~busy
        result.scale[done], size[done] = top[done], sizes[0, done]
        result.values[:, done] = [np.bincount(row, part * weight, count)[done] for part in sums]
        result.error[done] = np.sqrt(np.bincount(row, share * share, count)[done])
        if not busy.any():
            return result
        keep, middle = busy[row] & ~split, (low[split] + high[split]) / 2
        halves = np.tile(piece[split], 2), np.append(low[split], middle), np.append(middle, high[split])
        fresh = (*halves, *_measure(sample, *halves, order, caution))
        piece, low, high, scale, sums, errors = (
            np.concatenate([old[..., keep], new], axis=-1)
            for old, new in zip((piece, low, high, scale, sums, errors), fresh, strict=True)
        )


def integrate_over(cuts: Sequence[float], sample: Sampler, count: int, **options: Any) -> Integrals:
    """Integrate `count` rows between the same cuts. The sampler is given rows in place of pieces."""
    rows = np.repeat(np.arange(count), len(cuts) - 1)
    low, high = np.tile(cuts[:-1], count), np.tile(cuts[1:], count)
    return integrate(lambda piece, t: sample(rows[piece], t), rows, low, high, count, **options)


def _measure(
    sample: Sampler, piece: Indices, low: FloatArray, high: FloatArray, order: int, caution: float
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return each panel's log scale, integrals and error estimates."""
    nodes, functionals = _rule(order)
    width, block = high - low, _NODES_AT_ONCE // order
    scales, moments = [], []
    for start in range(0, len(piece), block):
        part = slice(start, start + block)
        logs, factors = sample(piece[part], low[part] + width[part] * nodes)
        scales.append(np.maximum(logs.max(axis=0), LOG_OF_NOTHING))
        common = np.exp(np.maximum(logs - scales[-1], -700)) - np.exp(-700)  # exp is slow if it underflows
        moments.append([functionals @ (common * factor) for factor in factors])
    sums, *coefficients = np.concatenate(moments, axis=-1).swapaxes(0, 1)
    earlier, last = np.abs(coefficients).reshape(2, 2, *sums.shape).sum(axis=1)
    # The rule is exact to twice the degree of the last coefficients. Credit half of the further decay.
    errors = last * np.clip((last / (earlier + 1e-300)) ** 2, min(1e-5 * caution, 1), 1)
    return np.concatenate(scales) + np.log(np.abs(width)), sums, errors


@cache
def _rule(order: int) -> tuple[FloatArray, FloatArray]:
    """Return nodes on [0, 1], and rows that give the integral and two pairs of Legendre coefficients."""
    nodes, weights, _ = np.array(lobatto_rule(order, 80), float).T
    earlier = order - max(2, order // 4)
    degrees = [0, earlier - 1, earlier, order - 1, order]
    functionals = legendre.legvander(2 * nodes - 1, order).T[degrees] * weights
    functionals[1:] *= np.sqrt(2 * order)
    return nodes[:, None], functionals
