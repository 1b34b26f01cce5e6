"""The covariance of the estimates, and the intervals that follow from it."""

from typing import Any

import numpy as np

from numeric.arrays import FloatArray
from numeric.covariance import checked_covariance, covariance_root
from numeric.errors import InputError
from numeric.inference import Interval, Linearised, Scale, critical_value, wald
from numeric.mixed.effects import RandomEffects
from numeric.mixed.inputs import labelled_covariance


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

    def interval(self, quantity: Linearised, scale: Scale, confidence: float) -> Interval:
        return wald(quantity.value, self._standard_error(quantity), critical_value(confidence), scale)

    def _standard_error(self, quantity: Linearised) -> FloatArray:
        if self.root is None:
            return np.full(len(quantity.value), np.nan)
        whitened = self.root.T @ quantity.gradient
        error = np.sqrt(np.einsum("ij,ij->j", whitened, whitened))
        if (extreme := (error < 1e-150) | (error > 1e150)).any():  # their squares leave float64
            error[extreme] = np.hypot.reduce(whitened[:, extreme], axis=0, initial=0)
        return error
