import math
import re
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Rational, log

from derive.khb import QUANTITIES, Table, UndefinedError
from derive.verification.khb import direct
from numeric.errors import InputError
from numeric.testing.strategies import confounding_tables

RISK, WEIGHT = [[0.2, 0.9], [0.4, 0.96]], [[300, 200], [250, 250]]
MODEL_FREE = [name for name in QUANTITIES if not name.startswith("khb")]
tables = st.integers(1, 5).flatmap(confounding_tables)
independent_tables = st.integers(2, 5).flatmap(lambda levels: confounding_tables(levels, independent=True))
few = settings(max_examples=15)


def undefined(table, names=MODEL_FREE):
    messages = {}
    for name in names:
        try:
            getattr(table, name)
        except UndefinedError as error:
            messages[name] = str(error)
    return messages


def test_gss_counts_give_the_estimates_of_r():
    table = Table.from_counts(events=[[24, 16], [8, 4]], totals=[[263, 58], [122, 12]])
    from_r = {
        "marginal_unadjusted": -0.36963917972544,
        "marginal_adjusted": -0.128499879216914,
        "conditional_unadjusted": -0.423414534527786,
        "conditional_adjusted": -0.261380892728827,
        "ipw_adjusted": -0.128499879216915,
        "marginal_percent": 65.2364018034124,
        "conditional_percent": 38.2683230228899,
    }
    for name, expected in from_r.items():
        assert not getattr(table, name).has(sympy.Float)
        assert float(getattr(table, name)) == pytest.approx(expected, rel=1e-11)


def test_floats_give_floats_and_count_as_free_of_interaction():
    table = Table(RISK, WEIGHT)
    assert all(getattr(table, name).is_Float for name in QUANTITIES)
    assert float(table.khb_reduced) == pytest.approx(math.log(8 / 3) + 0.1 * math.log(36), rel=1e-14, abs=0)
    rounded = Table([[1 / 3, 5 / 7], [1 / 2, 5 / 6]], WEIGHT)
    assert float(rounded.khb_full) == pytest.approx(math.log(2), rel=1e-14, abs=0)


@pytest.mark.parametrize(
    "convert", [np.array, pd.DataFrame, sympy.Matrix, lambda grid: tuple(map(tuple, grid))]
)
def test_any_grid_will_do(convert):
    assert Table(convert(RISK), convert(WEIGHT)).marginal_percent == Table(RISK, WEIGHT).marginal_percent


def test_any_kind_of_number_will_do():
    table = Table([[Fraction(1, 5), Decimal("0.9")], [np.float64(0.4), Rational(24, 25)]], WEIGHT)
    assert table.marginal_percent == Table(RISK, WEIGHT).marginal_percent


def test_no_interaction_gives_equations_12_and_13():
    k, M, odds = sympy.symbols("k M odds", positive=True)
    table = Table.no_interaction(k, M, odds, Table.symbolic().weight)
    assert table.conditional_adjusted == table.khb_full == log(k)
    assert table.khb_reduced == log(k) + table.theta * log(M)
    assert sympy.cancel(sympy.expand_log(table.conditional_unadjusted - table.khb_reduced)) == 0


def test_khb_has_a_component_for_each_dummy():
    table = Table.no_interaction(2, [3, 5], 1, [[2, 1, 1], [1, 2, 5]])
    assert table.thetas == [0, Rational(3, 8)]
    assert table.khb_components == [0, 3 * log(5) / 8]
    assert "not binary" in undefined(table)["theta"]


def test_interaction_leaves_only_khb_undefined():
    messages = undefined(Table([[0.4, 0.6], [0.6, 0.8]], WEIGHT), QUANTITIES)
    assert set(messages) == {"khb_full", "khb_reduced", "khb_difference", "khb_percent"}
    assert all("interaction" in message for message in messages.values())


@pytest.mark.parametrize("placeholder", [None, math.nan, np.float32("nan"), 0, 0.5])
def test_an_empty_cell_leaves_the_unadjusted_ratios(placeholder):
    table = Table([[0.2, 0.9], [0.4, placeholder]], [[300, 200], [250, 0]])
    messages = undefined(table, QUANTITIES)
    assert set(messages) == {name for name in MODEL_FREE if "unadjusted" not in name and name != "theta"}
    assert all("(X=1, Z=1) is empty" in message for message in messages.values())
    assert float(table.marginal_unadjusted) == pytest.approx(math.log(0.4 / 0.6 * 0.52 / 0.48))
    assert float(table.khb_reduced) == pytest.approx(float(table.conditional_unadjusted))


@pytest.mark.parametrize("risk", [0, 1, 1.0])
def test_a_certain_outcome_leaves_the_marginal_ratios(risk):
    messages = undefined(Table([[0.2, risk], [0.4, 0.96]], WEIGHT))
    assert set(messages) == {name for name in MODEL_FREE if name.startswith("conditional")}
    assert all("(X=0, Z=1) has a risk of" in message for message in messages.values())


def test_a_group_without_events_or_people_has_no_odds_ratio():
    assert set(undefined(Table([[0, 0], [0.4, 0.96]], WEIGHT))) == set(MODEL_FREE) - {"theta"}
    assert set(undefined(Table(RISK, [[0, 0], [1, 1]]), QUANTITIES)) == set(QUANTITIES)


def test_a_level_with_nobody_changes_nothing():
    padded, plain = Table([[None, *row] for row in RISK], [[0, *row] for row in WEIGHT]), Table(RISK, WEIGHT)
    assert all(getattr(padded, name) == getattr(plain, name) for name in set(QUANTITIES) - {"theta"})


