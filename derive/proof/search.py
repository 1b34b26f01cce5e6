"""Guesses examples and counterexamples. No guess is trusted: `certain` judges each one."""

import contextlib
import itertools
import random
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import sympy
import z3
from sympy import Expr, Rational, S, Symbol
from sympy.logic.boolalg import Boolean
from sympy.solvers.solveset import invert_real

from derive.proof.balls import Point
from derive.proof.facts import REFINEMENTS
from derive.proof.solver import Solver
from derive.proof.statement import Shape, Statement, certain, is_bound
from derive.proof.terms import FORMULAS, E, Linked, Normal, Random, Str, replace

Values = dict[Symbol, Expr]


def _both_signs(*sizes: str) -> list[Expr]:
    return [sign * Rational(size) for size in sizes for sign in (1, -1)]


ORDINARY = [
    *_both_signs("1/2", "2", "1", "3"),
    *map(Rational, ("1/4", "3/4", "0", "1/3", "5", "3/2", "7/8", "1/8")),
]
EXTREME = _both_signs("10", "1/10", "9/10", "11/10", "40", "1/1000", "999/1000", "1000", "1e-9", "1e9")
# How far from a symbol's own bounds to look.
SHIFTS = _both_signs("1", "1e-3", "1e-9")
QUICK_GUESSES, GUESSES, SLOW_GUESSES, EXACT_TRIES = 4, 150, 8, 12


