"""The public call: from a frame to the table of estimates."""

import os
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from numeric.arguments import one_of, whole_number
from numeric.confounding_analysis.data.cases import complete_cases
from numeric.confounding_analysis.data.levels import Coding
from numeric.confounding_analysis.data.roles import Roles
from numeric.confounding_analysis.estimates.comparisons import Methods
from numeric.confounding_analysis.estimates.uncertainty import Units
from numeric.confounding_analysis.fitting.products import refuse_products
from numeric.confounding_analysis.reporting import about, export
from numeric.confounding_analysis.reporting.kinds import LINKS, SCALES
from numeric.confounding_analysis.reporting.table import ConfoundingTable
from numeric.confounding_analysis.tabulation import tabulated
from numeric.errors import InputError
from numeric.inference import critical_value
from numeric.outcomes import OUTCOME_TYPES
from numeric.tables.codes import Missing, Names, Recoding, as_list
from numeric.writing import require_writable

_STANDARD_ERRORS = ("sandwich", "bootstrap", "stata", "stata-sureg", "stata-suest")
_REPLICATES = 20, 100_000


def confounding(
    frame: pd.DataFrame,
    outcome: Hashable,
    exposure: Hashable | list[Hashable],
    confounders: Names,
    categorical: Names = (),
    count: Hashable | None = None,
    *,
    concomitants: Names = (),
    missing: Missing = None,
    numeric: Names = (),
    weights: Hashable | None = None,
    cluster: Hashable | None = None,
    strata: Hashable | None = None,
    by: Hashable | None = None,
    outcome_type: str = "binary",
    outcome_levels: Names = (),
    outcome_level: Hashable | None = None,
    reference: Any = None,
    exposure_level: Hashable | None = None,
    link: str = "logit",
    scale: str = "odds",
    outcome_model: str = "interaction",
    propensity_model: str = "main",
    shapley: bool = False,
    groups: Mapping[str, Names] | None = None,
    se: str = "sandwich",
    replicates: int = 1000,
    seed: int = 0,
    confidence: float = 0.95,
    rows: Names = (),
    out: str | os.PathLike[str] | None = None,
    force: bool = False,
) -> ConfoundingTable:
    """Return the marginal, conditional, IPW and KHB effects, unadjusted and adjusted, and the risks.

    With P(x, z) the fitted risk, the marginal adjusted log odds ratio is logit E P(1, Z) - logit E P(0, Z)
    and the conditional one E logit P(1, Z) - E logit P(0, Z); the unadjusted ones are adjusted for the
    `concomitants` alone. A percentage is 100 (unadjusted - adjusted) / unadjusted. An estimate that the
    data do not determine is NaN, with the cause in the column `note`.

    - Columns: rows are people or, with `count`, groups of them. `weights`, `cluster` and `strata` describe
      a survey, and `by` its subgroups. `exposure` may be a list. `missing` lists codes that mean missing, or
      maps columns to them. `categorical` and `numeric` name columns that are levels, or numbers.
    - Levels: `outcome_type` is "binary", "ordered" or "multinomial", with `outcome_levels` from low to high
      or from the baseline. `reference` is a level, or maps exposures to theirs. For two values, the
      `_level`s say which counts as 1.
    - Models: `link` is KHB's, "logit" or "probit". `scale`, of the marginal and IPW rows, is "odds", "risk"
      or "difference". `outcome_model` is "interaction", "main" or "saturated", and `propensity_model` one
      of the last two. `shapley` splits marginal confounding by confounder; `groups` maps names to
      confounders that share one part.
    - `se` is "sandwich", "bootstrap" (with `replicates` and `seed`), "stata", "stata-sureg" or "stata-suest".
    - `rows` chooses rows by name, and `out` is a .csv, .md or .tex file to write them to.

    >>> counts = pd.DataFrame({"z": [0, 0, 0, 0, 1, 1, 1, 1], "x": [0, 0, 1, 1] * 2, "y": [1, 0] * 4})
    >>> counts["n"] = [60, 240, 100, 150, 180, 20, 240, 10]
    >>> table = confounding(counts, outcome="y", exposure="x", confounders=["z"], count="n")
    >>> table.estimate[["marginal_percent", "conditional_percent"]].round(1).tolist()
    [31.9, 26.8]
    """
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"frame must be a pandas DataFrame, got {type(frame).__name__}. See read_table.")
    exposures = exposure if isinstance(exposure, list) else [exposure]
    lists = as_list(confounders), as_list(concomitants), as_list(categorical)
    roles = Roles(outcome, exposures, *lists, by, count, weights, cluster, strata, groups)
    methods = Methods(
        one_of("outcome_type", outcome_type, OUTCOME_TYPES),
        one_of("link", link, LINKS),
        one_of("scale", scale, SCALES),
        one_of("outcome_model", outcome_model, about.OUTCOME_MODELS),
        one_of("propensity_model", propensity_model, about.PROPENSITY_MODELS),
        one_of("se", se, _STANDARD_ERRORS),
        whole_number("replicates", replicates, *_REPLICATES),
        whole_number("seed", seed, 0, 2**128),
        confidence,
        shapley,
    )
    _check(methods, roles)
    if out is not None:
        export.writer(Path(out))
        require_writable(Path(out), force=force)

    coding = Coding(outcome_type, as_list(outcome_levels), outcome_level, reference, exposure_level)
    cases = complete_cases(frame, roles, Recoding.of(frame, missing, numeric), coding)
    sample, constant = cases.sample.merged().without_constants()
    units = Units(sample, cluster)
    _check_sample(units, methods)
    refuse_products(sample, cases, frame)
    entries, subgroups, notes = tabulated(units, methods)

    table = ConfoundingTable.of(
        entries,
        bool(sample.kept),
        **units.summary(),
        dropped=cases.dropped,
        confidence=confidence,
        about=about.about(units, methods, roles, subgroups),
        notes=cases.notes + constant + notes + about.amounts(sample),
        outcome_type=outcome_type,
        link=link,
        scale=scale,
        rows=as_list(rows),
        by=sample.by and sample.by.name,
        subgroups=subgroups,
    )
    if out is not None:
        table.write(out, force=force)
    return table


def _check(methods: Methods, roles: Roles) -> None:
    critical_value(methods.confidence)
    if methods.se.startswith("stata") and (roles.weights, roles.cluster, roles.strata) != (None, None, None):
        raise InputError(
            f"se={methods.se!r} is model-based, and takes neither weights nor clusters nor strata. "
            "Use the sandwich."
        )
    if methods.outcome_type == "multinomial" and methods.link != "logit":
        raise InputError(f"A multinomial outcome takes the logit link only, got {methods.link}.")


def _check_sample(units: Units, methods: Methods) -> None:
    sample = units.sample
    if not any(v.labels for v in sample.exposures) and (methods.shapley or methods.scale != "odds"):
        raise InputError(
            "--shapley and --scale are for the marginal rows, which need an exposure with levels. "
            "List it in --categorical."
        )
    if sample.cluster is not None and (
        len(units.size) == 1 or (len(units.spanned) == 2 and 1 in units.spanned)
    ):
        raise InputError(
            f"An exposure group lies in one cluster of {units.name!r}: no standard error exists."
        )
