from fractions import Fraction

import pytest

from derive.khb import Table, comparison
from derive.verification import khb, khb_categories
from numeric.testing.strategies import CountTable

WITH_INTERACTION = CountTable([[[8, 1], [2, 2], [2, 5]], [[2, 3], [5, 1], [3, 8]]]), Fraction(3)


@pytest.mark.parametrize("name", khb.PROPERTIES)
def test_every_property_rejects_faulty_functions(name, monkeypatch):
    for source in ("_general", "_without_interaction"):
        right = getattr(khb, source)

        def faulty(quantity, right=right):
            return lambda **entries: right(quantity)(**entries) + len(quantity) * entries["n00"]

        monkeypatch.setattr(khb, source, faulty)
    judge, _ = khb.PROPERTIES[name]
    assert judge(WITH_INTERACTION)


def test_a_failure_shows_its_table(monkeypatch):
    name = "adjusted equals unadjusted when X is independent of Z"
    monkeypatch.setitem(khb.PROPERTIES, name, (khb.PROPERTIES[name][0], False))
    check = khb.check_property(name)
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


@pytest.mark.parametrize("outcome_type", khb_categories.SPLITS)
@pytest.mark.parametrize("name", khb_categories.PROPERTIES)
def test_every_property_of_categories_rejects_faulty_formulas(name, outcome_type, monkeypatch):
    judge, independent = khb_categories.PROPERTIES[name]
    table = BALANCED if independent else THREE_BY_FOUR
    assert judge(table, outcome_type) is None
    for quantity in ("marginal_adjusted", "khb_difference"):
        right = comparison.FORMULAS[quantity]
        monkeypatch.setitem(comparison.FORMULAS, quantity, lambda own, right=right: right(own) + 5)
    assert judge(table, outcome_type)


def test_weighting_is_judged_on_the_risks_too(monkeypatch):
    monkeypatch.setattr(Table, "ipw_risks", property(lambda table: table.crude_risks))
    judge, _ = khb_categories.PROPERTIES["IPW equals standardisation for each category and exposure level"]
    assert "risk" in judge(THREE_BY_FOUR, "ordered")


@pytest.mark.parametrize("name", khb_categories.FIGURES)
def test_a_wrong_figure_fails(name, monkeypatch):
    *model, printed = khb_categories.FIGURES[name]
    monkeypatch.setitem(khb_categories.FIGURES, name, (*model, [printed[0].replace("2", "3"), *printed[1:]]))
    assert not khb_categories.check_figures(name).passed