def test_a_tiny_effect_is_not_taken_for_none():
    table = Table([[Fraction(1, 2)] * 2, [Fraction(1, 2) + Fraction(1, 10**50)] * 2], WEIGHT)
    assert float(table.marginal_unadjusted.evalf(100)) == pytest.approx(4e-50, rel=1e-14, abs=0)


def test_symbolic_tables_collapse_exactly():
    general = Table.symbolic()
    a, b, c, d = sympy.symbols("a:d")
    for table in (
        Table(general.risk, [[a * c, a * d], [b * c, b * d]]),
        Table([[a, a], [b, b]], general.weight),
    ):
        assert table.marginal_percent == table.conditional_percent == 0


def test_risks_from_a_logit_model_give_back_its_coefficients():
    a, b, c = sympy.symbols("a:c", real=True)
    table = Table([[1 / (1 + sympy.exp(-a - b * x - c * z)) for z in (0, 1)] for x in (0, 1)], WEIGHT)
    assert (table.conditional_adjusted, table.khb_reduced) == (b, b + c / 10)


def test_a_percentage_of_nothing_is_undefined():
    # The log odds average to 0 in both groups, though no two logarithms are alike.
    table = Table([[Rational(4, 5), Rational(1, 3)], [Rational(1, 2)] * 2], [[1, 2], [1, 1]])
    assert table.conditional_unadjusted == 0
    assert undefined(table) == {
        "conditional_percent": "conditional_percent is undefined: conditional_unadjusted is 0."
    }
    p, n = sympy.symbols("p n")
    assert "is 0" in undefined(Table([[p, p], [p, p]], [[n, 1], [2, 3]]))["marginal_percent"]


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: Table([[0.2, 1.2], [0.4, 0.5]], WEIGHT), "risk[0][1] must be from 0 to 1"),
        (lambda: Table([[0.2, math.nan], [0.4, 0.5]], WEIGHT), "risk[0][1] must be finite"),
        (lambda: Table([[0.2, "1/2"], [0.4, 0.5]], WEIGHT), "risk[0][1] must be a real number"),
        (lambda: Table(RISK, [[1, 1], [-1, 1]]), "weight[1][0] must be 0 or more"),
        (lambda: Table(RISK, [[1, 1], [math.inf, 1]]), "weight[1][0] must be finite"),
        (lambda: Table(RISK, [[0, 0], [0, 0]]), "every weight is 0"),
        (lambda: Table(RISK, [[1, 1, 1], [1, 1, 1]]), "differ in their levels of Z: 2 and 3"),
        (lambda: Table(RISK, [[1, 1], [1]]), "differ in length"),
        (lambda: Table([0.2, 0.4], WEIGHT), "indexed [x][z]"),
        (lambda: Table(RISK * 2, WEIGHT), "levels of X: 4 and 2"),
        (lambda: Table(RISK[:1], WEIGHT[:1]), "two rows"),
        (lambda: Table([{0: 0.2, 1: 0.9}] * 2, WEIGHT), "indexed [x][z]"),
        (lambda: Table.from_counts([[1, 301], [1, 1]], WEIGHT), "events[0][1] must be from 0 to its total"),
        (lambda: Table.no_interaction(0, 2, 1, WEIGHT), "k must be more than 0"),
        (lambda: Table.no_interaction(2, [2, 3], 1, WEIGHT), "1, not 2"),
        (lambda: Table.symbolic(0), "levels must be a whole number from 1"),
    ],
)
def test_bad_input_names_its_cause(build, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        build()


@few
@given(tables)
def test_exact_tables_match_mpmath_and_ipw_is_standardisation(drawn):
    table = Table(drawn.risk, drawn.weight)
    assert table.ipw_adjusted == table.marginal_adjusted
    for name, expected in direct.odds_ratios(drawn.risk, drawn.weight).items():
        if math.isnan(expected):
            assert name in undefined(table, [name])
        else:
            assert float(getattr(table, name)) == pytest.approx(float(expected), rel=1e-13, abs=1e-20)


@few
@given(independent_tables, tables)
def test_both_collapses_are_exact(independent, drawn):
    no_effect = [[row[0]] * len(row) for row in drawn.risk]
    for table in (Table(independent.risk, independent.weight), Table(no_effect, drawn.weight)):
        assert table.marginal_adjusted == table.marginal_unadjusted
        assert table.conditional_unadjusted == 0 or table.conditional_percent == 0


@few
@given(independent_tables, st.fractions(Fraction(1, 20), 20, max_denominator=20).filter(lambda k: k != 1))
def test_the_odds_ratio_does_not_collapse(drawn, k):
    factors = range(2, len(drawn.weight[0]) + 1)
    table = Table.no_interaction(k, factors, drawn.risk[0][0], drawn.weight)
    assert min(k, 1) < sympy.exp(table.marginal_unadjusted) < max(k, 1)


@few
@given(tables, st.data())
def test_relabelling_changes_nothing(drawn, data):
    order = data.draw(st.permutations(range(len(drawn.weight[0]))))
    table = Table(drawn.risk, drawn.weight)
    relabelled = Table(*([[row[z] for z in order] for row in grid] for grid in (drawn.risk, drawn.weight)))
    for name in MODEL_FREE:
        if name.endswith("adjusted"):
            assert getattr(table, name) == getattr(relabelled, name)
