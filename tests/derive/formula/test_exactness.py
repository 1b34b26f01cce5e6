"""Each identity has a false twin, and each closed form is compared with the float64 quadrature."""

from contextlib import suppress

import numpy as np
import pytest

import derive
from derive.model import Model
from derive.quantity.definition import read_formula, resolve_quantity
from derive.quantity.exact import proves as proves_terms
from derive.quantity.integrable import doubtful_expectation
from derive.reading.printer import show
from numeric.errors import InputError


def proves(link, law, quantity, text):
    return proves_terms(Model(link, law), resolve_quantity(quantity).term, read_formula(text).tree)


DISCRETE = "discrete(-1:0.75, 3:0.25)"
MIXTURE = "mixture(-1:0.5:0.5, 1:0.5:0.5)"
SOFTPLUS = "(log1p(exp(eta + sqrt(3v))) - log1p(exp(eta - sqrt(3v))))/sqrt(12v)"
# Quantity, link, law, formula, and an edit that makes it false.
IDENTITIES = [
    ("m", "logit", "normal", "1 - m(-eta)", ("-eta", "eta")),
    ("m", "logit", "normal", "exp(eta + v/2) m(-eta - v)", ("- v", "+ v")),
    ("m", "logit", "normal", "1 - e^(v/2 - eta) m(eta - v)", ("v/2", "v")),
    ("m", "logit", "normal", "exp(eta + v/2) - exp(2 eta + 2v)(1 - m(eta + 2v))", ("+ 2v)(", "+ v)(")),
    ("m", "logit", "normal", "expit(g(eta)) + m(-v) - exp(-v/2)/2", ("-v)", "v)")),
    ("g", "logit", "normal", "eta + v/2 + log(m(-eta - v)/m(-eta))", ("v/2", "v/3")),
    ("slope", "logit", "normal", "m'(-eta)/(m(eta) m(-eta))", ("m(-eta)", "m(eta)")),
    ("g", "probit", "laplace", "-g(-eta)", ("-g", "g")),
    ("m", "probit", "normal", "(1 + erf(eta/sqrt(2 + 2v)))/2", ("2v", "v")),
    ("m", "probit", "normal", "1 - Phi(-eta sqrt(1/(1 + sd^2)))", ("-eta", "-|eta|")),
    ("g", "probit", "normal", "eta (1 + 0.1*10v)^-0.5", ("0.1", "0.1000000000000000000000000000001")),
    ("g", "probit", "normal", "eta/sqrt(1 + v)", ("eta", "sqrt(eta^2)")),
    ("slope", "probit", "normal", "exp(-log(1 + v)/2)", ("/2", "/2*sign(eta)^2")),
    ("m", "log", "normal", "exp(eta) sqrt(exp(v))", ("sqrt", "")),
    ("g", "log", "two-point", "eta + log(cosh(sigma))", ("cosh", "exp")),
    ("g", "log", "laplace", "eta - log(1 - v/2)", ("1 -", "1 +")),
    ("m", "log", "logistic", "p sqrt(3v)/sin(sqrt(3v))", ("sin", "sinh")),
    ("m", "log", "uniform", "p sinh(sqrt(3v))/sqrt(3v)", ("sinh", "sin")),
    ("g", "logit", "bridge", "pi eta/sqrt(pi^2 + 3v)", ("3v", "2v")),
    ("m", "logit", "uniform", SOFTPLUS, ("12", "6")),
    ("m", "logit", "two-point", "1/2 + (tanh((eta + sd)/2) + tanh((eta - sd)/2))/4", ("- sd", "- v")),
    ("g", "cloglog", "two-point", "cloglog((f(eta + sd) + f(eta - sd))/2)", ("cloglog", "logit")),
    ("m", "cloglog", DISCRETE, "0.75 f(eta - sd/sqrt(3)) + f(eta + sqrt(3v))/4", ("- sd", "+ sd")),
    ("m", "log", MIXTURE, "exp(eta + v/10) cosh(2 sd/sqrt(5))", ("10", "5")),
    ("slope", "logit", "normal", "1 - Var(q)/(m (1 - m))", (" (1 - m)", "")),
    ("slope", "logit", "t(3)", r"\frac{E\{q(1-q)\}}{m(1-m)}", ("{m(1-m)}", "{m}")),
    ("attenuation", "logit", "log-gamma(2)", "icc", ("icc", "Var(q)")),
    ("variance", "cloglog", "laplace", "E[(q - m)^2]", ("- m", "- p")),
    (
        "slope",
        "cloglog",
        "normal",
        "E[(1 - q) log(1 - q)]/(complement log(complement))",
        ("E[(1 - q)", "E[q"),
    ),
    ("Cov(b, q)", "logit", "normal", "v E[q(1 - q)]", ("v", "sigma")),
    ("E[b^2 q]", "cloglog", "normal", "v m + v^2 m''", ("v m + ", "")),
    ("E[b q]", "probit", "normal", "v phi(eta/sqrt(1 + v))/sqrt(1 + v)", (")/sqrt(1 + v)", ")")),
    ("E[b log(1 + exp(eta + b))]", "logit", "normal", "v m", ("m", "p")),
    ("E[e^b q]", "logit", "normal", "exp(v/2) m(eta + v)", ("+ v", "- v")),
    ("variance", "log", "normal", "exp(2 eta + v)(exp(v) - 1)", ("- 1", "+ 1")),
    ("E[(eta + b)^4]", "logit", "uniform", "eta^4 + 6 eta^2 v + 1.8 v^2", ("1.8", "3")),
    ("variance", "logit", "two-point", "(f(eta + sd) - f(eta - sd))^2/4", ("/4", "/2")),
    ("E[q f(eta + 1 + b)]", "logit", "laplace", "(e*m - m(eta + 1))/(e - 1)", ("e*m -", "e*m +")),
    ("Var(b)", "logit", "bridge", "v", ("v", "sd")),
    ("m(inverse)", "cloglog", "normal", "p", ("p", "m")),
    ("inverse(g)", "logit", "normal", "eta", ("eta", "g")),
    ("inverse", "probit", "normal", "eta sqrt(1 + v)", ("eta ", "eta/")),
]


