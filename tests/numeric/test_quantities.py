"""The table of quantities, and complement, variance, icc and ∂g/∂v where plain formulas cancel."""

import math
import pickle

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

import numeric
from numeric import InputError, Link, float64, reference
from numeric.float64.logit_normal import FIT_FROM
from numeric.model.laws import resolve_law
from numeric.model.links import LINKS
from numeric.quantities import TABLE

NEW = ("complement", "variance", "icc")
MIXTURE = resolve_law("mixture(-1:0.5:0.7, 2:0:0.3)").standardised()
PLAIN_LOGIT = Link(special.expit, lambda x: special.expit(x) * special.expit(-x), special.logit)
fine = mpmath.MPContext()
fine.dps = 70


def unaided(name, eta, **model):
    with float64.unaided():
        return float64.evaluate(name, eta, **model)


@pytest.mark.parametrize("entry", TABLE.values(), ids=TABLE)
def test_an_entry_tells_the_truth(entry):
    eta, model = np.array([-2.5, -1, 0, 1, 2.5]), {"sd": 1.5, "link": "probit", "law": "logistic"}
    function = pickle.loads(pickle.dumps(getattr(numeric, entry.function)))
    values, (low, high) = function(eta, **model), entry.bounds(LINKS["probit"])
    assert ((low < values) & (values < high)).all()
    assert set(np.sign(np.diff(values))) == ({entry.trend} if entry.trend else {-1, 1})
    assert_allclose(values[::-1] - entry.centre, entry.parity * (values - entry.centre), atol=1e-14)
    assert_allclose(values[0], float(getattr(reference, entry.function)(-2.5, digits=14, **model)), 1e-12)


@pytest.mark.parametrize(
    ("link", "law", "eta", "sd"),
    [("logit", "normal", 1, "1e-9"), ("cloglog", "normal", 8, "0.5"), ("probit", "laplace", -3, "2")],
)
def test_the_reference_against_plain_integration(link, law, eta, sd):
    rest = {"logit": lambda x: 1 / (1 + fine.exp(x)), "cloglog": lambda x: fine.exp(-fine.exp(x))}.get(
        link, lambda x: fine.ncdf(-x)
    )
    density = fine.npdf if law == "normal" else lambda z: fine.exp(-fine.sqrt(2) * abs(z)) / fine.sqrt(2)
    cuts = range(-16, 15) if law == "normal" else [-50, -20, -5, 0, 2, 5, 10, 25, 50]

    def mean(h):
        return fine.quad(
            lambda z: h(rest(eta + fine.mpf(sd) * z)) * density(z), cuts, method="gauss-legendre"
        )

    with fine.workdps(30):
        complement = mean(lambda q: q * 1e30) / 1e30 if link == "cloglog" else mean(lambda q: q)
        size = complement**2 * fine.mpf(sd) ** 2 if link == "logit" else complement
        variance = size * mean(lambda q: (q - complement) ** 2 / size)
        for name, true in zip(
            NEW, (complement, variance, variance / complement / (1 - complement)), strict=True
        ):
            assert abs(reference.value(name, eta, sd=sd, link=link, law=law, digits=20) / true - 1) < 1e-18


@pytest.mark.parametrize(
    ("eta", "sd"),
    [
        (1, 1e-9),
        (71.3, 0.3),
        (-300.7, 3.3),
        (2, 4.99),
        (0.5, 5.01),
        (70.1, 7.1),
        (3700.3, 100.1),
        (13700.3, 100.1),
    ],
)
def test_logit_normal(eta, sd):
    for name in NEW:
        true = float(reference.value(name, eta, sd=sd, digits=17))
        for copies in (1, FIT_FROM):
            assert_allclose(float64.evaluate(name, np.full(copies, eta), sd=sd)[0], true, 1e-13)


@pytest.mark.parametrize(
    ("link", "law", "eta", "sd"),
    [
        ("cloglog", "normal", 8, 0.5),
        ("cloglog", "log-gamma(2)", 2, 1e-9),
        ("cloglog", "uniform", 6, 1e-4),
        ("probit", "normal", 20, 1e-7),
        ("probit", "t(5)", -12, 1e-9),
        ("probit", MIXTURE, 1, 30),
        ("logit", "laplace", -500, 0.5),
        ("logit", "two-point", 0, 1e-20),
        ("logit", "bridge", 3, 2),
    ],
)
def test_other_models(link, law, eta, sd):
    for name in NEW:
        true = reference.value(name, eta, sd=sd, link=link, law=law, digits=14)
        assert_allclose(unaided(name, eta, sd=sd, link=link, law=law), float(true), 1e-12)


@pytest.mark.parametrize("name", NEW)
def test_a_users_link_and_many_points(name):
    eta = np.array([-40, -2, 0, 1, 30])
    for sd in (0, 1e-9, 2):
        assert_allclose(
            unaided(name, eta, sd=sd, link=PLAIN_LOGIT), float64.evaluate(name, eta, sd=sd), 1e-12
        )
    eta, model = np.linspace(-12, 12, 2001), {"sd": 0.7, "link": "probit", "law": "logistic"}
    assert_allclose(unaided(name, eta, **model)[::50], unaided(name, eta[::50], **model), 1e-12)


