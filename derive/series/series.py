"""A truncated series of any quantity, and the function that derives it."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import sympy

from derive.model.laws import LawLike
from derive.model.links import LinkLike
from derive.quantity.limits import SMALL_SPREAD, resolve_limit
from derive.series.engine.limits import in_limit
from derive.series.engine.terms import Terms
from derive.series.printing import equation as printing
from derive.series.printing.factored import SymPyNotation, Writer
from derive.symbols import sigma, v
from numeric.arguments import whole_number
from numeric.errors import InputError

if TYPE_CHECKING:
    from derive.series.errors.pade import Pade


def expand(
    quantity: Any,
    order: int,
    *,
    link: LinkLike = "logit",
    law: LawLike = "normal",
    where: Any = None,
    limit: str | None = None,
) -> "Series":
    """Derive the series of a named quantity, or of a formula in expectations, through v^order, exactly.

    b has mean 0 and variance v. `where` gives a formula's parameters values; the rest stay symbols.
    With `limit` "sd=inf" it is through v^-order at fixed eta/sigma, with "eta=-inf" through exp(order eta),
    and with "eta=inf" through exp(-order eta).

    >>> expand("g", 2).coefficient(2)
    -p*(1 - 2*p)*(1 - p)
    >>> expand("Var(q)", 1).coefficient(1)
    p**2*(1 - p)**2
    >>> expand("m", 3, limit="eta=-inf").coefficient(3)
    exp(9*v/2)
    """
    if (toward := resolve_limit(limit)) is SMALL_SPREAD:
        return Series(Terms.derived(quantity, order, link, law, where))
    return Series(in_limit(quantity, order, link, law, toward, where))


class Series:
    """A series through v^order, made by `derive.expand`. Coefficients are converted to SymPy on demand."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.quantity, self.order = terms.quantity.label, terms.order
        self.link, self.law, self.limit = terms.link, terms.law, terms.toward.name

    def coefficient(self, k: int) -> sympy.Expr:
        """Return the exact factor of v^k: in p under logit, and otherwise in eta.

        In another limit it is the factor of v^-k, exp(k eta) or exp(-k eta), in eta and v.
        """
        toward = self.terms.toward
        k = whole_number("The power" if toward.in_tail else "The power of v", k, 0, self.order)
        return self._write(self._in_p, toward.stride * k, sympy.S.One)

    def sigma_coefficient(self, j: int) -> sympy.Expr:
        """Return the exact factor of sigma^j, or as sigma grows of sigma^-j.

        Odd powers come with a skewed law, or a root.

        >>> expand("g", 2, link="log", law="symbolic").sigma_coefficient(3)
        mu_3/6
        """
        if self.terms.toward.in_tail:
            raise InputError(f"This series is in powers of {self.terms.unit(1)}: use coefficient.")
        j = whole_number("The power of sigma", j, self.terms.first_power, 2 * self.order)
        return self._write(self._in_p, j, sympy.S.One)

    @cached_property
    def expr(self) -> sympy.Expr:
        """The truncated series, in eta and v alone.

        >>> expand("g", 2, link="probit").expr
        3*eta*v**2/8 - eta*v/2 + eta
        """
        units = {j: self.terms.unit(j).xreplace({sigma: sympy.sqrt(v)}) for j in self.terms.terms}
        return sympy.Add(*(self._write(self._in_eta, j, unit) for j, unit in units.items()))

    @cached_property
    def _in_p(self) -> Writer:
        return Writer(self.terms, SymPyNotation(), printing.in_p)

    @cached_property
    def _in_eta(self) -> Writer:
        return Writer(self.terms, SymPyNotation(), type(self.terms).value)

    def _write(self, writer: Writer, j: int, spread: sympy.Expr) -> sympy.Expr:
        if not (term := self.terms.term(j)):
            return sympy.S.Zero
        return writer.quotient(term, spread) if j else sympy.Add(*writer.summands(term))

    def lambdify(self, modules: str = "numpy") -> Callable[..., Any]:
        """Return function(eta, *, sd=, var=), for "numpy" (float64, broadcasting) or "mpmath".

        >>> expand("g", 10).lambdify()([-800, 0, 800], var=0.1)
        array([-799.95,    0.  ,  799.95])
        """
        from derive.series.evaluation.functions import NumpyFunction, mpmath_function

        if modules not in ("numpy", "mpmath"):
            raise InputError(f"lambdify takes 'numpy' or 'mpmath', got {modules!r:.60}.")
        return NumpyFunction(self.terms) if modules == "numpy" else mpmath_function(self.terms)

    def code(self, language: str, name: str = "series") -> str:
        """Return the source of a function name(eta, v) in "python", "r", "c" or "js"."""
        from derive.series.code import source

        return source(self.terms, language, name)

    def text(self) -> str:
        """Return the series as plain text, one factored term a line.

        >>> print(expand("slope", 1).text())
        g' = 1
           - p*(1 - p)*v
           + O(v^2)
        where p = 1/(1 + exp(-eta))
        """
        return printing.equation(self.terms, printing.Text())

    def latex(self) -> str:
        """Return the series as a LaTeX `aligned` environment."""
        return printing.equation(self.terms, printing.Latex())

    def max_error(self, *, sd: Any = None, var: Any = None, eta: tuple[float, float] = (-10, 10)) -> float:
        """Return the largest absolute error against quadrature, measured on a grid over the range `eta`.

        >>> print(f"{expand('g', 1).max_error(var=0.1):.1e}")
        9.4e-04
        """
        from derive.series.errors.measured import Gauge

        return Gauge(self.terms, eta).error_at(sd, var)

    def usable_sd(self, tolerance: float, *, eta: tuple[float, float] = (-10, 10)) -> float:
        """Return the largest sigma, to three digits, up to which `max_error` stays below `tolerance`.

        For a series in 1/sigma, it is the smallest sigma from which it does.

        >>> expand("g", 4).usable_sd(1e-3)
        0.756
        """
        from derive.series.errors.measured import Gauge

        return Gauge(self.terms, eta).usable_sd(tolerance)

    def usable_eta(self, tolerance: float, *, sd: Any = None, var: Any = None) -> float:
        """Return how far in from its tail, to 0.1, a series' measured error stays below `tolerance`.

        >>> expand("g", 3, limit="eta=-inf").usable_eta(1e-6, sd=1)
        -6.4
        """
        from derive.series.errors.measured import Gauge

        return Gauge(self.terms).usable_eta(tolerance, sd, var)

    def _in_v(self, method: str) -> Terms:
        if self.terms.toward is not SMALL_SPREAD:
            raise InputError(
                f"{method} is for a series in small v. Use max_error, or derive.check for a bound."
            )
        return self.terms

    def remainder_bound(self, *, sd: Any = None, var: Any = None) -> float:
        """Return a rigorous bound on |m - this series|, valid at every eta.

        For the normal law and order n it is (v/2)^(n+1) / (n+1)! * sup |f^(2n+2)|.

        >>> print(f"{expand('m', 1).remainder_bound(var=0.1):.4e}")
        1.5960e-04
        """
        from derive.series.errors.bounds import remainder_bound

        return remainder_bound(self._in_v("remainder_bound"), sd, var)

    def enclosure(self, eta: Any, *, sd: Any = None, var: Any = None) -> tuple[float, float]:
        """Return (low, high), rigorously holding the true m or g, from the series of m and its bound.

        >>> print("{:.6f} {:.6f}".format(*expand("g", 4).enclosure(0.5, var=0.25)))
        0.472498 0.472545
        """
        from derive.series.errors.bounds import enclosure

        return enclosure(self._in_v("enclosure"), eta, sd, var)

    def pade(
        self, eta: Any, *, sd: Any = None, var: Any = None, degrees: tuple[int, int] | None = None
    ) -> "Pade":
        """Resum the series at one point as a ratio of polynomials, and measure its error there.

        `degrees` are those of the numerator and the denominator; by default they share the order.

        >>> print(f"{expand('g', 40).pade(0.5, var=4).error:.0e}")
        2e-08
        """
        from derive.series.errors.pade import pade

        return pade(self._in_v("pade"), eta, sd, var, degrees)

    def __reduce__(self) -> tuple[Any, ...]:
        return Series, (self.terms,)

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<Series of {self.terms.description}>"

    def _repr_latex_(self) -> str:
        return f"$${printing.equation(self.terms, printing.Latex(), printing.LONGEST_DISPLAYED)}$$"

    def _sympy_(self) -> sympy.Expr:
        return self.expr
