"""Evaluating a formula, as it was written, under a link and a law."""

from typing import Any

import sympy
from flint import arb

from derive import symbols
from derive.algebra.balls import Balls
from derive.algebra.conversion import InSymPy
from derive.algebra.evaluation import Algebra
from derive.algebra.functions import X
from derive.algebra.terms import Term, Unsupported
from derive.algebra.variables import ETA, SIGMA, P, Q, V
from derive.model import Model
from derive.quantity.names import NAMED, written_out

AVERAGES = frozenset({"E", "Var", "Cov", *NAMED})


def outer_nodes(term: Term) -> list[Term]:
    """Return the distinct subterms, except those that stand under an expectation."""
    found, seen = [term], {term}
    for node in found:
        if node.head in NAMED or node.head not in AVERAGES:
            new = [child for child in dict.fromkeys(node.args) if child not in seen]
            found += new
            seen.update(new)
    return found


class InModel(Algebra):
    """Knows f, its inverse and the abbreviations. A subclass gives each of the AVERAGES a value."""

    model: Model

    def node(self, term: Term) -> Any:
        if term in (V, P, Q):
            return self(written_out(term))
        if term.head in AVERAGES:
            return self.average(term)
        if term.head == "f":
            return self.at({X: self(term.args[0])})(self.model.link.f(X, int(term.args[1].value)))
        if term.head == "link" and (forward := self.model.link.undone(X)):
            return self.at({X: self(term.args[0])})(forward)
        return super().node(term)

    def average(self, term: Term) -> Any:
        raise Unsupported(term.head)


class ModelBalls(InModel, Balls):
    def __init__(self, model: Model, eta: Any = None, sigma: Any = None) -> None:
        super().__init__({x: value for x, value in ((ETA, eta), (SIGMA, sigma)) if value is not None})
        self.model = model

    @staticmethod
    def vanishes(x: arb) -> bool:
        return bool(x.contains(0))


class ModelInSymPy(InModel, InSymPy):
    def __init__(self, model: Model) -> None:
        super().__init__({ETA: symbols.eta, SIGMA: sympy.sqrt(symbols.v)})
        self.model = model

    def average(self, term: Term) -> sympy.Expr:
        return sympy.Function(term.head)(*map(self, term.args))
