"""Truncated series in sigma, whose coefficients are balls or exact values.

The recurrences are the engine's. But where the engine refuses a term such as sigma^2.5, log(sigma) or
exp(-1/v), a formula must still be judged, so each series here ends in a remainder that holds such terms.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

from flint import ctx

from derive.algebra import recurrences
from derive.algebra.balls import call_cost
from derive.algebra.evaluation import Budget, by_squaring
from derive.algebra.terms import ONE, ZERO, Term, Unsupported, call, uses
from derive.algebra.variables import ETA, SIGMA
from derive.formula.order.true_series import coefficients
from derive.quantity.in_model import AVERAGES, InModel
from derive.quantity.names import NAMED, written_out

# log(sigma) is O(sigma**-epsilon) for any epsilon.
LOGARITHMIC = Fraction(-1, 10**6)
COST_OF_AN_EXPANSION = 2e4
SPARE_POWERS = (0, 4, 16)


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

    def __init__(self, base: Any, span: int, budget: Budget, pivots: list[Any] | None = None) -> None:
        self.base, self.span, self.budget = base, span, budget
        self.zero, one = base(ZERO), base(ONE)
        self.assumed_zero: list[Any] = []
        # The leading coefficients that were divided by. Where one is zero, the series may be another.
        self.pivots = [] if pivots is None else pivots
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

    def _recurrent(self, x: Truncated, first: Any, rule: Callable[[Any, list[Any], int], Any]) -> Truncated:
        """Return y, where y[0] is `first` and y[k] is rule(x, y, k), as far as x is in whole powers."""
        order, y = min(x.order, self.span, *(j for j in x.terms if j % 1)), [first]
        self.budget.spend(len(x.terms) * self.span)
        whole = {int(j): c for j, c in x.terms.items() if j < order}
        for k in range(1, math.ceil(order)):
            y.append(rule(whole, y, k))
        return Truncated(self, {k: c for k, c in enumerate(y) if c}, order)

    def _integral(self, name: str, x: Truncated, slope: Truncated) -> Truncated:
        """Return F(x), given F'(x)."""
        x, rates = x + Truncated(self, {}, slope.order), defaultdict(int, slope.terms)
        first = self.base.apply(name, x[0])
        return self._recurrent(x, first, lambda x, _, k: recurrences.of_function(x, rates, k))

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
        rule = partial(recurrences.of_power, above=a, below=b)
        return self._recurrent(x * (1 / x[0]), first, rule).shifted(int(lowest))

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

    def exp(self, x: Truncated) -> Truncated:
        if self._runs_off(x) < 0:
            return Truncated(self, {}, 2 * self.span)
        x = self._regular(x)
        return self._recurrent(x, self.base.exp(x[0]), recurrences.of_function)

    def expit(self, x: Truncated) -> Truncated:
        return 1 - self.expit(-x) if self._runs_off(x) < 0 else 1 / (1 + self.exp(-x))

    def tanh(self, x: Truncated) -> Truncated:
        return 2 * self.expit(2 * x) - 1

    def log(self, x: Truncated) -> Truncated:
        if not (x := self._led(x)).terms:
            raise Unsupported("no leading term")
        if x.lowest:
            return Truncated(self, {}, LOGARITHMIC)
        return self._recurrent(x * (1 / x[0]), self.base.apply("log", x[0]), recurrences.of_log)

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
            miss = Truncated(self, miss.terms | {0: self.zero}, min(miss.order, self.span))
            y += miss / self.apply("phi", y)
        return y

    def sin(self, x: Truncated) -> Truncated:
        x = self._regular(x)
        cosine = [self.base.apply("cos", x[0])]

        def rule(x: Any, sine: list[Any], k: int) -> Any:
            cosine.append(-recurrences.of_function(x, sine, k))
            return recurrences.of_function(x, cosine, k)

        return self._recurrent(x, self.base.sin(x[0]), rule)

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


def difference(space: Callable[[int], PowerSeries], tree: Term, truth: Term, span: int) -> Truncated:
    """Return formula - truth. `space(width)` is the algebra that keeps so many powers."""
    return _expanded(space, tree, span) - _expanded(space, truth, span)


def _expanded(space: Callable[[int], PowerSeries], term: Term, span: int) -> Truncated:
    """Keep more terms on the way if a division by sigma uses some up, which it cannot in a lone mean."""
    series, reason = None, ""
    for spare in [0] if term.head in AVERAGES else SPARE_POWERS:
        try:
            if (series := space(span + spare)(term)).order >= span:
                break
        except Unsupported as refusal:
            reason = str(refusal)
    if series is None:
        raise Unsupported(reason)
    return series
