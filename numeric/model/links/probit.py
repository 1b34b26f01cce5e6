"""The probit link: f is the standard normal distribution function."""

import math

import numpy as np
import scipy

from numeric.arrays import FloatArray
from numeric.model.links.link import Link, Stable
from numeric.model.links.tail import Tail

_ROOT_TWO_PI = math.sqrt(2 * math.pi)
_VANISHES = 37.6  # the density beyond this underflows, and exp is slow when it does
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(9)


class NormalTail(Tail):
    span = 9.5
    power = 2

    def log(self, x: FloatArray) -> FloatArray:
        return scipy.special.log_ndtr(x)

    def relative(self, base: FloatArray, offset: FloatArray, x: FloatArray) -> tuple[FloatArray, FloatArray]:
        # With its Gaussian factor taken out on the lower side, F is `body` and F' is `density`.
        present = x < _VANISHES
        density = np.exp(-0.5 * (np.clip(x, 0, _VANISHES) * present) ** 2) * present
        mills = _mills(np.abs(np.minimum(x, self.span)))
        body = np.where(x > 0, _ROOT_TWO_PI - mills * density, mills)
        below = np.minimum(offset, -base)
        return np.log(body / _mills(-base)) - below * (base + below / 2), density / body

    def bend(self, x: FloatArray) -> FloatArray:
        return -x

    def offset_of(self, base: FloatArray, log_ratio: FloatArray) -> FloatArray:
        far = -2 * log_ratio / (base * (1 + np.sqrt(1 - 2 * log_ratio / base / base)))
        offset = np.where(base < -1e4, far, scipy.special.ndtri_exp(self.log(base) + log_ratio) - base)
        for _ in range(2):
            reached, rate = self.relative(base, offset, base + offset)
            offset = offset + (log_ratio - reached) / rate
        return offset

    def log_gap(self, g: FloatArray, offset: FloatArray, x: FloatArray) -> FloatArray:
        # The gap is the integral of s exp(-g s - s²/2) from 0 to the offset, and is even in (g, offset).
        sign = np.where(g > 0, -1, 1)
        g, offset, x = np.broadcast_arrays(sign * g, sign * offset, sign * x)
        near = np.abs(offset) * (1 - g) < 1.5
        result = np.empty(x.shape)
        result[near] = _log_gap_near(g[near], offset[near])
        result[~near] = _log_gap_far(g[~near], offset[~near], x[~near])
        return result


def _log_gap_near(g: FloatArray, offset: FloatArray) -> FloatArray:
    linear, square = -g * offset, -offset * offset / 2
    total = sum(
        w / 2 * t * np.exp(t * (linear + t * square)) for t, w in zip((_NODES + 1) / 2, _WEIGHTS, strict=True)
    )
    return 2 * np.log(np.abs(offset)) + np.log(total)


def _log_gap_far(g: FloatArray, offset: FloatArray, x: FloatArray) -> FloatArray:
    mills, density = _mills(np.abs(x)), np.exp(-0.5 * np.maximum(x, 0) ** 2)
    body = np.where(
        x > 0, -g * (_ROOT_TWO_PI - mills * density) - density, offset * mills - _loss(np.abs(x), mills)
    )
    below = np.minimum(offset, -g)
    exponent = -below * (g + below / 2)
    scale = np.maximum(exponent, 0)
    return scale + np.log(_loss(-g, _mills(-g)) * np.exp(-scale) + body * np.exp(exponent - scale))


def _mills(a: FloatArray) -> FloatArray:
    """Return Φ(-a) / φ(a)."""
    return _ROOT_TWO_PI / 2 * scipy.special.erfcx(a * math.sqrt(0.5))


def _loss(a: FloatArray, mills: FloatArray) -> FloatArray:
    """Return 1 - a mills, by Laplace's continued fraction where the difference would cancel."""
    result, far = 1 - a * mills, a > 8
    fraction = outer = a[far]
    for k in range(16, 1, -1):
        fraction = outer + k / fraction
    result[far] = mills[far] / fraction
    return result


PROBIT = Link(
    lambda eta: scipy.special.ndtr(eta),
    lambda eta: np.exp(-0.5 * np.clip(eta, -40, 40) ** 2) / _ROOT_TWO_PI,
    lambda m: scipy.special.ndtri(m),
    name="probit",
    symmetric=True,
    attenuates=True,
    mp_inverse=Stable(lambda mp, eta: mp.ncdf(eta), elementary=False),
    mp_derivative=Stable(lambda mp, eta: mp.npdf(eta)),
    tails=(NormalTail(), NormalTail()),
)
