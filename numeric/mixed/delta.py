"""The delta method: values that carry their gradient with respect to the estimated parameters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from numeric.arrays import FloatArray

Function = Callable[[FloatArray], FloatArray]


@dataclass(frozen=True)
class Linearised:
    """`value` has one entry a row of data; `gradient` has one row a parameter and one column an entry."""

    value: FloatArray
    gradient: FloatArray

    def __sub__(self, other: "Linearised") -> "Linearised":
        return Linearised(self.value - other.value, self.gradient - other.gradient)

    def __mul__(self, other: "Linearised") -> "Linearised":
        return Linearised(self.value * other.value, self.gradient * other.value + other.gradient * self.value)

    def through(self, function: Function, derivative: Function) -> "Linearised":
        return Linearised(function(self.value), self.gradient * derivative(self.value))

    def mean(self, weights: FloatArray) -> "Linearised":
        shares = (weights / weights.sum())[:, None]
        return Linearised(self.value @ shares, self.gradient @ shares)

    def standard_error(self, root: FloatArray | None) -> FloatArray:
        """Return |R′ gradient|, where R R′ is the parameters' covariance; NaN where that is unknown."""
        if root is None:
            return np.full(len(self.value), np.nan)
        whitened = root.T @ self.gradient
        error = np.sqrt(np.einsum("ij,ij->j", whitened, whitened))
        if (extreme := (error < 1e-150) | (error > 1e150)).any():  # their squares leave float64
            error[extreme] = np.hypot.reduce(whitened[:, extreme], axis=0, initial=0)
        return error


def joined(parts: Sequence[Linearised]) -> Linearised:
    return Linearised(np.hstack([part.value for part in parts]), np.hstack([part.gradient for part in parts]))


def central_difference(function: Function, x: FloatArray, step: float = 1e-4) -> FloatArray:
    return (function(x + step) - function(x - step)) / (2 * step)


def upward_difference(function: Function, x: FloatArray, step: FloatArray) -> FloatArray:
    """Differentiate with an error of order step⁴. It only steps upward, so x may be a variance of 0."""
    base = function(x)
    rises = (weight * (function(x + k * step) - base) for k, weight in enumerate((48, -36, 16, -3), 1))
    return sum(rises) / (12 * step)
