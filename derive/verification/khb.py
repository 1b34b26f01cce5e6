"""The KHB chain: symbolic tables, their NumPy functions and the identities, against mpmath."""

import math
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import cache

import sympy
from hypothesis import strategies as st

from derive.khb import Table
from derive.khb.arrays import ArrayFunction
from derive.verification import khb_categories, khb_direct
from derive.verification.khb_direct import TOLERANCE, Grid, Values, disagreement
from derive.verification.report import Check
from numeric.testing.search import counterexample, whole_numbers
from numeric.testing.strategies import CountTable, count_tables

LEVELS = 3
MAX_COUNT = 500
EXAMPLES = 12
# A table of counts, and the odds ratio k that replaces its risks at X = 1 where there is no interaction.
Drawn = tuple[CountTable, Fraction]


@cache
def _general(quantity: str) -> ArrayFunction:
    return _tables()[0].lambdify(quantity)


@cache
def _without_interaction(quantity: str) -> ArrayFunction:
    return _tables()[1].lambdify(quantity)


@cache
def _tables() -> tuple[Table, Table]:
    general = Table.symbolic(LEVELS)
    k, odds, *factors = sympy.symbols(f"k odds M1:{LEVELS}", positive=True)
    return general, Table.no_interaction(k, factors, odds, general.weight)


def _named(letter: str, grid: Grid) -> dict[str, float]:
    return {f"{letter}{x}{z}": float(entry) for x, row in enumerate(grid) for z, entry in enumerate(row)}


def _both_ways(risk: Grid, weight: Grid) -> tuple[Values, Values]:
    """Return the quantities of a table from the generated functions, and from mpmath."""
    direct = khb_direct.odds_ratios(risk, weight)
    entries = _named("p", risk) | _named("n", weight)
    return {name: _general(name)(**entries) for name in direct}, direct


def _proportional_odds(drawn: Drawn) -> tuple[Grid, Grid]:
    table, k = drawn
    return [table.risk[0], [k * p / (1 - p + k * p) for p in table.risk[0]]], table.weight


def _equalities(risk: Grid, weight: Grid, pairs: Mapping[str, str]) -> str | None:
    for values in _both_ways(risk, weight):
        if failure := disagreement(values, {left: values[right] for left, right in pairs.items()}):
            return failure
    return None


COLLAPSE = {f"{kind}_adjusted": f"{kind}_unadjusted" for kind in ("marginal", "conditional")}


def _functions_agree(drawn: Drawn) -> str | None:
    return disagreement(*_both_ways(drawn[0].risk, drawn[0].weight))


def _khb_agrees(drawn: Drawn) -> str | None:
    risk, weight = _proportional_odds(drawn)
    base, *others = (p / (1 - p) for p in risk[0])
    factors = {f"M{z}": float(odds / base) for z, odds in enumerate(others, start=1)}
    entries = {"k": float(drawn[1]), "odds": float(base), **factors, **_named("n", weight)}
    direct = khb_direct.khb(risk, weight)
    return disagreement({name: _without_interaction(name)(**entries) for name in direct}, direct)


def _khb_is_conditional(drawn: Drawn) -> str | None:
    table = _proportional_odds(drawn)
    fits = khb_direct.khb(*table)
    expected = {"conditional_adjusted": fits["khb_full"], "conditional_unadjusted": fits["khb_reduced"]}
    generated, direct = _both_ways(*table)
    return disagreement(generated, expected) or disagreement(direct, expected)


def _collapses_when_independent(drawn: Drawn) -> str | None:
    return _equalities(drawn[0].risk, drawn[0].weight, COLLAPSE)


def _collapses_without_effect(drawn: Drawn) -> str | None:
    return _equalities([[row[0]] * LEVELS for row in drawn[0].risk], drawn[0].weight, COLLAPSE)


def _ipw_standardises(drawn: Drawn) -> str | None:
    return _equalities(drawn[0].risk, drawn[0].weight, {"ipw_adjusted": "marginal_adjusted"})


def _does_not_collapse(drawn: Drawn) -> str | None:
    table, k = drawn
    if k == 1 or len(set(table.risk[0])) == 1:
        return None
    generated, direct = (values["marginal_unadjusted"] for values in _both_ways(*_proportional_odds(drawn)))
    # Only mpmath has the digits to show that the inequality is strict.
    share = direct / khb_direct.mp.log(khb_direct.mp.convert(k))
    if 0 < share < 1 - 1e-20 and 0 < generated / math.log(k) < 1 + TOLERANCE:
        return None
    return f"the marginal odds ratio is {math.exp(generated)!r}, and k is {k}"


def _ignores_labels(drawn: Drawn) -> str | None:
    grids = drawn[0].risk, drawn[0].weight
    original = _both_ways(*grids)[0]
    # These two permutations generate all the others.
    for order in ([1, 0, *range(2, LEVELS)], [*range(1, LEVELS), 0]):
        risk, weight = ([[row[z] for z in order] for row in grid] for grid in grids)
        if failure := disagreement(_both_ways(risk, weight)[0], original):
            return failure
    return None


# Each property, with whether its tables have X independent of Z.
PROPERTIES: dict[str, tuple[Callable[[Drawn], str | None], bool]] = {
    "odds ratios and percentages match mpmath": (_functions_agree, False),
    "KHB's decomposition matches its two logit models": (_khb_agrees, False),
    "without interaction, KHB measures conditional confounding": (_khb_is_conditional, False),
    "adjusted equals unadjusted when X is independent of Z": (_collapses_when_independent, True),
    "adjusted equals unadjusted when Z has no effect": (_collapses_without_effect, False),
    "IPW equals standardisation": (_ipw_standardises, False),
    "the marginal odds ratio lies strictly between 1 and k": (_does_not_collapse, True),
    "relabelling Z changes nothing": (_ignores_labels, False),
}


def check_property(name: str, examples: int = EXAMPLES) -> Check:
    judge, independent = PROPERTIES[name]
    tables = count_tables(whole_numbers, (2, LEVELS, 2), MAX_COUNT, independent)
    factors = st.builds(Fraction, whole_numbers(1, 30), whole_numbers(1, 30))
    failure = counterexample(
        st.tuples(tables, factors),
        lambda drawn: (cause := judge(drawn)) and f"{cause}, for {drawn[0]}",
        examples=examples,
    )
    return Check("KHB", name, failure is None, failure or f"{examples} sampled tables, {LEVELS} levels of Z")


def checks() -> Iterator[Check]:
    yield from map(check_property, PROPERTIES)
    yield from khb_categories.checks()
