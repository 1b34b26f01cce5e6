"""The logit link with a normal intercept, in float64.

Every function takes flat, contiguous arrays. `spread` has length 1 or that of the others.
"""

import numpy as np

from numeric.errors import ConvergenceError
from numeric.logit_normal.compiler import ATTENUATION, MEAN, OFFSET, PREDICTOR, SLOPE
from numeric.logit_normal.direct import integrate
from numeric.spread import FloatArray

_CODES = {"m": MEAN, "g": PREDICTOR, "slope": SLOPE, "attenuation": ATTENUATION}
# From this many points on, fitting polynomial pieces to a shared spread pays for itself.
FIT_FROM = 12_000
_LEGENDRE_NODES, _LEGENDRE_WEIGHTS = np.polynomial.legendre.leggauss(8)
_NEWTON_STEPS = 30


def _compute(code: int, eta: FloatArray, spread: FloatArray, is_variance: bool) -> FloatArray:
    if eta.size >= FIT_FROM and spread.size == 1:
        from numeric.logit_normal.piecewise import interpolate

        return interpolate(code, eta, spread, is_variance)
    return integrate(code, eta, spread, is_variance)


def _at(points: np.ndarray, spread: FloatArray) -> FloatArray:
    return spread if spread.size == 1 else spread[points]


def evaluate(quantity: str, eta: FloatArray, spread: FloatArray, is_variance: bool) -> FloatArray:
    return _compute(_CODES[quantity], eta, spread, is_variance)


@np.errstate(all="ignore")
def contrast(eta0: FloatArray, eta1: FloatArray, spread: FloatArray, is_variance: bool) -> FloatArray:
    """Return g(eta1) - g(eta0), by whichever of three forms does not cancel."""
    v = spread if is_variance else spread * spread
    gap = eta1 - eta0
    g0, g1 = (_compute(PREDICTOR, eta, spread, is_variance) for eta in (eta0, eta1))
    out = g1 - g0
    cancelled = 4 * np.abs(out) < np.abs(g0) + np.abs(g1)
    # The slope bends on the scale of sd, near 0 and near v. Far from both it is smoother still.
    middle = np.abs(eta0 + gap / 2)
    smooth = np.abs(gap) <= np.maximum(np.sqrt(v + 2), np.minimum(middle, np.abs(middle - v)) / 3)

    if (close := np.flatnonzero(cancelled & smooth)).size:
        nodes = eta0[close] + gap[close] * ((1 + _LEGENDRE_NODES[:, None]) / 2)
        spreads = spread if spread.size == 1 else np.tile(spread[close], len(nodes))
        slopes = _compute(SLOPE, nodes.ravel(), spreads, is_variance).reshape(nodes.shape)
        # Averaging the differences from one slope keeps a constant slope exact.
        out[close] = gap[close] * (slopes[0] + (_LEGENDRE_WEIGHTS / 2) @ (slopes - slopes[0]))
    if (outer := np.flatnonzero(cancelled & ~smooth & (middle > v / 2))).size:
        near, far = (integrate(OFFSET, eta[outer], _at(outer, spread), is_variance) for eta in (eta0, eta1))
        out[outer] = gap[outer] - np.sign(eta0[outer]) * (far - near)
    return np.copysign(np.minimum(np.abs(out), np.abs(gap)), gap)


@np.errstate(all="ignore")
def invert(g: FloatArray, spread: FloatArray, is_variance: bool) -> FloatArray:
    """Return the eta at which the marginal predictor is g, by Newton's method on |g|."""
    v = spread if is_variance else spread * spread
    target = np.abs(g)
    # g is about linear near 0, about eta^2 / 2v from there to v, and eta - v/2 beyond.
    curved = np.sqrt(v / (0.5 / target + 2.6 / target**2) + target**2)
    x = np.where(target < v / 2, np.minimum(curved, target + v / 2), target + v / 2)
    x = np.where(target < 1e-100, target, x)
    open_points = np.flatnonzero(np.isfinite(x))
    for _ in range(_NEWTON_STEPS):
        guess, spreads = x[open_points], _at(open_points, spread)
        excess = _compute(PREDICTOR, guess, spreads, is_variance) - target[open_points]
        step = excess / _compute(SLOPE, guess, spreads, is_variance)
        x[open_points] = guess - step
        # Convergence is quadratic, so a step this small leaves an error below rounding.
        open_points = open_points[np.abs(step) > 1e-8 * guess + 1e-310]
        if not open_points.size:
            return np.copysign(np.maximum(x, target), g) + 0 * v
    raise ConvergenceError(f"The inverse of g did not converge at g = {g[open_points[0]]}.")
