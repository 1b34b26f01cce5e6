"""The mean of a function of x = eta + b: a sum over points, or integrals laid out to fit the integrand.

An integrand has fine detail in two places only, at the centre of the law and at the centre of the link.
The line is cut at both, and each piece is measured from the nearer of them as scale * sinh(u).
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from numeric.arrays import FloatArray
from numeric.float64.panels import LOG_OF_NOTHING, Integrals, integrate
from numeric.float64.rows import Function, Indices, Mask
from numeric.model.laws import Density, Law, Mixture
from numeric.model.laws.classical import NORMAL

# Given rows, offsets from each row's base and x itself, an integrand returns logs and factors.
Integrand = Callable[[Indices, FloatArray, FloatArray], tuple[FloatArray, Sequence[FloatArray | float]]]

SHORT_STEP = 0.08  # of the link's scale; `increase` is exact over it
_LEGENDRE = np.polynomial.legendre.leggauss(6)
_DEPTH = 39  # exp(-39) of an integral is negligible
_FARTHEST = 1e306  # for b and for b / sd
_FARTHEST_CENTRE = 1e300  # from further away, a power tail that ends at _FARTHEST is cut too short


@dataclass(frozen=True)
class Placement:
    """Where the law sits in each row: x = eta + side * b, for a centred b.

    Offsets are measured from the row's base. In `local` rows that is the law's top (its largest point or
    component mean, the end of its support, or else its centre), and in the others it is 0.
    """

    law: Law
    side: int
    eta: FloatArray
    sd: FloatArray
    local: Mask | bool = True

    def __getitem__(self, rows: Indices | Mask) -> Self:
        local = np.broadcast_to(self.local, self.eta.shape)
        return replace(self, eta=self.eta[rows], sd=self.sd[rows], local=local[rows])

    def places(self, anchors: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the components' anchors as values of x, and as offsets from the base."""
        x = self.eta + anchors
        return x, np.where(self.local, anchors - anchors.max(axis=0), x)

    @property
    def top(self) -> FloatArray:
        """The distance from eta to the law's top."""
        return self.components()[1].max(axis=0)

    def components(self) -> tuple[Density, FloatArray, FloatArray, FloatArray]:
        """Return the components' shape, then their anchors, sds (each (K, rows)) and log probabilities."""
        if isinstance(self.law, Mixture):
            means, sds, probabilities = (column[:, None] for column in self.law.centred)
            stretch = self.sd / math.sqrt(self.law.variance)
            return NORMAL, self.side * means * stretch, sds * stretch, np.log(probabilities)
        assert isinstance(self.law, Density)
        return self.law, self.sd[None] * _top(self.law, self.side), self.sd[None], np.zeros((1, 1))


def _top(law: Density, side: int) -> float:
    """Return the anchor of side * z: the end of its support, or else its centre."""
    return abs(law.support[side > 0]) if law.bounded else 0.0


@dataclass(frozen=True)
class Landmarks:
    """What the layout needs to know of the link."""

    centre: float
    scale: float
    # log(1 / the integrand's size at x, against its size at the centre), and the width of its finest detail.
    depth: Callable[[FloatArray], FloatArray]
    detail: Callable[[FloatArray], FloatArray]
    least_depth: FloatArray | float = 0.0
    # The integrand is negligible this far below both centres.
    span: float = np.inf


def expect(integrand: Integrand, placement: Placement, marks: Landmarks) -> Integrals:
    """Return the mean of the integrand in each row."""
    shape, anchors, sds, log_probabilities = placement.components()
    (x, offsets), local = placement.places(anchors), np.broadcast_to(placement.local, placement.eta.shape)
    count, points = len(placement.eta), ~sds.any(axis=1)
    parts = []
    if points.any():
        logs, factors = integrand(np.arange(count), offsets[points], x[points])
        parts.append(summed(logs + log_probabilities[points], factors))
    for k in np.flatnonzero(~points):
        part = _over_density(integrand, shape, placement.side, x[k], offsets[k], sds[k], local, marks)
        parts.append(part._replace(scale=part.scale + log_probabilities[k]))
    return parts[0] if len(parts) == 1 else _added(parts)


def increase(derivative: Function, start: FloatArray, step: FloatArray) -> FloatArray:
    """Return a function's increase over a short step, from its derivative, so that nothing cancels."""
    return step * sum(w / 2 * derivative(start + step * (1 + t) / 2) for t, w in zip(*_LEGENDRE, strict=True))


def summed(logs: FloatArray, factors: Sequence[FloatArray | float]) -> Integrals:
    """Return the sums of exp(logs) factor down each column."""
    scale = np.maximum(logs.max(axis=0), LOG_OF_NOTHING)
    terms = np.exp(logs - scale)
    return Integrals(scale, np.array([(terms * f).sum(axis=0) for f in factors]), np.zeros(len(scale)))


