"""The series as sigma grows and in the tails: known terms, and their rate against the reference."""

import functools
import json
import math
import pickle

import numpy as np
import pytest
import sympy
from click.testing import CliRunner
from sympy import exp, pi

import derive
import numeric
from derive import eta, v
from derive.cli.commands.series import command
from derive.quantity.names import NAMED
from numeric.errors import InputError
from tests.derive.export.running import values_of

BOUNDED = ("logit", "probit", "cloglog")


in_mpmath = functools.lru_cache(maxsize=1)(lambda series: series.lambdify("mpmath"))


def error(series, x, sd):
    truth = numeric.reference.value(series.quantity, x, sd=sd, link=series.link.name, law=series.law.label)
    return float(in_mpmath(series)(x, sd=sd, digits=25) - truth)


def test_large_sigma_has_the_moments_of_the_logistic_law():
    z, series = sympy.Symbol("z", real=True), derive.expand("m", 2, limit="sd=inf")
    cdf = sympy.erfc(-z / sympy.sqrt(2)) / 2
    for k, moment in enumerate([1, pi**2 / 3, 7 * pi**4 / 15]):
        known = (moment / math.factorial(2 * k) * cdf.diff(z, 2 * k)).subs(z, eta / sympy.sqrt(v))
        assert sympy.simplify(series.coefficient(k) - known) == 0
    slope = derive.expand("slope", 1, limit="sd=inf").sigma_coefficient(1).subs(eta, 0)
    assert sympy.simplify(slope - 4 / sympy.sqrt(2 * pi)) == 0


def test_rare_outcomes_have_the_known_terms():
    m, g = (derive.expand(name, 6, limit="eta=-inf") for name in "mg")
    assert [m.coefficient(k) for k in range(1, 7)] == [-((-1) ** k) * exp(k * k * v / 2) for k in range(1, 7)]
    assert g.coefficient(0) == eta + v / 2
    assert sympy.expand(g.coefficient(1) + exp(v / 2) * (exp(v) - 1)) == 0


def test_partial_sums_of_a_rare_outcome_alternate_about_the_mean():
    errors = [error(derive.expand("m", n, limit="eta=-inf"), -3, 1) for n in range(1, 5)]
    assert np.sign(errors).tolist() == [1, -1, 1, -1]


@pytest.mark.parametrize("link", BOUNDED)
@pytest.mark.parametrize("name", NAMED)
def test_the_error_falls_as_the_first_power_of_sigma_left_out(name, link):
    series = derive.expand(name, 2, link=link, limit="sd=inf")
    is_even = link != "cloglog" and name in ("m", "complement", "g")
    errors = [error(series, 0.3 if name == "inverse" else 0.3 * sd, sd) for sd in (200, 400)]
    assert math.log2(errors[0] / errors[1]) == pytest.approx(5 + is_even, abs=0.05)
    assert ("O(v^(-3))" if is_even else "O(sigma^(-5))") in series.text()


@pytest.mark.parametrize(
    ("names", "link", "law", "sign"),
    [
        (NAMED, "logit", "normal", -1),
        (NAMED, "cloglog", "normal", -1),
        (["m", "g", "icc", "inverse"], "logit", "normal", 1),
        (["g", "variance"], "logit", "log-gamma(3)", 1),
        (["g"], "cloglog", "logistic", -1),
        (["slope"], "logit", "laplace", -1),
        (["inverse"], "logit", "two-point", 1),
    ],
)
def test_the_error_falls_as_the_first_exponential_left_out(names, link, law, sign):
    for name in names:
        series = derive.expand(name, 3, link=link, law=law, limit="eta=inf" if sign > 0 else "eta=-inf")
        near, far = (error(series, sign * x, 0.2) for x in (7, 8))
        assert math.log(near / far) == pytest.approx(4, abs=0.05), name


@pytest.mark.parametrize(
    ("name", "order", "link", "limit", "x", "sd"),
    [
        ("g", 30, "logit", "sd=inf", 9, 30),
        ("m", 12, "cloglog", "sd=inf", -40, 100),
        ("inverse", 30, "logit", "eta=-inf", -3, 0.1),
    ],
)
def test_a_high_order_reaches_the_digits_of_the_reference(name, order, link, limit, x, sd):
    assert abs(error(derive.expand(name, order, link=link, limit=limit), x, sd)) < 1e-22


