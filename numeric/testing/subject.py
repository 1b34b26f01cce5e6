"""An implementation under test, how far it may err, and the relations that its values should obey."""

import math
import numbers
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Literal, NamedTuple

from numeric.errors import InputError
from numeric.quantities import TABLE
from numeric.testing.truth import Truth

RTOL = 1e-6
# Covers a long floating-point sum, and a value printed to 15 digits.
ROUNDING = 2e-14
# Smaller values have lost digits to underflow, in intermediate steps if not in the result.
UNDERFLOW = sys.float_info.min / sys.float_info.epsilon


@dataclass(frozen=True)
class Tolerance:
    rtol: float = RTOL
    atol: float = 0
    rounding: float = ROUNDING

    def __post_init__(self) -> None:
        if not (isinstance(self.rtol, numbers.Real) and 0 <= self.rtol < 1):
            raise InputError(f"rtol must be at least 0 and below 1, got {self.rtol!r}.")
        if not (isinstance(self.atol, numbers.Real) and 0 <= self.atol < math.inf):
            raise InputError(f"atol must be finite and at least 0, got {self.atol!r}.")

    def allowed(self, quantity: str, true: float) -> float:
        """Return the error allowed where the true value is `true`."""
        size = scale(quantity, true)
        # A tail value is an exponential, and its exponent's rounding grows with the exponent.
        rounding = self.rounding * max(1, abs(math.log(size))) * _magnification(quantity)
        return self.atol + (self.rtol + rounding) * size + UNDERFLOW

    def doubt(self, quantity: str, answer: float) -> float:
        """Return how far the true value can be from an `answer` that is within the tolerance."""
        return self.allowed(quantity, answer) / (1 - self.rtol)


@cache
def is_predictor(quantity: str) -> bool:
    return "predictor" in TABLE[quantity].needs


@cache
def _magnification(quantity: str) -> int:
    """A second moment, or the root of an equation, carries more rounding than a mean."""
    return 10 if TABLE[quantity].inverted or TABLE[quantity].needs & {"gap", "scatter"} else 1


def scale(quantity: str, value: float) -> float:
    """Return what errors are relative to. An absolute error in a log odds is a relative one in the odds."""
    return max(abs(value), 1 if is_predictor(quantity) else UNDERFLOW)


class Point(NamedTuple):
    """An input. `eta2` is a second predictor, for the properties that compare two."""

    eta: float
    sd: float
    eta2: float = 0.0


class Operand(NamedTuple):
    """One side of a relation: how it is written, its value, and how far off that value may be."""

    text: str
    value: float
    doubt: float = 0


class Relation(NamedTuple):
    left: Operand
    sign: Literal["=", "<=", "<"]
    right: Operand

    @property
    def broken(self) -> bool:
        """Say whether the values contradict it beyond their doubt. NaN contradicts everything."""
        gap, doubt = self.left.value - self.right.value, self.left.doubt + self.right.doubt
        if self.sign == "<":
            return not gap < doubt
        return not (abs(gap) if self.sign == "=" else gap) <= doubt < math.inf

    def __str__(self) -> str:
        terms = [term for term in (self.left, self.right) if term.text != f"{term.value:g}"]
        values = " and ".join(f"{term.text} = {term.value!r}" for term in terms)
        return f"expected {self.left.text} {self.sign} {self.right.text}, but {values}"


ZERO, ONE = Operand("0", 0.0), Operand("1", 1.0)


@dataclass(frozen=True)
class Subject:
    """`answer(quantity, eta, sd)` is the implementation. It raises `Uncovered` where it is not tested."""

    answer: Callable[[str, float, float], float]
    truth: Truth
    tolerance: Tolerance
    # Every property asks for the same few terms at a point.
    _terms: dict[tuple[str, float, float, str], Operand] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def term(self, quantity: str, eta: float, sd: float, argument: str = "eta") -> Operand:
        key = quantity, eta, sd, argument
        if (term := self._terms.get(key)) is None:
            value = self.answer(quantity, eta, sd)
            doubt = self.tolerance.doubt(quantity, value) if math.isfinite(value) else 0
            term = self._terms[key] = Operand(f"{quantity}({argument})", value, doubt)
        return term

    @cached_property
    def strict(self) -> "Subject":
        """The same implementation, allowed no more than the default tolerance."""
        tolerance = replace(self.tolerance, rtol=min(self.tolerance.rtol, RTOL), atol=0)
        return self if tolerance == self.tolerance else replace(self, tolerance=tolerance)
