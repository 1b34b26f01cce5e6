import math
import re
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Rational, log

from derive.khb import Table, UndefinedError
from numeric.errors import InputError
from numeric.testing.strategies import confounding_tables

WEIGHT = [[3, 2], [1, 1]]
COUNTS = [[[30, 20, 10], [10, 20, 30]], [[10, 10, 20], [5, 15, 60]]]
TWO = {"a": [0, 0, 1, 1], "b": ["u", "v", "u", "v"]}
outcome_types = st.sampled_from(["ordered", "multinomial"])
few = settings(max_examples=5)


def ordered(counts=COUNTS, **options):
    return Table.from_counts(counts, outcome_type="ordered", **options)


def model(equations, outcome_type, weight=WEIGHT, **options):
    log_odds = [[equations(x, z) for z in range(len(weight[0]))] for x in range(len(weight))]
    return Table.from_log_odds(log_odds, weight, outcome_type=outcome_type, **options)


@few
@given(confounding_tables(3), outcome_types)
def test_two_categories_are_the_binary_table(drawn, outcome_type):
    general = Table.from_counts(drawn.counts, outcome_type=outcome_type)
    assert general.estimates == Table.from_counts(drawn.events, drawn.weight).estimates


@few
@given(confounding_tables(2, categories=4), st.integers(1, 3))
def test_a_cut_is_the_binary_table_of_that_event(drawn, cut):
    binary = Table.from_counts(np.array(drawn.counts)[..., cut:].sum(axis=2), drawn.weight)
    for name, value in ordered(drawn.counts).comparison(outcome=cut).estimates.items():
        assert name.startswith("khb") or value == binary.estimates[name]


def test_the_population_includes_the_levels_not_compared():
    table = Table(
        [[Rational(1, 5), Rational(3, 5)], [Rational(1, 2), Rational(1, 2)], [None, Rational(1, 2)]],
        [[1, 1], [1, 1], [0, 4]],
        reference=1,
        scale="difference",
    )
    assert table.comparison(0).marginal_unadjusted == Rational(-1, 10)
    assert table.comparison(0).marginal_adjusted == 0
    with pytest.raises(UndefinedError, match=r"X=2, Z=0\) is empty"):
        table.comparison(2).marginal_adjusted  # noqa: B018


def test_symbolic_models_give_back_their_coefficients():
    a, b, g, h, *cuts = sympy.symbols("a b g h kappa1:4", real=True)
    table = model(lambda x, z: [b * x + g * z - cut for cut in cuts], "ordered")
    assert (table.khb_full, table.khb_reduced) == (b, b + g / 10)
    assert [each.conditional_unadjusted for each in table.comparisons] == [b + g / 10] * 3
    table = model(lambda x, z: [a * x + g * z, b * x + h * z - 1], "multinomial")
    assert [each.khb_reduced for each in table.comparisons] == [a + g / 10, b + h / 10]


def test_coefficients_with_many_digits():
    table = model(lambda x, z: [0.137 * x + 0.31 * z - 1.234, 2.011 * x + 3 * z - 1.5], "multinomial")
    assert [float(each.khb_reduced) for each in table.comparisons] == pytest.approx(
        [0.168, 2.311], rel=1e-14, abs=0
    )


def test_khb_needs_the_model_to_fit_everywhere():
    with pytest.raises(UndefinedError, match="without proportional odds"):
        model(lambda x, z: [x + z, 2 * x + z - 3], "ordered").khb_full  # noqa: B018
    with pytest.raises(UndefinedError, match="for outcome 2 at Z=0 and Z=1 differ"):
        model(lambda x, z: [x + z, x * z], "multinomial").comparison(outcome=1).khb_full  # noqa: B018
    with pytest.raises(UndefinedError, match="of X=2"):
        model(lambda x, z: x + z * (x == 2), "binary", [[1, 1]] * 3, reference=0).comparison(1).khb_full  # noqa: B018


def test_large_log_odds_in_floats_hide_no_interaction():
    assert float(model(lambda x, z: 35.1 + 0.1 * x + 0.7 * z, "binary").khb_full) == pytest.approx(0.1)
    with pytest.raises(UndefinedError, match="interaction"):
        model(lambda x, z: 35.1 + 0.1 * x + 0.001 * x * z, "binary").khb_full  # noqa: B018


def test_khb_reaches_a_level_through_another():
    table = Table.no_interaction([2, 7], 3, 1, [[4, 0], [1, 1], [0, 4]], reference=0)
    assert (table.comparison(2).khb_full, table.comparison(2).khb_difference) == (log(7), log(3))


def test_khb_shares_need_effects_that_add():
    weight = [[4, 2, 1, 1], [1, 1, 2, 4]]
    table = Table.no_interaction(2, [3, 5, 15], 1, weight, confounders=TWO)
    assert table.khb_shares == {"a": log(5) / 2, "b": log(3) / 4}
    with pytest.raises(UndefinedError, match="interact"):
        Table.no_interaction(2, [3, 5, 16], 1, weight, confounders=TWO).khb_shares  # noqa: B018
    with pytest.raises(UndefinedError, match="collinear"):
        Table.no_interaction(2, 3, 1, WEIGHT, confounders={"a": [0, 1], "b": [0, 1]}).khb_shares  # noqa: B018


def test_symbolic_shares_add_up_and_become_functions():
    table = Table.symbolic(4, confounders=pd.DataFrame(TWO))
    assert sum(table.marginal_shares.values()) == table.marginal_difference
    risk, weight = [[0.2, 0.3, 0.5, 0.9], [0.4, 0.4, 0.7, 0.8]], [[4, 2, 1, 1], [1, 3, 2, 4]]
    expected = Table(risk, weight, confounders=TWO).estimates["marginal_percent[b]"]
    found = table.lambdify("marginal_percent[b]")(*np.ravel(weight), *np.ravel(risk))
    assert found == pytest.approx(float(expected), rel=1e-12)


