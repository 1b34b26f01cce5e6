"""The arithmetic of Taylor models, against the values of the functions themselves."""

import math
from itertools import product

import pytest
from flint import arb, arb_poly

from derive.bounds.basis import basis_of
from derive.bounds.taylor import INFINITY, TaylorModel, above, below

PLACES = [[arb(u), arb(w)] for u, w in product((-1, -0.25, 0.5, 1), repeat=2)]


def plane(level, du, dw, radius=0):
    parts = (arb_poly([d]).left_shift(basis_of(2, 2).pure[axis][0]) for axis, d in enumerate((du, dw)))
    return TaylorModel(basis_of(2, 2), sum(parts, arb_poly([arb(level, radius)])))


def assert_holds(model, function):
    for place in PLACES:
        truth = function(*place)
        assert model.basis.value(model.polynomial, place).overlaps(truth)
        assert not truth < model.low and not truth > model.high


def ends(model):
    return pytest.approx((float(model.low), float(model.high)), abs=1e-6)


def test_sums_and_products_hold_their_values_and_keep_what_cancels():
    x, y = plane(3, 1, -0.5), plane(-1, 0.25, 0.5)
    assert ends(x) == (1.5, 4.5) and ends(-x) == (-4.5, -1.5) and ends(x + y) == (0.75, 3.25)
    assert -7.9 < (x * y).low < (x * y).high < -0.37
    assert ends(x + -x) == (0, 0)
    assert_holds(x * y * -y, lambda u, w: -(3 + u - w / 2) * (-1 + u / 4 + w / 2) ** 2)
    assert (x * y).radius < 1e-9 < (x * y * y).radius < 1


def test_a_remainder_is_carried_through_a_product():
    for error in (-0.125, 0.125):
        assert_holds(plane(3, 1, 0, 0.125) * plane(2, 0, 1), lambda u, w, e=error: (3 + u + e) * (2 + w))


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ((1, math.inf), (2, 3), (2, math.inf)),
        ((0, math.inf), (-3, 0), (-math.inf, 0)),
        ((-math.inf, -1), (-math.inf, -0.5), (0.5, math.inf)),
        ((0.5, math.inf), (-0.5, 0.5), (-math.inf, math.inf)),
        ((0, 0), (1, math.inf), (0, 0)),
        ((0, 2), (1, math.inf), (0, math.inf)),
        ((-2, 1), (-1, 3), (-6, 3)),
    ],
)
def test_ranges_multiply_with_infinite_ends(first, second, expected):
    x, y = (TaylorModel.between(basis_of(2, 2), arb(low), arb(high), ()) for low, high in (first, second))
    assert ends(x * y) == expected and ends(y * x) == expected
    assert (x * y).is_bounded == (x * y).hull().is_finite() == all(map(math.isfinite, expected))


def test_ranges_add():
    x, y = (TaylorModel.between(basis_of(2, 2), arb(low), arb(high), ()) for low, high in ((1, 2), (3, 5)))
    assert ends(x + y) == (4, 7)


def test_the_range_of_a_line_on_one_axis():
    assert ends(TaylorModel(basis_of(1, 2), arb_poly([3, 1]))) == (2, 4)


def test_a_range_is_narrowed_unless_nothing_would_be_left():
    x = plane(0, 1, 1)
    assert ends(x.within(arb(-1), arb(1))) == (-1, 1) and ends(x.within(arb(3), INFINITY)) == (-2, 2)
    assert_holds(x.within(arb(-2), INFINITY), lambda u, w: u + w)


def test_what_is_not_a_number_has_no_ends():
    assert (below(arb.nan()), above(arb.nan())) == (-INFINITY, INFINITY)
    lost = TaylorModel(basis_of(2, 2), arb_poly([arb.nan()]))
    assert not lost.is_bounded and lost.radius == INFINITY


def test_the_hull_of_a_half_line_holds_its_finite_values():
    half_line = TaylorModel.between(basis_of(2, 2), arb(1), INFINITY, ())
    assert half_line.hull().contains(2) and (-half_line).polynomial[0].contains(-2)
