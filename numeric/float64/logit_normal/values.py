"""Choosing between a quadrature for each point and polynomial pieces for all."""

import numpy as np

from numeric.arrays import FloatArray
from numeric.float64.logit_normal.codes import CODES, RATE, SPREAD
from numeric.float64.logit_normal.direct import integrate
from numeric.float64.logit_normal.narrow import fill
from numeric.float64.logit_normal.piecewise import interpolate

# From this many points on, fitting polynomial pieces to a shared spread pays for itself.
FIT_FROM = 12_000
_LEAST_SPREAD = 1e-30  # stands for 0, where the derivative in v is a limit


def is_fitted(eta: FloatArray, spread: FloatArray) -> bool:
    return eta.size >= FIT_FROM and spread.size == 1


def evaluate(quantity: str, eta: FloatArray, spread: FloatArray, is_variance: bool) -> FloatArray:
    fit = is_fitted(eta, spread) and quantity != "offset"
    return (interpolate if fit else integrate)(CODES[quantity], eta, spread, is_variance)


def g_and_slope(eta: FloatArray, spread: FloatArray, is_variance: bool) -> tuple[FloatArray, FloatArray]:
    if is_fitted(eta, spread):
        return evaluate("g", eta, spread, is_variance), evaluate("slope", eta, spread, is_variance)
    both = integrate(CODES["g"], eta, spread, is_variance, with_slope=True)
    return both[: eta.size], both[eta.size :]


def drift(eta: FloatArray, spread: FloatArray, is_variance: bool) -> FloatArray | None:
    """Return ∂g/∂v, unless a spread is too wide for the narrow method."""
    spread, (rate, divisor) = np.maximum(spread, _LEAST_SPREAD), np.empty((2, eta.size))
    if fill(RATE, eta, spread, is_variance, rate):
        return None
    fill(SPREAD, eta, spread, is_variance, divisor)
    return rate / divisor
