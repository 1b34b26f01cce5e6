"""Public count tables, against figures computed elsewhere."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import derive
import numeric

CASES = json.loads(Path(__file__).with_name("count_tables.json").read_text("utf-8"))["cases"]
WITH_FIGURES = pytest.mark.parametrize("name", ["gss2000_race", "ucb_admissions"])


def counts(name):
    return pd.read_csv(io.StringIO(CASES[name]["csv"]))


def analysed(name, frame=None, **options):
    return numeric.confounding(counts(name) if frame is None else frame, **CASES[name]["call"] | options)


@WITH_FIGURES
def test_matches_r_and_delicatessen(name):
    case, table = CASES[name], analysed(name)
    assert table.attrs["n"] == case["n"]
    assert table.estimate[list(case["estimate"])].to_dict() == approx(case["estimate"], abs=1e-9)
    assert table.se[list(case["se"])].to_dict() == approx(case["se"], rel=1e-5)


@WITH_FIGURES
def test_matches_the_formulas_of_stata(name):
    expected, table = CASES[name]["se_stata_formulas"], analysed(name, se="stata")
    assert table.se["khb_reduced"] == approx(expected["khb_reduced_glm"])
    assert table.se["khb_full"] == approx(expected["khb_full_glm"])
    assert table.se["khb_difference"] == approx(expected["khb_diff_sobel_suest"])
    assert analysed(name, se="stata-sureg").se["khb_difference"] == approx(expected["khb_diff_sobel_sureg"])
    for part in CASES[name]["khb_components"]:
        row = table.loc[f"khb_share[{part['term'].replace('dept', 'dept = ')}]"]
        assert (row.estimate, row.se) == approx((part["coef"], part["se"]))


def test_reproduces_table_6_of_the_paper():
    table = analysed("gss2000_race")
    odds = table.odds_ratio.round(3)
    assert odds[["marginal_unadjusted", "marginal_adjusted"]].tolist() == [0.691, 0.879]
    assert odds[["conditional_unadjusted", "conditional_adjusted"]].tolist() == [0.655, 0.770]
    assert odds[["khb_reduced", "khb_full"]].tolist() == [0.722, 0.824]
    percents = table.loc[["marginal_percent", "conditional_percent", "khb_percent"]]
    assert percents.estimate.round(1).tolist() == [65.2, 38.3, 40.8]
    assert np.isinf(percents[["low", "high"]]).all(axis=None)


def test_a_stratum_without_events_withholds_the_conditional_estimates_only():
    table = analysed("gss2000_race_income")
    withheld = table[table.estimate.isna()]
    assert set(withheld.index) == {name for name in table.index if name.startswith("conditional")}
    assert withheld.note.str.contains("0 of 11 with income = a_lt7000").all()
    assert round(table.estimate["khb_percent"], 1) == 65.9


def test_saturated_ipw_needs_the_stratum_without_graduates_removed():
    name = "gss2000_race_income"
    row = analysed(name, propensity_model="saturated").loc["ipw_adjusted"]
    assert np.isnan(row.estimate)
    assert "0 of 7 with (black, income) = (1, a_lt7000)" in row.note
    rest = counts(name).query("not (black == 1 and income == 'a_lt7000')")
    assert round(analysed(name, rest, propensity_model="saturated").odds_ratio["ipw_adjusted"], 3) == 0.993


@settings(max_examples=25)
@given(st.integers(2, 4).flatmap(lambda z: st.lists(st.integers(1, 5000), min_size=4 * z, max_size=4 * z)))
def test_agrees_with_the_symbolic_table(sizes):
    cells = np.reshape(sizes, (2, -1, 2))
    frame = pd.DataFrame([(*at, n) for at, n in np.ndenumerate(cells)], columns=["x", "z", "y", "n"])
    table = numeric.confounding(frame, "y", "x", ["z"], ["z"], "n")
    totals = cells.sum(axis=2)
    exact = derive.khb.Table(risk=(cells[..., 1] / totals).tolist(), weight=totals.tolist())
    for name in table.index[table.index.str.endswith("adjusted")]:
        assert table.estimate[name] == approx(float(getattr(exact, name)), abs=1e-9)
