"""The complementary log-log link: f(eta) = 1 - exp(-exp(eta))."""

import math

import numpy as np
import scipy

from numeric.arrays import FloatArray
from numeric.model.links.link import Link, Stable
from numeric.model.links.tail import Tail

LARGEST_EXPONENT = 690
_GAP_SERIES = [(k + 1) / math.factorial(k + 2) for k in range(10, -1, -1)]


class LowerTail(Tail):
    """F(x) = 1 - exp(-exp(x))."""

    def log(self, x: FloatArray) -> FloatArray:
        return self.relative(np.zeros(1), x, x)[0] + math.log(-math.expm1(-1))

    def relative(self, base: FloatArray, offset: FloatArray, x: FloatArray) -> tuple[FloatArray, FloatArray]:
        hazard, at_base = np.exp(np.clip(x, -50, 7)), np.exp(np.maximum(base, -50))
        mass = -np.expm1(-hazard)
        body = mass / np.minimum(hazard, 1) * (at_base / -np.expm1(-at_base))
        return np.minimum(offset, -base) + np.log(body), hazard * np.exp(-hazard) / mass

    def rate(self, x: FloatArray) -> FloatArray:
        return 1 / scipy.special.exprel(_exp(x))

    def bend(self, x: FloatArray) -> FloatArray:
        return 1 - _exp(x)

    def mass(self, x: FloatArray) -> FloatArray:
        return -np.expm1(-_exp(x))

    def quantile(self, mass: FloatArray) -> FloatArray:
        return np.log(-np.log1p(-mass))

    def curved(self, x: FloatArray, mass: FloatArray) -> FloatArray:
        return -scipy.special.gammainc(2, _exp(x))  # F' - F

    def offset_of(self, base: FloatArray, log_ratio: FloatArray) -> FloatArray:
        at_base = np.exp(np.maximum(base, -50))
        log_m = np.maximum(self.log(base) + log_ratio, -50)
        m = np.exp(log_m)
        hazard = -np.where(m < 0.5, np.log1p(-m), np.log(-np.expm1(log_m)))
        return log_ratio + np.log(hazard / m * -np.expm1(-at_base) / at_base)

    def log_gap(self, g: FloatArray, offset: FloatArray, x: FloatArray) -> FloatArray:
        # The gap is (1 + (t - 1) e**t) / e**g, where t = e**g - e**x is the log of a ratio of survivals.
        top = np.where(offset > 0, x, g)
        lead, closeness = np.maximum(offset, 0), -np.expm1(-np.abs(offset))
        t = np.maximum(np.copysign(_exp(top) * closeness, -offset), -1e3)
        near = g + 2 * (lead + np.log(closeness)) + np.log(np.polyval(_GAP_SERIES, t))
        scale = np.maximum(t, 0)
        far = scale + np.log(np.exp(-scale) + (t - 1) * np.exp(t - scale)) - g
        return np.where(np.abs(t) < 0.2, near, far)


class UpperTail(Tail):
    """F(x) = exp(-exp(-x))."""

    span = 4.0
    power = np.inf

    def log(self, x: FloatArray) -> FloatArray:
        return -_exp(-x)

    def relative(self, base: FloatArray, offset: FloatArray, x: FloatArray) -> tuple[FloatArray, FloatArray]:
        return -_exp(-base) * np.expm1(-offset), np.exp(np.minimum(-offset, 300))

    def rate(self, x: FloatArray) -> FloatArray:
        return _exp(-x)

    def bend(self, x: FloatArray) -> FloatArray:
        return _exp(-x) - 1

    def quantile(self, mass: FloatArray) -> FloatArray:
        return -np.log(-np.log(mass))

    def offset_of(self, base: FloatArray, log_ratio: FloatArray) -> FloatArray:
        return -np.log1p(-log_ratio / _exp(-base))

    def log_gap(self, g: FloatArray, offset: FloatArray, x: FloatArray) -> FloatArray:
        return LowerTail().log_gap(-g, -offset, -x)


def _exp(x: FloatArray) -> FloatArray:
    return np.exp(np.minimum(x, LARGEST_EXPONENT))


def _forward(m: FloatArray) -> FloatArray:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log(-np.log1p(np.negative(m)))


CLOGLOG = Link(
    lambda eta: -np.expm1(-_exp(eta)),
    lambda eta: _exp(eta) * np.exp(-_exp(eta)),
    _forward,
    name="cloglog",
    attenuates=True,
    complement=lambda eta: np.exp(-_exp(eta)),
    mp_inverse=Stable(lambda mp, eta: -mp.expm1(-mp.exp(eta))),
    mp_derivative=Stable(lambda mp, eta: mp.exp(eta - mp.exp(eta))),
    mp_complement=Stable(lambda mp, eta: mp.exp(-mp.exp(eta))),
    tails=(LowerTail(), UpperTail()),
)
