"""Recovers what was written in a call of `Theorem` from an ordinary Python program.

By the time of the call SymPy has simplified the arguments. Where their source can be found, and calls nothing
that could have an effect, it is evaluated once more, as in a proof file.
"""

import ast
import copy
import linecache
from collections.abc import Iterable
from functools import lru_cache
from inspect import getframeinfo
from types import FrameType
from typing import Any

import sympy

from derive.proof.as_written import AsWritten
from derive.proof.rewriting import HELPER, Rewriter, called

Formulas = tuple[Any, ...]

HARMLESS = (abs, all, any, enumerate, len, list, max, min, range, sum, tuple, zip)
HARMLESS_MODULES = ("sympy.", "derive.")
# A float of more digits may have been rounded.
MOST_DIGITS = 12
DOUBT = (
    "Python's `and`, `or` and `not`, and SymPy's Equivalent of three, can drop a formula: "
    "write &, |, ~ and derive.proof.Equivalent, or check the file with `derive prove`"
)


class Harmless(AsWritten):
    def function(self, usual: Any) -> Any:
        if usual in HARMLESS or str(getattr(usual, "__module__", "")).startswith(HARMLESS_MODULES):
            return super().function(usual)
        raise PermissionError(f"{usual} may have an effect.")


def as_tuple(given: Any) -> Formulas:
    if given is None:
        return ()
    several = isinstance(given, Iterable) and not isinstance(given, str | sympy.Basic)
    return tuple(given) if several else (given,)


def looks_typed(value: float) -> bool:
    return float(f"{value:.{MOST_DIGITS}g}") == value


def reread(caller: FrameType, claims: Formulas, assume: Formulas) -> tuple[Formulas, Formulas, str]:
    """Return the claims and the assumptions as written, or else as given; and any reason to doubt them."""
    if HELPER in caller.f_globals:
        return claims, assume, ""
    source = "".join(linecache.getlines(caller.f_code.co_filename, caller.f_globals))
    call = _calls(source).get(tuple(getframeinfo(caller, 0).positions or ()))
    if call is None:
        return claims, assume, ""
    nodes = dict(zip(("name", "claim", "assume"), call.args, strict=False))
    nodes |= {each.arg or "": each.value for each in call.keywords}
    names, parts, doubt = {**caller.f_globals, **caller.f_locals}, {"claim": claims, "assume": assume}, ""
    for part in parts.keys() & nodes.keys():
        if (written := _as_written(nodes[part], source, names, parts[part])) is not None:
            parts[part] = written
        elif _may_drop(nodes[part], names):
            doubt = DOUBT
    return parts["claim"], parts["assume"], doubt


@lru_cache(maxsize=8)
def _calls(source: str) -> dict[tuple[int | None, ...], ast.Call]:
    try:
        found = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    except SyntaxError:
        return {}
    return {(x.lineno, x.end_lineno, x.col_offset, x.end_col_offset): x for x in found}


def _as_written(node: ast.expr, source: str, names: dict[str, Any], given: Formulas) -> Formulas | None:
    def value(tree: ast.expr, scope: dict[str, Any]) -> Formulas:
        return as_tuple(
            eval(compile(ast.fix_missing_locations(ast.Expression(tree)), "<theorem>", "eval"), scope)
        )

    helper = Harmless()
    typed = {
        name: helper.decimal(x, repr(x)) for name, x in names.items() if type(x) is float and looks_typed(x)
    }
    try:
        written = value(
            Rewriter(source, stating=True).visit(copy.deepcopy(node)), {**names, **typed, HELPER: helper}
        )
        # The file may have changed since it was run, or an iterator have been used up.
        return written if value(node, dict(names)) == given else None
    except Exception:  # whatever stops the second reading, the first stands
        return None


def _may_drop(node: ast.AST, names: dict[str, Any]) -> bool:
    if isinstance(node, ast.BoolOp | ast.Not):
        return True
    if isinstance(node, ast.Call) and called(node) == "Equivalent":
        several = len(node.args) > 2 or any(isinstance(arg, ast.Starred) for arg in node.args)
        if several and names.get(ast.unparse(node.func), sympy.Equivalent) is sympy.Equivalent:
            return True
    tests = [getattr(node, "test", None), *getattr(node, "ifs", ())]
    return any(_may_drop(child, names) for child in ast.iter_child_nodes(node) if child not in tests)
