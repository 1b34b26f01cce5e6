"""The quantities by quadrature, with a mark on every value whose accuracy is in doubt."""

from collections.abc import Callable, Set
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from numeric.arrays import FloatArray
from numeric.float64.expectation import SHORT_STEP, Landmarks, Placement, expect, increase, summed
from numeric.float64.panels import Integrals
from numeric.float64.rows import Indices, Mask
from numeric.model.laws import Law, Mixture
from numeric.model.links.cloglog import LARGEST_EXPONENT
from numeric.model.links.probit import NormalTail
from numeric.model.links.tail import Tail
from numeric.quantities import Expectations

LINK_SCALE = 3.0  # of a link that has tail arithmetic
SMALL_DIFFERENCE = 0.02  # a smaller 1 - slope, or difference of logs, has lost too many digits
TRUSTED_ERROR = 3e-13
TRUSTED_SHARE = 2e-3  # a smaller share of the range loses too much if it is computed as a difference
SLOPED = frozenset({"steepness", "gap", "drift"})  # the expectations that involve f'
LEVELS = frozenset({"mean", "shortfall"})

_LEAST_LOG = -np.exp(LARGEST_EXPONENT)  # a doubly exponential tail is cut off here
_LOG_OF_ZERO = -800  # whatever is smaller underflows
_SAFELY_ZERO = -1e4  # so does this, however poor the quadrature
_LOG_OF_ROUNDING = -100  # and this vanishes beside 1
_NOISY_LOG = 1e7  # the rounding of so large a log disturbs the weights
_CANCELLING_LOG = 300  # a difference of logs larger than this has lost too many digits
_ROUNDING = 3e-14  # of a log of order 1, after quadrature
_NARROW, _WINDOW = 1e-3, 0.04  # of the length over which F' changes
_CLOSED = 6.5  # so many widths out, the window is below rounding


class Estimates(NamedTuple):
    """The expectations in some rows. In `rough` rows only a result that underflows can be trusted."""

    expectations: Expectations
    doubtful: Mask
    rough: Mask | bool = False


def in_tail(needs: Set[str], eta: FloatArray, sd: FloatArray, tail: Tail, law: Law, side: int) -> Estimates:
    """Return the estimates from the link's lower tail (side 1, for eta <= 0) or its upper (side -1)."""
    eta = side * eta
    placement, base, mean_offset = _placed(eta, sd, tail, law, side)
    marks = Landmarks(0.0, LINK_SCALE, lambda x: _depth(tail, x), lambda x: 10 / (1 - tail.log(x)))
    sloped, drifting = not needs.isdisjoint(SLOPED), "drift" in needs
    if drifting:
        marks = replace(marks, least_depth=depth_for_squares(sd))

    def integrand(rows: Indices, offset: FloatArray, x: FloatArray) -> tuple[FloatArray, list]:
        logs, rate = tail.relative(base[rows], offset, x)
        if drifting:
            return logs, [1.0, rate * _pace(tail, law, eta[rows], offset - mean_offset[rows], sd[rows]), rate]
        return logs, [1.0, rate] if sloped else [1.0]

    if isinstance(tail, NormalTail) and isinstance(law, Mixture) and law.centred[1].any() and not drifting:
        scale, values, error, _ = _probit_mixture(tail, placement, base)
    else:
        scale, values, error, _ = expect(integrand, placement, replace(marks, span=tail.span))
    log_ratio = scale + np.log(values[0])
    log_mass, offset = tail.log(base) + log_ratio, tail.offset_of(base, log_ratio)
    g, mass, rest = base + offset, np.exp(log_mass), -np.expm1(log_mass)
    mean, shortfall = (mass, rest)[::side]
    found = Expectations(mean, shortfall, side * g, unit=mass)
    doubtful = ~(error < TRUSTED_ERROR + 4e-15 * np.abs(scale)) | ~np.isfinite(g)
    if needs <= LEVELS:
        small_side = "mean" if side > 0 else "shortfall"
        doubtful &= ~(log_mass < (_SAFELY_ZERO if small_side in needs else _LOG_OF_ROUNDING))
    if not needs.isdisjoint({"shortfall" if side > 0 else "mean", "scatter"}):
        doubtful |= rest < TRUSTED_SHARE  # a very skewed law has put the mean in the other tail

    def about_g(rows: Mask, log_of: Callable[..., FloatArray]) -> tuple[FloatArray, Mask]:
        """Return the mean of exp(log_of(row, offset, x - g, x)), which has a double zero at g, and doubts."""
        # That needs g to a small fraction of sd. Where g is eta to within rounding, eta is the better.
        unmoved = np.abs(log_ratio - tail.relative(base, mean_offset, eta)[0]) < _ROUNDING
        shift, members = np.where(unmoved, mean_offset, offset)[rows], np.flatnonzero(rows)
        deeper = replace(marks, depth=lambda x: 2 * _depth(tail, x), least_depth=depth_for_squares(sd[rows]))
        means = expect(
            lambda k, at, x: (log_of(members[k], at, at - shift[k], x), [1.0]), placement[rows], deeper
        )
        unsure = ~(means.error < 5e-13) & ~(means.scale < _LOG_OF_ZERO)
        return np.exp(means.scale + np.log(means.values[0])), unsure

    if sloped:
        density = values[0] * tail.relative(base, offset, g)[1]
        slope = np.minimum(values[-1] / density, 1)
        found = found._replace(steepness=slope, gap=1 - slope, drift=side * values[1] / density)
        doubtful |= np.abs(scale) > _NOISY_LOG
    if "gap" in needs and (small := found.gap < SMALL_DIFFERENCE).any():
        found.gap[small], unsure = about_g(small, lambda k, _, step, x: tail.log_gap(g[k], step, x))
        doubtful[small] |= unsure
        doubtful |= (small & (log_ratio > _CANCELLING_LOG) | (tail.log(g) <= _LEAST_LOG)) & (found.gap > 0)
    if "scatter" not in needs:
        return Estimates(found, doubtful)

    def log_square(k: Indices, at: FloatArray, step: FloatArray, x: FloatArray) -> FloatArray:
        change = tail.relative(base[k], at, x)[0] - log_ratio[k]  # log(F(x) / F(g))
        near = (np.abs(change) < 5 * SMALL_DIFFERENCE) & (np.abs(step) < SHORT_STEP * LINK_SCALE)
        change[near] = increase(tail.rate, np.broadcast_to(g[k], x.shape)[near], step[near])
        return log_mass[k] + 2 * (np.maximum(change, 0) + np.log(-np.expm1(-np.abs(change))))

    scatter, unsure = about_g(np.ones(len(g), bool), log_square)
    return Estimates(found._replace(scatter=scatter), doubtful | unsure, log_mass < _LOG_OF_ZERO)


