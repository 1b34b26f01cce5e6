"""The covariance of the estimates, and the intervals that follow from it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from numeric.arrays import FloatArray
from numeric.confidence import critical_value
from numeric.covariance import checked_covariance, covariance_root
from numeric.errors import InputError
from numeric.mixed.delta import Function, Linearised
from numeric.mixed.effects import RandomEffects
from numeric.mixed.inputs import labelled_covariance


@dataclass(frozen=True)
class Scale:
    """An increasing map from the scale on which an interval is symmetric to the scale that is reported."""

    back: Function
    slope: Function


IDENTITY = Scale(np.positive, np.ones_like)


class Uncertainty:
    """R R′ is the covariance of the `count` parameters, where R is `root`. `label` says which they are."""

    def __init__(
        self,
        size: int,
        names: list[str] | None,
        effects: RandomEffects,
        beta_cov: Any,
        joint_cov: Any,
        scale: Any,
    ) -> None:
        self.label, self.count = "none", 0
        self.root: FloatArray | None = None
        if scale not in ("covariance", "cholesky"):
            raise InputError(f"joint_scale must be 'covariance' or 'cholesky', got {scale!r:.60}.")
        if beta_cov is not None and joint_cov is not None:
            raise InputError("Give beta_cov or joint_cov, not both: joint_cov holds beta_cov as its corner.")
        if beta_cov is not None:
            self.label, self.count = "fixed effects", size
            self.root = self._root("beta_cov", labelled_covariance("beta_cov", beta_cov, names), "")
        if joint_cov is not None:
            extra = effects.parameter_count
            self.label = "fixed effects and variance parameters" if extra else "fixed effects"
            self.count = size + extra
            parts = f" ({size} in beta, then {extra} in the lower triangles of random_cov)"
            self.root = self._root("joint_cov", checked_covariance("joint_cov", joint_cov), parts)
            for jacobian in effects.from_cholesky() if scale == "cholesky" else []:
                block = slice(size, size := size + len(jacobian))
                self.root[block] = jacobian @ self.root[block]

    def _root(self, name: str, covariance: FloatArray, parts: str) -> FloatArray:
        if len(covariance) != self.count:
            raise InputError(
                f"{name} must be {self.count} × {self.count}, one row for each estimate{parts}, "
                f"but its shape is {covariance.shape}."
            )
        return covariance_root(covariance)

    def interval(self, quantity: Linearised, scale: Scale, confidence: float) -> list[FloatArray]:
        """Return the estimate, its standard error and the two limits."""
        value, error = quantity.value, quantity.standard_error(self.root)
        reach = critical_value(confidence) * error
        if self.root is None:
            return [scale.back(value), error, error, error]
        return [
            scale.back(value),
            scale.slope(value) * error,
            scale.back(value - reach),
            scale.back(value + reach),
        ]