def _added(parts: list[Integrals]) -> Integrals:
    scales, values, errors = map(np.array, zip(*(part[:3] for part in parts), strict=True))
    scale = scales.max(axis=0)
    terms = values * np.exp(scales - scale)[:, None]
    shares = (np.abs(terms) / (np.abs(terms).sum(axis=0) + 1e-300)).max(axis=1)
    return Integrals(scale, terms.sum(axis=0), (errors * shares).sum(axis=0))


def _over_density(
    integrand: Integrand,
    law: Density,
    side: int,
    x: FloatArray,
    offset: FloatArray,
    sd: FloatArray,
    local: Mask,
    marks: Landmarks,
) -> Integrals:
    """Integrate over a density whose anchor is at x."""
    distance = marks.centre - x
    from_link, scales, lows, highs = _pieces(law, side, x, sd, marks)
    used = highs > lows
    rows, from_link, scale = np.nonzero(used)[1], from_link[np.nonzero(used)[0]], scales[used]
    sds = sd[rows]
    x_origin = np.where(from_link, marks.centre, x[rows])
    offset_origin = np.where(
        from_link & ~local[rows], marks.centre, offset[rows] + from_link * distance[rows]
    )
    z_origin, z_scale = side * from_link * distance[rows] / sds, side * scale / sds

    def sample(piece: Indices, u: FloatArray) -> tuple[FloatArray, list[FloatArray]]:
        stretched, jacobian = np.sinh(u), np.cosh(u)
        step = scale[piece] * stretched
        logs, factors = integrand(rows[piece], offset_origin[piece] + step, x_origin[piece] + step)
        z = z_origin[piece] + z_scale[piece] * stretched
        if law.bounded:
            z = np.clip(z + side * _top(law, side), *law.support)
        logs = logs + law.log_density(z, sds[piece])
        jacobian *= np.abs(z_scale[piece])
        if jacobian.max() > 1e100:  # far out in a heavy tail, a product with it could overflow
            return logs + np.log(jacobian), [np.ones(1) * factor for factor in factors]
        return logs, [jacobian * factor for factor in factors]

    low, high = np.arcsinh(lows[used] / scale), np.arcsinh(highs[used] / scale)
    result = integrate(sample, rows, low, high, len(x), caution=law.caution)
    if not law.decay(sd, side).power:
        result.error[np.abs(distance) > _FARTHEST_CENTRE * np.minimum(sd, 1)] = np.inf
    return result


def _pieces(
    law: Density, side: int, x: FloatArray, sd: FloatArray, marks: Landmarks
) -> tuple[Mask, FloatArray, FloatArray, FloatArray]:
    """Return, for four pieces, whether the origin is the link's centre, and each row's scale and ends."""
    distance = marks.centre - x
    ahead, apart = distance >= 0, np.abs(distance)
    # Toward the link's centre the integrand may grow, until the link or the density has run its course.
    climb = np.fmin(marks.depth(x), np.log1p(apart / sd) * 2 - law.log_density(side * distance / sd, sd))
    away = _DEPTH + marks.least_depth + np.zeros_like(x)
    toward = away + np.maximum(climb, 0)
    farthest = _FARTHEST * np.minimum(sd, 1)
    left = -np.minimum(sd * law.reach(np.where(ahead, away, toward), sd, -side), farthest)
    right = np.minimum(sd * law.reach(np.where(ahead, toward, away), sd, side), farthest)
    law_scale = np.minimum(sd * law.core(sd), marks.scale + apart)
    if law.bounded:  # anchored at its upper end, where the integrand can be very steep
        left, right, law_scale = -sd * np.ptp(law.support), 0 * right, np.minimum(law_scale, marks.detail(x))
    left = np.maximum(left, np.minimum(distance, 0) - marks.span)
    link_scale = np.minimum(marks.scale, sd * law.core(sd) + apart)
    # The stretch between the centres goes to the finer of the two, unless it is long for both.
    share = np.where(apart > 3 * np.maximum(law_scale, link_scale), 0.5, law_scale < link_scale)
    between = np.where(apart > np.where(ahead, right, -left), 1, share) * distance
    outward = np.where(ahead, np.inf, -np.inf)
    ends = np.array([[-outward, 0 * x], [0 * x, between], [between - distance, 0 * x], [0 * x, outward]])
    from_link = np.array([False, False, True, True])
    origins = from_link[:, None] * distance
    lows, highs = np.maximum(ends.min(axis=1), left - origins), np.minimum(ends.max(axis=1), right - origins)
    return from_link, np.where(from_link[:, None], link_scale, law_scale), lows, highs
