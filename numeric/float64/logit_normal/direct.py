"""Each point by its own quadrature."""

import numpy as np

from numeric.arrays import FloatArray
from numeric.float64.logit_normal import narrow, wide


def integrate(
    quantity: int, eta: FloatArray, spread: FloatArray, is_variance: bool, with_slope: bool = False
) -> FloatArray:
    """Return the quantity at each point, followed on request by the slope at each."""
    out = np.empty(2 * eta.size if with_slope else eta.size)
    if narrow.fill(quantity, eta, spread, is_variance, out):
        wide.fill(quantity, eta, spread, is_variance, out)
    return out
