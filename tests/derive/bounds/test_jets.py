"""Taylor coefficients, and the bounds on them, against mpmath's differences."""

from fractions import Fraction

import flint
import pytest
from flint import arb

from derive.algebra.functions import Phi, X, exp, log
from derive.algebra.terms import PI, Unsupported, call, raised
from derive.bounds.jets import coefficients, largest_coefficient
from tests.derive.bounds.truth import mp, near, value

SMOOTH = "exp", "expm1", "expit", "softplus", "tanh", "Phi", "sin", "atan"


def taylor(term, x, order):
    return mp.taylor(lambda y: value(term, {X: y}), x, order, chop=False)


@pytest.mark.parametrize(
    ("term", "points"),
    [
        *((call(name, X), (-1.5, 1e-30, 0.75)) for name in SMOOTH),
        *((call(name, X / 2), (0.25, 1.5)) for name in ("log", "log1p", "probit", "gamma")),
        *((raised(X + PI, n), (-4.5, 0.5)) for n in (-3, -2, -1, 0, 1, 3)),
        (raised(X, Fraction(-3, 2)), (0.5,)),
        (call("abs", X) * call("floor", X) + call("sign", X), (-1.5, 2.5)),
    ],
    ids=str,
)
def test_coefficients(term, points):
    cap = flint.ctx.cap
    for x, row in zip(points, coefficients(term, list(map(arb, points)), 3), strict=True):
        assert row[0].rel_accuracy_bits() > 50
        for found, truth in zip(row, taylor(term, x, 3), strict=True):
            assert found.overlaps(near(truth) + arb(0, 1e-40)) and found.rad() < 1e-12
    assert flint.ctx.cap == cap


@pytest.mark.parametrize("name", ["abs", "sign", "floor", "log", "gamma"])
def test_there_is_no_series_at_a_kink_or_a_pole(name):
    with pytest.raises(Unsupported):
        coefficients(call(name, X), [arb(0)], 2)
    assert not largest_coefficient(call(name, X), arb(0.2, 0.3), 3).is_finite()


@pytest.mark.parametrize(
    ("term", "coefficient", "low", "high", "excess"),
    [
        (exp(X), lambda x, n: mp.exp(x) / mp.factorial(n), 0.5, 1, 1.001),
        (exp(-X), lambda x, n: mp.exp(-x) / mp.factorial(n), -3, 2, 1.001),
        (exp(X), lambda x, n: mp.exp(x) / mp.factorial(n), 0.1, 1.4, 1.2),
        (exp(-X), lambda x, n: mp.exp(-x) / mp.factorial(n), -1.4, 0.1, 1.2),
        (exp(X), lambda x, n: mp.exp(x) / mp.factorial(n), 2, 2, 1.001),
        (exp(X), lambda x, n: mp.exp(x) / mp.factorial(n), -20, 20, 30),
        (exp(12 * X), lambda x, n: 12**n * mp.exp(12 * x) / mp.factorial(n), 0, 0.5, 30),
        (1 / X, lambda x, n: x ** -(n + 1), 1, 1.5, 500),
        (1 / X, lambda x, n: x ** -(n + 1), 0.125, 0.25, 400),
    ],
)
@pytest.mark.parametrize("degree", [3, 9])
def test_the_largest_coefficient_of_a_monotone_derivative(term, coefficient, low, high, excess, degree):
    truth = max(coefficient(mp.mpf(x), degree) for x in (low, high))
    inside = arb((low + high) / 2, (high - low) / 2 * (1 - 1e-7))
    assert not largest_coefficient(term, inside, degree) < near(truth, 1e-4)
    assert largest_coefficient(term, inside, degree) < near(truth) * excess * 1.7


@pytest.mark.parametrize("term", [call("expit", X), Phi(X), log(Phi(X)), exp(-exp(X))], ids=str)
def test_the_largest_coefficient_of_a_link(term):
    for x in (-6, -1, 0.3, 2):
        for degree, truth in list(enumerate(taylor(term, x, 5)))[1::2]:
            assert abs(near(truth)) < largest_coefficient(term, arb(x, 0.1), degree)


def test_an_unbounded_range_has_no_largest_coefficient():
    assert not largest_coefficient(exp(X), arb(0, arb.pos_inf()), 3).is_finite()
