"""A coefficient as a product of factors, built once for SymPy and for each printed notation."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cmp_to_key, reduce
from typing import Any, Protocol

import sympy
from flint import fmpq, fmpq_mpoly, fmpz

from derive.series.engine.ring import Ring, indeterminates, to_sympy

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
        # Its comparisons are slow, and few are needed once the terms are nearly in order.
        ordered = sorted(terms, key=_nearly_canonical)
        ordered.sort(key=lambda term: (not term.is_Rational, _CANONICAL(term)))
        return sympy.Add._from_args(tuple(ordered), is_commutative=True)


def _nearly_canonical(term: sympy.Expr) -> tuple[int, bool, int]:
    number = term.args[0] if term.is_Mul and term.args[0].is_Rational else sympy.S.One
    return len(term.args), not number.is_Integer, number.p


class Writer:
    """Writes ring elements in a notation, with `variables` standing for the ring's own."""

    def __init__(self, ring: Ring, notation: Notation, variables: Sequence[sympy.Expr]) -> None:
        self._ring, self._notation = ring, notation
        self._variables = [notation.atom(variable) for variable in variables]
        self._symbols = dict(zip(variables, ring.symbols, strict=True))
        self._powers: dict[tuple[int, int], Any] = {}
        own = (ring.denominator, ring.ratio, *ring.rates)
        self._usual_factors = [factor for element in own if element for factor, _ in element.factor()[1]]

    def quotient(self, numerator: fmpq_mpoly, weight: int, *others: sympy.Expr) -> Any:
        """Write numerator / Q^weight times the `others`. The numerator must not be 0."""
        powers, rest = [(numerator, 1), (self._ring.denominator, -weight)], []
        for part in (part for other in others for part in sympy.Mul.make_args(other)):
            base, exponent = part.xreplace(self._symbols).as_base_exp()
            if exponent.is_Integer and set(indeterminates(base)) <= set(self._ring.symbols):
                powers.append((self._ring.convert(base), int(exponent)))
            else:
                rest.append(part)
        number, factors = self._factor_product(powers, FULLY_FACTORED_DEGREE)
        above = [self._power(factor, power) for factor, power in factors if power > 0]
        below = [self._power(factor, -power) for factor, power in factors if power < 0]
        for part in rest:
            side, part = (below, 1 / part) if part.is_Pow and part.exp.is_negative else (above, part)
            side.insert(0 if part.is_number else len(side), self._notation.atom(part))
        return self._notation.product(number, above, below)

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
        return number, sorted(merged, key=lambda pair: _complexity(pair[0]))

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
        for factor in self._usual_factors:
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
        written = self._monomial(factor.monoms()[0])[0] if len(factor) == 1 else self._polynomial(factor)
        return written if exponent == 1 else self._notation.power(written, exponent)

    def _polynomial(self, element: fmpq_mpoly) -> Any:
        """Write in rising powers; where moments occur, show the factor of each product of moments."""
        moving, constants = self._ring.moving, len(self._variables) - self._ring.moving
        groups: dict[tuple[int, ...], dict[tuple[int, ...], fmpq]] = defaultdict(dict)
        for exponents, number in reversed(list(element.terms())):
            groups[(0,) * moving + exponents[moving:]][exponents[:moving] + (0,) * constants] = number
        terms = []
        for shared, group in sorted(groups.items(), key=lambda item: item[0][::-1]):
            if len(groups) == 1:
                terms += [self._notation.product(c, self._monomial(own), []) for own, c in group.items()]
            else:
                inner = self._ring.context.from_dict(group)
                number, factors = self._factor_product([(inner, 1)], FULLY_FACTORED_INNER_DEGREE)
                above = self._monomial(shared) + [self._power(*pair) for pair in factors]
                terms.append(self._notation.product(number, above, []))
        return self._notation.sum(terms)

    def _monomial(self, exponents: Sequence[int]) -> list[Any]:
        keys = [(index, int(exponent)) for index, exponent in enumerate(exponents) if exponent]
        for index, exponent in set(keys) - self._powers.keys():
            base = self._variables[index]
            self._powers[index, exponent] = base if exponent == 1 else self._notation.power(base, exponent)
        return [self._powers[key] for key in keys]


def _complexity(factor: fmpq_mpoly) -> tuple[Any, ...]:
    return len(factor), factor.total_degree(), abs(factor.leading_coefficient())
