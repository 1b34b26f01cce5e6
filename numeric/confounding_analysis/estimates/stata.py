"""Variances of the KHB estimates by the formulas of Stata's khb, which hold the covariates fixed."""

import numpy as np

from numeric.arrays import FloatArray
from numeric.confounding_analysis.data.variables import Variable
from numeric.confounding_analysis.estimates.khb import Decomposition, exposure_selector
from numeric.confounding_analysis.fitting.fit import Fit


def stata_variances(khb: Decomposition, method: str) -> dict[str, float]:
    """Return model-based variances for the coefficients, and Sobel's for the difference and the shares.

    Sobel's is theta' Var(gamma) theta + gamma' Var(theta) gamma. Var(theta) assumes equal variances
    (sureg) or does not (suest); plain "stata" takes the latter when a confounder's column is all 0 and 1,
    as khb 2.13 does.
    """
    sample, models = khb.sample, khb.models
    people, weight = sample.count.sum(), sample.weight
    dummies = any(map(_is_zero_or_one, sample.confounders))
    robust = dummies if method == "stata" else method == "stata-suest"

    if (equation := models.full.equation(khb.category)) is None:
        return {}

    def model_based(fit: Fit, factors: FloatArray) -> float:
        gradient = fit.within(equation, factors)
        return (gradient * fit.solve(gradient)).sum() / people

    variances = {
        "khb_full": model_based(models.full, exposure_selector(models.full.design, khb.level)),
        "khb_naive": model_based(models.naive, exposure_selector(models.short, khb.level)),
        "khb_reduced": model_based(models.full, khb.theta),
    }
    for name, columns in models.parts.items():
        leftover = khb.leftover(columns)
        if robust:
            from_theta = weight @ np.square(khb.lever * leftover) / (people - 1)
        else:
            from_theta = (weight @ khb.lever**2) * (weight @ leftover**2) / people
        variances[name] = model_based(models.full, columns * khb.theta) + from_theta
    return variances


def _is_zero_or_one(variable: Variable) -> bool:
    """Two value labels go by their codes, which is all that khb sees. Other levels enter as dummies."""
    if not variable.labels:
        return bool(np.isin(variable.values, (0, 1)).all())
    if len(variable.labels) == 2 and variable.codes and not variable.declared:
        return set(variable.numbers) == {0, 1}
    return True
