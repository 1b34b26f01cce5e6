"""What a rewritten proof file calls, so that its formulas stay as their author wrote them.

Left alone, SymPy makes `x/x` 1 and decides signs in floating point, and Python's `and` drops an operand.
Anything that is not a SymPy expression or a float is treated just as Python would treat it.
"""

import contextlib
import math
import operator
from collections.abc import Callable, Iterable
from decimal import Decimal, InvalidOperation
from functools import partial, reduce
from inspect import isfunction, ismethod
from numbers import Real
from typing import Any

import sympy
from sympy import Basic, Expr
from sympy.logic.boolalg import Boolean

from derive.comparisons import COMPARISONS
from derive.proof import unevaluated
from derive.proof.unevaluated import BUILDERS, Typed, add, evaluated, minus, multiply, power, relation

ARITHMETIC: dict[str, Callable[..., Expr]] = {
    "add": add,
    "sub": lambda x, y: add(x, minus(y)),
    "mul": multiply,
    "truediv": lambda x, y: power(y, -1) if x is sympy.S.One else multiply(x, power(y, -1)),
    "pow": power,
    "neg": minus,
    "floordiv": lambda x, y: BUILDERS[sympy.floor](ARITHMETIC["truediv"](x, y)),
    "mod": lambda x, y: add(x, minus(multiply(y, ARITHMETIC["floordiv"](x, y)))),
}
LOGIC: dict[str, Callable[..., Boolean]] = {
    "and": unevaluated.conjunction,
    "or": unevaluated.disjunction,
    "xor": unevaluated.exclusion,
    "rshift": unevaluated.implication,
    "lshift": lambda then, guard: unevaluated.implication(guard, then),
    "invert": unevaluated.negation,
    "not_": unevaluated.negation,
}
# These work nothing out, and `var` must be called from the file itself.
LEFT_ALONE = (sympy.var, sympy.sympify)


class Undecidable(TypeError):
    """Python would take one branch for all values of a symbol."""


def is_formula(value: Any) -> bool:
    return isinstance(value, Boolean) and not isinstance(value, Expr)


def _is_scalar(value: Any) -> bool:
    if isinstance(value, Expr):
        return bool(value.is_commutative) and not value.is_Matrix
    return isinstance(value, Real) and not isinstance(value, bool)


def _symbolic(values: Iterable[Any], kinds: Any = Expr) -> bool:
    return all(map(_is_scalar, values)) and any(isinstance(value, kinds) for value in values)


