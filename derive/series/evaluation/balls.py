"""Exact terms, evaluated in Arb's balls at given values of their generators."""

import math
from collections.abc import Callable, Mapping
from functools import cache

from flint import arb, arb_poly

from derive.algebra.balls import Balls
from derive.series.engine.ring import Element, by_powers


class _Polynomial:
    """A numerator, in the generator of highest degree. Integers enter unrounded, so a 0 comes out as 0."""

    def __init__(self, element: Element) -> None:
        degrees = element.top.degrees()
        self._main = degrees.index(max(degrees))
        rows = by_powers(element.top, self._main)
        self._divisor = math.lcm(*(int(row.denom()) for row in rows.values()))
        whole = {powers: (row * self._divisor).numer() for powers, row in rows.items()}
        self.bits = max((row.height_bits() + len(row) for row in whole.values()), default=0)
        self._rows = [(powers, arb_poly(row.coeffs())) for powers, row in whole.items()]

    def __call__(self, values: Mapping[int, arb], monomial: Callable[[tuple[int, ...]], arb]) -> arb:
        x = values.get(self._main, arb())
        return sum((row(x) * monomial(powers) for powers, row in self._rows), arb()) / self._divisor


class TermsInBalls:
    """Call it inside `numeric.balls.precision`. `spare_bits` more leave room for the integers to cancel."""

    def __init__(self, terms: Mapping[int, Element]) -> None:
        self._terms = {power: (_Polynomial(term), term.below) for power, term in terms.items()}
        self._divisors = {j: _Polynomial(x.ring.divisors[j]) for x in terms.values() for j in x.below}
        self.spare_bits = max((top.bits for top, _ in self._terms.values()), default=0)

    def __call__(self, values: Mapping[int, arb]) -> dict[int, arb]:
        power = cache(lambda i, n: Balls.whole_power(values[i], n))
        monomial = cache(lambda powers: math.prod(power(i, n) for i, n in enumerate(powers) if n))
        divisors = {j: divisor(values, monomial) for j, divisor in self._divisors.items()}
        return {
            j: top(values, monomial) / math.prod(divisors[i] ** n for i, n in below.items())
            for j, (top, below) in self._terms.items()
        }
