import math
from fractions import Fraction
from functools import partial

import mpmath
import numpy as np
import pandas as pd
import pytest
import sympy
from scipy import special
from sympy import exp
from sympy.printing.pycode import MpmathPrinter

import derive
import numeric
from derive import eta, v

POINTS = [-800, -40, -20, -7.3, -2, -0.4, 0, 1e-9, 0.9, 3, 12, 20, 800]


def as_it_stands(series, points, variance):
    # Sorting the terms of so long an expression would take most of the time.
    printer = MpmathPrinter(
        {"order": "none", "fully_qualified_modules": False, "allow_unknown_functions": True}
    )
    shared = partial(sympy.cse, order="none", list=False)
    function = sympy.lambdify([eta, v], series.expr, "mpmath", printer, cse=shared, docstring_limit=0)
    with mpmath.workdps(350):
        return [float(function(mpmath.mpf(x), mpmath.mpf(variance))) for x in points]


@pytest.mark.parametrize("quantity", ["m", "g", "slope"])
@pytest.mark.parametrize("order", [1, 10, 60])
def test_rounding_does_not_spoil_a_useful_order(quantity, order):
    series = derive.expand(quantity, order)
    fast, precise = series.lambdify(), series.lambdify("mpmath")
    for x in POINTS:
        variance = (math.pi**2 + min(x**2, 400)) / (2 * order)
        expected = float(precise(x, var=variance))
        least = 0 if quantity == "m" and order <= 10 else 1
        assert abs(fast(x, var=variance) - expected) <= 1e-13 * max(least, abs(expected))


def test_mpmath_function_against_sympy():
    series = derive.expand("g", 12)
    expected = series.expr.evalf(60, subs={eta: sympy.Rational(-7, 3), v: sympy.Rational(2, 5)})
    with mpmath.workdps(50):
        assert abs(series.lambdify("mpmath")(Fraction(-7, 3), var="0.4") - mpmath.mpf(expected)) < 1e-49
    found = series.lambdify("mpmath")("-7/3", var="0.4", digits=55)
    assert abs(sympy.Float(found, 60) - expected) < 1e-54 and mpmath.mp.dps == 15


@pytest.mark.parametrize(
    "link",
    [
        "logit",
        "probit",
        "cloglog",
        "log",
        sympy.atan(eta) / sympy.pi + 0.5,
        exp(-exp(-eta)),
        1 - (1 + exp(eta)) ** -0.5,
        (1 + sympy.tanh(eta)) / 2,
        1 / (1 + 10**-eta),
        sympy.log(1 + exp(eta)),
        (1 + sympy.erf(eta)) ** 2 / 4,
        pytest.param((1 / (1 + exp(-eta)) + (1 + sympy.erf(eta)) / 2) / 2, marks=pytest.mark.exhaustive),
    ],
)
@pytest.mark.parametrize(("quantity", "law"), [("m", "normal"), ("g", "log-gamma(2)"), ("slope", "logistic")])
def test_every_link_is_stable_in_the_tails(link, quantity, law):
    series = derive.expand(quantity, 3, link=link, law=law)
    x = [-800, -25, -0.5, 4, 800]
    fast, precise = series.lambdify(), series.lambdify("mpmath")
    for variance in (0, 0.1):
        expected = [float(precise(point, var=variance)) for point in x]
        assert fast(x, var=variance) == pytest.approx(expected, rel=1e-12, abs=0)
    # Both functions rewrite the series for its tails. The expression as it stands is the outside judge.
    assert fast(x[1:-1], var=0.1) == pytest.approx(as_it_stands(series, x[1:-1], 0.1), rel=1e-12, abs=0)


