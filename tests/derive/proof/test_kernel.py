"""The kernel believes no search, and each side condition of a rule is seen to stop something."""

import pytest
import sympy
from sympy import Derivative, Eq, Implies, Ne, Piecewise, Rational, Symbol, atan, erf, exp, log, sin, sqrt

from derive.proof import (
    At,
    E,
    ForAll,
    Integrable,
    Link,
    Normal,
    Random,
    Remainder,
    Theorem,
    Var,
    Varies,
    by_parts,
    change_of_variable,
    expit,
    fundamental_theorem,
    heat_uniqueness,
    instance,
    jensen,
    logit,
    positivity,
    prove,
    taylor,
)
from derive.proof.effort import Effort
from derive.proof.kernel.checker import Proof, judge
from derive.proof.kernel.facts import Search
from derive.proof.kernel.terms import compare
from derive.proof.theorem import Unproved

x, y, s, t = sympy.symbols("x y s t", real=True)
b, z, f = Random("b"), Normal("z"), Link("f")
q = expit(b)


def search(hints=(), guess=None):
    """Quick tries, and only the suggestions given."""
    return Search(
        lambda: [("qfnra-nlsat", 20_000, 60_000)],
        lambda *_: [list(hints)],
        lambda *_: [] if guess is None else [{key: sympy.S(value) for key, value in guess.items()}],
    )


def derive(claim, assume=(), steps=()):
    Proof(Theorem("it", claim, assume, steps), search())._derive()


@pytest.mark.parametrize(
    "hint", [Eq(exp(x), 2), Eq(log(x**2), 2 * log(x)), Eq(sqrt(x) * sqrt(x + 1), sqrt(x * (x + 1)))], ids=str
)
def test_a_false_or_partial_hint_proves_nothing(hint):
    assert judge(Theorem("it", exp(x) >= 1), search([hint], {x: 1})).status == "undecided"


@pytest.mark.parametrize(
    ("claim", "assume", "guess"),
    [
        (erf(x) < 2 * x, [x > 0], {x: 1}),
        (erf(x) < 2 * x, [x > 0], {x: -1}),
        (x**2 >= 0, [], {x: sympy.I}),
        (x**2 >= 0, [], {x: Rational(1, 2), z: 1}),
        (Eq(sqrt(x**2) / sqrt(x), sqrt(x)), [], {x: -1}),
        (Ne(Symbol("x", even=True) ** 2 + 1, 2, evaluate=False), [], {x: 1}),
    ],
    ids=str,
)
def test_a_bad_guess_refutes_nothing(claim, assume, guess):
    assert judge(Theorem("it", claim, assume), search(guess=guess)).status != "refuted"


def test_a_proof_needs_a_true_example():
    for guess, status in [(3, "proved"), (0, "undecided")]:
        assert judge(Theorem("it", x > 1, [x > 2]), search(guess={x: guess})).status == status


def test_fruitless_tries_are_cut_short():
    effort = Effort()
    assert list(effort.tries())
    effort.wasted = 1e3
    assert not list(effort.tries())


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
        (compare(log(E(z) - 1), ">", 0), [], "not a real number"),
        (Derivative(q, b) > 0, [], "not random"),
        (Derivative(E(expit(logit(x * q))), x) < 2, [x > 0, x <= 1], "near the point"),
        (Piecewise((1, x > 0)) > y, [y < 0], "must end with"),
    ],
    ids=str,
)
def test_what_has_no_clear_meaning_is_refused(claim, assume, reason):
    with pytest.raises(Unproved, match=reason):
        derive(claim, assume)


def test_a_positive_power_of_zero_is_defined():
    derive(x**y >= 0, [x >= 0, y > 0])


