"""A coefficient as a product of factors, built once for SymPy and for each printed notation."""

from bisect import insort
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, cmp_to_key
from typing import Any, Protocol
from weakref import WeakValueDictionary

import sympy
from flint import fmpq, fmpq_mpoly
from flint.utils.flint_exceptions import DomainError

from derive.series.engine.field import Field
from derive.series.engine.ring import Element, primitive, to_sympy
from derive.series.engine.terms import Terms
from derive.symbols import eta

# Past this degree a full factorisation is slow, and only the ring's own factors are tried.
FULLY_FACTORED_DEGREE = 24
# The same, for the factor of one product of moments: a term can hold hundreds of those.
FULLY_FACTORED_INNER_DEGREE = 10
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
        # Its comparisons are slow, and it orders most terms by their length and their integer.
        easy: dict[tuple[int, int], sympy.Expr] = {}
        others = []
        for term in terms:
            is_multiple = term.is_Mul and type(term.args[0]) is sympy.Integer
            if not (is_multiple and easy.setdefault((len(term.args), term.args[0].p), term) is term):
                others.append(term)
        ordered = [easy[key] for key in sorted(easy)]
        for term in others:
            insort(ordered, term, key=lambda term: (not term.is_Rational, _CANONICAL(term)))
        return sympy.Add._from_args(tuple(ordered), is_commutative=True)


class _Memo:
    """Results by polynomial, which FLINT cannot hash."""

    def __init__(self) -> None:
        self._alike: dict[tuple[Any, ...], list[tuple[fmpq_mpoly, Any]]] = defaultdict(list)

    def result(self, kind: Any, polynomial: fmpq_mpoly, compute: Callable[[fmpq_mpoly], Any]) -> Any:
        alike = self._alike[kind, polynomial.context(), len(polynomial), polynomial.leading_coefficient()]
        for other, known in alike:
            if other == polynomial:
                return known
        alike.append((polynomial, found := compute(polynomial)))
        return found


# Polynomials recur: within a series, as 1 - 2p does, and between series, as do those of m and its complement.
# So the writers of one field factor and write each once, and keep it while any of them is in use.
_MEMOS: WeakValueDictionary[Field, _Memo] = WeakValueDictionary()


class Writer:
    """Writes the terms of a series in a notation, with `shown(series, i)` standing for generator i."""

    def __init__(self, series: Terms, notation: Notation, shown: Callable[[Terms, int], sympy.Expr]) -> None:
        self._series, self._field, self._notation = series, series.field, notation
        self._variable = cache(lambda i: notation.atom(shown(series, i)))
        self._rank = cache(lambda i: (self._field.meanings[i].has(eta), len(str(self._field.meanings[i])), i))
        self._memo, self._style = _MEMOS.setdefault(self._field, _Memo()), (type(notation), shown)
        self._monomial = cache(self._factors_of)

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
    def _usual(self) -> dict[str, Element]:
        factors = (
            primitive(x)[1] for element in self._series.usual if element for x, _ in element.top.factor()[1]
        )
        return {str(factor): self._field.element(factor) for factor in factors}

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
        number, whole = primitive(element)
        if element.total_degree() > degree:
            return number, self._memo.result(tuple(self._usual), whole, self._divide_out)
        return number, [(primitive(factor)[1], int(power)) for factor, power in whole.factor()[1]]

    def _divide_out(self, whole: fmpq_mpoly) -> Factors:
        factors = []
        for factor in [*self._field.context.gens(), *(usual.top for usual in self._usual.values())]:
            power = 0
            with suppress(DomainError):
                while True:
                    whole, power = whole / factor, power + 1
            if power:
                factors.append((factor, power))
        return factors + [(whole, 1)] * (not whole.is_one())

    def _power(self, factor: fmpq_mpoly, exponent: int) -> Any:
        if len(factor) == 1:
            written = self._monomial(factor.monomial(0))[0]
        else:
            written = self._memo.result(self._style, factor, self._polynomial)
        return written if exponent == 1 else self._notation.power(written, exponent)

    def _polynomial(self, element: fmpq_mpoly) -> Any:
        """Write in rising powers; where moments occur, show the factor of each product of moments."""
        rising = list(zip(element.monoms(), element.coeffs(), strict=True))[::-1]
        constants = [i for i, degree in enumerate(element.degrees()) if degree > 0 and not self._rank(i)[0]]
        if not constants:
            return self._notation.sum([self._notation.product(c, self._monomial(x), []) for x, c in rising])
        groups: dict[tuple[int, ...], dict[tuple[int, ...], fmpq]] = defaultdict(dict)
        for exponents, number in rising:
            own, constant = list(exponents), [0] * len(exponents)
            for i in constants:
                own[i], constant[i] = 0, own[i]
            groups[tuple(constant)][tuple(own)] = number
        terms = []
        for shared, group in sorted(groups.items(), key=lambda item: item[0][::-1]):
            inner = element.context().from_dict(group)
            number, factors = self._factor_product([(inner, 1)], FULLY_FACTORED_INNER_DEGREE)
            above = self._monomial(shared) + [self._power(*pair) for pair in factors]
            terms.append(self._notation.product(number, above, []))
        return self._notation.sum(terms)

    def _factors_of(self, exponents: tuple[int, ...]) -> list[Any]:
        """Write the powers that make up a monomial."""
        used = sorted((i for i, exponent in enumerate(exponents) if exponent), key=self._rank)
        powers = ((self._variable(i), int(exponents[i])) for i in used)
        return [base if exponent == 1 else self._notation.power(base, exponent) for base, exponent in powers]

    def _complexity(self, factor: fmpq_mpoly) -> tuple[Any, ...]:
        ranks = sorted(self._rank(i) for i, degree in enumerate(factor.degrees()) if degree > 0)
        return len(factor), factor.total_degree(), ranks, abs(factor.leading_coefficient())