SPREAD_POINTS = [(x, variance) for x in (-800, -20, -0.4, 0, 3, 12) for variance in (900, 1e6)]
TAIL_POINTS = [(-800, 400), (-700, 0.1), (-30, 4), (-6, 1e-9), (-6, 0), (-3, 0.05)]
EXPORTED = {
    "sd=inf": (
        SPREAD_POINTS,
        [(x, link, "normal") for x in ("m", "g", "icc", "inverse") for link in BOUNDED],
    ),
    "eta=-inf": (
        TAIL_POINTS,
        [("attenuation", "logit", "normal"), ("g", "cloglog", "normal"), ("m", "probit", "normal")],
    ),
}


@pytest.mark.parametrize("language", ["python", "r", "c", "js"])
@pytest.mark.parametrize("limit", EXPORTED)
@pytest.mark.exhaustive
def test_exported_code_and_lambdify_compute_the_series(limit, language, tmp_path):
    points, cases = EXPORTED[limit]
    cases = cases if language == "c" else cases[-1:]
    series = {
        f"f{i}": derive.expand(x, 2, link=link, law=law, limit=limit)
        for i, (x, link, law) in enumerate(cases)
    }
    codes = {name: one.code(language, name) for name, one in series.items()}
    for name, found in values_of(codes, language, points, tmp_path).items():
        precise = series[name].lambdify("mpmath")
        exact = pytest.approx([float(precise(x, var=variance)) for x, variance in points], rel=1e-11, abs=0)
        assert found == exact, series[name]
        assert series[name].lambdify()(np.array(points)[:, 0], var=np.array(points)[:, 1]) == exact


def test_the_measured_range_is_where_the_error_crosses_the_tolerance():
    large, rare = (derive.expand("g", 2, limit=limit) for limit in ("sd=inf", "eta=-inf"))
    sd, x = large.usable_sd(1e-4), rare.usable_eta(1e-4, sd=1)
    assert large.max_error(sd=sd) < 1e-4 < large.max_error(sd=0.98 * sd)
    assert abs(error(rare, x, 1)) < 1e-4 < abs(error(rare, x + 0.1, 1))


def test_past_the_last_finite_moment_there_is_no_value():
    series = derive.expand("m", 2, law="logistic", limit="eta=-inf")
    assert np.isnan(series.lambdify()(-9, sd=[0, 0.9, 0.91, 2])).tolist() == [False, False, True, True]
    assert series.lambdify("mpmath")(-9, sd=0) == pytest.approx(math.exp(-9) - math.exp(-18))


def test_a_closed_form_stands_in_for_a_series():
    assert derive.expand("g", 3, link="probit", limit="eta=-inf").text() == "g = eta/sqrt(v + 1)"
    assert derive.expand("g", 3, link="log", limit="sd=inf").expr == eta + v / 2
    assert abs(error(derive.expand("variance", 1, link="log", limit="sd=inf"), 0.5, 1)) < 1e-20


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("m", {"link": "cloglog", "limit": "eta=inf"}, "cloglog link is not a power series"),
        ("icc", {"link": "probit", "limit": "eta=-inf"}, "probit link is not a power series"),
        ("m", {"law": "t(5)", "limit": "eta=-inf"}, r"infinite under t\(5\)"),
        ("m", {"law": "laplace", "limit": "sd=inf"}, "law must be normal"),
        ("E[q^3]", {"limit": "sd=inf"}, "only for m, complement"),
        ("g", {"link": "cloglog", "limit": "sd=inf"}, "at most 6"),
        ("m", {"limit": "sd=3"}, "Unknown limit"),
    ],
)
def test_what_has_no_series_is_refused_by_name(name, options, message):
    with pytest.raises(InputError, match=message):
        derive.expand(name, 7, **options)


def test_the_command_reports_the_terms_the_range_and_a_point():
    arguments = ["m", "--limit", "eta=-inf", "--order", "2", "--eta", "-4", "--sd", "1", "--json"]
    found = json.loads(CliRunner().invoke(command, arguments).output)
    assert found["limit"] == "eta=-inf"
    assert [sympy.sympify(x, {"v": v}) for x in found["coefficients"]] == [0, exp(v / 2), -exp(2 * v)]
    assert found["point"]["value"] == pytest.approx(math.exp(-3.5) - math.exp(-6))
    assert [row["sd"] for row in found["usable_eta"]] == [0.5, 1, 2] * 2


def test_it_pickles_and_refuses_the_tools_for_small_v():
    series = derive.expand("m", 2, limit="sd=inf")
    assert pickle.loads(pickle.dumps(series)).text() == series.text()
    for tool in (series.pade, series.enclosure):
        with pytest.raises(InputError, match="small v"):
            tool(0, sd=9)
