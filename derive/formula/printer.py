"""Prints a tree as it was written, with every product and bracket explicit, or hands it to SymPy."""

from decimal import Context
from typing import Any

import sympy
from sympy import Expr, S

from derive.formula.tree import Algebra
from derive.symbols import eta, v

SUM, PRODUCT, POWER, ATOM = range(4)
_IN_SYMPY = {"exp", "log", "sin", "cos", "tan", "atan", "sinh", "cosh", "tanh", "erf", "erfc", "sign"}
_IN_SYMPY |= {"gamma", "zeta", "polygamma"}
_SHOWN = {"slope": "g'", "dm": "m'", "link": "f^-1"}


def show(tree: Expr) -> str:
    """Return text that reads back as the same formula."""
    return _show(tree, SUM)


def _show(tree: Expr, context: int) -> str:
    binding = ATOM
    if tree.is_Rational:
        text = _number(tree)
        binding = SUM if tree < 0 else PRODUCT if "/" in text else ATOM
    elif tree.is_Add:
        text, binding = _show(tree.args[0], SUM), SUM
        for term in tree.args[1:]:
            flipped = opposite(term)
            text += f" + {_show(term, PRODUCT)}" if flipped is None else f" - {_show(flipped, PRODUCT)}"
    elif (flipped := opposite(tree)) is not None:
        text, binding = f"-{_show(flipped, PRODUCT)}", SUM
    elif tree.is_Mul or _is_reciprocal(tree):
        text, binding = "", PRODUCT
        for factor in tree.args if tree.is_Mul else [tree]:
            if _is_reciprocal(factor):
                text = f"{text or 1}/{_show(factor.base, POWER)}"
            elif text:
                text += f"*{_show(factor, POWER)}"
            else:
                text = _show(factor, SUM if context == SUM and factor.is_Mul else PRODUCT)
    elif tree.is_Pow:
        text, binding = f"{_show(tree.base, ATOM)}**{_show(tree.exp, ATOM)}", POWER
    elif tree.is_Function:
        name, arguments = tree.func.__name__, tree.args
        if name == "f":
            arguments, order = arguments[:1], int(arguments[1])
            name += "'" * order if order < 4 else f"^({order})"
        text = f"{_SHOWN.get(name, name)}({', '.join(map(show, arguments))})"
    else:
        text = "exp(1)" if tree is S.Exp1 else str(tree)
    return f"({text})" if binding < context else text


def _is_reciprocal(tree: Expr) -> bool:
    return bool(tree.is_Pow and tree.exp is S.NegativeOne)


def opposite(tree: Expr) -> Expr | None:
    """Return x if the tree is -x."""
    if tree.is_Rational and tree < 0:
        return -tree
    if tree.is_Mul and len(tree.args) == 2 and tree.args[0] is S.NegativeOne:
        return tree.args[1]
    return None


def _number(number: Expr) -> str:
    """Show a number as a decimal where that is exact."""
    length = number.q.bit_length()
    if number.q == 1 or 10**length % number.q:
        return str(number)
    return format(Context(prec=length + number.p.bit_length()).divide(number.p, number.q), "g")


class _Symbols(Algebra):
    """Gives a tree its meaning in SymPy, which then evaluates it."""

    number = staticmethod(S)
    root = staticmethod(sympy.Pow)
    abs = staticmethod(sympy.Abs)

    def pi(self) -> Expr:
        return S.Pi

    def Phi(self, x: Expr) -> Expr:
        return sympy.erfc(-x / sympy.sqrt(2)) / 2

    def probit(self, x: Expr) -> Expr:
        return sympy.sqrt(2) * sympy.erfinv(2 * x - 1)

    def marginal(self, quantity: str, x: Expr) -> Expr:
        return sympy.Function(quantity)(x)

    def __getattr__(self, name: str) -> Any:
        if name not in _IN_SYMPY:
            raise AttributeError(name)
        return getattr(sympy, name)


def to_sympy(tree: Expr, model: Any) -> Expr:
    return _Symbols(model, eta, sympy.sqrt(v))(tree)
