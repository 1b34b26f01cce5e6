"""Every estimate and standard error, against a grid over b itself and finite differences of that."""

import math
import tracemalloc
from functools import cache

import mpmath
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special

from numeric import Discrete, InputError, Link, MixedModel
from numeric.mixed import chunks
from numeric.mixed.recipe import read_recipe

LINKS = {
    "logit": (special.expit, special.logit),
    "probit": (special.ndtr, special.ndtri),
    "cloglog": (lambda eta: -np.expm1(-np.exp(eta)), lambda m: np.log(-np.log1p(-m))),
    "log": (np.exp, np.log),
}
NAMES = ["(Intercept)", "t", "x", "t:x", "I(t^2)"]
# beta, then the lower triangle of the covariance of the intercept and the slope on t.
THETA = np.array([-1.9, 0.3, 0.5, -0.2, 0.05, 0.4, -0.05, 0.09])
_ROOT = np.random.default_rng(0).normal(scale=0.03, size=(8, 8))
JOINT = _ROOT @ _ROOT.T
DATA = pd.DataFrame({"t": [0, 0.5, 1, 1.5, 2, -1], "x": [0, 1, 0, 1, 1, 0.5], "w": [1, 2, 0, 4, 3, 1]})
DATA["o"] = [0, -0.1, 0.2, -0.3, 0, 0.1]
OPTIONS = {"weights": "w", "offset": "o"}
NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(48)
GRID = np.stack(np.meshgrid(NODES, NODES)).reshape(2, -1)
MASS = np.outer(WEIGHTS, WEIGHTS).ravel() / (2 * np.pi)
T, X, W, OFFSET = DATA.to_numpy().T


def design(t, x):
    return np.column_stack([np.ones_like(t), t, x + 0 * t, t * x, t * t])


def omega(theta):
    return np.array([[theta[5], theta[6]], [theta[6], theta[7]]])


def true_mean(theta, link, estimand, t=T, x=X):
    eta = design(t, x) @ theta[:5] + OFFSET
    if estimand == "conditional":
        return LINKS[link][0](eta)
    means = over_the_grid(link, tuple(theta), tuple(eta), tuple(t))
    return np.average(means, weights=W) if estimand == "standardised" else means


@cache  # Every measure and estimand asks for the same ones.
def over_the_grid(link, theta, eta, t):
    b = np.linalg.cholesky(omega(theta)) @ GRID
    return LINKS[link][0](np.array(eta)[:, None] + b[0] + np.outer(t, b[1])) @ MASS


def fitted(link):
    random_names = ["(Intercept)", "t"]
    return MixedModel(
        THETA[:5], omega(THETA), link=link, joint_cov=JOINT, names=NAMES, random_names=random_names
    )


