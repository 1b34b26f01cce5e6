"""From the uncertainty of the estimates to that of anything computed from them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from numeric.arguments import one_of
from numeric.arrays import FloatArray
from numeric.covariance import checked_covariance, covariance_root
from numeric.errors import InputError
from numeric.inference import Interval, Linearised, Scale, critical_value, wald
from numeric.mixed.chunks import MOST_CELLS, MOST_ROWS
from numeric.mixed.effects import RandomEffects
from numeric.mixed.inputs import labelled_covariance


@dataclass(frozen=True)
class Parameters:
    """β and the random effects. Gradients run over the first `count` entries of β, then of Ω."""

    beta: FloatArray
    effects: RandomEffects
    count: int = 0


Quantities = Callable[[Parameters], Sequence[Linearised]]


class Uncertainty(ABC):
    """`label` says what the intervals cover, and `most_rows` how many rows to take at a time."""

    label: str
    most_rows = MOST_ROWS

    @property
    def covers_variances(self) -> bool:
        return "variance" in self.label

    @abstractmethod
    def intervals(self, compute: Quantities, scales: Sequence[Scale], confidence: float) -> list[Interval]:
        """Return an interval for each of the quantities, each on its scale."""

    @abstractmethod
    def deviations(self, compute: Quantities, index: int, scale: Scale) -> FloatArray:
        """Return D, with one column an entry of that quantity, such that D′D is their covariance."""


class DeltaMethod(Uncertainty):
    """R R′ is the covariance of the parameters, where R is `root`."""

    def __init__(
        self,
        fit: Parameters,
        names: Any = None,
        beta_cov: Any = None,
        joint_cov: Any = None,
        scale: Any = "covariance",
    ) -> None:
        size, effects = len(fit.beta), fit.effects
        self.label = "none"
        self.root: FloatArray | None = None
        one_of("joint_scale", scale, ("covariance", "cholesky"))
        if beta_cov is not None and joint_cov is not None:
            raise InputError("Give beta_cov or joint_cov, not both: joint_cov holds beta_cov as its corner.")
        if beta_cov is not None:
            self.label = "fixed effects"
            self.root = _root("beta_cov", labelled_covariance("beta_cov", beta_cov, names), size, "")
        if joint_cov is not None:
            extra = effects.parameter_count
            self.label = "fixed effects and variance parameters" if extra else "fixed effects"
            parts = f" ({size} in beta, then {extra} in the lower triangles of random_cov)"
            self.root = _root("joint_cov", checked_covariance("joint_cov", joint_cov), size + extra, parts)
            for jacobian in effects.from_cholesky() if scale == "cholesky" else []:
                block = slice(size, size := size + len(jacobian))
                self.root[block] = jacobian @ self.root[block]
        self._parameters = replace(fit, count=0 if self.root is None else len(self.root))

    def intervals(self, compute: Quantities, scales: Sequence[Scale], confidence: float) -> list[Interval]:
        critical = critical_value(confidence)
        pairs = zip(compute(self._parameters), scales, strict=True)
        return [wald(found.value, _lengths(self._whitened(found)), critical, scale) for found, scale in pairs]

    def deviations(self, compute: Quantities, index: int, scale: Scale) -> FloatArray:
        found = compute(self._parameters)[index]
        return self._whitened(found) * scale.slope(found.value)

    def _whitened(self, found: Linearised) -> FloatArray:
        return np.full((1, len(found.value)), np.nan) if self.root is None else self.root.T @ found.gradient


class Posterior(Uncertainty):
    """Every quantity is computed at every draw, and given as its median, SD and central interval."""

    label = "posterior draws of the fixed effects and variance parameters"

    def __init__(self, draws: Sequence[Parameters]) -> None:
        self._draws = draws
        self.most_rows = min(MOST_ROWS, max(1, 4 * MOST_CELLS // len(draws)))

    def intervals(self, compute: Quantities, scales: Sequence[Scale], confidence: float) -> list[Interval]:
        critical_value(confidence)  # Checks it.
        result, tail = [], (1 - confidence) / 2
        for values, scale in zip(self._values(compute), scales, strict=True):
            reported = scale.back(values)
            middle, low, high = np.quantile(reported, [0.5, tail, 1 - tail], axis=0)
            result.append(Interval(middle, reported.std(axis=0, ddof=1), low, high))
        return result

    def deviations(self, compute: Quantities, index: int, scale: Scale) -> FloatArray:
        reported = scale.back(self._values(compute)[index])
        return (reported - reported.mean(axis=0)) / np.sqrt(len(reported) - 1)

    def _values(self, compute: Quantities) -> FloatArray:
        """Return an array by quantity, draw and row."""
        return np.stack([[found.value for found in compute(draw)] for draw in self._draws], axis=1)


def _root(name: str, covariance: FloatArray, count: int, parts: str) -> FloatArray:
    if len(covariance) != count:
        raise InputError(
            f"{name} must be {count} × {count}, one row for each estimate{parts}, "
            f"but its shape is {covariance.shape}."
        )
    return covariance_root(covariance)


def _lengths(columns: FloatArray) -> FloatArray:
    lengths = np.sqrt(np.einsum("ij,ij->j", columns, columns))
    if (extreme := (lengths < 1e-150) | (lengths > 1e150)).any():  # their squares leave float64
        lengths[extreme] = np.hypot.reduce(columns[:, extreme], axis=0, initial=0)
    return lengths
