"""Newton's method for any `Likelihood`, which ends at its maximum or at a sign of separation.

The data are separated exactly when some direction raises a margin and lowers none; a large effect alone
never passes for that.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numeric.arrays import FloatArray
from numeric.confounding_analysis.data.variables import Codes, Rows
from numeric.confounding_analysis.fitting.design import Factor, Matrix, combined, gram, take
from numeric.confounding_analysis.fitting.likelihoods import Likelihood

Mask = NDArray[np.bool_]
Terms = list[tuple[FloatArray, FloatArray]]  # For each block, those of the `Likelihood`.
_MOST_STEPS = 150
_USUAL_STEPS = 9
_FIRST_REACH = 5.0  # Beyond this, a step may at most double the largest coefficient.
_MOST_EXPLAINED = 0.5
_NEARLY_CERTAIN = 8.0
_CERTAIN = 1e100  # Stands for the infinite margin of a separated row.
_SETTLED = 1e-6  # Relative change of any margin; the step that follows it leaves the square of that.
_NEARLY_SETTLED = 1e-10  # Of the loss that a step promises to save.
_LOSS_ROUNDING = 1e-10
_LOG_ROUNDING = 1e-15  # What the log of a risk near 1 may be off by.
_LEAST_GAIN = 1e-3  # A separating direction raises some margin by this much.
_NO_LOSS, _RAISED = 1e-9, 1e-7  # Relative to it: a fall that is only rounding, and a rise that is not.
_PILOT_STRIDE = 16
_LEAST_PILOT_ROWS = 2000


@dataclass(frozen=True)
class Block:
    """Some rows of one category."""

    rows: Rows
    matrix: Matrix
    weight: FloatArray
    rivals: list[int]
    contrasts: FloatArray  # From equations to margins.
    separated: Mask | None = None  # For each margin and row.

    def margins(self, equations: FloatArray, separated: float = _CERTAIN) -> FloatArray:
        margins = combined(np.dot(self.contrasts, equations), self.matrix)
        return margins if self.separated is None else np.where(self.separated, separated, margins)

    def thinned(self) -> "Block":
        some = np.arange(0, len(self.rows), _PILOT_STRIDE)
        weight = self.weight[some]
        weight *= self.weight.sum() / weight.sum()  # The loss at the start then stays as it is.
        return Block(self.rows[some], take(self.matrix, some), weight, self.rivals, self.contrasts)

    def information(self, curvature: Callable[[int, int], FloatArray]) -> FloatArray:
        """Return the sum of curvature times x x', for each pair of equations."""
        (size, equations), width = self.contrasts.shape, self.matrix.shape[1]
        if equations == 1:  # Its one contrast is 1 or -1.
            return gram(self.matrix, curvature(0, 0))
        grams = np.zeros((size, size, width * width))
        for first in range(size):
            for second in range(first + 1):
                own = gram(self.matrix, curvature(first, second))
                grams[first, second] = grams[second, first] = own.ravel()
        return self.contrasts.T @ (self.contrasts.T @ grams.reshape(size, -1)).reshape(equations, size, -1)


@dataclass(frozen=True)
class Maximum:
    """`information` and `terms` are as they were before the `last_step`, which is tiny."""

    coefficients: FloatArray
    information: Factor
    null: FloatArray  # Directions that the rows leave undetermined.
    last_step: FloatArray
    terms: Terms


@dataclass(frozen=True)
class Separation:
    direction: FloatArray
    raised: list[Mask]  # For each block, the margins that it raises.


@dataclass(frozen=True)
class Plateau:
    """Neither a maximum nor separation was confirmed: the likelihood is flat to rounding in `direction`."""

    direction: FloatArray


