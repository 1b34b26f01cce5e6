"""A value that carries its first-order error through every step, or the reason why it is withheld."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from numeric.arrays import FloatArray

Function = Callable[[Any], Any]


@dataclass(frozen=True, eq=False)
class Linearised:
    """A number or a vector, with its derivatives with respect to the sources of error.

    The first axis of `gradient` runs over those sources, and any other is that of `value`. The sources are
    a fit's parameters or, for an influence function, the rows of a sample.

    >>> x = Linearised(3.0, np.array([1.0, 0.0]))
    >>> (x * x - 1).gradient
    array([6., 0.])
    """

    value: Any
    gradient: FloatArray
    notes: tuple[str, ...] = ()

    __array_ufunc__ = None  # An array on the left of an operator leaves the work to this class.

    @classmethod
    def withheld(cls, *reasons: str) -> "Linearised":
        return cls(np.nan, np.array(np.nan), reasons)

    @classmethod
    def sample_mean(
        cls, values: FloatArray, weight: FloatArray, emphasis: FloatArray | None = None
    ) -> "Linearised":
        """Return the mean of data under `weight` times `emphasis`, both taken as known.

        To first order, its error is the sum over the rows of `weight` times the gradient.
        """
        share = weight if emphasis is None else weight * emphasis
        total = share.sum()
        value = float(np.einsum("i,i", share, values) / total)
        gradient = values - value
        gradient *= 1 / total if emphasis is None else emphasis / total
        return cls(value, gradient)

    @property
    def is_withheld(self) -> bool:
        return bool(np.isnan(self.value).all())

    def noted(self, *notes: str) -> "Linearised":
        return Linearised(self.value, self.gradient, tuple(dict.fromkeys(self.notes + notes)))

    def plus_gradient(self, gradient: FloatArray) -> "Linearised":
        """Add the error that comes from something that was so far taken as known."""
        return Linearised(self.value, self.gradient + gradient, self.notes)

    def through(self, function: Function, derivative: Function) -> "Linearised":
        gradient = self.gradient * derivative(self.value) if self.gradient.size else self.gradient
        return Linearised(function(self.value), gradient, self.notes)

    def log(self) -> "Linearised":
        return self.through(np.log, np.reciprocal)

    def logit(self) -> "Linearised":
        return self.through(lambda p: np.log(p) - np.log1p(-p), lambda p: 1 / (p * (1 - p)))

    def mean(self, weights: FloatArray) -> "Linearised":
        """Return the weighted mean of a vector's entries, as a vector of one."""
        shares = (weights / weights.sum())[:, None]
        return Linearised(self.value @ shares, self.gradient @ shares, self.notes)

    def __add__(self, other: Any) -> "Linearised":
        return _combined(self.value + _value(other), (self, None), (other, None))

    def __sub__(self, other: Any) -> "Linearised":
        return _combined(self.value - _value(other), (self, None), (other, -1.0))

    def __mul__(self, other: Any) -> "Linearised":
        return _combined(self.value * _value(other), (self, _value(other)), (other, self.value))

    def __truediv__(self, other: Any) -> "Linearised":
        inverse = np.divide(1, _value(other))
        ratio = np.divide(self.value, _value(other))
        return _combined(ratio, (self, inverse), (other, -ratio * inverse))

    def __neg__(self) -> "Linearised":
        return self * -1.0

    def __rsub__(self, other: Any) -> "Linearised":
        return -self + other

    __radd__ = __add__
    __rmul__ = __mul__


def shared_notes(*parts: Linearised) -> tuple[str, ...]:
    """Return the notes of something made from `parts`: if any is withheld, the reasons alone."""
    if not any(part.notes for part in parts):
        return ()
    withheld = [part for part in parts if part.is_withheld]
    return tuple(dict.fromkeys(note for part in withheld or parts for note in part.notes))


def joined(parts: Sequence[Linearised]) -> Linearised:
    """Return one vector of all the entries of `parts`, which may be numbers or vectors."""
    gradient = np.column_stack([part.gradient for part in parts])
    return Linearised(np.hstack([part.value for part in parts]), gradient, shared_notes(*parts))


def _value(operand: Any) -> Any:
    return operand.value if isinstance(operand, Linearised) else operand


def _combined(value: Any, *operands: tuple[Any, Any]) -> Linearised:
    """Apply the chain rule. Each operand comes with the derivative along it, where None stands for 1."""
    varying = [(part, factor) for part, factor in operands if isinstance(part, Linearised)]
    notes = shared_notes(*(part for part, _ in varying))
    if np.ndim(value) == 0 and np.isnan(value):
        return Linearised.withheld(*notes)
    terms = []
    for part, factor in varying:
        gradient = part.gradient[..., None] if np.ndim(part.value) < np.ndim(value) else part.gradient
        terms.append(gradient if factor is None else gradient * factor)
    total = sum(terms[1:], terms[0])
    shape = len(total), *np.shape(value)
    return Linearised(value, total if total.shape == shape else np.broadcast_to(total, shape), notes)
