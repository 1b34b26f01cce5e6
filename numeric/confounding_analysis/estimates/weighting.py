"""Risks by inverse probability weighting, from a multinomial model of the exposure."""

from functools import partial

import numpy as np

from numeric.arrays import FloatArray
from numeric.confounding_analysis.estimates.arms import Arm, Risk
from numeric.confounding_analysis.fitting import diagnosis
from numeric.confounding_analysis.fitting.design import Design
from numeric.confounding_analysis.fitting.fit import Fit
from numeric.inference import Linearised
from numeric.outcomes import Categories

_DOMINANT_SHARE = 0.1
_DOMINANT_WEIGHT = 20
_LARGEST_LOG_WEIGHT = 600


def weighted_risks(arms: list[Arm], design: Design) -> list[Risk]:
    """Return each group's risks, with its members weighted by 1 / Pr(own exposure | covariates)."""
    sample = arms[0].sample
    propensity = Fit.of(design, sample.exposure, sample.weight)
    inverse = np.exp(np.minimum(propensity.loss(), _LARGEST_LOG_WEIGHT))
    return [arm.guarded(partial(_risk, arm, propensity, inverse)) for arm in arms]


def _risk(arm: Arm, propensity: Fit, inverse: FloatArray, categories: Categories) -> Linearised:
    sample = arm.sample
    if not propensity.finite and (propensity.failed or propensity.separated[arm.level].any()):
        return Linearised.withheld(diagnosis.separation(propensity, sample))
    emphasis = arm.member * inverse
    risk = Linearised.sample_mean(arm.indicator(categories), sample.weight, emphasis)
    # The weights are estimated too: the slope of log(inverse) along an equation is minus the residual.
    gradient = (propensity.residual * (sample.weight * risk.gradient)) @ propensity.design.matrix
    risk = risk.plus_gradient(propensity.influence(-gradient))

    shares = sample.weight * emphasis
    largest = (shares / sample.count).max() / shares.sum()
    if largest > _DOMINANT_SHARE and largest > _DOMINANT_WEIGHT / (sample.count @ arm.member):
        return risk.noted(
            f"One person carries {largest:.0%} of an exposure group's weight: the groups barely overlap."
        )
    return risk
