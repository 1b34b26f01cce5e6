"""A normal law under any link with smooth, log-concave tails: the trapezoid rule in x = eta + b.

The link is a parameter of the compiled rule, as tables of each tail F on one lattice, so a node costs
no exp. The rule starts at the integrand's peak, takes a stride that suits its width, and walks outward.
Beside E F it gives the mean of one companion function, which the quantity chooses.
"""

import math
from collections.abc import Callable
from functools import cache, partial

import numpy as np
from numba import types

from numeric.arrays import FloatArray
from numeric.float64.compiler import READ, kernel, lane_helper
from numeric.float64.rows import Method, either
from numeric.model.links import Link
from numeric.model.links.tail import Tail
from numeric.quantities import Expectations, NamedQuantity

_NODES_PER_UNIT = 256
_LOWEST, _HIGHEST = -100, 44  # at the upper end, F has reached 1
_WIDEST = 30.0  # the walk grows with the sd, and beyond this one adaptive panels are as quick
_NODES_PER_PASS = 4
_NEGLIGIBLE = 1e-17
_SMALLEST = 1e-280  # below this, underflow may have cost digits
# A step h errs by the integrand's Fourier transform at 2 pi / h. That is negligible from this frequency on
# for a link analytic within pi/2 of the axis, and from sqrt(_BELL c) on for a bell of curvature c.
_STRIP, _BELL = 26.5, 78.0
_TRUSTED_SHARE = 1e-3  # of a mean, for each unit of its log; a smaller difference has lost too many digits
_PLAIN_ROUNDING = 5  # the rounding of any mean, in those units
_MOST_STEPS, _FINAL_STEP = 12, 1e-8  # Newton's method leaves an error of about the square of its last step
_SMALL_ROOT, _NARROW = 0.01, 0.15  # under a narrower law, other methods find more digits of a smaller root

# By the expectation that needs it: the companion, from the tail, x and F(x).
_COMPANIONS: dict[str, Callable[[Tail, FloatArray, FloatArray], FloatArray]] = {
    "gap": lambda tail, x, mass: tail.curved(x, mass),
    "scatter": lambda tail, x, mass: mass * mass,
    "drift": lambda tail, x, mass: mass * tail.rate(x) * tail.bend(x) / 2,
    "steepness": lambda tail, x, mass: mass * tail.rate(x),
}


@lane_helper
def _walk(table: FloatArray, rates: FloatArray, centre: float, sd: float) -> tuple[float, float]:
    """Return the means of both columns of the table about the centre, or NaN out of reach."""
    # From here on, lengths are in nodes.
    width, middle = sd * _NODES_PER_UNIT, centre * _NODES_PER_UNIT
    if not (0 < width <= _WIDEST * _NODES_PER_UNIT and _LOWEST < centre < _HIGHEST - 1):
        return math.nan, math.nan
    v, origin, last = width * width, -_LOWEST * _NODES_PER_UNIT, rates.size - 1
    peak = int(middle) + origin
    beyond = int(min(peak + v * rates[peak], last))
    while beyond - peak > max(1, min(width, _NODES_PER_UNIT) / 8):
        half = (peak + beyond) >> 1
        peak, beyond = (half, beyond) if v * rates[half] > half - origin - middle else (peak, half)
    curvature = 1 / v + 2 * (rates[peak - 1] - rates[peak])  # twice the tail's, for a companion F²
    stride = int(2 * math.pi / math.sqrt((_STRIP / _NODES_PER_UNIT) ** 2 + _BELL * curvature))
    if not stride:
        return math.nan, math.nan

    # A weight is a power of `tilt` times `bell`, whose factor is held less 1 so that it rounds no more.
    lead, first_fall = peak - origin - middle, math.expm1(-stride * stride / (2 * v))
    tilt, curve = math.exp(-lead * stride / v), first_fall * (2 + first_fall)
    mass, companion = table[2 * peak], table[2 * peak + 1]
    for step, factor in ((stride, tilt), (-stride, 1 / tilt)):
        node, power, bell, fall, unfinished = peak, 1.0, 1.0, first_fall, True
        while unfinished and node + _NODES_PER_PASS * step >= 0:
            more_mass = more_companion = 0.0
            for _ in range(_NODES_PER_PASS):
                node += step
                power *= factor
                bell += bell * fall
                fall = fall * (1 + curve) + curve
                place = np.uintp(2 * min(node, last))
                one, other = power * bell * table[place], power * bell * table[place + np.uintp(1)]
                more_mass, more_companion = more_mass + one, more_companion + other
            mass, companion = mass + more_mass, companion + more_companion
            unfinished = one > _NEGLIGIBLE * mass or abs(other) > _NEGLIGIBLE * abs(companion)
        if unfinished:
            mass = math.nan
    scale = math.exp(-lead * lead / (2 * v)) * stride / (width * math.sqrt(2 * math.pi))
    return (mass * scale, companion * scale) if mass * scale > _SMALLEST else (math.nan, math.nan)


