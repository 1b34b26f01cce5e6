from dataclasses import replace

import pytest

from derive.khb import Table, comparison
from derive.verification.khb import binary, categories
from derive.verification.khb.categories import SPLITS
from numeric.testing.strategies import CountTable

WITH_INTERACTION = CountTable([[[8, 1], [2, 2], [2, 5]], [[6, 2], [5, 1], [3, 8]]])


@pytest.mark.parametrize("name", binary.CLAIMS.by_name)
def test_every_property_rejects_faulty_functions(name, monkeypatch):
    right = binary._function

    def faulty(quantity, interaction):
        return lambda **entries: right(quantity, interaction)(**entries) + len(quantity) * entries["n00"]

    monkeypatch.setattr(binary, "_function", faulty)
    assert binary.CLAIMS.by_name[name].objection(WITH_INTERACTION)


def test_a_failure_shows_its_table():
    claim = binary.CLAIMS.by_name["adjusted equals unadjusted when X is independent of Z"]
    (check,) = replace(binary.CLAIMS, by_name={"always": claim._replace(independent=False)}).checks()
    assert not check.passed
    assert "counts=" in check.detail


THREE_BY_FOUR = CountTable(
    [
        [[2 + (5 * x + 3 * z * z + 7 * y * (1 + x * z)) % 11 for y in range(3)] for z in range(4)]
        for x in range(3)
    ]
)
BALANCED = CountTable([[[1 + z, 9 - 2 * z, 2 + z] for z in range(4)]] * 3)
BALANCED.counts[1:] = [[cell[::-1] for cell in BALANCED.counts[0]], [[4, 4, 4]] * 4]


@pytest.mark.parametrize("outcome_type", SPLITS)
@pytest.mark.parametrize("name", categories.CLAIMS.by_name)
def test_every_property_of_categories_rejects_faulty_formulas(name, outcome_type, monkeypatch):
    judge, independent = categories.CLAIMS.by_name[name]
    table = BALANCED if independent else THREE_BY_FOUR
    kind = "ordered" if independent else outcome_type
    monkeypatch.setattr(categories, "SPLITS", {kind: SPLITS[kind]})
    assert judge(table) is None
    for quantity in ("marginal_adjusted", "khb_difference"):
        right = comparison.FORMULAS[quantity]
        monkeypatch.setitem(comparison.FORMULAS, quantity, lambda own, right=right: right(own) + 5)
    assert judge(table)


def test_weighting_is_judged_on_the_risks_too(monkeypatch):
    monkeypatch.setattr(Table, "ipw_risks", property(lambda table: table.crude_risks))
    judge, _ = categories.CLAIMS.by_name["IPW equals standardisation for each category and exposure level"]
    assert "risk" in judge(THREE_BY_FOUR)


@pytest.mark.parametrize("name", categories.FIGURES)
def test_a_wrong_figure_fails(name, monkeypatch):
    *model, printed = categories.FIGURES[name]
    monkeypatch.setitem(categories.FIGURES, name, (*model, [printed[0].replace("2", "3"), *printed[1:]]))
    assert not categories.check_figures(name).passed
