"""Real inequalities, by z3.

A term that is not algebraic becomes an unknown, tied to the others by true facts about its function.
So "no solution" is a proof, while a solution is only a hint.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any

import sympy
import z3
from sympy import Basic, Expr, S
from sympy.logic.boolalg import Boolean

from derive.comparisons import COMPARISONS
from derive.proof.kernel.balls import Point
from derive.proof.kernel.reading import read
from derive.proof.kernel.terms import INVERSE, Linked
from derive.proof.theorem import Unproved
from numeric.balls import precision

# Yields one of z3's methods, and limits in steps and milliseconds, for as long as it is worth trying.
Tries = Callable[[], Iterable[tuple[str, int, int]]]

MOST_POWER = 64
# Of the bounds on a constant such as exp(2). Longer ones slow z3 down.
BITS = 40
CONNECTIVES = {
    sympy.And: z3.And,
    sympy.Or: z3.Or,
    sympy.Not: z3.Not,
    sympy.Implies: z3.Implies,
    sympy.Equivalent: lambda first, *rest: z3.And(*(first == other for other in rest)),
    sympy.Xor: lambda *parts: reduce(z3.Xor, parts),
    sympy.Add: z3.Sum,
    sympy.Mul: z3.Product,
    sympy.Abs: lambda x: z3.If(x < 0, -x, x),
    sympy.sign: lambda x: z3.If(x == 0, x, z3.If(x < 0, z3.RealVal(-1, x.ctx), z3.RealVal(1, x.ctx))),
    sympy.floor: lambda x: z3.ToReal(z3.ToInt(x)),
    sympy.Min: lambda *parts: reduce(lambda x, y: z3.If(x < y, x, y), parts),
    sympy.Max: lambda *parts: reduce(lambda x, y: z3.If(x > y, x, y), parts),
}


class Solver:
    """With `fine`, it knows more of each function, and is slower."""

    def __init__(self, tries: Tries, fine: bool) -> None:
        self.tries, self.fine = tries, fine
        self.context = z3.Context()
        self.terms: dict[Basic, Any] = {}
        self.axioms: list[Any] = []
        # For each function, its points: (where this one is defined, argument, value).
        self.graphs: dict[Any, list[tuple[Any, Any, Any]]] = defaultdict(list)
        self.model: Any = None

    def impossible(self, formulas: Iterable[Boolean]) -> bool:
        """Say whether the formulas cannot all hold. If z3 thinks that they can, `model` is how."""
        problem = [*map(self.term, formulas), *self.axioms]
        self.model = None
        for method, steps, milliseconds in self.tries():
            solver = z3.Tactic(method, self.context).solver()
            solver.set(rlimit=steps, timeout=milliseconds)
            solver.add(problem)
            if (answer := solver.check()) == z3.unsat:
                return True
            if answer == z3.sat:
                self.model = solver.model()
                break
        return False

    def term(self, node: Basic) -> Any:
        if node not in self.terms:
            self.terms[node] = self._translate(node)
        return self.terms[node]

    def _translate(self, node: Basic) -> Any:
        if node.is_Rational:
            return z3.RealVal(f"{node.p}/{node.q}", self.context)
        if node in (S.true, S.false):
            return z3.BoolVal(bool(node), self.context)
        if isinstance(node, sympy.Rel):
            return COMPARISONS[node.rel_op](*map(self.term, node.args))
        if node.func in CONNECTIVES:
            return CONNECTIVES[node.func](*map(self.term, node.args))
        if isinstance(node, sympy.Piecewise):
            value = self.term(node.args[-1].expr)
            for piece in reversed(node.args[:-1]):
                value = z3.If(self.term(piece.cond), self.term(piece.expr), value)
            return value
        if node.is_Pow and node.exp.is_Integer and 0 < abs(node.exp) <= MOST_POWER:
            product = z3.Product([self.term(node.base)] * abs(node.exp.p))
            return product if node.exp > 0 else 1 / product
        if not isinstance(node, Expr):
            return z3.FreshBool(ctx=self.context)
        unknown = self.terms[node] = z3.FreshReal(ctx=self.context)
        if not isinstance(node, sympy.Symbol):
            self._describe(node, self._defined(node), unknown)
        return unknown

    def _defined(self, node: Expr) -> Any:
        """Every fact below is stated only where its term is defined."""
        try:
            return z3.And(*map(self.term, read(node)[1]), self.context)
        except Unproved:
            return self.term(S.false)

    def _state(self, where: Any, *facts: Any) -> None:
        self.axioms.append(z3.Implies(where, z3.And(facts)))

    def _describe(self, node: Expr, where: Any, y: Any) -> None:
        """State what is known of y, the value of `node`."""
        with precision(BITS):
            if not node.free_symbols and 1e-300 < abs(ball := Point().enclose(node)) < 1e300:
                self._state(where, y >= str(ball.lower().fmpq()), y <= str(ball.upper().fmpq()))
        if node.func is sympy.exp or node is S.Exp1:
            self._exponential(where, self.term(node.as_base_exp()[1]), y)
        elif node.func is sympy.log:
            self._exponential(where, y, self.term(node.args[0]))
        elif node.is_Pow:
            self._power(where, node, y)
        elif isinstance(node, Linked):
            name, order, x = node.args[0], node.args[1], self.term(node.args[2])
            point = (y, x) if order == INVERSE else (x, y)
            self._point((name, max(order, 0)), where, *point, increasing=order <= 0)
            if order in (0, 1):
                self._state(where, y > 0, y < 1 if order == 0 else True)
            if self.fine and (formula := node.formula()) is not None:
                self._state(where, y == self.term(formula))
        elif node.func in (sympy.erf, sympy.atan):
            x, limit = self.term(node.args[0]), self.term(S.One if node.func is sympy.erf else S.Pi / 2)
            self._point(node.func, where, x, y, increasing=True)
            self._state(where, -limit < y, y < limit, (x > 0) == (y > 0), (x < 0) == (y < 0))
        elif node.func in (sympy.sin, sympy.cos):
            x, sine, cosine = (self.term(f(node.args[0])) for f in (S, sympy.sin, sympy.cos))
            self._point(node.func, where, x, y, increasing=False)
            self._state(
                where, sine * sine + cosine * cosine == 1, sine * sine <= x * x, 2 * cosine >= 2 - x * x
            )
        elif isinstance(node, sympy.CRootOf):
            self._state(
                where, reduce(lambda total, c: total * y + self.term(c), node.poly.all_coeffs(), 0) == 0
            )

    def _point(self, function: Any, where: Any, x: Any, y: Any, increasing: bool) -> None:
        for there, a, b in self.graphs[function]:
            facts = [z3.Implies(x == a, y == b)]
            if increasing:
                facts += [z3.Implies(x < a, y < b), z3.Implies(x > a, y > b)]
            if function is sympy.exp and self.fine:
                # exp lies strictly above its tangents.
                facts.append(z3.Or(x == a, z3.And(y > b * (1 + x - a), b > y * (1 + a - x))))
            self._state(z3.And(where, there), *facts)
        self.graphs[function].append((where, x, y))

    def _exponential(self, where: Any, x: Any, y: Any) -> None:
        """y = exp x."""
        if not self.graphs[sympy.exp]:
            self.graphs[sympy.exp].append((self.term(S.true), self.term(S.Zero), self.term(S.One)))
        self._point(sympy.exp, where, x, y, increasing=True)
        self._state(where, y > 0, z3.Or(x == 0, y > 1 + x))
        if self.fine:
            # Taylor's cubic bounds exp x and exp(-x) from below, and |tanh(x/2)| < |x/2|.
            even, odd, excess = 1 + x * x / 2, x + x * x * x / 6, x * (y + 1) - 2 * (y - 1)
            self._state(z3.And(where, x != 0), y > even + odd, y * (even - odd) < 1, x * excess > 0)

    def _power(self, where: Any, node: Expr, y: Any) -> None:
        base, power = self.term(node.base), node.exp
        if not (power.is_Rational and 1 < power.q <= MOST_POWER):
            if power.is_Integer and power % 2 == 0:
                self._state(where, y >= 0)
            logarithm = self.term(sympy.log(node.base, evaluate=False))
            self._exponential(z3.And(where, base > 0), self.term(power) * logarithm, y)
            self._state(z3.And(where, base == 0, self.term(power) > 0), y == 0)
        elif power.p == 1:
            self._state(where, y >= 0, z3.Product([y] * power.q) == base)
        else:
            root = sympy.Pow(node.base, S.One / power.q, evaluate=False)
            self._state(where, y == self.term(sympy.Pow(root, power.p, evaluate=False)))
