"""Laws with a density."""

from typing import Any

from numeric.errors import InputError
from numeric.laws.law import Law, parameter, show


class Normal(Law):
    name = "normal"


class Uniform(Law):
    name = "uniform"


class Logistic(Law):
    name = "logistic"


class Laplace(Law):
    name = "laplace"


class Bridge(Law):
    name = "bridge"


class StudentT(Law):
    name = "t"

    def __init__(self, df: Any) -> None:
        self.df = parameter("df", df)
        if self.df <= 2:
            raise InputError(f"Student's t has a variance only for df above 2, got {show(self.df)}.")

    @property
    def parameters(self) -> dict[str, Any]:
        return {"df": self.df}


class LogGamma(Law):
    name = "log-gamma"
    symmetric = False

    def __init__(self, shape: Any) -> None:
        self.shape = parameter("shape", shape)
        if self.shape <= 0:
            raise InputError(f"The shape of log-gamma must be above 0, got {show(self.shape)}.")

    @property
    def parameters(self) -> dict[str, Any]:
        return {"shape": self.shape}
