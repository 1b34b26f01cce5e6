"""Many points with one spread: polynomial pieces in |eta|, fitted to the direct method on demand."""

import math
from functools import lru_cache

import numpy as np
from numba import types

from numeric.arrays import FloatArray
from numeric.float64.compiler import READ, WRITE, kernel
from numeric.float64.logit_normal.codes import MEAN, PREDICTOR
from numeric.float64.logit_normal.direct import integrate

_PIECES = 512
_TERMS = 8
# Chebyshev's extrema on [0, 1], cut to 20 bits so that every sample point is an exact double.
_NODES = np.round(np.sin(np.linspace(0, np.pi / 2, _TERMS)) ** 2 * 2**20) / 2**20


@lru_cache(maxsize=32)
def _fit(quantity: int, spread: float, is_variance: bool) -> tuple[float, FloatArray]:
    """Return the width of a piece and the coefficients: of m(-x), of g(x)/x, or of the quantity itself."""
    sd = math.sqrt(spread) if is_variance else spread
    # No quantity changes by more than about a factor e^(1/8) across a piece.
    width = 2.0 ** math.floor(math.log2(max(8, sd) / 64))
    eta = -width * (_NODES[:, None] + np.arange(_PIECES)).ravel()
    eta[0] = -1e-100  # Stands for 0, where g(x)/x is a limit.
    values = integrate(quantity, eta, np.array([spread]), is_variance)
    terms = (values / eta if quantity == PREDICTOR else values).reshape(_TERMS, _PIECES)
    # Divided differences, then powers: unlike an inverse Vandermonde matrix, this loses no digits.
    for order in range(1, _TERMS):
        terms[order:] = (terms[order:] - terms[order - 1 : -1]) / (_NODES[order:] - _NODES[:-order])[:, None]
    for order in range(_TERMS - 2, 0, -1):
        for power in range(order, _TERMS - 1):
            terms[power] -= _NODES[order] * terms[power + 1]
    return width, terms.T.ravel()


@kernel(types.intp(types.intp, READ, types.float64, READ, WRITE))
def _fill(quantity: int, eta: FloatArray, width: float, terms: FloatArray, out: FloatArray) -> int:
    """Fill `out` where the pieces reach, with NaN elsewhere, and return the number of NaNs."""
    density = 1 / width
    ceiling = 0.5 if quantity == MEAN else 1.0
    left = 0
    for index in range(eta.size):
        position = abs(eta[index]) * density
        if not position < _PIECES:
            out[index] = math.nan
            left += 1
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
    return left


def interpolate(quantity: int, eta: FloatArray, spread: FloatArray, is_variance: bool) -> FloatArray:
    with np.errstate(under="ignore"):
        width, terms = _fit(quantity, spread.item(), is_variance)
    out = np.empty(eta.size)
    if _fill(quantity, eta, width, terms, out):
        beyond = np.flatnonzero(np.isnan(out))
        out[beyond] = integrate(quantity, eta[beyond], spread, is_variance)
    return out
