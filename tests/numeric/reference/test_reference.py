import csv
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from fractions import Fraction
from operator import itemgetter
from pathlib import Path

import mpmath
import pytest

from numeric import ConvergenceError, Discrete, InputError, Link, LogGamma, reference
from numeric.model import Model
from numeric.model.links import LINKS
from numeric.quantities import TABLE
from numeric.reference.curves import PreciseCurve
from numeric.reference.precision import confirmed, mp

ROWS = list(csv.DictReader((Path(__file__).parents[1] / "values.csv").read_text().splitlines()))
fine = mpmath.MPContext()
fine.dps = 1100


def agree(actual, expected, digits):
    assert abs(fine.convert(actual) - expected) <= abs(fine.convert(expected)) / fine.mpf(10) ** digits


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row['eta']},{row['sd']}")
def test_table(row):
    for name, value in reference.evaluate(float(row["eta"]), sd=float(row["sd"]), digits=36).items():
        agree(value, fine.mpf(row[name]), 35)


@pytest.mark.parametrize(("var", "digits"), [("0.01", 1000), (3, 200), (5, 200), (10**4, 300), (10**8, 50)])
def test_mean_at_minus_v(var, digits):
    agree(
        reference.marginal_mean(-Fraction(var), var=var, digits=digits),
        fine.exp(-fine.mpf(var) / 2) / 2,
        digits,
    )


@pytest.mark.parametrize(("eta", "var"), [(1, 3), (-7, 5), (-40, 9), (-(10**4), 10**8), (90, 400)])
def test_the_two_quadratures_agree(eta, var):
    curve = PreciseCurve(Model(), Fraction(var))
    picked = itemgetter(0, 2, 3, 4)
    general = confirmed(lambda bits: picked(curve.point(Fraction(eta), bits, {"predictor", "gap"})), 20)
    for ours, theirs in zip(reference.evaluate(eta, var=var, digits=20).values(), general, strict=True):
        agree(ours, theirs, 20)


@pytest.mark.parametrize(
    ("link", "law", "slope"),
    [("probit", "normal", 1 / fine.sqrt(3)), ("logit", "bridge", 1 / fine.sqrt(1 + 6 / fine.pi**2))],
)
def test_straight_lines(link, law, slope):
    curve = PreciseCurve(Model(link, law), Fraction(2))
    g, attenuation = confirmed(lambda bits: curve.point(Fraction(-30), bits, {"predictor", "gap"})[2:5:2], 25)
    agree(g, -30 * slope, 25)
    agree(attenuation, 1 - slope, 25)
    agree(reference.marginal_predictor(-30, var=2, link=link, law=law, digits=500), -30 * slope, 500)


@pytest.mark.parametrize(("eta", "var"), [(0, 1), (-30, "1e-20"), (200, 9), (3, 10**4)])
def test_the_probit_variance_by_two_methods(eta, var):
    curve = PreciseCurve(Model("probit"), Fraction(var))
    general = confirmed(lambda bits: [TABLE["icc"].of(curve.point(Fraction(eta), bits, {"scatter"}))], 16)
    agree(reference.icc(eta, var=var, link="probit", digits=16), general[0], 16)


def test_gamma_frailty():
    # log G has mean 1 - γ and variance π²/6 - 1 at shape 2.
    eta, var = 4 - fine.euler - fine.log(2), fine.pi**2 / 6 - 1
    m = reference.marginal_mean(eta, var=var, link="cloglog", law=LogGamma(2), digits=40)
    agree(m, 1 - (1 + fine.exp(3) / 2) ** -2, 40)


@pytest.mark.parametrize(("sd", "law"), [(1, "normal"), (3, "normal"), (1, "uniform"), (200, "two-point")])
def test_differences_keep_their_digits(sd, law):
    model, tiny = {"sd": sd, "law": law, "digits": 20}, Fraction(1, 10**300)
    agree(
        reference.marginal_predictor(tiny, **model),
        fine.convert(reference.marginal_slope(0, **model)) * tiny,
        19,
    )
    for step in (tiny, Fraction(1, 10**12)):
        contrast = reference.marginal_contrast(2 - step, 2 + step, **model)
        agree(contrast, fine.convert(reference.marginal_slope(2, **model)) * 2 * step, 19)


def test_tiny_attenuation():
    agree(reference.attenuation(0, sd="1e-200"), fine.mpf("2.5e-401"), 30)
    agree(
        reference.attenuation(1, sd="1e-30", link="cloglog", law="laplace", digits=15),
        fine.e / 2 / 10**60,
        15,
    )
    agree(
        reference.attenuation(-1000, sd=1, law="two-point"),
        fine.exp(-1000) * fine.sinh(1) * fine.tanh(1),
        30,
    )


@pytest.mark.parametrize(
    ("g", "model"),
    [
        (-(10**4), {"sd": 10**4}),
        (5, {"sd": 10**4}),
        (Fraction(1, 10**300), {"sd": 3}),
        (2, {"sd": 1, "link": "cloglog", "law": "uniform"}),
        (-1, {"sd": 400, "link": "cloglog", "law": Discrete([-1, 3], [0.75, 0.25]).standardised()}),
        (0, {"law": Discrete([0, 3], [0.25, 0.75])}),
    ],
)
def test_inverse(g, model):
    back = reference.marginal_predictor(
        reference.conditional_predictor(g, **model, digits=20), **model, digits=20
    )
    assert abs(fine.convert(back) - g) < 1e-18 * fine.convert(abs(g) or 1)


