"""The centred log-gamma law: a gamma frailty on the scale of the predictor."""

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from numeric.arrays import FloatArray
from numeric.errors import InputError
from numeric.model.laws.law import Decay, Density, parameter
from numeric.model.laws.remainders import exp_remainder

SHAPES = Fraction(1, 1000), 10**6


class LogGamma(Density):
    """log G for G ~ Gamma(`shape`), centred and scaled to variance 1. It is skewed to the left.

    >>> LogGamma(2)
    <Law log-gamma(2)>
    """

    name = "log-gamma"
    symmetric = False

    def __init__(self, shape: Any) -> None:
        self.shape = parameter("shape", shape)
        if not SHAPES[0] <= self.shape <= SHAPES[1]:
            raise InputError(f"The shape of log-gamma must be from 0.001 to 1e6, got {shape}.")
        self.caution = np.inf if self.shape < 0.2 else 1

    @property
    def parameters(self) -> dict[str, Any]:
        return {"shape": self.shape}

    def _mp_moments(self, mp: Any) -> tuple[Any, Any, Any]:
        """Return the shape k, and the mean and sd of y = log(G / k), of density ∝ exp(k (y - e**y))."""
        k = mp.convert(self.shape)
        return k, mp.psi(0, k) - mp.log(k), mp.sqrt(mp.psi(1, k))

    @cached_property
    def _constants(self) -> tuple[float, ...]:
        from numeric.balls import working  # Only now, because it loads FLINT and mpmath.

        with working(120) as mp:
            k, mean, spread = self._mp_moments(mp)
            return tuple(map(float, (k, mean, spread, k * mp.log(k) - k - mp.loggamma(k) + mp.log(spread))))

    def log_density(self, z: FloatArray, sd: FloatArray) -> FloatArray:
        k, mean, spread, log_peak = self._constants
        y = mean + spread * z
        return log_peak - k * (exp_remainder(y) if k > 100 else np.expm1(y) - y)

    def mp_density(self, mp: Any, sd: Any) -> Callable[[Any], Any]:
        k, mean, spread = self._mp_moments(mp)

        def density(z: Any) -> Any:
            y = mean + spread * z
            return mp.exp(k * (y - mp.exp(y))) if y < 1e5 else mp.zero

        return density

    def reach(self, depth: FloatArray, sd: FloatArray, side: int) -> FloatArray:
        k, mean, spread, _ = self._constants
        bound = depth / k + np.sqrt(2 * depth / k)  # Chernoff's
        return (np.log1p(bound) - mean if side > 0 else bound + mean) / spread

    def decay(self, sd: FloatArray, side: int) -> Decay:
        k, _, spread, _ = self._constants
        return Decay(np.inf) if side > 0 else Decay(1, k * spread / sd)

    @cached_property
    def exponential_beyond(self) -> float:  # type: ignore[override]
        k, mean, spread, _ = self._constants
        return (40 + np.log1p(k) + mean) / spread

    def log_mean_exp(self, sd: FloatArray) -> FloatArray:
        k, _, spread, _ = self._constants
        a, special = sd / spread, scipy.special
        result = special.gammaln(k + a) - special.gammaln(k) - a * special.digamma(k)
        # That is a Taylor remainder of log Γ. Where it cancels, take its integral form.
        near, (nodes, weights) = a < k, np.polynomial.legendre.leggauss(12)
        trigamma = special.zeta(2, k + a[near, None] * (1 + nodes) / 2)
        result[near] = a[near] ** 2 * (trigamma @ (weights * (1 - nodes) / 4))
        return result

    def mp_log_mean_exp(self, mp: Any, sd: Any) -> Any:
        k, mean, spread = self._mp_moments(mp)
        return mp.loggamma(k + sd / spread) - mp.loggamma(k) - sd / spread * (mean + mp.log(k))
