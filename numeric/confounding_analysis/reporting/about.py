"""Saying how each column was read, and which models were fitted."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from numeric.confounding_analysis.data.roles import Roles
from numeric.confounding_analysis.data.sample import Sample
from numeric.confounding_analysis.data.variables import Variable
from numeric.confounding_analysis.estimates.comparisons import Methods
from numeric.confounding_analysis.estimates.uncertainty import Units
from numeric.confounding_analysis.fitting.diagnosis import level

OUTCOME_MODELS = {"interaction": "exposure × confounders", "main": "main effects", "saturated": "saturated"}
PROPENSITY_MODELS = {"main": "main effects", "saturated": "saturated"}


def about(units: Units, methods: Methods, roles: Roles, subgroups: Mapping[str, Any]) -> dict[str, str]:
    sample = units.sample
    facts = {"outcome": _outcome(sample.outcome, methods.outcome_type)}
    facts["exposure"] = "; ".join(map(_exposure, sample.exposures))
    if len(sample.exposures) > 1:
        facts["exposure"] += "; each is adjusted for the others throughout"
    if sample.confounders:
        facts["confounders"] = ", ".join(
            f"{name} [{_covariates(members)}]" if members[0].group else _covariates(members)
            for name, members in sample.groups.items()
        )
    if sample.concomitants:
        facts["concomitants"] = f"{_covariates(sample.concomitants)}; in every estimate, the unadjusted too"
    facts["models"] = _models(sample, methods)
    if sample.by:
        facts["subgroups"] = f"{sample.by.name}: " + "; ".join(
            _subgroup(label, **own) for label, own in subgroups.items()
        )
    return facts | {"standard_errors": _standard_errors(units, methods, roles)}


def _models(sample: Sample, methods: Methods) -> str:
    binary, models = methods.outcome_type == "binary", []
    if any(exposure.labels for exposure in sample.exposures):
        form = OUTCOME_MODELS[methods.outcome_model]
        form = form.replace("confounders", "covariates") if sample.kept else form
        models.append(f"outcome: {form if binary else f'multinomial logit, {form}'}")
        models.append(f"propensity: {PROPENSITY_MODELS[methods.propensity_model]}")
    usual = binary and methods.link == "logit"
    models.append(
        "KHB: main effects" if usual else f"KHB: {methods.outcome_type} {methods.link}, main effects"
    )
    return "; ".join(models)


def _subgroup(label: str, n: int, degrees_of_freedom: int | None) -> str:
    freedom = "" if degrees_of_freedom is None else f", {degrees_of_freedom:,} degrees of freedom"
    return f"{label} (n {n:,}{freedom})"


def _standard_errors(units: Units, methods: Methods, roles: Roles) -> str:
    names = {
        "sandwich": "stacked sandwich",
        "bootstrap": f"bootstrap, {methods.replicates:,} resamples, seed {methods.seed}",
    }
    parts = [names.get(methods.se, "Stata's formulas for the KHB effects, stacked sandwich for the rest")]
    if roles.cluster is not None:
        parts.append(f"{len(units.size):,} clusters of {roles.cluster}")
    if roles.strata is not None:
        freedom = "" if units.sample.by else f" on {units.degrees_of_freedom:,} degrees of freedom"
        parts += [f"{len(units.drawn):,} strata of {roles.strata}", f"t intervals{freedom}"]
    if roles.weights is not None:
        parts.append(f"sampling weights {roles.weights}")
    return "; ".join(parts)


def amounts(sample: Sample) -> list[str]:
    """Return a note for each exposure that is taken as an amount."""
    values = {v.name: np.unique(v.values) for v in sample.exposures if v.labels is None}
    return [
        f"{name} has {len(own):,} values, from {own[0]:g} to {own[-1]:g}, "
        "so it is taken as continuous and only KHB applies."
        for name, own in values.items()
    ]


def event(outcome: Variable, outcome_type: str, category: int | None) -> str:
    if category is None:
        return f"{outcome.name}, all cuts"
    return f"{outcome.name} {'≥' if outcome_type == 'ordered' else '='} {outcome.text(category)}"


def _outcome(outcome: Variable, outcome_type: str) -> str:
    first, *others = map(outcome.text, outcome.categories)
    if outcome_type == "ordered":
        return f"{outcome.name}, ordered: {' < '.join([first, *others])}"
    if outcome_type == "multinomial":
        return f"{outcome.name}, multinomial: {', '.join(others)}, each against {first}"
    return _exposure(outcome)


def _exposure(variable: Variable) -> str:
    if variable.labels is None:
        return f"{variable.name}, continuous: effects are per unit"
    first, *others = variable.labels
    if len(others) == 1:
        return f"{level(variable, 1)} counts as 1, against {first}"
    return f"{variable.name}: {', '.join(others)}, each against {first}"


def _covariates(variables: list[Variable]) -> str:
    return ", ".join(
        f"{v.name} ({len(v.labels)} levels, reference {v.labels[0]})" if v.labels else v.name
        for v in variables
    )
