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
    def extent(self) -> str:
        return f"{super().extent} {self.toward.approach}"