def assert_matches(result, truth, rtol=1e-9):
    jacobian = np.array([(truth(THETA + step) - truth(THETA - step)) / 2e-4 for step in 1e-4 * np.eye(8)])
    assert_allclose(result.estimate, truth(THETA), rtol=rtol)
    assert_allclose(result.se, np.sqrt((jacobian * (JOINT @ jacobian)).sum(axis=0)), rtol=1e-5)
    assert np.all((result.low < result.estimate) & (result.estimate < result.high))
    assert result.includes_variance_uncertainty


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("estimand", ["conditional", "population-averaged", "standardised"])
class TestAgainstTheGrid:
    def test_mean(self, link, estimand):
        method = estimand.replace("population-averaged", "marginal") + "_mean"
        result = getattr(fitted(link), method)(DATA, **OPTIONS)
        assert result.estimand == estimand
        assert_matches(result, lambda theta: true_mean(theta, link, estimand))

    @pytest.mark.parametrize("variable", ["x", "t"])
    def test_contrast(self, link, estimand, variable):
        result = fitted(link).effect(variable, (0, 1), DATA, estimand=estimand, **OPTIONS)
        forward = LINKS[link][1]
        for measure, compare in [
            (result.odds_ratio, lambda m0, m1: m1 / (1 - m1) / (m0 / (1 - m0))),
            (result.risk_ratio, lambda m0, m1: m1 / m0),
            (result.difference, lambda m0, m1: m1 - m0),
            (result.link_scale, lambda m0, m1: forward(m1) - forward(m0)),
        ]:

            def truth(theta, compare=compare):
                return compare(*(true_mean(theta, link, estimand, **{variable: 0 * T + a}) for a in (0, 1)))

            assert_matches(measure, truth, rtol=1e-8)

    @pytest.mark.parametrize("scale", ["link", "response"])
    @pytest.mark.parametrize("variable", ["x", "t"])
    def test_slope(self, link, estimand, scale, variable):
        def truth(theta):
            moved = ({variable: DATA[variable].to_numpy() + h} for h in (-1e-4, 1e-4))
            ends = np.array([true_mean(theta, link, estimand, **each) for each in moved])
            ends = LINKS[link][1](ends) if scale == "link" else ends
            return (ends[1] - ends[0]) / 2e-4

        result = fitted(link).slope(variable, DATA, estimand=estimand, scale=scale, **OPTIONS)
        assert_matches(result, truth, rtol=1e-6)


@pytest.mark.parametrize("link", LINKS)
def test_marginal_coefficients(link):
    def truth(theta):
        g = LINKS[link][1](true_mean(theta, link, "population-averaged")) - OFFSET
        return np.linalg.lstsq(design(T, X) * np.sqrt(W + 1)[:, None], g * np.sqrt(W + 1))[0]

    assert_matches(fitted(link).marginal_coefficients(DATA, offset="o", weights=W + 1), truth, rtol=1e-7)


@pytest.mark.parametrize("known", ["beta_cov", "joint_cov"])
def test_a_slope_follows_the_offset_and_each_groups_random_slope(known):
    theta, spread = (
        np.array([-0.4, 0.3, 0.8, 0.1, 0.2, 1.5, -0.2, 0.6]),
        np.eye(8 if known == "joint_cov" else 2),
    )
    blocks = {group: [[a, b], [b, c]] for group, (a, b, c) in zip("ab", theta[2:].reshape(2, 3), strict=True)}
    design = read_recipe({"X": [1, "t"], "Z": [1, "t"], "offset": "t"}, {})
    model = MixedModel(theta[:2], blocks, link="probit", names=["1", "t"], design=design, **{known: spread})
    t = np.array([0.5, 2])

    def slope(p):  # Under probit, g = eta / sqrt(1 + v).
        a, b, c = p[2:].reshape(2, 3).T
        scale = 1 + a + 2 * b * t + c * t * t
        return (p[1] + 1 - (p[0] + p[1] * t + t) * (b + c * t) / scale) / np.sqrt(scale)

    found = model.slope("t", {"t": t}, group=["a", "b"])
    jacobian = [slope(theta + 1e-20j * step).imag / 1e-20 for step in np.eye(8)[: len(spread)]]
    assert_allclose([found.estimate, found.se], [slope(theta), np.linalg.norm(jacobian, axis=0)], rtol=1e-6)


def test_a_slope_has_an_error_at_a_variance_of_0():
    model = MixedModel({"x": 2}, 0, link="probit", joint_cov=np.eye(2))  # The slope is beta / sqrt(1 + v).
    assert model.slope("x", {"x": [1]}).se == pytest.approx(np.sqrt(2))


def test_a_slopes_error_keeps_its_digits_at_a_huge_variance():
    model = MixedModel({"x": 2}, 1e8, link="probit", joint_cov=np.diag([0, 1]))
    assert_allclose(model.slope("x", {"x": [1]}).se, (1 + 1e8) ** -1.5, rtol=1e-6)


