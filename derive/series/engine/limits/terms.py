"""What the series in the other limits have in common."""

import math
from functools import cached_property
from typing import Any

import sympy
from sympy import Expr

from derive.series.engine.terms import Terms
from derive.symbols import eta


class LimitTerms(Terms):
    """`term(power)` is the factor of `unit(power)`. Its generators are functions of v and the `coordinate`.

    In `field`, eta stands for that coordinate.
    """

    # Why this link and law have no such series.
    obstacle: str | None = None
    coordinate: Expr = eta
    # From this sigma on, a term is infinite.
    largest_sd = math.inf

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.quantity, self.order, self.link, self.law, False, self.toward)

    def meaning(self, i: int) -> Expr:
        return self.field.meanings[i]

    @cached_property
    def abbreviations(self) -> dict[Expr, sympy.Symbol]:
        """The names under which parts of the generators are printed."""
        return {}

    @property
    def legend(self) -> list[tuple[sympy.Symbol, Expr]]:
        return [(name, meaning) for meaning, name in self.abbreviations.items()]

    @property
    def divergence(self) -> str:
        claim = "diverges" if self.quantity.name in ("m", "complement") else "may diverge"
        return f"The full series {claim}: a higher order is not always better."

    def exponent(self, i: int) -> Expr | None:
        """Return the logarithm of a generator that is an exponential moment, if the law gives it."""
        return None

    @property
    def extent(self) -> str:
        return f"{super().extent} {self.toward.approach}"
