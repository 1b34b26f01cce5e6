"""Symbolic tables with a binary outcome, their NumPy functions and the identities, against mpmath."""

import math
from collections.abc import Mapping
from fractions import Fraction
from functools import cache

import sympy

from derive.khb import Table
from derive.khb.arrays import ArrayFunction
from derive.verification.khb import direct
from derive.verification.khb.claims import SampledClaims, TableClaim
from derive.verification.khb.direct import TOLERANCE, Grid, Values, disagreement, mp
from numeric.testing.strategies import CountTable

LEVELS = 3
COLLAPSE = {f"{kind}_adjusted": f"{kind}_unadjusted" for kind in ("marginal", "conditional")}


@cache
def _function(quantity: str, interaction: bool) -> ArrayFunction:
    return _symbolic(interaction).lambdify(quantity)


@cache
def _symbolic(interaction: bool) -> Table:
    if interaction:
        return Table.symbolic(LEVELS)
    k, odds, *factors = sympy.symbols(f"k odds M1:{LEVELS}", positive=True)
    return Table.no_interaction(k, factors, odds, _symbolic(True).weight)


def _named(letter: str, grid: Grid) -> dict[str, float]:
    return {f"{letter}{x}{z}": float(entry) for x, row in enumerate(grid) for z, entry in enumerate(row)}


def _both_ways(risk: Grid, weight: Grid) -> tuple[Values, Values]:
    """Return the quantities of a table from the generated functions, and from mpmath."""
    expected = direct.odds_ratios(risk, weight)
    entries = _named("p", risk) | _named("n", weight)
    return {name: _function(name, True)(**entries) for name in expected}, expected


def _without_interaction(table: CountTable) -> tuple[Fraction, Grid]:
    """Return an odds ratio k taken from the counts, and the risks with k as the effect at each level."""
    k, untreated = Fraction(*table.counts[1][0]), table.risk[0]
    return k, [untreated, [k * p / (1 - p + k * p) for p in untreated]]


def _equalities(risk: Grid, weight: Grid, pairs: Mapping[str, str]) -> str | None:
    for values in _both_ways(risk, weight):
        if failure := disagreement(values, {left: values[right] for left, right in pairs.items()}):
            return failure
    return None


def _khb_agrees(table: CountTable) -> str | None:
    k, risk = _without_interaction(table)
    base, *others = (p / (1 - p) for p in risk[0])
    factors = {f"M{z}": float(odds / base) for z, odds in enumerate(others, start=1)}
    entries = {"k": float(k), "odds": float(base), **factors, **_named("n", table.weight)}
    expected = direct.khb(risk, table.weight)
    return disagreement({name: _function(name, False)(**entries) for name in expected}, expected)


def _khb_is_conditional(table: CountTable) -> str | None:
    _, risk = _without_interaction(table)
    fits = direct.khb(risk, table.weight)
    expected = {"conditional_adjusted": fits["khb_full"], "conditional_unadjusted": fits["khb_reduced"]}
    generated, precise = _both_ways(risk, table.weight)
    return disagreement(generated, expected) or disagreement(precise, expected)


def _does_not_collapse(table: CountTable) -> str | None:
    k, risk = _without_interaction(table)
    if k == 1 or len(set(risk[0])) == 1:
        return None
    generated, precise = (values["marginal_unadjusted"] for values in _both_ways(risk, table.weight))
    # Only mpmath has the digits to show that the inequality is strict.
    if 0 < precise / mp.log(mp.convert(k)) < 1 - 1e-20 and 0 < generated / math.log(k) < 1 + TOLERANCE:
        return None
    return f"the marginal odds ratio is {math.exp(generated)!r}, and k is {k}"


def _ignores_labels(table: CountTable) -> str | None:
    grids = table.risk, table.weight
    original = _both_ways(*grids)[0]
    # These two permutations generate all the others.
    for order in ([1, 0, *range(2, LEVELS)], [*range(1, LEVELS), 0]):
        risk, weight = ([[row[z] for z in order] for row in grid] for grid in grids)
        if failure := disagreement(_both_ways(risk, weight)[0], original):
            return failure
    return None


CLAIMS = SampledClaims(
    {
        "odds ratios and percentages match mpmath": TableClaim(
            lambda table: disagreement(*_both_ways(table.risk, table.weight))
        ),
        "KHB's decomposition matches its two logit models": TableClaim(_khb_agrees),
        "without interaction, KHB measures conditional confounding": TableClaim(_khb_is_conditional),
        "adjusted equals unadjusted when X is independent of Z": TableClaim(
            lambda table: _equalities(table.risk, table.weight, COLLAPSE), independent=True
        ),
        "adjusted equals unadjusted when Z has no effect": TableClaim(
            lambda table: _equalities([[row[0]] * LEVELS for row in table.risk], table.weight, COLLAPSE)
        ),
        "IPW equals standardisation": TableClaim(
            lambda table: _equalities(table.risk, table.weight, {"ipw_adjusted": "marginal_adjusted"})
        ),
        "the marginal odds ratio lies strictly between 1 and k": TableClaim(
            _does_not_collapse, independent=True
        ),
        "relabelling Z changes nothing": TableClaim(_ignores_labels),
    },
    shape=(2, LEVELS, 2),
    max_count=500,
    examples=12,
    description=f"{LEVELS} levels of Z",
)