@kernel(types.float64[:, ::1](READ, READ, types.float64, READ, READ))
def _means(table: FloatArray, rates: FloatArray, side: float, eta: FloatArray, sd: FloatArray) -> FloatArray:
    means = np.empty((2, eta.size))
    for row in range(eta.size):
        means[0, row], means[1, row] = _walk(table, rates, side * eta[row], sd[row * (sd.size > 1)])
    return means


@kernel(types.float64[::1](READ, READ, types.float64, READ, READ, READ))
def _roots(
    table: FloatArray, rates: FloatArray, side: float, g: FloatArray, mass: FloatArray, sd: FloatArray
) -> FloatArray:
    """Return the eta at which E F is `mass`, by Newton's method on √(-log E F), which is nearly straight."""
    roots = np.full(g.size, np.nan)
    for row in range(g.size):
        width, target = sd[row * (sd.size > 1)], math.sqrt(-math.log(mass[row]))
        # The law's tail alone would put the root about √2 target sds out.
        x = min(side * g[row], 0.0) - width * min(math.sqrt(2) * max(target - 1, 0.0), width / 2)
        for _ in range(_MOST_STEPS):
            reached, slope = _walk(table, rates, x, width)
            depth = math.sqrt(-math.log(reached))
            step = math.log(mass[row] / reached) * reached / slope * (2 * depth / (depth + target))
            x += step
            if not abs(step) > _FINAL_STEP:
                if abs(x) > _SMALL_ROOT or width > _NARROW:
                    roots[row] = side * x
                break
    return roots


@cache
@np.errstate(all="ignore")
def _tables(tail: Tail, companion: str) -> tuple[FloatArray, FloatArray]:
    """Return F and its companion, node by node; and the rise of log F from one node to the next."""
    x = np.arange(_LOWEST * _NODES_PER_UNIT, _HIGHEST * _NODES_PER_UNIT) / _NODES_PER_UNIT
    mass = tail.mass(x)
    table = np.column_stack([mass, _COMPANIONS[companion](tail, x, mass)])
    return table.ravel(), tail.rate(x) / _NODES_PER_UNIT


def on_lattice(link: Link, quantity: NamedQuantity) -> Method:
    """Return the rule for contiguous x and sd. It gives NaN where it cannot vouch for the quantity."""
    assert link.tails
    (lower, upper), (kind,) = link.tails, quantity.needs & _COMPANIONS.keys() or {"steepness"}
    above, below = partial(_in_tail, quantity, kind, upper, -1), partial(_in_tail, quantity, kind, lower, 1)
    return lambda x, sd: either(x > 0, above, below, x, sd)


def _in_tail(
    quantity: NamedQuantity, kind: str, tail: Tail, side: int, x: FloatArray, sd: FloatArray
) -> FloatArray:
    needs, (table, rates) = quantity.needs, _tables(tail, kind)
    if quantity.inverted:
        return _roots(table, rates, side, x, tail.mass(side * x), sd)
    means = _means(table, rates, side, x, sd)
    mass, companion = means[0], means[1]
    if needs <= {"mean", "shortfall"}:
        return mass if ("mean" in needs) == (side > 0) else 1 - mass
    if kind == "scatter":
        return quantity.of(Expectations(unit=mass, scatter=_difference(companion, mass * mass, mass) / mass))
    g = tail.quantile(mass)
    if "predictor" in needs:
        return g if side > 0 else -g
    density = mass * tail.rate(g)
    if kind == "gap":
        return _difference(tail.curved(g, mass), companion, mass) / density
    return np.minimum(companion / density, 1) if kind == "steepness" else side * companion / density


def _difference(larger: FloatArray, smaller: FloatArray, mass: FloatArray) -> FloatArray:
    difference = larger - smaller
    least = np.abs(smaller) * (_PLAIN_ROUNDING - np.log(mass)) * _TRUSTED_SHARE
    difference[difference < least + _SMALLEST] = np.nan
    return difference