def test_the_latent_icc_follows_the_variance_alone():
    def truth(theta):
        v = theta[5] + 2 * theta[6] * T + theta[7] * T**2
        return v / (v + 1)

    assert_matches(fitted("probit").clustering(DATA).latent_icc, truth)
    own_spread = MixedModel([0], None, link="probit", law=Discrete([-2, 2], [0.5, 0.5]))
    assert_allclose(own_spread.clustering([1]).latent_icc.estimate, 0.8)


def test_marginal_coefficients_name_a_column_that_the_rows_do_not_identify():
    with pytest.raises(InputError, match="x is 0 or a combination"):
        fitted("logit").marginal_coefficients(DATA, at={"x": 1})


@pytest.mark.parametrize(
    ("beta", "cov", "row", "link", "mean"),
    [
        ([-1.5], 25, [1], "logit", 0.388769536233938),
        ([-1], 9.533849, [1], "logit", 0.389145162455784),
        ([5], 1e-4, [1], "logit", 0.993306821114782),
        ([3], 400, [1], "logit", 0.559376416876270),
        ([-2, 0.5], [[1, 0.25], [0.25, 0.25]], [1, 2], "logit", 0.340428552385082),
        ([-1, 0], [[1, -0.5], [-0.5, 0.25]], [1, 2], "logit", 0.268941421369995),
        ([-1.5, 0], [9, 16], [1, 1], "logit", 0.388769536233938),
        ([-2, 0.5, 0], [[[0.5, 0.25], [0.25, 0.25]], 0.5], [1, 2, 1], "logit", 0.340428552385082),
        ([0.75], 1.44, [1], "log", 4.34923514106274),
    ],
)
def test_known_means(beta, cov, row, link, mean):
    result = MixedModel(beta, cov, link=link).marginal_mean([row], [row])
    assert_allclose(result.estimate, [mean], rtol=1e-13)
    assert result.uncertainty == "none" and np.isnan([result.se, result.low, result.high]).all()


def test_population_rate_ratio_with_a_random_slope():
    model = MixedModel([1, 0.7], [[0.5, 0.1], [0.1, 0.3]], link="log")
    contrast = model.contrast([1, 0], [1, 1], [1, 0], [1, 1])
    assert_allclose(contrast.risk_ratio.estimate, math.exp(0.7 + 0.1 + 0.3 / 2), rtol=1e-13)
    assert np.isnan(contrast.odds_ratio.estimate) and not contrast.attenuated


def test_conditional_estimates_hold_b_where_asked():
    model = MixedModel([math.log(4), math.log(2)], np.eye(2), link="log")
    contrast = model.contrast([1, 0], [1, 1], [1, 0], [1, 1], estimand="conditional", b=[0, 0.5])
    assert contrast.risk_ratio.estimate.round(3) == 3.297
    assert_allclose(model.conditional_mean([1, 0], [1, 0], b=[1, 7]).estimate, 4 * math.e)


def test_a_random_slope_can_reverse_a_slope():
    model = MixedModel([4, 0.1], [[1, 0], [0, 1]], link="probit")
    slope = model.slope(([0, 1], [0, 1]), [1, 1], [1, 1]).estimate
    assert_allclose(slope, 0.1 / 3**0.5 - 4.1 / 3**1.5, rtol=1e-9)  # g = (4 + x/10) / sqrt(2 + x²)


def test_intervals_cover_as_often_as_stated():
    model, rng = fitted("logit"), np.random.default_rng(1)
    result = model.standardised_mean(DATA, confidence=0.8, **OPTIONS)
    draws = rng.multivariate_normal(THETA, JOINT / 100, size=600)
    means = special.logit([true_mean(theta, "logit", "standardised") for theta in draws])
    spread = special.expit(means.mean() + 10 * (means - means.mean()))
    assert np.mean((result.low < spread) & (spread < result.high)) == pytest.approx(0.8, abs=0.05)


