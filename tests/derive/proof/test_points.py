"""A ball holds the value that mpmath finds, and a formula is true or false only when that is certain."""

import mpmath
import pytest
import sympy
from flint import arb
from sympy import CRootOf, Eq, Implies, Max, Min, Ne, Piecewise, Rational, S, exp, log, pi, sin

from derive.proof import E, Normal, Phi, Varies, cauchy, expit, gompertz
from derive.proof.kernel import points
from tests.derive.proof.common import b, compare, f, plain, term, x, y, z

point = {x: Rational(-2, 7)}
FUNCTIONS = [exp, log, sympy.erf, sympy.erfinv, sympy.atan, sympy.floor, sin, sympy.cos, sympy.tan]


def enclose(node, values=point):
    return points.Valuation({term(key): term(value) for key, value in values.items()}).enclose(plain(node))


def holds(formula):
    return points.Valuation({term(x): term(point[x])}).holds(plain(formula))


def test_a_ball_is_tight_around_the_value():
    root = CRootOf(y**5 + y - 3, 0)
    for node in [
        *(function(x + 1) for function in FUNCTIONS),
        *(abs(x), sympy.sign(x), Min(x, -x), Max(x, -x), pi * x**3, 2**x + S.Exp1, root),
        Piecewise((1, x > 0), (2, x > -1), (3, True)),
    ]:
        ball = enclose(node)
        assert ball.overlaps(arb(str(node.subs(point).evalf(14)), 1e-12)), node
        assert ball.rad() < 1e-20, node
    assert holds(Eq(root**5 + root, 3, evaluate=False)) is None


@pytest.mark.parametrize(
    ("link", "value"),
    [(expit, 0.7310585786), (Phi, 0.8413447461), (gompertz, 0.9340119642), (cauchy, 0.75)],
)
def test_a_link_and_its_inverse(link, value):
    assert float(enclose(link(1))) == pytest.approx(value)
    assert float(enclose(link.inverse(Rational(value)))) == pytest.approx(1)


def test_what_is_not_known_may_be_anything():
    unknown = [y, f(x, 1), f(x, 2), f.inverse(x + 1), E(b), E(z * sin(Normal("w"))), E(exp(z**2)), log(x)]
    for node in unknown:
        assert not enclose(node).is_finite(), node
    assert enclose(y).contains(-1e300)
    assert enclose(Piecewise((1, y > 0), (2, True))).contains(arb(1.5, 0.49))
    for node in (sin(y), sympy.cos(y)):
        assert enclose(node).contains(arb(0, 0.999)) and enclose(node).rad() < 1.01
    for node in (f(x), expit(y)):
        ball = enclose(node)
        assert ball.contains(0) and ball.contains(1) and ball.rad() < 0.51


@pytest.mark.parametrize(("low", "high"), [(-2, -1), (-1, 0), (0, 0), (-1, 1), (0, 1), (1, 2)])
def test_a_comparison_is_decided_only_if_the_whole_ball_agrees(low, high):
    ball = arb((low + high) / 2, (high - low) / 2)
    for operator in ("<", "<=", "==", "!=", ">=", ">"):
        truths = {bool(sympy.Rel(value, 0, operator)) for value in range(low, high + 1)}
        found = points.Valuation().at({term(x): ball}).holds(term(compare(x, operator, 0)))
        # A radius is rounded up, so a ball that ends at 0 reaches past it.
        touches = low != high and low * high == 0
        assert found is (truths.pop() if len(truths) == 1 and not touches else None)


def test_logic_has_three_values():
    true, false, unknown = x < 0, x > 0, y > 0
    for formula, truth in [
        (true | unknown, True),
        (false | unknown, None),
        (true & unknown, None),
        (false & unknown, False),
        (Implies(true, false), False),
        (unknown ^ (y > 1), None),
        (Ne(log(x), 0), None),
        (Varies(b), None),
    ]:
        assert holds(formula) is truth, formula


def test_balls_enclose_a_normal_expectation():
    truth = mpmath.quad(lambda u: mpmath.npdf(u) / (1 + mpmath.exp(-1 - 3 * u)), [-10, 0, 10])
    ball = enclose(E(expit(x + 3 * z)), {x: 1})
    assert float(truth) in ball
    assert ball.rad() < 0.02


def test_an_expectation_counts_every_outcome_once():
    assert abs(enclose(E(Max(2, sin(z)))) - 2) < 1e-6
    for sign in (1, -1):
        assert float(mpmath.ncdf(-5)) in enclose(E(Max(0, sympy.sign(sign * z - 5))))
    # A step inside a cell counts the whole cell as unknown, on either side.
    for step in (Rational(1, 100), Rational(-1, 100)):
        assert float(2 * mpmath.ncdf(float(-step)) - 1) in enclose(E(sympy.sign(z - step)))
