import numpy as np
import pytest
import sympy

import derive
import numeric

COV = np.array([[0.05, 0.01], [0.01, 0.04]])


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog", "log"])
def test_slope_against_a_difference_of_exact_values(link):
    def g(x):
        return numeric.marginal_predictor(-0.5 + 0.3 * x, var=np.array([1, x]) @ COV @ [1, x], link=link)

    series = derive.expand_random_slope(10, beta=[-0.5, 0.3], cov=COV, link=link)
    expected = (g(0.5 + 1e-4) - g(0.5 - 1e-4)) / 2e-4
    assert series.lambdify()(0.5) == pytest.approx(expected, abs=1e-7)
    assert float(series.expr.xreplace({series.x: 0.5})) == pytest.approx(expected, abs=1e-7)


def test_the_extra_term_reverses_the_sign():
    series = derive.expand_random_slope(3, beta=[2, 0.05], cov=[[0.1, 0], [0, 0.1]])
    assert series.attenuated.subs(series.x, 1) > 0 > series.expr.subs(series.x, 1)


def test_a_random_intercept_has_no_extra_term():
    assert derive.expand_random_slope(2, cov=[[1]], z=[1]).extra == 0


def test_z_may_be_any_function_of_x():
    series = derive.expand_random_slope(1, beta=[0, 1], cov=[[2]], z=[sympy.Symbol("x") ** 2], link="log")
    assert series.expr == 1 + 4 * series.x**3


@pytest.mark.parametrize(
    "options", [{"cov": [[1, 2], [2, 1]]}, {"cov": [[1]]}, {"beta": ["b0", "b1"]}, {"beta": 1}]
)
def test_bad_models_are_refused(options):
    with pytest.raises(numeric.InputError):
        derive.expand_random_slope(1, **options)
