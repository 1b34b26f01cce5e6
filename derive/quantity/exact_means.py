"""The exact value of E[...]: equal expectations get equal values, by what is known of the law.

Every law is linear, with its moments, E exp(c b) and the model's closed forms. A finite law is a sum, and
under a symmetric one only the even part counts. A normal one is also integrated by parts and tilted.
The caller answers for each expectation's existence.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import islice, product

from derive.algebra.conversion import from_sympy
from derive.algebra.fractions import Fractions, equal
from derive.algebra.functions import KINKED, derivative
from derive.algebra.growth import EXPONENTIAL, UNLIMITED, growth
from derive.algebra.ratios import Ratio
from derive.algebra.terms import ZERO, Term, call, nodes, substitute
from derive.algebra.variables import SIGMA, B
from derive.model import Model
from derive.model.closed_forms import MAX_COMPONENTS
from derive.quantity.in_model import outer_nodes
from derive.quantity.linear import Functional
from numeric.errors import InputError
from numeric.model import laws

MAX_TILT = 20
MAX_KNOWN_POWERS = 60
_V = SIGMA**2


class ExactMeans:
    """`exact` must give eta, sigma and b their values, b before anything else that is random."""

    def __init__(self, exact: Fractions, model: Model) -> None:
        self.exact, self.model, self.ring = exact, model, exact.ring
        self.linear = Functional(exact.ring)
        # The x for which E f(x + b) is known.
        self.centres: list[Ratio] = []
        self.known_powers: set[str] = set()

    def of(self, integrand: Term) -> Ratio:
        """Return E[integrand]: a new generator, if it does not follow from what is known."""
        exact, law = self.exact, self.model.law
        if (
            isinstance(law, laws.Mixture)
            and len(law.components) <= MAX_COMPONENTS
            and not any(part.sd for part in law.components)
        ):
            unit = SIGMA / call("sqrt", law.variance)
            parts = (p * substitute(integrand, {B: unit * (x - law.mean)}) for x, _, p in law.components)
            return exact(sum(parts, ZERO))
        meaning, centres = call("E", integrand), self._centres(integrand)
        if self.model.is_normal and centres and (steps := self._steps_of_v(centres[0])):
            # Moving the mean of b by k v multiplies its density by exp(k b - k^2 v/2).
            integrand = substitute(integrand, {B: B - steps * _V}) * call(
                "exp", steps * B - _V * steps**2 / 2
            )
            centres = [x - exact(steps * _V) for x in centres]
        for x in centres:
            self._learn_mean(x)
        return self._value(exact(integrand), partial(self.ring.generator, lambda: meaning))

    def assume(self, integrand: Term, centre: Ratio, mean: Ratio) -> None:
        """Take `mean` for the value of an expectation about a centre that has not been met."""
        self.centres.append(centre)
        self._value(self.exact(integrand), lambda: mean)

    def _value(self, integrand: Ratio, new: Callable[[], Ratio]) -> Ratio:
        if self.model.is_normal:
            integrand = self._by_parts(integrand)
        self._learn_powers(integrand)
        return self.linear.value(self._even_part(integrand), new)

    def _centres(self, integrand: Term) -> list[Ratio]:
        """Return each x for which a function is called at x + b, or at -x - b."""
        found, b = [], self.exact(B)
        for node in outer_nodes(integrand):
            if node.is_random and node.args and node.head not in ("+", "*", "^"):
                argument = self.exact(node.args[0])
                found += [x for x in (argument - b, -argument - b) if not self.linear.is_random(x)]
        return found

    def _steps_of_v(self, x: Ratio) -> int:
        """Return how many whole v there are in x, in such a way that -x has minus as many."""
        if not x.below.is_one():
            return 0
        v = self.exact(_V)
        multiple = next((c for c, monomial in self.ring.terms(x.above) if monomial == v.above), 0)
        rest, amount = x - v * multiple, Fraction(str(multiple))
        is_up = amount > 0 if rest.is_zero() else rest.above.leading_coefficient() > 0
        steps = math.floor(amount) if is_up else math.ceil(amount)
        return steps if abs(steps) <= MAX_TILT else 0

    def _learn_mean(self, x: Ratio) -> None:
        """Make E f(x + b) known first, with its closed form or its range."""
        if any(equal(x, earlier) for earlier in self.centres):
            return
        self.centres.append(x)
        centre = self.ring.tree(x)
        for order in (0, 1):
            mean = call("E", call("f", centre + B, order))
            if (closed := self.model.closed(mean)) is not mean:
                self._value(self.exact(mean.args[0]), partial(self.exact, closed))
            elif order == 0:
                self._value(self.exact(mean.args[0]), partial(self._new_mean, mean))

    def _new_mean(self, mean: Term) -> Ratio:
        low, high = self.model.values.bounds
        value = self.ring.generator(lambda: mean, nonnegative=low >= 0)
        if high <= 1:
            self.exact.note_positive(1 - value)
        return value

    def _even_part(self, integrand: Ratio) -> Ratio:
        if not self.model.law.symmetric:
            return integrand
        return (integrand + self.linear.mapped(integrand, lambda x: self.exact(substitute(x, {B: -B})))) / 2

    def _learn_powers(self, integrand: Ratio) -> None:
        """Make known the powers of b and of exp(b) that partial fractions would take out of an integrand."""
        linear, b = self.linear, self.exact(B)
        exponentials, ranges = [], []
        for index in filter(lambda index: linear.meaning(index).is_random, linear.used(integrand)):
            meaning, generator = linear.meaning(index), linear.generator(index)
            above, below = (side.degrees()[index] for side in (integrand.above, integrand.below))
            span = range(-integrand.below.term_content().degrees()[index], max(0, above - below) + 1)
            if meaning is B:
                for power in span[:MAX_KNOWN_POWERS]:
                    self._learn(b**power, partial(self._moment, power))
            elif meaning.head == "exp" and not linear.is_random(self.exact.log(generator) / b):
                exponentials.append(generator)
                ranges.append(span)
        for powers in islice(product(*ranges), MAX_KNOWN_POWERS):
            power_of_exp = linear.monomial(exponentials, powers)
            self._learn(power_of_exp, partial(self._exponential_mean, power_of_exp))

    def _learn(self, integrand: Ratio, mean: Callable[[], Ratio | None]) -> None:
        key = f"{integrand.above}/{integrand.below}"
        if key not in self.known_powers and self.linear.is_random(integrand):
            self.known_powers.add(key)
            if (value := mean()) is not None:
                self.linear.value(self._even_part(integrand), lambda: value)

    def _moment(self, power: int) -> Ratio | None:
        if power in (1, 2):
            return self.exact(_V * (power - 1))
        if power > 0 and (moments := self.model.moments):
            with suppress(InputError):
                return self.exact(from_sympy(moments.moment(power)) * SIGMA**power)
        return None

    def _exponential_mean(self, exponential: Ratio) -> Ratio | None:
        """E exp(c b) is the mean under the log link, with c sigma for sigma."""
        mean, exact = call("E", call("f", B, 0)), self.exact
        model = Model("log", self.model.law)
        if (closed := model.closed(mean)) is mean:
            return None
        return exact.at({SIGMA: exact.log(exponential) / exact(B) * exact(SIGMA)})(model.concrete(closed))

    def _by_parts(self, integrand: Ratio) -> Ratio:
        """Lower the power of b, one monomial at a time, by E[b h(b)] = v E[h'(b)]."""
        linear, b = self.linear, self.exact(B)
        index = linear.random()[0]
        while integrand.above.degrees()[index] > 0 and not integrand.below.degrees()[index]:
            (degree,), top = max(linear.split(integrand.above, [index]).items(), key=lambda part: part[0])
            top /= self.ring(integrand.below)
            indices = linear.random()
            monomial = linear.monomial(
                list(map(linear.generator, indices)), max(linear.split(top.above, indices))
            )
            h = monomial * b ** (degree - 1) / self.ring(top.below)
            if (slope := self._smooth_slope(h)) is None:
                break
            relation = b * h - self.exact(_V) * slope
            mine, its = linear.lead(integrand), linear.lead(relation)
            if mine.powers != its.powers:
                break
            linear.require_divisor(its.coefficient)
            integrand -= relation * (mine.coefficient / its.coefficient)
        return integrand

    def _smooth_slope(self, h: Ratio) -> Ratio | None:
        """Return h', if h is smooth and both grow so slowly that nothing is left at the ends of the line."""
        term = self.ring.tree(h)
        if any(node.head in KINKED and node.is_random for node in nodes(term)):
            return None
        slope = self.exact(derivative(term, B))
        is_slow = all((growth(x) or UNLIMITED) <= EXPONENTIAL for x in (term, self.ring.tree(slope)))
        return slope if is_slow else None
