"""A fitted model of any `Likelihood`, which knows what the data determine and each row's influence on it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from numeric.arrays import FloatArray
from numeric.confounding_analysis.data.variables import Codes, Rows, Variable
from numeric.confounding_analysis.fitting.design import MOST_TERMS, Design, Factor, blocks, take
from numeric.confounding_analysis.fitting.likelihoods import MULTINOMIAL, Likelihood
from numeric.confounding_analysis.fitting.newton import (
    Block,
    Mask,
    Maximum,
    Objective,
    Plateau,
    Separation,
    maximise,
)
from numeric.errors import InputError

NEGLIGIBLE = 1e-4  # Above what a nearly collinear column leaves over, far below a dummy's 1.


@dataclass(frozen=True)
class Fit:
    """The fit to `rows`, among the categories `present` in them.

    Separated margins, which tend to infinity, are set aside and the rest fitted.
    """

    likelihood: Likelihood
    design: Design
    response: Variable
    rows: Rows
    present: list[int]
    places: Codes  # The parameter of each equation and column.
    maximum: Maximum
    directions: list[FloatArray]  # In which the likelihood rises without end, or is flat.
    failed: bool  # No margin is left, or Newton's method did not settle: nothing is determined.
    separated_blocks: list[Block]
    _loss: FloatArray  # Like `residual`, it is from before the last step.
    residual: FloatArray  # The slope of each row's log likelihood along each equation; 0 outside `rows`.

    @classmethod
    def of(
        cls,
        design: Design,
        response: Variable,
        weight: FloatArray,
        rows: Rows | None = None,
        likelihood: Likelihood = MULTINOMIAL,
    ) -> "Fit":
        """Fit `rows`, or all of them. With fewer than two categories there, the fit fails."""
        rows = np.arange(len(weight)) if rows is None else rows
        values = take(response.values, rows)
        groups = {k: own for k in response.categories if len(own := rows.compress(values == k))}
        width = design.matrix.shape[1]
        if (width - 1) * (len(groups) - 1) > MOST_TERMS:
            raise InputError(
                f"A model may have {MOST_TERMS:,} terms, and that of {response.name} has {width - 1:,} for "
                f"each of {len(groups) - 1} levels."
            )
        objective = Objective(likelihood, likelihood.places(max(len(groups), 2), width), [])
        found, directions = None, list[FloatArray]()
        if len(groups) > 1:
            objective, found, directions = _solve(objective, design, weight, list(groups.values()))
        zero, size = np.zeros(objective.size), len(weight)
        maximum = found or Maximum(zero, Factor(np.eye(len(zero))), np.eye(len(zero)), zero, [])
        loss, residual = np.zeros(size), np.zeros((len(objective.places), size))
        for block, (losses, slopes) in zip(objective.blocks, maximum.terms, strict=False):
            loss[block.rows] = losses
            for whole, part in zip(residual, np.dot(block.contrasts.T, slopes), strict=True):
                whole[block.rows] = part
        maximum.terms.clear()  # They are large.
        separated = [b for b in objective.blocks if b.separated is not None and b.separated.any()]
        model = likelihood, design, response, rows, list(groups), objective.places
        return cls(*model, maximum, directions, not found, separated, loss, residual)

    @property
    def finite(self) -> bool:
        """Whether the margins of all its own rows are finite."""
        return not (self.directions or self.failed)

    @property
    def coefficients(self) -> FloatArray:
        """A row for each equation."""
        return self.maximum.coefficients[self.places]

    @cached_property
    def null(self) -> FloatArray:
        """The undetermined directions, by equation, column and direction."""
        return (self.maximum.null / abs(self.maximum.null).max(axis=0))[self.places]

    @cached_property
    def separated(self) -> Mask:
        """For each category and row, whether the fit rules the category out."""
        separated = np.zeros((len(self.response.categories), len(self._loss)), bool)
        for block in self.separated_blocks:
            separated[np.ix_(np.take(self.present, block.rivals), block.rows)] = block.separated
        return separated

    def equation(self, category: int) -> int | None:
        return self.likelihood.equation(self.present, category)

    def within(self, equation: int, factors: FloatArray) -> FloatArray:
        """Return the gradient of a combination of one equation's coefficients."""
        gradient = np.zeros(self.places.shape)
        gradient[equation] = factors
        return gradient

    def determines(self, equation: int, factors: FloatArray) -> bool:
        """Whether the data fix this combination of an equation's coefficients."""
        if self.failed or not self.maximum.null.size:
            return not self.failed
        return bool((abs(factors @ self.null[equation]) <= NEGLIGIBLE * abs(factors).max()).all())

    def solve(self, gradient: FloatArray) -> FloatArray:
        """Apply the inverse of the information to a gradient, given by equation and column."""
        along_parameters = np.bincount(self.places.ravel(), gradient.ravel()).astype(float)
        return self.maximum.information.solve(along_parameters)[self.places]

    def influence(self, gradient: FloatArray) -> FloatArray:
        """Return each row's influence on a function of the coefficients with this gradient."""
        return self._gain(self.solve(gradient))

    def loss(self) -> FloatArray:
        """Return minus the log of each row's fitted probability of its own category."""
        return self._loss - self._gain(self.maximum.last_step[self.places])

    def _gain(self, change: FloatArray) -> FloatArray:
        """Return how fast each row's log likelihood rises along a change in the coefficients."""
        gain = np.empty(len(self._loss))
        for part in blocks(len(gain)):
            np.einsum("ji,ji->i", change @ self.design.matrix[part].T, self.residual[:, part], out=gain[part])
        return gain

    def names(self, directions: FloatArray) -> list[str]:
        """Return the variables that take part in any of the columns of `directions`."""
        return self.design.names(abs(directions[self.places]).max(axis=0))


