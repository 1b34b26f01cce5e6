"""Verdicts on theorems whose truth is known, and on proofs that must not be accepted."""

import mpmath
import pytest
import sympy
from sympy import Derivative, Eq, Implies, Max, Min, Ne, Piecewise, Rational, Symbol, exp, log, pi, sqrt

from derive.proof import (
    At,
    E,
    ForAll,
    Integrable,
    Link,
    Normal,
    Phi,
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
from derive.proof.kernel.balls import Point
from derive.proof.kernel.checker import Proof
from derive.proof.kernel.terms import compare
from derive.proof.theorem import Citation
from numeric.errors import InputError

x, y, s, t = sympy.symbols("x y s t", real=True)
p, n, bare = Symbol("p", positive=True), Symbol("n", integer=True), Symbol("bare")
b, z, f = Random("b"), Normal("z"), Link("f")
risk = 1 / (1 + exp(-x))


def verdict(claim, assume=(), steps=()):
    return prove(Theorem("it", claim, assume, steps))


TRUE = [
    (exp(x) >= 1 + x, []),
    (log(p) <= p - 1, []),
    (x / (1 + x) <= log(1 + x), [x > -1]),
    (exp((x + y) / 2) <= (exp(x) + exp(y)) / 2, []),
    (risk * (1 - risk) <= Rational(1, 4), []),
    (Eq(log(risk / (1 - risk)), x), []),
    (Eq(log(x * y), log(x) + log(y)), [x > 0, y > 0]),
    (Eq((x**2 - 1) / (x - 1), x + 1), [Ne(x, 1)]),
    (sqrt(x * y) <= (x + y) / 2, [x >= 0, y >= 0]),
    (abs(x + y) <= abs(x) + abs(y), []),
    (Eq(Max(x, y) + Min(x, y), x + y), []),
    (Eq(p**x * p**y, p ** (x + y)), []),
    (sympy.tanh(p) < p, []),
    (Eq(sympy.sin(x) ** 2 + sympy.cos(x) ** 2, 1), []),
    (compare(exp(pi), ">", pi**sympy.E), []),
    (Eq(log(8, 2, evaluate=False), 3, evaluate=False), []),
    (n**2 >= n, []),
    (bare**2 + 1 > 0, []),
    (x < 0.3, [x < 0.1]),
    (x < 1, [Eq(exp(x), 2)]),
    (x > 1, [Eq(x**5 + x, 3)]),
    (y > 0, [y / x > 0, x > 0]),
    (Implies(x > 0, log(x) < x), []),
    (Piecewise((log(x), x > 1), (0, True)) >= 0, []),
    (Eq(E((x + z) ** 2), x**2 + 1), []),
    (Remainder(exp(x) - 1 - x, x, 2), []),
]
FALSE = [
    (exp(x) > 1 + x, []),
    (exp(x) >= 1 + x + x**2 / 2, []),
    (exp(x) < 2.718, [x < 1]),
    (exp(x) < 10**100, []),
    (risk * (1 - risk) < Rational(1, 4), []),
    (Eq(sqrt(x**2), x), []),
    (Eq(log(x + y), log(x) + log(y)), [x > 0, y > 0]),
    (Eq(exp(log(x**2) / 2), x), [Ne(x, 0)]),
    (x**2 >= x, []),
    (Ne(x**2, 2), []),
    (Ne(x**5 + x, 3), []),
    ((x - Rational(12345, 677)) ** 2 > Rational(1, 10**30), []),
    (x > 1, [Eq(exp(x), 2)]),
    (Implies(x > 0, expit(log(x)) > 0) & (x > -1), []),
    (Eq(E(expit(b)), expit(E(b))), [Integrable(b)]),
    (Var(b) > 0, [Integrable(b**2)]),
    (Eq(f(x) + f(-x), 2 * f(x)), []),
    (Remainder(exp(x) - 1 - x, x, 3), []),
]


@pytest.mark.parametrize(("claim", "assume"), TRUE, ids=str)
def test_a_true_claim_is_proved(claim, assume):
    result = verdict(claim, assume)
    assert result.status == "proved", result.explanation


@pytest.mark.parametrize(("claim", "assume"), FALSE, ids=str)
def test_a_false_claim_is_refuted(claim, assume):
    result = verdict(claim, assume)
    assert result.status == "refuted", result.reason
    if not sympy.Tuple(claim, *assume).has(E, Remainder, type(f(x)), Ne):
        point = {symbol: sympy.S(result.witness[symbol.name]) for symbol in claim.free_symbols}
        assert all(each.subs(point) for each in assume)
        assert not claim.subs(point)


@pytest.fixture
def no_counterexamples(monkeypatch):
    """A witness found early would hide a rule that proves too much."""
    find = Proof._find
    monkeypatch.setattr(Proof, "_find", lambda self, **kind: None if kind["refuting"] else find(self, **kind))


@pytest.mark.parametrize(("claim", "assume"), FALSE, ids=str)
def test_the_rules_alone_prove_no_false_claim(claim, assume, no_counterexamples, monkeypatch):
    monkeypatch.setattr("derive.proof.effort.MOST_SECONDS", 0.15)
    assert verdict(claim, assume).status == "undecided"


@pytest.mark.parametrize(
    ("claim", "assume", "reason"),
    [
        (Eq((x**2 - 1) / (x - 1), x + 1), [], "may divide by zero"),
        (x > 0, [1 / x > 0], "an assumption may divide by zero"),
        (log(x) < x, [], "may be undefined"),
        (sqrt(x) + 1 > 0, [], "may be undefined"),
        (x**y + 1 > 0, [], "may be undefined"),
        (Eq(expit(logit(x)), x), [], "may be undefined"),
        (E(b**2) >= 0, [], "Integrable"),
        (E(exp(z**2)) >= 0, [], "Integrable"),
        (Implies(b > 0, E(expit(log(b))) > 0), [], "b > 0"),
        (Derivative(abs(x), x) <= 1, [], "no derivative"),
        (Derivative(sqrt(x), x) > 0, [x >= 0], "x > 0"),
        (Derivative(E(expit(x * b)), x) < 1, [], "dominated"),
        (x > 5, [x > 1, x < 0], "contradict each other"),
        (x > 5, [exp(x) < 1 + x], "contradict each other"),
        (x > 5, [exp(x) < 2, x > 0.6932], "contradict each other"),
        (x > 5, [sympy.erf(x) > 0.9, x < 1], "could not show|contradict"),
        (n > 0, [n > 0, n < 1], "contradict each other"),
        (x > 0, [x > 0, Eq(E(expit(b)), 2)], "contradict each other"),
        ((x + 1) ** 2 == x**2 + 2 * x + 1, [], "write Eq"),
        (x**2 > 0, [x != 0], "write Eq"),
        (x / 3 > (1 / 3) * y, [x > y], "Rational"),
        (x > 0, [Symbol("x", positive=True) > 1], "two different symbols"),
        (Eq(Symbol("i", imaginary=True) + x, 1, evaluate=False), [], "not real"),
        (sympy.Function("exp")(x) > 0, [], "does not know"),
        (sympy.Sum(x**n, (n, 0, 2)) > 0, [], "does not know Sum"),
        ("x > 0", [], "not a SymPy equation"),
        (x + 1, [], "not a SymPy equation"),
        ([], [], "no claim"),
        (Ne(b, 0), [ForAll(x, Ne(b, x))], "only under E"),
    ],
    ids=str,
)
def test_what_is_ill_formed_is_undecided(claim, assume, reason):
    result = verdict(claim, assume)
    assert result.status == "undecided"
    assert any(part in result.reason for part in reason.split("|")), result.reason


def test_a_true_claim_beyond_the_solver_is_not_refuted():
    assert verdict(sympy.erf(p) < 2 * p).status == "undecided"
    assert verdict(Ne(Symbol("r", rational=True) ** 2, 2)).status == "undecided"


def test_running_out_of_effort_is_not_a_pass(monkeypatch):
    claim = x**4 * y**2 + x**2 * y**4 + 1 >= 3 * x**2 * y**2
    assert verdict(claim).status == "proved"
    monkeypatch.setattr("derive.proof.effort.TRIES", [("qfnra-nlsat", 1)])
    assert verdict(claim).status == "undecided"


squares = Theorem("squares", x**2 > 1, [x > 1])
above_its_mean = Theorem("above", x >= E(expit(b)), [x >= expit(b)], [positivity(x >= expit(b))])
bounded = ForAll(x, f(x, 1) <= y)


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
        (f(0, 1) <= y, [], [instance(bounded, {x: 0})], "not a ForAll assumption"),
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


def test_a_derivative_is_taken_before_the_point_is_put_in():
    assert verdict(Eq(At(Derivative(expit(x), x), x, 0), Rational(1, 4))).status == "proved"


def test_balls_enclose_a_normal_expectation():
    truth = mpmath.quad(lambda u: mpmath.npdf(u) / (1 + mpmath.exp(-1 - 3 * u)), [-10, 0, 10])
    ball = Point().enclose(E(expit(1 + 3 * z)))
    assert float(truth) in ball
    assert ball.rad() < 0.02


def test_prove_wants_a_theorem():
    with pytest.raises(InputError, match="takes a Theorem"):
        prove(x > 0)
