"""Recovers what was written for a call of `Theorem` from an ordinary Python program.

By the time of the call SymPy has simplified the arguments. Where their source can be found, it is evaluated
once more, as in a proof file, after the earlier statements that it depends on.
"""

import ast
import contextlib
import copy
import linecache
import textwrap
from collections.abc import Iterable
from functools import lru_cache
from inspect import getframeinfo, getsource, isfunction
from types import FrameType
from typing import Any

import sympy

from derive.proof.as_written import AsWritten, Undecidable
from derive.proof.earlier import NOT_REPEATED, changed, is_harmless, leading_to, mentioned, sandbox
from derive.proof.rewriting import HELPER, Rewriter, called

Formulas = tuple[Any, ...]

# A float of more digits may have been rounded.
MOST_DIGITS = 12
DOUBT = (
    "Python's `and`, `or`, `not`, `all` and `any`, and SymPy's Equivalent of three, can drop a formula: "
    "write &, |, ~ and derive.proof.Equivalent, or check the file with `derive prove`"
)


class Harmless(AsWritten):
    """Calls nothing that could have an effect."""

    def function(self, usual: Any) -> Any:
        if is_harmless(usual) or HELPER in getattr(usual, "__globals__", ()):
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
    module, calls = _parsed(source)
    if (call := calls.get(tuple(getframeinfo(caller, 0).positions or ()))) is None:
        return claims, assume, ""
    nodes = dict(zip(("name", "claim", "assume"), call.args, strict=False))
    nodes |= {each.arg or "": each.value for each in call.keywords}
    names, parts, doubt = {**caller.f_globals, **caller.f_locals}, {"claim": claims, "assume": assume}, ""
    stray = _stray_drops(module) | {
        x
        for part in (*call.args, *call.keywords)
        if getattr(part, "arg", "") != "steps"
        for x in _drops(part)
    }
    for part in parts.keys() & nodes.keys():
        node, given = nodes[part], parts[part]
        earlier = leading_to(node, call, module, names)
        try:
            written = _as_written(node, earlier, source, names, given)
        except Undecidable as error:
            return claims, assume, str(error).rstrip(".")
        if written is not None:
            stray = stray.difference(*(_drops(each) for each in earlier if isinstance(each, ast.AST)))
        else:
            with contextlib.suppress(Undecidable):
                written = _as_written(node, [], source, names, given) if earlier else None
            unread = [each for each in earlier if isinstance(each, ast.AST)] + [node] * (written is None)
            if any(_may_drop(each, names) for each in (*unread, *_imported_helpers(unread, names))):
                doubt = DOUBT
        if written is not None:
            parts[part], stray = written, stray - _drops(node)
    return parts["claim"], parts["assume"], DOUBT if stray else doubt


@lru_cache(maxsize=8)
def _parsed(source: str) -> tuple[ast.AST, dict[tuple[int | None, ...], ast.Call]]:
    try:
        module = ast.parse(source)
    except SyntaxError:
        module = ast.parse("")
    found = [node for node in ast.walk(module) if isinstance(node, ast.Call)]
    return module, {(x.lineno, x.end_lineno, x.col_offset, x.end_col_offset): x for x in found}


def _as_written(
    node: ast.expr, earlier: list[Any], source: str, names: dict[str, Any], given: Formulas
) -> Formulas | None:
    """Return None unless Python's own reading of the same source gives what the call was given."""
    statements = [each for each in earlier if isinstance(each, ast.AST)]
    if any(isinstance(part, NOT_REPEATED) for each in statements for part in ast.walk(each)):
        return None

    def value(rewriting: bool) -> Formulas:
        def code(tree: Any, mode: str) -> Any:
            tree = Rewriter(source, stating=mode == "eval").visit(copy.deepcopy(tree)) if rewriting else tree
            whole = ast.Expression(tree) if mode == "eval" else ast.Module([tree], [])
            return compile(ast.fix_missing_locations(whole), "<theorem>", mode)

        helper = AsWritten()
        floats = {name: x for name, x in names.items() if type(x) is float and looks_typed(x) and rewriting}
        start = names | {name: helper.decimal(x, repr(x)) for name, x in floats.items()}
        scope = sandbox(start, mentioned(*statements)) | {HELPER: helper}
        for each in earlier:
            if isinstance(each, set):
                scope |= sandbox(start, each)
            else:
                exec(code(each, "exec"), scope)
        remade = {name: scope[name] for each in statements for name in changed(each) if name in scope}
        # Out of reach, they cannot be called by way of `map` either.
        inert = {name: x for name, x in start.items() if not isfunction(x) or is_harmless(x)}
        return as_tuple(eval(code(node, "eval"), inert | remade | {HELPER: Harmless()}))

    try:
        written = value(rewriting=True)
        # The file may have changed since it was run, or an iterator have been used up.
        return written if value(rewriting=False) == given else None
    except Undecidable:
        raise
    except Exception:  # whatever stops the second reading, the first stands
        return None


def _drops(tree: ast.AST) -> set[ast.AST]:
    """Return each `and` and `or` that surely drops a formula, as in `(x > 0) & (x < 1) or x > 5`."""

    def is_joined(node: ast.AST) -> bool:
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitAnd | ast.BitOr):
            return isinstance(node.right, ast.Compare) or is_joined(node.right) or is_joined(node.left)
        return isinstance(node, ast.Call) and called(node) in ("And", "Or", "Implies")

    return {x for x in ast.walk(tree) if isinstance(x, ast.BoolOp) and any(map(is_joined, x.values[:-1]))}


@lru_cache(maxsize=8)
def _stray_drops(module: ast.AST) -> set[ast.AST]:
    """Return those outside any call of `Theorem`, which may reach one by ways that cannot be followed."""
    calls = [x for x in ast.walk(module) if isinstance(x, ast.Call) and called(x) == "Theorem"]
    return _drops(module).difference(*map(_drops, calls))


def _imported_helpers(trees: list[ast.AST], names: dict[str, Any]) -> list[ast.AST]:
    found: list[ast.AST] = []
    for value in map(names.get, mentioned(*trees)):
        if isfunction(value) and not is_harmless(value):
            with contextlib.suppress(OSError, SyntaxError):
                found.append(ast.parse(textwrap.dedent(getsource(value))))
    return found


def _may_drop(node: ast.AST, names: dict[str, Any]) -> bool:
    if isinstance(node, ast.BoolOp):
        # `n or 3` gives a default.
        if not any(isinstance(value, ast.Constant) for value in node.values):
            return True
    elif isinstance(node, ast.Not) or (isinstance(node, ast.Call) and called(node) in ("all", "any")):
        return True
    if isinstance(node, ast.Call) and called(node) == "Equivalent":
        several = len(node.args) > 2 or any(isinstance(arg, ast.Starred) for arg in node.args)
        if several and names.get(ast.unparse(node.func), sympy.Equivalent) is sympy.Equivalent:
            return True
    tests = [getattr(node, "test", None), *getattr(node, "ifs", ())]
    return any(_may_drop(child, names) for child in ast.iter_child_nodes(node) if child not in tests)
