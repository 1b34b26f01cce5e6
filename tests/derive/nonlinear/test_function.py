import functools
import math
from concurrent.futures import ThreadPoolExecutor

import mpmath
import numpy as np
import pytest
import sympy
from sympy import exp

from derive import expand_mean
from numeric import InputError, population_mean

t, ka, k, x, y, b1, b2, b3 = sympy.symbols("t ka k x y b1 b2 b3")
COV = [[0.09, 0.02, 0.01], [0.02, 0.04, 0.01], [0.01, 0.01, 0.06]]


def oral(ka=ka, k=k):
    absorption, elimination = ka * exp(b1), k * exp(b2)
    return absorption / (absorption - elimination) * (exp(-elimination * t) - exp(-absorption * t)) / exp(b3)


@functools.cache
def oral_function(order):
    return expand_mean(oral(), [b1, b2, b3], COV, order).lambdify([t, ka, k])


@functools.cache
def oral_integrand(order):
    """The curve is ka ∫ exp(-ka x - k (t - x)) dx, with no 0/0 in it."""
    inner = exp(b1 - b3) * ka * exp(-ka * exp(b1) * x) * exp(-k * exp(b2) * (t - x))
    series = expand_mean(inner, [b1, b2, b3], COV, order).expr
    return sympy.lambdify([x, t, ka, k], series, docstring_limit=0)


def oral_series(time, ka, k, order):
    """The same series by another route."""
    nodes, weights = np.polynomial.legendre.leggauss(30)
    return time / 2 * weights @ oral_integrand(order)(time * (nodes + 1) / 2, time, ka, k)


@pytest.mark.parametrize("order", [1, 2, 4])
@pytest.mark.parametrize("rate", [1, 0.2001, math.nextafter(0.2, 1), 0.2])
def test_the_oral_model_keeps_its_digits_as_the_rates_meet(rate, order):
    expected = oral_series(4, rate, 0.2, order)
    np.testing.assert_allclose(oral_function(order)([0, 4], rate, 0.2), [0, expected], rtol=1e-12)
    with_numbers = expand_mean(oral(rate, 0.2), [b1, b2, b3], COV, order).lambdify()
    assert with_numbers(4) == pytest.approx(expected, rel=1e-12)


def test_plain_lambdify_loses_them():
    series = expand_mean(oral(), [b1, b2, b3], COV, 2)
    plain = sympy.lambdify([t, ka, k], series.expr)(4, 0.2001, 0.2)
    assert plain != pytest.approx(series.lambdify([t, ka, k])(4, 0.2001, 0.2), rel=1e-6)


def test_a_high_order_reaches_the_population_mean():
    def curve(b):
        absorption, elimination = 0.2001 * np.exp(b[0]), 0.2 * np.exp(b[1])
        gap = absorption - elimination
        return -absorption * np.exp(-4 * elimination - b[2]) * np.expm1(-4 * gap) / gap

    series = expand_mean(oral(), [b1, b2, b3], COV, 6).lambdify()(t=4, ka=0.2001, k=0.2)
    assert series == pytest.approx(population_mean(curve, COV).estimate, rel=1e-7)


def test_rates_that_meet_only_up_to_rounding():
    function = expand_mean(oral(k=x / y), [b1, b2, b3], COV, 2).lambdify()
    assert function(t=4, ka=0.25, x=1.25, y=5) == pytest.approx(oral_series(4, 0.25, 0.25, 2), rel=1e-12)


@pytest.mark.parametrize(
    ("mean", "points", "expected"),
    [
        (1 / (1 + exp(-x - b1)), [-800, -300, 0, 800], [0, 1.25 * math.exp(-300), 0.5, 1]),
        (exp(x + b1) / (1 + exp(x + b1)), [800, 1e300], [1, 1]),
        ((exp(x) - 1) / x * exp(b1), [0, 1e-100, 1e-9], [1.25, 1.25, 1.25 + 0.625e-9]),
        (1 - sympy.erf(x) + b1, [10], [math.erfc(10)]),
        (x ** (sympy.S.Half + b1), [0, 1], [0, 1]),
        (x * sympy.log(x) * exp(b1), [0, -1, math.nan], [0, math.nan, math.nan]),
        (exp(b1) / x, [0, 2], [math.nan, 0.625]),
        (abs(x - 1) / (x - 1) + b1, [1, 2], [math.nan, 1]),
        (exp(x + b1), [1000, -math.inf], [math.inf, 0]),
        (sympy.Heaviside(x - 1) * sympy.Min(x, 2) * exp(b1), [0, 1.5, 3], [0, 1.875, 2.5]),
        (
            sympy.lowergamma(sympy.S(7) / 3, x) - sympy.gamma(sympy.S(7) / 3) + b1,
            [100],
            [-float(mpmath.gammainc(7 / 3, 100))],
        ),
        (x**40 + b1, np.array([10]), [1e40]),
    ],
)
def test_hard_points(mean, points, expected):
    np.testing.assert_allclose(expand_mean(mean, [b1], 0.5, 1).lambdify()(points), expected, rtol=1e-12)


def test_arguments_broadcast_across_blocks(monkeypatch):
    monkeypatch.setattr("derive.nonlinear.function.BLOCK", 1)
    function = expand_mean((exp(x) - exp(y)) / (x - y) + b1, [b1], 1).lambdify()
    grid = np.arange(12.0)
    gap = grid[:, None] - grid
    expected = np.exp(grid) * np.where(gap == 0, 1, np.expm1(gap) / np.where(gap == 0, 1, gap))
    np.testing.assert_allclose(function(grid[:, None], grid), expected, rtol=1e-12)
    assert function([], 1).shape == (0,)
    assert isinstance(function(1, y=2), float)
    with pytest.raises(InputError, match="do not broadcast"):
        function([1, 2], [1, 2, 3])


def test_a_negative_variance_is_refused():
    with pytest.raises(InputError, match="variance x must be 0 or more"):
        expand_mean(exp(b1), [b1], x).lambdify()([1, -1])


def test_values_that_make_no_covariance_are_refused():
    function = expand_mean(exp(b1 + b2), [b1, b2], [[x, y], [y, 1]]).lambdify()
    np.testing.assert_allclose(function(4, [2, -2, math.nan]), [5.5, 1.5, math.nan])
    with pytest.raises(InputError, match=r"correlation of 1\.5"):
        function(4, [0, 3, 1])


def test_names_of_symbols_stay_text():
    odd = [sympy.Symbol(name) for name in ("1/0 # a", "lambda", "exp", "self")]
    function = expand_mean(sympy.sin(sum(odd)) + b1, [b1], 1).lambdify()
    assert function(**{symbol.name: 0.25 for symbol in odd}) == pytest.approx(math.sin(1))


def test_threads_share_a_function_and_leave_the_precision_alone():
    function = expand_mean(oral(), [b1, b2, b3], COV, 1).lambdify([ka, k, t])
    rates, before = [0.2, 0.2001, 0.2 + 1e-15, 1] * 4, mpmath.mp.prec
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda rate: function(rate, 0.2, 4), rates)) == [
            function(r, 0.2, 4) for r in rates
        ]
    assert mpmath.mp.prec == before
