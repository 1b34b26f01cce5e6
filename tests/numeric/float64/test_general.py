import math
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

import numeric
from numeric import ConvergenceError, InputError, Link, reference
from numeric.float64 import functions as float64
from numeric.float64.curve import Curve, remembered_fit
from numeric.model import Model
from numeric.model.laws import resolve_law
from numeric.quantities import QUANTITIES, TABLE, named

MIXTURE, DISCRETE = "mixture(-1:0.5:0.7, 2:0.1:0.3)", "discrete(-1:0.75, 3:0.25)"
LAWS = [*numeric.model.laws.LAWS, "t(5)", "log-gamma(2)", MIXTURE, DISCRETE]
ETA = np.array([-800, -30, -3, -1e-9, 0, 1e-300, 0.4, 8, 800])

CAUCHIT = Link(
    lambda x: 0.5 + np.arctan(x) / np.pi,
    lambda x: 1 / (np.pi * (1 + x * x)),
    lambda m: np.tan(np.pi * (m - 0.5)),
    name="cauchit",
    mp_inverse=lambda mp, x: 0.5 + mp.atan(x) / mp.pi,
    mp_derivative=lambda mp, x: 1 / (mp.pi * (1 + x * x)),
)
PLAIN_LOGIT = Link(
    lambda x: np.exp(x) / (1 + np.exp(x)), lambda x: np.exp(x) / (1 + np.exp(x)) ** 2, special.logit
)
PLAIN_LOG = Link(np.exp, np.exp, np.log, bounds=(0, np.inf))


def close(actual, expected):
    assert_allclose(actual, expected, rtol=1e-12, atol=1e-305)


def family(law):
    return resolve_law(law).standardised()


def evaluate(quantity, eta, sd, link, law):
    eta, sd = np.array(eta, float, ndmin=1), np.array(sd, float, ndmin=1)
    with np.errstate(all="ignore"):
        return float64.values(named(quantity), eta, sd, Model(link, family(law)))


def by_quadrature(quantity, eta, sd, link, law):
    with np.errstate(all="ignore"):
        return Curve(Model(link, family(law))).values(TABLE[quantity], eta, np.full(len(eta), sd))


@pytest.fixture
def unaided():
    """Agreement with the reference is evidence only if the reference was not asked."""
    with numeric.float64.unaided():
        yield


def test_logit_normal_table(unaided, request):
    eta, sd, *columns = np.loadtxt(request.path.parents[1] / "values.csv", delimiter=",", skiprows=1).T
    for quantity, column in zip(QUANTITIES, columns, strict=True):
        close(evaluate(quantity, eta, sd, "logit", "normal"), column)


@pytest.mark.parametrize("sd", [1e-7, 0.1, 1, 30, 1e4])
@pytest.mark.parametrize(
    ("link", "law", "unit"), [("probit", "normal", 1), ("logit", "bridge", math.pi / 3**0.5)]
)
def test_straight_lines_by_quadrature_and_in_closed_form(link, law, unit, sd, unaided):
    log_slope = -math.log1p((sd / unit) ** 2) / 2
    for route in (by_quadrature, evaluate):
        close(route("g", ETA, sd, link, law), ETA * math.exp(log_slope))
        close(route("slope", ETA, sd, link, law), math.exp(log_slope))
        close(route("attenuation", ETA[1:-1], sd, link, law), -math.expm1(log_slope))


@pytest.mark.parametrize("shape", [0.05, 2, 300])
def test_gamma_frailty(shape, unaided):
    centred, sd = ETA + special.digamma(shape) - math.log(shape), special.polygamma(1, shape) ** 0.5
    hazard = shape * np.logaddexp(0, ETA - math.log(shape))
    law = numeric.LogGamma(shape)
    close(evaluate("m", centred, sd, "cloglog", law), -np.expm1(-hazard))
    close(evaluate("g", centred, sd, "cloglog", law)[[1, 2, 6, 7, 8]], np.log(hazard[[1, 2, 6, 7, 8]]))


def test_cloglog_upper_tail():
    g = numeric.marginal_predictor(8, var=0.25, link="cloglog")
    close(g, math.log(-math.log(1.49219675321767e-31)))


