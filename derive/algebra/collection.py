"""Sorts sums and products and collects like terms, so that the same quantity is mostly the same term.

The result has the same value wherever the original is defined.
"""

from fractions import Fraction
from functools import lru_cache, reduce

from derive.algebra.terms import Term, Unsupported, number, plus, raised, times

# A product of powers of terms, and a sum of multiples of those.
Monomial = frozenset[tuple[Term, int]]
Sum = dict[Monomial, Fraction]

CONSTANT: Monomial = frozenset()
MOST_PRODUCTS = 50_000
# How far to multiply out: the highest power of a sum that does not stay whole.
PRODUCTS, FULLY = 1, 200


@lru_cache(maxsize=1 << 15)
def collected(term: Term, expand: int = 0) -> Term:
    """With `expand`, also multiply out, in the arguments of functions too.

    >>> from derive.algebra.variables import ETA
    >>> collected(ETA * (ETA + 1) - ETA, PRODUCTS)
    (eta ^ 2)
    """
    return _sum(monomials(term, expand))


def product(coefficient: Fraction | int, monomial: Monomial) -> Term:
    factors = sorted((_power(base, k) for base, k in monomial), key=hash)
    return times(*[coefficient] * (coefficient != 1), *factors)


@lru_cache(maxsize=1 << 15)
def monomials(term: Term, expand: int = 0) -> Sum:
    if term.head == "number":
        return {CONSTANT: term.value} if term.value else {}
    if term.head == "+":
        return _gather([pair for arg in term.args for pair in monomials(arg, expand).items()])
    if term.head == "*":
        factors = [monomials(arg, expand) for arg in term.args]
        if not expand and sum(set(each) != {CONSTANT} for each in factors) > 1:
            factors = [_whole(each) if each else each for each in factors]
        return reduce(_multiply, factors)
    if term.head == "^" and (k := term.args[1].integer) is not None:
        base = monomials(term.args[0], expand)
        if k in (0, 1) or (len(base) > 1 and 0 < k <= expand):
            return reduce(_multiply, [base] * k, {CONSTANT: Fraction(1)})
        if not base and k > 0:
            return base
        ((monomial, coefficient),) = _whole(base).items()
        powers = frozenset((atom, j * k) for atom, j in monomial)
        if scale := 1 if coefficient == 1 else (number(coefficient) ** k).rational:
            return {powers: Fraction(scale)}
        too_long = frozenset([(number(coefficient), k)])
        return {monomial_product(powers, too_long): Fraction(1)}
    if expand and term.head != "E":
        term = term.with_args(collected(arg, expand) for arg in term.args)
    return {frozenset([(term, 1)]): Fraction(1)}


def _power(base: Term, k: int) -> Term:
    if base.head == "^" and (root := base.args[1].rational) and root % 1 and (root * k) % 1 == 0:
        base, k = base.args[0], int(root * k)
    return base if k == 1 else raised(base, k)


def _sum(polynomial: Sum) -> Term:
    return plus(*sorted((product(c, monomial) for monomial, c in polynomial.items()), key=hash))


def _whole(polynomial: Sum) -> Sum:
    """Take a sum as one factor."""
    return polynomial if len(polynomial) == 1 else {frozenset([(_sum(polynomial), 1)]): Fraction(1)}


def _gather(pairs: list[tuple[Monomial, Fraction]]) -> Sum:
    total: Sum = {}
    for monomial, coefficient in pairs:
        total[monomial] = total[monomial] + coefficient if monomial in total else coefficient
    return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}


def _multiply(first: Sum, second: Sum) -> Sum:
    if len(first) * len(second) > MOST_PRODUCTS:
        raise Unsupported("it is too large to multiply out")
    return _gather([(monomial_product(m, n), a * b) for m, a in first.items() for n, b in second.items()])


def monomial_product(first: Monomial, second: Monomial) -> Monomial:
    powers = dict(first)
    for atom, k in second:
        powers[atom] = powers.get(atom, 0) + k
    return frozenset(pair for pair in powers.items() if pair[1])
