"""A fitted logit model that knows which of its predictions the data determine."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from numeric.adjustment.design import MOST_TERMS, Design, Factor, Matrix, dense, take
from numeric.adjustment.newton import Maximum, Plateau, Separation, maximise
from numeric.adjustment.sample import patterns
from numeric.adjustment.variables import Rows, Variable
from numeric.arrays import FloatArray

_NEGLIGIBLE = 1e-4  # Above what a nearly collinear column leaves over, far below a dummy's 1.


@dataclass(frozen=True)
class Logit:
    """The fit to `rows`. Separated rows, whose risks tend to 0 or 1, are set aside and the rest fitted."""

    design: Design
    response: Variable
    rows: Rows
    separated: NDArray[np.bool_]
    directions: list[FloatArray]  # In which the likelihood rises without end, or is flat.
    maximum: Maximum
    failed: bool  # No row is left, or Newton's method did not settle: nothing is determined.

    @classmethod
    def fit(cls, design: Design, response: Variable, weight: FloatArray, rows: Rows | None = None) -> "Logit":
        rows = left = np.arange(len(weight)) if rows is None else rows
        sign, separated, directions = 2 * response.values - 1, np.zeros(len(weight), bool), []
        found = None
        while len(left) and isinstance(found := maximise(design.matrix, sign, weight, left), Separation):
            directions.append(found.direction)
            separated[left[found.rows]] = True
            left = left[~found.rows]
        if isinstance(found, Maximum):
            return cls(design, response, rows, separated, directions, found, False)
        if isinstance(found, Plateau):
            directions.append(found.direction)
        size = design.matrix.shape[1]
        nothing = Maximum(np.zeros(size), Factor(np.eye(size)), np.eye(size))
        return cls(design, response, rows, separated, directions, nothing, True)

    @property
    def finite(self) -> bool:
        """Whether the log odds of all its own rows are finite."""
        return not self.directions

    @cached_property
    def residual(self) -> FloatArray:
        """Response minus fitted risk; 0 in the rows that were not fitted."""
        fitted = np.zeros(len(self.separated), bool)
        fitted[self.rows] = True
        risk = expit(self.design.matrix @ self.maximum.coefficients)
        return (self.response.values - risk) * (fitted & ~self.separated)

    def influence(self, gradient: FloatArray) -> FloatArray:
        """Return each row's influence on a function of the coefficients with this gradient."""
        return self.design.matrix @ self.maximum.information.solve(gradient) * self.residual

    @cached_property
    def _null(self) -> FloatArray:
        return self.maximum.null / abs(self.maximum.null).max(axis=0)

    def determines(self, combination: FloatArray) -> bool:
        """Whether the data fix this combination of the coefficients."""
        return bool((abs(combination @ self._null) <= _NEGLIGIBLE * abs(combination).max()).all())

    def log_odds(self, matrix: Matrix) -> FloatArray:
        """Predict for the rows of `matrix`: infinite where separation forces it, NaN where nothing does."""
        log_odds = matrix @ self.maximum.coefficients
        if self._null.size:
            # Three generic mixtures of the null directions tell rows apart as well as all of them would.
            probes = self._null @ np.random.default_rng(0).normal(size=(self._null.shape[1], 3))
            loose = np.flatnonzero(abs(matrix @ probes).max(axis=1) > _NEGLIGIBLE)
            log_odds[loose] = self._limits(take(matrix, loose), probes)
        return log_odds

    def _limits(self, loose: Matrix, probes: FloatArray) -> FloatArray | float:
        """A row tends to +inf if, in the null directions, it is a sum of separated rows that do."""
        if self.failed or not self.directions or not loose.shape[0]:
            return np.nan
        from scipy.optimize import nnls

        separated = np.flatnonzero(self.separated)
        sign = 2 * self.response.values[separated, None] - 1
        _, kinds = patterns(list((take(self.design.matrix, separated) @ probes * sign).round(8).T))
        codes, examples = patterns(list((loose @ probes).round(8).T))
        if max(len(kinds), len(examples)) > MOST_TERMS:
            return np.nan
        cone = (dense(take(self.design.matrix, separated[kinds])) @ self._null * sign[kinds]).T
        limits = np.full(len(examples), np.nan)
        for place, row in enumerate(dense(take(loose, examples)) @ self._null):
            for side in (1, -1):
                if nnls(cone, side * row)[1] <= 1e-7 * np.linalg.norm(row):
                    limits[place] = side * np.inf
        return limits[codes]
