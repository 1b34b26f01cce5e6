"""The KHB decomposition of any fit: reduced = full + the sum of theta * gamma over the confounders."""

import numpy as np

from numeric.arrays import FloatArray
from numeric.confounding_analysis.data.sample import Sample
from numeric.confounding_analysis.fitting import diagnosis
from numeric.confounding_analysis.fitting.design import Design, Factor, gram
from numeric.confounding_analysis.fitting.fit import NEGLIGIBLE, Fit
from numeric.confounding_analysis.fitting.likelihoods import Likelihood
from numeric.inference import Linearised

_MOST_LEVELS_SHOWN = 12
_UNMOVED = 1e-6  # Of a coefficient along a null direction.


def exposure_selector(design: Design, level: int) -> FloatArray:
    """Pick the coefficient of a level of the exposure, which is the first term. An amount has level 1."""
    return (np.arange(design.matrix.shape[1]) == level) / design.terms[0].scale


def exposure_coefficient(fit: Fit, sample: Sample, level: int, category: int) -> Linearised:
    return _combination(fit, sample, category, exposure_selector(fit.design, level))


def _combination(fit: Fit, sample: Sample, category: int, factors: FloatArray) -> Linearised:
    if (equation := fit.equation(category)) is None:
        absent = [k for k in (0, category) if k not in fit.present]
        return Linearised.withheld(diagnosis.no_one(fit.response, absent))
    if not fit.determines(equation, factors):
        return Linearised.withheld(diagnosis.undetermined(fit, sample))
    value = float(factors @ fit.coefficients[equation])
    return Linearised(value, fit.influence(fit.within(equation, factors)), diagnosis.limit(fit, sample))


class KhbModels:
    """The models of the outcome on exposures and concomitants, with the confounders and without them."""

    def __init__(self, sample: Sample, likelihood: Likelihood) -> None:
        self.sample, kept = sample, [sample.exposure, *sample.kept]
        design = Design.of(kept + sample.confounders, len(sample.count))
        self.short = design.first(len(kept))
        self.full = Fit.of(design, sample.outcome, sample.weight, likelihood=likelihood)
        self.naive = Fit.of(self.short, sample.outcome, sample.weight, likelihood=likelihood)
        self.least_squares = Factor(gram(self.short.matrix, sample.weight))

        columns = np.arange(design.matrix.shape[1])
        owned = {term.variable.name: columns[term.columns] for term in design.terms}
        parts = {"khb_difference": columns[self.short.matrix.shape[1] :]}
        for name, members in sample.groups.items():
            parts[f"khb_share[{name}]"] = own = np.concatenate([owned[v.name] for v in members])
            if len(members) == 1 and 2 < len(labels := members[0].labels or []) <= _MOST_LEVELS_SHOWN:
                parts |= {f"khb_share[{name} = {label}]": own[[at]] for at, label in enumerate(labels[1:])}
        self.parts = {name: np.bincount(own, minlength=len(columns)) > 0 for name, own in parts.items()}


class Decomposition:
    """The effect of one level of the exposure in the equation of one category of the outcome.

    gamma holds the confounders' coefficients, and theta the level's coefficients in the least-squares
    fits of their columns on exposures and concomitants.
    """

    def __init__(self, models: KhbModels, level: int, category: int) -> None:
        self.models, self.sample, self.level, self.category = models, models.sample, level, category
        self._selector = exposure_selector(models.short, level)
        # The level's least-squares coefficient for any column is its weighted mean product with this.
        self.lever = models.short.matrix @ models.least_squares.solve(self._selector)
        self.theta = models.full.design.matrix.T @ (self.sample.weight * self.lever)
        self.theta[: len(self._selector)] = self._selector

    def estimates(self) -> dict[str, Linearised]:
        models, effect = self.models, (self.sample, self.level, self.category)
        return {
            "khb_full": exposure_coefficient(models.full, *effect),
            "khb_reduced": self._slope(np.ones(len(self.theta), bool)),
            "khb_naive": exposure_coefficient(models.naive, *effect),
            **{name: self._slope(columns) for name, columns in models.parts.items()},
        }

    def leftover(self, columns: np.ndarray) -> FloatArray:
        """Return what exposures and concomitants leave unexplained of these columns' part of the equation."""
        full, short = self.models.full, self.models.short.matrix
        part = full.design.matrix @ (columns * full.coefficients[full.equation(self.category)])
        return part - short @ self.models.least_squares.solve(short.T @ (self.sample.weight * part))

    def _slope(self, columns: np.ndarray) -> Linearised:
        """Return the least-squares slope, on the level, of these columns' part of the equation."""
        full, null = self.models.full, self.models.least_squares.null_space()
        if null.size and (abs(null[self.level]) > NEGLIGIBLE * abs(null).max(axis=0)).any():
            return Linearised.withheld(diagnosis.collinearity(self.models.short.names(null)))
        equation = full.equation(self.category)
        # Where theta is 0 by chance, an infinite gamma still leaves the slope's error unbounded.
        if not full.finite and equation is not None:
            moved = abs(full.null[equation]).max(axis=1, initial=0) > _UNMOVED
            moved[: len(self._selector)] &= self._selector != 0
            if (moved & columns).any():
                return Linearised.withheld(diagnosis.separation(full, self.sample))
        slope = _combination(full, self.sample, self.category, columns * self.theta)
        return slope if slope.is_withheld else slope.plus_gradient(self.lever * self.leftover(columns))
