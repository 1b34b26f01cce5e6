"""Setting the effects to 0 in a polynomial, by a limit where that gives 0/0."""

from collections.abc import Sequence
from typing import Any

import sympy
from flint import fmpq

from derive.expressions import vanishes
from derive.nonlinear.ring import Polynomial, Ring, add, combine, factors, multiply, power
from numeric.errors import InputError


class Origin:
    def __init__(self, ring: Ring, effects: Sequence[sympy.Symbol]) -> None:
        self._ring = ring
        self._effects = effects
        self._images: dict[int, Polynomial] = {}

    def value(self, polynomial: Polynomial) -> Polynomial:
        """Return the polynomial at b = 0."""
        poles = self._poles(polynomial)
        if not poles:
            return self._substitute(polynomial)
        count = len(self._effects)
        directions = [range(1, count + 1), [(-2) ** (i + 1) + i for i in range(count)]]
        first, second = (self._limit(polynomial, poles, direction) for direction in directions)
        if first != second and not vanishes(self._ring.expression(first) - self._ring.expression(second)):
            raise self._not_smooth(min(poles))
        return first

    def _poles(self, polynomial: Polynomial) -> dict[int, int]:
        """Return the highest power to which each part that vanishes at b = 0 is a divisor."""
        poles: dict[int, int] = {}
        for monomial in polynomial:
            for index, exponent in factors(monomial):
                if exponent < 0 and not self._image(index):
                    poles[index] = max(poles.get(index, 0), -exponent)
        return poles

    def _limit(self, polynomial: Polynomial, poles: dict[int, int], direction: Sequence[int]) -> Polynomial:
        """Apply L'Hôpital's rule along a line through 0."""
        ring = self._ring
        bottom = {sum(power(index, order) for index, order in poles.items()): 1}
        top = multiply(polynomial, bottom)
        for _ in range(4 * sum(poles.values()) + 1):
            if self._poles(top) or self._poles(bottom):
                break
            numerator, denominator = self._substitute(top), ring.expression(self._substitute(bottom))
            if not vanishes(denominator):
                return multiply(numerator, ring.polynomial(1 / denominator))
            if not vanishes(ring.expression(numerator)):
                break
            steps = list(zip(self._effects, direction, strict=True))
            top, bottom = (
                add(multiply(ring.derivative(side, effect), {0: step}) for effect, step in steps)
                for side in (top, bottom)
            )
        raise self._not_smooth(min(poles))

    def _substitute(self, polynomial: Polynomial) -> Polynomial:
        terms: list[tuple[int, Any]] = []
        for monomial, coefficient in polynomial.items():
            product = {0: coefficient}
            for index, exponent in factors(monomial):
                product = {
                    m + n * exponent: a if b == 1 else a * fmpq(b) ** exponent
                    for m, a in product.items()
                    for n, b in self._image(index).items()
                }
            terms.extend(product.items())
        return combine(terms)

    def _image(self, index: int) -> Polynomial:
        """Return a part at b = 0: one term, or none if it is 0."""
        if index not in self._images:
            part = self._ring.parts[index]
            value = part.subs(dict.fromkeys(self._effects, 0)) if part.has(*self._effects) else part
            root_of_zero = part.is_Pow and value == 0
            if root_of_zero or value is sympy.nan or value.has(sympy.zoo) or value.is_finite is False:
                raise self._not_smooth(index)
            if value.is_extended_real is False:
                raise InputError(f"The mean function is not real at b = 0, where {part} is {value}.")
            self._images[index] = self._ring.monomial(value)
        return self._images[index]

    def _not_smooth(self, index: int) -> InputError:
        return InputError(
            f"The mean function has no series at b = 0: {self._ring.parts[index]} makes it singular. "
            "numeric.population_mean needs no derivatives."
        )
