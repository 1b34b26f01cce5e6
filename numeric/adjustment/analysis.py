"""The public call: from a frame to the table of odds ratios."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from numeric.adjustment import diagnosis
from numeric.adjustment.contrasts import contrasts
from numeric.adjustment.khb import Decomposition
from numeric.adjustment.report import ConfoundingTable, Line
from numeric.adjustment.sample import Roles, Sample, complete_cases
from numeric.adjustment.stata import stata_variances
from numeric.adjustment.uncertainty import Bootstrap, Estimates, Sandwich
from numeric.arguments import whole_number
from numeric.errors import InputError
from numeric.inference import Interval, Linearised, critical_value, fieller, shared_notes, wald
from numeric.tables.codes import Missing, Names, Recoding, as_list

_OUTCOME_MODELS = {"interaction": "exposure × confounders", "main": "main effects", "saturated": "saturated"}
_PROPENSITY_MODELS = {"main": "main effects", "saturated": "saturated"}
_STANDARD_ERRORS = ("sandwich", "bootstrap", "stata", "stata-sureg", "stata-suest")
_UNADJUSTED = {"marginal": "marginal_unadjusted", "conditional": "conditional_unadjusted"}
_UNADJUSTED["ipw"] = _UNADJUSTED["marginal"]
_REPLICATES = 20, 100_000
_FEW_CLUSTERS = 30
_LEAST_CLUSTERS = 10
_LEAST_CLUSTERS_A_GROUP = 5


def confounding(
    frame: pd.DataFrame,
    outcome: Hashable,
    exposure: Hashable,
    confounders: Names,
    categorical: Names = (),
    count: Hashable | None = None,
    *,
    concomitants: Names = (),
    missing: Missing = None,
    numeric: Names = (),
    weights: Hashable | None = None,
    cluster: Hashable | None = None,
    outcome_level: Hashable | None = None,
    exposure_level: Hashable | None = None,
    outcome_model: str = "interaction",
    propensity_model: str = "main",
    se: str = "sandwich",
    replicates: int = 1000,
    seed: int = 0,
    confidence: float = 0.95,
) -> ConfoundingTable:
    """Return the marginal, conditional, IPW and KHB log odds ratios, unadjusted and adjusted.

    With P(x, z) the fitted risk, the marginal adjusted one is logit E P(1, Z) - logit E P(0, Z) and the
    conditional one E logit P(1, Z) - E logit P(0, Z); the unadjusted ones average over each exposure
    group's own Z. A percentage is 100 (unadjusted - adjusted) / unadjusted. An estimate that the data do
    not determine is NaN, with the cause in the column `note`.

    Rows are people or, with `count`, groups of them. `weights` names sampling weights, and `concomitants`
    covariates that stay in both KHB models. The two `_level`s say which value counts as 1.
    `missing` lists codes that mean missing, or maps columns to them. `categorical` and `numeric` name columns
    that are levels, or numbers, whatever they look like.
    `outcome_model` is "interaction", "main" or "saturated", and `propensity_model` one of the last two.
    `se` is "sandwich", "bootstrap" (with `replicates` and `seed`), "stata", "stata-sureg" or "stata-suest".

    >>> counts = pd.DataFrame({"z": [0, 0, 0, 0, 1, 1, 1, 1], "x": [0, 0, 1, 1] * 2, "y": [1, 0] * 4})
    >>> counts["n"] = [60, 240, 100, 150, 180, 20, 240, 10]
    >>> table = confounding(counts, outcome="y", exposure="x", confounders=["z"], count="n")
    >>> table.estimate[["marginal_percent", "conditional_percent"]].round(1).tolist()
    [31.9, 26.8]
    """
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"frame must be a pandas DataFrame, got {type(frame).__name__}. See read_table.")
    _choose("outcome_model", outcome_model, _OUTCOME_MODELS)
    _choose("propensity_model", propensity_model, _PROPENSITY_MODELS)
    _choose("se", se, _STANDARD_ERRORS)
    z = critical_value(confidence)
    replicates = whole_number("replicates", replicates, *_REPLICATES)
    seed = whole_number("seed", seed, 0, 2**128)
    if se.startswith("stata") and not (weights is None and cluster is None):
        raise InputError(
            f"se={se!r} is model-based, and takes neither weights nor clusters. Use the sandwich."
        )

    lists = as_list(confounders), as_list(concomitants), as_list(categorical)
    roles = Roles(outcome, exposure, *lists, count, weights, cluster, outcome_level, exposure_level)
    sample, dropped, notes = complete_cases(frame, roles, Recoding.of(frame, missing, numeric))
    method = {
        "sandwich": "stacked sandwich",
        "bootstrap": f"bootstrap, {replicates:,} resamples, seed {seed}",
    }.get(se, "Stata's formulas for the KHB log odds ratios, stacked sandwich for the rest")
    too_few = _too_few_clusters(sample, cluster)
    if sample.cluster is not None:
        clusters = sample.cluster.max() + 1
        method += f"; {clusters:,} clusters of {cluster}"
        if clusters < _FEW_CLUSTERS and not too_few:
            notes.append(f"With only {clusters} clusters, the standard errors are likely to be too small.")
    if weights is not None:
        method += f"; sampling weights {weights}"

    def estimate(draw: Sample) -> tuple[Estimates, Decomposition]:
        found = contrasts(draw, outcome_model, propensity_model) if draw.binary_exposure else {}
        khb = Decomposition(draw)
        found |= khb.estimates()
        for kind, unadjusted in _UNADJUSTED.items() if draw.binary_exposure else ():
            found[f"{kind}_difference"] = found[unadjusted] - found[f"{kind}_adjusted"]
        return found, khb

    estimates, khb = estimate(sample)
    spread: Sandwich | Bootstrap = Sandwich(sample, estimates)
    if se == "bootstrap" and not too_few:
        spread = Bootstrap(sample, lambda draw: estimate(draw)[0], replicates, seed)
    variances = stata_variances(khb, se) if se.startswith("stata") else {}
    lines = _lines(estimates, spread, variances, z)
    if too_few:
        for name, (interval, own) in lines.items():
            lines[name] = Line(
                Interval(interval.estimate), own if np.isnan(interval.estimate) else (*own, too_few)
            )

    about = _about(sample)
    if sample.binary_exposure:
        models = _OUTCOME_MODELS[outcome_model], _PROPENSITY_MODELS[propensity_model]
        about["models"] = "outcome: {}; propensity: {}; KHB: main effects".format(*models)
    else:
        values = np.unique(sample.exposure.values)
        notes.append(
            f"{sample.exposure.name} has {len(values):,} values, from {values[0]:g} to {values[-1]:g}, "
            "so it is taken as continuous and only KHB applies."
        )
    about["standard_errors"] = method
    n = int(sample.count.sum())
    return ConfoundingTable.of(lines, n=n, dropped=dropped, confidence=confidence, about=about, notes=notes)


def _choose(option: str, value: object, choices: Iterable[str]) -> None:
    if value not in list(choices):
        raise InputError(f"Unknown {option} {value!r}. Choose from {', '.join(choices)}.")


def _too_few_clusters(sample: Sample, name: Hashable) -> str:
    """Return why the clusters give no standard error, or nothing if they do."""
    if sample.cluster is None:
        return ""
    clusters = sample.cluster.max() + 1
    groups = [sample.exposure.values == x for x in (0, 1)] if sample.binary_exposure else [slice(None)]
    spanned = min(len(pd.unique(sample.cluster[group])) for group in groups)
    if spanned == 1:
        raise InputError(f"An exposure group lies in one cluster of {name!r}: no standard error exists.")
    if clusters < _LEAST_CLUSTERS:
        return (
            f"No standard error or interval: {name} has {clusters} clusters, and {_LEAST_CLUSTERS} are "
            "needed. If they are numbered within strata, give each a number of its own."
        )
    if spanned < _LEAST_CLUSTERS_A_GROUP:
        return (
            f"No standard error or interval: an exposure group lies in {spanned} clusters of {name}, "
            f"and {_LEAST_CLUSTERS_A_GROUP} are needed."
        )
    return ""


def _lines(
    estimates: Estimates, spread: Sandwich | Bootstrap, variances: dict[str, float], z: float
) -> dict[str, Line]:
    lines = {}
    for name, estimate in estimates.items():
        if np.isnan(estimate.value):
            lines[name] = Line(Interval(np.nan), estimate.notes)
        else:
            variance = variances[name] if name in variances else spread.covariance(name)[0, 0]
            lines[name] = Line(
                wald(estimate.value, np.sqrt(variance), z), estimate.notes + spread.notes(name)
            )

    def ratio(top: str, bottom: str, factor: float) -> Line:
        pair: list[Linearised] = [estimates[top], estimates[bottom]]
        notes = shared_notes(*pair)
        if np.isnan(pair[0].value + pair[1].value):
            return Line(Interval(np.nan), notes)
        if abs(pair[1].value) <= 1e-9 * np.fmax(lines[bottom].interval.se, 0):
            return Line(Interval(np.nan), (f"The denominator, {bottom}, is 0.",))
        interval = fieller(pair[0].value, pair[1].value, spread.covariance(top, bottom), z)
        return Line(Interval(*(factor * part for part in interval)), notes + spread.notes(top, bottom))

    for kind, unadjusted in (_UNADJUSTED | {"khb": "khb_reduced"}).items():
        if unadjusted in estimates:
            lines[f"{kind}_percent"] = ratio(f"{kind}_difference", unadjusted, 100)
    lines["khb_rescaling"] = ratio("khb_reduced", "khb_naive", 1)
    for name in estimates:
        if name.startswith("khb_share["):
            lines[name.replace("share", "percent", 1)] = ratio(name, "khb_reduced", 100)
    return lines


def _about(sample: Sample) -> dict[str, str]:
    """Say how each column was read."""
    about = {}
    for role, variable in (("outcome", sample.outcome), ("exposure", sample.exposure)):
        about[role] = f"{variable.name}, continuous: effects are per unit"
        if variable.labels:
            about[role] = f"{diagnosis.level(variable, 1)} counts as 1, against {variable.labels[0]}"
    for role, variables in (("confounders", sample.confounders), ("concomitants", sample.concomitants)):
        if variables:
            about[role] = ", ".join(
                f"{v.name} ({len(v.labels)} levels, reference {v.labels[0]})" if v.labels else v.name
                for v in variables
            )
    if sample.concomitants:
        about["concomitants"] += "; in the KHB models only"
    return about
