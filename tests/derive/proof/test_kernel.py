"""The kernel believes no search, and refuses what is undefined or has no clear meaning."""

import re

import pytest
import sympy
from sympy import Derivative, Eq, Implies, Ne, Piecewise, Rational, Symbol, atan, erf, exp, log, sin, sqrt

from derive.proof import (
    E,
    ForAll,
    Theorem,
    expit,
    logit,
)
from derive.proof.door import statement_of
from derive.proof.kernel.checker import judge
from derive.proof.kernel.facts import Facts
from derive.proof.kernel.logic import Unproved
from derive.proof.search.effort import Attempts
from tests.derive.proof.common import b, compare, derive, f, plain, q, search, term, x, y, z


@pytest.mark.parametrize(
    "hint", [Eq(exp(x), 2), Eq(log(x**2), 2 * log(x)), Eq(sqrt(x) * sqrt(x + 1), sqrt(x * (x + 1)))], ids=str
)
def test_a_false_or_partial_hint_proves_nothing(hint):
    assert judge(statement_of(Theorem("it", exp(x) >= 1)), search([hint], {x: 1})).status == "undecided"


@pytest.mark.parametrize(
    ("claim", "assume", "guess"),
    [
        (erf(x) < 2 * x, [x > 0], {x: 1}),
        (erf(x) < 2 * x, [x > 0], {x: -1}),
        (compare(x**2, ">=", 0), [], {x: sqrt(-1, evaluate=False)}),
        (x >= y, [Eq(x, y)], {x: z, y: -z}),
        (Eq(sqrt(x**2) / sqrt(x), sqrt(x)), [], {x: -1}),
        (Ne(Symbol("x", even=True) ** 2 + 1, 2, evaluate=False), [], {x: 1}),
    ],
    ids=str,
)
def test_a_bad_guess_refutes_nothing(claim, assume, guess):
    assert judge(statement_of(Theorem("it", claim, assume)), search(guess=guess)).status != "refuted"


def test_a_proof_needs_a_true_example():
    for guess, status in [(3, "proved"), (0, "undecided")]:
        assert judge(statement_of(Theorem("it", x > 1, [x > 2])), search(guess={x: guess})).status == status


def test_a_gap_is_named():
    for assume, reason in [
        ([x > 2, x < 1], "contradict each other$"),
        ([x > 2], "no example of them was found$"),
        ([x > 0], "could not show"),
        ([1 / x > 2], "^an assumption may divide by zero"),
    ]:
        gap = judge(statement_of(Theorem("it", x > 1, assume)), search()).gap
        assert re.search(reason, "".join(map(str, gap.args)))


def test_a_good_guess_refutes():
    for claim, guess in [(x > 1, 0), (Ne(x**2, 2), sqrt(2)), (f(x) < 0.74, 1)]:
        found = judge(statement_of(Theorem("it", claim)), search(guess={x: guess}))
        assert (found.status, found.witness[1], found.lemmas) == ("refuted", {term(x): term(guess)}, ())
    found = judge(statement_of(Theorem("it", E(expit(x + z)) > 0.6)), search(guess={x: 0}))
    assert (found.status, found.lemmas) == ("refuted", ("certified bounds",))


def test_a_thorough_search_comes_last_and_tries_each_link():
    def guesses(scenario, thorough):
        return [{term(x): term(1)}] * thorough

    for claim, status in [(x > 0, "proved"), (f(x) > 0.74, "refuted"), (f(x) < 0.74, "refuted")]:
        found = judge(statement_of(Theorem("it", claim, [x >= 1])), search()._replace(guesses=guesses))
        assert found.status == status


def test_a_true_hint_is_used():
    for hints, status in [([compare(exp(x + y), "==", exp(x) * exp(y))], "proved"), ([], "undecided")]:
        theorem = Theorem("it", exp(x + y) > 6, [exp(x) > 2, exp(y) > 3])
        assert judge(statement_of(theorem), search(hints, {x: 1, y: 2})).status == status


def test_fruitless_tries_are_cut_short():
    effort = Attempts()
    tries = [len(list(effort.tries())) for _ in range(10)]
    assert tries[0] > tries[-1] == 0


