"""What a law of the random intercept is."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from numeric.arrays import FloatArray
from numeric.errors import InputError
from numeric.exact import exact

_PLAIN_DENOMINATOR = 1000


class Decay(NamedTuple):
    """Far out, the log of a tail's probability at x is about -(rate x)**power / power.

    A power of 0 stands for any slower tail, and an infinite power for any faster one.
    """

    power: float
    rate: Any = np.nan
    deficit: Any = None  # 1 - rate, where that would cancel


class Law:
    """The law of b. Unless it carries its own spread, b = sd * z, where z has mean 0 and variance 1."""

    name: ClassVar[str]
    symmetric: bool = True
    keeps_shape: ClassVar[bool] = True  # z has one law at every sd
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

    def centring(self) -> tuple["Law", Fraction, Fraction | None]:
        """Return the centred law of this shape, the mean, and the variance if the law carries its own."""
        return self, Fraction(), None

    def velocity(self, b: FloatArray, sd: FloatArray) -> FloatArray:
        """Return ∂b/∂v at a fixed quantile."""
        return b / sd / (2 * sd)

    def mp_velocity(self, mp: Any, sd: Any) -> Callable[[Any], Any]:
        """Return `velocity` as a function of b, in the mpmath context `mp`."""
        return lambda b: b / (2 * sd * sd)

    def decay(self, sd: FloatArray, side: int) -> Decay:
        """Return how the upper tail of `side` * b falls."""
        raise NotImplementedError

    def require_exponential_mean(self, variance: Any) -> None:
        """Refuse a positive variance at which E exp(b), and so the mean under the log link, is infinite."""

    def log_mean_exp(self, sd: FloatArray) -> FloatArray:
        """Return log E exp(b), accurate relative to its own size."""
        raise NotImplementedError

    def mp_log_mean_exp(self, mp: Any, sd: Any) -> Any:
        """Return log E exp(b) in the mpmath context `mp`."""
        raise NotImplementedError

    def _key(self) -> tuple[Any, ...]:
        return type(self), self.own_sd is None, *self.parameters.values()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Law) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        return f"<Law {self.label}>"


class Density(Law):
    """A law with a density, which is smooth except perhaps at z = 0 and at the ends of its support."""

    bounded: ClassVar[bool] = False  # if so, `reach` gives the ends of its support
    # How much less to trust quadrature's convergence, given a cliff or a heavy tail. 1 is for tested laws.
    caution: float = math.inf
    exponential_beyond: float = np.inf  # this far below z = 0, the log density is straight to within rounding

    def log_density(self, z: FloatArray, sd: FloatArray) -> FloatArray:
        """Return the log density of z."""
        raise NotImplementedError

    def mp_density(self, mp: Any, sd: Any) -> Callable[[Any], Any]:
        """Return a function proportional to the density of z, in the reference's `FastContext`."""
        raise NotImplementedError

    def reach(self, depth: FloatArray, sd: FloatArray, side: int) -> FloatArray:
        """Return a distance that `side` * z exceeds with a probability of about exp(-depth) at most."""
        raise NotImplementedError

    def _key(self) -> tuple[Any, ...]:
        # One that was built from arguments, yet lists no parameters, is equal only to itself.
        unlisted = not self.parameters and type(self).__init__ is not object.__init__
        return (id(self),) if unlisted else super()._key()

    @cached_property
    def support(self) -> tuple[float, float]:
        """The least and the greatest z."""
        if not self.bounded:
            return -math.inf, math.inf
        below, above = (np.ravel(self.reach(np.full(1, np.inf), np.ones(1), side))[0] for side in (-1, 1))
        if not (0 < below < math.inf and 0 < above < math.inf):
            raise InputError(f"The law {self.label} is bounded, so its reach must be the end of its support.")
        return -float(below), float(above)

    def mp_end(self, mp: Any, side: int) -> Any:
        """Return how far a bounded law reaches. An end that is a plain root, such as √3, is taken exactly."""
        end = abs(self.support[side > 0])
        square = Fraction(end * end).limit_denominator(_PLAIN_DENOMINATOR)
        return mp.sqrt(square if abs(math.sqrt(square) - end) <= math.ulp(end) else Fraction(end) ** 2)

    def core(self, sd: Any) -> Any:
        """Return the distance from z = 0 within which the density has no finer detail."""
        return 4


def infinite_mean(law: Law, reason: str) -> InputError:
    return InputError(f"Under the log link, the law {law.label} gives an infinite mean: {reason}.")


def parameter(name: str, value: Any) -> Fraction:
    """Read a parameter. A float means the decimal that it prints as, so 0.1 here equals 0.1 in a text."""
    return exact(name, str(value) if isinstance(value, float | np.floating) else value)


def show(value: Fraction) -> str:
    decimal = repr(float(value))
    return decimal if value.denominator > 1 and Fraction(decimal) == value else str(value)
