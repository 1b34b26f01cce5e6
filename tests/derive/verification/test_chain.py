import json
from dataclasses import replace
from unittest.mock import patch

import pytest
import sympy

import derive
from derive.model.laws import resolve_law
from derive.series.engine.terms import Terms
from derive.series.series import Series
from derive.verification import (
    coefficients,
    convergence,
    definitions,
    generated,
    properties,
)
from derive.verification.khb import binary, categories
from derive.verification.sample import ETAS, samples_of
from numeric import ConvergenceError, float64, marginal, reference
from numeric.float64.curve import Curve
from numeric.model.laws import LAWS
from numeric.model.links import LINKS
from numeric.quantities import TABLE
from numeric.testing.subject import Point


def failed(checks):
    return {check.name: check.detail for check in checks if not check.passed}


def sampled(order, names=("m", "g", "slope"), **model):
    series, further = ({name: derive.expand(name, n, **model) for name in names} for n in (order, order + 1))
    return series, samples_of(further, order, ETAS[1:])


def corrupt(monkeypatch, quantity, power, error):
    for method, stride in (("sigma_coefficient", 1), ("coefficient", 2)):

        def corrupted(self, j, published=getattr(Series, method), stride=stride):  # noqa: B008
            return published(self, j) + (error if (self.quantity, stride * j) == (quantity, power) else 0)

        monkeypatch.setattr(Series, method, corrupted)


@pytest.fixture
def few_examples(monkeypatch):
    monkeypatch.setattr(properties, "REFERENCE_EXAMPLES", 1)
    monkeypatch.setattr(properties, "FLOAT64_EXAMPLES", 5)
    monkeypatch.setattr(properties, "HARD_POINTS", properties.HARD_POINTS[:3])
    monkeypatch.setattr(properties.InputRegion, "grid", lambda _: [Point(-25.0, 1e-9, -24.0)])
    monkeypatch.setattr(properties.Findings, "shrink", lambda _: None)


