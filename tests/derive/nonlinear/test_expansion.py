import re

import numpy as np
import pytest
import sympy
from sympy import Abs, Max, Piecewise, Rational, exp, log, sqrt

from derive import expand_mean
from numeric import InputError, population_mean

x, y, b, c, w, r, u = sympy.symbols("x y b c w r u", real=True)
OMEGA = sympy.Matrix([[w, r], [r, u]])
POINT = {x: Rational(7, 10), y: Rational(13, 10), w: Rational(1, 5), r: Rational(-1, 10), u: Rational(1, 4)}
MEANS = [
    1 / (1 + exp(-x - b - y * c)),
    (x * exp(b)) ** (y + c) / (1 + (x * exp(b)) ** (y + c)),
    sqrt((x + b) ** 2 + exp(c)) * log(y + b * c),
    sympy.erf(x + b) * sympy.atan(y * c + 1) + sympy.gamma(y + b),
    sympy.LambertW(x * exp(b)) * sympy.cos(c + y),
    Piecewise((exp(b) * x, x < 1), (log(x - 1 + c), True)) * exp(c),
    exp(Piecewise((b * c, y < 1), (b + c**2, True))) / Piecewise((y + c, x < 1), (2, True)),
]


def by_definition(mean, order):
    total = term = mean.subs(POINT)
    for k in range(1, order + 1):
        term = ((w * term.diff(b, 2) + 2 * r * term.diff(b, c) + u * term.diff(c, 2)) / (2 * k)).subs(POINT)
        total += term
    return float(total.subs({b: 0, c: 0}))


@pytest.mark.parametrize(("mean", "order"), [(MEANS[0], 2), *((mean, 1) for mean in MEANS[1:])])
def test_the_expression_and_its_function_match_plain_differentiation(mean, order):
    series = expand_mean(mean, [b, c], OMEGA, order)
    expected = by_definition(mean, order)
    assert float(series.expr.subs(POINT)) == pytest.approx(expected, rel=1e-13, abs=0)
    assert series.lambdify(POINT)(*map(float, POINT.values())) == pytest.approx(expected, rel=1e-12)


def test_a_lognormal_mean_gives_the_exponential_series():
    series = expand_mean(exp(b + x * c), [b, c], OMEGA, 5)
    for k in range(6):
        assert sympy.expand(series.term(k) - ((w + 2 * r * x + u * x**2) / 2) ** k / sympy.factorial(k)) == 0


def test_a_polynomial_gives_the_moments_of_isserlis():
    assert sympy.expand(expand_mean(b**4 * c**2, [b, c], OMEGA, 4).expr) == 3 * w**2 * u + 12 * w * r**2
    assert expand_mean(b**4 * c**2, [b, c], OMEGA, 2).expr == 0
    assert expand_mean(b * c**2, [b, c], OMEGA, 2).lambdify()(1, 2, 3) == 0


@pytest.mark.parametrize("order", [0, 1, 2, 3])
def test_the_error_falls_as_the_next_power_of_the_covariance(order):
    def error(scale):
        cov = scale * np.array([[1, 0.5], [0.5, 2]])
        truth = population_mean(lambda b: np.exp(-2 * np.exp(b[0]) - b[1]), cov, rtol=1e-14).estimate
        return expand_mean(exp(-2 * exp(b) - c), [b, c], cov, order).lambdify()() - truth

    assert np.log2(error(0.004) / error(0.002)) == pytest.approx(order + 1, abs=0.02)


@pytest.mark.parametrize("cov", [0.1, [0.1], [[Rational(1, 10)]], np.array([[0.1]]), sympy.Matrix([[0.1]])])
def test_one_effect_takes_its_variance_in_any_form(cov):
    assert expand_mean(exp(b), b, cov, 1).expr == Rational(21, 20)


def test_an_undefined_function_gives_the_general_formula():
    f = sympy.Function("f")
    series = expand_mean(f(x + b), [b], [[w]], 2)
    expected = sympy.sin(x) * (1 - w / 2 + w**2 / 8)
    assert sympy.expand(series.expr.replace(f, sympy.sin).doit() - expected) == 0
    with pytest.raises(InputError, match="cannot be evaluated"):
        series.lambdify()


def test_zero_over_zero_at_the_origin_is_a_limit():
    assert expand_mean((exp(b) - 1) / b, [b], [[w]], 2).expr == 1 + w / 6 + w**2 / 40
    quotient = (exp(2 * b) - exp(2 * c)) / (exp(b) - exp(c))
    assert sympy.expand(expand_mean(quotient, [b, c], OMEGA, 1).expr) == 2 + w / 2 + u / 2


def test_a_kink_has_a_series_everywhere_but_on_it():
    function = expand_mean(Max(x - exp(b), 0) + Abs(y + b), [b], 0.5, 1).lambdify()
    np.testing.assert_allclose(function(x=[0, 1, 3], y=-2), [2, np.nan, 3.75])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("exp(b)", [b], 1), "SymPy expression"),
        ((exp(b), ["b"], 1), "distinct SymPy symbols"),
        ((exp(b), [b, b], OMEGA), "distinct SymPy symbols"),
        ((exp(b), {b, c}, OMEGA), "A set has no order"),
        ((exp(sympy.Symbol("b")), [b], 1), "assumptions differ"),
        ((exp(b), [b], OMEGA), "must be 1 × 1"),
        ((exp(b), [b], [["w"]]), "cov[0][0] must be a real number"),
        ((exp(b), [b, c], sympy.MatrixSymbol("W", 2, 2)), "written out"),
        ((exp(b), [b], -1), "0 or more"),
        ((exp(b), [b], b**2), "depend on the effects"),
        ((exp(b), [b, c], [[1, 2], [2, 1]]), "positive semi-definite"),
        ((exp(b), [b, c], [[w, r], [0, u]]), "not symmetric"),
        ((exp(b), [b], 1, -1), "order must be"),
        ((exp(b), [b], 1, 1.5), "order must be"),
        ((Abs(b), [b], 1), "kink"),
        ((sympy.floor(x + b), [b], 1), "cannot be differentiated"),
        ((1 / b, [b], 1), "no series"),
        ((log(b), [b], 1), "no series"),
        ((b ** Rational(5, 2), [b], 1), "no series"),
        ((b**4 / (b**2 + c**2), [b, c], OMEGA), "no series"),
        ((sqrt(b - 1), [b], 1), "not real"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        expand_mean(*arguments)


def test_an_expansion_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("derive.nonlinear.ring.MAX_TERMS", 50)
    with pytest.raises(InputError, match="more than 50 terms"):
        expand_mean(MEANS[0], [b, c], OMEGA, 4)


def test_a_series_shows_as_mathematics():
    effect, variance = sympy.symbols("b w")
    assert expand_mean(sympy.exp(effect), [effect], variance)._repr_latex_() == r"$$\frac{w}{2} + 1$$"
