"""The confounding quantities of a table of counts, computed with mpmath and without `derive.khb`."""

from collections.abc import Sequence
from typing import Any

import mpmath

mp = mpmath.mp.clone()
mp.dps = 30
Grid = Sequence[Sequence[Any]]


def _logit(risk: Any) -> Any:
    return mp.log(risk / (1 - risk))


def _crude(risk: Grid, weight: Grid) -> Any:
    """The log odds ratio of the 2 × 2 table left when Z is ignored."""
    control, treated = (mp.fdot(risk[x], weight[x]) / mp.fsum(weight[x]) for x in (0, 1))
    return _logit(treated) - _logit(control)


def _percent(unadjusted: Any, adjusted: Any) -> Any:
    return 100 * (1 - adjusted / unadjusted) if abs(unadjusted) > 1e-20 else mp.nan


def odds_ratios(risk: Grid, weight: Grid) -> dict[str, Any]:
    """Return the five log odds ratios and their percentages."""
    risk = [[mp.convert(entry) for entry in row] for row in risk]
    sizes = [mp.fsum(column) for column in zip(*weight, strict=True)]
    propensity = [[count / size for count, size in zip(row, sizes, strict=True)] for row in weight]
    reweighted = [
        [n / e for n, e in zip(*rows, strict=True)] for rows in zip(weight, propensity, strict=True)
    ]

    def conditional(weights: Grid) -> Any:
        control, treated = (mp.fdot(map(_logit, risk[x]), weights[x]) / mp.fsum(weights[x]) for x in (0, 1))
        return treated - control

    found = {
        "marginal_unadjusted": _crude(risk, weight),
        "marginal_adjusted": _crude(risk, [sizes, sizes]),
        "conditional_unadjusted": conditional(weight),
        "conditional_adjusted": conditional([sizes, sizes]),
        "ipw_adjusted": _crude(risk, reweighted),
    }
    for kind in ("marginal", "conditional"):
        found[f"{kind}_percent"] = _percent(found[f"{kind}_unadjusted"], found[f"{kind}_adjusted"])
    return found | {"ipw_percent": _percent(found["marginal_unadjusted"], found["ipw_adjusted"])}


def khb(risk: Grid, weight: Grid) -> dict[str, Any]:
    """Return KHB's coefficients of X from its two logit models, for a table without interaction.

    Such a table's log odds are fitted exactly, so each model is a linear system: no iteration is needed.
    """
    levels = range(1, len(risk[0]))
    cells = [(1, 0), *((0, z) for z in (0, *levels))]
    log_odds = [_logit(mp.convert(risk[x][z])) for x, z in cells]
    # Least squares on a binary X fits each dummy of Z by its mean in the two groups.
    fitted = [[count / mp.fsum(row) for count in row] for row in weight]

    def coefficient_of_x(centre: Grid) -> Any:
        design = [[x, 1, *(int(z == j) - centre[x][j] for j in levels)] for x, z in cells]
        return mp.lu_solve(design, log_odds)[0]

    full, reduced = coefficient_of_x([[0] * len(risk[0])] * 2), coefficient_of_x(fitted)
    return {
        "khb_full": full,
        "khb_reduced": reduced,
        "khb_difference": reduced - full,
        "khb_percent": _percent(reduced, full),
    }
