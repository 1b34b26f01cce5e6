"""The KHB decomposition: reduced = full + the sum of theta * gamma over the confounders' columns."""

import numpy as np

from numeric.adjustment import diagnosis
from numeric.adjustment.design import Design, Factor, Term, gram
from numeric.adjustment.logit import Logit
from numeric.adjustment.sample import Sample
from numeric.arrays import FloatArray
from numeric.inference import Linearised

_MOST_LEVELS_SHOWN = 12


def exposure_coefficient(fit: Logit, sample: Sample) -> Linearised:
    """Return the coefficient of the exposure, which is the first term, per unit of its own scale."""
    return _combination(fit, sample, exposure_selector(fit.design))


def exposure_selector(design: Design) -> FloatArray:
    return (np.arange(design.matrix.shape[1]) == 1) / design.terms[0].scale


def _combination(fit: Logit, sample: Sample, factors: FloatArray) -> Linearised:
    if fit.failed or not fit.determines(factors):
        return Linearised.withheld(diagnosis.undetermined(fit, sample))
    notes = () if fit.finite else (diagnosis.limit(fit, sample),)
    return Linearised(float(factors @ fit.maximum.coefficients), fit.influence(factors), notes)


class Decomposition:
    """The logit model of the outcome on exposure, concomitants and confounders, and what follows from it.

    gamma holds the confounders' coefficients, and theta the exposure's coefficients in the least-squares
    fits of their columns on exposure and concomitants.
    """

    def __init__(self, sample: Sample) -> None:
        self.sample, size = sample, len(sample.count)
        kept = [sample.exposure, *sample.concomitants]
        design = Design.of(kept + sample.confounders, size)
        self.short = design.first(len(kept))
        self.full = Logit.fit(design, sample.outcome, sample.weight)
        self.naive = Logit.fit(self.short, sample.outcome, sample.weight)
        self.least_squares = Factor(gram(self.short.matrix, sample.weight))
        # The exposure's least-squares coefficient for any column is its weighted mean product with this.
        self.lever = self.short.matrix @ self.least_squares.solve(exposure_selector(self.short))
        self.theta = design.matrix.T @ (sample.weight * self.lever)
        self.parts = {"khb_difference": slice(self.short.matrix.shape[1], None)}
        for term in design.terms[len(kept) :]:
            self.parts |= {f"khb_share[{name}]": columns for name, columns in _pieces(term).items()}

    def estimates(self) -> dict[str, Linearised]:
        return {
            "khb_full": exposure_coefficient(self.full, self.sample),
            "khb_reduced": self._slope(slice(None)),
            "khb_naive": exposure_coefficient(self.naive, self.sample),
            **{name: self._slope(columns) for name, columns in self.parts.items()},
        }

    def within(self, columns: slice, vector: FloatArray) -> FloatArray:
        part = np.zeros(len(vector))
        part[columns] = vector[columns]
        return part

    def leftover(self, columns: slice) -> FloatArray:
        """Return what exposure and concomitants leave unexplained of these columns' part of the log odds."""
        part = self.full.design.matrix @ self.within(columns, self.full.maximum.coefficients)
        short = self.short.matrix
        return part - short @ self.least_squares.solve(short.T @ (self.sample.weight * part))

    def _slope(self, columns: slice) -> Linearised:
        """Return the least-squares slope, on the exposure, of these columns' part of the log odds."""
        null = self.least_squares.null_space()
        if null.size and self.sample.exposure.name in (names := self.short.names(null)):
            return Linearised.withheld(f"Collinear: {', '.join(names)}.")
        # Where theta is 0 by chance, an infinite gamma still leaves the slope's error unbounded.
        if not self.full.finite and abs(self.full.maximum.null[columns]).max(initial=0) > 1e-6:
            return Linearised.withheld(diagnosis.separation(self.full, self.sample))
        slope = _combination(self.full, self.sample, self.within(columns, self.theta))
        return slope if np.isnan(slope.value) else slope.plus_gradient(self.lever * self.leftover(columns))


def _pieces(term: Term) -> dict[str, slice]:
    """Return the columns of a confounder, and of each level but the first where there are a few."""
    name, labels = term.variable.name, term.variable.labels or []
    pieces = {name: term.columns}
    if 2 < len(labels) <= _MOST_LEVELS_SHOWN:
        for place, label in enumerate(labels[1:], term.columns.start):
            pieces[f"{name} = {label}"] = slice(place, place + 1)
    return pieces
