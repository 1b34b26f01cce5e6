"""Series in sigma whose coefficients are derived when first asked for, so that none is cut off too soon."""

import math
from collections.abc import Callable
from typing import Any

import sympy
from flint import fmpq

from derive.algebra import recurrences
from derive.algebra.evaluation import by_squaring
from derive.series.engine.field import Field
from derive.series.engine.ring import LARGEST_EXPONENT, Element, too_large
from numeric.errors import InputError

# A divisor whose first terms, this many, are all 0 is taken to be 0.
MOST_LEADING_ZEROS = 17


def no_series(reason: str) -> InputError:
    return InputError(f"The quantity has no series in sigma: {reason}.")


class Stream:
    """`stream[k]` is `rule(k)`, the factor of sigma^k. It is 0 outside `start` <= k < `end`."""

    def __init__(self, field: Field, rule: Callable[[int], Element], start: int = 0, end: Any = math.inf):
        self.field, self._rule, self.start, self.end = field, rule, start, end
        self._known: dict[int, Element] = {}

    @classmethod
    def monomial(cls, field: Field, value: Element, power: int = 0) -> "Stream":
        return cls(field, lambda _: value, power, power + 1)

    def __getitem__(self, k: int) -> Element:
        if not self.start <= k < self.end:
            return self.field.zero
        if k not in self._known:
            self._known[k] = self._rule(k)
        return self._known[k]

    def map(self, function: Callable[[Element], Element]) -> "Stream":
        return Stream(self.field, lambda k: self[k] and function(self[k]), self.start, self.end)

    def without_constant(self, function: str) -> "Stream":
        """Return the terms that vanish with sigma, for an argument of `function`."""
        if not all(self.field.vanishes(self[k]) for k in range(self.start, 0)):
            raise no_series(f"the argument of {function} is infinite at v = 0")
        return Stream(self.field, self.__getitem__, max(self.start, 1), self.end)

    def __add__(self, other: "Stream") -> "Stream":
        span = min(self.start, other.start), max(self.end, other.end)
        return Stream(self.field, lambda k: (self[k] + other[k]).reduced(), *span)

    def __sub__(self, other: "Stream") -> "Stream":
        return self + other.map(Element.__neg__)

    def __mul__(self, other: "Stream") -> "Stream":
        def rule(k: int) -> Element:
            indices = range(max(self.start, k - other.end + 1), min(self.end, k - other.start + 1))
            if other is not self:
                return self._sum(self[i] and other[k - i] * self[i] for i in indices)
            half = self._sum(self[i] and self[k - i] * self[i] for i in indices if 2 * i < k)
            return half * 2 if k % 2 else half * 2 + self[k // 2] * self[k // 2]

        return Stream(self.field, rule, self.start + other.start, self.end + other.end - 1)

    def _sum(self, terms: Any) -> Element:
        return sum(terms, self.field.zero)

    def _split(self) -> tuple[Element, int, "Stream"]:
        """Return c, k and u such that this is c sigma^k u, where u starts with 1."""
        powers = range(self.start, min(self.end, self.start + MOST_LEADING_ZEROS))
        if (k := next((k for k in powers if not self.field.vanishes(self[k])), None)) is None:
            raise no_series("a divisor, or the argument of a logarithm or root, is 0 as far as was derived")
        reciprocal = self[k] ** -1
        return self[k], k, Stream(self.field, lambda j: (self[j + k] * reciprocal).reduced(), 0, self.end - k)

    def _recurrent(self, first: Element, recurrence: Callable[..., Any], *settings: int) -> "Stream":
        """Return the function of this series that starts with `first`, and follows one of `recurrences`."""

        def rule(k: int) -> Element:
            terms = {j: self[j] for j in range(1, min(k + 1, self.end)) if self[j]}
            return self.field.element(recurrence(terms, y, k, *settings)) if k else first

        y = Stream(self.field, rule, 0, 1 if self.end <= 1 else math.inf)
        return y

    def __pow__(self, exponent: int | fmpq) -> "Stream":
        if abs(exponent) > LARGEST_EXPONENT:
            raise too_large()
        if isinstance(exponent, int) and exponent >= 0:
            return by_squaring(self, exponent) if exponent else Stream.monomial(self.field, self.field.one)
        (lead, power, unit), a = self._split(), fmpq(exponent)
        if (power * a).q != 1:
            raise no_series(f"it holds sigma^({power * a})")
        first = self.field.apply(lambda x: x ** sympy.Rational(str(a)), lead) if a.q > 1 else lead ** int(a.p)
        y = unit._recurrent(self.field.one, recurrences.of_power, int(a.p), int(a.q))
        return y * Stream.monomial(self.field, first, int((power * a).p))

    def exp(self) -> "Stream":
        y = self.without_constant("exp")._recurrent(self.field.one, recurrences.of_function)
        return y * Stream.monomial(self.field, self.field.apply(sympy.exp, self[0]))

    def log(self, of_variable: Element | None = None) -> "Stream":
        """`of_variable` is the logarithm of the series' own variable, where a term may hold it."""
        lead, power, unit = self._split()
        if power and of_variable is None:
            raise no_series("it holds log(v)")
        first = self.field.apply(sympy.log, lead) + (of_variable or 0) * power
        return unit._recurrent(first, recurrences.of_log)


def iterated(first: Any, step: Callable[[Any], Any]) -> Callable[[int], Any]:
    """Return the function j -> `step` applied j times to `first`, which remembers its values."""
    known = [first]

    def item(j: int) -> Any:
        while len(known) <= j:
            known.append(step(known[-1]))
        return known[j]

    return item
