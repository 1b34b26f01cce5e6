"""Each side condition of a step is seen to stop something."""

import pytest
import sympy
from sympy import Derivative, Eq, Ne, Piecewise, Symbol, atan, erf, exp, log, sin, sqrt

from derive.proof import (
    At,
    E,
    ForAll,
    Integrable,
    Phi,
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
from derive.proof.kernel.logic import Unproved
from derive.proof.kernel.statement import Citation
from tests.derive.proof.common import b, compare, derive, f, p, q, s, t, verdict, x, y, z

squares = Theorem("squares", x**2 > 1, [x > 1])
above_its_mean = Theorem("above", x >= E(expit(b)), [x >= expit(b)], [positivity(x >= expit(b))])


@pytest.mark.parametrize(
    ("claim", "assume", "steps", "reason"),
    [
        (x > 0, [], [exp(x) >= 1 + x], "the claim"),
        (x > 0, [], [x > 0], "step 1"),
        (x > 0, [], [Theorem("false", x > 0)], "uses false, which is undecided"),
        (x > 5, [], [Theorem("vacuous", x > 5, [x > 6, x < 0])], "uses vacuous"),
        (y**2 > 1, [y > 0], [squares.at({x: y})], "y > 1"),
        (y + 1 > 0, [], [Theorem("declared", compare(p, ">", 0)).at({p: y + 1})], "step 1"),
        (expit(b) >= E(expit(b)), [], [above_its_mean.at({x: expit(b)})], "cannot become random"),
        (Eq(E(expit(b)), 0.5), [], [Theorem("centred", Eq(E(z), 0)).at({z: b})], "cannot be replaced"),
        (x > 0, [], [Theorem("logit", Eq(expit(0), 0.5)).at({expit: Phi})], "cannot be replaced"),
        (f(0, 1) <= y, [], [instance(ForAll(x, f(x, 1) <= y), {x: 0})], "not a ForAll assumption"),
        (x > 0, [], [Citation("my own lemma", (x > 0,))], "not a standard lemma"),
        (E(expit(b)) > 0.5, [], [positivity(expit(b) > 0.5)], "step 1"),
        (Var(expit(b)) > 0, [Varies(b)], [positivity(expit(b), Eq(b, b + x))], "case of equality"),
        (x**2 < y**2, [x < y], [fundamental_theorem(t**2, t, x, y)], "step 1"),
        (x**2 < y**2, [x < y, t > 0], [fundamental_theorem(t**2, t, x, y)], "any real number"),
        (1 / x > 1 / y, [x < 0, y > 0], [fundamental_theorem(-1 / t, t, x, y)], "step 1"),
        (x > 0, [], [fundamental_theorem(t, t, 0, t)], "any real number"),
        (exp(x) <= 1 + x + x**2, [], [taylor(exp(t), t, 0, x, 1, 2)], "step 1"),
        (x > 0, [], [taylor(sympy.sin(t), t, 0, p, 0, 1), Symbol("p", real=True) >= 0], "step 2"),
        (x > 0, [], [jensen(t**2, t, s, expit(z), 0, 1)], "step 1"),
        (x > 0, [], [by_parts(sympy.sign(z), z)], "no derivative"),
        (x > 0, [], [by_parts(expit(b), b)], "Normal"),
        (x > 0, [], [change_of_variable(expit(z), z, 2 * z)], "z or -z"),
        (y > 0, [], [heat_uniqueness(exp(x + t), x, t, z, 0, 1)], "step 1"),
    ],
)
def test_a_bad_proof_is_not_accepted(claim, assume, steps, reason, no_counterexamples):
    result = verdict(claim, assume, steps)
    assert result.status == "undecided"
    assert reason in result.reason


def test_a_bad_step_does_not_refute_a_true_claim():
    assert verdict(exp(x) >= 1 + x, steps=[x > 0]).status == "undecided"


def test_steps_reach_what_one_step_cannot():
    claim, h = sympy.erf(p) < 2 * p, 2 * t - sympy.erf(t)
    result = verdict(claim, steps=[fundamental_theorem(h, t, 0, p)])
    assert (result.status, result.lemmas) == ("proved", ("the fundamental theorem of calculus",))


def test_a_verdict_lists_what_it_rests_on():
    mean = E(expit(x + z))
    positive = Theorem("positive", mean > 0, [], [positivity(expit(x + z) > 0)])
    middle = Theorem("middle", mean + 1 > 1, [], [positive])
    result = verdict(mean > -1, [], [middle])
    assert (result.lemmas, result.uses) == (("positivity of the expectation",), ("positive", "middle"))
    flat = Derivative(E(x * z), x)
    for parts, lemma in [
        ((Eq(flat, 0),), "differentiation under the expectation"),
        ((x < 1, [x < flat]), "differentiation under the expectation"),
        ((Remainder(x**2, x, 2),), "Taylor's remainder"),
        ((E(expit(z)) < 0.6,), "certified bounds"),
        ((sin(x) < 0.85, [x >= 0, x <= 1]), "certified bounds"),
    ]:
        assert verdict(*parts).lemmas == (lemma,), parts
    assert verdict(Eq(Derivative(x**2, x), 2 * x)).lemmas == ()
    assert len(verdict(x**2 >= 2 * x - 1, [], [fundamental_theorem(t + E(t * z), t, 0, 1)]).lemmas) == 2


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
    derive(compare(y**2, ">=", 0), assume)
    with pytest.raises(Unproved, match="step 1"):
        derive(compare(y**2, ">=", 0), assume, [step])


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
        (Integrable(b), [Integrable(b**2)], Integrable(b + 1), Integrable(b**3)),
        (needs_a_bound, [slope_bounded], f(0, 1) <= y, f(1, 1) <= y),
        (needs_a_bound.at({f: expit, y: x}), [x >= 1], expit(0, 1) <= x, x > 1),
        (squares.at({x: b}), [b > 1], b**2 > 1, b > 2),
        (instance(bounded, {x: 0}), [bounded], f(0, 2) <= y, f(1, 2) <= y),
    ],
    ids=range(11),
)
def test_a_step_gives_its_conclusion_and_no_more(step, assume, given, too_much):
    assert prove(needs_a_bound).status == prove(squares).status == "proved"
    derive(given, assume, [step])
    with pytest.raises(Unproved, match="the claim"):
        derive(too_much, assume, [step])


