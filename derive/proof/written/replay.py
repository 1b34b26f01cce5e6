"""Finds the statements that an argument depends on, and runs them again where they can have no effect."""

import ast
import builtins
import copy
from collections.abc import Iterable, Iterator
from inspect import isfunction, ismodule
from numbers import Real
from types import SimpleNamespace
from typing import Any

import sympy

from derive.proof.written import stand_ins
from derive.proof.written.rewriting import HELPER, Rewriter
from derive.proof.written.unevaluated import looks_typed

# A statement, or the names that a loop or a function around the call binds afresh.
Step = ast.stmt | set[str]

# All that a statement can reach when it is run again, besides copies of the program's own data.
_NAMES = "abs all any bool dict divmod enumerate filter float int isinstance len list map max min pow range"
_NAMES += " reversed round set sorted str sum tuple zip"
BUILTINS = {name: getattr(builtins, name) for name in _NAMES.split()}
PACKAGES = ("sympy", "derive", "math", "fractions", "itertools", "_functools", "_operator")
CONTAINERS = (list, tuple, set, dict)
# A loop with no set end might not end a second time.
NOT_REPEATED = (ast.While, ast.Import, ast.ImportFrom)
SCOPES = (ast.FunctionDef, ast.Lambda)


def leading_to(part: ast.AST, call: ast.Call, module: ast.AST, names: dict[str, Any]) -> list[Step]:
    """Return the steps that made what `part` of a call mentions, in order."""
    needed, found = mentioned(part), []
    for step in reversed(list(_before(module, call))):
        bound = step if isinstance(step, set) else _changed(step)
        if any(_is_built(names.get(name, ()), name) for name in bound & needed):
            found.append(step)
            if isinstance(step, set) or all(isinstance(x, ast.Name) for x in getattr(step, "targets", [0])):
                needed -= bound
            needed |= mentioned(*statements([step]))
    return found[::-1]


def replayed(part: ast.expr, steps: list[Step], names: dict[str, Any], source: str | None) -> Any:
    """Return the value of `part` after the steps: as written if their `source` is given, else as usual."""

    def compiled(tree: Any, mode: str) -> Any:
        if any(isinstance(node, NOT_REPEATED) for node in ast.walk(tree)):
            raise PermissionError("It is not run again.")
        tree = Rewriter(source, stating=mode == "eval").visit(copy.deepcopy(tree)) if source else tree
        whole = ast.Expression(tree) if mode == "eval" else ast.Module([tree], [])
        return compile(ast.fix_missing_locations(whole), "<theorem>", mode)

    if source:
        typed = {name: x for name, x in names.items() if type(x) is float and looks_typed(x)}
        names = names | {name: stand_ins.decimal(x, repr(x)) for name, x in typed.items()}
    silent = BUILTINS | {"print": lambda *args, **options: None}
    scope = _copies(names, mentioned(*statements(steps)))
    scope |= {"__name__": "theorem", "__builtins__": silent, HELPER: stand_ins}
    for step in steps:
        if isinstance(step, set):
            scope |= _copies(names, step)
        else:
            exec(compiled(step, "exec"), scope)
    remade = {name: scope[name] for each in statements(steps) for name in _changed(each) if name in scope}
    # The part itself may read any of the program's objects, but call only what is harmless. The program's
    # functions are put out of reach, so that they cannot be called by way of `sorted` either.
    inert = {name: x for name, x in names.items() if not isfunction(x) or is_harmless(x)}
    guarded = SimpleNamespace(**vars(stand_ins) | {"function": _if_harmless})
    return eval(compiled(part, "eval"), inert | remade | {HELPER: guarded})


def statements(steps: list[Step]) -> list[ast.AST]:
    return [step for step in steps if not isinstance(step, set)]


def mentioned(*trees: ast.AST) -> set[str]:
    return {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}


def is_harmless(value: Any) -> bool:
    home = value.__name__ if ismodule(value) else getattr(value, "__module__", None)
    return any(value is each for each in BUILTINS.values()) or str(home).partition(".")[0] in PACKAGES


def _if_harmless(usual: Any) -> Any:
    if is_harmless(usual) or HELPER in getattr(usual, "__globals__", ()):
        return stand_ins.function(usual)
    raise PermissionError(f"{usual} may have an effect.")


def _changed(node: ast.AST) -> set[str]:
    """Return the names that a statement may bind, or whose values it may alter."""
    if isinstance(node, ast.FunctionDef):
        return {node.name}
    if isinstance(node, (*SCOPES, ast.ClassDef, ast.comprehension)):
        return set()
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        return mentioned(getattr(node.value.func, "value", ast.Pass()))
    if isinstance(getattr(node, "ctx", None), ast.Store):
        return mentioned(node.value if isinstance(node, ast.Subscript | ast.Attribute) else node)
    return set().union(*map(_changed, ast.iter_child_nodes(node)))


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


def _copies(names: dict[str, Any], wanted: Iterable[str]) -> dict[str, Any]:
    """Return copies of the wanted values, less any through which a statement could have an effect."""
    return {name: _copied(names[name]) for name in wanted if name in names and _is_safe(names[name])}


def _is_safe(value: Any) -> bool:
    if type(value) in CONTAINERS:
        return all(map(_is_safe, value.items() if type(value) is dict else value))
    return value is None or isinstance(value, Real | str | range | sympy.Basic) or is_harmless(value)


def _copied(value: Any) -> Any:
    if type(value) in CONTAINERS:
        return type(value)(map(_copied, value.items() if type(value) is dict else value))
    return value.copy() if isinstance(value, sympy.MatrixBase) else value
