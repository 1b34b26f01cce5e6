"""Real inequalities, by z3.

A term that is not algebraic becomes an unknown, tied to the others by true facts about its function.
So "no solution" is a proof, while a solution is only a hint.
"""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cached_property, reduce
from typing import Any

import z3

from derive.algebra.terms import HALF, ONE, PI, ZERO, Term, call, raised
from derive.proof.kernel.links import formula
from derive.proof.kernel.logic import TRUE, both
from derive.proof.kernel.points import Valuation
from derive.proof.kernel.reading import read
from numeric.balls import precision

# Yields one of z3's methods, and limits in steps and milliseconds, for as long as it is worth trying.
Tries = Callable[[], Iterable[tuple[str, int, int]]]

MOST_POWER = 64
# Of the bounds on a constant such as exp(2). Longer ones slow z3 down.
BOUND_BITS = 40
OPERATIONS: dict[str, Callable[..., Any]] = {
    "<": operator.lt, "<=": operator.le, "==": operator.eq, "!=": operator.ne,
    "not": z3.Not, "implies": z3.Implies, "iff": operator.eq, "if": z3.If, "+": z3.Sum, "*": z3.Product,
    "abs": lambda x: z3.If(x < 0, -x, x),
    "sign": lambda x: z3.If(x == 0, x, z3.If(x < 0, z3.RealVal(-1, x.ctx), z3.RealVal(1, x.ctx))),
    "floor": lambda x: z3.ToReal(z3.ToInt(x)),
    "min": lambda x, y: z3.If(x < y, x, y),
    "max": lambda x, y: z3.If(x > y, x, y),
}  # fmt: skip


class Solver:
    """With `fine`, it knows more of each function, and is slower."""

    def __init__(self, tries: Tries, fine: bool) -> None:
        self.tries, self.fine = tries, fine
        self.terms: dict[Term, Any] = {}
        self.axioms: list[Any] = []
        # For each function, its points: (where this one is defined, argument, value).
        self.graphs: dict[Any, list[tuple[Any, Any, Any]]] = defaultdict(list)
        self.model: Any = None

    @cached_property
    def context(self) -> z3.Context:
        """Its own, so that no answer depends on earlier problems. It takes milliseconds to make."""
        return z3.Context()

    def impossible(self, formulas: Iterable[Term]) -> bool:
        """Say whether plain formulas cannot all hold. If z3 thinks that they can, `model` is how."""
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

    def term(self, node: Term) -> Any:
        if node not in self.terms:
            self.terms[node] = self._translate(node)
        return self.terms[node]

    def _translate(self, node: Term) -> Any:
        head, args = node.head, node.args
        if head == "number":
            return z3.RealVal(str(node.value), self.context)
        if head in ("and", "or"):
            return (z3.And if head == "and" else z3.Or)(*map(self.term, args), self.context)
        if head in OPERATIONS:
            return OPERATIONS[head](*map(self.term, args))
        if head == "^" and 0 < abs(k := args[1].integer or 0) <= MOST_POWER:
            product = z3.Product([self.term(args[0])] * abs(k))
            return product if k > 0 else 1 / product
        if head in ("varies", "integrable"):
            return z3.FreshBool(ctx=self.context)
        unknown = self.terms[node] = z3.FreshReal(ctx=self.context)
        if node not in node.free:
            # Every fact is stated only where its term is defined.
            self._describe(node, self.term(both(*read(node)[1])), unknown)
        return unknown

    def _state(self, where: Any, *facts: Any) -> None:
        self.axioms.append(z3.Implies(where, z3.And(facts)))

    def _describe(self, node: Term, where: Any, y: Any) -> None:
        """State what is known of y, the value of `node`."""
        head = node.head
        with precision(BOUND_BITS):
            if not node.free and 1e-300 < (ball := Valuation().enclose(node)).abs_upper() < 1e300:
                self._state(where, y >= str(ball.lower().fmpq()), y <= str(ball.upper().fmpq()))
        if head in ("pi", "E"):
            return
        x = self.term(node.args[0])
        if head in ("exp", "log"):
            self._exponential(where, *((x, y) if head == "exp" else (y, x)))
        elif head == "^":
            self._power(where, node.args[0], node.args[1], y)
        elif head in ("f", "link"):
            order = node.args[1].integer if head == "f" else 0
            if node.value == "Phi" and order == 0:
                self._point((node.value, 0), where, *((-x, 1 - y) if head == "f" else (-y, 1 - x)), True)
            self._point((node.value, order), where, *((x, y) if head == "f" else (y, x)), order == 0)
            if head == "f" and order in (0, 1):
                self._state(where, y > 0, y < 1 if order == 0 else True)
            if self.fine and (elementary := formula(node)) is not None:
                self._state(where, y == self.term(read(elementary)[0]))
        elif head == "atan":
            limit = self.term(HALF * PI)
            self._point(head, where, x, y, increasing=True)
            self._state(where, -limit < y, y < limit, (x > 0) == (y > 0), (x < 0) == (y < 0))
        elif head in ("sin", "cos"):
            sine, cosine = (self.term(call(name, *node.args)) for name in ("sin", "cos"))
            self._point(head, where, x, y, increasing=False)
            self._state(where, sine * sine + cosine * cosine == 1, 2 * cosine >= 2 - x * x)
        elif head == "algebraic":
            self._state(where, reduce(lambda total, c: total * y + self.term(c), node.args[::-1], 0) == 0)

    def _point(self, function: Any, where: Any, x: Any, y: Any, increasing: bool) -> None:
        for there, a, b in self.graphs[function]:
            facts = [z3.Implies(x == a, y == b)]
            if increasing:
                facts += [z3.Implies(x < a, y < b), z3.Implies(x > a, y > b)]
            if function == "exp" and self.fine:
                # exp lies strictly above its tangents.
                facts.append(z3.Or(x == a, z3.And(y > b * (1 + x - a), b > y * (1 + a - x))))
            self._state(z3.And(where, there), *facts)
        self.graphs[function].append((where, x, y))

    def _exponential(self, where: Any, x: Any, y: Any) -> None:
        """y = exp x."""
        if not self.graphs["exp"]:
            self.graphs["exp"].append((self.term(TRUE), self.term(ZERO), self.term(ONE)))
        self._point("exp", where, x, y, increasing=True)
        self._state(where, y > 0, z3.Or(x == 0, y > 1 + x))
        if self.fine:
            # Taylor's cubic bounds exp x and exp(-x) from below, and |tanh(x/2)| < |x/2|.
            even, odd, excess = 1 + x * x / 2, x + x * x * x / 6, x * (y + 1) - 2 * (y - 1)
            self._state(z3.And(where, x != 0), y > even + odd, y * (even - odd) < 1, x * excess > 0)

    def _power(self, where: Any, base: Term, power: Term, y: Any) -> None:
        x, (top, bottom) = self.term(base), (power.rational or Fraction(1)).as_integer_ratio()
        if not 1 < bottom <= MOST_POWER:
            if power.integer is not None and top % 2 == 0:
                self._state(where, y >= 0)
            self._exponential(z3.And(where, x > 0), self.term(power) * self.term(call("log", base)), y)
            self._state(z3.And(where, x == 0, self.term(power) > 0), y == 0)
        elif top == 1:
            self._state(where, y >= 0, z3.Product([y] * bottom) == x)
        else:
            self._state(where, y == self.term(raised(raised(base, Fraction(1, bottom)), top)))
