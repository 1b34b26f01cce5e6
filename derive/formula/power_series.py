"""Truncated series in sigma, whose coefficients are balls or exact values."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from flint import ctx

from derive.algebra.balls import call_cost
from derive.algebra.evaluation import Budget, by_squaring
from derive.algebra.terms import ONE, ZERO, Term, Unsupported, call, uses
from derive.algebra.variables import ETA, SIGMA
from derive.formula.true_series import coefficients
from derive.quantity.in_model import InModel
from derive.quantity.names import NAMED, written_out

# log(sigma) is O(sigma**-epsilon) for any epsilon.
LOGARITHMIC = Fraction(-1, 10**6)
COST_OF_AN_EXPANSION = 2e4


class Truncated:
    """The sum of terms[j] * sigma**j, plus O(sigma**order). Powers may be negative."""

    __slots__ = ("order", "space", "terms")

    def __init__(self, space: "PowerSeries", terms: dict[int, Any], order: Any = math.inf) -> None:
        self.space, self.order = space, order
        self.terms = {j: c for j, c in terms.items() if j < order and not c.is_zero()}

    def __getitem__(self, power: int) -> Any:
        return self.terms.get(power, self.space.zero)

    @property
    def lowest(self) -> Any:
        return min(self.terms, default=self.order)

    @property
    def is_constant(self) -> bool:
        return self.order == math.inf and self.terms.keys() <= {0}

    def stripped(self) -> "Truncated":
        """Drop the leading terms that vanish, as at a removable singularity."""
        terms = dict(sorted(self.terms.items()))
        while terms and self.space.base.vanishes(terms[first := next(iter(terms))]):
            self.space.assumed_zero.append(terms.pop(first))
        return Truncated(self.space, terms, self.order)

    def shifted(self, by: Any) -> "Truncated":
        return Truncated(self.space, {j + by: c for j, c in self.terms.items()}, self.order + by)

    def __add__(self, other: Any) -> "Truncated":
        other = self.space.constant(other)
        self.space.budget.spend(10 + len(self.terms) + len(other.terms))
        terms = dict(self.terms)
        for j, c in other.terms.items():
            terms[j] = terms[j] + c if j in terms else c
        return Truncated(self.space, terms, min(self.order, other.order))

    def __mul__(self, other: Any) -> "Truncated":
        other = self.space.constant(other)
        self.space.budget.spend(20 + len(self.terms) * len(other.terms))
        mine, theirs = self.lowest, other.lowest
        order = min(self.order + theirs, other.order + mine)
        if (
            self.terms
            and other.terms
            and max(self.terms) + max(other.terms) >= mine + theirs + self.space.span
        ):
            order = min(order, mine + theirs + self.space.span)
        terms: dict[int, Any] = {}
        for i, a in self.terms.items():
            for j, b in other.terms.items():
                if (k := i + j) < order:
                    terms[k] = terms[k] + a * b if k in terms else a * b
        return Truncated(self.space, terms, order)

    def __pow__(self, exponent: int) -> "Truncated":
        if exponent < 0:
            return self.space.root(self, Fraction(exponent))
        return by_squaring(self, exponent) if exponent else self.space.constant(1)

    def __neg__(self) -> "Truncated":
        return self * -1

    def __sub__(self, other: Any) -> "Truncated":
        return self + -other

    def __rsub__(self, other: Any) -> "Truncated":
        return -self + other

    def __truediv__(self, other: Any) -> "Truncated":
        return self * self.space.constant(other) ** -1

    def __rtruediv__(self, other: Any) -> "Truncated":
        return self**-1 * other

    __radd__, __rmul__ = __add__, __mul__


class PowerSeries(InModel):
    """Keeps `span` powers of sigma from each series' lowest. `base` gives the coefficients their values."""

    def __init__(self, base: Any, span: int, budget: Budget) -> None:
        self.base, self.span, self.budget = base, span, budget
        self.zero, one = base(ZERO), base(ONE)
        self.assumed_zero: list[Any] = []
        # The leading coefficients that were divided by. Where one is zero, the series may be another.
        self.pivots: list[Any] = []
        self.model, self.eta = base.model, Truncated(self, {0: base(ETA)})
        super().__init__({ETA: self.eta, SIGMA: Truncated(self, {1: one})})

    def constant(self, value: Any) -> Truncated:
        if isinstance(value, Truncated):
            return value
        return Truncated(self, {0: self.zero + value if isinstance(value, int) else value})

    def number(self, value: Fraction) -> Truncated:
        return self.constant(self.base.number(value))

    def apply(self, name: str, *values: Any) -> Truncated:
        own = name in ("number", "root")
        if name != "number":
            self.budget.spend(2 * call_cost(name, ctx.prec))
        if not own and all(value.is_constant for value in values):
            return self.constant(self.base.apply(name, *(value[0] for value in values)))
        return super().apply(name, *values)

    def _recurrence(
        self, x: Truncated, first: Any, weight: Callable[[int, int], int], scale: Any
    ) -> Truncated:
        """Return y, where y[n] = scale / n * the sum over j >= 1 of weight(n, j) x[j] y[n - j]."""
        order, y = min(x.order, self.span), {0: first}
        self.budget.spend(len(x.terms) * self.span)
        for n in range(1, math.ceil(order)):
            if parts := [c * y[n - j] * weight(n, j) for j, c in x.terms.items() if j and n - j in y]:
                y[n] = sum(parts[1:], parts[0]) * scale / n
        return Truncated(self, y, order)

    def _led(self, x: Truncated) -> Truncated:
        x = x.stripped()
        if x.terms and not (x.order == math.inf and len(x.terms) == 1):
            self.pivots.append(x[x.lowest])
        return x

    def root(self, x: Truncated, power: Fraction) -> Truncated:
        x = self._led(x)
        if not x.terms:
            if power < 0:
                raise Unsupported("no leading term")
            return Truncated(self, {}, x.order * power)
        lowest, x = x.lowest * power, x.shifted(-x.lowest)
        if lowest.denominator > 1:
            return Truncated(self, {}, lowest)
        a, b = power.as_integer_ratio()
        first = x[0] ** a if b == 1 else self.base.root(x[0], power)
        if x.is_constant:
            return Truncated(self, {int(lowest): first})
        return self._recurrence(x, first, lambda n, j: a * j - b * (n - j), 1 / (x[0] * b)).shifted(
            int(lowest)
        )

    def _regular(self, x: Truncated) -> Truncated:
        """Return x if it has a limit at sigma = 0."""
        if x.lowest < 0:
            x = x.stripped()
        if x.lowest < 0 or x.order <= 0:
            raise Unsupported("no power series")
        return x

    def _runs_off(self, x: Truncated) -> int:
        """Return 1 or -1 if x certainly tends to that infinity, and otherwise 0."""
        if x.lowest >= 0 or not (x := x.stripped()).terms or x.lowest >= 0:
            return 0
        sign = self.base.apply("sign", x[x.lowest])
        return next((s for s in (1, -1) if (sign - s).is_zero()), 0)

    def _integral(self, name: str, x: Truncated, derivative: Truncated) -> Truncated:
        """Return F(x), given F'(x)."""
        inner = Truncated(self, {j - 1: c * j for j, c in x.terms.items()}, x.order - 1) * derivative
        terms = {j + 1: c / (j + 1) for j, c in inner.terms.items()}
        return Truncated(self, terms | {0: self.base.apply(name, x[0])}, inner.order + 1)

    def exp(self, x: Truncated) -> Truncated:
        if self._runs_off(x) < 0:
            return Truncated(self, {}, 2 * self.span)
        x = self._regular(x)
        return self._recurrence(x, self.base.exp(x[0]), lambda n, j: j, 1)

    def expit(self, x: Truncated) -> Truncated:
        return 1 - self.expit(-x) if self._runs_off(x) < 0 else 1 / (1 + self.exp(-x))

    def tanh(self, x: Truncated) -> Truncated:
        return 2 * self.expit(2 * x) - 1

    def log(self, x: Truncated) -> Truncated:
        if not (x := self._led(x)).terms:
            raise Unsupported("no leading term")
        return Truncated(self, {}, LOGARITHMIC) if x.lowest else self._integral("log", x, 1 / x)

    def abs(self, x: Truncated) -> Truncated:
        x = self._led(x)
        return x * (self.base.abs(x[x.lowest]) / x[x.lowest]) if x.terms else x

    def sign(self, x: Truncated) -> Truncated:
        return x / self.abs(x)

    def Phi(self, x: Truncated) -> Truncated:
        if direction := self._runs_off(x):
            return Truncated(self, {}, 2 * self.span) + int(direction > 0)
        return self._integral("Phi", x := self._regular(x), self.apply("phi", x))

    def atan(self, x: Truncated) -> Truncated:
        return self._integral("atan", x := self._regular(x), 1 / (1 + x**2))

    def probit(self, x: Truncated) -> Truncated:
        x = self._regular(x)
        # It is unbounded at 0 and at 1, so both distances are pivots.
        for distance in map(self._led, (x, 1 - x)):
            if distance.lowest != 0:
                raise Unsupported("no power series")
        y = self.constant(self.base.probit(x[0]))
        # Newton's method doubles the number of right terms at each step.
        for _ in range(self.span.bit_length()):
            self.budget.spend(self.span**2)
            miss = x - self.apply("Phi", y)
            y += Truncated(self, miss.terms | {0: self.zero}, min(miss.order, self.span)) / self.apply(
                "phi", y
            )
        return y

    def sin(self, x: Truncated) -> Truncated:
        x = self._regular(x)
        step, total = Truncated(self, x.terms | {0: self.zero}, x.order), self.constant(0)
        sine, cosine = self.base.sin(x[0]), self.base.apply("cos", x[0])
        for k in reversed(range(self.span)):
            total = total * step / (k + 1) + (sine, cosine, -sine, -cosine)[k % 4]
        return total + Truncated(self, {}, step.lowest * self.span)

    def average(self, term: Term) -> Truncated:
        model, x = self.model, self.eta
        if model.moments is None and not uses(closed := model.closed(written_out(term)), ("E", "solve")):
            return self(closed)
        if term.head in NAMED:
            term, x = call(term.head, ETA), self(term.args[0])
        else:
            self.budget.spend(COST_OF_AN_EXPANSION)
        known = coefficients(model, term, self.span)
        # Student's t adds a term in sigma**df.
        order = min(len(known), model.law.parameters.get("df", math.inf))
        if x is self.eta:
            return Truncated(self, dict(enumerate(map(self.base, known))), order)
        moved, total = self.at({ETA: self._regular(x)}), Truncated(self, {}, order)
        for power, coefficient in enumerate(known):
            total += moved(coefficient) * self(SIGMA) ** power
        return total