def test_exact_zeros():
    assert reference.marginal_predictor(0, sd=2) == reference.attenuation(3, sd=0) == 0
    assert reference.marginal_predictor(-1, var=2, link="log") == reference.marginal_contrast(1, 1, sd=1) == 0
    assert reference.marginal_predictor(-1, law=Discrete([0, 2], [0.5, 0.5])) == 0


def test_numbers_are_taken_exactly():
    agree(reference.marginal_predictor("0.1", sd=0, digits=40), fine.mpf(1) / 10, 40)
    assert reference.marginal_predictor(0.1, sd=0, digits=40) == mpmath.mpf(0.1)


def test_threads_and_the_callers_precision():
    def mean(digits):
        return reference.marginal_mean(-2, var=2, digits=digits)

    with mpmath.workdps(5), ThreadPoolExecutor(4) as pool:
        for digits, value in zip(range(10, 130, 10), pool.map(mean, range(10, 130, 10)), strict=True):
            agree(value, fine.exp(-1) / 2, digits)
        assert mpmath.mp.dps == 5


def test_a_value_that_does_not_settle_is_refused():
    with pytest.raises(ConvergenceError):
        confirmed(lambda bits: [1 + mp.one / bits], 10)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"sd": 1, "var": 1}, "not both"),
        ({}, "spread"),
        ({"sd": -1}, "0 or more"),
        ({"sd": float("nan")}, "finite"),
        ({"sd": "1e999999999"}, "exponent"),
        ({"sd": 1e7}, "at most"),
        ({"sd": 1, "digits": 1001}, "digits"),
        ({"sd": 1, "law": "discrete(0:1)"}, "own spread"),
        ({"sd": 1, "law": "t(5)", "link": "log"}, "infinite mean"),
        ({"sd": 1, "link": Link(abs, abs, abs)}, "mp_inverse"),
    ],
)
def test_bad_input(arguments, cause):
    with pytest.raises(InputError, match=cause):
        reference.marginal_mean(0, **arguments)


def test_eval(cli):
    shown = json.loads(cli("eval", "--eta", -1.5, "--var", 25, "--digits", 15, "--json").stdout)
    assert list(shown) == ["m", "g", "slope", "attenuation"]
    assert shown["m"] == "0.388769536233938"
    refused = cli("eval", "--eta", "nan", "--sd", 1)
    assert refused.exit_code == 2
    assert "eta must be" in refused.stderr


@pytest.mark.exhaustive
def test_a_users_link_that_cancels_in_its_tails():
    probit = replace(LINKS["probit"], tails=None, mp_inverse=lambda mp, x: (1 + mp.erf(x / mp.sqrt(2))) / 2)
    for eta in (-20, 20):
        agree(reference.marginal_predictor(eta, var=3, link=probit, digits=12), eta // 2, 12)


def test_g_in_the_gap_between_two_points():
    agree(reference.marginal_predictor(8, sd=3000, law="two-point"), 4 * fine.exp(-3000) * fine.sinh(8), 30)
    g = reference.marginal_predictor(1, sd=356, link="probit", law="two-point")
    agree(g, (fine.ncdf(-355) - fine.ncdf(-357)) / 2 / fine.npdf(0), 30)


def test_contrast_where_the_tail_falls_by_many_orders():
    model = {"sd": 1, "link": "cloglog", "law": "two-point"}
    ends = [fine.log(fine.exp(fine.mpf(eta) - 1) + fine.log(2)) for eta in (30, "30.01")]
    agree(reference.marginal_contrast(30, "30.01", **model), ends[1] - ends[0], 30)


def test_attenuation_behind_thousands_of_digits_of_cancellation():
    value = reference.attenuation(10**4, sd=1, link="cloglog", law="two-point", digits=10)
    agree(value, fine.log(2) * fine.exp(-9999), 10)


def test_panels_at_high_precision():
    # With b uniform on ±1, m is half the rise of log(1 + exp(x)) from eta - 1 to eta + 1.
    m = reference.marginal_mean(3, var="1/3", law="uniform", digits=400)
    agree(m, fine.log((1 + fine.exp(4)) / (1 + fine.exp(2))) / 2, 400)


def test_an_exponential_tail_of_a_users_link_is_not_taken_for_flat():
    logit = replace(
        LINKS["logit"],
        tails=None,
        mp_inverse=lambda mp, x: 1 / (1 + mp.exp(-x)),
        mp_derivative=lambda mp, x: 1 / (2 + 2 * mp.cosh(x)),
    )
    agree(reference.marginal_predictor(-100_010, sd=1, link=logit, digits=8), -100_009.5, 8)
    # Under the log link, a Laplace law adds -log(1 - v/2) to eta.
    agree(reference.value("dg_dv", -1e6, var="1/2", link="log", law="laplace", digits=8), fine.mpf(2) / 3, 8)
