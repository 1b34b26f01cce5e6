"""Each point by its own quadrature."""

from collections.abc import Callable
from functools import cache

import numpy as np

from numeric.logit_normal import narrow
from numeric.spread import FloatArray


@cache
def _wide_kernel() -> Callable[..., int]:
    # Importing compiles it, and most users never meet a spread above 5.
    from numeric.logit_normal import wide

    return wide.fill


def integrate(quantity: int, eta: FloatArray, spread: FloatArray, is_variance: bool) -> FloatArray:
    out = np.empty(eta.size)
    if narrow.fill(quantity, eta, spread, is_variance, out):
        _wide_kernel()(quantity, eta, spread, is_variance, out)
    return out
