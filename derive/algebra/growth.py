"""Proves, from a term's form alone, that it is defined for every b, and bounds its sign and its growth.

The other variables are fixed, at any real value; sigma is positive. What cannot be shown is Unsupported.
"""

import math
from fractions import Fraction
from typing import Any, NamedTuple

from derive.algebra.cancellation import without_cancellation
from derive.algebra.evaluation import Algebra
from derive.algebra.terms import Term, Unsupported
from derive.algebra.variables import SIGMA


class Growth(NamedTuple):
    """At most C |b|**degree under `height` exponentials, for large |b|. Ordered from slow to fast."""

    height: float
    degree: Any

    def __mul__(self, other: Any) -> "Growth":
        return max(self, other) if self.height or other.height else Growth(0, self.degree + other.degree)

    def raised(self, power: Any) -> "Growth":
        return self if self.height else Growth(0, self.degree * power)

    def exp(self) -> "Growth":
        return self if self == BOUNDED else Growth(self.height + 1, self.degree)

    def log(self) -> "Growth":
        return Growth(self.height - 1, self.degree) if self.height else min(self, _LOGARITHMIC)


BOUNDED, EXPONENTIAL, GAUSSIAN, UNLIMITED = Growth(0, 0), Growth(1, 1), Growth(1, 2), Growth(math.inf, 1)
_LOGARITHMIC = Growth(0, Fraction(1, 1000))


class Extent:
    """Values from `low` to `high`, and not 0 if `nonzero`. `size` bounds |x| and `smallness` 1/|x|."""

    def __init__(
        self,
        low: Any = -math.inf,
        high: Any = math.inf,
        size: Growth = UNLIMITED,
        smallness: Growth = UNLIMITED,
        nonzero: bool = False,
    ) -> None:
        self.low, self.high, is_away = low, high, low > 0 or high < 0
        self.size = BOUNDED if -math.inf < low and high < math.inf else size
        self.sign = (low >= 0) - (high <= 0)
        self.nonzero = is_away or (nonzero and self.sign != 0)
        self.smallness = BOUNDED if is_away else smallness if self.nonzero else UNLIMITED

    def __add__(self, other: "Extent") -> "Extent":
        agree = self.sign == other.sign
        smallness = min(self.smallness, other.smallness) if agree else UNLIMITED
        ends = _sum(self.low, other.low), _sum(self.high, other.high)
        return Extent(*ends, max(self.size, other.size), smallness, agree and (self.nonzero or other.nonzero))

    def __mul__(self, other: "Extent") -> "Extent":
        ends = [_product(x, y) for x in (self.low, self.high) for y in (other.low, other.high)]
        sizes = self.size * other.size, self.smallness * other.smallness
        return Extent(min(ends), max(ends), *sizes, self.nonzero and other.nonzero)

    def positive(self) -> "Extent":
        if not (self.nonzero and self.sign > 0):
            raise Unsupported("may not be positive")
        return self


def _sum(x: Any, y: Any) -> Any:
    return next((end for end in (x, y) if isinstance(end, float)), None) or x + y


def _product(x: Any, y: Any) -> Any:
    if x and y and float in (type(x), type(y)):
        return math.inf if (x > 0) == (y > 0) else -math.inf
    return x * y if x and y else 0