def test_beta_cov_alone_takes_the_variance_as_known():
    result = MixedModel([0.5], 3.0, [[0.16]], link="probit").marginal_mean([1], confidence=0.9)
    assert_allclose([*result.low, *result.high], special.ndtr(0.25 + 0.2 * special.ndtri([0.05, 0.95])))
    assert not result.includes_variance_uncertainty and "taken as known" in repr(result)


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
@pytest.mark.parametrize("eta", [-30, -3, 0, 3, 30])
@pytest.mark.parametrize("estimand", ["population-averaged", "standardised"])
def test_intervals_stay_in_range(link, eta, estimand):
    model = MixedModel([eta, -2 * eta + 0.5], 1.0, 25 * np.eye(2), link=link)
    mean, contrast = model.marginal_mean([1, 0]), model.contrast([1, 0], [1, 1], estimand=estimand)
    for result, least, most in [(mean, 0, 1), (contrast.difference, -1, 1), (contrast.risk_ratio, 0, np.inf)]:
        assert least <= result.low <= result.estimate <= result.high <= most


@pytest.mark.parametrize("eta", [-800, -50, 50, 800])
def test_standardised_odds_ratio_and_slope_where_the_means_round_off(eta):
    model = MixedModel({"const": eta, "x": 0.7, "age": 1}, 2.0, np.diag([1, 0.04, 1]))
    data = {"age": [0, 1, 3], "x": [0, 0, 0]}
    odds, slope = model.effect("x", (0, 1), data).odds_ratio, model.slope("x", data, estimand="standardised")
    assert_allclose([odds.estimate, odds.se], [math.exp(0.7), 0.2 * math.exp(0.7)], rtol=1e-9)
    assert_allclose([slope.estimate, slope.se], [0.7, 0.2], rtol=1e-6)


def test_differences_and_errors_keep_their_digits_in_the_tails():
    model = MixedModel([30, 2], 1.0, np.diag([0.01, 0]), link="probit")
    rest = [float(mpmath.ncdf(-eta / mpmath.sqrt(2))) for eta in (30, 32)]
    assert_allclose(model.contrast([1, 0], [1, 1]).difference.estimate, rest[0] - rest[1], rtol=1e-11)
    assert_allclose(model.conditional_mean([1, 0]).se, 0.1 * float(mpmath.npdf(30)), rtol=1e-12)
    odds = MixedModel([8, -16], 0.25, link="cloglog").contrast([1, 1], [1, 0]).odds_ratio.estimate
    assert_allclose(odds * 1.49219675321767e-31 * math.exp(-8 + 0.125), 1, rtol=1e-3)


@pytest.mark.parametrize("beta", [[-1, 4], [2, -3.5]])
def test_a_large_difference_and_its_error(beta):
    cov = np.array([[0.04, -0.01], [-0.01, 0.09]])
    found = MixedModel(beta, 1.0, cov).contrast([1, 0], [1, 1], estimand="conditional")
    m0, m1 = special.expit(np.cumsum(beta))
    gradient = m1 * (1 - m1) * np.array([1, 1]) - m0 * (1 - m0) * np.array([1, 0])
    assert abs(m1 - m0) > 0.5
    assert_allclose(found.difference.estimate, m1 - m0)
    assert_allclose(found.difference.se**2, gradient @ cov @ gradient)
    assert (found.attenuated, found.note) == (False, "")


@pytest.mark.parametrize(("link", "scale"), [("logit", "odds ratio"), ("probit", "link-scale contrast")])
def test_attenuation_holds_whatever_the_rows_and_offsets(link, scale):
    model = MixedModel({"(Intercept)": -1, "x": 1, "age": 0.1}, 2.0, link=link)
    found = model.effect("x", (0, 1), {"age": [-3, 5]}, offset=[0.5, 2])
    assert found.attenuated and scale in found.note and 0 < found.link_scale.estimate < 1


