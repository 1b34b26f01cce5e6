"""Saying, in the user's own names, why a model does not determine an estimate."""

import numpy as np

from numeric.adjustment.logit import Logit
from numeric.adjustment.sample import Sample
from numeric.adjustment.variables import Variable

_MOST_NAMED = 4


def level(variable: Variable, value: float) -> str:
    return f"{variable.name} = {variable.text(value)}"


def separation(fit: Logit, sample: Sample, where: str = "") -> str:
    """Name the strata or variables that predict the response without fail."""
    names = ", ".join(fit.design.names(np.transpose(fit.directions)))
    if fit.failed and not fit.separated[fit.rows].all():
        return f"Near separation{where}: the likelihood of {fit.response.name} is flat in {names}."
    response, count = fit.response.values[fit.rows], sample.count[fit.rows]
    if response.min() == response.max():
        return f"All {count.sum():,.0f}{where} have {level(fit.response, response[0])}."
    strata, alone = [], []
    for term in fit.design.terms:
        variable = term.variable.take(fit.rows)
        if variable.is_discrete():
            codes, labels = variable.levels()
            events, sizes = np.bincount(codes, count * response), np.bincount(codes, count)
            strata += [
                f"0 of {sizes[code]:,.0f} with {variable.name} = {labels[code]} "
                f"have {level(fit.response, float(events[code] == 0))}"
                for code in np.flatnonzero((events == 0) | (events == sizes))
            ]
        else:
            ones, zeros = variable.values[response == 1], variable.values[response == 0]
            if ones.min() >= zeros.max() or zeros.min() >= ones.max():
                alone.append(f"{variable.name} predicts {fit.response.name} perfectly")
    together = (
        f"{names} together predict {fit.response.name} perfectly in {sample.count @ fit.separated:,.0f}"
    )
    return f"Separation{where}: {_some(alone + strata) or together}."


def limit(fit: Logit, sample: Sample, where: str = "") -> str:
    return f"{separation(fit, sample, where)} The estimate stands, with those risks at 0 or 1."


def undetermined(fit: Logit, sample: Sample, where: str = "") -> str:
    """Name what keeps a model from predicting beyond its own rows: an empty stratum, or collinearity."""
    empty = [
        level(variable, value)
        for variable in (term.variable for term in fit.design.terms)
        if variable.is_discrete()
        for value in np.setdiff1d(variable.values, variable.values[fit.rows]).tolist()
    ]
    if empty:
        return f"No one{where} has {_some(empty)}."
    return collinearity(fit, where) if fit.finite else separation(fit, sample, where)


def collinearity(fit: Logit, where: str = "") -> str:
    names = fit.design.names(fit.maximum.null)
    if len(names) == 1:
        return f"{names[0]} has one value only{where}."
    return f"Collinear{where}: {', '.join(names)}."


def _some(findings: list[str]) -> str:
    rest = f"; and {len(findings) - _MOST_NAMED} more" if len(findings) > _MOST_NAMED else ""
    return "; ".join(findings[:_MOST_NAMED]) + rest
