"""The coefficients of KHB's full logit model, read off a table that the model fits exactly."""

from collections.abc import Mapping

import sympy

from derive.expressions import vanishes
from derive.khb.averages import quotient, settled
from derive.khb.cells import Cell, UndefinedError
from derive.khb.study import Study
from numeric.outcomes import Event

_LARGE_LOG_ODDS = 100  # Their rounding error grows with their size.
_WAY_OUT = "KHB has no closed form. numeric.confounding fits it"


def exposure_factor(study: Study, exposure: int, event: Event) -> sympy.Expr:
    """Return k, by which this level multiplies the odds. A misfit in any row or equation would move it."""
    factors = {each: _exposure_factors(study, each) for each in study.events.values()}
    if exposure not in factors[event]:
        rows = (study.rows[x] for x in (study.reference, exposure))
        empty = next(cell for row in rows for cell in row if cell.empty)
        raise UndefinedError(f"{empty} is empty, and no level of Z has both values of X")
    if study.outcome_type == "ordered":
        _require_proportional_odds(study)
    return factors[event][exposure]


def level_effects(study: Study, event: Event) -> dict[int, sympy.Expr]:
    """Return ln M(z) against the first such level, for the levels that are tied to the reference."""
    k = _exposure_factors(study, event)
    cells = (cell for cell in study.cells if cell.x in k and not cell.empty)
    odds = {cell.z: cell.odds(event) / k[cell.x] for cell in cells}
    return {z: sympy.log(quotient(odds[z], odds[min(odds)])) for z in sorted(odds)}


def confounder_effects(
    study: Study, effects: Mapping[int, sympy.Expr], event: Event
) -> dict[str, dict[int, sympy.Expr]]:
    """Write the effect of each level of Z as a sum of one effect for each confounder."""
    named, levels = study.confounders, list(effects)
    dummies = [(name, v) for name, values in named.items() for v in sorted({values[z] for z in levels})]
    dummies = [(name, value) for name, value in dummies if value != named[name][levels[0]]]
    design = sympy.Matrix([[int(named[name][z] == value) for name, value in dummies] for z in levels])
    pivots = design.T.rref()[1]
    if len(pivots) < len(dummies):
        raise UndefinedError("the confounders are collinear")
    solved = design[pivots, :].inv() * sympy.Matrix([effects[levels[i]] for i in pivots]) if dummies else []
    parts = {name: dict.fromkeys(levels, sympy.S.Zero) for name in named}
    for (name, value), coefficient in zip(dummies, solved, strict=True):
        parts[name] |= {z: settled(coefficient) for z in levels if named[name][z] == value}
    tolerance = _tolerance(study, event) * (1 + len(dummies))
    for z, effect in effects.items():
        if not vanishes(effect - sum(part[z] for part in parts.values()), tolerance):
            raise UndefinedError(f"the confounders interact at Z={z}, and then {_WAY_OUT}")
    return parts


def _exposure_factors(study: Study, event: Event) -> dict[int, sympy.Expr]:
    """Return k for each level of X that a chain of levels of Z ties to the reference."""
    occupied = ([cell for cell in column if not cell.empty] for column in zip(*study.rows, strict=True))
    columns, tolerance = [cells for cells in occupied if len(cells) > 1], _tolerance(study, event)

    def spread_from(start: int) -> dict[int, sympy.Expr]:
        factors, found_at = {start: sympy.S.One}, dict[int, int]()
        while cells := next((own for own in columns if any(cell.x in factors for cell in own)), None):
            columns.remove(cells)
            anchor = next(cell for x in factors for cell in cells if cell.x == x)
            for cell in (cell for cell in cells if cell is not anchor):
                k = quotient(cell.odds(event) * factors[anchor.x], anchor.odds(event))
                first = found_at.setdefault(cell.x, cell.z)
                if not vanishes(k / factors.setdefault(cell.x, k) - 1, tolerance):
                    raise UndefinedError(
                        f"the odds ratios {_of(study, cell, event)}at Z={first} and Z={cell.z} differ, "
                        f"and with interaction {_WAY_OUT}"
                    )
        return factors

    tied = spread_from(study.reference)
    while columns:
        spread_from(columns[0][0].x)
    return tied


def _require_proportional_odds(study: Study) -> None:
    first, *others = (cell for cell in study.cells if not cell.empty)
    lowest, *higher = study.events.values()
    for event in higher:
        gap = quotient(first.odds(event), first.odds(lowest))
        tolerance = _tolerance(study, event) + _tolerance(study, lowest)
        for cell in others:
            if not vanishes(quotient(cell.odds(event), cell.odds(lowest) * gap) - 1, tolerance):
                raise UndefinedError(
                    f"the odds ratio of {cell} against {first} differs between cuts 1 and {event.inside[0]}, "
                    f"and without proportional odds {_WAY_OUT}"
                )


def _tolerance(study: Study, event: Event) -> float:
    """Rounding a risk moves its log odds by that much over the risk of the other side."""
    if study.from_log_odds or not study.has_floats:
        return study.rounding * _LARGE_LOG_ODDS
    others = (cell.risk(event.outside) for cell in study.cells if not cell.empty)
    return study.rounding / min((risk for risk in others if risk.is_number and risk != 0), default=1)


def _of(study: Study, cell: Cell, event: Event) -> str:
    several = len(study.rows) > 2 or study.categories > 2
    return f"of X={cell.x} for outcome {event.inside[0]} " * several