def test_a_law_for_each_group():
    laws = {"a": Discrete([-1, 1], [0.5, 0.5]), "b": "bridge"}
    variances = {"a": None, "b": math.pi**2}  # A bridge law of this variance halves the predictor.
    model = MixedModel([1.0], variances, law=laws, joint_cov=np.diag([0, 0.25]))
    result = model.marginal_mean([1, 1], group=["b", "a"])
    assert_allclose(result.estimate, [special.expit(0.5), (0.5 + special.expit(2)) / 2], rtol=1e-12)
    assert_allclose(result.se, [0.5 * 3 / (16 * math.pi**2) / (2 + 2 * math.cosh(0.5)), 0], rtol=1e-7)
    contrast = model.contrast(model.rows([1], group="a"), model.rows([1], group="b"))
    assert not contrast.attenuated and "differs by group" in contrast.note


@pytest.mark.parametrize(
    ("variable", "estimand", "reason"),
    [
        ("x", "population-averaged", None),
        ("t", "marginal", "random slope"),
        ("x", "standardized", "row to row"),
    ],
)
def test_attenuation_is_claimed_only_where_it_holds(variable, estimand, reason):
    model = fitted("logit")
    contrast = model.effect(variable, (0, 1), DATA, estimand=estimand)
    assert contrast.attenuated is (reason is None)
    if reason:
        assert reason in contrast.note
    else:
        share = contrast.link_scale.estimate / (0.5 - 0.2 * T)
        assert ((share > 0) & (share < 1)).all()


def test_no_attenuation_is_claimed_without_variance():
    singular = MixedModel([-1, 1], [[1, -0.5], [-0.5, 0.25]])
    assert "no variance" in singular.contrast([1, 0], [1, 1], [1, 2], [1, 2]).note


def test_a_link_from_callables_agrees_with_the_built_in_one():
    own = Link(special.expit, lambda eta: 0.25 / np.cosh(eta / 2) ** 2, special.logit, symmetric=True)
    mine, known = (fitted(link).effect("x", (0, 9), DATA).odds_ratio for link in (own, "logit"))
    assert_allclose(mine.to_frame(), known.to_frame(), rtol=1e-6)


def test_samples_of_different_sizes_are_compared_only_as_averages():
    model = MixedModel([0, 1], 0.0)
    first, second = [[1, 0], [1, 1]], [[1, 2], [1, 3], [1, 4]]
    difference = model.contrast(first, second, estimand="standardised").difference.estimate
    assert difference == pytest.approx(special.expit([2, 3, 4]).mean() - special.expit([0, 1]).mean())
    with pytest.raises(InputError, match="Cannot compare 2 rows with 3"):
        model.contrast(first, second)


def test_chunks_do_not_change_the_answer(monkeypatch):
    def answers(model):
        return [
            model.means(DATA, **OPTIONS),
            model.effect("t", (0, 1), DATA, **OPTIONS).to_frame(),
            model.slope("t", DATA, estimand="standardised", **OPTIONS).to_frame(),
            model.marginal_coefficients(DATA, weights=W + 1).to_frame(),
        ]

    whole = answers(fitted("logit"))
    monkeypatch.setattr(chunks, "MOST_ROWS", 1)
    for chunked, expected in zip(answers(fitted("logit")), whole, strict=True):
        assert_allclose(chunked, expected, rtol=1e-6)


def test_memory_beyond_the_result_is_bounded():
    model, rows = MixedModel(np.zeros(40), np.eye(2), np.eye(40)), np.ones((100_000, 40))
    model.marginal_mean(rows[:2], rows[:2, :2])
    tracemalloc.start()
    model.marginal_mean(rows, rows[:, :2])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows.nbytes / 2


def test_marginal_coefficients_of_many_rows():
    model, rng = fitted("logit"), np.random.default_rng(2)
    rows = design(*rng.normal(size=(2, 9000)))
    g = special.logit(model.marginal_mean(rows).estimate)
    assert_allclose(model.marginal_coefficients(rows).estimate, np.linalg.lstsq(rows, g)[0], rtol=1e-10)