@pytest.mark.parametrize(("quantity", "link", "law", "text", "edit"), IDENTITIES)
def test_an_identity_is_proved_and_its_twin_is_not(quantity, link, law, text, edit):
    verdict = derive.check(quantity, text, link=link, law=law, eta=(-1, 1), sd=1)
    assert (verdict.exact, verdict.agrees_through, verdict.max_error) == (True, None, 0)
    assert np.abs(verdict.error([-1.3, 0.4], sd=[0.3, 1.1])).max() < 1e-11
    assert not proves(link, law, quantity, text.replace(*edit))


@pytest.mark.parametrize(
    ("link", "law"), [("cloglog", "normal"), ("logit", DISCRETE), ("logit", "log-gamma(2)")]
)
def test_symmetry_needs_a_symmetric_link_and_law(link, law):
    assert not proves(link, law, "m", "1 - m(-eta)")


@pytest.mark.parametrize(("link", "law"), [("probit", "normal"), ("logit", "laplace")])
def test_the_recurrence_needs_the_logit_normal_model(link, law):
    assert not proves(link, law, "m", "exp(eta + v/2)(1 - m(eta + v))")


@pytest.mark.parametrize(
    ("link", "law"), [("probit", "uniform"), ("probit", MIXTURE), ("log", "log-gamma(2)")]
)
def test_closed_forms_match_quadrature(link, law):
    verdict = derive.check(
        "m", show(Model(link, law).closed(resolve_quantity("m").definition)), link=link, law=law
    )
    assert verdict.exact
    assert np.abs(verdict.error([-1.3, 0.4], sd=[0.3, 1.1])).max() < 1e-11


def test_integration_by_parts_needs_a_normal_law_and_a_smooth_integrand():
    assert not proves("logit", "laplace", "E[b q]", "v m'")
    assert not proves("logit", "normal", "E[b sign(b)]", "0")
    assert not proves("logit", "normal", "E[b atan(1/b)]", "-v E[1/(1 + b^2)]")


@pytest.mark.parametrize(
    ("integrand", "law"),
    [
        ("b^4", "t(4)"),
        ("exp(b)", "t(9)"),
        ("1/b", "normal"),
        ("exp(exp(b))", "normal"),
        ("log(b)", "uniform"),
        ("exp(b^2)", "laplace"),
    ],
)
def test_an_expectation_that_does_not_exist_is_never_exact(integrand, law):
    mean = f"E[{integrand}]"
    assert doubtful_expectation(Model("logit", law), resolve_quantity(mean).term)
    with suppress(InputError):
        assert not derive.check("m", f"m + {mean} - {mean}", law=law, eta=1, sd=1, through=1).passed


def test_an_identity_that_is_not_real_everywhere_is_not_exact():
    verdict = derive.check("g", "eta + v/2 + log(eta) - log(eta)", link="log")
    assert verdict.exact is False
    assert verdict.problems[0].kind == "undefined"


def test_a_true_formula_without_a_proof_is_undecided():
    verdict = derive.check("g", "(eta + v/2)(sin(v)^2 + cos(v)^2)", link="log", exact=True)
    assert (verdict.exact, verdict.leading_error, verdict.passed) == (None, None, False)
    assert verdict.agrees_through >= 12


def test_a_witness_refutes_what_no_coefficient_does():
    verdict = derive.check("m", "m(eta) + exp(-300/v)")
    assert (verdict.exact, verdict.leading_error) == (False, None)
    assert verdict.max_error == pytest.approx(np.exp(-75), rel=1e-6, abs=0)