@pytest.mark.parametrize(
    ("link", "law", "eta", "sd"),
    [
        ("cloglog", "normal", 800, 0.5),
        ("cloglog", "normal", -200, 2),
        ("cloglog", "normal", 1e-5, 1e-6),
        ("cloglog", "normal", 16, 1e-5),
        ("cloglog", "normal", 30, 1e-3),
        ("cloglog", "laplace", 30, 1e-8),
        ("cloglog", "laplace", 18.78, 1e-8),
        ("cloglog", "logistic", 9, 0.05),
        ("cloglog", "log-gamma(2)", 40, 1e-7),
        ("cloglog", MIXTURE, 18, 1e-6),
        ("cloglog", "mixture(-1:0:0.5, 1:1:0.5)", 12, 0.1),
        ("cloglog", "two-point", 40, 1),
        ("cloglog", "uniform", 30, 0.3),
        ("cloglog", "t(5)", 300, 1),
        ("cloglog", "laplace", 3, 1e3),
        ("cloglog", MIXTURE, 2, 1),
        ("probit", "uniform", -800, 2),
        ("probit", "t(2.5)", -6, 1e-5),
        ("probit", "logistic", 35, 0.01),
        ("probit", DISCRETE, -20, 1e-9),
        ("probit", MIXTURE, -30, 1e-4),
        ("probit", MIXTURE, 2, 40),
        ("probit", "mixture(-1:0:0.5, 1:1:0.5)", 300, 0.5),
        ("logit", "two-point", 3, 50),
        ("logit", "laplace", -60, 0.6),
        ("logit", "log-gamma(0.1)", 5, 3),
        ("logit", "log-gamma(0.001)", 5.665771685615464, 8.771120631291494),
        ("logit", "t(2.001)", 1.7233489076706636, 1.6288980337855092),
        (CAUCHIT, "normal", 0.5, 0.5),
        (CAUCHIT, "t(3)", -4, 20),
    ],
)
def test_against_the_reference(link, law, eta, sd, unaided):
    for quantity, value in reference.evaluate(eta, sd=sd, link=link, law=family(law), digits=14).items():
        close(evaluate(quantity, eta, sd, link, law), float(value))


def test_attenuation_at_a_tiny_variance(unaided):
    # It is v exp(eta) / 2, to first order in itself.
    assert evaluate("attenuation", 28, 3e-10, "cloglog", "normal") == pytest.approx(
        4.5e-20 * math.exp(28), rel=1e-6, abs=0
    )


def test_a_doubtful_value_goes_to_the_reference():
    # Far out, the slope is the rate of the law's exponential tail.
    close(evaluate("slope", -1e10, 100, "logit", "laplace"), math.sqrt(2) / 100)
    with pytest.raises(ConvergenceError, match="Cannot confirm slope"):
        evaluate("slope", -1e30, 100, "logit", "laplace")


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_infinite_eta_gives_the_limits(link, law):
    for quantity in ("slope", "attenuation"):
        far, limit = evaluate(quantity, [-2e3, 2e3, -np.inf, np.inf], 2.5, link, law).reshape(2, 2)
        assert_allclose(far, limit, atol=0.02)
    close(evaluate("m", [-1e300, 1e300], 2.5, link, law), [0, 1])


@pytest.mark.parametrize("width", [1e-9, 1e-4, 5e-3])
def test_a_close_contrast_across_a_sharp_bend(width, unaided):
    model = {"sd": 1e-8, "link": "cloglog", "law": "laplace"}
    end = math.log(math.sqrt(2) * 1e8) + width / 100
    exact = reference.marginal_contrast(end - width, end, **model, digits=14)
    close(numeric.marginal_contrast(end - width, end, **model), float(exact))


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_inverse_and_contrast(link, law):
    sd = 1.3
    model = {"sd": sd, "link": link, "law": family(law)}
    eta = ETA[[0, 1, 2, 6, 7, 8]]
    g = evaluate("g", eta, sd, link, law)
    close(numeric.conditional_predictor(g, **model), eta)
    close(numeric.marginal_contrast(eta[:-1], eta[1:], **model), np.diff(g))
    step = 2.0**-30
    close(
        numeric.marginal_contrast(eta - step, eta + step, **model),
        ((eta + step) - (eta - step)) * evaluate("slope", eta, sd, link, law),
    )


@pytest.mark.parametrize("law", [law for law in LAWS if law not in ("t(5)", "bridge")])
def test_log_link_in_closed_form_and_by_quadrature(law):
    for sd in (1e-9, 0.4, 1.2):
        exact = float(reference.marginal_predictor(0, sd=sd, link="log", law=family(law)))
        close(evaluate("g", 0, sd, "log", law), exact)
        close(evaluate("m", 0.75, sd, PLAIN_LOG, law), math.exp(0.75 + exact))


@pytest.mark.parametrize(("law", "sd"), [("t(5)", 0.1), ("bridge", 0.1), ("laplace", 1.5), ("logistic", 1.9)])
def test_an_infinite_mean_is_refused(law, sd):
    with pytest.raises(InputError, match="infinite mean"):
        evaluate("m", 0, sd, "log", law)
    with pytest.raises(ConvergenceError, match="may not exist"):
        evaluate("m", 0, sd, PLAIN_LOG, law)


def test_a_plain_link_keeps_its_tails_or_says_that_it_cannot():
    eta = [-200, -9, -1e-3, 2, 12, 40]
    for quantity in ("m", "g", "slope"):
        close(
            evaluate(quantity, eta, 1.5, PLAIN_LOGIT, "normal"),
            evaluate(quantity, eta, 1.5, "logit", "normal"),
        )
    with pytest.raises(ConvergenceError, match="underflow"):
        evaluate("g", -800, 1, PLAIN_LOGIT, "normal")


