"""The quantities by quadrature, with a mark on every value whose accuracy is in doubt."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from numeric.arrays import FloatArray
from numeric.float64.expectation import Landmarks, Placement, expect, summed
from numeric.float64.panels import Indices, Integrals
from numeric.model.laws import Law, Mixture
from numeric.model.links.cloglog import LARGEST_EXPONENT
from numeric.model.links.probit import NormalTail
from numeric.model.links.tail import Tail

# Below this, 1 - slope has lost too many digits to serve as the attenuation.
SMALL_ATTENUATION = 0.02
_LEAST_LOG = -np.exp(LARGEST_EXPONENT)  # a doubly exponential tail is cut off here


class Estimates(NamedTuple):
    """The quantities in some rows. Only the one that was asked for need be right."""

    m: FloatArray
    g: FloatArray
    slope: FloatArray
    attenuation: FloatArray
    doubtful: NDArray[np.bool_]


def in_tail(quantity: str, eta: FloatArray, sd: FloatArray, tail: Tail, law: Law, side: int) -> Estimates:
    """Return the estimates from the link's lower tail (side 1, for eta <= 0) or its upper (side -1)."""
    eta = side * eta
    placement, base, mean_offset = _placed(eta, sd, tail, law, side)
    marks = Landmarks(0.0, 3.0, lambda x: _depth(tail, x), lambda x: 10 / (1 - tail.log(x)))

    def integrand(rows: Indices, offset: FloatArray, x: FloatArray) -> tuple[FloatArray, list]:
        logs, rate = tail.relative(base[rows], offset, x)
        return logs, [1.0] if quantity in ("m", "g") else [1.0, rate]

    if isinstance(tail, NormalTail) and isinstance(law, Mixture) and law.centred[1].any():
        scale, values, error = _probit_mixture(tail, placement, base)
    else:
        scale, values, error = expect(integrand, placement, replace(marks, span=tail.span))
    log_ratio = scale + np.log(values[0])
    log_mass, offset = tail.log(base) + log_ratio, tail.offset_of(base, log_ratio)
    g = base + offset
    slope = np.minimum(values[-1] / values[0] / tail.relative(base, offset, g)[1], 1)
    attenuation = 1 - slope
    doubtful = ~(error < 3e-13 + 4e-15 * np.abs(scale)) | ~np.isfinite(g)
    if quantity == "m":
        doubtful &= ~(log_mass < (-1e4 if side > 0 else -100))
    elif quantity in ("slope", "attenuation"):
        doubtful |= np.abs(scale) > 1e7  # the rounding of so large a log disturbs the weights

    if quantity == "attenuation" and (small := attenuation < SMALL_ATTENUATION).any():
        # The gap needs g to a small fraction of sd. Where g is eta to within rounding, eta is the better.
        unmoved = np.abs(log_ratio - tail.relative(base, mean_offset, eta)[0]) < 3e-14
        centre, shift = g[small], np.where(unmoved, mean_offset, offset)[small]
        deeper = replace(
            marks, depth=lambda x: 2 * _depth(tail, x), least_depth=6 - 2 * np.log(np.minimum(sd[small], 1))
        )
        gap = expect(
            lambda rows, at, x: (tail.log_gap(centre[rows], at - shift[rows], x), [1.0]),
            placement[small],
            deeper,
        )
        attenuation[small] = np.exp(gap.scale + np.log(gap.values[0]))
        doubtful[small] |= ~(gap.error < 5e-13) & ~(gap.scale < -800)
        doubtful |= small & (log_ratio > 300) & (attenuation > 0)  # the gap cancels between large logs
        doubtful |= (tail.log(g) <= _LEAST_LOG) & (attenuation > 0)
    m = np.exp(log_mass) if side > 0 else -np.expm1(log_mass)
    return Estimates(m, side * g, slope, attenuation, doubtful)


def _probit_mixture(tail: NormalTail, placement: Placement, base: FloatArray) -> Integrals:
    """Return the means of F and F' in closed form: a component at x gives Φ(x / √(1 + sd²))."""
    _, anchors, sds, log_probabilities = placement.components()
    root, x = np.hypot(1, sds), placement.eta + anchors
    offsets = np.where(placement.local, anchors - anchors.max(axis=0), x)
    logs, rate = tail.relative(base, offsets / root - base * (sds / root) * (sds / (root + 1)), x / root)
    return summed(logs + log_probabilities, [1.0, rate / root])


def _placed(
    eta: FloatArray, sd: FloatArray, tail: Tail, law: Law, side: int
) -> tuple[Placement, FloatArray, FloatArray]:
    """Return the placement, the base, and the offset of eta. The base is where the integrand is larger."""
    placement = Placement(law, side, eta, sd, np.zeros(len(eta), bool))
    shape, anchors, sds, _ = placement.components()
    top = anchors.max(axis=0)
    densities = np.where(sds > 0, shape.log_density(-side * (eta + anchors) / sds, sds), -np.inf)
    ends = shape.bounded | ~sds.any(axis=0)
    local = (eta + top < 0) & (ends | (tail.log(eta + top) > np.maximum(densities.max(axis=0), _LEAST_LOG)))
    return replace(placement, local=local), np.where(local, eta + top, 0), np.where(local, -top, eta)


def _depth(tail: Tail, x: FloatArray) -> FloatArray:
    return np.where(x < 0, -tail.log(x), np.inf)
