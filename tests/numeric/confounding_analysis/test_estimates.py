"""Estimates against statsmodels, and standard errors against differences and resampling."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import logit
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.regression.linear_model import WLS

NUMBERS = ["estimate", "se", "low", "high"]


def fit(formula, frame, **options):
    return GLM.from_formula(formula, frame, family=Binomial(), var_weights=frame.w).fit(tol=1e-13, **options)


@pytest.mark.parametrize(
    ("confounders", "model", "outcome", "propensity"),
    [
        (["age", "group"], "interaction", "x * (age + group)", "age + group"),
        (["age", "group"], "main", "x + age + group", "age + group"),
        (["old", "group"], "saturated", "x * old * group", "old * group"),
        (["old", "group"], "saturated", "x * old * group", "old + group"),
        (["old", "group"], "interaction", "x * (old + group)", "old * group"),
        (["age", "site"], "main", "x + age + C(site)", "age + C(site)"),
    ],
)
def test_contrasts_match_statsmodels(people, analyse, confounders, model, outcome, propensity):
    people = people.assign(old=people.age > 0, site=people.site % 30)
    table = analyse(
        people,
        confounders,
        categorical=confounders[1:],
        weights="w",
        outcome_model=model,
        propensity_model="saturated" if "*" in propensity else "main",
    )
    outcome_fit, score = fit(f"y ~ {outcome}", people), fit(f"x ~ {propensity}", people).predict()

    def arm(x):
        risk, own = outcome_fit.predict(people.assign(x=x)), people.w * (people.x == x)
        return {
            "marginal_unadjusted": logit(np.average(people.y, weights=own)),
            "marginal_adjusted": logit(np.average(risk, weights=people.w)),
            "conditional_unadjusted": np.average(logit(risk), weights=own),
            "conditional_adjusted": np.average(logit(risk), weights=people.w),
            "ipw_adjusted": logit(np.average(people.y, weights=own / (score if x else 1 - score))),
        }

    expected = pd.Series(arm(1)) - pd.Series(arm(0))
    assert table.estimate[expected.index].to_dict() == approx(expected.to_dict(), abs=1e-9)


def test_khb_with_a_continuous_exposure_and_a_concomitant_matches_its_definition(people, analyse):
    people = people.assign(
        dose=100 + 7 * people.dose, b=(people.group == "b") * 1, c=(people.group == "c") * 1
    )
    table = analyse(people, exposure="dose", concomitants=["x"], weights="w", cluster="site")
    residuals = {
        z: WLS.from_formula(f"{z} ~ dose + x", people, weights=people.w).fit().resid
        for z in ("age", "b", "c")
    }
    formula = "y ~ dose + x + age + b + c"
    reduced, naive = fit(formula, people.assign(**residuals)), fit("y ~ dose + x", people)
    found = table.estimate
    assert found["khb_full"] == approx(fit(formula, people).params["dose"])
    assert found["khb_reduced"] == approx(reduced.params["dose"])
    assert found["khb_rescaling"] == approx(reduced.params["dose"] / naive.params["dose"])
    assert found["khb_share[age]"] + found["khb_share[group]"] == approx(found["khb_difference"])
    assert found["khb_percent[age]"] + found["khb_percent[group]"] == approx(found["khb_percent"])
    assert "marginal_adjusted" not in table.index


@pytest.mark.parametrize("options", [{}, {"outcome_model": "main", "concomitants": ["dose"]}])
def test_the_sandwich_is_the_sum_of_squared_derivatives_in_each_clusters_weight(people, analyse, options):
    people["site"] %= 10

    def moved(site, step):
        frame = people.assign(w=people.w * (1 + step * (people.site == site)))
        return analyse(frame, weights="w", **options).estimate

    variance = sum(((moved(site, 1e-4) - moved(site, -1e-4)) / 2e-4) ** 2 for site in range(10))
    table = analyse(people, weights="w", cluster="site", **options)
    assert table.se.to_numpy() == approx(np.sqrt(variance.to_numpy()), rel=1e-5)
    assert "only 10 clusters" in repr(table)


def test_statas_sobel_variance_for_a_continuous_confounder(people, analyse):
    full, line = fit("y ~ x + age", people.assign(w=1)), WLS.from_formula("age ~ x", people).fit()
    theta_variance = line.bse["x"] ** 2 * line.df_resid / len(people)
    variance = (line.params["x"] * full.bse["age"]) ** 2 + full.params["age"] ** 2 * theta_variance
    se = analyse(people, "age", se="stata").se
    assert se["khb_difference"] == approx(np.sqrt(variance))
    assert se["khb_naive"] == approx(fit("y ~ x", people.assign(w=1)).bse["x"])


@pytest.mark.parametrize(("lower", "method"), [(0, "stata-suest"), (1, "stata-sureg")])
def test_stata_takes_the_robust_formula_for_a_confounder_coded_0_and_1(people, analyse, lower, method):
    people["old"] = lower + (people.age > 0)
    pd.testing.assert_frame_equal(*(analyse(people, ["dose", "old"], se=se) for se in ("stata", method)))


def test_sampling_weights_are_not_counts(people, analyse):
    table = analyse(people, weights="w")
    assert table.se["khb_full"] == approx(fit("y ~ x + age + group", people, cov_type="HC0").bse["x"])
    pd.testing.assert_frame_equal(table, analyse(people.assign(w=people.w * 1e6), weights="w"))


@pytest.mark.parametrize("options", [{}, {"cluster": "site"}, {"weights": "w"}])
def test_a_count_is_as_many_rows(people, analyse, options):
    people["n"] = np.arange(len(people)) % 4
    rows = people.loc[people.index.repeat(people.n)]
    # The jitter keeps equal rows from being merged back into counts.
    rows = rows.assign(age=rows.age + 1e-13 * np.arange(len(rows)))
    pd.testing.assert_frame_equal(analyse(people, count="n", **options), analyse(rows, **options))


@pytest.mark.parametrize(("scale", "shift"), [(4e4, 6e4), (1, 2e9), (1e-150, 0), (1e150, 0)])
def test_units_and_origin_of_a_confounder_do_not_matter(people, analyse, scale, shift):
    moved = analyse(people.assign(age=scale * people.age + shift))
    assert moved[NUMBERS].to_numpy() == approx(analyse(people)[NUMBERS].to_numpy(), rel=1e-4)


def test_a_year_and_its_square_are_not_taken_for_collinear(people, analyse):
    near, far = people.age.round(1), 2000 + people.age.round(1)
    tables = [
        analyse(people.assign(a=a, b=a * a), ["a", "b"]).loc[:"khb_rescaling", NUMBERS] for a in (near, far)
    ]
    assert tables[1].to_numpy() == approx(tables[0].to_numpy(), rel=1e-5)


@pytest.mark.parametrize("options", [{}, {"cluster": "site"}])
def test_the_bootstrap_is_near_the_sandwich(people, analyse, options):
    doubled = pd.concat([people, people])  # Only resampling whole clusters sees through this.
    names = ["marginal_adjusted", "conditional_adjusted", "ipw_adjusted", "khb_difference"]
    table = analyse(doubled, se="bootstrap", replicates=80, **options)
    assert table.se[names].to_numpy() == approx(analyse(doubled, **options).se[names].to_numpy(), rel=0.2)


def test_the_bootstrap_is_seeded_and_owns_up_to_lost_resamples(analyse):
    frame = pd.DataFrame({"z": [0] * 4 + [1] * 4, "x": [0, 0, 1, 1] * 2, "y": [0, 1] * 4})
    frame["n"] = [30, 20, 25, 25, 20, 30, 40, 1]
    first, again, other = (
        analyse(frame, "z", count="n", se="bootstrap", replicates=20, seed=s) for s in (1, 1, 2)
    )
    pd.testing.assert_frame_equal(first, again)
    assert first.se["khb_full"] != other.se["khb_full"]
    assert np.isnan(first.se["conditional_adjusted"])
    assert "resamples: too many" in first.note["conditional_adjusted"]
    assert first.note["khb_full"] == ""
    frame.loc[7, "n"] = 3
    few = analyse(frame, "z", count="n", se="bootstrap", replicates=40).loc["conditional_adjusted"]
    assert few.se > 0 and few.note.endswith("of 40 resamples: left out.")


def test_log_odds_ratios_get_normal_intervals(people, analyse):
    expected = fit("y ~ x + age + group", people.assign(w=1), cov_type="HC0").conf_int(0.1).loc["x"]
    row = analyse(people, confidence=0.9).loc["khb_full"]
    assert [row.low, row.high] == approx(expected.tolist())
    assert [row.odds_ratio_low, row.odds_ratio_high] == approx(np.exp(expected).tolist())


def test_three_levels_or_more_each_get_a_share(people, analyse):
    shares = analyse(people.assign(old=people.age > 0), ["old", "group"]).estimate.filter(like="share")
    assert shares.index.str[10:-1].tolist() == ["old", "group", "group = b", "group = c"]
    assert shares.iloc[2:].sum() == approx(shares["khb_share[group]"])