bounded, slope_bounded = ForAll(x, f(x, 2) <= y), ForAll(t, f(t, 1) <= y)
needs_a_bound = Theorem("needs a bound", f(0, 1) <= y, [slope_bounded], [instance(slope_bounded, {t: 0})])
tangent = Theorem("tangent", exp(x) >= 1 + x)
# The step alone is at fault: the claim is true.
BAD_STEPS = [
    (positivity(Ne(b, 0)), [Ne(b, 0), Integrable(b)]),
    (positivity(b > 0), [b > 0]),
    (positivity(q**2, Eq(b, z)), []),
    (positivity((q - expit(z)) ** 2, Eq(b, z)), []),
    (positivity(sympy.Max(b, 0), Eq(b, 0)), [Integrable(b)]),
    (jensen(-(t**2), t, s, q, 0, 1), [Var(q) >= 0]),
    (jensen(-(t**2), t, s, sin(b) ** 2, 0, 2), [Var(sin(b) ** 2) > 0]),
    (jensen(-(t**2), t, s, sin(b) ** 2, -1, 1), [Var(sin(b) ** 2) > 0]),
    (jensen(t, t, s, q, 0, 1), [Var(q) > 0]),
    (jensen(-(t**2), t, t, q, 0, 1), [Var(q) > 0]),
    (jensen(-(t**3), t, s, q - 2, 0, 1), [Var(q) > 0]),
    (jensen((t - 1) ** 3, t, s, q + 2, 0, 1), [Var(q) > 0]),
    (jensen(-(t**2) * expit(z), t, s, q, 0, 1), [Var(q) > 0]),
    (fundamental_theorem(y, t, 0, 1), []),
    (fundamental_theorem(log(t), t, 0, 1), []),
    (fundamental_theorem(sqrt(t), t, 0, 1), []),
    (fundamental_theorem(t, b, 0, 1), []),
    (taylor(sin(t), t, 0, y, -1, 1), []),
    (taylor(sin(t), t, 0, y, 0, 1 + t**2), []),
    (by_parts(sin(exp(z**2)), z), [Integrable(z * exp(z**2) * sympy.cos(exp(z**2)))]),
    (by_parts(atan(1 / z), z), [Ne(z, 0)]),
    (change_of_variable(expit(z + b), z, -z), []),
    (heat_uniqueness(x, x, t, z, 0, 1), []),
    (heat_uniqueness(exp(x + t / 2), x, t, b, 0, 1), [Integrable(exp(b))]),
    (heat_uniqueness(exp(x + t / 2), x, t, z, z, 1), []),
    (heat_uniqueness(x**2 + t, x, t, z, 0, -1), []),
    (heat_uniqueness(exp(x + t / 2), x, t, z, 0, 1), [t > 1]),
    (needs_a_bound, [bounded]),
    (needs_a_bound, [f(t, 1) <= y]),
    (needs_a_bound.at({y: f(t, 1)}), []),
    (tangent.at({x: 1 / y}), []),
    (needs_a_bound.at({Symbol("∀t", real=True): 0}), [f(0, 1) <= y]),
    (tangent.at({s: log(y)}), [y >= 0]),
    (Eq(At(E(expit(x + z)), x, z), E(expit(2 * z))), []),
    (Eq(Derivative(Piecewise((x, x > 0), (0, True)), x), Piecewise((1, x > 0), (0, True))), []),
    (Remainder(x * b, x, 1), []),
    (Remainder(sqrt(x), x, 1), []),
    (Integrable(b**2), [Integrable(b)]),
    (Integrable(logit(q)), []),
    (Varies(x * z), []),
]


@pytest.mark.parametrize(("step", "assume"), BAD_STEPS, ids=range(len(BAD_STEPS)))
def test_a_step_that_misses_a_side_condition_is_refused(step, assume):
    assert prove(needs_a_bound).status == prove(tangent).status == "proved"
    derive(y**2 >= 0, assume)
    with pytest.raises(Unproved, match="step 1"):
        derive(y**2 >= 0, assume, [step])


@pytest.mark.parametrize(
    ("step", "assume", "given", "too_much"),
    [
        (positivity(q >= x), [q >= x], E(q) >= x, E(q) > x),
        (
            fundamental_theorem(erf(t) + t, t, x, y),
            [x <= y],
            erf(x) + x <= erf(y) + y,
            erf(x) + x < erf(y) + y,
        ),
        (taylor(sin(t), t, 0, x, 2, 1), [], x - sin(x) <= abs(x**3) / 6, x - sin(x) < abs(x**3) / 6),
        (taylor(sin(t), t, 0, x, 2, 1), [], sin(x) - x <= abs(x**3) / 6, sin(x) - x < abs(x**3) / 6),
        (fundamental_theorem(erf(t) ** 3, t, 0, x), [x > 0], erf(x) ** 3 > 0, erf(x) ** 3 > x),
        (
            jensen(log(t), t, s, q, 0, 1),
            [Var(q) > 0, Integrable(log(q)), E(q) > 0],
            E(log(q)) < log(E(q)),
            E(log(q)) > log(E(q)),
        ),
        (instance(bounded, {x: 0}), [bounded], f(0, 2) <= y, f(1, 2) <= y),
    ],
    ids=range(7),
)
def test_a_step_gives_its_conclusion_and_no_more(step, assume, given, too_much):
    derive(given, assume, [step])
    with pytest.raises(Unproved, match="the claim"):
        derive(too_much, assume, [step])
