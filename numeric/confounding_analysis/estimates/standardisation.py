"""Risks and log odds averaged over everyone, from a multinomial model of the outcome."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from numeric.arrays import FloatArray
from numeric.confounding_analysis.data.variables import Variable
from numeric.confounding_analysis.estimates.arms import Arm
from numeric.confounding_analysis.estimates.events import Categories, Event, Risk
from numeric.confounding_analysis.fitting import diagnosis
from numeric.confounding_analysis.fitting.design import Design, Factor, Matrix, gram, strata
from numeric.confounding_analysis.fitting.fit import NEGLIGIBLE, Fit
from numeric.confounding_analysis.fitting.prediction import log_weights, pooled
from numeric.inference import Linearised


@dataclass(frozen=True)
class Regression:
    """How one group's outcome is modelled, and the `target` rows: everyone, as if they were in that group."""

    arm: Arm
    design: Design
    target: Matrix
    common: bool  # One model for all the groups, and not one for each.


def regressions(arms: list[Arm], covariates: list[Variable], form: str) -> list[Regression]:
    exposure, size = arms[0].sample.exposure, len(arms[0].sample.count)
    if form != "main":  # With every interaction of the exposure, the model falls apart into one a group.
        design = Design.of(strata(covariates) if form == "saturated" else covariates, size)
        return [Regression(arm, design, design.matrix, False) for arm in arms]
    design = Design.of([exposure, *covariates], size)
    everyone = (replace(exposure, values=np.full(size, float(arm.level))) for arm in arms)
    targets = (Design.of([variable, *covariates], size).matrix for variable in everyone)
    return [Regression(arm, design, target, True) for arm, target in zip(arms, targets, strict=True)]


def outcome_models(arms: list[Arm], covariates: list[Variable], form: str) -> list["OutcomeModel"]:
    sample, models = arms[0].sample, regressions(arms, covariates, form)
    common = Fit.of(models[0].design, sample.outcome, sample.weight) if models[0].common else None
    return [
        OutcomeModel(own, common or Fit.of(own.design, sample.outcome, sample.weight, own.arm.rows))
        for own in models
    ]


def standardised_risks(arms: list[Arm], covariates: list[Variable], form: str) -> list[Risk]:
    if not covariates:
        return [arm.guarded(arm.crude) for arm in arms]
    return [model.regression.arm.guarded(model.risk) for model in outcome_models(arms, covariates, form)]


class OutcomeModel:
    """One group's fitted regression."""

    def __init__(self, regression: Regression, fit: Fit) -> None:
        self.regression, self.fit, self.sample = regression, fit, regression.arm.sample
        self._where = "" if regression.common else regression.arm.where
        self._log_weights = log_weights(fit, regression.target)

    @cached_property
    def _risks(self) -> FloatArray:
        return pooled(self._log_weights)[1]

    @cached_property
    def _limit(self) -> tuple[str, ...]:
        return diagnosis.limit(self.fit, self.sample, self._where)

    @cached_property
    def _undetermined(self) -> Linearised:
        return Linearised.withheld(diagnosis.undetermined(self.fit, self.sample, self._where))

    @cached_property
    def _separated(self) -> Linearised:
        return Linearised.withheld(diagnosis.separation(self.fit, self.sample, self._where))

    def risk(self, categories: Categories) -> Linearised:
        """Return the mean over everyone of the fitted risk."""
        weight, risk = self.sample.weight, self._risks[categories[0] : categories[-1] + 1].sum(axis=0)
        mean = Linearised.sample_mean(risk, weight)
        if mean.is_withheld:
            return self._undetermined
        slopes = [weight * self._risks[k] * ((k in categories) - risk) for k in self.fit.present[1:]]
        gradient = np.array([slope @ self.regression.target for slope in slopes])
        return mean.plus_gradient(self.fit.influence(gradient)).noted(*self._limit)

    def mean_log_odds(self, event: Event) -> Linearised:
        """Return the mean over everyone of the fitted log odds."""
        log_odds, slopes = _log_odds(self._log_weights, event)
        if not np.isfinite(log_odds).all():
            return self._undetermined if np.isnan(self._log_weights).any() else self._separated
        mean = Linearised.sample_mean(log_odds, self.sample.weight)
        return self._with_fit(mean, slopes, self.sample.weight, self.regression.target)

    def own_log_odds(self, event: Event, short: Regression) -> Linearised:
        """Return the mean log odds with the group's own confounders, given the covariates of `short`.

        That is the least-squares fit of the log odds on those covariates, averaged over everyone.
        """
        weight, matrix, own = self.sample.weight, short.design.matrix, self.fit.design.matrix
        log_odds, slopes = _log_odds(log_weights(self.fit, own) if short.common else self._log_weights, event)
        member = np.ones(len(weight)) if short.common else short.arm.member
        if not np.isfinite(log_odds).all():
            if not np.isfinite(log_odds[self.fit.rows]).all():
                return self._undetermined if self.fit.finite else self._separated
            log_odds = np.where(member, log_odds, 0)
            slopes = {k: np.where(member, slope, 0) for k, slope in slopes.items()}
        share = weight * member
        least_squares = Factor(gram(matrix, share))
        if (null := least_squares.null_space()).size and abs(short.target @ null).max() > NEGLIGIBLE:
            return self._undetermined
        line = least_squares.solve((share * log_odds) @ matrix)
        lever = member * matrix.dot(least_squares.solve(weight @ short.target))
        mean = Linearised.sample_mean(short.target.dot(line), weight)
        mean = mean.plus_gradient(lever * (log_odds - matrix.dot(line)))
        return self._with_fit(mean, slopes, weight * lever, own)

    def _with_fit(
        self, mean: Linearised, slopes: dict[int, FloatArray], share: FloatArray, matrix: Matrix
    ) -> Linearised:
        gradient = np.array([(share * slopes.get(k, 0)) @ matrix for k in self.fit.present[1:]])
        return mean.plus_gradient(self.fit.influence(gradient)).noted(*self._limit)


def _log_odds(weights: FloatArray, event: Event) -> tuple[FloatArray, dict[int, FloatArray]]:
    """Return each row's log odds of the event, and their slopes along each category's log weight."""
    (top, rising), (bottom, falling) = (pooled(weights[side[0] : side[-1] + 1]) for side in event)
    with np.errstate(invalid="ignore"):
        return top - bottom, dict(zip(event.inside + event.outside, [*rising, *-falling], strict=True))