@pytest.mark.exhaustive
def test_the_default_run_passes_and_leaves_no_files(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = cli("verify", "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["passed"], report["order"]) == (0, True, 6)
    names = [check["name"] for check in report["checks"]]
    for name in (
        "0 < g' < 1, strictly",
        "two forms of g' agree",
        "shift recurrence",
        "contrasts",
        "symmetry",
    ):
        assert names.count(name) == 2
    assert "breaks 0 < g' < 1" in names
    assert all(names.count(name) >= 2 and f"{name}, NumPy" in names for name in TABLE)
    assert {*binary.CLAIMS.by_name, *categories.CLAIMS.by_name, *categories.FIGURES} <= set(names)
    assert not list(tmp_path.iterdir())


def test_a_corrupted_coefficient_fails_the_command(cli, monkeypatch, few_examples):
    corrupt(monkeypatch, "g", 4, derive.p / 1000)
    result = cli("verify", "--order", 3, "--law", "two-point")
    assert result.exit_code == 1
    assert "the factor of v^2 disagrees" in result.stdout
    assert "order 2 errs like v^2.000, expected 3" in result.stdout
    assert "FAILED" in result.stdout


@pytest.mark.parametrize("quantity", TABLE)
@pytest.mark.parametrize(("power", "named"), [(0, "v^0"), (5, "sigma^5"), (24, "v^12")])
def test_a_slip_in_the_sixtieth_digit_is_found_at_its_term(monkeypatch, quantity, power, named):
    corrupt(monkeypatch, quantity, power, sympy.Rational(1, 10**60))
    assert f"factor of {named} " in failed(coefficients.checks(*sampled(12, [quantity])))[quantity]


def test_a_wrong_moment_is_consistent_with_itself_but_not_with_quadrature():
    normal = resolve_law("normal")
    law = replace(normal, raw_moment=lambda j: normal.raw_moment(j) + sympy.Rational(j == 6, 10**6))
    series, samples = sampled(3, law=law)
    assert not failed(coefficients.checks(series, samples))
    assert set(failed(convergence.checks(series, samples))) == {"m", "g", "slope"}


@pytest.mark.parametrize("quantity", TABLE)
@pytest.mark.parametrize(
    # Under a skewed law the next term is only a factor of sigma away, and hides more.
    ("link", "law", "parts"),
    [("logit", "normal", 10**6), ("probit", "discrete(-1:0.75, 3:0.25)", 10**3)],
)
def test_a_term_that_is_wrong_in_every_form_is_found(monkeypatch, quantity, link, law, parts):
    term = Terms.term

    def wrong(self, power):
        right = term(self, power)
        slip = (self.quantity.name, power) == (quantity, 6)
        return right * (parts + slip) / parts

    monkeypatch.setattr(Terms, "term", wrong)
    # A law of its own keeps the corrupted terms out of every cache that other tests read.
    series, samples = sampled(3, {"m", quantity}, link=link, law=replace(resolve_law(law)))
    assert set(failed(coefficients.checks(series, samples))) == {quantity}
    assert set(failed(convergence.checks(series, samples))) == {quantity}


def test_a_link_with_a_function_that_terms_lack():
    link = sympy.asin(sympy.tanh(derive.eta)) / sympy.pi + sympy.S.Half
    assert [check.passed for check in coefficients.checks(*sampled(2, TABLE, link=link))] == [True] * len(
        TABLE
    )


@pytest.mark.parametrize(("modules", "name"), [("numpy", "g, NumPy"), ("mpmath", "g, SymPy and mpmath")])
def test_a_wrong_generated_function_is_found(modules, name):
    series, samples = sampled(2)
    lambdify = series["g"].lambdify

    def wrong(kind="numpy"):
        return lambda *x, **options: lambdify(kind)(*x, **options) + 1e-12 * (kind == modules)

    series["g"].lambdify = wrong
    assert name in failed(generated.checks(series, samples))


def plant(monkeypatch, quantity, fault):
    """Put `fault(value)` in place of one float64 quantity."""
    right = float64.evaluate

    def wrong(name, *point, **model):
        return fault(right(name, *point, **model)) if name == quantity else right(name, *point, **model)

    monkeypatch.setattr(float64, "evaluate", wrong)


INTEGRATED = {}


def float64_failures(law="normal"):
    """No fault planted in the float64 functions touches the quadratures of the definitions: do them once."""
    integrated = definitions.Integrated

    def once(model, eta, sd, start):
        return INTEGRATED.setdefault((law, eta, sd), integrated(model, eta, sd, start))

    with patch.object(definitions, "Integrated", once):
        paths = properties.Paths(LINKS["logit"], LAWS[law])
    return failed(paths.float64_checks())


@pytest.mark.parametrize("quantity", TABLE)
def test_a_float64_function_that_is_off_in_the_eleventh_digit(monkeypatch, few_examples, quantity):
    plant(monkeypatch, quantity, lambda value: value * (1 - 1e-11))
    found = float64_failures()
    assert {"equals its definition", "equals the reference"} <= set(found)
    also = {"m": "shift recurrence", "g": "contrasts", "inverse": "inverse round trip"}
    assert also.get(quantity, "equals its definition") in found


def test_a_slope_and_an_attenuation_that_err_together(monkeypatch, few_examples):
    plant(monkeypatch, "slope", lambda value: value - 1e-11)
    plant(monkeypatch, "attenuation", lambda value: value + 1e-11)
    assert "two forms of g' agree" in float64_failures()


def test_a_slope_and_a_close_contrast_that_err_together(monkeypatch, few_examples):
    plant(monkeypatch, "slope", lambda value: value * 0.9999)
    right = marginal.marginal_contrast
    monkeypatch.setattr(marginal, "marginal_contrast", lambda *x, **model: right(*x, **model) * 0.9999)
    assert "central difference" in float64_failures()["g' is the slope of g"]


def test_a_wrong_formula_that_float64_and_the_reference_share(monkeypatch, few_examples):
    monkeypatch.setitem(vars(TABLE["icc"]), "formula", lambda unit, scatter: scatter / (1 - unit / 2))
    paths = properties.Paths(LINKS["logit"], LAWS["two-point"])
    for checks in (paths.reference_checks, paths.float64_checks):
        assert "icc(eta)" in failed(checks())["equals its definition"]


def test_float64_functions_that_leave_their_work_to_the_reference(monkeypatch, few_examples):
    right = Curve._estimates

    def doubtful(*arguments):
        found = right(*arguments)
        found.doubtful[:] = True
        return found

    monkeypatch.setattr(Curve, "_estimates", doubtful)
    monkeypatch.setattr(properties, "_ORDINARY", [])
    monkeypatch.setattr(properties, "FLOAT64_EXAMPLES", 1)
    assert set(float64_failures(law="two-point")) == {"computed without the reference"}


def test_an_attenuation_lost_to_rounding_breaks_the_strict_bound(monkeypatch, few_examples):
    plant(monkeypatch, "attenuation", lambda value: 1 - (1 - value))
    assert "0 < g' < 1, strictly" in float64_failures()


def test_a_slope_that_is_outside_its_bounds_everywhere_shows_nothing_about_truncation(monkeypatch):
    monkeypatch.setattr(Series, "lambdify", lambda _: lambda eta, sd: 7.0)
    assert failed(properties.truncation_checks(derive.expand("slope", 2)))


def test_a_reference_that_does_not_converge_fails_the_run(monkeypatch):
    def give_up(*arguments, **options):
        raise ConvergenceError("no digits")

    monkeypatch.setattr(reference.functions, "confirmed", give_up)
    report = derive.verify(1, link="log")
    assert not report
    assert "no digits" in str(report)


@pytest.mark.parametrize(
    ("order", "link", "law", "shown", "absent"),
    [
        (0, "logit", "two-point", "order 0 errs like v^1.000", "shift recurrence"),
        (3, "probit", "two-point", "icc          order 3 errs like v^4.000", "KHB"),
        (2, "log", "normal", "g            order 2 has no error that quadrature can see", "breaks"),
        (2, "cloglog", "discrete(-1:0.75, 3:0.25)", "expected 2.5", "symmetry"),
        (1, "log", "discrete(0:0.999999, 1:0.000001)", "expected 1.5", "symmetry"),
        (None, "logit", "bridge", "no series", "Coefficients"),
    ],
)
def test_other_links_and_laws(few_examples, order, link, law, shown, absent):
    report = derive.verify(order, link=link, law=law)
    assert report, report
    assert shown in str(report)
    assert absent not in str(report)


def test_orders_beyond_the_references_digits_are_not_claimed(monkeypatch):
    monkeypatch.setattr(reference, "MAX_DIGITS", 80)
    for link in ("log", "probit"):
        checks = list(convergence.checks(*sampled(20, link=link)))
        assert not failed(checks)
        assert "more digits than the reference has" in checks[0].detail


def test_past_its_last_moment_students_t_errs_like_sigma_to_its_degrees_of_freedom():
    series = {name: derive.expand(name, 1, law="t(3)") for name in ("m", "g", "slope")}
    for check in convergence.checks(series, samples_of(series, 1, ETAS[1:])):
        assert check.passed
        assert "errs like v^1.500, expected 1.5" in check.detail


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--order", -1], "whole number"),
        (["--order", 10**6], "whole number"),
        (["--link", "logistic"], "Unknown link"),
        (["--law", "symbolic"], "Moments alone"),
        (["--law", "t(5)", "--order", 3], "stops at order 2"),
        (["--law", "t(5)", "--link", "log"], "infinite"),
    ],
)
def test_bad_input(cli, arguments, message):
    result = cli("verify", *arguments)
    assert result.exit_code == 2
    assert message in result.stderr
