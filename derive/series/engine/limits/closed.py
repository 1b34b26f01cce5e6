"""A closed form, which stands in where a limit has no series."""

from functools import cached_property
from typing import Any

import sympy
from sympy import Expr

from derive.algebra.conversion import InSymPy
from derive.algebra.terms import Term, call, rewritten, substitute, uses
from derive.algebra.variables import ETA, SIGMA, B
from derive.model import Model
from derive.quantity.integrands import without_cancellation
from derive.quantity.names import written_out
from derive.series.engine import special
from derive.series.engine.field import Field
from derive.series.engine.limits.terms import LimitTerms
from derive.series.engine.ring import Element
from derive.symbols import eta, v


class _Whole(InSymPy):
    def Phi(self, x: Expr) -> Expr:
        return special.Phi(x)

    def phi(self, x: Expr) -> Expr:
        return special.phi(x)


def closed_form(term: Term, model: Model, sigma: Expr | None = None) -> Expr | None:
    """Return a quantity in eta and v, if the model lets it be written with no expectation."""

    def squares(node: Term) -> Term:
        if model.link.name == "log" and node is call("E", call("f", ETA + B, 0) ** 2):
            return substitute(model.closed(written_out(call("m", 2 * ETA))), {SIGMA: 2 * SIGMA})
        return node

    closed = model.concrete(model.closed(rewritten(written_out(term), squares)))
    if uses(closed, ("E", "solve", "probit")):
        return None
    in_sympy = _Whole({ETA: eta, SIGMA: sympy.sqrt(v) if sigma is None else sigma})
    return sympy.powsimp(in_sympy(without_cancellation(closed)), combine="exp")


class ClosedTerms(LimitTerms):
    """One term, which is one generator."""

    last_power, remainder, extent, in_powers_of_v, limit = 0, None, "in closed form", True, 0

    @cached_property
    def form(self) -> Expr | None:
        if self.law.source is None:
            return None
        return closed_form(self.quantity.term, Model(self.link, self.law))

    @cached_property
    def field(self) -> Field:
        return Field()

    def term(self, power: int) -> Element:
        return self.field.zero if power else self.field.generator(self.form)

    @property
    def usual(self) -> list[Any]:
        return []

    @property
    def cautions(self) -> list[str]:
        return [f"This is exact. It stands in for a series {self.toward.approach}.", *self.notes_on_law]
