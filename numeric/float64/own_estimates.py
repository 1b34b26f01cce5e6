"""The quantities for a user's link by quadrature, with a mark on every value whose accuracy is in doubt."""

from collections.abc import Set
from dataclasses import replace

import numpy as np

from numeric.arrays import FloatArray
from numeric.float64.estimates import (
    LEVELS,
    SLOPED,
    SMALL_DIFFERENCE,
    TRUSTED_ERROR,
    TRUSTED_SHARE,
    Estimates,
    depth_for_squares,
)
from numeric.float64.expectation import Integrand, Landmarks, Placement, expect
from numeric.float64.own_link import OwnLink
from numeric.float64.rows import Function, Indices, Mask
from numeric.model.laws import Law
from numeric.quantities import Expectations

_SMALLEST = 1e-290  # below this, underflow in the link's functions may have cost digits
_NOT_ZERO = 5e-324
_AGREEMENT = 1e-13
_NEIGHBOUR = 1.01  # a formula is tried at this multiple of eta too, lest it be right at eta by chance
_NARROW = 1e-5  # of the link's scale; under a narrower law, the rounding of g is no small part of the sd
_DEPTH = 5  # how much further to follow the law than under a built-in link
_UNBOUNDED_DEPTHS = 560, 280  # the same under a link without bounds, and how far to check that