class AsWritten:
    def __init__(self) -> None:
        self._held: list[Any] = []

    def decimal(self, value: float, text: str | None) -> float:
        with contextlib.suppress(InvalidOperation):
            if float(typed := Decimal(text or "")) == value:
                sign, digits, exponent = typed.as_tuple()
                return Typed.of(value, multiply(int(Decimal((sign, digits, 0))), power(10, exponent)))
        return value

    def operate(self, name: str, *operands: Any, usual: str = "") -> Any:
        if name in LOGIC and any(map(is_formula, operands)):
            return LOGIC[name](*operands)
        if name in ARITHMETIC and _symbolic(operands):
            return ARITHMETIC[name](*map(sympy.S, operands))
        typed = all(type(each) in (int, Typed) for each in operands)
        value = math.inf
        with contextlib.suppress(*[OverflowError] * typed):
            value = getattr(operator, usual or f"__{name.rstrip('_')}__")(*operands)
        if typed and isinstance(value, float):
            return Typed.of(value, ARITHMETIC[name](*map(sympy.S, operands)))
        return value

    def update(self, name: str, old: Any, operand: Any) -> Any:
        return self.operate(name, old, operand, usual=f"__i{name}__")

    def compare(self, stating: bool, text: str, *sides: Any) -> Any:
        pairs = list(zip(text.split(), sides, sides[1:], strict=False))
        ordering = "==" not in text and "!=" not in text
        if _symbolic(sides, Expr | Typed if stating else Expr) and (stating or ordering):
            formulas = [relation(*pair) for pair in pairs]
            return unevaluated.conjunction(*formulas) if len(formulas) > 1 else formulas[0]
        if stating and text == "==" and all(map(is_formula, sides)):
            return BUILDERS[sympy.Equivalent](*sides)
        results = (COMPARISONS[sign](evaluated(left), evaluated(right)) for sign, left, right in pairs)
        return all(results) if len(pairs) > 1 else next(results)

    def truth(self, value: Any = False) -> bool:
        value = evaluated(value) if isinstance(value, Basic) else value
        if is_formula(value) and not value.is_Atom:
            raise Undecidable(
                f"Python cannot tell whether {value}. To choose a value by it, write a Piecewise."
            )
        return bool(value)

    def chooses(self, text: str, *sides: Any) -> bool:
        on_a_value = any(type(x) is sympy.Symbol for x in sides) and any(
            type(x) in (int, Typed) for x in sides
        )
        return self.truth(self.compare(on_a_value, text, *sides))

    def goes_on(self, word: str, left: Any) -> bool:
        self._held.append(left)
        return is_formula(left) or self.truth(left) == (word == "and")

    def held(self) -> Any:
        return self._held.pop()

    def join(self, word: str, left: Any, right: Any) -> Any:
        # A bool beside a formula is kept, and refused later: it may be what Python made of x == 0.
        return (
            LOGIC[word](left, right)
            if is_formula(left) or (type(left) is bool and is_formula(right))
            else right
        )

    def function(self, usual: Any) -> Any:
        """Return what to call in place of a function."""
        if (isinstance(usual, type) or isfunction(usual)) and usual in BUILDERS:
            return partial(_build, usual)
        if any(usual is each for each in (abs, pow, sum, math.prod, sympy.prod, min, max, all, any)):
            return partial(self._builtin, usual)
        if usual is sympy.diff:
            return unevaluated.differentiated
        if usual is sympy.Rational:
            return lambda *args: usual(*(arg.exact if isinstance(arg, Typed) else arg for arg in args))
        if usual is bool:
            return self.truth
        if ismethod(usual) and isinstance(usual.__self__, Basic):
            return partial(_method, usual.__self__, usual.__name__)
        if isfunction(usual) and usual.__module__.startswith("sympy.") and usual not in LEFT_ALONE:
            return lambda *args, **options: usual(*evaluated(args), **options)
        return usual

    def _builtin(self, usual: Any, *args: Any, **options: Any) -> Any:
        if options or not args:
            return usual(*args, **options)
        if usual is pow:
            return self.operate("pow", *args) if len(args) == 2 else pow(*args)
        if usual in (sum, math.prod, sympy.prod):
            name, start = ("add", 0) if usual is sum else ("mul", 1)
            return reduce(partial(self.operate, name), args[0], args[1] if args[1:] else start)
        if usual in (all, any):
            parts = []
            for part in args[0]:
                if not is_formula(part) and self.truth(part) == (usual is any):
                    return usual is any
                parts.append(part)
            # As in `join`, a bool beside a formula is kept.
            parts = [part for part in parts if is_formula(part) or type(part) is bool]
            return (
                LOGIC["and" if usual is all else "or"](*parts)
                if any(map(is_formula, parts))
                else usual is all
            )
        values = list(args[0]) if len(args) == 1 and usual is not abs else args
        if _symbolic(values):
            return BUILDERS[{abs: sympy.Abs, min: sympy.Min, max: sympy.Max}[usual]](*values)
        return usual(*values) if usual is abs else usual(values)


def _build(usual: Any, *args: Any, **options: Any) -> Any:
    """Matrices, and options other than `evaluate`, are left to SymPy."""
    if options.keys() - {"evaluate"} or any(
        getattr(arg, "is_Matrix", False) or isinstance(arg, str) for arg in args
    ):
        return usual(*args, **options)
    return BUILDERS[usual](*args)


def _method(node: Basic, name: str, *args: Any, **options: Any) -> Any:
    if name == "diff":
        return unevaluated.differentiated(node, *args, **options)
    if name in ("subs", "xreplace") and not options:
        given = [args] if len(args) == 2 else args[0]
        is_ordered = name == "subs" and isinstance(given, list | tuple)
        pairs = list(given if is_ordered else dict(given).items())
        if all(isinstance(key, sympy.Symbol) for key, _ in pairs):
            # `subs` replaces one symbol after another: those of a dict in SymPy's own order.
            pairs = pairs if is_ordered else sorted(pairs, key=lambda pair: sympy.default_sort_key(pair[0]))
            rounds = [dict(pairs)] if name == "xreplace" else [dict([pair]) for pair in pairs]
            with contextlib.suppress(KeyError, sympy.SympifyError):
                return reduce(unevaluated.replaced, rounds, node)
    return getattr(evaluated(node), name)(*evaluated(args), **options)
