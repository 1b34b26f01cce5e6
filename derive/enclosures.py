"""The value of a SymPy expression in Arb's ball arithmetic, at the current precision."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import sympy
from flint import acb, arb, fmpq

_CONSTANTS = {sympy.pi: arb.pi, sympy.E: arb.const_e}
_FUNCTIONS: dict[type, Callable[..., Any]] = {
    sympy.Add: lambda *terms: reduce(operator.add, terms),
    sympy.Mul: lambda *factors: reduce(operator.mul, factors),
    sympy.Pow: operator.pow,
    sympy.polygamma: np.frompyfunc(lambda n, x: acb(x).polygamma(n).real, 2, 1),
} | {
    getattr(sympy, name): np.frompyfunc(getattr(arb, name), 1, 1)
    for name in ("exp", "log", "erf", "erfc", "atan", "sinh", "cosh", "tanh", "asinh")
}


def outside_arb(expression: sympy.Expr) -> sympy.Basic | None:
    """Return a part that `enclose` cannot compute, or None."""
    for node in sympy.preorder_traversal(expression):
        if not (node.is_Symbol or node.is_Rational or node in _CONSTANTS or type(node) in _FUNCTIONS):
            return node
    return None


def enclose(node: sympy.Expr, known: dict[sympy.Expr, Any]) -> Any:
    """Return a ball, or an array of them. `known` holds those of the symbols, and gains the rest."""
    if node.is_Rational:
        return arb(fmpq(node.p, node.q))
    if node in _CONSTANTS:
        return _CONSTANTS[node]()
    if node not in known:
        known[node] = _FUNCTIONS[type(node)](*(enclose(part, known) for part in node.args))
    return known[node]
