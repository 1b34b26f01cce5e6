"""Keeps the comparisons of a proof file as their author wrote them.

Left alone, SymPy makes `x/x` 1 before the checker sees it. So each comparison in the file is joined
by `Defined(term)` for any division, root or logarithm that was written in it and has vanished.
Inside `Theorem(...)`, also, SymPy decides nothing, `==` means `Eq`, and `0.1` and `1/3` are exact.
"""

import ast
from collections.abc import Callable
from typing import Any

import sympy
from sympy import Basic, Expr, Pow

from derive.comparisons import COMPARISONS
from derive.proof.kernel.terms import Defined, compare

HELPER = "__as_written__"
SIGNS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
RELATIONS = ("Eq", "Ne", "Lt", "Le", "Gt", "Ge", "Equality", "Unequality")
CONNECTIVES = ("Or", "Implies", "Equivalent")
# Under these a term need not be defined everywhere.
BINDERS = ("Piecewise", "At", "Subs", "Sum", "Integral", "limit", "integrate")


def compile_as_written(source: bytes, filename: str) -> Any:
    """Compile a proof file. Run it with an `AsWritten` under the global name `HELPER`."""
    tree = Rewriter().visit(ast.parse(source, filename))
    return compile(ast.fix_missing_locations(tree), filename, "exec")


class Rewriter(ast.NodeTransformer):
    exact = False

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if _called(node) in RELATIONS and len(node.args) == 2 and not node.keywords:
            return _helper(
                "relation", node, self.exact, _helper("mark", node), node.func, *map(self._term, node.args)
            )
        before, self.exact = self.exact, self.exact or _called(node) == "Theorem"
        self.generic_visit(node)
        self.exact = before
        return _helper("logic", node, _helper("mark", node), node) if _called(node) in CONNECTIVES else node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        return _helper("logic", node, _helper("mark", node), node) if isinstance(node.op, ast.BitOr) else node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        signs = [SIGNS.get(type(op), "") for op in node.ops]
        if not all(signs) or not (self.exact or signs in (["<"], ["<="], [">"], [">="])):
            return self.generic_visit(node)
        sides = map(self._term, (node.left, *node.comparators))
        return _helper("comparison", node, self.exact, _helper("mark", node), " ".join(signs), *sides)

    def _leave_test(self, node: Any) -> ast.AST:
        """Python needs a bool there."""
        test, node.test = node.test, ast.Constant(True)
        self.generic_visit(node)
        node.test = test
        return node

    visit_If = visit_IfExp = visit_While = visit_Assert = _leave_test

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        return node

    def _term(self, node: Any, watch: bool = True) -> Any:
        """Follow arithmetic and the arguments of calls."""
        if isinstance(node, ast.Constant) and isinstance(node.value, float) and self.exact:
            return _helper("decimal", node, repr(node.value))
        if isinstance(node, ast.BinOp):
            node.left, node.right = self._term(node.left, watch), self._term(node.right, watch)
            if isinstance(node.op, ast.Div | ast.Pow):
                method = "divide" if isinstance(node.op, ast.Div) else "power"
                return _helper(method, node, self.exact, watch, node.left, node.right)
        elif isinstance(node, ast.UnaryOp):
            node.operand = self._term(node.operand, watch)
        elif isinstance(node, ast.Call) and _called(node) not in RELATIONS:
            node.args = [self._term(arg, watch and _called(node) not in BINDERS) for arg in node.args]
            if watch and _called(node) in ("log", "ln", "sqrt") and not node.keywords:
                return _helper("call", node, node.func, *node.args)
        else:
            return self.visit(node)
        return node


def _called(node: ast.Call) -> str:
    return getattr(node.func, "id", getattr(node.func, "attr", ""))


def _helper(method: str, place: ast.AST, *args: Any) -> ast.Call:
    nodes = [arg if isinstance(arg, ast.expr) else ast.Constant(arg) for arg in args]
    function = ast.Attribute(ast.Name(HELPER, ast.Load()), method, ast.Load())
    return ast.copy_location(ast.Call(function, nodes, []), place)


class AsWritten:
    """What the rewritten file calls. `partial` holds the terms met so far that may be undefined."""

    def __init__(self) -> None:
        self.partial: list[Expr] = []

    def mark(self) -> int:
        return len(self.partial)

    def relation(self, exact: bool, mark: int, kind: Any, left: Any, right: Any) -> Any:
        if not hasattr(kind, "rel_op"):
            return kind(left, right)
        return self._formula(exact, mark, [kind.rel_op], (left, right), lambda: kind(left, right))

    def comparison(self, exact: bool, mark: int, text: str, *sides: Any) -> Any:
        signs = text.split()
        results = (COMPARISONS[sign](a, b) for sign, a, b in zip(signs, sides, sides[1:], strict=False))
        if not any(isinstance(side, Basic) for side in sides):
            return all(results) if len(signs) > 1 else next(results)
        return self._formula(exact, mark, signs, sides, results.__next__)

    def _formula(self, exact: bool, mark: int, signs: list[str], sides: Any, usual: Callable[[], Any]) -> Any:
        whole = sympy.Tuple(*(sympy.sympify(side, strict=True) for side in sides))
        lost = [Defined(term) for term in self.partial[mark:] if not _survives(term, whole)]
        if exact or lost or (whole.free_symbols and whole.has(sympy.Float)):
            return sympy.And(*map(compare, whole, signs, whole[1:]), *lost)
        return usual()

    def logic(self, mark: int, formula: Any) -> Any:
        """SymPy makes `P | ~P` true, wherever P is or is not defined."""
        return sympy.And(*map(Defined, self.partial[mark:])) if formula is sympy.true else formula

    def decimal(self, text: str) -> Expr:
        return sympy.Rational(text)

    def divide(self, exact: bool, watch: bool, top: Any, bottom: Any) -> Any:
        if watch and isinstance(bottom, Expr):
            for factor in sympy.Mul.make_args(bottom):
                self._note(Pow, factor.base if factor.is_Pow and factor.exp.is_Rational else factor, -1)
        return (sympy.Integer(top) if exact and isinstance(top, int) else top) / bottom

    def power(self, exact: bool, watch: bool, base: Any, exponent: Any) -> Any:
        whole = isinstance(exponent, int | sympy.Integer)
        if watch and not (whole and exponent >= 0):
            self._note(Pow, base, exponent)
        return (sympy.Integer(base) if exact and isinstance(base, int) else base) ** exponent

    def call(self, function: Any, *args: Any) -> Any:
        if function is sympy.log:
            self._note(sympy.log, *args)
        elif function is sympy.sqrt:
            self._note(Pow, *args, sympy.S.Half)
        return function(*args)

    def _note(self, function: Any, first: Any, *rest: Any) -> None:
        numbers = all(isinstance(arg, Expr | int | float) for arg in (first, *rest))
        if numbers and not sympy.sympify(first).is_positive:
            self.partial.append(function(first, *rest, evaluate=False))


def _survives(term: Expr, whole: Basic) -> bool:
    if term.is_Pow and term.exp == -1:
        return any(power.base == term.base and power.exp.is_negative for power in whole.atoms(Pow))
    return term in whole.atoms(Pow, sympy.log)
