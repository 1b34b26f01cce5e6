"""Survey codes are never guessed at, and what is printed is no surer than the data."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from pytest import approx

import numeric


@pytest.fixture
def stata(tmp_path):
    def call(frame, **labels):
        frame.to_stata(tmp_path / "survey.dta", value_labels=labels, write_index=False)
        return numeric.read_table(tmp_path / "survey.dta")

    return call


@pytest.fixture
def survey(people):
    school = (12 + 2 * people.age).round()
    return people.assign(school=school.where(people.index >= 30, 99))


def test_a_refused_code_is_not_years_of_school(survey, stata, analyse):
    frame = stata(survey, school={99: "refused"})
    for held in (
        frame,
        frame.iloc[10:].copy(),
        frame.assign(school=frame.school.cat.rename_categories(_plain)),
    ):
        with pytest.raises(
            numeric.InputError, match=r"refused.*--missing school=.*--categorical or --numeric"
        ):
            analyse(held, "school")
    for missing in 99, "refused", {"school": [99]}, "school=98,99":
        assert_frame_equal(analyse(frame, "school", missing=missing), analyse(survey[30:], "school"))
    assert_frame_equal(analyse(frame[30:], "school"), analyse(survey[30:], "school"))
    assert_frame_equal(analyse(frame, "school", numeric="school"), analyse(survey, "school"))


def _plain(category):
    """As pandas.read_stata gives it."""
    return str(category) if isinstance(category, str) else category


def test_a_stray_code_does_not_make_regions_a_number(people, stata, analyse):
    frame = stata(people.assign(group=people.group.map({"a": 1, "b": 2, "c": 5})), group={1: "n", 2: "e"})
    with pytest.raises(numeric.InputError, match="none for others"):
        analyse(frame)
    assert analyse(frame, categorical="group").estimate.to_numpy() == approx(
        analyse(people).estimate.to_numpy()
    )


@pytest.mark.parametrize("name", ["x", "y"])
def test_yes_no_and_refused(people, stata, analyse, name):
    coded = (2 - people[name]).where(people.index >= 20, 9).where(people.index >= 3, 77)
    frame = stata(people.assign(**{name: coded}), **{name: {1: "yes", 2: "no", 9: "refused"}})
    for missing in None, 77:
        with pytest.raises(numeric.InputError, match=f"--missing {name}="):
            analyse(frame, missing=missing)
    expected = analyse(people[20:])
    assert_frame_equal(analyse(frame, missing=[9, 77]), expected)
    by_code = analyse(frame, missing=[9, 77], **{"exposure_level" if name == "x" else "outcome_level": 2})
    assert by_code.estimate["khb_full"] == approx(-expected.estimate["khb_full"])


def test_an_exposure_of_a_few_whole_numbers_must_be_declared(people, analyse):
    frame = people.assign(x=people.x + (people.dose > 0) + 1)
    with pytest.raises(numeric.InputError, match="--categorical or --numeric"):
        analyse(frame)
    assert analyse(frame, categorical="x").exposure.unique().tolist() == ["2", "3"]
    per_half = analyse(frame.assign(x=frame.x / 2)).estimate["khb_full"]
    assert analyse(frame, numeric="x").estimate["khb_full"] == approx(per_half / 2)


def test_a_bare_code_spares_counts_and_clusters(people, analyse):
    frame = people.assign(n=9)
    assert analyse(frame, count="n", cluster="site", missing=9).attrs["n"] == 5400
    assert analyse(frame, cluster="site", missing="site=9").attrs["dropped"] == (people.site == 9).sum() > 0


def test_margins_are_not_counted_as_people(people, analyse):
    counts = people.value_counts(["y", "x", "group"]).reset_index()
    margins = people.value_counts(["y", "x"]).reset_index().assign(group="Total")
    both = pd.concat([counts, margins])
    with pytest.raises(numeric.InputError, match="--missing group=Total"):
        analyse(both, "group", count="count")
    assert analyse(both, "group", count="count", missing="group=Total").attrs["n"] == 600


@pytest.mark.parametrize(("low", "formula"), [(0, "stata-suest"), (1, "stata-sureg")])
def test_stata_chooses_by_the_codes_behind_the_labels(people, stata, analyse, low, formula):
    plain = people.assign(sex=(people.age > 0) + low)
    frame = stata(plain, sex={low: "male", low + 1: "female"})
    assert analyse(frame, "sex", se="stata").se.to_numpy() == approx(
        analyse(plain, "sex", se=formula).se.to_numpy()
    )


@pytest.mark.parametrize("se", ["sandwich", "bootstrap"])
def test_too_few_clusters_give_no_interval(people, analyse, se):
    for site in people.site % 3, np.where(people.x, people.site % 2, 2 + people.site):
        table = analyse(people.assign(site=site), cluster="site", se=se, replicates=20)
        assert table.estimate.to_numpy() == approx(analyse(people).estimate.to_numpy())
        assert table[["se", "low", "high", "odds_ratio_low"]].isna().all(axis=None)
        assert table.note.str.contains("No standard error").all()
        assert "No standard error" in repr(table)


def test_every_printed_standard_error_has_two_digits(people, analyse):
    for table in analyse(people.assign(n=10**7), count="n"), analyse(people.assign(x=people.dose * 1e5)):
        printed = dict(re.findall(r"^  (\w+_\w+) +\S+ +([-+\de.]+)", repr(table), re.MULTILINE))
        assert len(printed) >= 6
        for name, se in printed.items():
            assert float(se) == approx(table.se[name], rel=0.05)


def test_repeated_lists_add_up(survey, analyse, cli, tmp_path):
    survey.loc[40:49, "age"] = -1
    survey.to_csv(tmp_path / "a.csv", index=False)
    options = "--outcome y --exposure x --confounders school --confounders age --missing 99 --missing age=-1"
    result = json.loads(cli("confounding", tmp_path / "a.csv", *options.split(), "--json").stdout)
    expected = analyse(survey[(survey.school != 99) & (survey.age != -1)], ["school", "age"])
    assert (result["n"], result["estimates"]["khb_full"]["se"]) == (560, approx(expected.se["khb_full"]))
