"""Builds SymPy expressions and formulas without letting SymPy work anything out but exact arithmetic."""

from collections.abc import Callable, Mapping
from functools import partial, reduce
from typing import Any

import sympy
from sympy import Add, Basic, Expr, Mul, Pow, S
from sympy.core.sympify import converter
from sympy.functions.elementary.piecewise import ExprCondPair

from derive.proof.language import E, Equivalent, Linked, joined

LONGEST_FOLDED = 100_000  # bits
_FUNCTIONS = "exp log sin cos tan atan sinh cosh tanh coth sech csch asinh atanh erf erfc erfinv"
_FUNCTIONS += " Abs sign floor Min Max"


class Typed(float):
    """A float that remembers the exact number that was typed, or worked out from typed ones."""

    exact: Expr

    @classmethod
    def of(cls, value: float, exact: Expr) -> "Typed":
        number = cls(value)
        number.exact = exact
        return number


converter[Typed] = lambda number: number.exact


def _term(function: Any, *given: Any) -> Expr:
    args = [sympy.sympify(arg, strict=True) for arg in given]
    if function in (Add, Mul):
        args = [part for arg in args for part in function.make_args(arg)]
    if all(arg.is_Rational for arg in args):
        size = abs(args[1]) * max(args[0].p.bit_length(), args[0].q.bit_length()) if function is Pow else 0
        if size <= LONGEST_FOLDED and (exact := function(*args)).is_Rational:
            return exact
    if function is Pow and _is_monomial(args[0]) and args[1].is_Integer and args[1] >= 0:
        return Pow(*args)
    if function is Mul:
        scale = Mul(*(arg for arg in args if arg.is_Rational))
        args = [scale] * (scale != 1) + [arg for arg in args if not arg.is_Rational]
    return function(*args, evaluate=False)


def _is_monomial(x: Expr) -> bool:
    return bool(x.is_Symbol or (x.is_Pow and x.base.is_Symbol and x.exp.is_Integer and x.exp > 0))


add, multiply, power = (partial(_term, function) for function in (Add, Mul, Pow))
negation, implication = (partial(kind, evaluate=False) for kind in (sympy.Not, sympy.Implies))
conjunction, disjunction = (partial(joined, kind) for kind in (sympy.And, sympy.Or))


def minus(x: Any) -> Expr:
    return -x if getattr(x, "is_Number", False) else multiply(-1, x)


def exclusion(*parts: Any) -> Basic:
    return reduce(lambda first, second: negation(Equivalent(first, second)), parts)


def piecewise(*pieces: Any) -> Basic:
    return Basic.__new__(sympy.Piecewise, *(sympy.Tuple.__new__(ExprCondPair, *piece) for piece in pieces))


class Differentiated(sympy.Derivative):
    """What `diff` gives: the checker takes the derivative, unless SymPy is asked to go on from it."""


def differentiated(h: Any, *variables: Any, **options: Any) -> Any:
    ordinary = all(type(x) in (sympy.Symbol, sympy.Dummy, int) for x in variables)
    if variables and ordinary and not options and isinstance(h, Expr) and not h.is_Matrix:
        return Differentiated(h, *variables)
    return sympy.diff(evaluated(h), *evaluated(variables), **options)


def relation(sign: str, left: Any, right: Any) -> Basic:
    return sympy.Rel(left, right, sign, evaluate=False)


# What to call in place of each of SymPy's own.
BUILDERS: dict[Any, Callable[..., Any]] = {
    **{(kind := getattr(sympy, name)): partial(_term, kind) for name in _FUNCTIONS.split()},
    **{
        kind: partial(relation, kind.rel_op)
        for kind in (sympy.Eq, sympy.Ne, sympy.Lt, sympy.Le, sympy.Gt, sympy.Ge)
    },
    Add: add,
    Mul: multiply,
    Pow: power,
    sympy.sqrt: lambda x: power(x, S.Half),
    sympy.cbrt: lambda x: power(x, S.One / 3),
    sympy.ceiling: lambda x: minus(_term(sympy.floor, minus(x))),
    sympy.Piecewise: piecewise,
    ExprCondPair: sympy.Tuple,
    sympy.And: conjunction,
    sympy.Or: disjunction,
    sympy.Not: negation,
    sympy.Implies: implication,
    sympy.Xor: exclusion,
    sympy.Equivalent: Equivalent,
}


def replaced(node: Basic, values: Mapping[Any, Any]) -> Basic:
    """Put in values for symbols. Raise `KeyError` at anything that may bind one."""
    if node.is_Atom or not node.has(*values):
        return sympy.sympify(values.get(node, node), strict=True)
    build = node.func if isinstance(node, E | Linked) else None
    return (build or BUILDERS[node.func])(*(replaced(arg, values) for arg in node.args))


def evaluated(value: Any) -> Any:
    """Return what SymPy would have built."""
    if type(value) in (list, tuple):
        return type(value)(map(evaluated, value))
    if isinstance(value, Differentiated):
        return sympy.diff(evaluated(value.expr), *value.variable_count)
    if not isinstance(value, Basic) or type(value) not in (*BUILDERS, sympy.Derivative, E, Linked):
        return value
    return value.func(*map(evaluated, value.args))
