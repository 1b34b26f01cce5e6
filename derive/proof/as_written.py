"""Keeps the formulas inside `Theorem(...)` as their author wrote them.

Left alone, Python makes `a == b` a bool and `1/3` a float, and SymPy makes `x/x` 1, all before the
checker sees them. So in a proof file comparisons stay undecided, numbers stay exact, and each
division, power or logarithm of a claim or an assumption joins the theorem's `defined`.
"""

import ast
import operator
from typing import Any

import sympy

from derive.proof.terms import compare
from derive.proof.theorem import Theorem

HELPER = "__as_written__"
COMPARISONS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
PARTIAL = {sympy.log: sympy.log, sympy.sqrt: lambda x, **how: sympy.Pow(x, sympy.S.Half, **how)}
NUMBERS = (sympy.Expr, int, float)


def compile_as_written(source: bytes, filename: str) -> Any:
    """Compile a proof file. Run it with an `AsWritten` under the global name `HELPER`."""
    tree = ast.parse(source, filename)
    for node in list(ast.walk(tree)):
        name = getattr(node, "func", None)
        if isinstance(node, ast.Call) and getattr(name, "id", getattr(name, "attr", "")) == "Theorem":
            node.args = [_rewrite(arg, record=i < 3) for i, arg in enumerate(node.args)]
            for keyword in node.keywords:
                keyword.value = _rewrite(keyword.value, record=keyword.arg in ("claim", "assume"))
            node.args.insert(0, node.func)
            node.func = _helper("theorem", node).func
    return compile(ast.fix_missing_locations(tree), filename, "exec")


def _helper(method: str, place: ast.AST, *args: Any) -> ast.Call:
    nodes = [arg if isinstance(arg, ast.expr) else ast.Constant(arg) for arg in args]
    function = ast.Attribute(ast.Name(HELPER, ast.Load()), method, ast.Load())
    return ast.copy_location(ast.Call(function, nodes, []), place)


def _rewrite(node: Any, record: bool) -> Any:
    """Follow only arithmetic, lists and calls by name: what else the author computes is left alone."""
    if isinstance(node, ast.Constant) and isinstance(node.value, float):
        return _helper("decimal", node, repr(node.value))
    if isinstance(node, ast.Compare) and all(type(op) in COMPARISONS for op in node.ops):
        sides = [_rewrite(side, record) for side in (node.left, *node.comparators)]
        return _helper("compare", node, " ".join(COMPARISONS[type(op)] for op in node.ops), *sides)
    if isinstance(node, ast.BinOp):
        node.left, node.right = _rewrite(node.left, record), _rewrite(node.right, record)
        if isinstance(node.op, ast.Div | ast.Pow):
            method = "divide" if isinstance(node.op, ast.Div) else "power"
            return _helper(method, node, record, node.left, node.right)
    elif isinstance(node, ast.UnaryOp) and not isinstance(node.op, ast.Not):
        node.operand = _rewrite(node.operand, record)
    elif isinstance(node, ast.List | ast.Tuple):
        node.elts = [_rewrite(item, record) for item in node.elts]
    elif isinstance(node, ast.ListComp | ast.GeneratorExp):
        node.elt = _rewrite(node.elt, record)
    elif isinstance(node, ast.Starred):
        node.value = _rewrite(node.value, record)
    elif isinstance(node, ast.Call) and not node.keywords:
        name = getattr(node.func, "id", getattr(node.func, "attr", ""))
        # Under a guard or a binder, a term need not be defined everywhere.
        record &= name not in ("Implies", "Piecewise", "ForAll", "At", "Remainder", "subs", "limit")
        return _helper("call", node, record, node.func, *(_rewrite(arg, record) for arg in node.args))
    return node


class AsWritten:
    """What the rewritten file calls. It gathers the partial terms of the theorem being made."""

    def __init__(self) -> None:
        self.partial: list[sympy.Expr] = []

    def theorem(self, make: Any, /, *args: Any, **named: Any) -> Any:
        partial, self.partial = self.partial, []
        if make is Theorem:
            named["defined"] = [*named.get("defined", ()), *partial]
        return make(*args, **named)

    def decimal(self, text: str) -> sympy.Expr:
        return sympy.Rational(text)

    def compare(self, operators: str, *sides: Any) -> Any:
        if not all(isinstance(side, NUMBERS) and not isinstance(side, bool) for side in sides):
            raise TypeError("A comparison in a Theorem must be between numbers or SymPy expressions.")
        return sympy.And(*map(compare, sides, operators.split(), sides[1:]))

    def divide(self, record: bool, top: Any, bottom: Any) -> Any:
        self._note(record, sympy.Pow, bottom, -1)
        return (
            sympy.Rational(top, bottom) if isinstance(top, int) and isinstance(bottom, int) else top / bottom
        )

    def power(self, record: bool, base: Any, exponent: Any) -> Any:
        self._note(record, sympy.Pow, base, exponent)
        inexact = isinstance(base, int) and isinstance(exponent, int) and exponent < 0
        return operator.pow(sympy.Integer(base) if inexact else base, exponent)

    def call(self, record: bool, function: Any, *args: Any) -> Any:
        if isinstance(function, type) and issubclass(function, sympy.Rel) and len(args) == 2:
            return function(*args, evaluate=False)
        if function is sympy.log or function is sympy.sqrt:
            self._note(record, PARTIAL[function], *args)
        return function(*args)

    def _note(self, record: bool, function: Any, *args: Any) -> None:
        if record and all(isinstance(arg, NUMBERS) for arg in args):
            self.partial.append(function(*args, evaluate=False))
