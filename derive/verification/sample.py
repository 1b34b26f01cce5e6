"""The published coefficients of the three series, as numbers at one eta."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from typing import Any

import sympy
from flint import arb

from derive.floating.precise import in_context, new_context
from derive.series.series import Series
from derive.symbols import eta, p, v
from numeric import balls
from numeric.progress import progress

# No symmetry makes a coefficient vanish at these.
ETAS = (Fraction(-13, 10), Fraction(7, 10))
Real = Any  # an mpmath number


class Sample:
    """The coefficients of `series` at eta = x, and their derivatives there, for a check through `order`."""

    def __init__(self, x: Fraction, series: Sequence[Series], order: int) -> None:
        self.x, self.order, self._series = x, order, series
        self.link, self.law = series[0].link, series[0].law
        self.digits = 50 + 4 * order
        # A second difference loses as many digits as it gives, and the polynomials cancel a few more.
        self.mp = new_context(4 * (2 * self.digits + 4 * order + 200))
        self._unit = self.mp.mpf(10) ** -self.digits
        self._step = self.mp.ldexp(1, -2 * (self.digits + 20))
        self._special = cache(lambda node, x: arb(self.mp.convert(in_context((eta,), node)(self.mp, x))))
        self.evaluate = self.evaluator(self.mp.convert(x))

    def evaluator(self, x: Real, variance: Real = None) -> Callable[[sympy.Expr], Real]:
        """Return a function that evaluates expressions at a point, without compiling them."""

        @cache
        def value(node: sympy.Expr) -> arb:
            if node.is_Rational:
                return arb(node.p) / node.q
            if node.is_Symbol:
                return value(self.link.inverse) if node == p else arb({eta: x, v: variance}[node])
            if node.is_Add or node.is_Mul:
                return (sum if node.is_Add else math.prod)(map(value, node.args))
            if node.is_Pow:
                return value(node.base) ** value(node.exp)
            special = node.xreplace({p: self.link.inverse})
            return self._special(special, x if special.has(eta) else 0)

        def evaluate(expression: sympy.Expr) -> Real:
            # Arb only for its speed: mpmath multiplies thousands of digits in Python's own integers.
            with balls.precision(self.mp.prec):
                return self.mp.mpf(value(expression).mid())

        return evaluate

    def values(self, quantity: str) -> list[Real]:
        """Return the factor of each power of sigma, one order past `order` where the law allows."""
        return [middle for _, middle, _ in self._rows[quantity]]

    def derivative(self, quantity: str, j: int, times: int = 1) -> Real:
        below, middle, above = self._rows[quantity][j]
        if times == 1:
            return (above - below) / (2 * self._step)
        return (above - 2 * middle + below) / self._step**2

    def cancel(self, terms: Sequence[Real]) -> bool:
        """Say whether the terms add up to 0, to the working digits."""
        total = abs(self.mp.fsum(terms))
        return not total or total <= self._unit * (self.mp.fsum(terms, absolute=True) + self._unit)

    @cached_property
    def _rows(self) -> dict[str, list[tuple[Real, ...]]]:
        return {series.quantity: self._around(series) for series in self._series}

    def _around(self, series: Series) -> list[tuple[Real, ...]]:
        """Return each coefficient just below x, at x, and just above."""
        three = [self.evaluator(self.mp.convert(self.x) + step * self._step) for step in (-1, 0, 1)]
        powers = progress(range(2 * series.order + 1), f"Coefficients of {series.quantity}")
        return [tuple(evaluate(_published(series, j)) for evaluate in three) for j in powers]


# Writing a coefficient as a SymPy expression takes longer than evaluating it, so the samples share them.
@lru_cache(maxsize=2048)
def _published(series: Series, j: int) -> sympy.Expr:
    return series.sigma_coefficient(j) if j % 2 else series.coefficient(j // 2)
