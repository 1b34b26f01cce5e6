"""Real inequalities, by z3.

A term that is not algebraic becomes an unknown, tied to the others by true facts about its function.
So "no solution" is a proof, while a solution is only a hint. Effort is counted in z3's own steps
and in processor time, so a verdict does not depend on the machine's load.
"""

import operator
import time
from collections import defaultdict
from collections.abc import Iterable
from functools import reduce
from typing import Any

import sympy
import z3
from sympy import Basic, Expr, S
from sympy.logic.boolalg import Boolean

from derive.proof.balls import Point
from derive.proof.terms import INVERSE, E, Linked
from numeric.balls import precision

# z3's two methods in the order tried, and how many of its own steps each try may take.
TRIES = (("qfnra-nlsat", 20_000), ("smt", 50_000), ("qfnra-nlsat", 3_000_000))
# Processor time, for the rare search whose steps z3 does not count.
MOST_SECONDS = 1.5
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
    sympy.Eq: operator.eq,
    sympy.Ne: operator.ne,
    sympy.Lt: operator.lt,
    sympy.Le: operator.le,
    sympy.Gt: operator.gt,
    sympy.Ge: operator.ge,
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

    def __init__(self, fine: bool) -> None:
        self.fine = fine
        self.context = z3.Context()
        self.terms: dict[Basic, Any] = {}
        self.axioms: list[Any] = []
        # For each function, its points: (where this one is defined, argument, value).
        self.graphs: dict[Any, list[tuple[Any, Any, Any]]] = defaultdict(list)
        self.model: Any = None

    def impossible(self, formulas: Iterable[Boolean]) -> bool:
        """Say whether the formulas cannot all hold. If z3 thinks that they can, `model` is how."""
        problem = [*map(self.term, formulas), *self.axioms]
        for method, effort in TRIES:
            if (answer := self._ask(method, effort, problem)) != z3.unknown:
                break
        return answer == z3.unsat

    def _ask(self, method: str, effort: int, problem: list[Any]) -> Any:
        # z3 knows only the wall clock. If a busy machine ran it out, ask again with longer.
        for patience in (1.25, 5, 20, 80):
            solver = z3.Tactic(method, self.context).solver()
            solver.set(rlimit=effort, timeout=int(1000 * patience * MOST_SECONDS))
            solver.add(problem)
            clock, processor = time.perf_counter(), time.thread_time()
            answer = solver.check()
            timed_out = answer == z3.unknown and time.perf_counter() - clock > patience * MOST_SECONDS * 0.9
            if not timed_out or time.thread_time() - processor >= MOST_SECONDS:
                break
        self.model = solver.model() if answer == z3.sat else None
        return answer

    def refine(self, digits: int) -> bool:
        """Add the true value of exp near each point where `model` guessed it. Say whether any was new."""
        count = len(self.terms)
        for _, x, _ in list(self.graphs[sympy.exp]) if self.model is not None else ():
            value = self.model.eval(x, model_completion=True)
            value = value.approx(digits + 1) if z3.is_algebraic_value(value) else value
            if z3.is_rational_value(value) and abs(near := round(value.as_fraction(), digits)) < 100:
                self.term(sympy.exp(sympy.Rational(near)))
        return len(self.terms) > count

    def term(self, node: Basic) -> Any:
        if node not in self.terms:
            self.terms[node] = self._translate(node)
        return self.terms[node]

    def _translate(self, node: Basic) -> Any:
        if node.is_Rational:
            return z3.RealVal(f"{node.p}/{node.q}", self.context)
        if node in (S.true, S.false):
            return z3.BoolVal(bool(node), self.context)
        if node.func in CONNECTIVES:
            if self.fine and isinstance(node, sympy.Rel):
                self._join_logarithms(node.lhs - node.rhs)
            return CONNECTIVES[node.func](*map(self.term, node.args))
        if isinstance(node, sympy.Piecewise):
            *pieces, (last, _) = [map(self.term, piece) for piece in node.args]
            return reduce(lambda rest, piece: z3.If(*[*piece][::-1], rest), reversed(pieces), last)
        if node.is_Pow and node.exp.is_Integer and 0 < abs(node.exp) <= MOST_POWER:
            product = z3.Product([self.term(node.base)] * abs(node.exp.p))
            return product if node.exp > 0 else 1 / product
        if not isinstance(node, Expr):
            return z3.FreshBool(ctx=self.context)
        unknown = self.terms[node] = z3.FreshReal(ctx=self.context)
        if not node.free_symbols:
            with precision(BITS):
                if 1e-300 < abs(ball := Point().enclose(node)) < 1e300:
                    self.axioms += [unknown >= str(ball.lower().fmpq()), unknown <= str(ball.upper().fmpq())]
        if not isinstance(node, E | sympy.Symbol):
            self._describe(node, unknown)
        return unknown

    def _describe(self, node: Expr, y: Any) -> None:
        """State what is known of the function that gives y."""
        known, always = self.axioms, self.term(S.true)
        if node.func is sympy.exp or node is S.Exp1:
            self._exponential(always, self.term(node.as_base_exp()[1]), y)
            if self.fine:
                self._split_exponential(node.as_base_exp()[1], y)
        elif node.func is sympy.log:
            self._exponential(self.term(node.args[0]) > 0, y, self.term(node.args[0]))
        elif node.is_Pow:
            self._power(node, y)
        elif isinstance(node, Linked):
            name, order, x = node.args[0], node.args[1], self.term(node.args[2])
            if order == INVERSE:
                self._point(name, z3.And(x > 0, x < 1), y, x, increasing=True)
            else:
                self._point((name, order) if order else name, always, x, y, increasing=order == 0)
                known += [y > 0, y < 1] if order == 0 else [y > 0] if order == 1 else []
            if self.fine and (formula := node.formula()) is not None:
                known.append(
                    z3.Implies(z3.And(x > 0, x < 1) if order == INVERSE else always, y == self.term(formula))
                )
        elif node.func in (sympy.erf, sympy.atan):
            x, limit = self.term(node.args[0]), self.term(S.One if node.func is sympy.erf else S.Pi / 2)
            self._point(node.func, always, x, y, increasing=True)
            known += [-limit < y, y < limit, (x > 0) == (y > 0), (x < 0) == (y < 0)]
        elif node.func in (sympy.sin, sympy.cos):
            x, sine, cosine = (self.term(f(node.args[0])) for f in (sympy.S, sympy.sin, sympy.cos))
            self._point(node.func, always, x, y, increasing=False)
            known += [sine * sine + cosine * cosine == 1, sine * sine <= x * x, 2 * cosine >= 2 - x * x]

    def _point(self, function: Any, defined: Any, x: Any, y: Any, increasing: bool) -> None:
        for other_defined, a, b in self.graphs[function]:
            facts = [z3.Implies(x == a, y == b)]
            if increasing:
                facts += [z3.Implies(x < a, y < b), z3.Implies(x > a, y > b)]
            if function is sympy.exp and self.fine:
                # exp lies strictly above its tangents.
                facts.append(z3.Or(x == a, z3.And(y > b * (1 + x - a), b > y * (1 + a - x))))
            self.axioms.append(z3.Implies(z3.And(defined, other_defined), z3.And(facts)))
        self.graphs[function].append((defined, x, y))

    def _exponential(self, defined: Any, x: Any, y: Any) -> None:
        """Where `defined`, y = exp x."""
        if not self.graphs[sympy.exp]:
            self.graphs[sympy.exp].append((self.term(S.true), self.term(S.Zero), self.term(S.One)))
        self._point(sympy.exp, defined, x, y, increasing=True)
        facts = [y > 0, z3.Or(x == 0, y > 1 + x)]
        if self.fine:
            # Taylor's cubic bounds exp x and exp(-x) from below, and |tanh(x/2)| < |x/2|.
            even, odd = 1 + x * x / 2, x + x * x * x / 6
            facts.append(z3.Or(x == 0, z3.And(y > even + odd, y * (even - odd) < 1)))
            facts += [
                z3.Implies(x > 0, 2 * (y - 1) < x * (y + 1)),
                z3.Implies(x < 0, 2 * (y - 1) > x * (y + 1)),
            ]
        self.axioms.append(z3.Implies(defined, z3.And(facts)))

    def _split_exponential(self, exponent: Expr, y: Any) -> None:
        """exp(a + b) = exp a exp b, and exp(p a/q)**q = (exp a)**p."""
        parts = sympy.Add.make_args(sympy.expand_mul(exponent))
        multiple, rest = parts[0].as_coeff_Mul()
        if len(parts) > 1:
            self.axioms.append(
                y == z3.Product([self.term(sympy.exp(part, evaluate=False)) for part in parts])
            )
        elif multiple != 1 and rest != 1 and max(abs(multiple.p), multiple.q) <= 8:
            unit = self.term(sympy.exp(rest, evaluate=False))
            left, right = z3.Product([y] * multiple.q), z3.Product([unit] * abs(multiple.p))
            self.axioms.append(left == right if multiple > 0 else left * right == 1)

    def _join_logarithms(self, total: Expr) -> None:
        """exp Σ c log a = Π a**c, where each a is positive."""
        terms = [term.as_coeff_Mul() for term in sympy.Add.make_args(total)]
        logs = [(c, term) for c, term in terms if term.func is sympy.log]
        if len(logs) > 1:
            scale = sympy.ilcm(*(c.q for c, _ in logs))
            product = sympy.Mul(*(term.args[0] ** (c * scale) for c, term in logs))
            defined = z3.And([self.term(term.args[0]) > 0 for _, term in logs])
            self._exponential(
                defined, self.term(sum(c * scale * term for c, term in logs)), self.term(product)
            )

    def _power(self, node: Expr, y: Any) -> None:
        base, power = self.term(node.base), node.exp
        if power.is_Rational and 1 < power.q <= MOST_POWER:
            if power.p == 1:
                self.axioms.append(z3.Implies(base >= 0, z3.And(y >= 0, z3.Product([y] * power.q) == base)))
            else:
                root = sympy.Pow(node.base, S.One / power.q, evaluate=False)
                self.axioms.append(y == self.term(sympy.Pow(root, power.p, evaluate=False)))
            return
        self._exponential(base > 0, self.term(power) * self.term(sympy.log(node.base, evaluate=False)), y)
        self.axioms.append(z3.Implies(z3.And(base == 0, self.term(power) > 0), y == 0))
