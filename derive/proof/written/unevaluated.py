"""Builds SymPy expressions and formulas without letting SymPy work anything out but exact arithmetic."""

from collections.abc import Callable, Mapping
from functools import partial, reduce
from typing import Any

import sympy
from sympy import Add, Basic, Expr, Mul, Pow, S
from sympy.core.sympify import converter
from sympy.functions.elementary.piecewise import ExprCondPair

from derive.algebra.conversion import HEADS
from derive.algebra.functions import DEFINITIONS
from derive.proof.kernel.reading import PLAIN
from derive.proof.language import At, E, Equivalent, Linked, Random, joined

LONGEST_FOLDED = 100_000  # bits
# A float of more digits may have been rounded.
MOST_DIGITS = 12


class Undecidable(TypeError):
    """The source has no one meaning, as when Python would take one branch for all values of a symbol."""


class Typed(float):
    """A float that remembers the exact number that was typed, or worked out from typed ones."""

    exact: Expr

    @classmethod
    def of(cls, value: float, exact: Expr) -> "Typed":
        number = cls(value)
        number.exact = exact
        return number


converter[Typed] = lambda number: number.exact


def looks_typed(value: float) -> bool:
    return float(f"{value:.{MOST_DIGITS}g}") == value


def _term(function: Any, *given: Any) -> Expr:
    args = [sympy.sympify(arg, strict=True) for arg in given]
    if function in (Add, Mul):
        args = [part for arg in args for part in function.make_args(arg)]
    # SymPy gives log(1, -2) a value.
    if all(arg.is_Rational for arg in args) and not (function is sympy.log and args[-1] <= 0):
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
floor = partial(_term, sympy.floor)
negation, implication = (partial(kind, evaluate=False) for kind in (sympy.Not, sympy.Implies))


def minus(x: Any) -> Expr:
    return -x if getattr(x, "is_Number", False) else multiply(-1, x)


def exclusion(*parts: Any) -> Basic:
    return reduce(lambda first, second: negation(Equivalent(first, second)), parts)


def piecewise(*pieces: Any) -> Basic:
    return Basic.__new__(sympy.Piecewise, *(sympy.Tuple.__new__(ExprCondPair, *piece) for piece in pieces))


class Differentiated(sympy.Derivative):
    """What `diff` gives: the checker takes the derivative, unless SymPy is asked to go on from it."""


class Substituted(At):
    """Likewise, what `subs` gives where it meets the variable of a derivative."""

    def _eval_evalf(self, bits: int) -> Expr:
        return evaluated(self)._eval_evalf(bits)


def differentiated(h: Any, *variables: Any, **options: Any) -> Any:
    ordinary = all(type(x) in (sympy.Symbol, sympy.Dummy, int) for x in variables)
    if variables and ordinary and not options and isinstance(h, Expr) and not h.is_Matrix:
        return Differentiated(h, *variables)
    return sympy.diff(evaluated(h), *evaluated(variables), **options)


def relation(sign: str, left: Any, right: Any) -> Basic:
    return sympy.Rel(left, right, sign, evaluate=False)


# By the names in `operator`.
ARITHMETIC: dict[str, Callable[..., Expr]] = {
    "add": add,
    "sub": lambda x, y: add(x, minus(y)),
    "mul": multiply,
    "truediv": lambda x, y: power(y, -1) if x is S.One else multiply(x, power(y, -1)),
    "pow": power,
    "neg": minus,
    "floordiv": lambda x, y: floor(ARITHMETIC["truediv"](x, y)),
    "mod": lambda x, y: add(x, minus(multiply(y, ARITHMETIC["floordiv"](x, y)))),
}
LOGIC: dict[str, Callable[..., Basic]] = {
    "and_": partial(joined, sympy.And),
    "or_": partial(joined, sympy.Or),
    "xor": exclusion,
    "rshift": implication,
    "lshift": lambda then, guard: implication(guard, then),
    "invert": negation,
    "not_": negation,
}
# These work nothing out as they are built.
AS_THEY_ARE = (E, Linked, At, Substituted, sympy.Derivative, Differentiated, sympy.Tuple)
# What to call in place of each of SymPy's own.
BUILDERS: dict[Any, Callable[..., Any]] = {
    **{kind: partial(_term, kind) for kind, head in HEADS.items() if head in (*PLAIN, *DEFINITIONS)},
    **{
        kind: partial(relation, kind.rel_op)
        for kind in (sympy.Eq, sympy.Ne, sympy.Lt, sympy.Le, sympy.Gt, sympy.Ge)
    },
    sympy.sqrt: lambda x: power(x, S.Half),
    sympy.cbrt: lambda x: power(x, S.One / 3),
    sympy.root: lambda x, n: power(x, power(n, -1)),
    sympy.ceiling: lambda x: minus(floor(minus(x))),
    sympy.Piecewise: piecewise,
    ExprCondPair: sympy.Tuple,
    sympy.And: LOGIC["and_"],
    sympy.Or: LOGIC["or_"],
    sympy.Not: negation,
    sympy.Implies: implication,
    sympy.Xor: exclusion,
    sympy.Equivalent: Equivalent,
}


def rebuilt(node: Basic, values: Mapping[Any, Any]) -> Basic:
    """Build a node again, with values for symbols. Raise `KeyError` at anything else that may bind one."""
    if node.is_Atom or (values and not node.has(*values)):
        return sympy.sympify(values.get(node, node), strict=True)
    if isinstance(node, sympy.Derivative | At):
        bound = node.args[1:2] if isinstance(node, At) else node.variables
        if sympy.Tuple(*values, *values.values()).has(*bound):
            if len(values) > 1:
                raise KeyError(node)
            return Substituted(node, *values, *values.values())
    if isinstance(node, E) and any(
        sympy.S(value).has(Random) for x, value in values.items() if x in node.free_symbols
    ):
        raise Undecidable(f"A constant under {node} cannot be given a random value. Write the new mean out.")
    build = node.func if type(node) in AS_THEY_ARE else BUILDERS[node.func]
    return build(*(rebuilt(arg, values) for arg in node.args))


def evaluated(value: Any) -> Any:
    """Return what SymPy would have built."""
    if type(value) in (list, tuple):
        return type(value)(map(evaluated, value))
    if isinstance(value, Differentiated):
        return sympy.diff(evaluated(value.expr), *value.variable_count)
    if isinstance(value, Substituted):
        h, x, point = evaluated(value.args)
        return h.subs(x, point)
    if type(value) in (*BUILDERS, *AS_THEY_ARE):
        return value.func(*map(evaluated, value.args))
    return value
