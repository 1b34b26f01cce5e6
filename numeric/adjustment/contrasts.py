"""The marginal, conditional and IPW log odds ratios of a binary exposure."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from numeric.adjustment import diagnosis
from numeric.adjustment.design import Design, Matrix, strata
from numeric.adjustment.khb import exposure_coefficient
from numeric.adjustment.logit import Logit
from numeric.adjustment.sample import Sample
from numeric.arrays import FloatArray
from numeric.inference import Linearised

_NAMES = [
    "marginal_unadjusted",
    "marginal_adjusted",
    "ipw_adjusted",
    "conditional_unadjusted",
    "conditional_adjusted",
]
_LOGIT = logit, lambda risk: 1 / (risk * (1 - risk))
_DOMINANT_SHARE = 0.1
_DOMINANT_WEIGHT = 20


def contrasts(sample: Sample, outcome_model: str, propensity_model: str) -> dict[str, Linearised]:
    size = len(sample.count)
    main = Design.of(sample.confounders, size)
    saturated = main
    if "saturated" in (outcome_model, propensity_model):
        saturated = Design.of(strata(sample.confounders), size)
    propensity = Logit.fit(
        saturated if propensity_model == "saturated" else main, sample.exposure, sample.weight
    )
    common = None
    if outcome_model == "main":
        design = Design.of([sample.exposure, *sample.confounders], size)
        common = Logit.fit(design, sample.outcome, sample.weight)

    arms = []
    for value in (0.0, 1.0):
        member = (sample.exposure.values == value).astype(float)
        where = f" in the group {diagnosis.level(sample.exposure, value)}"
        outcomes = sample.outcome.values[member == 1]
        if not outcomes.size or outcomes.min() == outcomes.max():
            reason = f"No one{where} has {diagnosis.level(sample.outcome, 1 - outcomes.max(initial=0))}."
            return dict.fromkeys(_NAMES, Linearised.withheld(reason))
        if common:
            everyone = replace(sample.exposure, values=np.full(size, value))
            matrix = Design.of([everyone, *sample.confounders], size).matrix
            arm = _standardised(sample, member, common, matrix, "")
        else:
            # With every interaction of the exposure, the model falls apart into one for each arm.
            design = saturated if outcome_model == "saturated" else main
            fit = Logit.fit(design, sample.outcome, sample.weight, np.flatnonzero(member))
            arm = _standardised(sample, member, fit, design.matrix, where)
        arm["marginal_unadjusted"] = Linearised.sample_mean(
            sample.outcome.values, sample.weight, member
        ).through(*_LOGIT)
        arm["ipw_adjusted"] = _weighted_risk(sample, member, propensity)
        arms.append(arm)
    found = {name: arms[1].pop(name) - arms[0].pop(name) for name in _NAMES}
    if common:  # The coefficient can be finite where some log odds are not.
        found["conditional_adjusted"] = exposure_coefficient(common, sample)
    return found


def _standardised(
    sample: Sample, member: FloatArray, fit: Logit, matrix: Matrix, where: str
) -> dict[str, Linearised]:
    """Return one arm's log odds: of the mean risk, and their mean over everyone and over its members."""
    weight, log_odds = sample.weight, fit.log_odds(matrix)

    def mean_log_odds(emphasis: FloatArray | float) -> Linearised:
        if not fit.finite:
            return Linearised.withheld(diagnosis.separation(fit, sample, where))
        share = weight * emphasis
        mean = Linearised.sample_mean(matrix @ fit.maximum.coefficients, weight, emphasis)
        return mean.plus_gradient(fit.influence(matrix.T @ share / share.sum()))

    if np.isnan(log_odds).any():
        marginal = conditional = Linearised.withheld(diagnosis.undetermined(fit, sample, where))
    else:
        risk = expit(log_odds)
        marginal = Linearised.sample_mean(risk, weight)
        marginal = marginal.plus_gradient(fit.influence(matrix.T @ (weight * risk * (1 - risk)))).through(
            *_LOGIT
        )
        if not fit.finite:
            marginal = replace(marginal, notes=(diagnosis.limit(fit, sample, where),))
        conditional = mean_log_odds(1.0)
    return {
        "marginal_adjusted": marginal,
        "conditional_adjusted": conditional,
        "conditional_unadjusted": mean_log_odds(member),
    }


def _weighted_risk(sample: Sample, member: FloatArray, propensity: Logit) -> Linearised:
    """Return the log odds of one arm's risk, with members weighted by 1 / Pr(own exposure | confounders)."""
    if not propensity.finite:
        return Linearised.withheld(diagnosis.separation(propensity, sample))
    matrix = propensity.design.matrix
    margin = matrix @ propensity.maximum.coefficients * (2 * sample.exposure.values - 1)
    inverse = member * (1 + np.exp(np.minimum(-margin, 600)))
    risk = Linearised.sample_mean(sample.outcome.values, sample.weight, inverse)
    # The weights are estimated too: the derivative of log(inverse) in the log odds is minus the residual.
    gradient = matrix.T @ (sample.weight * risk.gradient * -propensity.residual)
    risk = risk.plus_gradient(propensity.influence(gradient))

    shares = sample.weight * inverse
    largest = (shares / sample.count).max() / shares.sum()
    if largest > max(_DOMINANT_SHARE, _DOMINANT_WEIGHT / (sample.count @ member)):
        note = f"One person carries {largest:.0%} of an exposure group's weight: the groups barely overlap."
        risk = replace(risk, notes=(note,))
    return risk.through(*_LOGIT) if 0 < risk.value < 1 else Linearised.withheld(*risk.notes)
