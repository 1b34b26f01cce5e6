"""Cloglog far up its tail, where the integrand is a spike too narrow and too low for quadrature to place.

With H = e**g = -log E exp(-e**(eta + b)), the slope is H'/H. The spike lies in the law's lower tail, and
is found in closed form if that tail is normal or exponential.
"""

import math

import numpy as np
import scipy

from numeric.arrays import FloatArray
from numeric.float64.expectation import Placement
from numeric.float64.rows import Mask
from numeric.model.laws import Density, Law
from numeric.model.laws.classical import NORMAL
from numeric.model.laws.remainders import exp_remainder
from numeric.quantities import Expectations

# The rows that qualify, and in them g, the slope and the attenuation.
Found = tuple[Mask, FloatArray, FloatArray, FloatArray]

SUPPLIED = frozenset({"mean", "predictor", "steepness", "gap"})

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(20)
_LEAST_ETA = 4.0  # below this, no spike is deep enough
_WIDEST_SPIKE = 0.2  # as an sd; _NODES are too few for a wider one
_LEAST_DEPTH = 45  # exp(-45) is negligible
_NEAREST_KINK = 2e-3  # nearer to the law's centre, the attenuation loses too much to rounding


def at_saddle(eta: FloatArray, sd: FloatArray, law: Law) -> Expectations:
    """Return the `SUPPLIED` expectations, with NaN in the rows that do not qualify."""
    g, slope, attenuation = result = np.full((3, len(eta)), np.nan)
    if len(rows := np.flatnonzero((eta > _LEAST_ETA) & (law.decay(sd, -1).power in (1, 2)))):
        shape, means, sds, log_probabilities = Placement(law, 1, eta[rows], sd[rows]).components()
        if shape is NORMAL:
            valid, *found = _normal_tail(eta[rows], means, sds, log_probabilities)
        else:
            valid, *found = _exponential_tail(eta[rows], sd[rows], shape)
        result[:, rows] = np.where(valid, found, np.nan)
    return Expectations(-np.expm1(-np.exp(g)), None, g, slope, attenuation)


def _normal_tail(eta: FloatArray, means: FloatArray, sds: FloatArray, log_probabilities: FloatArray) -> Found:
    """Use Gauss-Hermite at each component's peak, w below its mean, where w e**w = v e**(eta + mean)."""
    w = scipy.special.wrightomega(eta + means + 2 * np.log(sds))
    peak = np.where(w > 1, np.log(w) - 2 * np.log(sds), eta + means - w)
    hazard, width = np.exp(np.minimum(peak, 700)), sds / np.sqrt(1 + w)
    steps = width * _NODES[:, None, None]
    bend = hazard * (exp_remainder(steps) - steps * steps / 2)
    terms = _WEIGHTS[:, None, None] / math.sqrt(2 * math.pi) * np.exp(-bend)
    drift = (terms * np.expm1(steps)).sum(axis=0) / terms.sum(axis=0)

    # A component adds exp(rest - e**level) to the mean. Levels count from the lowest, free of cancellation.
    rest = log_probabilities + np.log(terms.sum(axis=0)) - np.log1p(w) / 2
    level = np.log1p(w / 2) + np.where(w.max(axis=0) > 1, peak, means - w)
    lowest = (peak + np.log1p(w / 2)).min(axis=0)
    excess = level - level.min(axis=0)
    logs = rest - np.exp(lowest + np.log(np.expm1(excess)))
    log_total = scipy.special.logsumexp(logs, axis=0)
    shares, g = np.exp(logs - log_total), lowest + np.log1p(-log_total * np.exp(-lowest))

    rates = np.where(shares > 0, shares * np.exp(peak - g), 0)
    slope = (rates * (1 + drift)).sum(axis=0)
    # H - H' is the Kullback-Leibler divergence of the tilted law from the law itself.
    attenuation = (rates * (w / 2 - drift)).sum(axis=0) + np.exp(-g) * (
        scipy.special.xlogy(shares, shares) - shares * rest
    ).sum(axis=0)
    valid = (width < _WIDEST_SPIKE).all(axis=0) & (np.log(attenuation) + g > math.log(_LEAST_DEPTH))
    return valid, g, np.minimum(slope, 1), np.minimum(attenuation, 1)


def _exponential_tail(eta: FloatArray, sd: FloatArray, law: Density) -> Found:
    """Where the density is C exp(a b), the mean is C exp(-a eta) Γ(a), and the peak is at b = log a - eta."""
    a = law.decay(sd, -1).rate
    below = np.where(eta < 700, np.log(np.exp(eta) / a), eta - np.log(a))
    stirling = np.where(
        a > 100,
        np.log(2 * np.pi / a) / 2 + (1 - 1 / (30 * a * a)) / (12 * a),
        scipy.special.gammaln(a) - a * np.log(a) + a,
    )
    excess = np.log(sd) - law.log_density(-below / sd, sd) - stirling  # H - H', where H' = a
    margin = below - sd * law.exponential_beyond
    valid = (margin > _NEAREST_KINK) & (a * exp_remainder(margin) > _LEAST_DEPTH) & (excess > _LEAST_DEPTH)
    return valid & (a + excess < np.inf), np.log(a + excess), a / (a + excess), excess / (a + excess)