def test_a_theorem_on_any_link_and_law_takes_particular_ones():
    general = Theorem("general", f.inverse(E(f(b))) <= x, [Eq(E(f(b)), f(x))])
    assert prove(general).status == "proved"
    assume, step = [Eq(E(expit(y * z)), expit(s))], general.at({f: expit, b: y * z, x: s})
    derive(logit(E(expit(y * z))) <= s, assume, [step])
    with pytest.raises(Unproved, match="the claim"):
        derive(f.inverse(E(expit(y * z))) <= s, [*assume, E(expit(y * z)) < 1], [step])


def test_a_substitution_leaves_the_variable_of_a_root_alone():
    root = sympy.CRootOf(x**5 + x - 3, 0)
    above = Theorem("above the root", x > 1, [x > root])
    assert prove(above).status == "proved"
    derive(y > 1, [y > root], [above.at({x: y}), above.at({x: y + 1})])
    # With 2 x for x inside it, the root would be halved, and this false claim would follow.
    with pytest.raises(Unproved, match="step 1"):
        derive(2 * x > 1, [2 * x > sympy.CRootOf(32 * x**5 + 2 * x - 3, 0)], [above.at({x: 2 * x})])


def test_an_equivalence_of_three_does_not_become_one_of_its_parts():
    u, v = sympy.symbols("u v", real=True)
    gap = Eq(x - y, s - t)
    three = Theorem("three", sympy.Equivalent(x < y, s < t, u > v), [gap, Eq(s - t, v - u)])
    assert prove(three).status == "proved"
    with pytest.raises(Unproved, match="the claim"):
        derive(x < y, [gap], [three.at({u: t, v: s})])
    with pytest.raises(Unproved, match="the claim"):
        derive(sympy.Equivalent(x > 0, s < t, (t > s) & compare(exp(y), ">", 0)), [x > 0])
