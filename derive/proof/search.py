"""Guesses examples and counterexamples. No guess is trusted: the kernel certifies each one."""

import contextlib
import itertools
import random
from collections.abc import Iterator
from typing import Any

import sympy
import z3
from sympy import Expr, Rational, S, Symbol
from sympy.logic.boolalg import Boolean
from sympy.solvers.solveset import invert_real

from derive.proof.hints import hints
from derive.proof.kernel.balls import Point
from derive.proof.kernel.solver import Solver, Tries
from derive.proof.kernel.statement import is_bound
from derive.proof.kernel.terms import E, Linked, Normal, replace
from derive.proof.kernel.witness import Case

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
QUICK_GUESSES, GUESSES, EXACT_TRIES = 4, 150, 12
# Where each guess costs a quadrature.
QUICK_SLOW_GUESSES, SLOW_GUESSES = 2, 8


def guesses(tries: Tries, case: Case, thorough: bool) -> Iterator[Values]:
    """Yield the values that are worth certifying: a few samples, then z3's models, then more samples."""
    formulas, slow = case.formulas, _has_integral(sympy.Tuple(*case.formulas))
    samples = _samples(case.unknowns, formulas)
    quick = itertools.islice(samples, QUICK_SLOW_GUESSES if slow else QUICK_GUESSES)
    rest = itertools.islice(samples, SLOW_GUESSES if slow else GUESSES)
    exact_tries = EXACT_TRIES
    for values in (
        itertools.chain(quick, _models(tries, case.unknowns, formulas), rest) if thorough else quick
    ):
        point = Point(values)
        if any(point.holds(formula) is False for formula in formulas):
            continue
        # Exact arithmetic is slow, so few of the points that balls cannot settle get it.
        if unsettled := [formula for formula in formulas if not point.holds(formula)]:
            if slow and _has_integral(replace(sympy.Tuple(*unsettled), values)):
                continue
            exact_tries -= 1
            if exact_tries < 0 or not (thorough or point.holds(formulas[-1])):
                continue
        yield values


def _samples(unknowns: list[Symbol], formulas: list[Boolean]) -> Iterator[Values]:
    chance = random.Random(0)
    equations = [each for each in formulas if isinstance(each, sympy.Eq) and not is_bound(each)]
    if any(map(is_bound, formulas)):
        # An assumption about all x is most often a bound, and most easily met by a large one.
        yield {symbol: max(_allowed(symbol, EXTREME, formulas)) for symbol in unknowns}
    # SymPy would work out 2**1e9 in full.
    powers = sympy.Tuple(*formulas).atoms(sympy.Pow)
    extreme = EXTREME if all(power.exp.is_Rational for power in powers) else []
    for pool, count in ((ORDINARY, GUESSES // 3), (ORDINARY + extreme, GUESSES)):
        choices = {symbol: _allowed(symbol, pool, formulas) for symbol in unknowns}
        for i in range(count if unknowns else 1):
            values = {s: chance.choice(each) for s, each in choices.items()}
            if len(values) == 1:
                values = {s: each[i % len(each)] for s, each in choices.items()}
            yield _satisfy(equations, values)


def _models(tries: Tries, unknowns: list[Symbol], formulas: list[Boolean]) -> Iterator[Values]:
    problem = [each for each in formulas if not is_bound(each)]
    equations = [each for each in problem if isinstance(each, sympy.Eq)]
    coarse, fine = Solver(tries, fine=False), Solver(tries, fine=True)
    hinted = ((fine, identities) for identities in hints(fine, problem))
    for solver, identities in itertools.chain([(coarse, [])], hinted):
        problem += identities
        if solver.impossible(problem) or solver.model is None:
            return
        values = {s: _number(solver.model.eval(solver.term(s), model_completion=True)) for s in unknowns}
        yield values
        yield _satisfy(equations, values)
        if not solver.graphs:
            return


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
