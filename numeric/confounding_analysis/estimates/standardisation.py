"""Risks and log odds averaged over everyone, from a multinomial model of the outcome."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from numeric.arrays import FloatArray
from numeric.confounding_analysis.data.variables import Variable
from numeric.confounding_analysis.estimates.arms import Arm, Risk
from numeric.confounding_analysis.fitting import diagnosis
from numeric.confounding_analysis.fitting.design import Design, Factor, Matrix, blocks, gram, strata
from numeric.confounding_analysis.fitting.fit import NEGLIGIBLE, Fit
from numeric.confounding_analysis.fitting.prediction import log_total, log_weights
from numeric.inference import Linearised
from numeric.outcomes import Categories, Event

Slope = Callable[[int, slice], FloatArray | float]  # Of some rows' values along a category's log weight.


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


def outcome_models(each: list[Regression]) -> list["OutcomeModel"]:
    sample = each[0].arm.sample
    common = Fit.of(each[0].design, sample.outcome, sample.weight) if each[0].common else None
    return [
        OutcomeModel(own, common or Fit.of(own.design, sample.outcome, sample.weight, own.arm.rows))
        for own in each
    ]


def standardised_risks(each: list[Regression]) -> list[Risk]:
    if all(term.variable is each[0].arm.sample.exposure for term in each[0].design.terms):  # No covariates.
        return [own.arm.guarded(own.arm.crude) for own in each]
    return [own.arm.guarded(model.risk) for own, model in zip(each, outcome_models(each), strict=True)]


class OutcomeModel:
    """One group's fitted regression."""

    def __init__(self, regression: Regression, fit: Fit) -> None:
        self.regression, self.fit, self.sample = regression, fit, regression.arm.sample
        self._where = "" if regression.common else regression.arm.where
        self._log_weights = log_weights(fit, regression.target)

    @cached_property
    def _risks(self) -> FloatArray:
        risks = np.empty_like(self._log_weights)
        for part in blocks(risks.shape[1]):
            own = np.exp(self._log_weights[:, part] - self._log_weights[:, part].max(axis=0))
            np.divide(own, own.sum(axis=0), out=risks[:, part])
        return risks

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
        weight, risk = self.sample.weight, reduce(np.add, self._risks[categories[0] : categories[-1] + 1])
        mean = Linearised.sample_mean(risk, weight)
        if mean.is_withheld:
            return self._undetermined

        def slope(k: int, part: slice) -> FloatArray:
            return self._risks[k, part] * ((k in categories) - risk[part])

        return self._with_fit(mean, slope, weight, self.regression.target)

    def log_odds(self, event: Event, short: Regression) -> tuple[Linearised, Linearised]:
        """Return the mean of the fitted log odds, unadjusted and adjusted. `short` has no confounders."""
        everyone = LogOdds(self._log_weights, event)
        own = LogOdds(log_weights(self.fit, self.fit.design.matrix), event) if short.common else everyone
        return self._own_mean(own, short), self._mean(everyone)

    def _mean(self, log_odds: "LogOdds") -> Linearised:
        if not np.isfinite(log_odds.values).all():
            return self._undetermined if np.isnan(self._log_weights).any() else self._separated
        mean = Linearised.sample_mean(log_odds.values, self.sample.weight)
        return self._with_fit(mean, log_odds.slope, self.sample.weight, self.regression.target)

    def _own_mean(self, log_odds: "LogOdds", short: Regression) -> Linearised:
        """Average over everyone the least-squares fit of the group's log odds on the design of `short`."""
        weight, matrix, values = self.sample.weight, short.design.matrix, log_odds.values
        member = np.ones(len(weight)) if short.common else short.arm.member
        if not np.isfinite(values).all():
            if not np.isfinite(values[self.fit.rows]).all():
                return self._undetermined if self.fit.finite else self._separated
            values = np.where(member, values, 0)
        share = weight * member
        least_squares = Factor(gram(matrix, share))
        if (null := least_squares.null_space()).size and abs(short.target @ null).max() > NEGLIGIBLE:
            return self._undetermined
        line = least_squares.solve((share * values) @ matrix)
        lever = member * matrix.dot(least_squares.solve(weight @ short.target))
        mean = Linearised.sample_mean(short.target.dot(line), weight)
        mean = mean.plus_gradient(lever * (values - matrix.dot(line)))
        return self._with_fit(mean, log_odds.slope, weight * lever, self.fit.design.matrix)

    def _with_fit(self, mean: Linearised, slope: Slope, share: FloatArray, matrix: Matrix) -> Linearised:
        """Add the fit's error to a mean that gives each row of `matrix` this `share`."""
        gradient = np.zeros(self.fit.places.shape)
        for part in blocks(len(share)):
            gradient += np.array([share[part] * slope(k, part) for k in self.fit.present[1:]]) @ matrix[part]
        return mean.plus_gradient(self.fit.influence(gradient)).noted(*self._limit)


class LogOdds:
    """Each row's log odds of an event."""

    def __init__(self, weights: FloatArray, event: Event) -> None:
        self._weights, self._event = weights, event
        self._sides = [log_total(weights[side[0] : side[-1] + 1]) for side in event]
        with np.errstate(invalid="ignore"):
            self.values = self._sides[0] - self._sides[1]

    def slope(self, category: int, part: slice) -> FloatArray | float:
        for side, total, sign in zip(self._event, self._sides, (1, -1), strict=True):
            if side == (category,):
                return sign
            if category in side:
                with np.errstate(invalid="ignore"):  # A row without log odds has no share in any mean.
                    return sign * np.fmax(np.exp(self._weights[category, part] - total[part]), 0)
        return 0
