"""Many values of one smooth function from few: piecewise Chebyshev interpolation, checked piece by piece."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from numeric.spread import FloatArray

_NODES = chebyshev.chebpts2(21)
_TO_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(_NODES, len(_NODES) - 1))
_TOLERANCE = 3e-14
_WORTHWHILE = 6 * len(_NODES)


def interpolated(function: Callable[[FloatArray], FloatArray], x: FloatArray, longest: float) -> FloatArray:
    """Return function(x), interpolating wherever the points are crowded.

    A piece is used only if its last coefficients are negligible beside its smallest value, and it is too
    short, at most `longest`, to hide a bump between its nodes.
    """
    order = np.argsort(x)
    x, values, direct = x[order], np.empty(len(x)), np.ones(len(x), bool)
    runs = [(0, len(x))]
    while runs := [(first, stop) for first, stop in runs if stop - first >= _WORTHWHILE]:
        low, high = np.array([(x[first], x[stop - 1]) for first, stop in runs]).T
        middle, radius = low / 2 + high / 2, high / 2 - low / 2
        samples, short = np.full((len(runs), len(_NODES)), np.nan), radius <= longest / 2
        samples[short] = function((middle[short, None] + radius[short, None] * _NODES).ravel()).reshape(
            -1, len(_NODES)
        )
        coefficients = (samples - samples[:, :1]) @ _TO_COEFFICIENTS.T
        smallest = np.maximum(samples.min(axis=1), -samples.max(axis=1))  # negative if the sign changes
        good = np.abs(coefficients[:, -4:]).max(axis=1) <= _TOLERANCE * smallest
        good &= np.abs(samples).max(axis=1) <= 30 * smallest
        halves = []
        for k, (first, stop) in enumerate(runs):
            if good[k]:
                t = (x[first:stop] - middle[k]) / (radius[k] or 1)
                values[first:stop], direct[first:stop] = (
                    samples[k, 0] + chebyshev.chebval(t, coefficients[k]),
                    False,
                )
            elif first < (cut := int(np.searchsorted(x, middle[k]))) < stop:
                halves += [(first, cut), (cut, stop)]
        runs = halves
    values[direct] = function(x[direct])
    result = np.empty(len(x))
    result[order] = values
    return result
