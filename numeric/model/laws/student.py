"""Student's t, scaled to variance 1."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from numeric.arrays import FloatArray
from numeric.errors import InputError
from numeric.model.laws.law import Decay, Density, infinite_mean, parameter, show

MAX_DF = 10**12


class StudentT(Density):
    """Student's t with `df` > 2 degrees of freedom, scaled so that sd is its true standard deviation.

    >>> StudentT(5)
    <Law t(5)>
    """

    name = "t"

    def __init__(self, df: Any) -> None:
        self.df = parameter("df", df)
        if self.df > MAX_DF:
            raise InputError(f"df must be at most {MAX_DF:.0e}. For the limit, use the normal law.")
        if self.df <= 2:
            raise InputError(f"Student's t has a variance only for df above 2, got {show(self.df)}.")
        self.caution = math.inf if self.df < 5 else 100 if self.df < 20 else 1

    @property
    def parameters(self) -> dict[str, Any]:
        return {"df": self.df}

    @cached_property
    def _log_peak(self) -> float:
        from numeric.balls import working  # Only now, because it loads FLINT and mpmath.

        with working(150) as mp:
            return -float(mp.log(mp.sqrt(self.df - 2) * mp.beta(self.df / 2, 0.5)))

    def log_density(self, z: FloatArray, sd: FloatArray) -> FloatArray:
        ratio = z / math.sqrt(self.df - 2)
        logs = np.log1p(ratio * ratio)
        if np.isinf(logs).any():
            logs = np.where(logs == np.inf, 2 * np.log(np.abs(ratio)), logs)
        return self._log_peak - float(self.df + 1) / 2 * logs

    def mp_density(self, mp: Any, sd: Any) -> Callable[[Any], Any]:
        width, power = mp.convert(self.df - 2), mp.convert(-(self.df + 1) / 2)
        return lambda z: (1 + z * z / width) ** power

    def reach(self, depth: FloatArray, sd: FloatArray, side: int) -> FloatArray:
        share = depth / float(self.df)
        return np.exp(share) * np.sqrt(-np.expm1(-2 * share) * float(self.df - 2))

    def decay(self, sd: FloatArray, side: int) -> Decay:
        return Decay(0)

    def core(self, sd: Any) -> Any:
        return min(4, math.sqrt(self.df - 2))

    def require_exponential_mean(self, variance: Any) -> None:
        raise infinite_mean(self, "its tails fall only as a power, so E exp(b) does not exist")