# Each is false at one point only, or just beyond what the solver is told of the function.
@pytest.mark.parametrize(
    "claim",
    [
        exp(x) > 1 + x,
        exp(x) > 1 + x + x**2 / 2 + x**3 / 6,
        Implies(x <= y, exp(x) < exp(y)),
        Implies(x >= 0, erf(x) > 0),
        Implies(x <= 0, atan(x) < 0),
        Implies(x < y, sin(x) < sin(y)),
        Implies(x < y, f(x, 1) < f(y, 1)),
        f(x, 1) < 1,
        f(x, 2) > 0,
        sin(x) ** 2 < x**2,
        2 * sympy.cos(x) > 2 - x**2,
        x**100 > 0,
        x**101 >= 0,
        Implies(x >= 0, sqrt(x) > 0),
        Implies(x > 0, sqrt(x) > 0) & (x >= 0),
        Implies(x > 0, log(x) < x) & (x > 0),
        Eq(sympy.sign(x) ** 2, 1),
        compare(exp(1), "<", Rational("2.718281828459045")),
    ],
    ids=str,
)
def test_the_solver_is_told_nothing_false(claim):
    with pytest.raises(Unproved, match="the claim: could not show"):
        derive(claim)


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        (log(x) < x + 1, [x >= 0]),
        (Eq(expit(logit(x)), x), [x >= 0, x < 1]),
        (Eq(expit(logit(x)), x), [x > 0, x <= 1]),
        (1 / sqrt(x) + 1 > 0, [x >= 0]),
        (x**y + 1 > 0, [x >= 0, y >= 0]),
        (Piecewise((1, x > 0), (log(x) ** 2, True)) >= 0, []),
    ],
    ids=str,
)
def test_the_edge_of_a_domain_is_outside_it(claim, assume):
    with pytest.raises(Unproved, match="may be undefined"):
        derive(claim, assume)


@pytest.mark.parametrize(
    ("claim", "assume", "reason"),
    [
        (y > 0, [ForAll(Symbol("p", positive=True), Symbol("p", positive=True) > y)], "merely real"),
        (Symbol("∀x", real=True) > y, [ForAll(x, x**2 > y)], "cannot begin"),
        (compare(log(E(z) - 1), ">", 0), [], "may be undefined"),
        (Derivative(q, b) > 0, [], "not random"),
        (Derivative(E(expit(logit(x * q))), x) < 2, [x > 0, x <= 1], "near the point"),
        (Piecewise((1, x > 0)) > y, [y < 0], "must end with"),
    ],
    ids=str,
)
def test_what_has_no_clear_meaning_is_refused(claim, assume, reason):
    with pytest.raises(Unproved, match=reason):
        derive(claim, assume)


def test_each_assumption_is_defined_by_the_others_in_any_order():
    derive(y > 0, [1 / y > 0, log(x) < y, x > 1, y * x > 0])
    derive(x > 0, [1 / (x - 1) > 0, log(y) * (x - 1) > 0, y > 1])
    with pytest.raises(Unproved, match="an assumption"):
        derive(x > 0, [x > 1, 1 / y > 0])


@pytest.mark.parametrize(
    "claim",
    [
        Eq(exp(x) * exp(y) + 1, exp(x + y, evaluate=False) + 1, evaluate=False) | (x > 0),
        Eq(log(6), log(2) + log(3), evaluate=False),
        compare(exp(1), ">", Rational("2.718281828459045")),
        Implies(Eq(y, 2 * x), Eq(exp(y) - 1, (exp(x) - 1) * (exp(x) + 1), evaluate=False)),
    ],
    ids=range(4),
)
def test_what_z3_cannot_see_is_settled_before_it(claim):
    derive(claim)


def test_a_positive_power_of_zero_is_defined():
    derive(x**y >= 0, [x >= 0, y > 0])


def test_what_is_taken_as_true_must_be_defined():
    facts = Facts(search())
    with pytest.raises(Unproved, match="divide by zero"):
        facts.assume(term(1 / x > 0))
    facts.assume(term(x > 1))
    facts.assume(term(y / x > 0))
    assert facts.imply(plain(y > 0))


def test_a_contradiction_may_need_the_finer_facts():
    facts = Facts(search())
    facts.assume(term(x > 1))
    assert facts.exclude(plain(x < 0))
    assert facts.exclude(plain(exp(x) < Rational(5, 2)))
    assert not facts.exclude(plain(exp(x) < 3))