def test_twins_share_equally_and_a_bystander_gets_nothing():
    twins = ordered(confounders={"a": [0, 1], "b": [5, 7]}).comparison(outcome=1)
    assert twins.marginal_shares == dict.fromkeys("ab", twins.marginal_difference / 2)
    doubled = ordered([[row[0], row[0], row[1], row[1]] for row in COUNTS], confounders=TWO).comparisons[0]
    assert doubled.marginal_shares == {"a": twins.marginal_difference, "b": 0}
    assert doubled.adjusted_for("a") == doubled.adjusted_for(["b", "a"]) == twins.marginal_adjusted
    assert doubled.adjusted_for([]) == doubled.adjusted_for("b") == twins.marginal_unadjusted


def test_risks_in_floats_need_add_up_only_to_rounding():
    table = Table([[[1 / 3] * 3] * 2, [[1 / 7, 2 / 7, 4 / 7]] * 2], WEIGHT, outcome_type="multinomial")
    assert float(table.comparison(outcome=2).khb_full) == pytest.approx(math.log(4), rel=1e-14, abs=0)
    assert repr(ordered(scale="risk")).endswith("outcome_type='ordered', scale='risk')")


@pytest.mark.parametrize("outcome_type", ["ordered", "multinomial"])
def test_arrays_agree_with_tables_of_numbers_where_a_category_is_absent(outcome_type):
    general = Table.symbolic(categories=3, outcome_type=outcome_type)
    firsts = [("0.2", "0.3"), ("0.9", "0.1"), ("0.7", "0.3"), ("0", "0.4"), ("0.4", "0")]
    others = [[Fraction(7, 10), Fraction(1, 10), Fraction(1, 5)]] * 3
    for outcome, name in ((1, "conditional_adjusted"), (2, "conditional_adjusted"), (1, "marginal_adjusted")):
        expected = []
        for p, q in (map(Fraction, first) for first in firsts):
            table = Table([[[1 - p - q, p, q], others[0]], others[1:]], WEIGHT, outcome_type=outcome_type)
            expected.append(float(table.comparison(outcome=outcome).estimates[name]))
        function = general.comparison(outcome=outcome).lambdify(name)
        found = function(3, 2, 1, 1, *np.array(firsts, float).T, *[0.1, 0.2] * 3)
        np.testing.assert_allclose(found, expected, rtol=1e-12)
    with pytest.raises(InputError, match=r"risk of Y=0 in cell \[0\]\[0\]"):
        function(3, 2, 1, 1, 0.8, 0.3, *[0.1, 0.2] * 3)


def test_arrays_keep_log_odds_whose_risks_round_to_one():
    b = sympy.Symbol("b", real=True)
    table = model(lambda x, z: [b * x + z + 1, b * x + z], "ordered", [[1, 0], [1, 0]])
    found = table.comparison(outcome=2).lambdify("marginal_adjusted")([-60, 1, 60])
    np.testing.assert_allclose(found, [-60, 1, 60], rtol=1e-13)


def test_symbols_stay_distinct_past_ten_levels():
    table = Table.symbolic(11, exposures=12, reference=0)
    assert len(set(sympy.flatten(table.weight))) == 11 * 12


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: Table.from_counts(COUNTS), "Pass outcome_type="),
        (lambda: Table.from_counts(WEIGHT), "needs totals"),
        (lambda: ordered(WEIGHT), "events[0][0] must list a number for each category"),
        (lambda: ordered(totals=[[60, 60], [40, 90]]), "events[1][1] must count every category"),
        (lambda: ordered([[[1, 2], [1, -1]], [[1, 1], [1, 1]]]), "events[0][1] must be 0 or more"),
        (lambda: ordered([[[1, 2], [1, 1, 1]], [[1, 1], [1, 1]]]), "has 2 categories, but cell [0][1]"),
        (lambda: ordered([[[1]], [[2]]]), "two categories or more"),
        (lambda: ordered(COUNTS * 2), "pass reference="),
        (lambda: ordered(reference=2), "from 0 to 1"),
        (lambda: ordered(scale="log"), "Unknown scale"),
        (lambda: Table.from_counts(COUNTS, outcome_type="ordinal"), "Unknown outcome_type"),
        (lambda: Table([[[0.2, 0.3]] * 2] * 2, WEIGHT, outcome_type="ordered"), "must add up to 1"),
        (lambda: model(lambda x, z: [0, 1], "ordered"), "cannot rise"),
        (lambda: Table.symbolic(categories=3), "pass outcome_type="),
        (lambda: Table.no_interaction(2, 2, 1, WEIGHT * 2, reference=0), "level of X after 0: 3, not 1"),
        (lambda: ordered().marginal_adjusted, "comparison(outcome=), from 1, 2"),
        (lambda: ordered().comparison(outcome=3), "No comparison has outcome=3"),
        (lambda: ordered().comparisons[0].marginal_shares, "with confounders="),
        (lambda: ordered(confounders=["a"]), "must map each name"),
        (lambda: ordered(confounders={"a": [0]}), "each of the 2 levels"),
        (lambda: ordered(confounders={"a": [0, 0]}), "do not tell Z=0 from Z=1"),
        (lambda: ordered(confounders={"a": [0, 1]}).comparisons[0].adjusted_for("b"), "Unknown confounder"),
        (
            lambda: ordered(confounders=dict.fromkeys(range(11), (0, 1))).comparisons[0].marginal_shares,
            "10 at",
        ),
    ],
)
def test_bad_input_names_its_cause(build, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        build()
