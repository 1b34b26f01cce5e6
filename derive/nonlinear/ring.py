"""Expressions as Laurent polynomials in their irreducible parts, a form that is closed under derivatives.

SymPy differentiates each part once. Every higher derivative is then arithmetic on exponents, in which
like terms merge, where repeated differentiation of the expression would multiply them.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import sympy
from flint import fmpq

from numeric.errors import InputError

# A monomial is one integer, with a signed field of this many bits for the exponent of each part.
FIELD = 32
MAX_EXPONENT = 10_000
MAX_TERMS = 300_000
Polynomial = dict[int, Any]
ONE: Polynomial = {0: 1}


def combine(terms: Iterable[tuple[int, Any]]) -> Polynomial:
    """Sum pairs of a monomial and its coefficient."""
    total: Polynomial = defaultdict(int)
    for monomial, coefficient in terms:
        total[monomial] += coefficient
        if len(total) > MAX_TERMS:
            raise InputError(
                f"The expansion has more than {MAX_TERMS:,} terms. Lower the order, give the covariance as "
                "numbers, or use numeric.population_mean."
            )
    return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}


def add(polynomials: Iterable[Polynomial]) -> Polynomial:
    return combine(term for polynomial in polynomials for term in polynomial.items())


def multiply(left: Polynomial, right: Polynomial) -> Polynomial:
    return combine((m + n, a * b) for m, a in left.items() for n, b in right.items())


def factors(monomial: int) -> Iterator[tuple[int, int]]:
    """Yield the index and the exponent of each part in a monomial."""
    half, index = 1 << FIELD - 1, 0
    while monomial:
        monomial, field = divmod(monomial + half, 2 * half)
        if field != half:
            yield index, field - half
        index += 1


def power(index: int, exponent: int) -> int:
    return exponent << FIELD * index


def is_gate(part: sympy.Expr) -> bool:
    """Say whether a part is the indicator of a branch. Where it is 0, the rest of a term need not exist."""
    return isinstance(part, sympy.Piecewise) and all(value in (0, 1, sympy.nan) for value, _ in part.args)


class Ring:
    """The parts met so far: symbols, sums, functions and fractional powers."""

    def __init__(self) -> None:
        self.parts: list[sympy.Expr] = []
        self._indices: dict[sympy.Expr, int] = {}
        self._log_derivatives: dict[tuple[int, sympy.Symbol], Polynomial] = {}

    def polynomial(self, expression: sympy.Expr, keep_sums: bool = True) -> Polynomial:
        """Convert an expression. Unless sums are kept whole, those not met before are multiplied out."""
        if expression.is_Rational:
            return (
                {0: expression.p if expression.q == 1 else fmpq(expression.p, expression.q)}
                if expression
                else {}
            )
        if expression.is_Add and not keep_sums and expression not in self._indices:
            return add(self.polynomial(term, keep_sums) for term in expression.args)
        if expression.is_Mul:
            product = ONE
            for factor in expression.args:
                product = multiply(product, self.polynomial(factor, keep_sums))
            return product
        if isinstance(expression, sympy.Piecewise) and not is_gate(expression):
            return add(self._branches(expression, keep_sums))
        if expression.is_Pow and expression.exp.is_Integer and abs(expression.exp) <= MAX_EXPONENT:
            return {power(self._index(expression.base), int(expression.exp)): 1}
        return {power(self._index(expression), 1): 1}

    def monomial(self, expression: sympy.Expr) -> Polynomial:
        """Convert an expression to one term at most, so that it can be a divisor."""
        if expression.has(sympy.Piecewise):
            return {power(self._index(expression), 1): 1}
        return self.polynomial(expression)

    def derivative(self, polynomial: Polynomial, symbol: sympy.Symbol) -> Polynomial:
        return combine(
            (monomial + shift, coefficient * exponent * rate)
            for monomial, coefficient in polynomial.items()
            for index, exponent in factors(monomial)
            for shift, rate in self._log_derivative(index, symbol).items()
        )

    def expression(self, polynomial: Polynomial) -> sympy.Expr:
        """Convert back, with each branch's terms in one Piecewise and common factors in front."""
        branches = defaultdict(list)
        for monomial, coefficient in polynomial.items():
            exponents = dict(factors(monomial))
            gates = tuple(index for index in exponents if is_gate(self.parts[index]))
            branches[gates].append((coefficient, {i: e for i, e in exponents.items() if i not in gates}))
        total = []
        for gates, terms in branches.items():
            value = self._factored(terms)
            for gate in gates:
                pieces = self.parts[gate].args
                value = sympy.Piecewise(*((value if flag == 1 else flag, where) for flag, where in pieces))
            total.append(value)
        return sympy.Add(*total)

    def _factored(self, terms: list[tuple[Any, dict[int, int]]]) -> sympy.Expr:
        common = {i: min((exponents.get(i, 0) for _, exponents in terms), key=abs) for i in terms[0][1]}
        products = (
            sympy.Mul(
                sympy.Rational(int(coefficient.numerator), int(coefficient.denominator)),
                *(self.parts[i] ** (e - common.get(i, 0)) for i, e in exponents.items()),
            )
            for coefficient, exponents in terms
        )
        return sympy.Mul(sympy.Add(*products), *(self.parts[i] ** e for i, e in common.items()))

    def _index(self, part: sympy.Expr) -> int:
        if part not in self._indices:
            self._indices[part] = len(self.parts)
            self.parts.append(part)
        return self._indices[part]

    def _branches(self, piecewise: sympy.Piecewise, keep_sums: bool) -> Iterator[Polynomial]:
        pieces = piecewise.args
        for chosen, (value, _) in enumerate(pieces):
            # A branch with no value passes its NaN to the gates of the others.
            if value is not sympy.nan:
                flags = [
                    sympy.nan if other is sympy.nan else int(i == chosen)
                    for i, (other, _) in enumerate(pieces)
                ]
                gate = sympy.Piecewise(*zip(flags, (where for _, where in pieces), strict=True))
                yield multiply(self.polynomial(gate), self.polynomial(value, keep_sums))

    def _log_derivative(self, index: int, symbol: sympy.Symbol) -> Polynomial:
        if (known := self._log_derivatives.get((index, symbol))) is None:
            part = self.parts[index]
            slope = part.diff(symbol) if part.has(symbol) and not is_gate(part) else sympy.S.Zero
            known = multiply(self.polynomial(slope, keep_sums=False), {power(index, -1): 1})
            self._log_derivatives[index, symbol] = known
        return known
