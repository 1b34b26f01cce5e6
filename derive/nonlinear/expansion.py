"""E μ(x, b) for normal b, as Σ Lᵏ μ(x, 0)/k! with L = ½ Σ Ω[i, j] ∂ᵢ ∂ⱼ."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import sympy
from flint import fmpq

from derive.expressions import argument_symbols
from derive.latex import latex
from derive.nonlinear.function import MeanFunction
from derive.nonlinear.inputs import read_covariance, read_effects, read_mean, with_kinks_marked
from derive.nonlinear.origin import Origin
from derive.nonlinear.ring import Polynomial, Ring, add, multiply
from numeric.arguments import whole_number
from numeric.progress import progress

MAX_ORDER = 100
# A browser cannot typeset a longer formula.
MOST_TERMS_DISPLAYED = 500


class MeanSeries:
    """The series of a population mean through Ω**order. `symbols` are those of the mean and covariance."""

    def __init__(
        self, ring: Ring, terms: list[Polynomial], symbols: set[sympy.Symbol], omega: sympy.Matrix
    ) -> None:
        self._ring = ring
        self._terms = terms
        self._omega = omega
        self.order = len(terms) - 1
        self.symbols = argument_symbols(None, symbols)

    def __repr__(self) -> str:
        return f"<MeanSeries of order {self.order} in {', '.join(map(str, self.symbols)) or 'no symbols'}>"

    def _repr_latex_(self) -> str | None:
        return f"$${latex(self.expr)}$$" if sum(map(len, self._terms)) <= MOST_TERMS_DISPLAYED else None

    def term(self, k: int) -> sympy.Expr:
        """Return the terms of degree k in the covariance. Term 0 is the plug-in value μ(x, 0)."""
        return self._ring.expression(self._terms[whole_number("k", k, 0, self.order)])

    @cached_property
    def expr(self) -> sympy.Expr:
        """The truncated series, exact: a float in the input stands for its shortest decimal."""
        return sympy.Add(*map(self.term, range(self.order + 1)))

    def lambdify(self, arguments: Iterable[sympy.Symbol] | None = None) -> MeanFunction:
        """Return the series as a NumPy function, good to 12 digits however its terms cancel.

        The arguments are `symbols` unless listed. They go in order or by name, and broadcast.
        """
        symbols = argument_symbols(arguments, set(self.symbols))
        return MeanFunction(self._ring, add(self._terms), symbols, self._omega)


def expand_mean(expr: Any, effects: Any, cov: Any, order: int = 1) -> MeanSeries:
    """Expand E μ(x, b) through Ω**order, for a mean function `expr` and `effects` b ~ N(0, Ω = `cov`).

    Order 1 is μ + ½ Σ Ω[i, j] ∂²μ/∂bᵢ∂bⱼ at b = 0. The covariance holds numbers, symbols or both.

    >>> x, b, w = sympy.symbols("x b w")
    >>> series = expand_mean(sympy.exp(x + b), effects=[b], cov=[[w]], order=2)
    >>> series.expr
    w**2*exp(x)/8 + w*exp(x)/2 + exp(x)
    >>> series.lambdify()(x=[0, 1], w=0.2).round(4)
    array([1.105 , 3.0037])
    """
    order = whole_number("order", order, 0, MAX_ORDER)
    mean = read_mean(expr)
    effects = read_effects(effects, mean)
    omega = read_covariance(cov, effects)
    symbols = (mean.free_symbols | omega.free_symbols).difference(effects)
    varying = [effect for i, effect in enumerate(effects) if omega[i, i] != 0]

    ring = Ring()
    origin = Origin(ring, effects)
    current = ring.polynomial(with_kinks_marked(mean, varying) if order else mean)
    # L takes each pair of effects once, so a variance counts half.
    weights = {
        (i, j): ring.polynomial(omega[i, j] / (2 if i == j else 1))
        for i in range(len(effects))
        for j in range(i + 1)
        if omega[i, j] != 0
    }
    terms = [origin.value(current)]
    for k in progress(range(1, order + 1), "orders"):
        slopes = {i: ring.derivative(current, effects[i]) for i in {i for i, _ in weights}}
        current = add(
            multiply(ring.derivative(slopes[i], effects[j]), weight) for (i, j), weight in weights.items()
        )
        current = multiply(current, {0: fmpq(1, k)})
        terms.append(origin.value(current))
    return MeanSeries(ring, terms, symbols, omega)
