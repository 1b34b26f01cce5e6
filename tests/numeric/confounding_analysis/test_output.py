"""The report, JSON and files for a paper."""

import csv
import json
import pickle

import pytest
from pytest import approx

import numeric

HOSTILE = {"A": "=SUM(A1)", "B": "a|b_*c* <i>", "C": r"\input{x} 5% & $"}


@pytest.fixture
def labelled(graded, compare):
    frame = graded.assign(x=graded.x.map(HOSTILE), age=graded.age.where(graded.index > 2))
    return compare(frame[(frame.y < 2) | (graded.x != "C")], reference=HOSTILE["A"])


def test_csv_holds_every_digit_and_no_formula(labelled, tmp_path):
    labelled.write(tmp_path / "a.csv")
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text("utf-8").splitlines()))
    assert len(rows) == len(labelled) + len(labelled.risks)
    assert {row["reference"] for row in rows} == {"'=SUM(A1)", ""}
    assert [float(rows[0][name]) for name in ("se", "p_value")] == labelled[["se", "p_value"]].iloc[
        0
    ].tolist()
    assert "Dropped" in rows[0]["analysis"] and any(row["note"].startswith("Withheld") for row in rows)


@pytest.mark.parametrize(
    ("name", "separator", "escaped"),
    [("a.md", " | ", r"a\|b\_\*c\* \<i\>"), ("a.TEX", " & ", r"\textbackslash{}input\{x\} 5\% \& \$")],
)
def test_a_table_for_a_paper_keeps_labels_as_text_and_the_notes(labelled, tmp_path, name, separator, escaped):
    labelled.write(tmp_path / name, rows=["marginal_adjusted", "khb_full"])
    text = (tmp_path / name).read_text("utf-8")
    assert escaped in text and "Dropped" in text and "Withheld. No one" in text
    assert (text.count("Marginal, adjusted"), text.count("KHB, full"), text.count("IPW,")) == (4, 2, 0)
    assert {line.count(separator) for line in text.splitlines()} == {0, 5}
    with pytest.raises(numeric.InputError, match="exists"):
        labelled.write(tmp_path / name)


def test_many_comparisons_print_a_line_each(graded, compare):
    table = compare(graded, by="sex")
    lines = repr(table).splitlines()
    assert len(lines) < len(table) / 2 and max(map(len, lines)) <= 120
    full = table.loc["khb_full"].iloc[-1]
    assert f"({full.odds_ratio_low:.2f}, {full.odds_ratio_high:.2f})" in repr(table)
    assert repr(compare(graded, by="sex", rows="all")).count("\n  khb_naive") == 4
    assert repr(pickle.loads(pickle.dumps(table))) == repr(table)


def test_a_percentage_has_the_p_value_of_its_numerator_and_a_risk_stays_in_range(people, analyse):
    table = analyse(people.assign(y=people.y * (people.index % 40 == 0) | (people.index < 4)), "age")
    assert table.p_value["khb_percent"] == approx(table.p_value["khb_difference"])
    assert (table.risks.estimate < 2 * table.risks.se).any() and (table.risks.low > 0).all()


def test_the_command(graded, compare, cli, tmp_path):
    graded.assign(square=graded.age**2).to_csv(tmp_path / "a.csv", index=False)
    options = """--outcome y --outcome-type ordered --outcome-levels 0,1,2 --exposure x,sex --json
        --reference A --confounders age,square --group years=age,square --shapley --scale risk"""
    result = json.loads(
        cli("confounding", tmp_path / "a.csv", *options.split(), "--out", tmp_path / "a.md").stdout
    )
    found = {(own["exposure"], own["outcome"]): own["estimates"] for own in result["comparisons"]}
    assert list(found) == [(x, y) for x in "BCm" for y in ("1", "2", None)] and "estimates" not in result
    risks = {(own["exposure"], own["outcome"]): own["estimates"]["risk_adjusted"] for own in result["risks"]}
    ratio = risks["C", "2"]["estimate"] / risks["A", "2"]["estimate"]
    assert found["C", "2"]["marginal_adjusted"]["risk_ratio"] == approx(ratio)
    assert found["C", "2"]["marginal_adjusted"]["odds_ratio"] is None
    assert "due to years" in (tmp_path / "a.md").read_text("utf-8")
    repeated = options.replace("x,sex", "x --exposure sex").replace("--shapley", "").split()
    assert len(json.loads(cli("confounding", tmp_path / "a.csv", *repeated).stdout)["comparisons"]) == 9
    assert cli("confounding", tmp_path / "a.csv", *options.split(), "--group", "age").exit_code == 2