def test_limits_under_a_users_link():
    assert numeric.variance(np.inf, sd=1, link=PLAIN_LOGIT) == 0
    assert np.isnan(numeric.icc(np.inf, sd=1, link=PLAIN_LOGIT))


def test_a_rare_point_keeps_the_mean_next_to_the_far_bound():
    law = numeric.Discrete(["-2e8", 100], ["1e-6", "0.999999"])
    assert_allclose(numeric.complement(0, law=law), 1e-6, 1e-12)
    assert_allclose(numeric.icc(0, law=law), 1, 1e-12)


def test_the_log_link():
    for v in (1e-18, 2):
        true = math.exp(2 + v) * math.expm1(v)
        assert_allclose(
            [numeric.variance(1, var=v, link="log"), float(reference.variance(1, var=v, link="log"))],
            true,
            1e-14,
        )
    assert_allclose(numeric.complement(0, sd=1e-9, link="log"), -5e-19, 1e-14)
    for module in (numeric, reference):
        with pytest.raises(InputError, match="icc has no meaning under the log link"):
            module.icc(0, sd=1, link="log")
        with pytest.raises(InputError, match="infinite variance"):
            module.variance(0, sd=1, link="log", law="laplace")
        assert module.variance(1, sd=0, link="log") == module.icc(1, sd=0) == 0


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_limits_of_the_icc(link):
    for law in ("laplace", "t(5)", "uniform"):
        far, limit = numeric.icc([-400, 400, -np.inf, np.inf], sd=3, link=link, law=law).reshape(2, 2)
        assert_allclose(far, limit, atol=0.02)


@pytest.mark.parametrize(
    ("link", "law"),
    [
        ("logit", "normal"),
        ("probit", "normal"),
        ("cloglog", "bridge"),
        ("probit", MIXTURE),
        ("log", "uniform"),
    ],
)
def test_the_derivative_in_v(link, law):
    for eta, v in ((-1.5, 0.3), (2, 30)):
        model = {"link": link, "law": law}
        after, before = (
            numeric.marginal_predictor(eta, var=v * ratio, **model) for ratio in (1.0001, 0.9999)
        )
        assert_allclose(unaided("dg_dv", eta, var=v, **model), (after - before) / (2e-4 * v), 1e-7)


def test_the_derivative_in_v_with_no_spread():
    eta = np.array([-100, -1, 0, 2])
    assert_allclose(unaided("dg_dv", eta, sd=0), 0.5 - special.expit(eta), 1e-13)
    assert_allclose(unaided("dg_dv", eta, sd=0, link="cloglog"), (1 - np.exp(eta)) / 2, 1e-13, 1e-15)
    assert abs(reference.value("dg_dv", 2, sd=0, link="probit", digits=15) + 1) < 1e-15


def test_a_heavy_tail_has_no_say_in_the_derivative_with_no_spread():
    assert_allclose(unaided("dg_dv", [-800, 800], sd=0, law="t(5)"), [0.5, -0.5], 1e-15)
    assert_allclose(unaided("dg_dv", [-800, 30], sd=0, law="t(5)", link="probit"), [400, -15], 1e-15)
    assert abs(reference.value("dg_dv", -800, sd=0, law="t(5)", digits=15) - 0.5) < 1e-15
    narrow, none = unaided("dg_dv", -3, sd=[1e-12, 0], law="bridge", link="probit")
    assert_allclose(none, narrow, 1e-10)
    # Where the tail is all of m, m grows like v^(5/2).
    assert_allclose(unaided("dg_dv", -800, sd=1e-40, law="t(5)"), 2.5e80, 1e-12)


@pytest.mark.parametrize(("link", "law"), [("cloglog", "log-gamma(2)"), ("logit", "t(3)")])
def test_the_derivative_in_v_under_a_narrow_law(link, law):
    for eta, sd in ((-1, 1e-9), (2, 5e-7)):
        true = reference.value("dg_dv", eta, sd=sd, link=link, law=law, digits=13)
        assert_allclose(unaided("dg_dv", eta, sd=sd, link=link, law=law), float(true), 1e-12)


def test_the_reference_integrates_the_derivative_in_v():
    # Under so narrow a t(5), m grows like v^(5/2); and f'(g) / m is the normal hazard at g.
    model = {"sd": 1e-100, "link": "probit", "law": "t(5)"}
    g = numeric.marginal_predictor(-800, **model)
    true = 2.5e200 * math.sqrt(math.pi / 2) * special.erfcx(-g / math.sqrt(2))
    assert_allclose(float64.evaluate("dg_dv", -800, **model), true, 1e-12)
    true = -3 / math.pi**2 * (1 + 12 / math.pi**2) ** -1.5  # of g = 2 φ
    assert_allclose(float(reference.value("dg_dv", 2, sd=2, law="bridge", digits=14)), true, 1e-13)