class Search:
    def __init__(self, statement: Statement) -> None:
        self.statement = statement
        whole = sympy.Tuple(*statement.hypotheses, *statement.conditions, statement.claim)
        self.links = sorted({each.args[0] for each in whole.atoms(Linked)} - set(map(Str, FORMULAS)), key=str)
        self.effects = [s for s in statement.symbols if isinstance(s, Random) and not isinstance(s, Normal)]
        self.outcomes = tuple({b: Symbol(f"{b.name}[{i}]", real=True) for b in self.effects} for i in (1, 2))
        self.unknowns = [s for s in statement.symbols if not isinstance(s, Random)]
        self.unknowns += [symbol for outcome in self.outcomes for symbol in outcome.values()]
        self.slow = _has_integral(whole)

    @cached_property
    def shapes(self) -> list[Shape]:
        names = ["expit", "cauchy"] if self.links else [""]
        return [Shape(dict.fromkeys(self.links, Str(name)), self.outcomes) for name in names]

    def example(self) -> bool:
        """Say whether the assumptions are certain to hold somewhere."""
        return any(
            self._solve(shape.cases(self.statement.hypotheses), thorough=True) is not None
            for shape in self.shapes
        )

    def counterexample(self, thorough: bool) -> dict[str, str] | None:
        """Return a point where the assumptions hold, and the claim is defined and false."""
        for shape in self.shapes[: None if thorough else 1]:
            formulas = shape.cases([*self.statement.hypotheses, *self.statement.conditions])
            formulas.append(sympy.Or(*(sympy.Not(case) for case in shape.cases([self.statement.claim]))))
            if (values := self._solve(formulas, thorough)) is not None:
                return self._describe(shape, values)
        return None

    def _solve(self, formulas: list[Boolean], thorough: bool) -> Values | None:
        guesses = self._guesses(formulas)
        quick = itertools.islice(guesses, 2 if self.slow else QUICK_GUESSES)
        rest = itertools.islice(guesses, SLOW_GUESSES if self.slow else GUESSES)
        exact_tries = EXACT_TRIES
        for values in itertools.chain(quick, self._models(formulas), rest) if thorough else quick:
            point = Point(values)
            if any(point.holds(formula) is False for formula in formulas):
                continue
            # Exact arithmetic is slow, so few of the points that balls cannot settle get it.
            if unsettled := [formula for formula in formulas if not point.holds(formula)]:
                if self.slow and _has_integral(replace(sympy.Tuple(*unsettled), values)):
                    continue
                exact_tries -= 1
                if exact_tries < 0 or not (thorough or point.holds(formulas[-1])):
                    continue
            if certain(self.statement, formulas, values):
                return values
        return None

    def _guesses(self, formulas: list[Boolean]) -> Iterator[Values]:
        chance = random.Random(0)
        equations = [each for each in formulas if isinstance(each, sympy.Eq) and not is_bound(each)]
        if any(map(is_bound, formulas)):
            # An assumption about all x is most often a bound, and most easily met by a large one.
            yield {symbol: max(_allowed(symbol, EXTREME, formulas)) for symbol in self.unknowns}
        # SymPy would work out 2**1e9 in full.
        powers = sympy.Tuple(*formulas).atoms(sympy.Pow)
        extreme = EXTREME if all(power.exp.is_Rational for power in powers) else []
        for pool, count in ((ORDINARY, GUESSES // 3), (ORDINARY + extreme, GUESSES)):
            choices = {symbol: _allowed(symbol, pool, formulas) for symbol in self.unknowns}
            for i in range(count if self.unknowns else 1):
                values = {s: chance.choice(each) for s, each in choices.items()}
                if len(values) == 1:
                    values = {s: each[i % len(each)] for s, each in choices.items()}
                yield _satisfy(equations, values)

    def _models(self, formulas: list[Boolean]) -> Iterator[Values]:
        problem = [each for each in formulas if not is_bound(each)]
        coarse, fine = Solver(fine=False), Solver(fine=True)
        for solver, digits in [(coarse, 0), *((fine, digits) for digits in REFINEMENTS)]:
            if solver.impossible(problem) or solver.model is None:
                return
            numbers = (solver.model.eval(solver.term(s), model_completion=True) for s in self.unknowns)
            values = dict(zip(self.unknowns, map(_number, numbers), strict=True))
            yield values
            yield _satisfy([each for each in problem if isinstance(each, sympy.Eq)], values)
            if not solver.graphs or (solver is fine and not fine.refine(digits)):
                return

    def _describe(self, shape: Shape, values: Values) -> dict[str, str]:
        witness = {s.name: str(values[s]) for s in self.statement.symbols if s in values}
        for b in self.effects:
            witness[b.name] = (
                " or ".join(str(values[outcome[b]]) for outcome in self.outcomes) + ", equally likely"
            )
        return witness | {str(name): str(link) for name, link in shape.links.items()}


def _has_integral(node: sympy.Basic) -> bool:
    return any(each.has(Normal) for each in node.atoms(E))


def _allowed(symbol: Symbol, pool: list[Expr], formulas: list[Boolean]) -> list[Expr]:
    bounds = [each for each in formulas if isinstance(each, sympy.Rel) and symbol in each.args]
    bounds = [each for each in bounds if any(side.is_Rational for side in each.args)]
    limits = sorted({side for each in bounds for side in each.args if side.is_Rational})
    near = [*limits, *((a + b) / 2 for a, b in itertools.pairwise(limits))]
    near += [limit + shift for limit in limits for shift in SHIFTS]
    values = dict.fromkeys([*pool, *near])
    return [
        x for x in values if all(each.func(*(x if a == symbol else a for a in each.args)) for each in bounds)
    ] or pool


def _satisfy(equations: list[Boolean], guess: Values) -> Values:
    """Solve each equation for a symbol that no earlier one has used."""
    values, used = dict(guess), set[Symbol]()
    for equation in equations:
        free = sorted(equation.free_symbols & values.keys() - used, key=lambda s: (s != equation.lhs, s.name))
        used |= equation.free_symbols
        for symbol in free:
            others = {other: value for other, value in values.items() if other != symbol}
            if (root := _root(equation, symbol, others)) is not None:
                values[symbol] = root
                break
    return values


def _root(equation: Boolean, symbol: Symbol, others: Values) -> Expr | None:
    with contextlib.suppress(ValueError, TypeError, NotImplementedError):
        expression = (equation.lhs - equation.rhs).xreplace(others)
        expression = expression.replace(lambda node: isinstance(node, Linked), lambda f: f.formula() or f)
        solved, value = sympy.solve_linear(expression, symbols=[symbol])
        if solved != symbol:
            solved, roots = invert_real(expression, 0, symbol)
            value = max(roots) if isinstance(roots, sympy.FiniteSet) else S.NaN
        if solved == symbol and value.is_number and value.is_real:
            return value
    return None


def _number(value: Any) -> Expr:
    if not z3.is_algebraic_value(value):
        return Rational(value.as_fraction()) if z3.is_rational_value(value) else S.Zero
    near = Rational(value.approx(20).as_fraction())
    polynomial = sympy.Poly([each.as_long() for each in reversed(value.poly())], Symbol("x"))
    return min(polynomial.real_roots(), key=lambda root: abs(root.evalf(20) - near))
