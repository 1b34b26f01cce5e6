"""What is claimed of a function over a rectangle, against its values there."""

from fractions import Fraction
from itertools import product

import pytest
from flint import acb, arb

from derive.algebra.functions import Phi, X, exp, log
from derive.algebra.terms import Unsupported, call, raised, symbol
from derive.bounds.analytic import Offsets, Rectangles, Tilted
from numeric.balls import precision
from tests.derive.bounds.truth import mp, near, value

NAMES = "exp", "expm1", "log", "log1p", "softplus", "expit", "tanh", "Phi", "sin", "atan", "abs", "floor"
PLACES = [(-1, -1), (-1, 0), (0, 1), (1, 1), (1, 0), (0, 0)]
SMALL = [(centre, 1 / 64, 1 / 64) for centre in (-5.5, -2.1, -1.1, -0.4, 0.05, 0.45, 0.9, 1.5, 6.5)]
LARGE = [(-4, 1.5, 1), (-2, 0.75, 2), (-1.5, 1, 0), (0, 0.25, 3), (0, 0.5, 0), (0.25, 3, 1.25), (3, 1.5, 0.5)]
LARGE += [(0.5, 0.25, 6), (0.9, 0.05, 3), (-6, 3.9, 0), (-0.95, 0.01, 0), (1.95, 0.01, 0), (0, 0, 0.22)]


def around(term, centre, width, height):
    return Rectangles(X, arb(centre), arb(width), arb(height), {})(term)


def assert_holds(term, centre, width, height):
    found = around(term, centre, width, height)
    for across, up in PLACES:
        u = acb(across * width, up * height)
        truth = near(value(term, {X: mp.mpc(centre, up * height) + across * width}))
        at_u = (found.tilt * u).exp() * (found.value + found.slope * u)
        assert at_u.overlaps(truth) and found.flat().overlaps(truth), (centre, width, height, u)
        assert not abs(truth) > found.size()


@pytest.mark.parametrize(
    "term",
    [
        *(call(name, X) for name in (*NAMES, "gamma")),
        *(call(name, -exp(X)) for name in ("exp", "expm1", "log1p")),
        exp(X * exp(X / 2)),
        exp(-(X**2)),
        exp(log(Phi(X))),
        log(Phi(X / 3)),
        call("softplus", X / 2),
        log(3 * exp(X / 2)),
        exp(X) + 2 * exp(-X) + X,
        (X + 1) * (2 - 3 * X) * exp(X),
        raised(X * exp(X), -2),
        raised(X, 0),
        raised(X, Fraction(-3, 2)),
    ],
    ids=str,
)
def test_values_lie_within_the_claim(term):
    accepted = 0
    for rectangle in SMALL + LARGE:
        try:
            assert_holds(term, *rectangle)
        except Unsupported:
            continue
        accepted += 1
    assert accepted >= 4


@pytest.mark.parametrize(
    ("term", "rectangle"),
    [
        *product([1 / X, log(X), call("abs", X), call("sign", X), call("gamma", X)], [(0.25, 0.25, 0.1)]),
        *product([call("expit", X), call("softplus", X)], [(-0.5, 0.6, 3.15), (0.5, 0.6, 3.15)]),
        (log(X), (-3, 1, 1)),
        (log(Phi(X)), (1.9, 0.1, 2.9)),
        (call("log1p", X), (-1, 0.01, 0)),
        (call("tanh", X), (0, 0.1, 1.58)),
        (call("atan", X), (0.5, 0.6, 1)),
        (call("floor", X), (0.9, 0.2, 0)),
    ],
    ids=str,
)
def test_a_pole_a_cut_or_a_kink_is_refused(term, rectangle):
    with pytest.raises(Unsupported):
        around(term, *rectangle)


@pytest.mark.parametrize(
    ("term", "rectangle", "most"),
    [
        (exp(X) * call("expit", -X), (40, 20, 5), 1.5),
        (exp(-exp(X)), (30, 25, 1), 1e-30),
        (call("expit", X), (0, 50, 3), 1.5 / 0.1411),
        (call("softplus", X), (0, 3, 2.8), 30),
        (call("softplus", X) * exp(-X), (-40, 20, 5), 1.01),
        (log(Phi(X)), (0, 4, 0.5), 11),
        (call("expm1", exp(X)) * exp(-X), (-40, 20, 1), 1.01),
        (Phi(X) * exp(X**2 / 2), (-20, 0.1, 0.1), 0.021),
    ],
    ids=str,
)
def test_steep_factors_cancel(term, rectangle, most):
    assert_holds(term, *rectangle)
    assert around(term, *rectangle).size() < most


@pytest.mark.parametrize("name", ["expit", "softplus", "Phi", "atan"])
def test_a_small_rectangle_has_a_small_image(name):
    for rectangle in SMALL:
        assert_holds(call(name, X), *rectangle)
    assert around(call(name, X), 0.45, 1 / 64, 1 / 64).flat().rad() < 1 / 16


def test_a_constant_and_a_change_of_sign_reach_the_slope():
    a = symbol("a")
    line = -Rectangles(X, arb(1), arb(1), arb(1), {a: arb(3)})(a * X + 2)
    assert (line.value, line.slope) == (-5, -3)


def test_the_tail_of_Phi_allows_for_the_whole_error_of_Mills_ratio():
    found, w = around(Phi(X), -2.125, 1 / 16, 0), mp.mpf(2.125 - 1 / 16)
    at_the_near_end = (found.tilt / 16).exp() * (found.value + found.slope / 16)
    assert at_the_near_end.overlaps(acb(near(mp.npdf(w) * (1 / w + w**-3))))


def test_log_Phi_allows_for_any_characteristic_function_of_variance_1():
    lift = mp.mpf(1.375) ** 2 / 2
    least = mp.log(mp.ncdf(1)) + lift + mp.log(1 - lift)
    assert around(log(Phi(X)), 1, 0, 1.375).flat().real.contains(near(least))


def test_the_last_bit_of_a_steep_exponent_is_rounded_outward():
    with precision(12):
        size = around(term := exp(-4096 * exp(X)), 0, 0.5, 0).size()
    assert size > near(value(term, {X: -0.5}))


def test_the_last_bit_of_a_size_is_rounded_outward():
    with precision(12):
        size = Tilted(Offsets(acb(1), acb(1)), acb(1), tilt=acb(1)).size()
    assert size > near(+mp.e)
