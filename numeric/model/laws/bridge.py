"""The bridge law, under which the logit model stays a logit model: g = φ eta."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from numeric.arrays import FloatArray
from numeric.model.laws.law import Decay, Density, infinite_mean

_FLAT = 100  # beyond this φb, B cot B is 1


class Bridge(Density):
    """b has density sin(φπ) / (2π (cosh φb + cos φπ)), where v = π² (1/φ² - 1) / 3."""

    name = "bridge"
    caution = 1
    keeps_shape = False
    unit = math.pi / math.sqrt(3)  # 1/φ² = 1 + (sd / unit)²

    def _phi(self, sd: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return φ and 1 - φ."""
        root = np.hypot(self.unit, sd)
        return self.unit / root, sd / root * sd / (root + self.unit)

    def log_density(self, z: FloatArray, sd: FloatArray) -> FloatArray:
        phi, rest = self._phi(sd)
        cosine = np.sin(np.pi / 2 * rest) / sd  # cos(φπ/2) / sd
        exponent = -phi * sd * np.abs(z)
        denominator = (np.expm1(exponent) / sd) ** 2 + 4 * cosine**2 * np.exp(exponent)
        return np.log(2 / np.pi * np.sin(np.pi / 2 * phi) * cosine) + exponent - np.log(denominator)

    def mp_density(self, mp: Any, sd: Any) -> Callable[[Any], Any]:
        phi = 1 / mp.sqrt(1 + 3 * (sd / mp.pi) ** 2)
        floor = mp.cospi(phi / 2) ** 2
        return lambda z: 1 / (mp.sinh(phi * sd * z / 2) ** 2 + floor)

    def velocity(self, b: FloatArray, sd: FloatArray) -> FloatArray:
        # The quantile at u is log(sin A / sin B) / φ, where A = φπu and B = φπ(1 - u).
        phi, rest = self._phi(sd)
        sine, versine, y = np.sin(np.pi * rest), 2 * np.sin(np.pi * rest / 2) ** 2, phi * np.abs(b)
        cotangents = ((np.expm1(np.minimum(sign * y, _FLAT)) + versine) / sine for sign in (1, -1))
        outer, inner = (np.arctan2(1, cotangent) * cotangent for cotangent in cotangents)
        return np.sign(b) * (y + outer - inner) * phi / (2 * self.unit**2)

    def mp_velocity(self, mp: Any, sd: Any) -> Callable[[Any], Any]:
        phi = 1 / mp.sqrt(1 + 3 * (sd / mp.pi) ** 2)
        sine, versine = mp.sinpi(phi), 2 * mp.cospi(phi / 2) ** 2

        def angle_by_tangent(y: Any) -> Any:
            cotangent = (mp.expm1(min(max(y, -mp.prec), mp.prec)) + versine) / sine
            return mp.atan2(1, cotangent) * cotangent

        unit = 3 * phi / (2 * mp.pi**2)
        return lambda b: unit * (phi * b + angle_by_tangent(phi * b) - angle_by_tangent(-phi * b))

    def reach(self, depth: FloatArray, sd: FloatArray, side: int) -> FloatArray:
        return depth * np.hypot(1 / sd, 1 / self.unit)

    def decay(self, sd: FloatArray, side: int) -> Decay:
        return Decay(1, *self._phi(sd))

    def core(self, sd: Any) -> Any:
        return sd / (2 + sd / 2)  # a narrow bridge is a Cauchy law of scale v/2, cut off at |b| = 1

    def require_exponential_mean(self, variance: Any) -> None:
        raise infinite_mean(self, "its tails fall as exp(-φ|b|) with φ < 1, so E exp(b) does not exist")