def _solve(
    objective: Objective, design: Design, weight: FloatArray, groups: list[Rows]
) -> tuple[Objective, Maximum | None, list[FloatArray]]:
    """Set separated margins aside until the rest have a maximum. `groups` holds each category's rows."""
    totals = np.zeros(len(groups))
    for own, rows in enumerate(groups):
        rivals = objective.likelihood.rivals(len(groups), own)
        for part in map(rows.__getitem__, blocks(len(rows))):
            objective.blocks.append(Block(part, take(design.matrix, part), weight[part], *rivals))
            totals[own] += objective.blocks[-1].weight.sum()
    start, shares = np.zeros(objective.size), totals / totals.sum()
    start[objective.places[:, 0]] = objective.likelihood.intercepts(shares)

    exact = _saturated(objective, design, weight, groups)
    found = (
        maximise(objective, start, -totals @ np.log(shares)) if exact is None else maximise(objective, exact)
    )
    directions = []
    while isinstance(found, Separation):
        directions.append(found.direction)
        objective = objective.without(found)
        if all(np.all(block.separated) for block in objective.blocks):
            return objective, None, directions
        found = maximise(objective, start)
    if isinstance(found, Plateau):
        return objective, None, [*directions, found.direction]
    return objective, found, directions


def _saturated(
    objective: Objective, design: Design, weight: FloatArray, groups: list[Rows]
) -> FloatArray | None:
    """Return the parameters that reproduce a full two-way table, if the model is of one and has enough."""
    if len(design.terms) != 1 or objective.size < objective.places.size:
        return None
    variable = design.terms[0].variable
    if not variable.labels:
        return None
    codes = variable.values.astype(np.intp)
    table = np.array([np.bincount(codes[rows], weight[rows], len(variable.labels)) for rows in groups])
    if not table.all():
        return None
    equations = np.transpose([objective.likelihood.intercepts(shares) for shares in (table / table.sum(0)).T])
    equations[:, 1:] -= equations[:, :1]
    return equations.ravel()
