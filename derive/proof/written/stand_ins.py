"""What rewritten source calls in place of Python's operators, and of the functions that would simplify.

Anything that is not a SymPy expression or a float is treated just as Python would treat it.
"""

import contextlib
import itertools
import math
import operator
from collections.abc import Callable, Iterable
from decimal import Decimal, InvalidOperation
from functools import partial, reduce
from inspect import isfunction, ismethod
from numbers import Real
from threading import get_ident
from typing import Any

import sympy
from sympy import Basic, Expr

from derive.comparisons import COMPARISONS
from derive.proof.language import is_formula
from derive.proof.written.unevaluated import (
    ARITHMETIC,
    BUILDERS,
    LOGIC,
    Typed,
    Undecidable,
    differentiated,
    evaluated,
    multiply,
    power,
    rebuilt,
    relation,
)

# The left side of an `and` or `or`, by thread, from its test to its use.
_held: dict[int, Any] = {}


def decimal(value: float, text: str | None) -> float:
    with contextlib.suppress(InvalidOperation):
        if float(typed := Decimal(text or "")) == value:
            sign, digits, exponent = typed.as_tuple()
            return Typed.of(value, multiply(int(Decimal((sign, digits, 0))), power(10, exponent)))
    return value


def operate(name: str, *operands: Any, usual: str = "") -> Any:
    """`name` is that of a function in `operator`."""
    if name in LOGIC and any(map(is_formula, operands)):
        return LOGIC[name](*operands)
    if name in ARITHMETIC and _symbolic(operands):
        return ARITHMETIC[name](*map(sympy.S, operands))
    typed = all(type(each) in (int, Typed) for each in operands)
    value = math.inf
    with contextlib.suppress(*[OverflowError] * typed):
        value = getattr(operator, usual or name)(*operands)
    if typed and isinstance(value, float):
        return Typed.of(value, ARITHMETIC[name](*map(sympy.S, operands)))
    return value


def update(name: str, old: Any, operand: Any) -> Any:
    return operate(name, old, operand, usual=f"i{name.rstrip('_')}")


def compare(stating: bool, text: str, *sides: Any) -> Any:
    pairs = list(zip(text.split(), sides, sides[1:], strict=False))
    ordering = "==" not in text and "!=" not in text
    if _symbolic(sides, Expr | Typed if stating else Expr) and (stating or ordering):
        formulas = [relation(*pair) for pair in pairs]
        return LOGIC["and_"](*formulas) if len(formulas) > 1 else formulas[0]
    if stating and text == "==" and all(map(is_formula, sides)):
        return BUILDERS[sympy.Equivalent](*sides)
    results = (COMPARISONS[sign](evaluated(left), evaluated(right)) for sign, left, right in pairs)
    return all(results) if len(pairs) > 1 else next(results)


def truth(value: Any = False) -> bool:
    value = evaluated(value) if isinstance(value, Basic) else value
    if is_formula(value) and not value.is_Atom:
        raise Undecidable(f"Python cannot tell whether {value}. To choose a value by it, write a Piecewise.")
    return bool(value)


def chooses(text: str, *sides: Any) -> bool:
    kinds = set(map(type, sides))
    return truth(compare(sympy.Symbol in kinds and not kinds.isdisjoint((int, Typed)), text, *sides))


def goes_on(word: str, left: Any) -> bool:
    needs_the_right = is_formula(left) or truth(left) == (word == "and_")
    _held[get_ident()] = left
    return needs_the_right


def held() -> Any:
    return _held.pop(get_ident())


def join(word: str, left: Any, right: Any) -> Any:
    # A bool beside a formula is kept, and refused later: it may be what Python made of x == 0.
    is_logic = is_formula(left) or (type(left) is bool and is_formula(right))
    return LOGIC[word](left, right) if is_logic else right


def function(usual: Any) -> Any:
    """Return what to call in place of a function."""
    if id(usual) in _STAND_INS:
        return _STAND_INS[id(usual)]
    if ismethod(usual) and isinstance(usual.__self__, Basic):
        return partial(_method, usual.__self__, usual.__name__)
    # `var` works nothing out, and must be called from the file itself.
    if isfunction(usual) and usual.__module__.startswith("sympy.") and usual is not sympy.var:
        return lambda *args, **options: usual(*evaluated(args), **options)
    return usual


def _is_scalar(value: Any) -> bool:
    if isinstance(value, Expr):
        return bool(value.is_commutative) and not value.is_Matrix
    return isinstance(value, Real) and not isinstance(value, bool)


