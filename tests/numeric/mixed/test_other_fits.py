"""Fits from statsmodels, posterior draws, and the measures of clustering."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from numeric import InputError, MixedModel

NODES, MASS = np.polynomial.hermite_e.hermegauss(80)
MASS /= MASS.sum()


def averaged(eta, sd, f=special.expit):
    return f(np.asarray(eta)[..., None] + np.asarray(sd)[..., None] * NODES) @ MASS


@pytest.fixture(scope="module")
def visits():
    rng = np.random.default_rng(3)
    data = pd.DataFrame(
        {"id": np.arange(120) % 8, "age": rng.uniform(20, 60, 120), "t": rng.normal(size=120)}
    )
    data["arm"], data["wave"] = rng.choice([*"abc"], 120), rng.choice([1, 5], 120)
    return data.assign(y=rng.binomial(1, special.expit(rng.normal(size=8)[data["id"]] + data["t"])))


def statsmodels_fit(formula, data):
    from statsmodels.genmod.bayes_mixed_glm import BinomialBayesMixedGLM

    model = BinomialBayesMixedGLM.from_formula(formula, {"id": "0 + C(id)", "slope": "0 + C(id):t"}, data)
    return model.fit_map(minim_opts={"gtol": 1e-3})


def test_a_statsmodels_formula_is_rebuilt_at_any_value(visits):
    import patsy

    formula = "C(arm, Sum) * standardize(age) + bs(age, df=3):t + C(wave)"
    fit = statsmodels_fit(f"y ~ {formula}", visits)
    design, model = patsy.dmatrix(formula, visits).design_info, MixedModel.from_statsmodels(fit)

    def mean(theta, **changes):
        data = visits.assign(**changes)
        sd = np.hypot(np.exp(theta[-2]), np.exp(theta[-1]) * data["t"])
        return averaged(np.asarray(patsy.dmatrix(design, data)) @ theta[:-2], sd).mean()

    theta, at = np.append(fit.fe_mean, fit.vcp_mean), {"arm": "b", "age": 31.5, "wave": 5}
    found = model.standardised_mean(at=at)
    gradient = (
        np.array([mean(theta + h, **at) - mean(theta - h, **at) for h in 1e-5 * np.eye(len(theta))]) / 2e-5
    )
    covariance = np.asarray(fit.cov_params())[: len(theta), : len(theta)]
    assert_allclose(
        [found.estimate, found.se**2], [mean(theta, **at), gradient @ covariance @ gradient], 1e-6
    )
    rise = (mean(theta, age=40 + 1e-4) - mean(theta, age=40 - 1e-4)) / 2e-4
    slope = model.slope("age", estimand="standardised", scale="response", at={"age": 40})
    assert slope.estimate == pytest.approx(rise, rel=1e-6)
    assert np.isfinite(model.slope("age").estimate).all()


def test_statsmodels_fits_that_cannot_be_taken(visits):
    import statsmodels.formula.api as smf

    with pytest.raises(InputError, match="row by row"):
        MixedModel.from_statsmodels(statsmodels_fit("y ~ I(t - t.mean())", visits))
    with pytest.raises(InputError, match=r"got OLS\. It has no random effects"):
        MixedModel.from_statsmodels(smf.ols("y ~ t", visits).fit())
    with pytest.raises(InputError, match=r"got GEE\. Its coefficients are population-averaged"):
        MixedModel.from_statsmodels(smf.gee("y ~ t", "wave", visits).fit())


def test_draws_are_evaluated_one_by_one():
    rng = np.random.default_rng(0)
    beta, sd = rng.normal([-1, 1], 0.5, (2, 20, 2)), rng.uniform(0.5, 2, (2, 20))
    risks = np.array([averaged(beta @ [1, x], sd).ravel() for x in (0, 1)])
    ratio, names = risks[1] / risks[0], ["const", "x"]
    for model in (
        MixedModel.from_draws(beta, sd=sd, names=names),
        MixedModel.from_draws(pd.DataFrame(beta.reshape(40, 2), columns=names), random_cov=sd.ravel() ** 2),
        MixedModel.from_draws(
            {"const": beta[..., 0], "x": beta[..., 1]},
            random_cov=[0.25 * sd**2, 0.75 * sd[..., None, None] ** 2],
            random_names=["1", "1"],
        ),
    ):
        found = model.effect("x", (0, 1), confidence=0.8).risk_ratio
        assert_allclose(
            [found.estimate, found.low, found.high], np.quantile(ratio, [0.5, 0.1, 0.9]), rtol=1e-8
        )
        assert found.se == pytest.approx(ratio.std(ddof=1))
    assert_allclose(model.marginal_mean(at={"x": [0, 1]}).covariance(), np.cov(risks), rtol=1e-7)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "either sd= or random_cov="),
        ({"sd": [1, 2]}, "has the shape"),
        ({"sd": [1, -2, 1]}, "log scale"),
        ({"sd": [1, 1, 1], "beta_cov": 1}, "their own uncertainty"),
    ],
)
def test_bad_draws(arguments, message):
    with pytest.raises(InputError, match=message):
        MixedModel.from_draws(np.ones((3, 2)), **arguments)


@pytest.mark.parametrize(
    ("link", "f", "latent"),
    [("logit", special.expit, np.pi**2 / 3), ("cloglog", lambda x: -np.expm1(-np.exp(x)), np.pi**2 / 6)],
)
def test_the_icc_and_the_median_ratio(link, f, latent):
    def truth(theta):
        eta, v = theta[0], theta[1] + theta[2]
        m, square = averaged(eta, v**0.5, f), averaged(eta, v**0.5, lambda x: f(x) ** 2)
        median = np.exp(stats.halfnorm(scale=(2 * v) ** 0.5).median())
        return np.array([v / (v + latent), (square - m * m) / (m * (1 - m)), median])

    theta, joint = np.array([-1, 0.5, 0.25]), np.array([[0.04, 0.01, 0], [0.01, 0.02, 0], [0, 0, 0.01]])
    found = MixedModel([-1], [0.5, 0.25], link=link, joint_cov=joint).clustering([1], [1, 1]).measures()
    jacobian = np.array([truth(theta + h) - truth(theta - h) for h in 1e-5 * np.eye(3)]) / 2e-5
    assert_allclose([one.estimate[0] for one in found.values()], truth(theta), rtol=1e-7)
    assert_allclose(
        [one.se[0] ** 2 for one in found.values()], np.diag(jacobian.T @ joint @ jacobian), rtol=1e-5
    )


def test_clustering_has_no_interval_without_the_uncertainty_of_the_variance():
    found = MixedModel([0], None, beta_cov=1, law="discrete(-2:0.5, 2:0.5)").clustering([1])
    assert found.latent_icc.estimate == pytest.approx(4 / (4 + np.pi**2 / 3))
    assert np.isnan(found.latent_icc.se) and found.median_ratio is None
