"""A series whose terms may cancel, in float64. Each value comes from the cheapest way that keeps 12 digits.

A long array is interpolated in eta. The other points are computed with a running estimate of their
rounding, and then, where that is too large, with more digits.
"""

import math
from functools import cached_property, partial
from itertools import pairwise

import numpy as np
import sympy

from derive.floating.arrays import estimated
from derive.floating.interpolation import STEEPEST, Interpolated
from derive.floating.ladder import ATOL, RTOL, Rounded, climbed, exact_rung
from derive.floating.program import Program
from derive.series.engine.limits.terms import LimitTerms
from derive.series.engine.terms import Terms
from derive.series.evaluation.precise import PreciseSeries, precise_series
from derive.series.evaluation.sides import term_name
from derive.symbols import eta, v
from numeric.arrays import FloatArray

# So many points repay interpolation, which takes a block of them at a time.
_MANY, _BLOCK = 20_000, 2**16
_DOUBLE_BITS, _UNDERFLOWING = 53, 1e-100


class CancellingSum:
    """Call it with a flat eta, and one variance or as many."""

    def __init__(self, series: Terms, program: Program) -> None:
        self._series, self._program = series, program

    def __call__(self, x: FloatArray, variance: FloatArray) -> FloatArray:
        is_shared = len(variance) == 1
        if len(x) < _MANY or (isinstance(self._series, LimitTerms) and not is_shared):
            return self._directly(x, variance)
        largest = float(variance.max(initial=0, where=variance < np.inf))
        if not (largest and self._is_gentle(largest)):
            return self._directly(x, variance)
        values = self._interpolated(x, variance / largest, largest)
        if len(rest := np.flatnonzero(np.isnan(values))):
            values[rest] = self._directly(x[rest], variance if is_shared else variance[rest])
        return values

    @cached_property
    def _precise(self) -> PreciseSeries:
        return precise_series(self._series)

    def _directly(self, x: FloatArray, variance: FloatArray) -> FloatArray:
        (value,), (error,) = estimated(self._program, [self._program.result], x, variance)
        rounded = Rounded(value, np.where(np.isfinite(x + variance), error, 0))
        precisely = exact_rung(
            lambda *point: self._precise.value(point[0], point[1], _DOUBLE_BITS), x, variance
        )
        return climbed([lambda _: rounded, precisely], len(x))

    def _is_gentle(self, variance: float) -> bool:
        """Say whether no part of the series could be a spike too narrow for interpolation to notice."""
        series = self._series
        place = series.coordinate if isinstance(series, LimitTerms) else eta
        parts = (
            series.meaning(i).xreplace({eta: place}).xreplace({v: sympy.Float(variance)}) for i in series.used
        )
        divisors = {j: x.ring.divisors[j].top.coeffs() for x in series.terms.values() for j in x.below}
        return all(_steepness(part) <= STEEPEST for part in parts if part.has(eta)) and all(
            max(map(abs, numbers)) <= STEEPEST**2 * min(map(abs, numbers)) for numbers in divisors.values()
        )

    def _interpolated(self, x: FloatArray, share: FloatArray, largest: float) -> FloatArray:
        """Each variance is a `share` of the largest. A value that may be inaccurate is NaN."""
        powers = list(self._series.terms) if len(share) > 1 else []
        table = Interpolated(partial(self._at_nodes, powers, largest), x)
        values, size = np.empty(len(x)), _BLOCK // max(len(powers), 1)
        for start in range(0, len(x), size):
            block = slice(start, start + size)
            value, error = table(x[block])
            if powers:
                weights = _weights(share[block], powers)
                value, error = ((part * weights).sum(axis=0) for part in (value, error))
            values[block] = np.where(error <= RTOL * abs(value), value, np.nan)
        return values

    def _at_nodes(self, powers: list[int], variance: float, nodes: FloatArray) -> Rounded:
        """Return the terms in these powers of sigma, or with none their sum."""
        parts = [term_name(j) * v ** sympy.Rational(j, 2) for j in powers] or [self._program.result]
        rounded = estimated(self._program, parts, nodes.ravel(), np.array([variance]))
        value, error = (part.reshape(-1, *nodes.shape) for part in rounded)
        # However small a point's variance, a term matters only beside the earlier ones.
        is_rough = ~(error <= RTOL * np.maximum.accumulate(abs(value)) + ATOL).all(axis=0)
        # Around a zero, exact nodes spare most points the more digits that each would need.
        least, most = value[0].min(axis=0), value[0].max(axis=0)
        is_rough |= (least <= 0) & (most >= 0) & (most - least > _UNDERFLOWING)
        for at in zip(*np.nonzero(is_rough & np.isfinite(value).all(axis=0)), strict=True):
            total, terms = self._precise.settled(nodes[at], variance, _DOUBLE_BITS, summed=not powers)
            value[:, *at], error[:, *at] = [terms.get(j, np.nan) for j in powers] or total, 0
        return Rounded(value, error)


def _steepness(node: sympy.Expr) -> float:
    """Multiply the large constants that eta meets on its way out of an expression."""
    moving, constants = sympy.sift(node.args, lambda x: x.has(eta), binary=True)
    own = math.prod(max(float(abs(constant)), 1) for constant in constants)
    return own * max(map(_steepness, moving), default=1)


def _weights(share: FloatArray, powers: list[int]) -> FloatArray:
    """Return the root of `share` to each of the rising powers, by products, as `pow` is slow."""
    weights, last = np.empty((len(powers), len(share))), np.ones(1)
    for row, (lower, power) in zip(weights, pairwise([0, *powers]), strict=True):
        last = np.multiply(last, share ** ((power - lower) / 2), out=row)
    return weights
