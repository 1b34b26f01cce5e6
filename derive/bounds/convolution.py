"""The Taylor model of a mean of z**k F(x + s z), with one series of one variable at each node.

A quadrature rule with a bound on its error turns the mean into a finite sum of values K(a + c t). Only real
values are expanded, so it does no harm that the mean is not analytic at s = 0. For a small s, K is F. For a
large s, F stays put and K is the density, which is then the smoother of the two.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from flint import arb, arb_mat, arb_poly

from derive.algebra.balls import Balls
from derive.algebra.evaluation import Budget
from derive.algebra.functions import X
from derive.algebra.terms import Term, nodes, plus, substitute, symbol, times
from derive.bounds.basis import UNIT
from derive.bounds.elementary import Elementary
from derive.bounds.jets import coefficients, largest_coefficient
from derive.bounds.measure import NORMAL, Measure, Stretch, Z
from derive.bounds.memory import remembered
from derive.bounds.panels import CertifiedQuadrature, Panel, constant_parts
from derive.bounds.points import Enclosures
from derive.bounds.simplify import simplified
from derive.bounds.taylor import INFINITY, TaylorModel, above, below, only, shared

_SHIFT, _STRETCH, _CENTRE, _SCALE = map(symbol, ("#a", "#c", "#x", "#s"))
ROUNDS_PER_BIT = 5
_POSITIVE = ("exp", "expit", "Phi")
_MONOTONE = ("+", "*", "expm1", "softplus", *_POSITIVE)
_WIDE_SPREAD = 1.7  # from here on the density is smoother than what is averaged
_RANGE_BITS = 12
_NODE_COST = 0.5  # as a multiple of the cost of a value
# An error above this many times the goal comes from the size of the box, not from the precision.
_GOALS = 32


class Convolution(NamedTuple):
    """z**power function(shift + scale z), where `function` is a term in X alone."""

    power: int
    function: Term
    shift: Term
    scale: Term


@lru_cache(maxsize=1024)
def as_convolution(integrand: Term) -> Convolution | None:
    factors = integrand.args if integrand.head == "*" else (integrand,)
    rest = times(*(x for x in factors if not _power_of_z(x)))
    for line in nodes(rest):
        if (parts := _as_line(line)) is None:
            continue
        images = {}
        for other in nodes(rest):
            for sign in (1, -1) if _as_line(other) else ():
                if (gap := simplified(other - sign * line, NORMAL)).head == "number":
                    images[other] = sign * X + gap
        if (function := _replaced(rest, images)).free == {X}:
            return Convolution(sum(map(_power_of_z, factors)), function, *parts)
    return None


def _power_of_z(term: Term) -> int:
    return max(term.args[1].integer or 0, 0) if term.head == "^" and term.args[0] is Z else int(term is Z)


def _as_line(term: Term) -> tuple[Term, Term] | None:
    shifts, scales = [], []
    for part in term.args if term.head == "+" else (term,):
        factors = list(part.args) if part.head == "*" else [part]
        if Z not in part.free:
            shifts.append(part)
        elif [x for x in factors if Z in x.free] == [Z]:
            scales.append(times(*(x for x in factors if x is not Z)))
        else:
            return None
    return (plus(*shifts), plus(*scales)) if scales else None


def _replaced(term: Term, images: dict[Term, Term]) -> Term:
    if term in images or Z not in term.free:
        return images.get(term, term)
    return term.with_args(_replaced(arg, images) for arg in term.args) if term.args else term


def _is_monotone(function: Term) -> bool:
    if len(moving := [arg for arg in function.args if arg.free]) != 1:
        return function is X
    is_a_power = function.head == "^" and function.args[0].head in _POSITIVE and not function.args[1].free
    return (is_a_power or function.head in _MONOTONE) and _is_monotone(moving[0])


def monotone_range(mean: Convolution, models: Elementary, measure: Measure) -> tuple[arb, arb]:
    """If F is monotone, each half of the mean lies between its values at two corners of the box."""
    if mean.power or not _is_monotone(mean.function):
        return -INFINITY, INFINITY
    shift, scale = models(mean.shift), models(mean.scale)
    moving_term, ends = substitute(mean.function, {X: _SHIFT + _STRETCH * Z}), []
    for x, scales in ((shift.low, (scale.high, scale.low)), (shift.high, (scale.low, scale.high))):
        halves = (
            remembered(_at_a_corner, moving_term, half, x, s, budget=models.budget)
            for low, high, density in measure.pieces
            for half, s in zip((Stretch(low, 0, density), Stretch(0, high, density)), scales, strict=True)
            if half.low != half.high
        )
        ends.append(sum(halves, arb(0)))
    return min(map(below, ends)), max(map(above, ends))


def _at_a_corner(function: Term, piece: Stretch, shift: arb, stretch: arb, budget: Budget) -> arb:
    return Enclosures({_SHIFT: shift, _STRETCH: stretch}, NORMAL, _RANGE_BITS, budget).integral(
        function, piece
    )


def quadrature_blame(
    quadrature: CertifiedQuadrature, model: TaylorModel, causes: tuple[float, ...]
) -> TaylorModel:
    """Return the quadrature's error as a model."""
    is_sharp = model.radius < quadrature.scale / _GOALS and model.hull().rad() * _GOALS**2 > quadrature.goal
    aimed = quadrature.error.min(_GOALS * quadrature.goal) if is_sharp or not causes else arb(0)
    blame = shared([(aimed, only(model.basis, model.basis.axes)), (quadrature.error - aimed, causes)])
    return TaylorModel(model.basis, arb_poly([arb(0, quadrature.error)]), blame=blame)


