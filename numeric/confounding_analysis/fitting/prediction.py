"""What a multinomial fit predicts for any rows, at the limit where the data are separated."""

from itertools import combinations

import numpy as np

from numeric.arrays import FloatArray
from numeric.confounding_analysis.data.sample import patterns
from numeric.confounding_analysis.fitting.design import MOST_TERMS, Matrix, blocks, combined, dense, take
from numeric.confounding_analysis.fitting.fit import NEGLIGIBLE, Fit

_PROBES = 3  # So many generic mixtures of the null directions tell rows apart as well as all of them would.
_PROBE_DECIMALS = 8
_INSIDE_CONE = 1e-7


def log_weights(fit: Fit, matrix: Matrix) -> FloatArray:
    """Return the log of each category's risk in each row, up to a constant for the row.

    It is -inf where the category is absent or separation rules it out, and NaN where nothing determines it.
    """
    weights = np.zeros((len(fit.response.categories), matrix.shape[0]))
    if fit.failed:
        return weights + np.nan
    weights[fit.present[1:]] = combined(fit.coefficients, matrix)
    weights[[k for k in fit.response.categories if k not in fit.present]] = -np.inf
    if not fit.null.size:
        return weights

    mixtures = np.random.default_rng(0).normal(size=(fit.null.shape[-1], _PROBES))
    null = dict(zip(fit.present, [np.zeros_like(fit.null[0]), *fit.null], strict=True))
    cone, loose = _cone(fit, mixtures), {}
    for pair in combinations(fit.present, 2):
        gap = null[pair[1]] - null[pair[0]]
        probes = matrix @ (gap @ mixtures)
        rows = loose[pair] = np.flatnonzero(abs(probes).max(axis=1) > NEGLIGIBLE)
        if cone is not None and len(rows):
            codes, examples = patterns(list(probes[rows].round(_PROBE_DECIMALS).T))
            if len(examples) <= MOST_TERMS:
                moves = (take(matrix, rows[examples]) @ gap).T
                rising = cone.holds(moves)[codes]
                falling = cone.holds(-moves)[codes] & ~rising
                weights[pair[0], rows[rising]] = weights[pair[1], rows[falling]] = -np.inf
    possible, undetermined = weights > -np.inf, np.zeros(matrix.shape[0], bool)
    for (first, second), rows in loose.items():
        undetermined[rows] |= possible[first, rows] & possible[second, rows]
    weights[possible & undetermined] = np.nan
    return weights


def _cone(fit: Fit, mixtures: FloatArray) -> "_Cone | None":
    """Return how the separated margins move along the null directions."""
    moves = []
    for block in fit.separated_blocks:
        assert block.separated is not None
        for contrast, separated in zip(block.contrasts, block.separated, strict=True):
            if separated.any():
                rows = take(block.matrix, np.flatnonzero(separated))
                null = np.tensordot(contrast, fit.null, 1)
                _, kinds = patterns(list((rows @ (null @ mixtures)).round(_PROBE_DECIMALS).T))
                if len(kinds) > MOST_TERMS:
                    return None
                moves.append(dense(take(rows, kinds)) @ null)
    return _Cone(np.vstack(moves).T) if moves else None


class _Cone:
    """Log odds tend to +inf if, in the null directions, they are a sum of separated margins, which do."""

    def __init__(self, margins: FloatArray) -> None:
        self._margins, self._inverse = margins, np.linalg.pinv(margins, _INSIDE_CONE)
        # A margin that the others cannot stand in for has one weight, whatever the sum.
        self._needed = np.einsum("ij,ji->i", self._inverse, margins) > 1 - _INSIDE_CONE

    def holds(self, moves: FloatArray) -> np.ndarray:
        """Say for each column whether it is such a sum. Least squares settles most of them at once."""
        from scipy.optimize import nnls

        weights = self._inverse @ moves
        inside = self._gives(weights.clip(0), moves)
        doubtful = ~inside & self._gives(np.where(self._needed[:, None], weights.clip(0), weights), moves)
        for at in np.flatnonzero(doubtful):
            # The residual that nnls returns can be 0 for a wrong solution, so it is computed again.
            inside[at] = self._gives(nnls(self._margins, moves[:, at])[0], moves[:, at])
        return inside

    def _gives(self, weights: FloatArray, moves: FloatArray) -> np.ndarray:
        residual, size = (np.linalg.norm(x, axis=0) for x in (self._margins @ weights - moves, moves))
        return residual <= _INSIDE_CONE * size


def log_total(weights: FloatArray) -> FloatArray:
    """Return, for each column, the log of the sum of the exponentials of `weights`."""
    if len(weights) == 1:
        return weights[0]
    totals = np.empty(weights.shape[1])
    for part in blocks(len(totals)):
        top = np.maximum(weights[:, part].max(axis=0), np.finfo(float).min)
        with np.errstate(divide="ignore"):
            totals[part] = top + np.log(np.exp(weights[:, part] - top).sum(axis=0))
    return totals