@pytest.mark.parametrize(
    ("quantity", "link"),
    [
        *(
            (name, link)
            for name in ("complement", "variance", "icc")
            for link in ("logit", "probit", "cloglog")
        ),
        ("g(eta + 1e-8) - g", "logit"),
        ("m(eta + 1) / m", "logit"),
        ("m(eta + 1) - m(eta - 0.5)", "probit"),
        ("E[log(q)]", "probit"),
        ("E[-q log(q) - (1 - q) log(1 - q)]", "logit"),
    ],
)
def test_any_quantity_keeps_its_digits_in_the_tails(quantity, link):
    series = derive.expand(quantity, 2, link=link)
    function, x = series.lambdify(), [-25, -6, -0.4, 0, 1e-9, 3, 5, 5.5 if link == "cloglog" else 25]
    assert function(x, var=0.05) == pytest.approx(as_it_stands(series, x, 0.05), rel=1e-12, abs=0)
    assert np.isfinite(function([-800, -100, 100, 800], var=0.05)).all()


def test_a_function_that_is_no_link_is_averaged_rightly():
    bump = 1 / (1 + exp(-eta - 1)) - 1 / (1 + exp(1 - eta))
    truth = numeric.marginal_mean(1, var=0.1) - numeric.marginal_mean(-1, var=0.1)
    assert derive.expand("m", 2, link=bump).lambdify()(0, var=0.1) == pytest.approx(truth, abs=2e-5)
    assert derive.expand("m", 2, link=eta**2).lambdify()([0, 2], var=0.1) == pytest.approx([0.1, 4.1])


def test_a_function_that_only_mpmath_computes_in_the_tail():
    function = derive.expand("probit(m)", 0).lambdify()
    assert function([-60, 1], var=0) == pytest.approx(special.ndtri(special.expit([-60, 1])), rel=1e-12)


def test_a_pole_costs_no_digits_beside_it():
    series = derive.expand("g", 2, link=eta + eta**2)
    x = [-0.5 + 1e-9, 1]
    assert series.lambdify()(x, var=0.1) == pytest.approx(as_it_stands(series, x, 0.1), rel=1e-12)


@pytest.mark.parametrize(
    ("order", "options", "variance"),
    [(40, {"link": "cloglog"}, 0.05), (60, {"link": "probit"}, 0.9), (50, {"law": "two-point"}, 7)],
)
def test_long_series_that_cancel_in_float64(order, options, variance):
    series, x = derive.expand("m", order, **options), [-6, -0.3, 2, 3]
    expected = [float(series.lambdify("mpmath")(point, var=variance)) for point in x]
    assert series.lambdify()(x, var=variance) == pytest.approx(expected, abs=1e-13)


def test_divergence_is_shown_as_it_is_and_not_as_rounding():
    error = derive.expand("g", 60).lambdify()(0.5, var=0.25) - numeric.marginal_predictor(0.5, var=0.25)
    assert abs(error) == pytest.approx(170, abs=5)


def test_cancellation_beyond_two_doubles():
    series = derive.expand("g", 100)
    expected = [float(series.lambdify("mpmath")(x, var=0.15)) for x in (-0.2, 0.5)]
    assert series.lambdify()([-0.2, 0.5], var=0.15) == pytest.approx(expected, rel=1e-12)


def test_coefficients_beyond_the_range_of_a_double():
    series = derive.expand("m", 180)
    assert series.lambdify()(0.5, var=0.028) == pytest.approx(
        numeric.marginal_mean(0.5, var=0.028), rel=1e-14, abs=0
    )
    assert derive.expand("m", 300, link="log").lambdify()(0, var=200) == pytest.approx(
        math.exp(100), rel=1e-13
    )
    assert derive.expand("g", 60, link="probit").lambdify()(1e300, var=0.44) == pytest.approx(1e300 / 1.2)


def test_arguments_broadcast_and_may_be_integers_lists_or_pandas():
    function = derive.expand("g", 20).lambdify()
    assert function([[1], [2]], var=[0, 1, 2]).shape == (2, 3)
    assert function(np.array([3]), var=np.array([10]))[0] == function(3.0, var=10.0)
    assert isinstance(function(1, sd=0.5), float) and function(1, sd=0.5) == function(1, var=0.25)
    assert list(function(pd.Series([0.0], index=["a"]), sd=1).items()) == [("a", 0.0)]
    assert function([], sd=1).shape == (0,)
    assert derive.expand("slope", 0).lambdify()([1, 2], sd=1).tolist() == [1, 1]
    assert np.isnan(function([math.nan, 1], var=[1, math.nan])).all()