def convolved(mean: Convolution, piece: Stretch, models: Elementary, bits: int) -> TaylorModel:
    """Return the model of the mean over one piece of the law. Its shift and scale must be bounded."""

    def summed(
        kernel: Term, weight: Term, lines: tuple[TaylorModel, TaylorModel], given: dict[Term, arb]
    ) -> TaylorModel:
        ranges = {**given, _SHIFT: lines[0].hull(), _STRETCH: lines[1].hull()}
        arguments = kernel, piece._replace(density=weight), ranges, models.basis.order, bits
        return remembered(_Sum, *arguments, budget=models.budget).model(*lines)

    shift, scale, density = models(mean.shift), models(mean.scale), Z**mean.power * piece.density
    if piece[:2] != (None, None) or scale.hull().abs_lower() < _WIDE_SPREAD:
        return summed(mean.function, density, (shift, scale), {})
    # Integrate over t, where F's argument is centre + size t, and z = start + stretch t.
    centre, size, inverse = shift.hull().mid(), scale.hull().mid(), models.whole_power(scale, -1)
    start, stretch = (models.constant(centre) + -shift) * inverse, models.constant(size) * inverse
    kernel, weight = substitute(density, {Z: X}), substitute(mean.function, {X: _CENTRE + _SCALE * Z})
    return summed(kernel, weight, (start, stretch), {_CENTRE: centre, _SCALE: size}) * stretch


class _Sum:
    """The integral of weight(t) kernel(shift + stretch t), for any shift and stretch within their `ranges`.

    The weight is written in z. If it has a centre, it is F, and the kernel is the density.
    """

    def __init__(
        self, kernel: Term, weight: Stretch, ranges: dict[Term, arb], order: int, bits: int, budget: Budget
    ) -> None:
        self.kernel, self.weight, self.order = kernel, weight.density, order
        self.shift, self.stretch = ranges[_SHIFT], ranges[_STRETCH]
        moving, balls = substitute(kernel, {X: _SHIFT + _STRETCH * Z}), Balls(ranges)
        self.constants = {part: balls(part) for part in constant_parts(moving, self.weight)}
        self.moments = arb_mat(order + 1, order + 1)
        self.rest = self.by_shift = self.by_stretch = arb(0)
        swapped = _CENTRE in ranges
        function, piece = (self.weight, weight._replace(density=moving)) if swapped else (moving, weight)
        self.quadrature = CertifiedQuadrature(
            function, piece, self.constants, bits, budget, ROUNDS_PER_BIT * bits
        )
        for panel in self.quadrature.panels:
            budget.spend(panel.degree * _NODE_COST * self.quadrature.cost)
            self._add(panel, swapped)

    def model(self, shift: TaylorModel, stretch: TaylorModel) -> TaylorModel:
        basis = shift.basis
        first, second = (x.polynomial - x.hull().mid() for x in (shift, stretch))
        powers, total = basis.powers(first, self.order), arb_poly()
        for k in reversed(range(self.order + 1)):
            total = basis.times(total, second)
            for j in range(self.order + 1 - k):
                total += powers[j] * (self.moments[k, j + k] * math.comb(j + k, k))
        causes = shared([(self.by_shift, shift.causes()), (self.by_stretch, stretch.causes())])
        causes = causes or shared([(x.hull().rad(), x.causes()) for x in (shift, stretch)])
        inherited = [(self.moments[k, 1] * x.radius, x.blame) for k, x in enumerate((shift, stretch))]
        blame = shared(
            [*inherited, (self.rest + (total[0].rad() - sum(abs(x) for x, _ in inherited)).max(0), causes)]
        )
        model = TaylorModel(basis, total + self.rest * UNIT, blame=blame)
        return model + quadrature_blame(self.quadrature, model, causes)

    def _add(self, panel: Panel, swapped: bool) -> None:
        points, weights = panel.rule()
        if panel.level is None or not swapped:
            weights = weights * Balls({**self.constants, Z: points})(self.weight)
        if panel.level is not None:
            weights = weights * panel.level
            if not swapped:
                self.moments[0, 0] += np.sum(weights)
                return
        shift, stretch, degree = self.shift, self.stretch, self.order + 1
        reaches, arguments = np.abs(points) * stretch.rad() + shift.rad(), points * stretch + shift
        rests = reaches**degree * [largest_coefficient(self.kernel, x, degree) for x in arguments]
        # Far out, a node sweeps so wide a range that the plain range of the kernel is the better model.
        ranges = Balls({X: arguments})(self.kernel)
        is_smooth = np.array(
            [
                rest < above(values.rad()) or (not values.is_finite() and rest.is_finite())
                for rest, values in zip(rests, ranges, strict=True)
            ]
        )
        for i in np.flatnonzero(~is_smooth):
            self.moments[0, 0] += weights[i] * ranges[i].mid()
            rests[i] = ranges[i].rad() if ranges[i].is_finite() else INFINITY
        if is_smooth.any():
            table = [weights[is_smooth]]
            for _ in range(self.order):
                table.append(table[-1] * points[is_smooth])
            rows = coefficients(
                self.kernel, list(points[is_smooth] * stretch.mid() + shift.mid()), self.order
            )
            self.moments += arb_mat([list(row) for row in table]) * arb_mat(rows)
        rests *= np.abs(weights)
        self.rest += (rest := np.sum(rests))
        if (reach := reaches[np.argmax(rests)]) > 0:
            self.by_shift += rest * shift.rad() / reach
            self.by_stretch += rest * (1 - shift.rad() / reach)
