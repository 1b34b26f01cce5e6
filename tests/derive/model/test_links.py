import mpmath
import numpy as np
import pytest
import sympy
from sympy import atan, exp, log, pi, sqrt

import derive
import numeric
from derive import eta
from derive.model.links import resolve_link

CAUCHIT = atan(eta) / pi + 0.5


def test_names_ignore_case_and_a_built_in_expression_is_recognised():
    assert resolve_link(" Probit").name == "probit"
    assert resolve_link(1 / (1 + exp(-sympy.Symbol("eta")))).name == "logit"


@pytest.mark.parametrize(
    ("link", "cause"),
    [
        ("atan(eta)", "Unknown link"),
        (None, "Unknown link"),
        (sympy.Symbol("x") ** 3, "must depend on derive.eta"),
        (eta + derive.v, "cannot contain v"),
        (sympy.Function("f")(eta), "closed form"),
        (eta / (1 + abs(eta)), "smooth"),
        ((1 + eta**2) ** 10**6, "powers of at most"),
        (sympy.gamma(eta), "has a pole"),
        (sympy.gamma(2 + exp(eta)), "distinct functions"),
    ],
)
def test_bad_links_are_refused(link, cause):
    with pytest.raises(numeric.InputError, match=cause):
        derive.expand("g", 2, link=link)


@pytest.mark.parametrize(
    ("inverse", "symmetric", "upper"),
    [
        (CAUCHIT, True, 1),
        (1 - (1 + exp(eta)) ** -0.5, False, 1),
        ((1 + eta / sqrt(1 + eta**2)) / 2, True, 1),
        ((1 + sympy.tanh(eta)) / 2, True, 1),
        (sympy.Piecewise((exp(eta) / 2, eta < 0), (1 - exp(-eta) / 2, True)), True, 1),
        (log(1 + exp(eta)), False, np.inf),
    ],
)
def test_numeric_link_is_accurate_in_both_tails(inverse, symmetric, upper):
    link = derive.numeric_link(inverse)
    assert (link.symmetric, link.bounds) == (symmetric, (0, upper))
    x = np.array([-800, -200, -30, -1, 0.25, 5, 30, 800])
    exact = sympy.nsimplify(inverse)
    for function, expression in ((link.inverse, exact), (link.derivative, exact.diff(eta))):
        precise = sympy.lambdify(eta, expression, "mpmath")
        with mpmath.workdps(1000):
            expected = [float(precise(mpmath.mpf(point))) for point in x]
        assert function(x) == pytest.approx(expected, rel=1e-13, abs=0)
    assert link.forward(link.inverse(x[1:6])) == pytest.approx(x[1:6], rel=1e-11)
    assert link.forward(0.0) == -np.inf


@pytest.mark.parametrize("inverse", [exp(-eta), 1 / eta, sqrt(eta), sympy.sin(eta), eta**3 - eta])
def test_numeric_link_must_increase(inverse):
    with pytest.raises(numeric.InputError, match="increasing"):
        derive.numeric_link(inverse)


def test_cauchit_reaches_the_reference_and_float64():
    with mpmath.workdps(25):
        expected = mpmath.quad(
            lambda b: (0.5 + mpmath.atan(2 + b) / mpmath.pi) * mpmath.npdf(b), [-12, -2, 0, 12]
        )
    link = derive.numeric_link(CAUCHIT)
    assert numeric.marginal_mean(2, sd=1, link=link) == pytest.approx(float(expected), rel=1e-12)
    assert abs(numeric.reference.marginal_mean(2, sd=1, link=link, digits=22) - expected) < 1e-20
