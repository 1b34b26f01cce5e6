"""Expectations, named quantities, parameters, and what programs and papers write for the predictor."""

import subprocess
import sys

import pytest
import sympy

from derive.quantity.definition import read_formula, resolve_quantity
from derive.reading.printer import show
from numeric.errors import InputError

READ_AS = {
    "E[q*(1 - q)]": [r"E\{q(1-q)\}", r"\mathbb{E}\left[q(1-q)\right]", "E_b[q(1-q)]", "𝔼(q (1 − q))"],
    "E[q]": [r"\mathbb E_{b}[q_{ij}]", "E q", r"\operatorname{E}(q)", "E [q]"],
    "E[b*q]": ["E[bq]", "E(b_i q)"],
    "Var(q)": [r"\operatorname{Var}(q)", "var(q)", "Var q", r"\mathrm{Var}_b\{q\}", r"\mathbb{V}[q]"],
    "Cov(b, q)": [r"\operatorname{Cov}(b, q)", "cov(b,q)"],
    "m(eta)*(1 - m(eta))": ["m(1-m)", "m (1 - m)", r"m\{1-m\}", "m(eta)(1 - m)"],
    "m(eta)**2*(1 - m(eta))**2": ["m^2(1-m)^2", "m²(1−m)²", "m^2(eta)(1-m)^{2}"],
    "g'(eta) + icc(eta)": ["g' + icc", "slope + ICC(eta)"],
    "g(inverse(eta))": ["g(inverse)"],
    "E[f''(eta + b)]": ["m''", "m''(eta)"],
    "variance(eta + 1)": ["variance(eta + 1)"],
    "exp(1)*v + exp(eta)": ["E*Var(b) + E^eta", "E var + e^eta"],
}


@pytest.mark.parametrize(("text", "shown"), [(t, x) for x, texts in READ_AS.items() for t in texts])
def test_spellings(text, shown):
    assert show(resolve_quantity(text).term) == show(resolve_quantity(shown).term) == shown


@pytest.mark.parametrize(
    ("text", "where", "shown"),
    [
        ("variance(1 - 2p)/2", None, "v*(1 - 2*p)/2"),
        ("p q + b + m", "q=1-p, b=2, m=eta", "p*(1 - p) + 2 + eta"),
        ("E[u f(eta + u)]", "u=b", "E[b*f(eta + b)]"),
        ("lin.pred + latent_f_var*my.pred", "latent_f_var=v, lin.pred=eta, my.pred=2", "eta + v*2"),
        ("lin.pred <- eta\nres_1_a <- lin.pred + v\n\treturn(res_1_a)", None, "eta + v"),
        ("res <- eta; return(res)", None, "eta"),
        ("g <- (eta\n + v)", None, "eta + v"),
        ("g <- eta +\n v", None, "eta + v"),
        ("(eta.^2).^3", None, "(eta**2)**3"),
        (r"x'\beta/\sqrt{1+v}", r"x'\beta=eta", "eta/sqrt(1 + v)"),
        (r"e^{-\mathbf{x}^\top\boldsymbol{\beta}}", r"eta=x'\beta", "exp(-eta)"),
        (r"f(X\beta + v)", {r"X\beta": "eta"}, "f(eta + v)"),
        (r"E[f(\beta_0 + b + x\beta_1)]", "beta_0+beta_1*x=eta", "E[f(eta + b)]"),
        (r"\beta_1 e^{-\beta_0 - \beta_1 x}", ["eta=beta_0+beta_1*x", "beta_1=2"], "2*exp(-eta)"),
        ("2a - 2c t + v", "a - c t=eta", "2*eta + v"),
    ],
)
def test_formulas_for_g(text, where, shown):
    assert show(read_formula(text, where, resolve_quantity("g")).tree) == shown


@pytest.mark.parametrize(
    ("text", "where", "message"),
    [
        ("eta + b", None, "b is the random effect"),
        ("1 - v p q", None, "q=1-p"),
        ("variance/(m(1-m))", None, r"v for the variance of b, or Var\(q\)"),
        ("variance(eta - 1)", None, "for a product"),
        ("E[var(1 - q)]", None, "for a product"),
        ("E (1 - p)", None, r"exp\(1\)"),
        ("m(1 - p)", None, "product or a function"),
        ("slope (1 + v/4)", None, "product or a function"),
        ("m(1 - icc)", None, "product or a function"),
        ("E[m(eta + b)]", None, "already averaged"),
        ("Var(q)/m(1-m)", None, "a/b c"),
        ("E q(1-q)", None, "inside the function"),
        ("Cov(q)", None, "2 arguments"),
        ("icc = v", None, "left side is icc"),
        ("g <- eta\n  + (1 - 2*p)*v/2", None, "end the statement"),
        ("g = eta\n- v*plogis(eta)", None, "end the statement"),
        ("eta.^2.^3", None, "MATLAB"),
        ("gen g = eta^2^3", None, "Stata"),
        ("=-eta^2", None, "Excel"),
        ("2 beta_0 + beta_1 x", "beta_0+beta_1*x=eta", "outside eta"),
        ("beta_0 - beta_1 x", "beta_0+beta_1*x=eta", "outside eta"),
    ],
)
def test_refusals(text, where, message):
    with pytest.raises(InputError, match=message):
        read_formula(text, where, resolve_quantity("g"))


def test_a_left_side_is_the_quantity():
    assert show(read_formula(r"\mathrm{Var}(q) \approx v", None, resolve_quantity("variance")).tree) == "v"
    assert show(read_formula("E[q(1-q)] = p", None, resolve_quantity("E[q (1-q)]")).tree) == "p"
    with pytest.raises(InputError, match="left side"):
        read_formula("E[q(1-q)] = p", None, resolve_quantity("m"))


def test_parameters_stay_symbols_unless_they_are_given():
    assert resolve_quantity(r"g(\eta + \beta_1) - \gamma g").parameters == ["beta_1", "gamma"]
    assert resolve_quantity("g(eta + beta)", {"beta": 0.7}).label == "g(eta + 0.7)"
    with pytest.raises(InputError, match="Unknown name 'beta'"):
        resolve_quantity("g(eta + beta)", parameters=False)


def test_a_sympy_expression_is_a_quantity():
    assert resolve_quantity(sympy.Function("E")(sympy.Symbol("q") ** 2)).label == "E[q**2]"


@pytest.mark.parametrize("text", ["slop", "M", "E[expt(b)]", "m + O(v)", None, ["m"]])
def test_what_is_no_quantity(text):
    with pytest.raises(InputError):
        resolve_quantity(text)


def test_a_name_needs_no_parser():
    code = (
        "import sys, derive.quantity.definition as d; d.resolve_quantity('icc'); exit('lark' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
