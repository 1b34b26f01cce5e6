"""A truncated series of m, g or the slope, and the function that derives it."""

import numbers
from collections.abc import Callable
from functools import cached_property
from typing import Any

import sympy

from derive.laws import LawLike, resolve_law
from derive.links import LinkLike, resolve_link
from derive.series.engine import MAX_ORDER
from derive.series.factored import SymPyNotation, Writer
from derive.series.terms import Terms
from derive.symbols import p, v
from numeric.errors import InputError
from numeric.quantities import resolve_quantity


def whole_number(name: str, value: Any, largest: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not 0 <= value <= largest:
        shown = "a huge number" if isinstance(value, int) and abs(value) > 10**40 else f"{value!r:.60}"
        raise InputError(f"{name} must be a whole number from 0 to {largest}, got {shown}.")
    return int(value)


def expand(quantity: str, order: int, *, link: LinkLike = "logit", law: LawLike = "normal") -> "Series":
    """Derive the series of "m", "g" or "slope" through v^order, with exact coefficients.

    m = E f(eta + b), g = f^-1(m), and the slope is dg/d(eta); b has mean 0 and variance v.

    >>> expand("g", 2).coefficient(2)
    -p*(1 - 2*p)*(1 - p)
    """
    order = whole_number("The order", order, MAX_ORDER)
    return Series(Terms(resolve_quantity(quantity), order, resolve_link(link), resolve_law(law)))


class Series:
    """A series through v^order, made by `derive.expand`. Coefficients are converted to SymPy on demand."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.quantity, self.order, self.link, self.law = terms.quantity, terms.order, terms.link, terms.law
        self._powers = terms.expansion.powers

    def coefficient(self, k: int) -> sympy.Expr:
        """Return the exact factor of v^k: in p under logit, and otherwise in eta."""
        return self.sigma_coefficient(2 * whole_number("The power of v", k, self.order))

    def sigma_coefficient(self, j: int) -> sympy.Expr:
        """Return the exact factor of sigma^j. Odd powers occur only under a skewed law.

        >>> expand("g", 2, link="log", law="symbolic").sigma_coefficient(3)
        mu_3/6
        """
        j = whole_number("The power of sigma", j, 2 * self.order)
        if j == 0:
            return self.terms.ring.link.mean if self.quantity == "m" else self.terms.start
        return self._write(self._in_p, j, self.terms.ring.link.density)

    @cached_property
    def expr(self) -> sympy.Expr:
        """The truncated series, in eta and v alone.

        >>> expand("g", 2, link="probit").expr
        3*eta*v**2/8 - eta*v/2 + eta
        """
        writer = Writer(self.terms.ring, SymPyNotation(), self.terms.values)
        density = self.terms.ring.link.density.xreplace({p: self.link.inverse})
        parts = (self._write(writer, j, density, v ** sympy.Rational(j, 2)) for j in self._powers)
        return sympy.Add(self.terms.start, *parts)

    @cached_property
    def _in_p(self) -> Writer:
        return Writer(self.terms.ring, SymPyNotation(), self.terms.values_in_p)

    def _write(self, writer: Writer, j: int, density: sympy.Expr, *others: sympy.Expr) -> sympy.Expr:
        if j not in self._powers or not (term := self.terms.term(j)).numerator:
            return sympy.S.Zero
        factor = density if self.quantity == "m" else sympy.S.One
        return writer.quotient(term.numerator, term.weight, self.law.unit**j, factor, *others)

    def lambdify(self, modules: str = "numpy") -> Callable[..., Any]:
        """Return function(eta, *, sd=, var=), for "numpy" (float64, broadcasting) or "mpmath".

        >>> expand("g", 10).lambdify()([-800, 0, 800], var=0.1)
        array([-799.95,    0.  ,  799.95])
        """
        from derive.series.functions import mpmath_function, numpy_function

        if modules not in ("numpy", "mpmath"):
            raise InputError(f"lambdify takes 'numpy' or 'mpmath', got {modules!r:.60}.")
        return numpy_function(self.terms) if modules == "numpy" else mpmath_function(self.terms)
