"""From SymPy's expressions to terms, node for node, and back."""

from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from typing import Any

import sympy
from sympy import Expr, S

from derive.algebra.evaluation import Algebra
from derive.algebra.functions import DEFINITIONS
from derive.algebra.terms import PI, Term, Unsupported, call, number, symbol

_SAME_NAME = "exp log sin cos tan asin acos atan sinh cosh tanh coth sech csch asinh acosh atanh"
_SAME_NAME += " erf erfc erfinv sign floor gamma zeta polygamma"
_IN_SYMPY = {name: getattr(sympy, name) for name in _SAME_NAME.split()}
_IN_SYMPY |= {"abs": sympy.Abs, "max": sympy.Max, "min": sympy.Min}
HEADS = {kind: name for name, kind in _IN_SYMPY.items()} | {sympy.Add: "+", sympy.Mul: "*", sympy.Pow: "^"}
_CONSTANTS = {S.Pi: PI, S.Exp1: call("exp", 1), S.EulerGamma: -call("polygamma", 0, 1)}


def by_name(node: Any, convert: Callable[[Any], Term]) -> Term:
    """Take a symbol, or a function of ours that SymPy lacks, by its name alone."""
    if node.is_Symbol:
        return symbol(node.name)
    if (name := type(node).__name__) in (*DEFINITIONS, "Phi", "probit"):
        return call(name, *map(convert, node.args))
    raise Unsupported(str(node) if node.is_Atom else name)


def from_sympy(expression: Any, other: Callable[[Any, Callable[[Any], Term]], Term] = by_name) -> Term:
    """Copy an expression without evaluating it. `other` takes each symbol, float and unknown node.

    >>> from_sympy(sympy.log(1 + sympy.Symbol("x")) / 2)
    (1/2 * log((1 + x)))
    """
    done: dict[int, tuple[Any, Term]] = {}

    def convert(node: Any) -> Term:
        # By identity, since SymPy's equality takes some different things to be the same.
        if id(node) not in done:
            done[id(node)] = node, copy(node)
        return done[id(node)][1]

    def copy(node: Any) -> Term:
        if getattr(node, "is_Rational", False):
            return number(Fraction(int(node.p), int(node.q)))
        if getattr(node, "is_NumberSymbol", False) and node in _CONSTANTS:
            return _CONSTANTS[node]
        if (head := HEADS.get(type(node))) is None:
            return other(node, convert)
        args = list(map(convert, node.args))
        if head == "log" and len(args) == 2:
            return call("log", args[0]) / call("log", args[1])
        return reduce(lambda x, y: call(head, x, y), args) if head in ("max", "min") else call(head, *args)

    return convert(expression)


class InSymPy(Algebra):
    """Gives a term its meaning in SymPy, which then evaluates it: for showing, never for deciding."""

    root = staticmethod(lambda x, exponent: x ** sympy.Rational(exponent))
    number = staticmethod(sympy.Rational)
    power = staticmethod(sympy.Pow)

    def node(self, term: Term) -> Expr:
        return sympy.Symbol(term.value, real=True) if term in term.free else super().node(term)

    def apply(self, name: str, *values: Any) -> Expr:
        if name in _IN_SYMPY:
            return _IN_SYMPY[name](*values)
        if name in DEFINITIONS or hasattr(self, name):
            return super().apply(name, *values)
        return sympy.Function(name)(*values)

    def pi(self) -> Expr:
        return S.Pi

    def Phi(self, x: Expr) -> Expr:
        return sympy.erfc(-x / sympy.sqrt(2)) / 2

    def probit(self, x: Expr) -> Expr:
        return sympy.sqrt(2) * sympy.erfinv(2 * x - 1)
