"""Recovers what was written for a call of `Theorem` from an ordinary Python program.

By the time of the call SymPy has simplified the arguments. Where their source can be found, it is replayed.
Where it cannot be, a theorem is refused if Python may have dropped one of its formulas.
"""

import ast
import contextlib
import linecache
import textwrap
from functools import lru_cache
from inspect import getframeinfo, getsource, isfunction
from types import FrameType
from typing import Any

import sympy

from derive.proof.language import as_tuple
from derive.proof.written.replay import Step, is_harmless, leading_to, mentioned, replayed, statements
from derive.proof.written.rewriting import HELPER, called
from derive.proof.written.unevaluated import Undecidable

DOUBT = (
    "Python's `and`, `or`, `not`, `all` and `any`, and SymPy's Equivalent of three, can drop a formula: "
    "write &, |, ~ and derive.proof.Equivalent, or check the file with `derive prove`"
)


def reread(caller: FrameType, given: dict[str, tuple[Any, ...]]) -> tuple[dict[str, tuple[Any, ...]], str]:
    """Return the arguments of these names as written, or else as given; and any reason to doubt them."""
    if HELPER in caller.f_globals:
        return given, ""
    source = "".join(linecache.getlines(caller.f_code.co_filename, caller.f_globals))
    module, calls, stray = _parsed(source)
    if (call := calls.get(tuple(getframeinfo(caller, 0).positions or ()))) is None:
        return given, ""
    nodes = dict(zip(("name", "claim", "assume"), call.args, strict=False))
    nodes |= {each.arg or "": each.value for each in call.keywords if each.arg != "steps"}
    names, written = {**caller.f_globals, **caller.f_locals}, {}

    def replays(part: str, steps: list[Step]) -> bool:
        try:
            value = as_tuple(replayed(nodes[part], steps, names, source))
            # The file may have changed since it was run, or an iterator have been used up.
            if as_tuple(replayed(nodes[part], steps, names, None)) == given[part]:
                written[part] = value
        except Undecidable:
            raise
        except Exception:  # whatever stops the second reading, the first stands
            return False
        return part in written

    read: list[ast.AST] = []
    unread: list[ast.AST] = []
    for part in given.keys() & nodes.keys():
        steps = leading_to(nodes[part], call, module, names)
        try:
            (read if replays(part, steps) else unread).extend(statements(steps))
        except Undecidable as error:
            return given, str(error).rstrip(".")
        if steps and part not in written:
            with contextlib.suppress(Undecidable):
                replays(part, [])
        (read if part in written else unread).append(nodes[part])
    dropped = (stray | _drops(*nodes.values())) - _drops(*read)
    suspects = [*unread, *_imported_helpers(unread, names)]
    return given | written, DOUBT if dropped or any(_may_drop(each, names) for each in suspects) else ""


@lru_cache(maxsize=8)
def _parsed(source: str) -> tuple[ast.AST, dict[tuple[int | None, ...], ast.Call], set[ast.AST]]:
    """Return the tree, its calls by position, and the drops outside a `Theorem`, which may yet reach one."""
    try:
        module = ast.parse(source)
    except SyntaxError:
        module = ast.parse("")
    calls = [node for node in ast.walk(module) if isinstance(node, ast.Call)]
    stray = _drops(module) - _drops(*(x for x in calls if called(x) == "Theorem"))
    return module, {(x.lineno, x.end_lineno, x.col_offset, x.end_col_offset): x for x in calls}, stray


def _drops(*trees: ast.AST) -> set[ast.AST]:
    """Return each `and` and `or` that surely drops a formula, as in `(x > 0) & (x < 1) or x > 5`."""

    def is_joined(node: ast.AST) -> bool:
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitAnd | ast.BitOr):
            return isinstance(node.right, ast.Compare) or is_joined(node.right) or is_joined(node.left)
        return isinstance(node, ast.Call) and called(node) in ("And", "Or", "Implies")

    choices = (x for tree in trees for x in ast.walk(tree) if isinstance(x, ast.BoolOp))
    return {x for x in choices if any(map(is_joined, x.values[:-1]))}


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
