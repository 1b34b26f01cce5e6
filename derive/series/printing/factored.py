"""A coefficient as a product of factors, built once for SymPy and for each printed notation."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, cached_property, cmp_to_key, reduce
from typing import Any, Protocol

import sympy
from flint import fmpq, fmpq_mpoly, fmpz

from derive.series.engine.ring import Element, to_sympy
from derive.series.engine.terms import Terms
from derive.symbols import eta

# Past this degree a full factorisation is slow, and only the ring's own factors are tried.
FULLY_FACTORED_DEGREE = 24
# The same, for the factor of one product of moments: a term can hold hundreds of those.
FULLY_FACTORED_INNER_DEGREE = 10
# Factors this short, such as 1 - 2p, recur, so each is written once.
_COMMON_LENGTH = 12
_CANONICAL = cmp_to_key(sympy.Basic.compare)
Factors = list[tuple[fmpq_mpoly, int]]


class Notation(Protocol):
    def atom(self, expression: sympy.Expr) -> Any: ...
    def power(self, base: Any, exponent: int) -> Any: ...
    def product(self, number: fmpq, above: list[Any], below: list[Any]) -> Any: ...
    def sum(self, terms: list[Any]) -> Any: ...


class SymPyNotation:
    def atom(self, expression: sympy.Expr) -> sympy.Expr:
        return expression

    def power(self, base: sympy.Expr, exponent: int) -> sympy.Expr:
        return base**exponent

    def product(self, number: fmpq, above: list[sympy.Expr], below: list[sympy.Expr]) -> sympy.Expr:
        factors = [*above, *(1 / factor for factor in below)]
        if number != 1 and len(factors) == 1 and factors[0].is_Pow and not factors[0].base.is_Rational:
            # Already canonical. Evaluating would ask SymPy's assumptions about each new integer.
            return sympy.Mul._from_args((to_sympy(number), *factors), is_commutative=True)
        return sympy.Mul(to_sympy(number), *factors)

    def sum(self, terms: list[sympy.Expr]) -> sympy.Expr:
        unlike = {term.as_coeff_Mul()[1] for term in terms if not term.is_Add}
        if len(unlike) < len(terms):
            return sympy.Add(*terms)
        # Nothing to collect, so SymPy's canonical order is all that evaluation would add.
        # Its comparisons are slow, and few are needed once the terms are nearly in order.
        ordered = sorted(terms, key=_nearly_canonical)
        ordered.sort(key=lambda term: (not term.is_Rational, _CANONICAL(term)))
        return sympy.Add._from_args(tuple(ordered), is_commutative=True)


def _nearly_canonical(term: sympy.Expr) -> tuple[int, bool, int]:
    number = term.args[0] if term.is_Mul and term.args[0].is_Rational else sympy.S.One
    return len(term.args), not number.is_Integer, number.p


class Writer:
    """Writes the terms of a series in a notation, with `shown(i)` standing for generator i."""

    def __init__(self, series: Terms, notation: Notation, shown: Callable[[int], sympy.Expr]) -> None:
        self._series, self._field, self._notation = series, series.field, notation
        self._variable = cache(lambda i: notation.atom(shown(i)))
        self._rank = cache(lambda i: (self._field.meanings[i].has(eta), len(str(self._field.meanings[i])), i))
        self._common: dict[str, Any] = {}
        self._powers: dict[tuple[int, int], Any] = {}

    def quotient(self, element: Element, spread: sympy.Expr = sympy.S.One) -> Any:
        """Write an element that is not 0, times a power of v or sigma."""
        number, factors = self._factored(element)
        above = [self._power(factor, power) for factor, power in factors if power > 0]
        below = [self._power(factor, -power) for factor, power in factors if power < 0]
        if spread.is_Pow and spread.exp.is_negative:
            return self._notation.product(number, above, [*below, self._notation.atom(1 / spread)])
        return self._notation.product(number, above + [self._notation.atom(spread)] * (spread != 1), below)

    def summands(self, element: Element) -> list[Any]:
        """Write an element as a list of terms to add: its monomials, unless it has factors."""
        if element.below or [power for _, power in self._factored(element)[1]] != [1]:
            return [self.quotient(element)]
        terms = sorted(element.top.terms(), key=lambda term: (term[1] < 0, term[0]))
        return [self._notation.product(number, self._monomial(powers), []) for powers, number in terms]

    def _factored(self, element: Element) -> tuple[fmpq, Factors]:
        powers = [(element.top, 1), *((divisor.top, -power) for divisor, power in element.divisors)]
        return self._factor_product(powers, FULLY_FACTORED_DEGREE)

    @cached_property
    def _usual(self) -> list[Element]:
        own = self._series.usual
        return [self._field.element(x) for element in own if element for x, _ in element.top.factor()[1]]

    def _factor_product(self, powers: Factors, degree: int) -> tuple[fmpq, Factors]:
        number = fmpq(1)
        merged: Factors = []
        for element, exponent in powers:
            scale, factors = self._factor(element, degree)
            number *= scale**exponent
            for factor, power in factors:
                earlier = sum(count for other, count in merged if other == factor)
                merged = [
                    *(pair for pair in merged if pair[0] != factor),
                    (factor, earlier + power * exponent),
                ]
        return number, sorted(merged, key=lambda pair: self._complexity(pair[0]))

    def _factor(self, element: fmpq_mpoly, degree: int) -> tuple[fmpq, Factors]:
        """Return a number and integer polynomials, each with a positive lowest term."""
        if element.total_degree() <= degree:
            number, found = element.factor()
        else:
            number, found = self._divide_out(element)
        factors = []
        for factor, power in found:
            if factor.coefficient(len(factor) - 1) < 0:
                factor, number = -factor, number * (-1) ** power
            factors.append((factor, int(power)))
        return number, factors

    def _divide_out(self, element: fmpq_mpoly) -> tuple[fmpq, Factors]:
        factors = []
        for factor in [*self._field.context.gens(), *(usual.top for usual in self._usual)]:
            power = 0
            while not (division := divmod(element, factor))[1]:
                element, power = division[0], power + 1
            if power:
                factors.append((factor, power))
        numbers = element.coeffs()
        content = fmpq(reduce(fmpz.gcd, (c.p for c in numbers)), reduce(fmpz.lcm, (c.q for c in numbers)))
        if element.is_constant():
            return numbers[0], factors
        return content, [*factors, (element / content, 1)]

    def _power(self, factor: fmpq_mpoly, exponent: int) -> Any:
        if len(factor) == 1:
            written = self._monomial(factor.monoms()[0])[0]
        elif len(factor) > _COMMON_LENGTH:
            written = self._polynomial(factor)
        elif (written := self._common.get(key := str(factor))) is None:
            written = self._common[key] = self._polynomial(factor)
        return written if exponent == 1 else self._notation.power(written, exponent)

    def _polynomial(self, element: fmpq_mpoly) -> Any:
        """Write in rising powers; where moments occur, show the factor of each product of moments."""
        moving = [i for i, degree in enumerate(element.degrees()) if degree > 0 and self._rank(i)[0]]
        groups: dict[tuple[int, ...], dict[tuple[int, ...], fmpq]] = defaultdict(dict)
        for exponents, number in reversed(list(element.terms())):
            own, constant = [0] * len(exponents), list(map(int, exponents))
            for i in moving:
                own[i], constant[i] = constant[i], 0
            groups[tuple(constant)][tuple(own)] = number
        terms = []
        for shared, group in sorted(groups.items(), key=lambda item: item[0][::-1]):
            if len(groups) == 1:
                terms += [self._notation.product(c, self._monomial(own), []) for own, c in group.items()]
            else:
                inner = element.context().from_dict(group)
                number, factors = self._factor_product([(inner, 1)], FULLY_FACTORED_INNER_DEGREE)
                above = self._monomial(shared) + [self._power(*pair) for pair in factors]
                terms.append(self._notation.product(number, above, []))
        return self._notation.sum(terms)

    def _monomial(self, exponents: Sequence[int]) -> list[Any]:
        keys = [(index, int(exponent)) for index, exponent in enumerate(exponents) if exponent]
        for index, exponent in set(keys) - self._powers.keys():
            base = self._variable(index)
            self._powers[index, exponent] = base if exponent == 1 else self._notation.power(base, exponent)
        return [self._powers[key] for key in sorted(keys, key=lambda key: self._rank(key[0]))]

    def _complexity(self, factor: fmpq_mpoly) -> tuple[Any, ...]:
        ranks = sorted(self._rank(i) for i, degree in enumerate(factor.degrees()) if degree > 0)
        return len(factor), factor.total_degree(), ranks, abs(factor.leading_coefficient())
