"""Each function's definition, ball and derivative, against mpmath."""

import pickle
from fractions import Fraction

import mpmath
import pytest
import sympy
from flint import arb

from derive.algebra.balls import Balls, ball
from derive.algebra.conversion import InSymPy, from_sympy
from derive.algebra.fractions import Fractions
from derive.algebra.functions import DEFINITIONS, KINKED, SLOPES, X, derivative, exp, in_primitives, log
from derive.algebra.terms import HALF, UNKNOWN, Unsupported, call, raised, random, substitute, times
from numeric.balls import precision

mp = mpmath.mp.clone()
mp.dps = 50
TRUE = {
    "softplus": lambda x: mp.log1p(mp.exp(x)),
    "expit": mp.sigmoid,
    "logit": lambda x: 2 * mp.atanh(2 * x - 1),
    "dlogis": lambda x: mp.sech(x / 2) ** 2 / 4,
    "invcloglog": lambda x: -mp.expm1(-mp.exp(x)),
    "cloglog": lambda x: mp.findroot(lambda y: -mp.expm1(-mp.exp(y)) - x, 0, tol=mp.eps**2, verify=False),
    "phi": mp.npdf,
    "Phi": mp.ncdf,
    "probit": lambda x: mp.sqrt(2) * mp.erfinv(2 * x - 1),
    "acosh": lambda x: mp.acosh(x + 1),
    "polygamma": lambda x: mp.psi(2, x),
    "max": lambda x: max(x, mp.mpf(1) / 2),
    "min": lambda x: min(x, mp.mpf(1) / 2),
}
TERMS = {"polygamma": call("polygamma", 2, X), "max": call("max", X, HALF), "min": call("min", X, HALF)}
TERMS["acosh"] = call("acosh", X + 1)


def value(term, x):
    with precision(200):
        found = Balls({X: ball(x)})(term)
        assert found.rad() < 1e-45
        return mp.mpf(found.mid())


@pytest.mark.parametrize("name", sorted({*DEFINITIONS, *SLOPES}))
@pytest.mark.parametrize("x", [Fraction(3, 10), Fraction(4, 5)])
def test_against_mpmath(name, x):
    term, true, point = TERMS.get(name, call(name, X)), TRUE.get(name) or getattr(mp, name), mp.convert(x)
    for form in (term, in_primitives(term)):
        assert abs(value(form, x) - true(point)) < 1e-40
        if name not in KINKED:
            assert abs(value(derivative(form, X), x) - mp.diff(true, point, h=1e-20)) < 1e-25
    shown = InSymPy({X: sympy.Rational(x)})(term)
    assert abs(mp.convert(shown.evalf(45)) - true(point)) < 1e-40
    assert abs(value(from_sympy(shown), x) - true(point)) < 1e-40


@pytest.mark.parametrize("outer", ["sin", "atan", "tanh", "Phi", "erf", "sign", "abs", "expit"])
def test_what_is_undefined_has_no_finite_ball(outer):
    for inner in (log(X - 2), 1 / (X - 1), raised(X - 2, HALF), call("probit", X)):
        for term in (call(outer, inner), times(0, inner), raised(inner, 0), call("min", inner, 0)):
            assert not Balls({X: arb(1)})(term).is_finite()


def test_powers_of_a_ball_around_zero():
    around = Balls({X: arb(0, 2)})
    assert around(X**2) >= 0 and around(X**2).contains(4) and around(X**3).contains(-8)
    assert around(raised(call("abs", X), HALF)).contains(arb(2).sqrt())
    assert not around(X**-2).is_finite()


def test_a_kink_has_no_derivative_and_an_implicit_function_has():
    with pytest.raises(Unsupported):
        derivative(call("max", X, 0), X)
    root = call("solve", UNKNOWN**3 + X * UNKNOWN, 5 * X)  # at X = 2 the root is 1.8474...
    y = mp.findroot(lambda y: y**3 + 2 * y - 10, 2)
    found = Balls({X: arb(2), root: arb(str(y))})(derivative(root, X))
    assert float(found) == pytest.approx(float((5 - y) / (3 * y**2 + 2)))


def test_substitution_captures_nothing():
    b = random("b")
    with pytest.raises(Unsupported):
        substitute(call("E", X * b), {X: b})
    assert substitute(call("E", b), {b: 1}) is call("E", b)
    assert pickle.loads(pickle.dumps(exp(X + b))) is exp(X + b)


def test_fractions_tell_an_identity_from_its_false_twin():
    exact = Fractions()
    exact.variable(X)
    assert exact(call("tanh", X / 2) - 2 * call("expit", X) + 1).is_zero()
    assert not exact(call("tanh", X) - 2 * call("expit", X) + 1).is_zero()
    assert not exact(raised(X**2, HALF) - X).is_zero()


def test_a_logarithm_has_a_sign_only_where_its_argument_is_at_least_one():
    exact = Fractions()
    exact.variable(X)
    assert exact.signs(exact(log(2))) == exact.signs(exact(log(2 + exp(X)))) == {1}
    assert exact.signs(exact(log(1 + call("abs", X)))) == {0, 1}
    for term in (log(HALF + exp(X)), log(1 + X), log(3) - log(5)):
        assert -1 in exact.signs(exact(term))
