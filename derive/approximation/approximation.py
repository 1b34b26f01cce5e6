"""An approximation with its bound, and the function that derives it."""

import math
from collections.abc import Callable
from decimal import ROUND_CEILING, Context, Decimal
from functools import cached_property
from typing import Any

import numpy as np
import sympy
from numpy.typing import ArrayLike

from derive import export
from derive.approximation import printing
from derive.approximation.offer import construction
from derive.floating.arrays import compiled
from derive.model import Model
from derive.model.laws import LawLike
from derive.model.links import LinkLike
from derive.quantity.definition import resolve_quantity
from derive.quantity.names import NAMED
from numeric.arrays import FloatArray
from numeric.broadcasting import broadcast_call
from numeric.errors import InputError
from numeric.exact import exact
from numeric.spread import chosen_spread, float_spread

DEFAULT_TOLERANCE, LEAST_TOLERANCE = 1e-9, 1e-50
# What floating point was measured to add to the bound, under logit with a normal law.
ROUNDING = 3e-13


def approximate(
    quantity: str, tolerance: float = DEFAULT_TOLERANCE, *, link: LinkLike = "logit", law: LawLike = "normal"
) -> "Approximation":
    """Derive a closed form for "m", "complement", "g" or "slope" that is within `tolerance` everywhere.

    The error is absolute for g, and otherwise relative. It is proved for every eta and sigma.

    >>> g = approximate("g", tolerance=1e-6)
    >>> print(g.terms, f"{g.error_bound:.2e} {g.lambdify()(1, sd=3):.5f}")
    9 5.15e-07 0.46098
    """
    return Approximation(quantity, tolerance, link, law)


class Approximation:
    """A closed form, made by `derive.approximate`, with its proved `error_bound` and its number of `terms`.

    The bound is rounded up. An exact form has 0 of both.
    """

    def __init__(self, quantity: str, tolerance: float, link: LinkLike, law: LawLike) -> None:
        self._arguments = quantity, tolerance, link, law
        if not LEAST_TOLERANCE <= exact("The tolerance", tolerance) <= 1:
            raise InputError(f"The tolerance must be from {LEAST_TOLERANCE} to 1, got {tolerance!s:.40}.")
        self.quantity, self.tolerance = resolve_quantity(quantity).label, float(exact("", tolerance))
        self.model = Model(link, law)
        self._form = construction(self.quantity, self.model)(self.tolerance)
        self.error_bound, self.terms = self._form.bound, self._form.terms
        self.is_relative = self.quantity != "g"

    @cached_property
    def expr(self) -> sympy.Expr:
        """The formula in eta and v alone, with exact coefficients. Where it divides by v, 0 is a limit.

        >>> approximate("g", link="probit").expr
        eta/sqrt(v + 1)
        """
        return self._form.in_sympy()

    def text(self) -> str:
        """Return the formula as plain text, which `derive.check` reads."""
        return printing.text(NAMED[self.quantity].shown, self._form)

    def latex(self) -> str:
        """Return the formula as a LaTeX `aligned` environment."""
        return printing.in_latex(
            "1 - m" if self.quantity == "complement" else NAMED[self.quantity].shown, self._form
        )

    def lambdify(self) -> Callable[..., Any]:
        """Return function(eta, *, sd=, var=) in float64. The arguments broadcast.

        >>> print(f"{approximate('g').lambdify()(-5000, sd=10):.6f}")
        -4950.000000
        """
        return self._evaluate

    def code(self, language: str, name: str = "approximation") -> str:
        """Return the source of a function name(eta, v) in "python", "r", "c" or "js"."""
        code = export.function(self._form.program, language, name)
        header = f"{name}(eta, v): {NAMED[self.quantity].meaning}. {self._setting} v is the VARIANCE of b."
        rounding = f"Rounding adds {ROUNDING:g}{'' if self.is_relative else ', and the last digit of g'}."
        sentences = [header, self._promise, *[rounding] * bool(self.terms and self.model.is_normal)]
        return export.comment([" ".join(sentences)], language) + code

    def printed(self, form: str = "text", name: str | None = None) -> str:
        """Return what `derive approximate --format FORM` prints: code, or the formula above its bound."""
        if form.lower() not in ("text", "latex"):
            return self.code(form, "approximation" if name is None else name).rstrip()
        if name is not None:
            raise InputError("--name names an exported function, so it needs a language as --format.")
        mark, formula = ("#", self.text()) if form.lower() == "text" else ("%", self.latex())
        notes = [self._setting, self._promise, *self._form.notes]
        notes += ["At sigma = 0, take the limit."] * (bool(self.terms) or self.model.law.name == "uniform")
        return "\n".join([formula, "", *(f"{mark} {note}" for note in notes)])

    @property
    def _setting(self) -> str:
        setting = f"Link: {self.model.link.label}. Law of b: {self.model.given.label}"
        _, mean, variance = self.model.given.centring()
        if variance is None:
            return f"{setting}."
        return f"{setting}, centred and scaled to variance v; as given, mean {mean} and variance {variance}."

    @property
    def _promise(self) -> str:
        if not self.terms:
            return f"The formula is exact{' where the mean is finite' * (self.model.link.name == 'log')}."
        shown = Context(prec=3, rounding=ROUND_CEILING).plus(Decimal(self.error_bound))
        error = "relative error" if self.is_relative else "absolute error"
        error += " of m and of 1 - m" * (self.quantity in ("m", "complement"))
        return f"The {error} is proved to be at most {shown:.2e} for every eta and sigma."

    @cached_property
    def _compiled(self) -> Callable[[FloatArray, Any], FloatArray]:
        return compiled(self._form.program)

    def _evaluate(self, eta: ArrayLike, *, sd: ArrayLike | None = None, var: ArrayLike | None = None) -> Any:
        shift, (_, mean, variance) = 0.0, self.model.given.centring()
        if sd is None and var is None and variance is not None:
            shift, var = float(mean), float(variance)
        name, given = chosen_spread(sd, var)
        spreads = float_spread(sd, var)[1]
        largest = float(np.max(spreads, initial=0, where=np.isfinite(spreads)))
        self.model.require_mean(largest if name == "sd" else math.sqrt(largest))

        @np.errstate(all="ignore")
        def flat(x: FloatArray, spread: FloatArray) -> FloatArray:
            values = self._compiled(x + shift, spread**2 if name == "sd" else spread)
            return np.where(np.isnan(x) | np.isnan(spread), np.nan, values)

        return broadcast_call(flat, {"eta": eta, name: given})

    def __reduce__(self) -> tuple[Any, ...]:
        return Approximation, self._arguments

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<Approximation of {self.quantity}. {self._setting} {self._promise}>"

    def _repr_latex_(self) -> str:
        return f"$${self.latex()}$$"

    def _sympy_(self) -> sympy.Expr:
        return self.expr
