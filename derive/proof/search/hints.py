"""Suggests identities of exp and log that z3 may need. The kernel proves each before using it."""

import math
from collections.abc import Iterator
from fractions import Fraction

import z3

from derive.algebra.collection import collected, monomials, product
from derive.algebra.functions import exp, log
from derive.algebra.terms import ONE, Term, plus, raised, times
from derive.proof.kernel.logic import RELATIONS, compare
from derive.proof.kernel.solver import MOST_POWER, Solver

# In each round, the decimals to which z3's guesses at an exponent are rounded.
DECIMALS = (1, 1, 2, 3, 4)
LARGEST_EXPONENT = 100
LARGEST_MULTIPLE = 8


def hints(solver: Solver, problem: list[Term]) -> Iterator[list[Term]]:
    """Yield the identities to add before each of the solver's tries."""
    for formula in problem:
        solver.term(formula)
    yield [each for node in list(solver.terms) for each in _identities(node)]
    for decimals in DECIMALS:
        # To mention exp at a number is to give z3 its true value and tangent there.
        guessed = dict.fromkeys(map(exp, _guessed_exponents(solver, decimals)))
        if not (new := [compare(each, "==", each) for each in guessed if each not in solver.terms]):
            return
        yield new


def _guessed_exponents(solver: Solver, decimals: int) -> Iterator[Fraction]:
    for _, x, _ in solver.graphs["exp"] if solver.model is not None else ():
        value = solver.model.eval(x, model_completion=True)
        value = value.approx(decimals + 1) if z3.is_algebraic_value(value) else value
        if (
            z3.is_rational_value(value)
            and 0 < abs(near := round(value.as_fraction(), decimals)) < LARGEST_EXPONENT
        ):
            yield near


def _identities(node: Term) -> Iterator[Term]:
    if node.head == "exp":
        yield from _split_exponential(node)
    elif node.head in RELATIONS:
        yield from _join_logarithms(node.args[0] - node.args[1])


def _parts(total: Term) -> list[tuple[Fraction, Term]]:
    return [(c, product(1, monomial)) for monomial, c in monomials(total).items()]


def _split_exponential(node: Term) -> Iterator[Term]:
    """exp(a + b) = exp a exp b, and exp(p a/q)**q = (exp a)**p."""
    parts = _parts(node.args[0])
    if len(parts) > 1:
        factors = [exp(collected(c * rest)) for c, rest in parts]
        yield compare(node, "==", times(*factors))
        yield from (identity for factor in factors for identity in _identities(factor))
    elif parts:
        (top, bottom), rest = parts[0][0].as_integer_ratio(), parts[0][1]
        if (top, bottom) != (1, 1) and rest is not ONE and max(abs(top), bottom) <= LARGEST_MULTIPLE:
            left, right = [node] * bottom, [exp(rest)] * abs(top)
            yield (
                compare(times(*left), "==", times(*right))
                if top > 0
                else compare(times(*left, *right), "==", 1)
            )


def _join_logarithms(total: Term) -> Iterator[Term]:
    """Σ c log a = log Π a**c."""
    logs = [(c, term) for c, term in _parts(total) if term.head == "log"]
    scale = math.lcm(*(c.denominator for c, _ in logs))
    if len(logs) > 1 and all(abs(c * scale) <= MOST_POWER for c, _ in logs):
        joined = times(*(raised(term.args[0], c * scale) for c, term in logs))
        yield compare(plus(*(c * scale * term for c, term in logs)), "==", log(joined))
