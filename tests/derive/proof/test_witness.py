"""What a witness must meet, with the means of two-point laws worked out by hand."""

import itertools

import pytest
from sympy import Eq, Not, Rational, exp, log

from derive.algebra.terms import call, symbol
from derive.proof import Defined, E, ForAll, Integrable, Theorem, Varies, expit
from derive.proof.door import statement_of
from derive.proof.kernel.logic import FALSE, TRUE, truth
from derive.proof.kernel.witness import Scenario
from tests.derive.proof.common import b, compare, f, g, search, t, term, x, z


def certifies(claim, assume, *values, refuting=True, link="expit"):
    """The values are of the symbols in alphabetical order, then of b's two outcomes."""
    scenario = Scenario(statement_of(Theorem("it", claim, assume)), link, refuting)
    guess = [each if hasattr(each, "head") else term(each) for each in values]
    return scenario.certify(dict(zip(scenario.unknowns, guess, strict=True)), search())


@pytest.mark.parametrize(
    ("formula", "holds", "fails"),
    [
        (Eq(E(b**2), 5), (1, 3), (1, 2)),
        (Eq(E(b * E(b)), 4), (1, 3), (2, 3)),
        (Eq(E((b + z) ** 2), 6), (1, 3), (1, 2)),
        (b > 0, (1, 2), (1, 0)),
        (b < 3, (1, 2), (3, 2)),
        (Varies(b**2), (1, 2), (1, -1)),
        (Varies(b * z - z), (0, 0), (1, 1)),
        (Not(Varies(b)), (1, 1), (1, 2)),
    ],
    ids=str,
)
def test_a_law_of_two_points(formula, holds, fails):
    false = compare(2, "<", 1)
    assert certifies(false, [formula], *holds) and not certifies(false, [formula], *fails)
    assert certifies(formula, [], *fails) and not certifies(formula, [], *holds)


def test_a_mean_must_exist_at_both_outcomes():
    for outcomes in itertools.product((0, 1), repeat=2):
        exists = certifies(b > 5, [Integrable(exp(b * z**2))], *outcomes)
        assert exists is (outcomes == (0, 0))


def test_only_a_counterexample_needs_the_claim_defined():
    assert certifies(log(x) > 0, [], -1, refuting=False)
    assert not certifies(compare(exp(log(x), evaluate=False), ">", 2), [], -1)


@pytest.mark.parametrize(("link", "certified"), [("cauchy", True), ("expit", False)])
def test_each_link_is_made_particular(link, certified):
    """At 1, expit is 0.73 and cauchy 0.75."""
    assume = [f(1) > Rational("0.74"), g.inverse(Rational("0.74")) < 1, expit(1) < Rational("0.74")]
    assert certifies(x > 1, assume, 0, link=link) is certified
    assert certifies(f(1) < Rational("0.74"), [], link=link) is certified
    assert certifies(Defined(log(f(1) - Rational("0.74"))) & (x > 1), [], 0, link=link) is certified


def test_a_value_is_one_number():
    assert not certifies(x > 1, [ForAll(t, x >= t)], symbol("∀t"), refuting=False)
    assert not certifies(x > 2, [], E(expit(b))) and not certifies(x > 2, [], expit(z))
    assert certifies(x > 2, [], E(expit(z)))


def test_the_connectives_have_their_tables():
    tables = {
        "and": lambda p, q: p and q,
        "or": lambda p, q: p or q,
        "implies": lambda p, q: not p or q,
        "iff": lambda p, q: p == q,
        "not": lambda p: not p,
    }
    ways = {TRUE: [True], FALSE: [False], term(x > 0): [True, False]}
    for head, table in tables.items():
        for parts in itertools.product(ways, repeat=1 if head == "not" else 2):
            possible = set(itertools.starmap(table, itertools.product(*map(ways.get, parts))))
            assert truth(call(head, *parts), lambda _: None) is (
                None if len(possible) > 1 else possible.pop()
            )
