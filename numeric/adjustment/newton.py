"""Newton's method for the logit likelihood, which ends at its maximum or at a sign of separation.

A row's margin is its log odds times its sign, 1 for an event and -1 otherwise: the log odds of what was
observed. The data are separated exactly when some direction
raises a margin and lowers none; a large effect alone never passes for that.
"""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from numeric.adjustment.design import Factor, Matrix, gram, take
from numeric.adjustment.variables import Rows
from numeric.arrays import FloatArray

_BLOCK_ROWS = 16384  # A block stays in the processor's cache, which keeps time proportional to rows.
_MOST_STEPS = 150
_USUAL_STEPS = 9
_FIRST_REACH = 5.0  # Beyond this, a step may at most double the largest coefficient.
_NEARLY_CERTAIN = 8.0
Blocks = list[tuple[Matrix, FloatArray, FloatArray]]  # Rows, their signs and their weights.


@dataclass(frozen=True)
class Maximum:
    coefficients: FloatArray
    information: Factor
    null: FloatArray  # Directions that the rows leave undetermined.


@dataclass(frozen=True)
class Separation:
    direction: FloatArray
    rows: NDArray[np.bool_]  # Those whose margins it raises.


@dataclass(frozen=True)
class Plateau:
    """Neither a maximum nor separation was confirmed: the likelihood is flat to rounding in `direction`."""

    direction: FloatArray


def maximise(
    matrix: Matrix, sign: FloatArray, weight: FloatArray, rows: Rows
) -> Maximum | Separation | Plateau:
    """Maximise the likelihood of `rows`."""
    parts = np.array_split(rows, 1 + len(rows) // _BLOCK_ROWS)
    blocks = [(take(matrix, part), take(sign, part), take(weight, part)) for part in parts]
    coefficients = np.zeros(matrix.shape[1])
    margins = [np.zeros(len(part)) for part in parts]
    loss, score, information, _ = _evaluate(blocks, coefficients, margins)
    span = _span(blocks, [np.ones(len(part), bool) for part in parts])
    step, shortened = information.solve(score), False
    for steps in range(_MOST_STEPS):
        new_loss, score, information, change = _evaluate(blocks, coefficients + step, margins)
        if not new_loss <= loss * (1 + 1e-10):
            step, shortened = step / 2, True
            continue
        coefficients, loss = coefficients + step, new_loss
        sound = information.rank == span.rank
        if change < 1e-6 and sound and not shortened:
            return Maximum(coefficients, information, span.null_space())
        if (steps >= _USUAL_STEPS or not sound) and (
            found := _separation(blocks, margins, step, coefficients)
        ):
            return found
        step, reach = information.solve(score), _FIRST_REACH + abs(coefficients).max()
        if shortened := abs(step).max() > reach:
            step *= reach / abs(step).max()
    return Plateau(step if information.rank == span.rank else information.null_space().sum(axis=1))


def _evaluate(
    blocks: Blocks, coefficients: FloatArray, margins: list[FloatArray]
) -> tuple[float, FloatArray, Factor, float]:
    """Return minus the log likelihood, its score and information, and how far the updated `margins` moved."""
    size = len(coefficients)
    loss, score, information, change = 0.0, np.zeros(size), np.zeros((size, size)), 0.0
    for place, (block, sign, weight) in enumerate(blocks):
        margin = block @ coefficients * sign
        distance = abs(margin)
        change = max(change, (abs(margin - margins[place]) / (1 + distance)).max())
        margins[place] = margin
        odds = np.exp(-distance)
        likelier = 1 / (1 + odds)
        # Not a dot product: BLAS would wake its threads for each block, which on a busy machine costs dearly.
        loss += (weight * (np.log1p(odds) + (distance - margin) / 2)).sum()
        score += block.T @ (sign * weight * likelier * np.maximum(odds, margin < 0))
        information += gram(block, weight * odds * likelier * likelier)
    return loss, score, Factor(information), change


def _span(blocks: Blocks, chosen: list) -> Factor:
    grams = (gram(block, own * 1.0) for (block, _, _), own in zip(blocks, chosen, strict=True))
    return Factor(reduce(np.add, grams))


def _separation(blocks: Blocks, margins: list[FloatArray], *guesses: FloatArray) -> Separation | None:
    """Bend each guess so that it leaves the uncertain rows alone, and see whether it then separates."""
    uncertain = _span(blocks, [margin < _NEARLY_CERTAIN for margin in margins])
    null = uncertain.null_space()
    for direction in [null @ guess[uncertain.redundant] for guess in guesses] + [guesses[-1]]:
        gain = np.concatenate([block @ direction * sign for block, sign, _ in blocks])
        if gain.max() > 1e-3 and gain.min() >= -1e-9 * min(gain.max(), abs(direction).max()):
            return Separation(direction, gain > 1e-7 * min(gain.max(), abs(direction).max()))
    return None
