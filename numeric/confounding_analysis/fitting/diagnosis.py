"""Saying, in the user's own names, why a model does not determine an estimate."""

from collections.abc import Iterable

import numpy as np

from numeric.confounding_analysis.data.sample import Sample
from numeric.confounding_analysis.data.variables import Variable
from numeric.confounding_analysis.fitting.fit import Fit

_MOST_NAMED = 4


def level(variable: Variable, value: float) -> str:
    return f"{variable.name} = {variable.text(value)}"


def group(sample: Sample, value: int) -> str:
    return f" in the group {level(sample.exposure, value)}"


def no_one(variable: Variable, values: Iterable[int], where: str = "") -> str:
    return f"No one{where} has {variable.name} = {' or '.join(map(variable.text, values))}."


def separation(fit: Fit, sample: Sample, where: str = "") -> str:
    """Name the strata or variables that predict the response without fail."""
    if len(fit.present) < 2:
        return no_one(fit.response, (k for k in fit.response.categories if k not in fit.present), where)
    names = ", ".join(fit.names(np.transpose(fit.directions)))
    separated = fit.separated.sum(axis=0)[fit.rows] > 0
    if fit.failed and not separated.all():
        return f"Near separation{where}: the likelihood of {fit.response.name} is flat in {names}."
    response, count = fit.response.values[fit.rows], sample.count[fit.rows]
    strata, alone = [], []
    for term in fit.design.terms:
        variable = term.variable.take(fit.rows)
        if variable.is_discrete():
            codes, labels = variable.levels()
            sizes, spared = np.bincount(codes, count), np.bincount(codes, ~separated)
            cells = {k: np.bincount(codes, response == k) for k in fit.present}
            for code in np.flatnonzero(spared == 0):
                if absent := " or ".join(fit.response.text(k) for k in fit.present if not cells[k][code]):
                    stratum = f"{variable.name} = {labels[code]}"
                    strata.append(
                        f"0 of {sizes[code]:,.0f} with {stratum} have {fit.response.name} = {absent}"
                    )
        else:
            sides = ((variable.values[response == k], variable.values[response != k]) for k in fit.present)
            if any(own.min() >= rest.max() or rest.min() >= own.max() for own, rest in sides):
                alone.append(f"{variable.name} predicts {fit.response.name} perfectly")
    together = f"{names} together predict {fit.response.name} perfectly in {count @ separated:,.0f}"
    return f"Separation{where}: {_some(alone + strata) or together}."


def limit(fit: Fit, sample: Sample, where: str = "") -> tuple[str, ...]:
    """Return the note for an estimate that is determined, if its model is separated."""
    if fit.finite:
        return ()
    return (f"{separation(fit, sample, where)} The estimate stands, with those risks at 0 or 1.",)


def undetermined(fit: Fit, sample: Sample, where: str = "") -> str:
    """Name what keeps a model from predicting beyond its own rows: an empty stratum, or collinearity."""
    empty = [
        level(variable, value)
        for variable in (term.variable for term in fit.design.terms)
        if variable.is_discrete()
        for value in np.setdiff1d(variable.values, variable.values[fit.rows]).tolist()
    ]
    if empty and len(fit.present) > 1:
        return f"No one{where} has {_some(empty)}."
    return collinearity(fit.names(fit.maximum.null), where) if fit.finite else separation(fit, sample, where)


def collinearity(names: list[str], where: str = "") -> str:
    if len(names) == 1:
        return f"{names[0]} has one value only{where}."
    return f"Collinear{where}: {', '.join(names)}."


def _some(findings: list[str]) -> str:
    rest = f"; and {len(findings) - _MOST_NAMED} more" if len(findings) > _MOST_NAMED else ""
    return "; ".join(findings[:_MOST_NAMED]) + rest
