"""Choosing between a quadrature for each point and polynomial pieces for all."""

import numpy as np

from numeric.arrays import FloatArray
from numeric.float64.logit_normal.compiler import CODES, RATE, SPREAD
from numeric.float64.logit_normal.direct import integrate
from numeric.float64.logit_normal.narrow import fill
from numeric.float64.logit_normal.piecewise import interpolate

# From this many points on, fitting polynomial pieces to a shared spread pays for itself.
FIT_FROM = 12_000
_LEAST_SPREAD = 1e-30  # stands for 0, where the derivative in v is a limit


def evaluate(quantity: str, eta: FloatArray, spread: FloatArray, is_variance: bool) -> FloatArray:
    fit = eta.size >= FIT_FROM and spread.size == 1 and quantity != "offset"
    return (interpolate if fit else integrate)(CODES[quantity], eta, spread, is_variance)


def drift(eta: FloatArray, spread: FloatArray, is_variance: bool) -> FloatArray | None:
    """Return ∂g/∂v, unless a spread is too wide for the narrow method."""
    spread, (rate, divisor) = np.maximum(spread, _LEAST_SPREAD), np.empty((2, eta.size))
    if fill(RATE, eta, spread, is_variance, rate):
        return None
    fill(SPREAD, eta, spread, is_variance, divisor)
    return rate / divisor
