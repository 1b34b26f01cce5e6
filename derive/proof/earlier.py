"""Finds the earlier statements that a call depends on, and runs them again where they can have no effect."""

import ast
import builtins
from collections.abc import Iterable, Iterator
from inspect import ismodule
from numbers import Real
from typing import Any

import sympy

# All that a statement can reach when it is run again, besides copies of the program's own data.
BUILTINS = "abs all any bool dict enumerate filter float int isinstance len list map max min pow range"
BUILTINS += " reversed round set sorted str sum tuple zip"
PACKAGES = ("sympy", "derive", "math", "fractions", "itertools")
CONTAINERS = (list, tuple, set, dict)
# A loop with no set end might not end a second time.
NOT_REPEATED = (ast.While, ast.Import, ast.ImportFrom)
SCOPES = (ast.FunctionDef, ast.Lambda)


def is_harmless(value: Any) -> bool:
    home = value.__name__ if ismodule(value) else getattr(value, "__module__", None)
    is_builtin = any(value is getattr(builtins, name) for name in BUILTINS.split())
    return is_builtin or str(home).partition(".")[0] in PACKAGES


def mentioned(*trees: ast.AST) -> set[str]:
    return {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}


def changed(node: ast.AST) -> set[str]:
    """Return the names that a statement may bind, or whose values it may alter."""
    if isinstance(node, ast.FunctionDef):
        return {node.name}
    if isinstance(node, (*SCOPES, ast.ClassDef, ast.comprehension)):
        return set()
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        return mentioned(getattr(node.value.func, "value", ast.Pass()))
    if isinstance(getattr(node, "ctx", None), ast.Store):
        return mentioned(node.value if isinstance(node, ast.Subscript | ast.Attribute) else node)
    return set().union(*map(changed, ast.iter_child_nodes(node)))


def leading_to(part: ast.AST, call: ast.Call, module: ast.AST, names: dict[str, Any]) -> list[Any]:
    """Return the statements that made what `part` of a call mentions, in order.

    Among them, a set holds names that a loop or a function around the call binds afresh.
    """
    needed, found = mentioned(part), []
    for step in reversed(list(_before(module, call))):
        bound = step if isinstance(step, set) else changed(step)
        if any(_is_built(names.get(name, ()), name) for name in bound & needed):
            found.append(step)
            if isinstance(step, set) or all(isinstance(x, ast.Name) for x in getattr(step, "targets", [0])):
                needed -= bound
            needed |= set() if isinstance(step, set) else mentioned(step)
    return found[::-1]


def _is_built(value: Any, name: str) -> bool:
    is_own_function = getattr(value, "__name__", None) in (name, "<lambda>") and not is_harmless(value)
    is_data = isinstance(value, (sympy.Basic, Real, *CONTAINERS)) and not isinstance(value, sympy.Dummy)
    return is_data or (is_own_function and callable(value))


def _before(node: ast.AST, call: ast.Call) -> Iterator[Any]:
    def holds_the_call(part: ast.AST) -> bool:
        start, end = (
            (getattr(part, f"{x}lineno", 0), getattr(part, f"{x}col_offset", 0)) for x in ("", "end_")
        )
        return start <= (call.lineno, call.col_offset) < end

    if isinstance(node, SCOPES):
        yield {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
    headers = [node] if isinstance(node, ast.For) else getattr(node, "generators", [])
    yield mentioned(*(header.target for header in headers))
    for _, field in ast.iter_fields(node):
        parts = [x for x in (field if isinstance(field, list) else [field]) if isinstance(x, ast.AST)]
        for index, part in enumerate(parts):
            if holds_the_call(part):
                # A function runs after the statements that follow it, too.
                others = parts[:index] + parts[index + 1 :] * isinstance(part, ast.FunctionDef)
                yield from (each for each in others if isinstance(each, ast.stmt))
                yield from _before(part, call)


def sandbox(names: dict[str, Any], wanted: Iterable[str]) -> dict[str, Any]:
    """Return copies of the wanted values, less any through which a statement could have an effect."""
    copies = {name: _copied(names[name]) for name in wanted if name in names and _is_safe(names[name])}
    allowed = {name: getattr(builtins, name) for name in BUILTINS.split()}
    return copies | {
        "__name__": "theorem",
        "__builtins__": allowed | {"print": lambda *args, **options: None},
    }


def _is_safe(value: Any) -> bool:
    if type(value) in CONTAINERS:
        return all(map(_is_safe, value.items() if type(value) is dict else value))
    return value is None or isinstance(value, Real | str | range | sympy.Basic) or is_harmless(value)


def _copied(value: Any) -> Any:
    if type(value) in CONTAINERS:
        return type(value)(map(_copied, value.items() if type(value) is dict else value))
    return value.copy() if isinstance(value, sympy.MatrixBase) else value