def depth_for_squares(sd: FloatArray) -> FloatArray:
    """Return how much further to follow the law for an integrand that grows like (b / sd)²."""
    return 6 - 2 * np.log(np.minimum(sd, 1))


def _pace(tail: Tail, law: Law, eta: FloatArray, b: FloatArray, sd: FloatArray) -> FloatArray:
    """Return a function of b whose product with F'(eta + b) has the same mean as F' ∂b/∂v.

    Under a narrow law that mean is a small rest of terms of size 1/sd. So F'(eta) ∂b/∂v, whose mean is 0, is
    taken off. Under a symmetric law, whose tails may be heavy, an even window confines that to short steps.
    """
    velocity, length = law.velocity(b, sd), 1 / (1 + np.abs(tail.bend(eta)))
    if not (narrow := sd < _NARROW * length).any():
        return velocity
    window = _WINDOW * length if law.symmetric else np.inf
    step = np.clip(b, -_CLOSED * window, _CLOSED * window)
    return velocity * np.where(narrow, -np.expm1(-increase(tail.bend, eta, step) - (step / window) ** 2), 1)


def _probit_mixture(tail: NormalTail, placement: Placement, base: FloatArray) -> Integrals:
    """Return the means of F and F' in closed form: a component at x gives Φ(x / √(1 + sd²))."""
    _, anchors, sds, log_probabilities = placement.components()
    root, (x, offsets) = np.hypot(1, sds), placement.places(anchors)
    logs, rate = tail.relative(base, offsets / root - base * (sds / root) * (sds / (root + 1)), x / root)
    return summed(logs + log_probabilities, [1.0, rate / root])


def _placed(
    eta: FloatArray, sd: FloatArray, tail: Tail, law: Law, side: int
) -> tuple[Placement, FloatArray, FloatArray]:
    """Return the placement, the base, and the offset of eta. The base is where the integrand is larger."""
    placement = Placement(law, side, eta, sd)
    shape, anchors, sds, _ = placement.components()
    top = anchors.max(axis=0)
    densities = np.where(sds > 0, shape.log_density(-side * (eta + anchors) / sds, sds), -np.inf)
    ends = shape.bounded | ~sds.any(axis=0)
    local = (eta + top < 0) & (ends | (tail.log(eta + top) > np.maximum(densities.max(axis=0), _LEAST_LOG)))
    return replace(placement, local=local), np.where(local, eta + top, 0), np.where(local, -top, eta)


def _depth(tail: Tail, x: FloatArray) -> FloatArray:
    return np.where(x < 0, -tail.log(x), np.inf)
