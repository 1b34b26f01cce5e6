"""What a law of the random intercept is."""

from fractions import Fraction
from typing import Any, ClassVar

import numpy as np

from numeric.exact import exact


class Law:
    """The law of b. Unless it carries its own spread, b = sd * z, where z has mean 0 and variance 1."""

    name: ClassVar[str]
    symmetric: bool = True
    own_sd: float | None = None

    @property
    def parameters(self) -> dict[str, Any]:
        """The law's parameters, as exact Fractions or tuples of them."""
        return {}

    @property
    def label(self) -> str:
        """The text that `resolve_law` reads as this law."""
        shown = ", ".join(map(show, self.parameters.values()))
        return f"{self.name}({shown})" if shown else self.name

    def standardised(self) -> "Law":
        """Return the law of the same shape that has mean 0 and takes `sd=` or `var=`."""
        return self

    def _key(self) -> tuple[Any, ...]:
        return self.name, self.own_sd is None, *self.parameters.values()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Law) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        return f"<Law {self.label}>"


def parameter(name: str, value: Any) -> Fraction:
    """Read a parameter. A float means the decimal that it prints as, so 0.1 here equals 0.1 in a text."""
    return exact(name, str(value) if isinstance(value, float | np.floating) else value)


def show(value: Fraction) -> str:
    decimal = repr(float(value))
    return decimal if value.denominator > 1 and Fraction(decimal) == value else str(value)