@dataclass(frozen=True)
class Objective:
    """The weighted loss of the blocks. `parameters[places]` holds the equations' coefficients, a row each."""

    likelihood: Likelihood
    places: Codes
    blocks: list[Block]

    @cached_property
    def size(self) -> int:
        return int(self.places.max()) + 1

    @cached_property
    def _pairs(self) -> Codes:
        return (self.places[:, None, :, None] * self.size + self.places[None, :, None, :]).ravel()

    def _factor(self, information: Any) -> Factor:
        total: Any = np.bincount(self._pairs, information.ravel(), self.size**2)
        return Factor(total.reshape(self.size, self.size))

    def evaluate(self, parameters: FloatArray) -> tuple[float, FloatArray, Factor, Terms]:
        """Return the loss, the score, the observed information and the rows' own terms."""
        equations, terms = parameters[self.places], []
        loss, score, information = 0.0, np.zeros(self.places.shape), np.zeros(())

        def curvature(first: int, second: int) -> FloatArray:
            return block.weight * self.likelihood.curvature(margins, slopes, first, second)

        for block in self.blocks:
            margins = block.margins(equations)
            losses, slopes = self.likelihood.terms(margins)
            terms.append((losses, slopes))
            # Not a dot product: BLAS would wake its threads for each block, which can cost dearly.
            loss += np.einsum("i,i", block.weight, losses)
            score += np.dot(block.contrasts.T, (slopes * block.weight) @ block.matrix)
            information = information + block.information(curvature)
        along_parameters: Any = np.bincount(self.places.ravel(), score.ravel())
        return loss, along_parameters, self._factor(information), terms

    def span(self, parameters: FloatArray, below: float) -> Factor:
        """Return the directions that move the margins which lie `below` a value."""

        def chosen(mask: Mask, first: int, second: int) -> FloatArray:
            return mask[first] * float(first == second)

        equations = parameters[self.places]
        return self._factor(
            sum(b.information(partial(chosen, b.margins(equations) < below)) for b in self.blocks)
        )

    def settled(self, parameters: FloatArray, step: FloatArray) -> bool:
        """Whether the step changes no margin by much, absolutely (the quicker test) or else for its size."""
        at, by = parameters[self.places], step[self.places]
        moves = ((block, abs(block.margins(by, 0))) for block in self.blocks)
        return all(
            move.max() < _SETTLED or (move < _SETTLED * (1 + abs(b.margins(at)))).all() for b, move in moves
        )

    def without(self, found: Separation) -> "Objective":
        blocks = [
            replace(block, separated=raised if block.separated is None else raised | block.separated)
            for block, raised in zip(self.blocks, found.raised, strict=True)
        ]
        return replace(self, blocks=blocks)


def _pilot(objective: Objective, start: FloatArray, loss: float) -> FloatArray:
    """Return a first step: to the fit to a part of many rows, which halves the steps on all of them."""
    if sum(len(block.rows) for block in objective.blocks) >= _PILOT_STRIDE * _LEAST_PILOT_ROWS:
        found = maximise(
            replace(objective, blocks=[block.thinned() for block in objective.blocks]), start, loss
        )
        if isinstance(found, Maximum):
            return found.coefficients - start
    return np.zeros(len(start))


@np.errstate(all="ignore")  # A step may make cuts cross. Its loss is then NaN, and it is halved.
def maximise(objective: Objective, start: FloatArray, loss: float = np.inf) -> Maximum | Separation | Plateau:
    """The `loss` is given if `start` fits the intercepts alone. A pilot may then take the first step."""
    coefficients, step = start, _pilot(objective, start, loss) if loss < np.inf else np.zeros(len(start))
    from_intercepts = loss < np.inf and not step.any()
    span, loss = None, loss if step.any() else np.inf
    for steps in range(_MOST_STEPS):
        new_loss, score, information, terms = objective.evaluate(coefficients + step)
        if not new_loss <= loss * (1 + _LOSS_ROUNDING) + _LOG_ROUNDING:
            step = step / 2
            continue
        coefficients, loss, last, step = coefficients + step, new_loss, step, information.solve(score)
        span = span or (information if information.rank == len(start) else objective.span(start, _CERTAIN))
        sound = information.rank == span.rank
        if sound and score @ step < _NEARLY_SETTLED and objective.settled(coefficients, step):
            return Maximum(coefficients + step, information, span.null_space(), step, terms)
        if (steps > _USUAL_STEPS or not sound) and (found := _separation(objective, coefficients, last)):
            return found
        if steps == 0 and from_intercepts:
            # This step is least squares. Over 1 - R², it is the discriminant's, which lies much nearer.
            explained = score @ step / len(objective.places) / sum(b.weight.sum() for b in objective.blocks)
            step /= 1 - min(float(explained), _MOST_EXPLAINED)
        if (longest := abs(step).max()) > _FIRST_REACH:
            step *= min(1, (_FIRST_REACH + abs(coefficients).max()) / longest)
    flat = span is not None and information.rank < span.rank
    return Plateau(information.null_space().sum(axis=1) if flat else step)


def _separation(objective: Objective, coefficients: FloatArray, step: FloatArray) -> Separation | None:
    """Bend each guess so that it leaves the uncertain margins alone, and see whether it then separates."""
    uncertain = objective.span(coefficients, _NEARLY_CERTAIN)
    null = uncertain.null_space()
    for direction in (
        null @ step[uncertain.redundant],
        null @ coefficients[uncertain.redundant],
        coefficients,
    ):
        gains = [block.margins(direction[objective.places], 0) for block in objective.blocks]
        most, least = max(gain.max() for gain in gains), min(gain.min() for gain in gains)
        size = min(most, abs(direction).max())
        if most > _LEAST_GAIN and least >= -_NO_LOSS * size:
            return Separation(direction, [gain > _RAISED * size for gain in gains])
    return None