def from_values(
    needs: Set[str], eta: FloatArray, sd: FloatArray, own: OwnLink, law: Law, side: int
) -> Estimates:
    """Return the estimates from the link's lower bound (side 1) or its upper (side -1).

    They come from the user's formula for the mass or, in rows where that cancels, from the derivative alone.
    """
    placement, origin = Placement(law, 1, eta, sd), own.origin(side)
    mass, _ = own.mass(side)
    means, error = _means(own, needs, mass, placement)
    total = means[0]
    g = np.array(own.link.forward(origin + side * total), float)
    start, in_tail = np.where(np.isfinite(g), g, eta), np.zeros(len(eta), bool)
    # Beside a bound that is not 0, the mean needs no relative digits of the mass; nor, likewise, 1 - m.
    coarse = needs <= LEVELS and (1 - origin if "shortfall" in needs else origin) != 0
    if precise := np.isfinite(own.link.bounds[side < 0]) and not coarse:
        in_tail = total < TRUSTED_SHARE * 2 * mass(np.array([own.centre]))
    lost = _cancels(own, side, in_tail & (own.derivative(eta) + total > _SMALLEST), eta, start)
    integral = own.integral_of_derivative(side)
    if lost.any():
        means[:, lost], error[lost] = _means(own, needs, integral, placement[lost])
    sources = [(rows, function) for rows, function in ((lost, integral), (~lost, mass)) if rows.any()]

    mean, shortfall = origin + side * total, (1 - origin) - side * total
    if needs <= LEVELS:
        share = np.abs(total / (shortfall if "shortfall" in needs else mean))
        error = np.where(share > 1 / TRUSTED_SHARE, np.inf, error * np.fmin(share, 1))
        return Estimates(Expectations(mean, shortfall), ~(error < TRUSTED_ERROR) | ~np.isfinite(total))
    for rows, function in sources:
        if (rows := rows & in_tail & (total > _SMALLEST)).any():
            g[rows] = own.solved(function, side, total[rows], start[rows])
    slope, drift = means[[-1, len(means) // 2]] / own.derivative(g)
    doubtful = ~(error < TRUSTED_ERROR) | ~np.isfinite(slope if needs & SLOPED else g)
    doubtful |= precise & (total <= _SMALLEST)
    if "gap" in needs and own.link.mp_inverse:
        doubtful |= np.abs(1 - slope) < SMALL_DIFFERENCE / 2
    if own.link.attenuates:
        slope = np.minimum(slope, 1)

    unit, scatter = np.ones(len(eta)), np.empty(len(eta))
    if own.link.is_probability:
        unit = mean if side > 0 else shortfall
    if "scatter" in needs:
        for rows, function in sources:
            scatter[rows], error[rows] = _scatter(own, function, side, g[rows], unit[rows], placement[rows])
        doubtful |= ~(error < TRUSTED_ERROR) | own.link.is_probability & (1 - unit < TRUSTED_SHARE)
    return Estimates(Expectations(mean, shortfall, g, slope, 1 - slope, unit, scatter, drift), doubtful)


def _cancels(own: OwnLink, side: int, suspects: Mask, eta: FloatArray, g: FloatArray) -> Mask:
    """Return the suspects in which the formula for the mass cancels, by design or as a trial shows."""
    mass, is_difference = own.mass(side)
    if suspects.any() and not is_difference:
        trial = np.array([eta, _NEIGHBOUR * eta, g])[:, suspects]
        same = np.isclose(mass(trial), own.integral_of_derivative(side)(trial), _AGREEMENT, _SMALLEST)
        suspects[suspects] = ~same.all(axis=0)
    return suspects


def _means(
    own: OwnLink, needs: Set[str], mass: Function, placement: Placement
) -> tuple[FloatArray, FloatArray]:
    """Return the means of `mass` and, if needed, of f' ∂b/∂v and of f'; and their relative error."""
    top = placement.top

    def integrand(rows: Indices, offset: FloatArray, x: FloatArray) -> tuple[FloatArray, list]:
        values = [mass(x), own.derivative(x)] if needs & SLOPED else [mass(x)]
        size = np.abs(values).max(axis=0)
        factors = [value / np.maximum(size, _NOT_ZERO) for value in values]
        if "drift" in needs:
            factors.insert(1, factors[1] * placement.law.velocity(top[rows] + offset, placement.sd[rows]))
        return np.log(size), factors

    return _settled(own, integrand, placement, 1, _DEPTH)


def _scatter(
    own: OwnLink, mass: Function, side: int, g: FloatArray, unit: FloatArray, placement: Placement
) -> tuple[FloatArray, FloatArray]:
    """Return Var q / unit and its relative error, from the first two moments about a point near g."""
    eta, sd = placement.eta, placement.sd
    unmoved = (sd < _NARROW * own.scale) & (np.abs(g - eta) < sd + _AGREEMENT * (own.scale + np.abs(eta)))
    centre, root = np.where(unmoved, eta, g), np.sqrt(unit)
    lead = eta - centre + placement.top

    def integrand(rows: Indices, offset: FloatArray, x: FloatArray) -> tuple[FloatArray, list]:
        change = own.change(lambda x: side * mass(x), centre[rows], lead[rows] + offset, x) / root[rows]
        return np.log(np.abs(change)), [np.sign(change), np.abs(change)]

    (first, second), error = _settled(own, integrand, placement, 2, depth_for_squares(sd))
    return second - first**2, np.where(first**2 <= second * (1 - TRUSTED_SHARE), error, np.inf)


def _settled(
    own: OwnLink, integrand: Integrand, placement: Placement, power: int, least_depth: FloatArray | float
) -> tuple[FloatArray, FloatArray]:
    """Return the means of an integrand that grows like a `power` of f, and their relative error."""
    peak = own.derivative(np.array([own.centre]))
    marks = Landmarks(
        own.centre,
        own.scale,
        lambda x: power * np.log(peak / own.derivative(x)),
        lambda x: x * 0 + own.scale,
        least_depth if own.bounded else _UNBOUNDED_DEPTHS[0],
    )
    result = expect(integrand, placement, marks)
    means, error = result.plain, result.error
    if not own.bounded:  # a mean that moves with the range of integration may not exist
        shallower = expect(integrand, placement, replace(marks, least_depth=_UNBOUNDED_DEPTHS[1]))
        moved = np.abs(means - shallower.plain)
        if power == 1:
            sizes = np.abs(means) + np.isinf(own.lower) * peak
            error = error + (moved / (sizes + _NOT_ZERO))[[0, -1]].max(axis=0)
        else:
            error = error + moved[-1] / (means[-1] + _NOT_ZERO)
    return means, error
