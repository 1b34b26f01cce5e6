"""The logit link: f(eta) = 1 / (1 + exp(-eta))."""

import numpy as np
import scipy

from numeric.arrays import FloatArray
from numeric.model.links.link import Link, Stable
from numeric.model.links.tail import Tail


class LogisticTail(Tail):
    def log(self, x: FloatArray) -> FloatArray:
        return np.minimum(x, 0) - np.log1p(np.exp(-np.abs(x)))

    def relative(self, base: FloatArray, offset: FloatArray, x: FloatArray) -> tuple[FloatArray, FloatArray]:
        small = np.exp(-np.abs(x))
        total = 1 + small
        log_ratio = np.minimum(offset, -base) - np.log(total / (1 + np.exp(base)))
        return log_ratio, np.maximum(small, x < 0) / total

    def bend(self, x: FloatArray) -> FloatArray:
        return -np.tanh(x / 2)

    def offset_of(self, base: FloatArray, log_ratio: FloatArray) -> FloatArray:
        return log_ratio - np.log1p(np.exp(base)) - np.log(-np.expm1(self.log(base) + log_ratio))

    def log_gap(self, g: FloatArray, offset: FloatArray, x: FloatArray) -> FloatArray:
        # The gap is (sinh(offset/2) / cosh(x/2))², and `lead` is |offset| - |x| without cancellation.
        lead = 2 * np.clip(np.where(g < 0, offset, -offset), 0, np.abs(g)) - np.abs(g)
        return lead + 2 * np.log(-np.expm1(-np.abs(offset)) / (1 + np.exp(-np.abs(x))))


def _derivative(eta: FloatArray) -> FloatArray:
    return scipy.special.expit(eta) * scipy.special.expit(-eta)


LOGIT = Link(
    lambda eta: scipy.special.expit(eta),
    _derivative,
    lambda m: scipy.special.logit(m),
    name="logit",
    symmetric=True,
    attenuates=True,
    mp_inverse=Stable(lambda mp, eta: 1 / (1 + mp.exp(-eta))),
    mp_derivative=Stable(lambda mp, eta: 1 / (2 + 2 * mp.cosh(eta))),
    tails=(LogisticTail(), LogisticTail()),
)
