"""Fitting free constants. The expected values are closed forms, or come from a scan with Gauss-Hermite."""

import json
import math

import numpy as np
import pytest
from scipy.special import expit

import derive
from derive.formula.constants import fitted
from derive.formula.region import Region
from derive.formula.surface import Surface
from derive.model import Model
from derive.quantity.definition import read_formula, resolve_quantity
from derive.reading.parser import free_names
from numeric import InputError


def fit(quantity, text, free, where=None, etas=(-6, 6), sds=(0, 2), relative=False, **model):
    """The fit alone, without the slower certificate."""
    formula = read_formula(text, where, free=free_names(free))
    surface = Surface(Model(**model), resolve_quantity(quantity), formula)
    return fitted(surface, Region.of(etas, sds), relative)[1]


def test_the_rounded_formula_is_the_one_certified(cli):
    shown = json.loads(cli("check", "m", "expit(eta/sqrt(1 + a v))", "--free", "a", "--json").stdout)
    assert shown["constants"] == {"a": 0.3643} and "0.3643*v" in shown["parsed"]
    z, weights = np.polynomial.hermite_e.hermegauss(80)
    eta, sd = np.linspace(0, 6, 601)[:, None], np.linspace(0, 2, 21)
    truth = expit(eta[..., None] + sd[:, None] * z) @ weights / weights.sum()
    below, at, above = (
        abs(expit(eta / np.sqrt(1 + a * sd**2)) - truth).max() for a in (0.364, 0.3643, 0.3646)
    )
    assert at < min(below, above) and at <= shown["error_bound"] <= 1.011 * at


def test_an_exact_formula_is_found_and_proved():
    verdict = derive.check("m", "Phi(a eta/sqrt(b + v) + c)", link="probit", free="a, b, c", exact=True)
    assert verdict.passed and "a = 1, b = 1, c = 0 (the best that a search found)" in str(verdict)


def test_the_error_is_levelled_as_chebyshev_says():
    line = fit("m", "a + b eta", ["a", "b"], etas=(0, 1), sds=(0, 0), link="log")
    slope = math.e - 1
    assert line == pytest.approx({"a": (math.e - slope * math.log(slope)) / 2, "b": slope}, abs=1e-3)


@pytest.mark.parametrize(("relative", "least"), [(False, (math.e - 1) / 2), (True, math.tanh(1 / 2))])
def test_rounding_costs_a_five_hundredth_of_the_least_error_at_most(relative, least):
    found = fit("m", "a", "a", etas=(0, 1), sds=(0, 0), relative=relative, link="log")
    error = max(abs(found["a"] - end) / (end if relative else 1) for end in (1, math.e))
    assert error <= 1.002 * least and found["a"] == round(found["a"], 2)


@pytest.mark.parametrize(
    ("half", "best"), [("-1/a", -2), ("1e-7 a", 5e6), ("1e9 a", 5e-10), ("sqrt(a - 1000)", 1000.25)]
)
def test_no_starting_value_is_needed(half, best):
    assert fit("g", f"eta + ({half}) v", "a", link="log") == {"a": best}


def test_a_starting_value_reaches_what_the_search_cannot():
    text = "eta + v sqrt(1 - (a - 12345)^2)"
    with pytest.raises(InputError, match="starting values"):
        fit("g", text, "a", link="log", etas=(0, 0), sds=(1, 2))
    found = fit("g", text, "a", "a=12345.5", link="log", etas=(0, 0), sds=(1, 2))
    assert found["a"] == pytest.approx(12345 + math.sqrt(0.75))


def test_a_removable_singularity_and_a_named_quantity():
    assert fit("g", "eta + (a v)^2/v", "a", link="log", where="a=-1")["a"] == pytest.approx(-(0.5**0.5))
    assert fit("m(2 eta)", "m(a eta)", "a") == {"a": 2}


@pytest.mark.exhaustive
def test_a_probability_that_rounds_to_1_does_not_mislead():
    assert fit("logit(Phi(2 eta))", "logit(Phi(a eta))", "a", etas=(5, 10)) == {"a": 2}


def test_a_definition_may_hold_a_free_constant():
    verdict = derive.check("E[f(eta)]", "Phi(s)", link="probit", where={"s": "a eta", "a": 3}, free=["a"])
    assert (verdict.constants, verdict.exact) == ({"a": 1}, True)


@pytest.mark.parametrize(
    ("quantity", "text", "options", "message"),
    [
        ("m", "a p", {"free": "a,c"}, "c is not in the formula"),
        ("m", "a p", {"free": "a=1"}, "takes names"),
        ("m", "p v", {"free": "v"}, "is a variable"),
        ("m", "a p", {"free": 3}, "must list names"),
        ("m", "a p", {"free": "a", "where": "a=v"}, "must be a number"),
        ("Cov(b, q)", "b v", {"free": "b"}, "stands in the quantity"),
        ("m", "E[f(eta + a b)]", {"free": "a"}, "cannot stand inside"),
        ("m", "m(a eta)", {"free": "a", "law": "t(5)"}, "cannot stand inside"),
    ],
)
def test_refusals(quantity, text, options, message):
    with pytest.raises(InputError, match=message):
        derive.check(quantity, text, **options)
