"""Claims about a whole range. The largest errors were found by two independent quadrature rules."""

import json
import math

import numpy as np
import pytest
from scipy.special import log_expit, logsumexp

import derive
from derive.formula.claims import rounded
from derive.formula.ranking import APPROXIMATIONS, FITTED_G

SCALED = "expit(eta/sqrt(1 + v (16 sqrt(3)/(15 pi))^2))"


def test_within_holds_by_a_bound_and_fails_by_a_witness():
    held, failed = (derive.check("m", SCALED, within=limit, eta=(0, 6)) for limit in (0.010495, 0.010494))
    assert held.passed and 0.01049447 <= held.error_bound <= 0.010495
    assert failed.claims[0].holds is False and 0.01049447 <= failed.error_bound <= 0.0106


def test_a_kink_between_the_points_of_a_grid():
    verdict = derive.check("m", "clip(0.5 + eta/(4 sqrt(1 + v/2)), 0, 1)", within=0.119)
    assert verdict.claims[0].holds is False
    assert verdict.max_error == pytest.approx(1 / (1 + math.e**2), rel=1e-5)


def test_a_spike_between_the_points_of_a_grid():
    verdict = derive.check("m", "m(eta) + 0.3 exp(-1e6 (eta - 1.01)^2)", within=1e-9)
    assert (verdict.claims[0].holds, verdict.exact) == (False, False)
    assert verdict.max_error == pytest.approx(0.3) and 0.3 <= verdict.error_bound < 0.304


def test_certify_makes_no_claim(cli):
    result = cli("check", "g", "eta + v(1 - 2p)/2", "--certify", "--eta", 0, 6, "--json")
    shown = json.loads(result.stdout)
    assert (result.exit_code, shown["claims"]) == (0, [])
    assert 0.7689958 <= shown["error_bound"] <= 1.01 * 0.7689958


def test_zero_is_close_in_the_tail_but_not_relatively():
    tail = {"eta": (-21, -20), "sd": (0, 0.5), "within": 1e-6}
    assert derive.check("m", "0", **tail).passed
    verdict = derive.check("m", "0", relative=True, **tail)
    assert verdict.claims[0].holds is False and verdict.max_error == pytest.approx(1)


def test_a_relative_error_is_right_to_the_digits_printed():
    """Under the log link, m = exp(eta + v/2)."""
    verdict = derive.check(
        "m", "exp(eta) (1 + v (1 - v))", link="log", eta=(0, 1), sd=(0, 0.7), relative=True
    )
    v = (5 - math.sqrt(21)) / 2  # where (1 + v - v²) exp(-v/2) peaks
    assert verdict.max_error == pytest.approx((1 + v - v * v) * math.exp(-v / 2) - 1, rel=1e-9)


def test_the_log_odds_of_a_rare_outcome():
    """To first order, g falls short of eta + v/2 by exp(eta + v/2) (exp(v) - 1)."""
    verdict = derive.check("g", "eta + v/2", eta=(-30, -12), sd=(0, 1), certify=True)
    assert 0.999 < verdict.error_bound / (math.exp(-11.5) * math.expm1(1)) < 1.01


def test_inequalities():
    assert derive.check("m", "exp(eta + v/2)", upper_bound=True).passed
    assert derive.check("m", "exp(eta + v/2)", lower_bound=True).claims[0].holds is False
    assert derive.check("slope", "1 - v/4", lower_bound=True, eta=(1, 1.5), sd=(0, 0.5)).passed
    assert derive.check("slope", "1 - v/8", lower_bound=True).claims[0].holds is False


def test_a_witness_never_lies_outside_a_range_of_the_variance():
    verdict = derive.check("m", "m(eta) + 2 - v", upper_bound=True, var=(1, 2))
    assert verdict.claims[0].holds is not False


@pytest.mark.parametrize("text", ["eta/(1 - v/3)", "eta/sigma", "eta + sqrt(eta)"])
def test_no_limit_holds_at_a_pole_or_where_a_formula_is_not_real(text):
    verdict = derive.check("g", text, link="probit", within=1e6)
    assert (verdict.claims[0].holds, verdict.error_bound) == (False, None)


def test_a_printed_bound_is_rounded_up():
    assert (rounded(0.010001), rounded(0.25)) == ("0.01001", "0.25")


@pytest.mark.parametrize("formula", [each.formula for each in APPROXIMATIONS])
def test_each_ranked_formula_is_symmetric(formula):
    def at(eta):
        return derive.evaluate(f"1 * ({formula})", eta, sd="1.3")

    assert float(at("0.7") + at("-0.7")) == pytest.approx(1, abs=1e-12)


def test_the_fitted_formula_for_g_against_the_trapezoid_rule():
    verdict = derive.check("g", FITTED_G)
    eta, sd, z = np.linspace(-30, 30, 61)[:, None], np.linspace(0, 4, 9), np.linspace(-12, 12, 241)
    above, below = (logsumexp(log_expit(x[..., None] + sd[:, None] * z) - z**2 / 2, -1) for x in (eta, -eta))
    assert 0.006 < abs(verdict.value(eta, sd=sd) - (above - below)).max() < 0.007
    assert verdict.agrees_through == 0
    assert verdict.value([-1e3, 1e3], var=6).tolist() == [-997, 997]


@pytest.mark.parametrize("claim", [{"within": 0.1}, {"upper_bound": True, "certify": True}])
def test_an_exact_formula_with_a_narrow_gap_has_no_bound(claim):
    gap, whole = (derive.check("m", f"m + 0*sqrt((eta - 0.123)^2 {sign} 1e-9)", **claim) for sign in "-+")
    assert (gap.passed, gap.error_bound) == (False, None)
    assert (whole.passed, whole.error_bound) == (True, 0)


def test_the_double_beside_a_range_of_one_point_is_no_witness():
    # The root is 0 at v = 2, but the double nearest to sqrt(2) is too large. At v = 4 it is not real.
    edge, beyond = (derive.check("m", "p + sqrt(2 - v)", var=(x, x), within=0.5) for x in (2, 4))
    assert edge.claims[0].holds is not False and beyond.claims[0].holds is False
