"""Guesses examples and counterexamples. No guess is trusted: the kernel certifies each one."""

import contextlib
import itertools
import random
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import z3

from derive.algebra.terms import ONE, ZERO, Term, Unsupported, number, substitute, uses
from derive.comparisons import COMPARISONS
from derive.proof.kernel.logic import RELATIONS, Unproved, both
from derive.proof.kernel.points import Valuation
from derive.proof.kernel.reading import read
from derive.proof.kernel.solver import Solver, Tries
from derive.proof.kernel.statement import is_bound
from derive.proof.kernel.witness import Scenario
from derive.proof.search.hints import hints
from derive.proof.search.isolating import solutions
from derive.proof.search.regions import likely_witnesses

Values = dict[Term, Term]


def _both_signs(*sizes: str) -> list[Fraction]:
    return [sign * Fraction(size) for size in sizes for sign in (1, -1)]


ORDINARY = [
    *_both_signs("1/2", "2", "1", "3"),
    *map(Fraction, ("1/4", "3/4", "0", "1/3", "5", "3/2", "7/8", "1/8")),
]
EXTREME = _both_signs("10", "1/10", "9/10", "11/10", "40", "1/1000", "999/1000", "1000", "1e-9", "1e9")
HUGE = Fraction(10**20)
# How far from a symbol's own bounds to look.
SHIFTS = _both_signs("1", "1e-3", "1e-9")
QUICK_GUESSES, GUESSES, EXACT_TRIES = 4, 150, 12
# Where each guess costs a quadrature.
QUICK_SLOW_GUESSES, SLOW_GUESSES = 1, 8


def guesses(tries: Tries, scenario: Scenario, thorough: bool) -> Iterator[Values]:
    """Yield what is worth certifying: a few samples, z3's models, more samples, and the bounds' own."""
    unknowns, formulas = scenario.unknowns, scenario.formulas
    fixed, slow = solutions(formulas), uses(both(*formulas), ["E"])
    samples = (_satisfying(fixed, each) for each in _samples(unknowns, formulas))
    models = (
        each for model in _models(tries, unknowns, formulas) for each in (model, _satisfying(fixed, model))
    )
    quick = itertools.islice(samples, QUICK_SLOW_GUESSES if slow else QUICK_GUESSES)
    rest = itertools.islice(samples, SLOW_GUESSES if slow else GUESSES)
    exact_tries, seen = EXACT_TRIES, []
    ones = dict.fromkeys(unknowns, ONE)
    bounded = ({x: substitute(at.get(x, x), ones) for x in unknowns} for at in likely_witnesses(formulas))
    every = itertools.chain(quick, models, rest, bounded)
    for values in every if thorough else quick:
        point = Valuation(values)
        if values in seen or any(point.holds(formula) is False for formula in formulas):
            continue
        seen.append(values)
        # Exact arithmetic is slow, so few of the points that balls cannot settle get it.
        if unsettled := [formula for formula in formulas if not point.holds(formula)]:
            if slow and any(_hinges_on_a_mean(read(substitute(each, values))[0]) for each in unsettled):
                continue
            if _misses_a_forall(unsettled, values) or (not thorough and any(map(is_bound, unsettled))):
                continue
            exact_tries -= 1
            if exact_tries < 0 or not (thorough or point.holds(formulas[-1])):
                continue
        yield values


def _misses_a_forall(formulas: list[Term], values: Values) -> bool:
    general = both(*filter(is_bound, formulas))
    points = (Valuation(dict.fromkeys(general.free, number(x)) | values) for x in ORDINARY)
    return any(point.holds(general) is False for point in points)


def _hinges_on_a_mean(formula: Term) -> bool:
    return uses(formula, ["E"]) and not (formula.head == "==" and formula.args[0] is formula.args[1])


def _samples(unknowns: list[Term], formulas: list[Term]) -> Iterator[Values]:
    chance = random.Random(0)
    if any(map(is_bound, formulas)):
        # An assumption about all x is most often a bound, and most easily met by a large one.
        yield {x: number(max(_allowed(x, [HUGE], formulas))) for x in unknowns}
    for pool, count in ((ORDINARY, GUESSES // 3), (ORDINARY + EXTREME, GUESSES)):
        choices = {x: _allowed(x, pool, formulas) for x in unknowns}
        for i in range(count if unknowns else 1):
            yield {
                x: number(each[i % len(each)] if len(choices) == 1 else chance.choice(each))
                for x, each in choices.items()
            }


def _models(tries: Tries, unknowns: list[Term], formulas: list[Term]) -> Iterator[Values]:
    problem = [each for each in formulas if not is_bound(each)]
    coarse, fine = Solver(tries, fine=False), Solver(tries, fine=True)
    hinted = ((fine, identities) for identities in hints(fine, problem))
    for solver, identities in itertools.chain([(coarse, [])], hinted) if unknowns else ():
        problem += [read(each)[0] for each in identities]
        if solver.impossible(problem) or solver.model is None:
            return
        yield {x: _number(solver.model.eval(solver.term(x), model_completion=True)) for x in unknowns}
        if not solver.graphs:
            return


def _allowed(x: Term, pool: list[Fraction], formulas: list[Term]) -> list[Fraction]:
    bounds = [each for each in formulas if each.head in RELATIONS and x in each.args]
    bounds = [each for each in bounds if any(side.head == "number" for side in each.args)]
    limits = sorted({side.value for each in bounds for side in each.args if side.head == "number"})
    near = [*limits, *((a + b) / 2 for a, b in itertools.pairwise(limits))]
    near += [limit + shift for limit in limits for shift in SHIFTS]

    def meets(bound: Term, value: Fraction) -> bool:
        return COMPARISONS[bound.head](*(value if side is x else side.value for side in bound.args))

    return [
        value for value in dict.fromkeys([*pool, *near]) if all(meets(each, value) for each in bounds)
    ] or pool


def _satisfying(fixed: Values, guess: Values) -> Values:
    """Give the symbols that equations fix the values that the others leave them."""
    values = dict(guess)
    for x in reversed(fixed):
        with contextlib.suppress(Unproved, Unsupported):
            value, conditions = read(substitute(fixed[x], values))
            if Valuation().holds(both(*conditions)):
                values[x] = value
    return values


def _number(value: Any) -> Term:
    if not z3.is_algebraic_value(value):
        return number(value.as_fraction()) if z3.is_rational_value(value) else ZERO
    coefficients = [each.as_long() for each in value.poly()]
    if len(coefficients) == 3:
        c, b, a = map(number, coefficients)
        half_gap = ((b**2 - 4 * a * c) / (4 * a**2)) ** Fraction(1, 2)
        return read(-b / (2 * a) + (-half_gap if value.index() == 1 else half_gap))[0]
    return Term("algebraic", map(number, coefficients), value.index() - 1)
