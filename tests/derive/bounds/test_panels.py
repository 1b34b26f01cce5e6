"""The error of a quadrature, at so few bits that it is most of the enclosure, against closed forms."""

import math
from fractions import Fraction

import pytest
from flint import arb

from derive.algebra.balls import Balls
from derive.algebra.evaluation import Budget
from derive.algebra.functions import exp, log
from derive.algebra.terms import HALF, ONE, Unsupported, call, symbol
from derive.bounds.measure import NORMAL, Stretch, Z, measure_of
from derive.bounds.panels import CertifiedQuadrature, constant_parts
from derive.model import Model
from tests.derive.bounds.truth import mp, near

A = symbol("a")
(BELL,) = NORMAL.pieces


def quadrature(function, piece, bits, rounds=math.inf, given=None):
    constants = {part: Balls(given)(part) for part in constant_parts(function, piece.density)}
    return CertifiedQuadrature(function, piece, constants, bits, Budget(1e6), rounds)


def total(found, given=None):
    result = arb(0, found.error)
    for panel in found.panels:
        for z, weight in zip(*panel.rule(), strict=True):
            there = Balls({**(given or {}), Z: z})
            result += (
                weight
                * there(found.density)
                * (there(found.function) if panel.level is None else panel.level)
            )
    return result


@pytest.mark.parametrize(
    ("function", "piece", "truth"),
    [
        (ONE, Stretch(0, 3, 5 * ONE), 15),
        (exp(Z), Stretch(-1, 1, HALF), mp.sinh(1)),
        (exp(7 * Z), BELL, mp.exp(24.5)),
        (exp(-7 * Z), BELL, mp.exp(24.5)),
        (Z**-2, Stretch(-2, -1, 3 * ONE), 1.5),
        ((1 + Z**2) ** -1, Stretch(None, None, ONE), mp.pi),
        (ONE, Stretch(0, None, (1 + Z) ** -2), 1),
        (ONE, Stretch(None, 0, exp(Z / 16)), 16),
        (call("cos", 3 * Z), BELL, mp.exp(-4.5)),
        (call("abs", Z - Fraction(1, 3)), Stretch(-4, 4, 8 * ONE), 8 * (16 + mp.mpf(1) / 9)),
        (call("sign", Z - Fraction(1, 3)), Stretch(0, 1, 8 * ONE), mp.mpf(8) / 3),
    ],
    ids=str,
)
def test_the_error_covers_the_truth_and_meets_its_aim(function, piece, truth):
    for bits, rounds in [(1, 1), (1, 4), (1, 40), (4, 8), (8, math.inf)]:
        found = quadrature(function, piece, bits, rounds)
        assert total(found).overlaps(near(mp.mpf(truth)))
    assert found.error < 0.1 * max(1, truth)


def test_a_jump_just_inside_a_panel_costs_all_of_its_allowance():
    """The level is 0 where the function is nearly always 1."""
    found = quadrature(call("sign", Z + Fraction(3999, 1000)), Stretch(-4, 4, 3 * ONE), -1)
    assert [panel.level for panel in found.panels] == [0] and 23.994 <= found.error < 2 * 24


@pytest.mark.parametrize("bits", [2, 10, 30])
@pytest.mark.parametrize(
    ("function", "density", "largest"),
    [
        (ONE, 5 * ONE, lambda right, top: 5),
        (exp(3 * Z), 5 * ONE, lambda right, top: 5 * (3 * right).exp()),
        (call("sin", 3 * Z), ONE, lambda right, top: (3 * top).sinh()),
        (5 + call("abs", Z - 3) / 10**30, exp(3 * Z), lambda right, top: 5 * (3 * right).exp()),
    ],
    ids=["constant", "growing", "waving", "level"],
)
def test_no_error_is_below_what_the_theorem_gives(function, density, largest, bits):
    """The bound that `CertifiedQuadrature._degree` states, on the best of the ellipses that it tries."""

    def theorem(panel, r):
        size = largest(panel.centre + panel.half * (r + 1 / r) / 2, panel.half * (r - 1 / r) / 2)
        return panel.half * 64 * size / (15 * (r**2 - 1) * r ** (2 * panel.degree - 2))

    found = quadrature(function, Stretch(1, 5, density), bits)
    least = sum(min(theorem(panel, arb(r)).mid() for r in (3, 6, 16, 64)) for panel in found.panels)
    assert found.error > least * (1 - 1e-9) and all(panel.degree >= 2 for panel in found.panels)


def test_one_set_of_panels_serves_every_value_of_a_constant():
    found = quadrature(call("abs", Z - A), BELL, 10, 50, {A: arb(0.5, 0.25)})
    for a in (0.25, 0.75):
        truth = 2 * mp.npdf(a) + a * (2 * mp.ncdf(a) - 1)
        assert total(found, {A: arb(a)}).overlaps(near(truth))
    assert found.error < 0.5


@pytest.mark.parametrize("function", [1 / (3 * Z - 1), log(Z + 20), log(20 - Z), exp(Z**2)], ids=str)
def test_what_has_no_integral_is_refused(function):
    for rounds in (2, 200):
        with pytest.raises(Unsupported, match="infinite or undefined"):
            quadrature(function, BELL, 4, rounds)


@pytest.mark.parametrize(
    ("law", "higher"),
    [
        ("normal", (0, 3, 0, 15)),
        ("uniform", (0, 9 / 5, 0, 27 / 7)),
        ("laplace", (0, 6, 0, 90)),
        ("logistic", (0, 21 / 5, 0, 279 / 7)),
        ("t(6)", (0, 6)),
        ("log-gamma(3)", (mp.psi(2, 3) / mp.psi(1, 3) ** 1.5,)),
        ("bridge", (0, 3 + 6 * (1 + (square := 1 / (1 + 27 / mp.pi**2))) / (5 * (1 - square)))),
    ],
)
def test_a_density_has_the_moments_of_its_law(law, higher):
    measure, given = measure_of(Model("logit", law).law), {symbol("sigma"): arb(3)}
    ((share, effect),) = measure.components
    unit = Balls({**given, Z: arb(1)})(effect) / 3
    for j, truth in enumerate((1, 0, 1, *higher)):
        truth = near(mp.mpf(truth)) / unit**j
        if j in (0, 1, 2, len(higher) + 2):
            found = sum(total(quadrature(Z**j, piece, 16, given=given), given) for piece in measure.pieces)
            assert share == 1 and found.overlaps(truth) and found.rad() < 0.01
        if (moment := measure.moment(j)) is not None or j <= 2:
            assert truth.overlaps(near(mp.mpf(float(moment))))
    assert measure.symmetric == (higher[0] == 0) and measure.is_fixed == (law != "bridge")
    assert (measure.moment(6) is None) == (measure.moment(5) is None) == (len(higher) < 4)
