"""A canonical form for a linear functional, such as E, on ratios of polynomials.

A ratio's lead is that of its numerator over that of its denominator, in the random generators alone. The
known integrands are kept with distinct leads, so subtracting them one by one finds every linear relation.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

from flint import fmpq_mpoly

from derive.algebra.functions import KINKED
from derive.algebra.ratios import Generators, Ratio
from derive.algebra.terms import Term, Unsupported, uses

# The exponent of each random generator, the oldest first.
Powers = tuple[int, ...]


class Lead(NamedTuple):
    powers: Powers
    coefficient: Ratio


class Functional:
    def __init__(self, ring: Generators) -> None:
        self.ring = ring
        self.meanings: dict[int, Term] = {}
        self.basis: list[tuple[Ratio, Ratio]] = [(ring(1), ring(1))]
        self._leads: dict[tuple[int, int], Lead] = {}

    def meaning(self, index: int) -> Term:
        if index not in self.meanings:
            self.meanings[index] = self.ring.meanings[index]()
        return self.meanings[index]

    def used(self, x: Ratio) -> list[int]:
        return sorted(self.ring.used(x.above) | self.ring.used(x.below))

    def is_random(self, x: Ratio) -> bool:
        return any(self.meaning(index).is_random for index in self.used(x))

    def random(self) -> list[int]:
        return [index for index in list(self.ring.meanings) if self.meaning(index).is_random]

    def generator(self, index: int) -> Ratio:
        return self.ring(self.ring.context.gen(index))

    def split(self, polynomial: fmpq_mpoly, indices: list[int]) -> dict[Powers, Ratio]:
        """Return the coefficient of each monomial in some generators."""
        self.ring.budget.spend(20 * len(polynomial))
        parts: dict[Powers, dict[Powers, Any]] = defaultdict(dict)
        for powers, coefficient in polynomial.terms():
            others = list(powers)
            for index in indices:
                others[index] = 0
            parts[tuple(int(powers[index]) for index in indices)][tuple(others)] = coefficient
        return {key: self.ring(self.ring.context.from_dict(part)) for key, part in parts.items()}

    def monomial(self, values: list[Ratio], powers: Powers) -> Ratio:
        product = self.ring(1)
        for value, power in zip(values, powers, strict=True):
            product = product * value**power if power else product
        return product

    def mapped(self, x: Ratio, image: Callable[[Term], Ratio]) -> Ratio:
        """Return x with each random generator replaced by the image of its meaning."""
        indices = [index for index in self.used(x) if self.meaning(index).is_random]
        values = [image(self.meaning(index)) for index in indices]
        above, below = (
            sum((c * self.monomial(values, k) for k, c in self.split(side, indices).items()), self.ring(0))
            for side in (x.above, x.below)
        )
        return above / below

    def lead(self, x: Ratio) -> Lead:
        above, below = (self.split(side, self.random()) for side in (x.above, x.below))
        top, bottom = max(above), max(below)
        return Lead(tuple(i - j for i, j in zip(top, bottom, strict=True)), above[top] / below[bottom])

    def value(self, integrand: Ratio, new: Callable[[], Ratio]) -> Ratio:
        """Return the value that linearity gives. If it gives none, take `new()` as the value from now on."""
        rest, found, count = integrand, self.ring(0), len(self.random())
        for place, (known, _) in enumerate(self.basis):
            if (place, count) not in self._leads:
                self._leads[place, count] = self.lead(known)
        places = {self._leads[place, count].powers: place for place in range(len(self.basis))}
        while not rest.is_zero():
            lead = self.lead(rest)
            if lead.powers not in places:
                self.require_divisor(lead.coefficient)
                value = new()
                self.basis.append((rest, value - found))
                return value
            place = places.pop(lead.powers)
            multiple = lead.coefficient / self._leads[place, count].coefficient
            known, value = self.basis[place]
            rest, found = rest - multiple * known, found + multiple * value
        return found

    def require_divisor(self, x: Ratio) -> None:
        """Refuse a coefficient such as |eta| + eta, which is zero on a whole interval."""
        if any(uses(self.meaning(index), KINKED) for index in self.used(x)):
            raise Unsupported("a coefficient with a kink")
