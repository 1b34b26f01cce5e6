"""Enclosures against closed forms and against the reference, which shares no method with them."""

import json

import mpmath
import pytest

import derive
from numeric import reference
from numeric.errors import InputError

mp = mpmath.mp.clone()
mp.dps = 60


def assert_encloses(pair, truth, digits):
    low, high = map(mp.mpf, pair)
    slack = abs(truth) * mp.mpf(10) ** -(digits + 8)
    assert low - slack <= truth <= high + slack
    assert high - low <= abs(truth) * mp.mpf(10) ** -digits


@pytest.mark.parametrize(
    ("name", "eta", "sd", "link", "law"),
    [
        ("g", -3, 2, "logit", "normal"),
        ("inverse", 2, 1, "logit", "normal"),
        ("attenuation", -700, 1, "logit", "normal"),
        ("icc", 1, "1e-20", "logit", "normal"),
        ("g", 10**12, 10**6, "logit", "normal"),
        ("slope", 40, 1, "cloglog", "normal"),
        ("complement", 50, 3, "probit", "laplace"),
        ("variance", 1, 2, "logit", "uniform"),
        ("m", -9, 2, "logit", "t(3)"),
        ("g", 1, 1, "cloglog", "log-gamma(2)"),
        ("g", 1, 1, "probit", "bridge"),
        ("m", 1, 5, "probit", "logistic"),
    ],
)
def test_named_quantities(name, eta, sd, link, law):
    options = {"sd": sd, "link": link, "law": law}
    truth = mp.mpf(reference.value(name, eta, digits=26, **options))
    assert_encloses(derive.enclose(name, eta, digits=16, **options), truth, 16)


@pytest.mark.parametrize(
    ("formula", "truth"),
    [
        ("E[exp(3 b)]", mp.exp(18)),
        ("E[1/q]", 1 + mp.e),
        ("E[2^b]", mp.exp(2 * mp.log(2) ** 2)),
        ("E[abs(eta + b)]", 4 * mp.npdf(0.5) + 2 * mp.ncdf(0.5) - 1),
        ("E[cos(b)]", mp.exp(-2)),
        ("E[exp(b^2/10)]", mp.sqrt(5)),
        ("E[exp(-1e8 (b - 1)^2)]", mp.exp(-mp.mpf(10**8) / (1 + 8 * 10**8)) / mp.sqrt(1 + 8 * 10**8)),
    ],
)
def test_unbounded_kinked_and_spiked_integrands(formula, truth):
    assert_encloses(derive.enclose(formula, 1, sd=2), truth, 30)


def test_a_law_with_its_own_spread_is_taken_as_given():
    truth = (3 / (1 + mp.exp(1)) + 1 / (1 + mp.exp(-5))) / 4
    assert_encloses(derive.enclose("m", 0, law="discrete(-1:0.75, 5:0.25)"), truth, 30)


def test_exact_zeros():
    assert derive.enclose("g", 0, sd=3) == derive.enclose("attenuation", 1, sd=0) == (0, 0)


@pytest.mark.parametrize(
    ("formula", "law"),
    [
        ("E[exp(b^2)]", "normal"),
        ("E[1/(b - 50)]", "normal"),
        ("E[log(900 - b)]", "normal"),
        ("E[b^4]", "t(3)"),
    ],
)
def test_a_mean_that_does_not_exist_is_refused(formula, law):
    with pytest.raises(InputError, match="cannot be certified"):
        derive.enclose(formula, 1, sd=2, law=law)


def test_the_command_rounds_outward(cli):
    result = cli(
        "eval", "--eta", 0, "--sd", 1, "--quantity", "E[exp(b)]", "--certified", "--digits", 5, "--json"
    )
    shown = json.loads(result.stdout)
    low, high = map(float, shown["enclosures"]["value"])
    assert shown["value"] == "1.6487" and low < 1.6487212707 < high < low + 1e-5
