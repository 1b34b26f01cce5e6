"""Quotients of polynomials, in generators that are added as they are met.

A denominator is kept as powers of irreducible divisors, so sums and products need no greatest common divisor.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from functools import cache, reduce
from typing import Any

import sympy
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly, fmpz, fmpz_poly
from flint.utils.flint_exceptions import DomainError

from derive.algebra.evaluation import by_squaring
from numeric.errors import InputError

MOST_GENERATORS = 100
LARGEST_EXPONENT = 1000
LONGEST_NUMBER = 10**5  # bits
# One product of this many pairs of terms takes a few seconds.
MOST_PAIRS = 2 * 10**8
_LONG = 32
Powers = dict[int, int]


def to_flint(number: Any) -> fmpq:
    return fmpq(int(number.numerator), int(number.denominator))


def to_sympy(number: fmpq) -> sympy.Rational:
    return sympy.Rational.from_coprime_ints(int(number.p), int(number.q))


def primitive(polynomial: fmpq_mpoly) -> tuple[fmpq, fmpq_mpoly]:
    """Return a number, and the polynomial over it: coprime integers, of which the lowest term's is positive.

    FLINT reduces each fraction that it hands out, so the coefficients of the quotient are cheaper to read.
    """
    last = len(polynomial) - 1
    rough = reduce(fmpq.gcd, map(polynomial.coefficient, (0, last // 2, last)))
    content = rough / reduce(fmpz.lcm, (number.q for number in (polynomial / rough).coeffs()))
    content *= 1 if polynomial.coefficient(last) > 0 else -1
    return content, polynomial / content


def by_powers(polynomial: fmpq_mpoly, i: int) -> dict[tuple[int, ...], fmpq_poly]:
    """Return the polynomial in generator i that multiplies each monomial in the others."""
    if not polynomial:
        return {}
    content, whole = primitive(polynomial)
    length = int(whole.degrees()[i]) + 1
    rows: dict[tuple[int, ...], list[Any]] = defaultdict(lambda: [0] * length)
    for monomial, number in zip(whole.monoms(), whole.coeffs(), strict=True):
        powers = list(map(int, monomial))
        own, powers[i] = powers[i], 0
        rows[tuple(powers)][own] = number.p
    return {powers: fmpq_poly(fmpz_poly(row)) * content for powers, row in rows.items()}


def _product(left: fmpq_mpoly, right: fmpq_mpoly) -> fmpq_mpoly:
    """FLINT multiplies long polynomials in one generator much faster if their context has no other."""
    if min(len(left), len(right)) < _LONG:
        return left * right
    context, unused = left.context(), set(left.unused_gens()).intersection(right.unused_gens())
    if context.nvars() - len(unused) > 1:
        return left * right
    narrow = context.drop_gens(tuple(unused))
    return (left.project_to_context(narrow) * right.project_to_context(narrow)).project_to_context(context)


def too_large() -> InputError:
    return InputError("The terms of this series are too large to derive. Lower the order, or simplify it.")


class Element:
    """`top` over the product of divisor i to the power `below[i]`. It need not be in lowest terms."""

    __slots__ = ("_top", "below", "ring")

    def __init__(self, ring: "Quotients", top: fmpq_mpoly, below: Powers | None = None) -> None:
        self.ring, self._top, self.below = ring, top, below if below and top else {}

    @property
    def top(self) -> fmpq_mpoly:
        if self._top.context() is not self.ring.context:
            self._top = self._top.project_to_context(self.ring.context)
        return self._top

    @property
    def divisors(self) -> list[tuple["Element", int]]:
        return [(self.ring.divisors[i], power) for i, power in sorted(self.below.items())]

    @property
    def used(self) -> set[int]:
        """The generators that occur in it."""
        parts = (self, *(divisor for divisor, _ in self.divisors))
        return {i for part in parts for i, degree in enumerate(part.top.degrees()) if degree > 0}

    @property
    def rational(self) -> fmpq | None:
        return None if self.below or not self.top.is_constant() else sum(self.top.coeffs(), fmpq())

    def __bool__(self) -> bool:
        return bool(self._top)

    def __add__(self, other: Any) -> "Element":
        if not (other and self):
            return self.ring.element(other) if other else self
        other = self.ring.element(other)
        if self.below == other.below:
            return Element(self.ring, self.top + other.top, self.below)
        below = {i: max(self.below.get(i, 0), other.below.get(i, 0)) for i in self.below | other.below}
        return Element(self.ring, self.over(below) + other.over(below), below)

    def over(self, below: Powers) -> fmpq_mpoly:
        """Return the numerator over a multiple of its denominator."""
        lacking = ((i, power - self.below.get(i, 0)) for i, power in below.items())
        return math.prod((self.ring.divisors[i].top ** n for i, n in lacking if n), start=self.top)

    def __mul__(self, other: Any) -> "Element":
        if not isinstance(other, Element):
            return Element(self.ring, self.top * other, self.below)
        if len(self._top) * len(other._top) > MOST_PAIRS:
            raise too_large()
        top, below = _product(self.top, other.top), self.below or other.below
        for relation in self.ring.relations:
            top %= relation.top
        if self.below and other.below:
            below = {i: self.below.get(i, 0) + other.below.get(i, 0) for i in self.below | other.below}
        return Element(self.ring, top, below)

    def __pow__(self, exponent: int) -> "Element":
        bits = max((number.height_bits() for number in self.top.coeffs()), default=0)
        if abs(exponent) > LARGEST_EXPONENT or (abs(exponent) > 1 and abs(exponent) * bits > LONGEST_NUMBER):
            raise too_large()
        if exponent >= 0:
            return by_squaring(self, exponent) if exponent else self.ring.one
        if not self:
            raise InputError("The quantity divides by 0.")
        number, factors = self.top.factor()
        below = {self.ring.divisor(factor): int(power) for factor, power in factors}
        return Element(self.ring, self.ring.one.over(self.below) / number, below).reduced() ** -exponent

    def __truediv__(self, other: Any) -> "Element":
        return (self * other**-1).reduced() if isinstance(other, Element) else self * (1 / fmpq(other))

    def __neg__(self) -> "Element":
        return self * -1

    def __sub__(self, other: Any) -> "Element":
        return self + -other

    def __rsub__(self, other: Any) -> "Element":
        return -self + other

    __radd__, __rmul__ = __add__, __mul__

    def reduced(self) -> "Element":
        """Return it in lowest terms."""
        top, below = self.top, {}
        for i, power in self.below.items():
            try:
                while power:
                    top, power = top / self.ring.divisors[i].top, power - 1
            except DomainError:
                below[i] = power
        return Element(self.ring, top, below)


class Quotients:
    """`meanings` says what each generator stands for. Each of `relations` is 0, and defines a root."""

    def __init__(self) -> None:
        self.meanings: list[sympy.Expr] = []
        self.divisors: list[Element] = []
        self.relations: list[Element] = []
        self.context = fmpq_mpoly_ctx.get(("x", 1), "lex")
        self.zero, self.one = self.element(0), self.element(1)

    def element(self, value: Any) -> Element:
        if isinstance(value, Element):
            return value
        return Element(self, value if isinstance(value, fmpq_mpoly) else self.context.constant(value))

    def generator(self, meaning: sympy.Expr) -> Element:
        if meaning not in self.meanings:
            if len(self.meanings) == MOST_GENERATORS:
                raise InputError(f"The series needs more than {MOST_GENERATORS} distinct functions.")
            self.meanings.append(meaning)
            self.context = fmpq_mpoly_ctx.get(("x", len(self.meanings)), "lex")
        return Element(self, self.context.gen(self.meanings.index(meaning)))

    def divisor(self, factor: fmpq_mpoly) -> int:
        known = [divisor.top for divisor in self.divisors]
        if factor not in known:
            self.divisors.append(Element(self, factor))
        return [*known, factor].index(factor)

    def expression(self, element: Element) -> sympy.Expr:
        """Write a small element in the meanings of its generators."""
        terms = (
            sympy.Mul(to_sympy(number), *(x**n for x, n in zip(self.meanings, powers, strict=False) if n))
            for powers, number in element.top.terms()
        )
        return sympy.Add(*terms) / sympy.Mul(*(self.expression(x) ** n for x, n in element.divisors))


def substitution(
    source: Quotients, target: Quotients, image: Callable[[sympy.Expr], Element]
) -> Callable[[Element], Element]:
    """Return the map that sends each generator to the `image` of its meaning."""
    image = cache(image)

    def polynomial(element: Element) -> Element:
        degrees = element.top.degrees()
        images = {i: image(source.meanings[i]) for i, degree in enumerate(degrees) if degree > 0}
        if not images:
            return target.element(sum(element.top.coeffs()))
        # Made homogeneous in the numerator and the denominator of each image, it needs no fractions.
        fractions = [i for i, value in images.items() if value.below]
        terms = {
            (*(powers[i] for i in images), *(degrees[i] - powers[i] for i in fractions)): number
            for powers, number in element.top.terms()
        }
        parts = [value.top for value in images.values()] + [
            target.one.over(images[i].below) for i in fractions
        ]
        top = fmpq_mpoly_ctx.get(("y", len(parts)), "lex").from_dict(terms).compose(*parts)
        below: Powers = {}
        for i in fractions:
            below |= {j: below.get(j, 0) + n * int(degrees[i]) for j, n in images[i].below.items()}
        return Element(target, top, below)

    reciprocal = cache(lambda i: polynomial(source.divisors[i]) ** -1)

    def mapped(element: Element) -> Element:
        powers = (by_squaring(reciprocal(i), n) for i, n in element.below.items())
        return (math.prod(powers, start=polynomial(element)) * target.one).reduced()

    return mapped
