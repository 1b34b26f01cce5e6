"""The confounding quantities of a table of counts, computed with mpmath and without `derive.khb`.

`risk` is that of the event, and `against` that of what its odds are taken against: by default, the rest.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import permutations
from typing import Any

import mpmath

mp = mpmath.mp.clone()
mp.dps = 30
TOLERANCE = 1e-12
Grid = Sequence[Sequence[Any]]
Values = Mapping[str, Any]


def disagreement(ours: Values, theirs: Values) -> str | None:
    """Name the first quantity on which the two disagree."""
    for name, expected in theirs.items():
        found, expected = float(ours[name]), float(expected)
        # A percentage magnifies rounding by one over its unadjusted log odds ratio.
        slack = 1e4 * max(1, abs(expected) / 100) if name.endswith("percent") else 1
        tolerance = TOLERANCE * slack * max(1, abs(expected))
        if not (abs(found - expected) <= tolerance or (math.isnan(found) and math.isnan(expected))):
            return f"{name} is {found!r}, not {expected!r}"
    return None


def _sides(risk: Grid, against: Grid | None) -> tuple[Grid, Grid]:
    inside = [list(map(mp.convert, row)) for row in risk]
    outside = against or [[1 - entry for entry in row] for row in inside]
    return inside, [list(map(mp.convert, row)) for row in outside]


def _log_odds(sides: tuple[Grid, Grid]) -> Grid:
    return [[mp.log(p / q) for p, q in zip(*rows, strict=True)] for rows in zip(*sides, strict=True)]


def _crude(sides: tuple[Grid, Grid], weight: Grid, exposure: int) -> Any:
    """The log odds ratio of the 2 × 2 table left when Z is ignored."""
    (a, b), (c, d) = ([mp.fdot(side[x], weight[x]) for side in sides] for x in (exposure, 0))
    return mp.log(a * d / (b * c))


def _percent(unadjusted: Any, adjusted: Any) -> Any:
    return 100 * (1 - adjusted / unadjusted) if abs(unadjusted) > 1e-20 else mp.nan


def reweighted(weight: Grid, strata: Sequence[Any] | None = None) -> Grid:
    """Weight each person by 1/Pr(X | stratum). By default, each level of Z is a stratum."""
    labels = strata or range(len(weight[0]))
    counts = [
        [sum(n for n, s in zip(row, labels, strict=True) if s == own) for own in labels] for row in weight
    ]
    sizes = [sum(column) for column in zip(*counts, strict=True)]
    return [
        [mp.mpf(n * size) / count for n, count, size in zip(*rows, sizes, strict=True)]
        for rows in zip(weight, counts, strict=True)
    ]


def odds_ratios(risk: Grid, weight: Grid, exposure: int = 1, against: Grid | None = None) -> dict[str, Any]:
    """Return the five log odds ratios of a level against level 0, and their percentages."""
    sides = _sides(risk, against)
    log_odds = _log_odds(sides)
    everyone = [[mp.fsum(column) for column in zip(*weight, strict=True)]] * len(weight)

    def conditional(weights: Grid) -> Any:
        control, treated = (mp.fdot(log_odds[x], weights[x]) / mp.fsum(weights[x]) for x in (0, exposure))
        return treated - control

    found = {
        "marginal_unadjusted": _crude(sides, weight, exposure),
        "marginal_adjusted": _crude(sides, everyone, exposure),
        "conditional_unadjusted": conditional(weight),
        "conditional_adjusted": conditional(everyone),
        "ipw_adjusted": _crude(sides, reweighted(weight), exposure),
    }
    for kind in ("marginal", "conditional"):
        found[f"{kind}_percent"] = _percent(found[f"{kind}_unadjusted"], found[f"{kind}_adjusted"])
    return found | {"ipw_percent": _percent(found["marginal_unadjusted"], found["ipw_adjusted"])}


def khb(risk: Grid, weight: Grid, exposure: int = 1, against: Grid | None = None) -> dict[str, Any]:
    """Return KHB's coefficients of a level of X from its two logit models, for a table without interaction.

    Such a table's log odds are fitted exactly, so each model is a linear system: no iteration is needed.
    """
    exposures, levels = range(1, len(risk)), range(1, len(risk[0]))
    cells = [*((x, 0) for x in exposures), *((0, z) for z in (0, *levels))]
    log_odds = _log_odds(_sides(risk, against))
    # Least squares on the dummies of X fits each dummy of Z by its mean in each group.
    fitted = [[count / mp.fsum(row) for count in row] for row in weight]

    def coefficient_of_x(centre: Grid) -> Any:
        design = [
            [1, *(int(x == i) for i in exposures), *(int(z == j) - centre[x][j] for j in levels)]
            for x, z in cells
        ]
        return mp.lu_solve(design, [log_odds[x][z] for x, z in cells])[exposure]

    full, reduced = coefficient_of_x([[0] * len(risk[0])] * len(risk)), coefficient_of_x(fitted)
    return {
        "khb_full": full,
        "khb_reduced": reduced,
        "khb_difference": reduced - full,
        "khb_percent": _percent(reduced, full),
    }


def shares(
    confounders: Mapping[str, Sequence[Any]], risk: Grid, weight: Grid, exposure: int, against: Grid | None
) -> dict[str, Any]:
    """Return Shapley's shares by going through every order of entering, and adjusting by IPW."""
    sides, found = _sides(risk, against), dict.fromkeys(confounders, mp.zero)

    @cache
    def adjusted(names: frozenset[str]) -> Any:
        strata = [[confounders[name][z] for name in sorted(names)] for z in range(len(weight[0]))]
        return _crude(sides, reweighted(weight, strata), exposure)

    orders = list(permutations(confounders))
    for order in orders:
        steps = [adjusted(frozenset(order[:entered])) for entered in range(len(order) + 1)]
        for place, name in enumerate(order):
            found[name] += (steps[place] - steps[place + 1]) / len(orders)
    return found
