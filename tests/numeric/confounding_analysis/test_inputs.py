"""Frames as users hold them, and the command."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import numeric


@pytest.mark.parametrize(
    "recode",
    [
        lambda x: x == 1,
        lambda x: x.astype("boolean"),
        lambda x: x.astype("Int8"),
        lambda x: x + 1.0,
        lambda x: x.astype(str),
        lambda x: x.map({0: "nein", 1: "ja"}),
        lambda x: x.map({0: "untreated", 1: "treated"}),
        lambda x: x.map({0: "placebo", 1: "drug"}),
        lambda x: x.map({0: "Non-smoker", 1: "Smoker"}),
        lambda x: x.map({0: "0", 1: "1+"}).astype("string"),
        lambda x: pd.Categorical(x.map({0: "No", 1: "Yes"}), ["Yes", "No", "Refused"]),
        lambda x: pd.Categorical(x.map({0: "low", 1: "high"}), ["low", "high"]),
        lambda x: np.where(x, np.resize(["Yes", " YES", "yes "], len(x)), "no"),
    ],
)
def test_any_two_values_serve_as_outcome_and_exposure(people, analyse, recode):
    expected = analyse(people)
    for name in "xy":
        assert analyse(people.assign(**{name: recode(people[name])})).equals(expected)


def test_the_level_that_counts_as_1_is_shown_and_can_be_set(people, analyse):
    frame = people.assign(y=people.y.map({0: "alive", 1: "dead"}), x=people.x == 1)
    usual = analyse(frame)
    assert "y = dead counts as 1" in repr(usual)
    for flipped in analyse(frame, outcome_level="Alive"), analyse(frame, exposure_level=0):
        assert flipped.estimate["khb_full"] == approx(-usual.estimate["khb_full"])


def test_incomplete_rows_are_dropped_and_counted(people, analyse):
    holed = people.astype({"age": "Float64", "group": object})
    holed.loc[:2, "age"] = pd.NA
    holed.loc[2:5, "group"] = [None, " . ", "NA", ""]
    holed.loc[:50, "dose"] = np.nan
    table = analyse(holed)
    pd.testing.assert_frame_equal(table, analyse(people[6:]))
    assert (table.attrs["n"], table.attrs["dropped"]) == (594, 6)
    assert "age in 3, group in 4" in repr(table)


def test_levels_may_be_empty_numbered_or_told_apart_by_case_alone(people, analyse):
    expected = analyse(people).loc[:"khb_share[group]", "estimate":"high"]
    for group in (
        pd.Categorical(people.group, ["unseen", "c", "b", "a"]),
        people.group.map({"a": "AA", "b": "Aa", "c": "aa"}),
        people.group.map({"a": 10, "b": 2, "c": 3}).astype("category"),
    ):
        pd.testing.assert_frame_equal(
            analyse(people.assign(group=group)).loc[expected.index, :"high"], expected
        )


def test_names_are_only_names(people, analyse):
    names = {"y": "1/0", "x": 0, "age": "log(age) + x_percent", "group": ("a", "b")}
    table = numeric.confounding(people.rename(columns=names), "1/0", 0, list(names.values())[2:])
    assert table.estimate.to_numpy() == approx(analyse(people).estimate.to_numpy())
    assert "khb_share[log(age) + x_percent]" in repr(table)


def test_without_confounders_nothing_is_confounded(people, analyse):
    percents = analyse(people, []).loc[["marginal_percent", "conditional_percent", "khb_percent"]]
    assert percents.estimate.to_numpy() == approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("column", "value", "options", "message"),
    [
        ("age", "unknown", {}, "'age', row 7: 'unknown' is not a number"),
        ("age", np.inf, {}, "row 7: 'inf' is not a finite"),
        ("age", 1e200, {}, "age holds 1e\\+200"),
        ("y", 9, {}, "row 7: '9' is one of 3 values"),
        ("x", "maybe", {}, "'x', row 7: 'maybe'"),
        ("site", 1.5, {"count": "site"}, "row 7: '1.5' is not a whole number"),
        ("w", -1, {"weights": "w"}, "row 7: '-1' is negative"),
    ],
)
def test_a_bad_cell_is_named(people, analyse, column, value, options, message):
    people = people.astype({column: object})
    people.loc[7, column] = value
    with pytest.raises(numeric.InputError, match=message):
        analyse(people, **options)


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({}, {"confounders": ["agee"]}, "Did you mean 'age'"),
        ({}, {"confounders": ["age", "X"]}, "'x' is named twice"),
        ({}, {"categorical": ["site"]}, "in no model"),
        ({}, {"categorical": "age", "numeric": "Age"}, "both categorical and numeric"),
        ({}, {"missing": "agee=9"}, "Did you mean 'age'"),
        ({}, {"missing": "age="}, "missing takes numbers and labels"),
        ({"age": pd.date_range("2020", periods=600)}, {}, "holds times"),
        ({}, {"outcome_level": "dead"}, "has no level 'dead'"),
        ({}, {"exposure": "group", "confounders": "age"}, "compared with in --reference"),
        ({}, {"se": "stata", "cluster": "site"}, "neither weights nor clusters"),
        ({}, {"outcome_model": "full"}, "Unknown outcome_model"),
        ({}, {"confidence": 95}, "between 0 and 1"),
        ({"x": 1}, {}, "'1' in every row"),
        ({"age": np.nan}, {}, "No row can be used. Missing: age in 600"),
        ({"age": [f"{n} kg" for n in range(600)]}, {}, "row 0: '0 kg' is not a number"),
        ({}, {"cluster": "x"}, "one cluster"),
    ],
)
def test_a_bad_request_is_explained(people, analyse, changes, options, message):
    with pytest.raises(numeric.InputError, match=message):
        analyse(people.assign(**changes), **options)


def test_too_many_levels_are_refused(people, analyse):
    many = pd.concat([people] * 4).assign(age=np.arange(2400))
    with pytest.raises(numeric.InputError, match="age has 2,400 levels"):
        analyse(many, categorical="age")
    with pytest.raises(numeric.InputError, match="2,000 strata"):
        analyse(many, propensity_model="saturated")


def test_the_command_prints_strict_json(people, analyse, cli, tmp_path):
    people.loc[people.group == "a", "y"] = 0
    people.rename(columns={"age": "Age, years"}).to_csv(tmp_path / "people.csv", sep=";", decimal=",")
    arguments = ["confounding", tmp_path / "people.csv", "--outcome", "Y", "--exposure", "x", "--json"]
    result = json.loads(cli(*arguments, "--confounders", '"age, years", group').stdout)
    assert result["n"] == 600
    assert result["estimates"]["conditional_adjusted"]["estimate"] is None
    assert result["estimates"]["khb_full"]["se"] == approx(analyse(people).se["khb_full"])
    assert cli(*arguments, "--confounders", "height").exit_code == 2
