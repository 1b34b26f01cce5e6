"""Each point by its own quadrature or, for many points with one spread, by polynomial pieces in |eta|."""

import math
from functools import lru_cache, partial

import numpy as np
from numba import types

from numeric.arrays import FloatArray
from numeric.float64.compiler import READ, WRITE, kernel
from numeric.float64.logit_normal import narrow, wide
from numeric.float64.logit_normal.codes import MEAN, OFFSET, PREDICTOR, RATE, SLOPE, SPREAD
from numeric.float64.rows import in_turn

# From this many points on, fitting polynomial pieces to a shared spread pays for itself.
FIT_FROM = 12_000
_LEAST_SPREAD = 1e-30  # stands for 0, where the derivative in v is a limit

_PIECES = 512
_TERMS = 8
# Chebyshev's extrema on [0, 1], cut to 20 bits so that every sample point is an exact double.
_NODES = np.round(np.sin(np.linspace(0, np.pi / 2, _TERMS)) ** 2 * 2**20) / 2**20


def is_fitted(eta: FloatArray, spread: FloatArray) -> bool:
    return eta.size >= FIT_FROM and spread.size == 1


def evaluate(quantity: int, eta: FloatArray, spread: FloatArray, is_variance: bool) -> FloatArray:
    if not is_fitted(eta, spread) or quantity == OFFSET:
        return _integrate(quantity, eta, spread, is_variance)
    pieces = partial(_on_pieces, quantity, *_fit(quantity, spread.item(), is_variance))
    return in_turn([pieces, lambda beyond: _integrate(quantity, beyond, spread, is_variance)], eta)


def g_and_slope(eta: FloatArray, spread: FloatArray, is_variance: bool) -> tuple[FloatArray, FloatArray]:
    if is_fitted(eta, spread):
        return evaluate(PREDICTOR, eta, spread, is_variance), evaluate(SLOPE, eta, spread, is_variance)
    both = _integrate(PREDICTOR, eta, spread, is_variance, with_slope=True)
    return both[: eta.size], both[eta.size :]


def drift(eta: FloatArray, spread: FloatArray, is_variance: bool) -> FloatArray | None:
    """Return ∂g/∂v, unless a spread is too wide for the narrow method."""
    spread, (rate, divisor) = np.maximum(spread, _LEAST_SPREAD), np.empty((2, eta.size))
    if narrow.fill(RATE, eta, spread, is_variance, rate):
        return None
    narrow.fill(SPREAD, eta, spread, is_variance, divisor)
    return rate / divisor


def _integrate(
    quantity: int, eta: FloatArray, spread: FloatArray, is_variance: bool, with_slope: bool = False
) -> FloatArray:
    """Return the quantity at each point, followed on request by the slope at each."""
    out = np.empty(2 * eta.size if with_slope else eta.size)
    if narrow.fill(quantity, eta, spread, is_variance, out):
        wide.fill(quantity, eta, spread, is_variance, out)
    return out


@lru_cache(maxsize=32)
@np.errstate(under="ignore")
def _fit(quantity: int, spread: float, is_variance: bool) -> tuple[float, FloatArray]:
    """Return the width of a piece and the coefficients: of m(-x), of g(x)/x, or of the quantity itself."""
    sd = math.sqrt(spread) if is_variance else spread
    # No quantity changes by more than about a factor e^(1/8) across a piece.
    width = 2.0 ** math.floor(math.log2(max(8, sd) / 64))
    eta = -width * (_NODES[:, None] + np.arange(_PIECES)).ravel()
    eta[0] = -1e-100  # Stands for 0, where g(x)/x is a limit.
    values = _integrate(quantity, eta, np.array([spread]), is_variance)
    terms = (values / eta if quantity == PREDICTOR else values).reshape(_TERMS, _PIECES)
    # Divided differences, then powers: unlike an inverse Vandermonde matrix, this loses no digits.
    for order in range(1, _TERMS):
        terms[order:] = (terms[order:] - terms[order - 1 : -1]) / (_NODES[order:] - _NODES[:-order])[:, None]
    for order in range(_TERMS - 2, 0, -1):
        for power in range(order, _TERMS - 1):
            terms[power] -= _NODES[order] * terms[power + 1]
    return width, terms.T.ravel()


@kernel(WRITE(types.intp, types.float64, READ, READ))
def _on_pieces(quantity: int, width: float, terms: FloatArray, eta: FloatArray) -> FloatArray:
    """Return the quantity where the pieces reach, and NaN elsewhere."""
    out, density = np.empty(eta.size), 1 / width
    ceiling = 0.5 if quantity == MEAN else 1.0
    for index in range(eta.size):
        position = abs(eta[index]) * density
        if not position < _PIECES:
            out[index] = math.nan
            continue
        piece = int(position)
        within = position - piece
        value = terms[np.uintp(piece * _TERMS + _TERMS - 1)]
        for power in range(_TERMS - 2, -1, -1):
            value = value * within + terms[np.uintp(piece * _TERMS + power)]
        value = min(value, ceiling)
        if quantity == MEAN:
            # No branch on the sign, which the processor could not predict.
            value = (eta[index] > 0) - math.copysign(value, 1.0 if eta[index] > 0 else -1.0)
        elif quantity == PREDICTOR:
            value *= eta[index]
        out[index] = value
    return out
