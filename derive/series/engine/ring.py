"""The differential rings in which the coefficients are computed.

An element is a polynomial N that stands for N / Q^weight, where Q is the ring's one denominator.
Each derivative in eta adds 1 to the weight, and the recurrences only ever add terms of equal
weight, so no fraction is ever formed or reduced.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import sympy
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly

from derive.model.links import Link
from derive.series.engine.variables import link_variables


def to_flint(number: Any) -> fmpq:
    return fmpq(int(number.numerator), int(number.denominator))


def to_sympy(number: fmpq) -> sympy.Rational:
    return sympy.Rational.from_coprime_ints(int(number.p), int(number.q))


class Ring:
    """Polynomials in the variables of a link, and in whatever constants the moments hold.

    The first `moving` variables depend on eta. `values` gives each variable's meaning.
    """

    def __init__(self, link: Link, moments: Sequence[sympy.Expr]) -> None:
        self.link = found = link_variables(link)
        constants: dict[sympy.Expr, sympy.Symbol] = {}
        polynomials = [_as_polynomial(moment, constants) for moment in moments]
        meanings = found.values | {symbol: atom for atom, symbol in constants.items()}
        self.symbols = sorted(
            meanings, key=lambda s: (not found.rates.get(s), len(str(meanings[s])), str(meanings[s]))
        )
        self.values = [meanings[symbol] for symbol in self.symbols]
        self.moving = sum(map(bool, found.rates.values()))
        self.context = fmpq_mpoly_ctx.get(("x", len(self.symbols)), "lex")
        self._generators = dict(zip(self.symbols, self.context.gens(), strict=True))
        self.one = self.context.constant(1)
        self.moments = [self.convert(moment) for moment in polynomials]

        # With the rates' denominator squared in Q, the derivative of Q is a polynomial too.
        rates = [found.rates[symbol] for symbol in self.symbols[: self.moving]]
        below = [self._fraction(rate)[1] ** 2 for rate in rates]
        self.denominator = self._fraction(found.ratio)[1]
        for factor in below:
            self.denominator *= factor / factor.gcd(self.denominator)
        self.rates = [self._times_denominator(rate) for rate in rates]
        self.ratio = self._times_denominator(found.ratio)
        self._denominator_rate = self._flow(self.denominator) / self.denominator

    def convert(self, node: sympy.Expr) -> fmpq_mpoly:
        if node.is_Add:
            return sum(map(self.convert, node.args), 0 * self.one)
        if node.is_Mul:
            return math.prod(map(self.convert, node.args))
        if node.is_Pow:
            return self.convert(node.base) ** int(node.exp)
        return self.one * to_flint(node) if node.is_Rational else self._generators[node]

    def _fraction(self, node: sympy.Expr) -> tuple[fmpq_mpoly, fmpq_mpoly]:
        top, bottom = map(self.convert, sympy.fraction(node))
        return top / bottom.leading_coefficient(), bottom / bottom.leading_coefficient()

    def _times_denominator(self, node: sympy.Expr) -> fmpq_mpoly:
        top, bottom = self._fraction(node)
        return top * (self.denominator / bottom)

    def _flow(self, element: fmpq_mpoly) -> fmpq_mpoly:
        return sum(rate * element.derivative(i) for i, rate in enumerate(self.rates))

    def derivative(self, element: fmpq_mpoly, weight: int) -> fmpq_mpoly:
        return self._flow(element) - weight * self._denominator_rate * element

    def from_univariate(self, polynomial: fmpq_poly) -> fmpq_mpoly:
        whole = self.context.from_dict({(i,): c for i, c in enumerate(polynomial.numer().coeffs())})
        return whole / polynomial.denom()


def indeterminates(node: sympy.Expr) -> Iterator[sympy.Expr]:
    """Yield the parts in which an expression is a polynomial with rational coefficients."""
    if node.is_Add or node.is_Mul or (node.is_Pow and node.exp.is_Integer and node.exp > 0):
        for part in node.args:
            yield from indeterminates(part)
    elif not node.is_Rational:
        yield node


def _as_polynomial(node: sympy.Expr, constants: dict[sympy.Expr, sympy.Symbol]) -> sympy.Expr:
    """Write a moment as a polynomial, entering each part that is not one in `constants`."""
    for part in set(indeterminates(node)) - constants.keys():
        constants[part] = part if part.is_Symbol else sympy.Dummy()
    return node.xreplace({part: name for part, name in constants.items() if part != name})
