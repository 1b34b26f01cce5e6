"""Collects like terms, so that repeated derivatives stay short."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache

from derive.algebra.terms import ZERO, Term, number

# A product of powers of terms, and a sum of multiples of those.
Monomial = frozenset[tuple[Term, int]]
Sum = dict[Monomial, Fraction]


@lru_cache(maxsize=1024)
def collected(term: Term) -> Term:
    """Multiply out products of sums, and add like terms. Functions and powers of sums stay whole.

    >>> from derive.algebra.variables import ETA
    >>> collected(ETA * (ETA + 1) - ETA)
    (eta ^ 2)
    """
    products = (
        math.prod((x**n for x, n in sorted(powers, key=hash)), start=number(multiple))
        for powers, multiple in _expanded(term).items()
    )
    return sum(products, ZERO)


def _expanded(term: Term) -> Sum:
    if term.head == "number":
        return {frozenset(): term.value}
    if term.head == "+":
        return _added(pair for arg in term.args for pair in _expanded(arg).items())
    if term.head == "*":
        total: Sum = {frozenset(): Fraction(1)}
        for factor in map(_expanded, term.args):
            total = _added(
                (monomial_product(x, y), a * c) for x, a in total.items() for y, c in factor.items()
            )
        return total
    term = term.with_args(map(collected, term.args))
    exponent = term.args[1].integer if term.head == "^" else None
    return {frozenset([(term.args[0], exponent) if exponent else (term, 1)]): Fraction(1)}


def monomial_product(first: Monomial, second: Monomial) -> Monomial:
    powers = Counter(dict(first))
    powers.update(dict(second))
    return frozenset(pair for pair in powers.items() if pair[1])


def _added(pairs: Iterable[tuple[Monomial, Fraction]]) -> Sum:
    total: Sum = defaultdict(Fraction)
    for monomial, multiple in pairs:
        total[monomial] += multiple
    return {monomial: multiple for monomial, multiple in total.items() if multiple}
