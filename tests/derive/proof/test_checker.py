"""Verdicts on theorems whose truth is known."""

import mpmath
import pytest
import sympy
from sympy import Derivative, Eq, Implies, Max, Min, Ne, Piecewise, Rational, Symbol, exp, log, pi, sqrt

from derive.proof import (
    At,
    E,
    ForAll,
    Integrable,
    Remainder,
    Var,
    expit,
    logit,
    prove,
)
from numeric.errors import InputError
from tests.derive.proof.common import b, compare, f, p, verdict, x, y, z

n, bare = Symbol("n", integer=True), Symbol("bare")
risk = 1 / (1 + exp(-x))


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
    (Ne(x, sympy.CRootOf(x**5 + x - 3, 0)), []),
    ((x - Rational(12345, 677)) ** 2 > Rational(1, 10**30), []),
    (x > 1, [Eq(exp(x), 2)]),
    (Implies(x > 0, expit(log(x)) > 0) & (x > -1), []),
    (Eq(E(expit(b)), expit(E(b))), [Integrable(b)]),
    (Var(b) > 0, [Integrable(b**2)]),
    (Eq(f(x) + f(-x), 2 * f(x)), []),
    (Remainder(exp(x) - 1 - x, x, 3), []),
    (Eq(E(1 / (z * (z + 1) - z**2 - z + 1 / (2 + z**2))), x), [(x < 2.5) | (x > 3.5)]),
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


@pytest.mark.parametrize(("claim", "assume"), FALSE, ids=str)
def test_the_rules_alone_prove_no_false_claim(claim, assume, no_counterexamples, impatient):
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
    monkeypatch.setattr("derive.proof.search.effort.TRIES", [("qfnra-nlsat", 1)])
    assert verdict(claim).status == "undecided"


def test_a_derivative_is_taken_before_the_point_is_put_in():
    assert verdict(Eq(At(Derivative(expit(x), x), x, 0), Rational(1, 4))).status == "proved"


def test_prove_wants_a_theorem():
    with pytest.raises(InputError, match="takes a Theorem"):
        prove(x > 0)


@pytest.mark.parametrize("k", range(4))
def test_a_normal_moment_with_an_exponential_needs_no_steps(k):
    integrand = z**k * exp(1 - 3 * z / 4)
    truth = Rational(
        str(mpmath.quad(lambda u: mpmath.npdf(u) * u**k * mpmath.exp(1 - 0.75 * u), [-30, 0, 30]))
    )
    assert verdict(abs(E(integrand) - truth) < Rational(1, 10**9)).status == "proved"
    assert verdict(Eq(E(exp(x + y * z)), exp(x + y**2 / 2) + k)).status == ("refuted" if k else "proved")


@pytest.mark.parametrize(
    ("claim", "step"),
    [
        (sympy.erf(p) < 2 * p, "fundamental_theorem"),
        (E(expit(b)) < 1, "positivity"),
        (Eq(E(z * expit(z)), E(expit(z, 1))), "by_parts"),
        (E(b**2) >= 0, "Assume that it is Integrable"),
    ],
    ids=str,
)
def test_an_undecided_verdict_names_a_kind_of_step(claim, step):
    assert step in verdict(claim).reason