def _symbolic(values: Iterable[Any], kinds: Any = Expr) -> bool:
    return all(map(_is_scalar, values)) and any(isinstance(value, kinds) for value in values)


def _build(usual: Any, *args: Any, **options: Any) -> Any:
    """Matrices, and options other than `evaluate`, are left to SymPy."""
    if options.keys() - {"evaluate"} or any(getattr(arg, "is_Matrix", False) for arg in args):
        return usual(*args, **options)
    return BUILDERS[usual](*(_parse(sympy.sympify, arg) if isinstance(arg, str) else arg for arg in args))


def _parse(usual: Any, text: Any, *args: Any, **options: Any) -> Any:
    if isinstance(text, str):
        with contextlib.suppress(KeyError, AttributeError):  # It is not made of what we can build.
            return rebuilt(usual(text, *args, **options | {"evaluate": False}), {})
    return usual(text, *args, **options)


def _method(node: Basic, name: str, *args: Any, **options: Any) -> Any:
    if name == "diff":
        return differentiated(node, *args, **options)
    if name in ("subs", "xreplace") and options.keys() <= {"simultaneous"}:
        given = [args] if len(args) == 2 else args[0]
        values = dict(given)
        if all(isinstance(key, sympy.Symbol) for key in values):
            # `subs` replaces one symbol after another: those of a dict in SymPy's own order.
            in_order = isinstance(given, list | tuple)
            pairs = given if in_order else sorted(values.items(), key=sympy.default_sort_key)
            at_once = name == "xreplace" or options.get("simultaneous")
            with contextlib.suppress(KeyError, sympy.SympifyError):
                return reduce(rebuilt, [values] if at_once else [dict([pair]) for pair in pairs], node)
    return getattr(evaluated(node), name)(*evaluated(args), **options)


def _folding(name: str, neutral: int) -> Callable[..., Any]:
    return lambda parts, start=neutral: reduce(partial(operate, name), parts, start)


def _quantify(usual: Any, parts: Iterable[Any]) -> Any:
    kept = []
    for part in parts:
        if not is_formula(part) and truth(part) == (usual is any):
            return usual is any
        # As in `join`, a bool beside a formula is kept.
        if is_formula(part) or type(part) is bool:
            kept.append(part)
    return LOGIC["and_" if usual is all else "or_"](*kept) if any(map(is_formula, kept)) else usual is all


def _extreme(usual: Any, *args: Any, **options: Any) -> Any:
    values = list(args[0]) if len(args) == 1 else args
    if "key" not in options and _symbolic(values):
        return BUILDERS[sympy.Min if usual is min else sympy.Max](*values)
    if Typed in (kinds := set(map(type, values))) and kinds <= {int, Typed}:
        options.setdefault("key", lambda x: evaluated(sympy.S(x)))  # Floats may tie where these do not.
    return usual(values, **options)


def _applying(usual: Any, applied: Any, *args: Any, **options: Any) -> Any:
    return usual(function(applied), *args, **options)


def _for_each(stand_in: Callable[..., Any], *functions: Any) -> dict[int, Callable[..., Any]]:
    return {id(usual): partial(stand_in, usual) for usual in functions}


# By identity, since not all that can be called can be hashed.
_STAND_INS: dict[int, Callable[..., Any]] = {
    **_for_each(_build, *BUILDERS),
    **_for_each(_parse, sympy.S, sympy.sympify, sympy.parse_expr),
    **_for_each(_quantify, all, any),
    **_for_each(_extreme, min, max),
    **_for_each(_applying, map, reduce, itertools.starmap),
    **{id(getattr(operator, name)): partial(operate, name) for name in ARITHMETIC | LOGIC},
    id(sum): _folding("add", 0),
    id(math.prod): _folding("mul", 1),
    id(sympy.prod): _folding("mul", 1),
    id(pow): lambda base, exp, mod=None: operate("pow", base, exp) if mod is None else pow(base, exp, mod),
    id(divmod): lambda x, y: (operate("floordiv", x, y), operate("mod", x, y)),
    id(abs): lambda x: BUILDERS[sympy.Abs](x) if _symbolic([x]) else abs(x),
    id(bool): truth,
    id(sympy.diff): differentiated,
    id(sympy.Rational): lambda *args: sympy.Rational(*(x.exact if type(x) is Typed else x for x in args)),
}