def test_a_link_that_cancels_in_its_tails():
    plain = replace(CAUCHIT, mp_inverse=None)
    exact = reference.marginal_predictor(1e6, sd=2, link=CAUCHIT, digits=14)
    close(evaluate("g", [-1e6, 1e6], 2, plain, "normal"), [-float(exact), float(exact)])


def test_a_link_without_bounds():
    link = Link(np.sinh, np.cosh, np.arcsinh, bounds=(-np.inf, np.inf), symmetric=True)
    eta = np.array([-5, 0, 1e-8, 2])
    close(evaluate("g", eta, 1, link, "normal"), np.arcsinh(np.sinh(eta) * math.exp(0.5)))


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"derivative": special.expit}, "derivative"),
        ({"forward": special.ndtri}, "forward"),
        ({"bounds": (0, 0.9)}, "bounds"),
        ({"inverse": math.atan}, "NumPy arrays"),
    ],
)
def test_an_inconsistent_link_is_refused(change, fault):
    with pytest.raises(InputError, match=fault):
        evaluate("m", 0, 1, replace(CAUCHIT, **change), "normal")


def test_special_values():
    eta, sd = [np.nan, -np.inf, np.inf, 2, 2], [1, 1, 1, 0, np.nan]
    close(evaluate("g", eta, sd, "cloglog", "t(5)"), [np.nan, -np.inf, np.inf, 2, np.nan])
    close(evaluate("m", eta, sd, "probit", "uniform"), [np.nan, 0, 1, special.ndtr(2), np.nan])
    assert evaluate("slope", [], 1, "cloglog", "normal").shape == (0,)


def test_a_law_is_used_as_given():
    law = numeric.Discrete([0, 3], [0.25, 0.75])
    close(numeric.marginal_mean(-1, law=law), 0.25 * special.expit(-1) + 0.75 * special.expit(2))
    close(numeric.marginal_predictor(-1, law=numeric.Discrete([3], [1])), 2)


@pytest.mark.parametrize("quantity", QUANTITIES)
@pytest.mark.parametrize(("reach", "sds"), [(12, (0.7, 0.7)), (2, (0.5, 1.5))])
def test_interpolation_changes_nothing(quantity, reach, sds):
    random = np.random.default_rng(1)
    eta, sd = random.uniform(-reach, reach, 30_000), random.uniform(*sds, 30_000)
    many = evaluate(quantity, eta, sd, "cloglog", "laplace")
    close(many[:300], evaluate(quantity, eta[:300], sd[:300], "cloglog", "laplace"))


@pytest.mark.parametrize("quantity", QUANTITIES)
def test_one_fit_serves_both_sides_of_a_symmetric_model(quantity):
    eta = np.linspace(-12, 12, 2001)
    many = evaluate(quantity, eta, 0.7, "probit", "logistic")
    close(many[::10], evaluate(quantity, eta[::10], 0.7, "probit", "logistic"))


@pytest.mark.parametrize(("link", "law"), [("probit", "t(5)"), ("cloglog", "laplace"), ("logit", MIXTURE)])
def test_many_inverses(link, law, unaided):
    random = np.random.default_rng(2)
    eta, sd = random.uniform(-6, 6, 4000), random.uniform(0.5, 2, 4000)
    eta[:3], sd[3:5] = (0, -40, 40), (1e-3, 30)  # none of these can start from the table
    g = evaluate("g", eta, sd, link, law)
    assert_allclose(evaluate("inverse", g, sd, link, law), eta, rtol=1e-12, atol=1e-14)


def test_values_do_not_depend_on_earlier_calls():
    eta = np.linspace(-2, 2, 2000)
    remembered_fit.cache_clear()
    first = evaluate("m", eta, 0.9, "cloglog", "normal")
    evaluate("m", eta * 1.01, 0.9, "cloglog", "normal")
    assert (evaluate("m", eta, 0.9, "cloglog", "normal") == first).all()


def test_past_the_range_of_a_doubly_exponential_tail():
    assert evaluate("m", 1e300, 1, "cloglog", "normal") == 1
    close(evaluate("g", 1e300, 1, "cloglog", "normal"), 2 * math.log(1e300) - math.log(2))


@pytest.mark.parametrize("sd", [0.01, 0.2, 8.299999999999999])
def test_inverse_whose_root_is_zero(sd):
    g = numeric.marginal_predictor(0, sd=sd, link="cloglog", law="laplace")
    near = [g, np.nextafter(g, 1), np.nextafter(g, -1)]
    assert_allclose(numeric.conditional_predictor(near, sd=sd, link="cloglog", law="laplace"), 0, atol=1e-14)


def test_inverse_whose_root_is_too_large_for_a_double():
    # Under t(3), 1 - m falls as eta**-3, so that log eta is about exp(g) / 3.
    g = np.linspace(6, 15, 60)
    eta = numeric.conditional_predictor(g, sd=1e-7, link="cloglog", law="t(3)")
    assert_allclose(np.log(eta / 1e-7), np.where(g < 7.6, np.exp(g) / 3, np.inf), atol=1)
