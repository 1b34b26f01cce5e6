"""Packed polynomials, against the same polynomials as Python functions."""

import math
from itertools import product

import pytest
from flint import arb, arb_poly

from derive.bounds.basis import Basis


@pytest.fixture(params=[(1, 4), (2, 4), (3, 2)], ids=str)
def basis(request):
    return Basis(*request.param)


def coefficient(powers):
    return (-1) ** powers[0] * (1 + sum(n * (3 + 2 * axis) for axis, n in enumerate(powers)) % 7)


def example(basis, degree):
    """Return a polynomial with every monomial up to a degree, packed and as a function."""
    monomials = [n for n in product(range(degree + 1), repeat=basis.axes) if sum(n) <= degree]
    packed = sum((arb_poly([coefficient(n)]).left_shift(basis.place(n)) for n in monomials), arb_poly())
    return packed, lambda point: sum(coefficient(n) * math.prod(map(pow, point, n)) for n in monomials)


def points(basis):
    return [list(map(arb, point)) for point in product((-1, 0.5, 1), repeat=basis.axes)]


def test_a_product_is_exact_up_to_the_order_and_holds_its_value_beyond(basis):
    for degree in (basis.order // 2, basis.order):
        packed, function = example(basis, degree)
        square = basis.times(packed, packed)
        assert len(square) <= basis.length and square[0].is_exact() == (degree < basis.order)
        assert all(basis.value(square, x).contains(function(x) ** 2) for x in points(basis))


def test_dropped_monomials_that_share_a_place_do_not_cancel():
    basis = Basis(3, 2)
    u, w, x = (arb_poly([1]).left_shift(linear) for linear, _ in basis.pure)
    for first, second in product([u * u, w * w, x * x, w * x, u * x], repeat=2):
        assert basis.times(first + second, u - w - x)[0].rad() >= 6


@pytest.mark.parametrize("length", [1, 2, 3, 4, 5, 8])
def test_a_series(basis, length):
    (packed, function), series = example(basis, 1), [arb(n + 2) for n in range(length)]
    total = basis.series_at(series, packed)
    assert all(basis.value(total, x).contains(arb_poly(series)(function(x))) for x in points(basis))
    assert total[0].is_exact() == (length <= basis.order + 1)


def test_controls_are_the_coefficients_of_bernstein_polynomials(basis):
    packed, function = example(basis, basis.order)
    controls = dict(zip(basis.grid, basis.controls(packed), strict=True))
    for x in points(basis):
        weights = (
            math.prod(
                math.comb(basis.order, k) * ((1 + u) / 2) ** k * ((1 - u) / 2) ** (basis.order - k)
                for k, u in zip(at, x, strict=True)
            )
            for at in controls
        )
        assert abs(sum(map(arb.__mul__, weights, controls.values())) - function(x)) < 1e-12


@pytest.mark.parametrize("side", [-1, 1])
def test_halves_and_means_from_a_face(basis, side):
    packed, function = example(basis, basis.order)
    rule = [arb.legendre_p_root(4, i, weight=True) for i in range(4)]
    for axis, x in product(range(basis.axes), points(basis)[1::4]):

        def on_the_way(s, axis=axis, x=x):
            return function([*x[:axis], side + s * (x[axis] - side), *x[axis + 1 :]])

        assert abs(basis.value(basis.halved(packed, axis, side), x) - on_the_way(0.5)) < 1e-12
        truth = sum(w / 2 * 3 * ((1 - t) / 2) ** 2 * on_the_way((1 + t) / 2) for t, w in rule)
        assert abs(basis.value(basis.averaged(packed, axis, side, 3), x) - truth) < 1e-12


def test_a_mean_from_a_face_keeps_the_uncertainty_of_points_on_the_way():
    basis = Basis(1, 2)
    assert basis.value(basis.averaged(arb_poly([0, 0, arb(0, 1)]), 0, 1, 1), [arb(0)]).rad() >= 1 / 3
