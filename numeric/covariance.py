"""Covariance matrices: checking them, and their square roots."""

import numpy as np
from numpy.typing import ArrayLike

from numeric.arrays import FloatArray, as_floats
from numeric.errors import InputError

# On the scale of correlations. It admits a singular matrix that was saved with seven digits.
ROUNDING = 1e-6


def checked_covariance(name: str, matrix: ArrayLike) -> FloatArray:
    """Return `matrix` as a symmetric, positive semi-definite array. A number is a 1 × 1 matrix.

    Both properties are judged on the correlations, so the units of the effects do not matter. An error
    within rounding is removed; anything else is returned as given.

    >>> checked_covariance("cov", [[1, 2], [2, 1]])
    Traceback (most recent call last):
    numeric.errors.InputError: cov is not positive semi-definite: cov[0][1] implies a correlation of 2.
    """
    values = np.atleast_2d(as_floats(name, matrix))
    if values.ndim != 2 or values.shape[0] != values.shape[1]:
        raise InputError(
            f"{name} must be a square matrix of variances and covariances, got shape {np.shape(matrix)}."
        )
    if not np.isfinite(values).all():
        i, j = np.argwhere(~np.isfinite(values))[0]
        raise InputError(f"{name}[{i}][{j}] must be finite, got {values[i, j]}.")
    if (values.diagonal() < 0).any():
        i = values.diagonal().argmin()
        raise InputError(
            f"{name} is not positive semi-definite: the variance {name}[{i}][{i}] is {values[i, i]:g}."
        )
    sd = np.sqrt(values.diagonal())
    scale = np.outer(sd, sd)
    if (lopsided := np.abs(values - values.T) > ROUNDING * scale).any():
        i, j = np.argwhere(lopsided)[0]
        raise InputError(
            f"{name} is not symmetric: [{i}][{j}] is {values[i, j]} and [{j}][{i}] is {values[j, i]}."
        )
    values = values + (values.T - values) / 2
    values = np.triu(values) + np.triu(values, 1).T
    if (too_large := np.abs(values) > (1 + ROUNDING) * scale).any():
        i, j = np.argwhere(too_large)[0]
        cause = (
            f"implies a correlation of {values[i, j] / scale[i, j]:.7g}"
            if scale[i, j]
            else "is not 0, but a variance is"
        )
        raise InputError(f"{name} is not positive semi-definite: {name}[{i}][{j}] {cause}.")
    least = np.linalg.eigvalsh(values / np.where(scale > 0, scale, 1)).min(initial=0)
    if least < -ROUNDING * len(values):
        raise InputError(
            f"{name} is not positive semi-definite: its correlations have an eigenvalue of {least:.3g}."
        )
    if least < -_noise(len(values)):
        root = covariance_root(values)
        return root @ root.T
    return values


def covariance_root(matrix: FloatArray) -> FloatArray:
    """Return R with R R′ = `matrix`, a checked covariance, and as many columns as its rank.

    Columns come in decreasing order of their share of the correlations.

    >>> np.abs(covariance_root(np.array([[1, -0.5], [-0.5, 0.25]]))).round(12)
    array([[1. ],
           [0.5]])
    """
    sd = np.sqrt(matrix.diagonal())
    unit = np.where(sd > 0, sd, 1)
    variances, directions = np.linalg.eigh(matrix / unit / unit[:, None])
    kept = np.flatnonzero(variances > _noise(len(matrix)))[::-1]
    return sd[:, None] * directions[:, kept] * np.sqrt(variances[kept])


def _noise(size: int) -> float:
    """How far from 0 float64 arithmetic can leave a null eigenvalue of a correlation matrix."""
    return 8 * size * float(np.finfo(float).eps)
