"""Separation, collinearity and empty strata: what is withheld, what stands, and what is named."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit

from numeric.confounding_analysis.data.variables import Variable
from numeric.confounding_analysis.fitting.design import Design
from numeric.confounding_analysis.fitting.fit import Fit

MAIN = ["marginal_unadjusted", "marginal_adjusted", "conditional_unadjusted", "conditional_adjusted"]
MAIN += ["ipw_adjusted", "khb_reduced", "khb_full"]


def withheld(table):
    return {name for name in MAIN if np.isnan(table.estimate[name])}


def test_separated_rows_are_those_that_linear_programming_finds(raised_margins):
    kinds, fits, margins = set(), [], []
    for seed in range(200):
        random = np.random.default_rng(seed)
        size = random.integers(8, 80)
        a, b = random.standard_t(3, (2, size)).round(random.integers(3))
        group = random.integers(5, size=size).astype(float)
        y = 1.0 * (random.random(size) < expit(random.choice([1, 3, 10]) * (a + (group == 1)) - b))
        design = Design.of([Variable("a", a), Variable("b", b), Variable("g", group, list("vwxyz"))], size)
        weight = random.choice([1, 1, 1, 1000 if seed % 2 else 1], size)
        fits.append(Fit.of(design, Variable("y", y, ["0", "1"]), weight / weight.sum()))
        margins.append(design.matrix * (2 * y[:, None] - 1))
    for seed, (fit, expected) in enumerate(zip(fits, raised_margins(margins), strict=True)):
        assert (fit.separated.any(axis=0) == expected).all(), seed
        assert fit.failed == expected.all(), seed
        kinds.add((expected.any(), expected.all()))
    assert len(kinds) == 3


def test_a_level_without_events_leaves_the_limits_that_are_finite(people, analyse):
    people.loc[people.group == "a", "y"] = 0
    table = analyse(people)
    assert withheld(table) == {"conditional_unadjusted", "conditional_adjusted", "khb_reduced"}
    assert "with group = a have y = 1" in table.note["khb_reduced"]
    rest = people[people.group != "a"]
    assert table.estimate["khb_full"] == approx(analyse(rest).estimate["khb_full"])
    # The limit is approached by giving the level events of ever smaller weight.
    faint = people[people.group == "a"].assign(y=1, w=1e-8)
    nearly = analyse(pd.concat([people.assign(w=1.0), faint]), weights="w")
    assert withheld(nearly) == set()
    columns = ["estimate", "se"]
    assert table.loc["marginal_adjusted", columns].tolist() == approx(
        nearly.loc["marginal_adjusted", columns].tolist(), rel=1e-5
    )


def test_a_level_without_exposed_rows(people, analyse):
    table = analyse(people[~((people.group == "c") & (people.x == 1))])
    assert withheld(table) == {"marginal_adjusted", "conditional_adjusted", "ipw_adjusted"}
    assert table.note["marginal_adjusted"] == "Withheld. No one in the group x = 1 has group = c."
    assert "group = c" in table.note["ipw_adjusted"]


@pytest.mark.parametrize("ties", [False, True])
def test_a_continuous_variable_that_separates_is_named(people, analyse, ties):
    people["age"] = people.age.round(1)
    people["y"] = np.where(ties & (people.age == 0), people.y, people.age > 0)
    table = analyse(people)
    assert withheld(table) >= {"conditional_unadjusted", "conditional_adjusted", "khb_reduced"}
    assert "age predicts y perfectly" in table.note["khb_reduced"]
    assert "ipw_adjusted" not in withheld(table)


def test_variables_that_separate_only_together_are_named(people, analyse):
    table = analyse(people.assign(x=people.age > people.dose), ["age", "dose"])
    assert "age, dose together predict x" in table.note["ipw_adjusted"]


def test_large_effects_and_wild_values_are_not_separation(people, analyse):
    strong = people.assign(y=np.random.default_rng(0).random(len(people)) < expit(15 * people.age))
    assert withheld(analyse(strong)) == set()
    wild = people.copy()
    row = wild.index[(wild.y == 1) & (wild.x == 1)][0]
    wild.loc[row, "age"] = 1e9
    assert analyse(wild).estimate["khb_full"] == approx(analyse(people.drop(row)).estimate["khb_full"])
    rare = pd.DataFrame({"z": [0] * 4 + [1] * 4, "x": [0, 0, 1, 1] * 2, "y": [0, 1] * 4})
    rare["n"] = [1e9, 1, 1, 1e9] * 2
    assert analyse(rare, "z", count="n").estimate["conditional_adjusted"] == approx(2 * np.log(1e9))


def test_a_level_that_is_all_but_separated_is_named(people, analyse):
    # The two rows of the first level fit almost perfectly over a vast range of its coefficient.
    pair = pd.DataFrame({"y": [0, 1], "x": 1, "age": [-200, 200], "group": "_first"})
    note = analyse(pd.concat([people, pair])).note["khb_reduced"]
    assert note == "Withheld. Near separation: the likelihood of y is flat in group."


def test_collinear_confounders_lose_only_their_own_shares(people, analyse):
    table = analyse(people.assign(months=12 * people.age + 3, same=7), ["age", "months", "group", "same"])
    names = [*MAIN, "khb_share[group]"]
    assert table.loc[names, "estimate":"se"].to_numpy() == approx(
        analyse(people).loc[names, "estimate":"se"].to_numpy()
    )
    assert table.note["khb_share[age]"] == "Withheld. Collinear: age, months."
    assert "same has one value only" in repr(table)


def test_a_confounder_that_copies_the_exposure(people, analyse):
    table = analyse(people.assign(copy=1 - people.x), ["age", "copy"])
    assert withheld(table) == {"marginal_adjusted", "conditional_adjusted", "ipw_adjusted", "khb_full"}
    assert table.note["khb_full"] == "Withheld. Collinear: x, copy."
    notes = analyse(people.assign(copy=1 - people.x), ["age", "copy"], outcome_model="main").note
    assert notes["marginal_adjusted"] == notes["conditional_adjusted"] == table.note["khb_full"]


def test_collinear_concomitants_matter_only_if_they_copy_the_exposure(people, analyse):
    people = people.assign(copy=1 - people.x, twice=2 * people.dose)
    table = analyse(people, concomitants=["copy"])
    assert set(table.note[["khb_reduced", "khb_difference"]]) == {"Withheld. Collinear: x, copy."}
    both, one = (analyse(people, concomitants=names).se for names in (["dose", "twice"], ["dose"]))
    assert both.to_numpy() == approx(one.to_numpy())


def test_a_separated_level_withholds_its_share_even_if_the_groups_have_as_much_of_it(analyse):
    frame = pd.DataFrame({"z": [0] * 4 + [1] * 4, "x": [0, 0, 1, 1] * 2, "y": [0, 1] * 4})
    table = analyse(frame.assign(n=[30, 20, 25, 25, 10, 0, 10, 0]), "z", count="n")
    assert np.isnan(table.estimate["khb_difference"]) and "The estimate stands" in table.note["khb_full"]
    assert "stands" not in table.note["khb_percent"]


def test_an_exposure_group_without_events(people, analyse):
    table = analyse(people.assign(y=people.y * people.x))
    assert withheld(table) == set(MAIN)
    assert table.note["marginal_unadjusted"] == "Withheld. No one in the group x = 0 has y = 1."
    table = analyse(people.assign(y=people.y | people.x))
    assert table.note["marginal_unadjusted"] == "Withheld. No one in the group x = 1 has y = 0."


@pytest.mark.parametrize("x", [0, 1])
def test_separation_in_one_group_is_told_with_that_group(people, analyse, x):
    people.loc[(people.x == x) & (people.group == "c"), "y"] = 0
    notes, cause = analyse(people).note, f"Separation in the group x = {x}: 0 of"
    assert notes["conditional_unadjusted"].startswith(f"Withheld. {cause}")
    assert notes["marginal_adjusted"].startswith(cause) and "stands" in notes["marginal_adjusted"]


def test_a_percentage_of_nothing_is_withheld(analyse):
    frame = pd.DataFrame({"z": [0] * 4 + [1] * 4, "x": [0, 0, 1, 1] * 2, "y": [0, 1] * 4})
    table = analyse(frame.assign(n=[7, 3, 14, 6, 2, 9, 4, 18]), "z", count="n")
    assert withheld(table) == set()
    assert table.estimate[["marginal_percent", "conditional_percent", "khb_percent"]].isna().all()


def test_a_dominant_weight_is_pointed_out(people, analyse):
    people.loc[people.index[people.x == 1][0], "age"] = -15
    assert "barely overlap" in analyse(people).note["ipw_adjusted"]
    # Each exposed person with z = 0 stands for 500 of the 1,600.
    frame = pd.DataFrame({"z": [0] * 4 + [1] * 4, "x": [0, 0, 1, 1] * 2, "y": [0, 1] * 4})
    table = analyse(frame.assign(n=[499, 499, 1, 1, 150, 150, 150, 150]), "z", count="n")
    assert "One person carries 31%" in table.note["ipw_adjusted"]
    table = analyse(frame.assign(n=[4990, 4990, 10, 10, 1500, 1500, 1500, 1500]), "z", count="n")
    assert table.note["ipw_adjusted"] == ""
