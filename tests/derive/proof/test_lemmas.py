"""Each standard lemma asks and gives what a textbook says, here written out for one case."""

import pytest
from sympy import Abs, And, Derivative, Eq, Implies, Not, Or, Rational, exp, log, sin, sqrt

from derive.algebra.collection import FULLY, collected
from derive.proof import (
    E,
    Normal,
    Var,
    Varies,
    by_parts,
    certified_bound,
    change_of_variable,
    door,
    fundamental_theorem,
    heat_uniqueness,
    jensen,
    positivity,
    taylor,
)
from derive.proof.kernel.bounding import STEPS_UNASKED
from derive.proof.kernel.lemmas import DIFFERENTIATION, rule_of
from derive.proof.kernel.logic import Unproved, conjuncts
from derive.proof.kernel.reading import read
from derive.proof.kernel.statement import Citation
from tests.derive.proof.common import b, compare, f, g, q, s, t, term, x, y, z

w = Normal("w")


def meaning(formula):
    """Up to the order of an And or Or."""
    if formula.head in ("and", "or"):
        parts = conjuncts(formula) if formula.head == "and" else formula.args
        return formula.head, frozenset(map(meaning, parts))
    if formula.head in ("not", "implies"):
        return formula.head, *map(meaning, formula.args)
    return collected(formula, FULLY)


def meanings(formulas):
    return {meaning(read(each)[0]) for each in formulas}


def within(error, limit):
    return [compare(-limit, "<=", error), compare(error, "<=", limit)]


tight = Eq(E(q), E(f(z)))
rule_cases = {
    "positivity": (
        positivity(q >= f(z), Eq(b, x)),
        [q >= f(z), Implies(Eq(q, f(z)), Eq(b, x))],
        [E(q) >= E(f(z)), Implies(tight, Eq(q, f(z))), Implies(tight, Not(Varies(b)))],
        [],
        [],
    ),
    "jensen": (
        jensen(f(t), t, s, b, x, y),
        [x < b, b < y, Implies(And(x < s, s < t, t < y), f(s, 1) > f(t, 1)), Var(b) > 0],
        [E(f(b)) < f(E(b))],
        [t, s],
        [b, x, y],
    ),
    "fundamental theorem": (
        fundamental_theorem(f(t), t, x, y),
        [
            Implies(Or(And(x <= t, t <= y), And(y <= t, t <= x)), f(t, 1) >= 0),
            Implies(Or(And(x < t, t < y), And(y < t, t < x)), f(t, 1) > 0),
        ],
        [Implies(x < y, f(x) < f(y)), Implies(Eq(x, y), Eq(f(x), f(y))), Implies(x > y, f(x) > f(y))],
        [t],
        [x, y],
    ),
    "taylor 0": (
        taylor(f(t), t, x, y, 0, s),
        [Abs(f(t, 1)) <= s],
        within(f(x + y) - f(x), s * Abs(y)),
        [t],
        [x, y, s],
    ),
    "taylor 2": (
        taylor(f(t), t, x, y, 2, s),
        [Abs(f(t, 3)) <= s],
        within(f(x + y) - f(x) - y * f(x, 1) - y**2 * f(x, 2) / 2, s * Abs(y**3, evaluate=False) / 6),
        [t],
        [x, y, s],
    ),
    "taylor 1": (
        taylor(f(t), t, x, y, 1, s),
        [Abs(f(t, 2)) <= s],
        within(f(x + y) - f(x) - y * f(x, 1), s * y**2 / 2),
        [t],
        [x, y, s],
    ),
    "by parts": (by_parts(f(x * z + w), z), [], [Eq(E(z * f(x * z + w)), E(x * f(x * z + w, 1)))], [], []),
    "shift": (
        change_of_variable(f(z), z, z + x),
        [],
        [Eq(E(f(z)), E(f(z + x) * exp(-x * z - x**2 / 2)))],
        [],
        [],
    ),
    "reflection": (change_of_variable(f(z + w), z, -z), [], [Eq(E(f(z + w)), E(f(w - z)))], [], []),
    "heat": (
        heat_uniqueness(f(x) * g(t), x, t, z, y, s),
        [Implies(t >= 0, Eq(f(x) * g(t, 1), f(x, 2) * g(t) / 2) & (f(x) * g(t) >= 0)), s >= 0],
        [Eq(f(y) * g(s), E(f(y + sqrt(s) * z) * g(0)))],
        [x, t],
        [y, s],
    ),
    "bound": (
        certified_bound(sin(x) < y, {x: (0, Rational(1, 2)), y: (2, 3)}),
        [Implies(And(x >= 0, x <= Rational(1, 2), y >= 2, y <= 3), sin(x) < y)],
        [],
        [],
        [],
    ),
}


@pytest.mark.parametrize("name", rule_cases)
def test_a_rule_is_its_lemma(name):
    step, needs, gives, generic, fixed = rule_cases[name]
    rule = rule_of(door._step(step))
    assert meanings(rule.needs) == meanings(map(term, needs))
    assert meanings(rule.gives) == meanings(map(term, gives))
    assert (set(rule.generic), set(rule.fixed)) == (set(map(term, generic)), set(map(term, fixed)))
    assert (rule.steps > STEPS_UNASKED) is (name == "bound")


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        (positivity(compare(b, "!=", 0)), "an equation or an inequality"),
        (positivity(q > 0, b > 0), "case of equality"),
        (positivity(q > 0, Eq(b, z)), "case of equality"),
        (jensen(t * z, t, s, q, 0, 1), "not be random"),
        (jensen(t, t, s, q, z, 1), "not be random"),
        (jensen(t, t, s, q, 0, z), "not be random"),
        (jensen(t * s, t, s, q, 0, 1), "must not hold"),
        *((taylor(f(t), t, 0, x, degree, 1), "whole number") for degree in (-1, 101, y)),
        (by_parts(f(z), x), "Normal variables"),
        (by_parts(f(z + b), z), "Normal variables"),
        (by_parts(E(f(z)) * z, z), "Normal variables"),
        (by_parts(f(log(z)), z), "defined for all"),
        (by_parts(exp(w**2) + z, z), "too fast"),
        (by_parts(sin(exp(z**2)), z), "too fast"),
        (change_of_variable(f(z), z, z + w), "z or -z"),
        (heat_uniqueness(x, x, t, b, 0, 1), "must be a Normal"),
        (heat_uniqueness(z, x, t, z, 0, 1), "nothing else"),
        (heat_uniqueness(x, x, t, z, z, 1), "nothing else"),
        (heat_uniqueness(x, x, t, z, 0, z), "nothing else"),
        (heat_uniqueness(E(f(x + z)), x, t, z, 0, 1), "nothing else"),
        (Citation(DIFFERENTIATION, (Derivative(x, x),)), "not a standard lemma"),
        (Citation("mine", ()), "not a standard lemma"),
    ],
    ids=lambda each: getattr(each, "name", each),
)
def test_a_lemma_refuses_what_it_is_not_about(step, reason):
    with pytest.raises(Unproved, match=reason):
        rule_of(door._step(step))
