"""Suggests identities of exp and log that z3 may need. The kernel proves each before using it."""

import math
from collections.abc import Iterator

import sympy
import z3
from sympy import Basic, Expr, Mul, Pow, exp, log
from sympy.logic.boolalg import Boolean

from derive.proof.kernel.solver import MOST_POWER, Solver
from derive.proof.kernel.terms import compare

# In each round, the decimals to which z3's guesses at an exponent are rounded.
DECIMALS = (1, 1, 2, 3, 4)
LARGEST_EXPONENT = 100
LARGEST_MULTIPLE = 8


def hints(solver: Solver, problem: list[Boolean]) -> Iterator[list[Boolean]]:
    """Yield the identities to add before each of the solver's tries."""
    for formula in problem:
        solver.term(formula)
    # erfinv comes from the formula for the probit, and cannot be read back.
    yield [each for node in list(solver.terms) if not node.has(sympy.erfinv) for each in _identities(node)]
    for decimals in DECIMALS:
        # To mention exp at a number is to give z3 its true value and tangent there.
        guessed = dict.fromkeys(map(exp, _guessed_exponents(solver, decimals)))
        if not (new := [compare(each, "==", each) for each in guessed if each not in solver.terms]):
            return
        yield new


def _guessed_exponents(solver: Solver, decimals: int) -> Iterator[Expr]:
    for _, x, _ in solver.graphs[exp] if solver.model is not None else ():
        value = solver.model.eval(x, model_completion=True)
        value = value.approx(decimals + 1) if z3.is_algebraic_value(value) else value
        if z3.is_rational_value(value) and abs(value.as_fraction()) < LARGEST_EXPONENT:
            yield sympy.Rational(round(value.as_fraction(), decimals))


def _identities(node: Basic) -> Iterator[Boolean]:
    if node.func is exp:
        yield from _split_exponential(node)
    elif isinstance(node, sympy.Rel) and node.has(log):
        yield from _join_logarithms(node.lhs - node.rhs)


def _split_exponential(node: Expr) -> Iterator[Boolean]:
    """exp(a + b) = exp a exp b, and exp(p a/q)**q = (exp a)**p."""
    parts = sympy.Add.make_args(sympy.expand_mul(node.exp))
    multiple, rest = parts[0].as_coeff_Mul()
    if len(parts) > 1:
        yield compare(node, "==", Mul(*map(exp, parts), evaluate=False))
        yield from (identity for part in parts for identity in _identities(exp(part)))
    elif multiple != 1 and rest != 1 and max(abs(multiple.p), multiple.q) <= LARGEST_MULTIPLE:
        left, right = [node] * multiple.q, [exp(rest)] * abs(multiple.p)
        left, right = (left, right) if multiple > 0 else (left + right, [])
        yield compare(Mul(*left, evaluate=False), "==", Mul(*right, evaluate=False))


def _join_logarithms(total: Expr) -> Iterator[Boolean]:
    """Σ c log a = log Π a**c."""
    terms = [term.as_coeff_Mul() for term in sympy.Add.make_args(total)]
    logs = [(c, term) for c, term in terms if term.func is log]
    scale = math.lcm(*(c.q for c, _ in logs))
    if len(logs) > 1 and all(abs(c * scale) <= MOST_POWER for c, _ in logs):
        product = Mul(*(Pow(term.args[0], c * scale) for c, term in logs))
        yield compare(sum(c * scale * term for c, term in logs), "==", log(product, evaluate=False))
