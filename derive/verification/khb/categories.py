"""Exact tables with several outcome categories, exposure levels and confounders, against mpmath."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

from derive.khb import Table, TableComparison
from derive.verification.khb import direct
from derive.verification.khb.claims import SampledClaims, TableClaim
from derive.verification.khb.direct import Grid, Values, disagreement, mp
from derive.verification.report import Check
from numeric.testing.strategies import CountTable

SHAPE = EXPOSURES, LEVELS, CATEGORIES = 3, 4, 3
CONFOUNDERS = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "c": [0, 0, 0, 1]}
# The categories whose odds are compared, by outcome.
SPLITS = {
    "ordered": {1: ([1, 2], [0]), 2: ([2], [0, 1])},
    "multinomial": {1: ([1], [0]), 2: ([2], [0])},
}


def _direct(
    route: Callable[..., Values], risk: Grid, weight: Grid, outcome_type: str, own: TableComparison
) -> Values:
    inside, outside = (
        [[sum(cell[y] for y in side) for cell in row] for row in risk]
        for side in SPLITS[outcome_type][own.outcome]
    )
    return route(inside, weight, own.exposure, outside)


def _compared(
    risk: Grid,
    weight: Grid,
    outcome_type: str,
    route: Callable[..., Values],
    judge: Callable[..., str | None],
) -> str | None:
    """Return the first objection to a comparison, given what the direct route finds for it."""
    table = Table(risk, weight, outcome_type=outcome_type, reference=0, confounders=CONFOUNDERS)
    for own in table.comparisons:
        if failure := judge(own, _direct(route, risk, weight, outcome_type, own)):
            return f"{failure} in {own}"
    return None


def _matches(own: TableComparison, expected: Values) -> str | None:
    defined = {name: value for name, value in expected.items() if not mp.isnan(value)}
    return disagreement({name: getattr(own, name) for name in defined}, defined)


def _without_interaction(drawn: CountTable, outcome_type: str) -> Grid:
    """Return the risks of a logit model whose factors are taken from the first row and column of counts."""

    def risks(by_x: list[int], by_z: list[int]) -> list[Fraction]:
        if outcome_type == "multinomial":
            odds = [a * b for a, b in zip(by_x, by_z, strict=True)]
            return [Fraction(each, sum(odds)) for each in odds]
        factor, first = Fraction(by_x[1] * by_z[2], by_x[0] * by_z[0]), drawn.counts[0][0]
        upper, top = (1 / (1 + sum(first[:cut]) / (factor * sum(first[cut:]))) for cut in (1, 2))
        return [1 - upper, upper - top, top]

    return [[risks(row[0], cell) for cell in drawn.counts[0]] for row in drawn.counts]


def _ratios_agree(drawn: CountTable, outcome_type: str) -> str | None:
    return _compared(drawn.risk, drawn.weight, outcome_type, direct.odds_ratios, _matches)


def _ipw_standardises(drawn: CountTable, outcome_type: str) -> str | None:
    table = Table.from_counts(drawn.counts, outcome_type=outcome_type, reference=0)
    for x, (row, weights) in enumerate(zip(drawn.risk, direct.reweighted(drawn.weight), strict=True)):
        for y, standardised in enumerate(table.standardised_risks[x]):
            name = f"the risk of Y={y} at X={x}"
            expected = mp.fdot([mp.convert(cell[y]) for cell in row], weights) / mp.fsum(weights)
            for weighted in (table.ipw_risks[x][y], expected):
                if failure := disagreement({name: weighted}, {name: standardised}):
                    return failure
    unequal = (own for own in table.comparisons if own.ipw_adjusted != own.marginal_adjusted)
    return next((f"ipw_adjusted is not marginal_adjusted in {own}" for own in unequal), None)


def _cuts_attenuate(drawn: CountTable) -> str | None:
    risk = _without_interaction(drawn, "ordered")
    z_matters = any(cell != risk[0][0] for cell in risk[0])

    def judge(own: TableComparison, expected: Values) -> str | None:
        if own.khb_full == 0 or not z_matters:
            return None
        ratios = (
            own.marginal_adjusted / own.khb_full,
            expected["marginal_adjusted"] / expected["conditional_adjusted"],
        )
        return (
            None if all(0 < each < 1 for each in ratios) else f"marginal/conditional is {float(ratios[0])!r}"
        )

    return _compared(risk, drawn.weight, "ordered", direct.odds_ratios, judge)


def _khb_agrees(drawn: CountTable, outcome_type: str) -> str | None:
    return _compared(
        _without_interaction(drawn, outcome_type), drawn.weight, outcome_type, direct.khb, _matches
    )


def _shares_add_up(drawn: CountTable, outcome_type: str) -> str | None:
    def judge(own: TableComparison, expected: Values) -> str | None:
        if sum(own.marginal_shares.values()) != own.marginal_unadjusted - own.marginal_adjusted:
            return "the shares do not add up"
        return disagreement(own.marginal_shares, expected)

    return _compared(drawn.risk, drawn.weight, outcome_type, partial(direct.shares, CONFOUNDERS), judge)


def _for_each_type(judge: Callable[[CountTable, str], str | None]) -> TableClaim:
    def objection(drawn: CountTable) -> str | None:
        return next((f"{cause}, if {kind}" for kind in SPLITS if (cause := judge(drawn, kind))), None)

    return TableClaim(objection)


CLAIMS = SampledClaims(
    {
        "cumulative and baseline-category odds ratios match mpmath": _for_each_type(_ratios_agree),
        "IPW equals standardisation for each category and exposure level": _for_each_type(_ipw_standardises),
        "under proportional odds, every cut is attenuated": TableClaim(_cuts_attenuate, independent=True),
        "ordered and multinomial KHB match their two models": _for_each_type(_khb_agrees),
        "Shapley's shares are the mean over all orders, and add up": _for_each_type(_shares_add_up),
    },
    SHAPE,
    max_count=60,
    examples=5,
    description=f"{EXPOSURES} levels of X, {CATEGORIES} of Y",
)
# Models with log odds slope x + 3z + intercept, and the marginal log odds ratios that their equations give.
FIGURES: dict[str, tuple[str, list[tuple[str, str]], list[str]]] = {
    "proportional odds does not survive averaging": (
        "ordered",
        [("1", "2"), ("1", "-1.5")],
        ["0.9652", "0.6227"],
    ),
    "a multinomial effect changes sign without confounding": (
        "multinomial",
        [("0.1", "-1.5"), ("2", "-1.5")],
        ["-0.289"],
    ),
}


def check_figures(name: str) -> Check:
    outcome_type, equations, printed = FIGURES[name]
    log_odds = [
        [[Fraction(slope) * x + 3 * z + Fraction(start) for slope, start in equations] for z in (0, 1)]
        for x in (0, 1)
    ]
    weight = [[1, 1], [1, 1]]
    risk = [[_risks(cell, outcome_type) for cell in row] for row in log_odds]
    table = Table.from_log_odds(log_odds, weight, outcome_type=outcome_type)
    for own, figure in zip(table.comparisons, printed, strict=False):
        expected = _direct(direct.odds_ratios, risk, weight, outcome_type, own)
        found = f"{float(own.marginal_adjusted):.{len(figure.partition('.')[2])}f}"
        ratios = {name: value for name, value in expected.items() if name.endswith("adjusted")}
        if failure := _matches(own, ratios) or (found != figure and f"found {found}, not {figure}"):
            return Check("KHB", name, False, failure)
    return Check("KHB", name, True, f"marginal log odds ratio {' and '.join(printed)}")


def _risks(log_odds: list[Fraction], outcome_type: str) -> list[Any]:
    odds = [mp.exp(mp.convert(each)) for each in log_odds]
    if outcome_type == "multinomial":
        return [each / (1 + mp.fsum(odds)) for each in (1, *odds)]
    upper, top = (each / (1 + each) for each in odds)
    return [1 - upper, upper - top, top]
