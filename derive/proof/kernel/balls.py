"""Numeric facts, by Arb's ball arithmetic: an answer of True or False is certain."""

import math
import operator
from functools import cache, reduce
from typing import Any

import sympy
from flint import arb, fmpq
from sympy import Basic, Expr

from derive.comparisons import COMPARISONS
from derive.proof.kernel.terms import E, Linked, Normal
from numeric.balls import precision

BITS = 256
LINE = arb(0, math.inf)
UNKNOWN = arb.nan()
# An expectation over a normal is enclosed cell by cell on [-REACH, REACH], and by range outside.
REACH, CELLS = 4, 256
FUNCTIONS = {
    **{getattr(sympy, name): getattr(arb, name) for name in ("exp", "log", "erf", "erfinv", "atan", "floor")},
    **{getattr(sympy, name): getattr(arb, name) for name in ("sin", "cos", "tan", "cot")},
    sympy.Abs: abs,
    sympy.sign: arb.sgn,
}
FOLDS = {sympy.Add: operator.add, sympy.Mul: operator.mul, sympy.Min: arb.min, sympy.Max: arb.max}


class Point:
    """Evaluates plain formulas where the symbols have these values. Any other symbol is any real."""

    def __init__(self, values: dict[Any, Any] | None = None) -> None:
        self.given = values or {}
        self.balls: dict[Basic, arb] = {}

    def holds(self, formula: Basic) -> bool | None:
        """Return None where the balls cannot tell."""
        if formula in (sympy.true, sympy.false):
            return bool(formula)
        if isinstance(formula, sympy.Rel):
            left, right = map(self.enclose, formula.args)
            excluded = {-1: left >= right, 0: left != right, 1: left <= right}
            truths = {COMPARISONS[formula.rel_op](sign, 0) for sign in excluded if not excluded[sign]}
            return truths.pop() if len(truths) == 1 else None
        if not isinstance(formula, sympy.logic.boolalg.BooleanFunction):
            return None
        parts = [self.holds(part) for part in formula.args]
        result = formula.func(*(sympy.Dummy() if part is None else part for part in parts))
        return bool(result) if result in (sympy.true, sympy.false) else None

    def enclose(self, node: Expr) -> arb:
        if node not in self.balls:
            with precision(BITS):
                self.balls[node] = self._enclose(node)
        return self.balls[node]

    def _enclose(self, node: Expr) -> arb:
        if node.is_Rational:
            return arb(fmpq(node.p, node.q))
        if node.is_Symbol:
            value = self.given.get(node, LINE)
            return value if isinstance(value, arb) else Point().enclose(value)
        if node in (sympy.pi, sympy.E):
            return arb.pi() if node is sympy.pi else arb.const_e()
        if isinstance(node, sympy.CRootOf):
            return self.enclose(node.eval_rational(sympy.Rational(1, 2**80))) + arb(0, 2.0**-79)
        if node.func in FOLDS:
            return reduce(FOLDS[node.func], map(self.enclose, node.args))
        if node.func in FUNCTIONS:
            return FUNCTIONS[node.func](self.enclose(node.args[0]))
        if node.is_Pow:
            return self.enclose(node.base) ** self.enclose(node.exp)
        if isinstance(node, sympy.Piecewise):
            value, guard = next(piece for piece in node.args if self.holds(piece.cond) is not False)
            return self.enclose(value) if self.holds(guard) else UNKNOWN
        if isinstance(node, Linked):
            formula = node.formula()
            ball = UNKNOWN if formula is None else self.enclose(formula)
            return arb(0.5, 0.5) if node.args[1] == 0 and not ball.is_finite() else ball
        return self._expectation(node.args[0]) if isinstance(node, E) else UNKNOWN

    def _expectation(self, integrand: Expr) -> arb:
        normals = integrand.atoms(Normal)
        if len(normals) != 1:
            return UNKNOWN
        z = normals.pop()
        total = arb(0)
        for cell, chance in _cells():
            total += chance * Point({**self.given, z: cell}).enclose(integrand)
            if not total.is_finite():
                return UNKNOWN
        return total


@cache
def _cells() -> list[tuple[arb, arb]]:
    """Return balls that cover the line, the tails first, and the chance that a normal is counted in each."""
    edges = [arb(fmpq(2 * i - CELLS, CELLS)) * REACH for i in range(CELLS + 1)]
    below = [(-edge / arb(2).sqrt()).erfc() / 2 for edge in edges]
    return [
        (LINE, 2 * below[0]),
        *((edges[i].union(edges[i + 1]), below[i + 1] - below[i]) for i in range(CELLS)),
    ]