class Extents(Algebra):
    """With `bounded_link`, f and each of its derivatives are taken to be bounded."""

    def __init__(self, bounded_link: bool = False) -> None:
        super().__init__({SIGMA: Extent(0, math.inf, BOUNDED, BOUNDED, True)})
        self.bounded_link = bounded_link

    def node(self, term: Term) -> Extent:
        if term.head == "random":
            return Extent(size=Growth(0, 1))
        if term.is_random or self.given.keys() - {SIGMA}:
            return super().node(term)
        try:
            x = super().node(term)
        except Unsupported:
            x = Extent()
        return Extent(x.low, x.high, BOUNDED, BOUNDED, x.nonzero)

    def number(self, value: Fraction) -> Extent:
        return Extent(value, value)

    def pi(self) -> Extent:
        return Extent(3, 4)

    def whole_power(self, x: Extent, exponent: int) -> Extent:
        if exponent < 0:
            return self.whole_power(self._reciprocal(x), -exponent)
        return x if exponent == 1 else self._power(x, exponent, exponent % 2 == 0)

    def root(self, x: Extent, exponent: Fraction) -> Extent:
        if x.low < 0:
            raise Unsupported("may be negative")
        return self._power(x if exponent > 0 else self._reciprocal(x), abs(exponent), True)

    def _power(self, x: Extent, exponent: Any, is_even: bool) -> Extent:
        low: float = int(x.low >= 1 or x.high <= -1)
        high = 1 if x.low >= -1 and x.high <= 1 else math.inf
        if not (is_even or x.sign > 0):
            low, high = -high, -low if x.sign else high
        return Extent(low, high, x.size.raised(exponent), x.smallness.raised(exponent), x.nonzero)

    def _reciprocal(self, x: Extent) -> Extent:
        if not x.nonzero:
            raise Unsupported("may be zero")
        ends = (
            0 if isinstance(e, float) else Fraction(1) / e if e else x.sign * math.inf
            for e in (x.high, x.low)
        )
        return Extent(next(ends), next(ends), x.smallness, x.size, True)

    def exp(self, x: Extent) -> Extent:
        size, smallness = (x.size.exp() if isinstance(end, float) else BOUNDED for end in (x.high, x.low))
        return Extent(int(x.low >= 0), 1 if x.high <= 0 else math.inf, size, smallness, True)

    def expm1(self, x: Extent) -> Extent:
        """|exp(x) - 1| is at least min(|x|, 1)/2."""
        low, high = 0 if x.low >= 0 else -1, 0 if x.high <= 0 else math.inf
        return Extent(low, high, self.exp(x).size, x.smallness, x.nonzero)

    def log(self, x: Extent) -> Extent:
        size = max(x.positive().size, x.smallness).log()
        return Extent(0 if x.low >= 1 else -math.inf, 0 if x.high <= 1 else math.inf, size)

    def softplus(self, x: Extent) -> Extent:
        size = x.size if isinstance(x.high, float) else BOUNDED
        return Extent(0, math.inf, size, x.size.exp(), True)

    def expit(self, x: Extent) -> Extent:
        return Extent(0, 1, smallness=x.size.exp(), nonzero=True)

    def Phi(self, x: Extent) -> Extent:
        return Extent(
            0, 1, smallness=x.size.raised(2).exp() if not x.size.height else UNLIMITED, nonzero=True
        )

    def f(self, x: Extent, order: Extent) -> Extent:
        if not self.bounded_link:
            raise Unsupported("f")
        return Extent(size=BOUNDED)

    def abs(self, x: Extent) -> Extent:
        return Extent(max(0, x.low, -x.high), max(-x.low, x.high), x.size, x.smallness, x.nonzero)

    def max(self, x: Extent, y: Extent) -> Extent:
        return Extent(max(x.low, y.low), max(x.high, y.high), max(x.size, y.size))

    def min(self, x: Extent, y: Extent) -> Extent:
        return Extent(min(x.low, y.low), min(x.high, y.high), max(x.size, y.size))

    def atan(self, x: Extent) -> Extent:
        return Extent(-2, 2)

    def sin(self, x: Extent) -> Extent:
        return Extent(-1, 1)

    cos = sign = tanh = sin


def growth(term: Term, bounded_link: bool = False) -> Growth | None:
    """Return a bound on the growth of a term in b, or None if it may be undefined for some b.

    >>> from derive.algebra.terms import call
    >>> from derive.algebra.variables import B, ETA
    >>> growth(B * call("log", 1 + call("exp", ETA + B))), growth(1 / B)
    (Growth(height=0, degree=2), None)
    """
    try:
        return Extents(bounded_link)(without_cancellation(term)).size
    except Unsupported:
        return None


def is_never_zero(term: Term) -> bool:
    """Tell whether a term plainly keeps one strict sign. False means only that this was not shown."""
    return Extents()(without_cancellation(term)).nonzero
