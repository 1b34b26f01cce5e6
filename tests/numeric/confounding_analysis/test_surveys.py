"""Strata, clusters and subgroups, against the textbook variance and R's survey package."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import numeric

DESIGN = {"weights": "w", "strata": "stratum", "cluster": "psu"}


def column(table, name):
    return np.concatenate([table[name], table.risks[name]])


@pytest.fixture
def survey(graded):
    """One cluster holds no woman."""
    return graded.assign(sex=graded.sex.mask((graded.stratum == 1) & (graded.psu == 0), "m"))


@pytest.mark.parametrize(
    "options",
    [
        {"link": "probit", "scale": "risk", "shapley": True},
        {"outcome_type": "multinomial", "concomitants": "dose"},
        {"outcome_model": "main", "concomitants": "dose", "scale": "difference"},
    ],
)
def test_a_subgroup_has_the_variance_of_its_derivatives_over_the_whole_design(survey, compare, options):
    women, step = survey[survey.sex == "f"], 1e-6

    def estimates(frame):
        return column(compare(frame, weights="w", **options), "estimate")

    def moved(stratum, psu):
        inside = (women.stratum == stratum) & (women.psu == psu)
        return estimates(women.assign(w=women.w * (1 + step * inside))) if inside.any() else base

    base, variance = estimates(women), 0
    for stratum, size in enumerate([2, 3, 2]):
        slopes = [(moved(stratum, psu) - base) / step for psu in range(size)]
        variance += size * np.var(slopes, axis=0, ddof=1)
    table = compare(survey, by="sex", **DESIGN, **options)
    assert column(table, "se")[column(table, "subgroup") == "f"] == approx(np.sqrt(variance), rel=1e-3)


@pytest.mark.parametrize(("cluster", "freedom", "se"), [("psu", 3, 0.15677865), (None, 210, 0.36313003)])
def test_matches_svyglm_on_a_subset(survey, analyse, cluster, freedom, se):
    frame = survey.assign(y=survey.y > 0, x=survey.x != "A")
    options = DESIGN | {"cluster": cluster}
    by = analyse(frame, by="sex", **options).query("subgroup == 'f'")
    incomplete = analyse(frame.assign(age=frame.age.where(frame.sex == "f")), **options)
    for row in by.loc["khb_full"], incomplete.loc["khb_full"]:
        assert (row.estimate, row.se) == approx((0.89884479, se), rel=1e-5)
        assert row.high == approx(row.estimate + stats.t.ppf(0.975, freedom) * row.se)
        assert row.p_value == approx(2 * stats.t.sf(abs(row.estimate) / row.se, freedom))


def test_a_count_is_as_many_people_of_a_stratum(survey, compare):
    counted = survey.assign(n=np.arange(len(survey)) % 3)
    rows = counted.loc[counted.index.repeat(counted.n)]
    rows = rows.assign(age=rows.age + 1e-13 * np.arange(len(rows)))
    options = {"strata": "stratum", "weights": "w", "by": "sex"}
    pd.testing.assert_frame_equal(compare(counted, count="n", **options), compare(rows, **options))


@pytest.mark.parametrize("cluster", ["psu", None])
def test_the_bootstrap_resamples_within_strata(analyse, cluster):
    # Strata differ far more than their clusters, so ignoring them would inflate the errors.
    random = np.random.default_rng(0)
    cells = pd.MultiIndex.from_product(
        [range(8), range(2), (0, 1), (0, 1)], names=["stratum", "psu", "x", "y"]
    )
    frame = cells.to_frame(index=False)
    frame["n"] = random.poisson(np.where(frame.y == frame.stratum % 2, 950, 50))
    options = {"count": "n", "strata": "stratum", "cluster": cluster}
    resampled = analyse(frame, [], se="bootstrap", replicates=70, **options)
    assert resampled.risks.se.to_numpy() == approx(analyse(frame, [], **options).risks.se.to_numpy(), rel=0.2)


def test_a_stratum_with_one_cluster_is_refused_by_name(survey, compare):
    with pytest.raises(numeric.InputError, match="Stratum '2' of stratum has only one cluster of psu"):
        compare(survey[(survey.stratum != 2) | (survey.psu == 0)], **DESIGN)


@pytest.mark.parametrize("options", [{}, {"outcome_model": "main"}, {"outcome_type": "multinomial"}])
def test_a_subgroup_that_lacks_a_level_keeps_the_others(graded, compare, options):
    frame = graded[(graded.sex == "m") | ((graded.x != "B") & (graded.group == "a"))]
    table = compare(frame, by="sex", **options)
    women, alone = table[table.subgroup == "f"], compare(frame[frame.sex == "f"], **options)
    assert set(women.note[women.exposure == "B"]) == {"Withheld. No one has x = B."}
    assert women[women.exposure == "C"].se.to_numpy() == approx(alone.se.to_numpy(), rel=1e-5)
    assert "sex = f: group has one value only" in repr(table)
