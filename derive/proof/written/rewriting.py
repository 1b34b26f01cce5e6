"""Rewrites Python so that each operator and call goes through `stand_ins`, under the name `HELPER`."""

import ast
import copy
from importlib.util import decode_source
from typing import Any

HELPER = "__as_written__"
OPERATORS = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.Pow: "pow", ast.USub: "neg",
    ast.BitAnd: "and_", ast.BitOr: "or_", ast.BitXor: "xor", ast.RShift: "rshift", ast.LShift: "lshift",
    ast.FloorDiv: "floordiv", ast.Mod: "mod", ast.Invert: "invert", ast.Not: "not_",
}  # fmt: skip
SIGNS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}


def compile_as_written(source: bytes, filename: str) -> Any:
    tree = Rewriter(decode_source(source)).visit(ast.parse(source, filename))
    return compile(ast.fix_missing_locations(tree), filename, "exec")


def called(node: ast.Call) -> str:
    return getattr(node.func, "id", getattr(node.func, "attr", ""))


class Rewriter(ast.NodeTransformer):
    """`stating` is true inside `Theorem(...)` and `Piecewise(...)`, where `==` states an equation."""

    def __init__(self, source: str, stating: bool = False) -> None:
        self.source, self.stating = source, stating

    def visit_Call(self, node: ast.Call) -> ast.AST:
        before, self.stating = self.stating, self.stating or called(node) in ("Theorem", "Piecewise")
        self.generic_visit(node)
        self.stating, node.func = before, _helper("function", node, node.func)
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if not isinstance(node.value, float):
            return node
        return _helper("decimal", node, node.value, ast.get_source_segment(self.source, node))

    def visit_BinOp(self, node: Any) -> ast.AST:
        self.generic_visit(node)
        operands = [node.operand] if isinstance(node, ast.UnaryOp) else [node.left, node.right]
        return _helper("operate", node, name, *operands) if (name := OPERATORS.get(type(node.op))) else node

    visit_UnaryOp = visit_BinOp

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        # The target is evaluated twice.
        has_call = any(isinstance(part, ast.Call | ast.NamedExpr) for part in ast.walk(node.target))
        self.generic_visit(node)
        if has_call or (name := OPERATORS.get(type(node.op))) is None:
            return node
        old = copy.copy(node.target)
        old.ctx = ast.Load()
        value = _helper("update", node, name, old, node.value)
        return ast.copy_location(ast.Assign([node.target], value), node)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        signs = [SIGNS.get(type(op), "") for op in node.ops]
        if not all(signs):
            return node
        return _helper("compare", node, self.stating, " ".join(signs), node.left, *node.comparators)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        """The right side is still evaluated only if the left does not settle the matter."""
        *firsts, result = map(self.visit, node.values)
        word = "and_" if isinstance(node.op, ast.And) else "or_"
        for first in reversed(firsts):
            joined = _helper("join", node, word, _helper("held", node), result)
            result = ast.IfExp(_helper("goes_on", node, word, first), joined, _helper("held", node))
        return ast.copy_location(result, node)

    def visit_If(self, node: Any) -> ast.AST:
        test, node.test = node.test, None
        self.generic_visit(node)
        node.test = self._test(test, choosing=isinstance(node, ast.IfExp))
        return node

    visit_IfExp = visit_While = visit_Assert = visit_If

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        node.iter, node.ifs = self.visit(node.iter), list(map(self._test, node.ifs))
        return node

    def visit_MatchValue(self, node: ast.MatchValue) -> ast.AST:
        return node

    def _test(self, node: ast.expr, choosing: bool = False) -> ast.expr:
        """Python needs a bool there. In `a if x == 0 else b` it is x's value that is meant, not its form."""
        if isinstance(node, ast.BoolOp):
            node.values = [self._test(value, choosing) for value in node.values]
            return node
        test = Rewriter(self.source).visit(node)
        if choosing and isinstance(node, ast.Compare) and isinstance(test, ast.Call):
            return _helper("chooses", node, *test.args[1:])
        return _helper("truth", node, test)


def _helper(method: str, place: ast.AST, *args: Any) -> ast.Call:
    nodes = [arg if isinstance(arg, ast.expr) else ast.Constant(arg) for arg in args]
    function = ast.Attribute(ast.Name(HELPER, ast.Load()), method, ast.Load())
    return ast.copy_location(ast.Call(function, nodes, []), place)