@pytest.mark.parametrize("modules", ["numpy", "mpmath"])
@pytest.mark.parametrize("spread", [{}, {"sd": 1, "var": 1}, {"sd": -1}, {"var": "much"}])
def test_bad_spreads_are_refused(modules, spread):
    with pytest.raises(numeric.InputError):
        derive.expand("g", 1).lambdify(modules)(0, **spread)


@pytest.mark.parametrize(("link", "order"), [("probit", 6), ("cloglog", 12), ("log", 2)])
def test_a_long_array_at_one_spread_keeps_its_digits(link, order):
    series, x = derive.expand("g", order, link=link), np.linspace(-9, 4, 5001)
    exact = [float(series.lambdify("mpmath")(point, var=0.05, digits=17)) for point in x[::500]]
    assert series.lambdify()(x, var=0.05)[::500] == pytest.approx(exact, rel=1e-13, abs=0)


@pytest.mark.parametrize(
    ("quantity", "link"), [("icc", "probit"), ("E[log(q)]", "probit"), ("icc", "cloglog")]
)
def test_a_long_array_keeps_the_digits_of_terms_that_cancel(quantity, link):
    series, x = derive.expand(quantity, 2, link=link), np.array([-700, -30, -3, 0, 0.4, 6, 30])
    precise = [float(series.lambdify("mpmath")(point, var=0.1)) for point in x]
    for var in (0.1, np.full(60_000, 0.1)):
        found = series.lambdify()(np.r_[x, np.ones(60_000 - len(x))], var=var)
        assert found[: len(x)] == pytest.approx(precise, rel=1e-12, abs=1e-300)


@pytest.mark.parametrize("varying", [False, True])
@pytest.mark.parametrize(
    ("quantity", "link", "limit"),
    [("icc", "cloglog", None), ("m(eta + 1) - 2 m", "probit", None), ("m", "logit", "eta=-inf")],
)
def test_interpolation_keeps_the_digits_of_a_long_array(quantity, link, limit, varying):
    series, rng = derive.expand(quantity, 2, link=link, limit=limit), np.random.default_rng(0)
    x = np.r_[math.nan, 1e300, rng.uniform(-9, 7, 30_000)]
    variances = np.r_[0.1, 0.1, 0, 10 ** rng.uniform(-9, -1, len(x) - 3)] if varying else np.full(len(x), 0.1)
    function, precise = series.lambdify(), series.lambdify("mpmath")
    found = function(x, var=variances if varying else 0.1)
    short = function(x[2:8000], var=variances[2:8000])  # too few to be interpolated
    np.testing.assert_allclose(found[2:8000], short, rtol=1e-12, atol=1e-305)
    expected = [float(precise(x[i], var=variances[i])) for i in range(2, 12)]
    assert found[2:12] == pytest.approx(expected, rel=1e-12, abs=1e-305)
    assert math.isnan(found[0])


@pytest.mark.parametrize("spike", ["1/(1 + (100000 (eta - 0.3))^8)", "exp(-10^4 sin(60 (eta - 0.3))^2)"])
def test_a_spike_between_the_nodes_is_not_interpolated_away(spike):
    function = derive.expand(f"icc * (1 + {spike})", 1, link="probit").lambdify()
    icc = 0.01 * math.exp(-(0.3**2)) / (2 * math.pi) / (special.ndtr(0.3) * special.ndtr(-0.3))
    assert function(np.full(30_000, 0.3), var=0.01)[0] == pytest.approx(2 * icc, rel=1e-12)


def test_a_constant_too_small_to_write_down_is_refused():
    with pytest.raises(numeric.InputError, match="too large or too small"):
        derive.expand("icc * phi(100000 (eta - 0.3))", 1, link="probit").lambdify()


def test_the_result_is_never_the_callers_array():
    x = np.array([1.0, 2.0])
    assert not np.shares_memory(derive.expand("g", 0).lambdify()(x, var=0.1), x)
