"""Reading keeps the value of a term, and lists just the conditions for it to be defined."""

import mpmath
import pytest
import sympy
from flint import arb
from sympy import Abs, Derivative, Eq, Implies, Max, Min, Ne, Piecewise, Pow, Rational, S, exp, log, pi, sqrt

from derive.algebra.collection import FULLY, PRODUCTS, collected, monomials
from derive.algebra.terms import Unsupported, call, plus, symbol
from derive.proof import (
    At,
    Defined,
    E,
    ForAll,
    Integrable,
    Normal,
    Phi,
    Remainder,
    Varies,
    cauchy,
    expit,
    gompertz,
    logit,
)
from derive.proof.kernel.expectation import has_all_moments
from derive.proof.kernel.logic import FALSE, TRUE, Unproved, conjuncts
from derive.proof.kernel.points import Valuation
from derive.proof.kernel.reading import read
from derive.proof.written.unevaluated import ARITHMETIC, BUILDERS, add, multiply, power
from tests.derive.proof.common import b, compare, f, g, p, plain, t, term, x, y, z

w = Normal("w")
Exp, Log, Sin, Cos = (BUILDERS[each] for each in (exp, log, sympy.sin, sympy.cos))
over = ARITHMETIC["truediv"]
X, Y = mpmath.mpf(3) / 8, mpmath.mpf(-5) / 4


def logistic(u):
    return 1 / (1 + mpmath.exp(-u))


def normal_mean(h):
    return mpmath.fp.quad(lambda u: h(u) * mpmath.fp.npdf(u), [-12, -4, 0, 4, 12])


def assert_value(node, truth):
    ball = Valuation({term(x): term(Rational(3, 8)), term(y): term(Rational(-5, 4))}).enclose(plain(node))
    assert ball.rad() < 1e-9 and ball.overlaps(arb(float(truth), 1e-9)), node


def test_arithmetic_keeps_its_value():
    for node in [
        add(x, 2 * y, -x, 3, x * y, multiply(y, x), 0),
        multiply(2, x + 1, y + 1, x + 1, power(y + 1, -3)),
        multiply(x, add(y, -y)) + multiply(3, x + y),
        power(multiply(2, x, y**2), -3) + power(x + y, 2) + power(add(x, -x), 2),
        Pow(x + y, 0, evaluate=False) + Pow(x + y, 1, evaluate=False),
        power(sqrt(x), 3) + power(sqrt(x), -4) + power(x ** Rational(2, 3), 6) + power(x**y, 2),
        power(1, y) + power(0, S.Half) + power(2, y),
        Exp(add(x, -x)) + 3 * Log(over(x, x)) + Exp(Log(x)) + Log(Exp(y)) + Exp(Exp(y)) + Log(Log(x + 1)),
        *(h(add(x, k * pi / 4)) for h in (Sin, Cos) for k in range(-5, 10)),
        (x + y + 1) ** 3 * (x - y) * exp(x * (y + 1)),
    ]:
        truth = node.xreplace({x: Rational(3, 8), y: Rational(-5, 4)}).evalf(20)
        assert_value(node, truth)
        expanded = collected(plain(node), FULLY)
        point = Valuation({term(x): term(Rational(3, 8)), term(y): term(Rational(-5, 4))})
        assert point.enclose(expanded).overlaps(point.enclose(plain(node))), node


def test_sums_are_multiplied_out_only_as_far_as_asked():
    product, square = term((x + 1) * (y + 1)), term((x * (y + 1) + 1) ** 2)
    assert [len(monomials(each)) for each in (product, square)] == [1, 1]
    assert [len(monomials(each, PRODUCTS)) for each in (product, square)] == [4, 1]
    assert [len(monomials(each, 2)) for each in (product, square)] == [4, 6]
    assert collected(product).head == "*"
    assert collected(mean := term(E(b * (b + 1))), FULLY) is mean


def test_a_power_too_long_to_work_out_keeps_its_value():
    assert_value(log(power(3 * x, 20_000), evaluate=False) / 20_000, mpmath.log(3 * X))


@pytest.mark.parametrize(
    ("link", "h"),
    [
        (expit, logistic),
        (Phi, mpmath.ncdf),
        (gompertz, lambda u: -mpmath.expm1(-mpmath.exp(u))),
        (cauchy, lambda u: 0.5 + mpmath.atan(u) / mpmath.pi),
    ],
    ids=lambda each: getattr(each, "name", ""),
)
def test_a_link_has_its_derivatives(link, h):
    for order in range(4):
        assert_value(link(y, order), mpmath.diff(h, Y, order))
    root = mpmath.findroot(lambda u: h(u) - X, 0)
    assert_value(link(link.inverse(x), 1), mpmath.diff(h, root))
    assert_value(Derivative(link.inverse(x), x), 1 / mpmath.diff(h, root))


def test_normal_means_have_their_closed_forms():
    for k in range(7):
        assert_value(E(y * z**k), Y * normal_mean(lambda u, k=k: u**k))
        assert_value(
            E(z**k * exp(x * z + 1)), normal_mean(lambda u, k=k: u**k * mpmath.fp.exp(0.375 * u + 1))
        )
    # x z + z and 2 y w are independent, with the variances (x + 1)² and 4 y².
    assert_value(E(exp(x * z + z) * exp(y * w) ** 2 * w), 2 * Y * mpmath.exp((X + 1) ** 2 / 2 + 2 * Y**2))
    assert_value(E(z**2 * w**4 + power(exp(z + x), -2)), 3 + mpmath.exp(2 - 2 * X))


@pytest.mark.parametrize("integrand", [1 / z, sqrt(z), b**2, z * b, exp(b), exp(z**2), exp(z * w), z * f(z)])
def test_any_other_mean_is_left_whole(integrand):
    assert plain(E(integrand)) is call("E", plain(integrand))


def test_the_same_quantity_is_the_same_term():
    for node, same in [
        (x > y, y < x),
        (x >= y, y <= x),
        (power(sqrt(x), 2), x),
        (add(Exp(add(x, -x)), Log(over(x, x)), power(1, y), power(0, S.Half)), 2),
        (Exp(Log(x)) + Log(Exp(y)), x + y),
        (Sin(add(x, pi / 2)) + Cos(add(y, -pi)), sympy.cos(x) - sympy.cos(y)),
        (f(f.inverse(x)) + f.inverse(f(y)), x + y),
        (expit(logit(x), 1), x - x**2),
        (sympy.erfinv(x), over(Phi.inverse((1 + x) / 2), sqrt(2))),
        (E(x * (b + 1) ** 2), x * E(b**2) + 2 * x * E(b) + x),
        (E(y * exp(x + b) * exp(z)), y * exp(x) * E(exp(b + z))),
        (E(power(exp(x + b), 2)), exp(2 * x) * E(exp(2 * b))),
        (E(exp(x * z + z)), exp(x**2 / 2 + x + S.Half)),
        (Pow(0, S.Half, evaluate=False), 0),
        (expit(x, 2), expit(x) - 3 * expit(x) ** 2 + 2 * expit(x) ** 3),
        (E(f(x * (b + 1))), E(f(x * b + x))),
        (Integrable(x * (b + 1)), Integrable(x * b + x)),
        (At(Derivative(x**2 * y, x), x, y), 2 * y**2),
        (Derivative(Abs(y) * x + At(Abs(x), x, y), x), Abs(y)),
        (Derivative(At(t**2, t, 3 * x), x), 18 * x),
        (Derivative(E(f(x + b)), x), E(f(x + b, 1))),
        (Derivative(x * Piecewise((1, y > 0), (2, True)), x), Piecewise((1, y > 0), (2, True))),
        (At(p**2, p, y), y**2),
        (Varies(x * z + y), compare(x, "!=", 0)),
    ]:
        found = plain(node)
        assert (found.args[0] if found.head == "or" else found) is plain(same), node
    assert plain(Integrable(z**2)) is plain(Defined(1 / x)) is TRUE
    assert plain(Varies(x)) is FALSE


@pytest.mark.parametrize(
    "node",
    [
        f(g.inverse(x)),
        g.inverse(f(x)),
        f(f.inverse(x), 1),
        f.inverse(f(x, 1)),
        f(f(x)),
        power(0, y),
        Varies(b),
    ],
)
def test_nothing_else_cancels(node):
    assert plain(node) is term(node)


def test_a_remainder_asks_the_lower_derivatives_to_vanish():
    h = y + t * x + 3 * x**2 + x**3
    for order, values in [(1, [y]), (Rational(3, 2), [y, t]), (3, [y, t, 6]), (100, [y, t, 6, 6, *[0] * 96])]:
        assert conjuncts(plain(Remainder(h, x, order))) == [plain(compare(each, "==", 0)) for each in values]


def test_the_conditions_are_listed():
    for node, conditions in [
        (x**3 + exp(x) + f(x) + Pow(x, 0, evaluate=False), []),
        (1 / log(x), [x > 0, Ne(log(x), 0)]),
        (f.inverse(x), [x > 0, x < 1]),
        (sqrt(x) + 1 / sqrt(y), [x >= 0, y > 0]),
        (power(x, Rational(-3, 2)), [x > 0]),
        (Defined(1 / x), [Ne(x, 0)]),
        (sympy.tan(x), [Ne(sympy.cos(x), 0)]),
        (Derivative(x * sqrt(y), x), [y >= 0]),
        (Derivative(sqrt(x) + 1 / y, x), [x > 0, Ne(y, 0)]),
        (Derivative(sympy.atan(x), x), [compare(1 + x**2, "!=", 0)]),
        (At(log(x), x, 1 / y), [Ne(y, 0), 1 / y > 0]),
        (At(p + sqrt(y), p, x), [x > 0, y >= 0]),
        (Remainder(x / (x + y), x, 1), [Ne(y, 0)]),
        (E(b + z + f(b) + 1 / z), [Ne(z, 0), Integrable(b), Integrable(1 / z)]),
        (Implies(1 / y > 0, log(x) > 0), [Ne(y, 0), Implies(1 / y > 0, x > 0)]),
        (Implies(b > 0, log(b) > 0), [Implies(b > 0, b > 0, evaluate=False)]),
        (Implies(x > 0, E(b) > 0), [Implies(x > 0, Integrable(b))]),
        (Implies(b > 0, E(b) > 0), [Integrable(b)]),
        (Implies(b > 1, Varies(log(b))), [b > 0]),
        (Piecewise((y, x > 0), (1 / y, True)), [Implies(sympy.Not(x > 0, evaluate=False), Ne(y, 0))]),
    ]:
        assert set(read(term(node))[1]) == set(map(plain, conditions)), node


def test_a_symbolic_power_needs_a_positive_base_or_exponent():
    assert plain(y > 0) in read(term(Derivative(y**x, x)))[1]
    (condition,) = read(term(x**y))[1]
    for base, exponent, is_defined in [(S.Half, -1, True), (0, S.Half, True), (0, 0, False), (-1, 2, False)]:
        assert Valuation({term(x): term(base), term(y): term(exponent)}).holds(condition) is is_defined


def test_all_moments_are_finite_only_by_form():
    for node in [
        *(x, 1 / x, z, f(b), sympy.sin(b), sympy.atan(b) * sympy.sign(b), exp(x * (z + w) + y), z**2 + x * z),
        *(Abs(z), Max(z, x), Min(z, w), sympy.floor(z), Piecewise((z, b > 0), (0, True))),
    ]:
        assert has_all_moments(plain(node)), node
    for node in [
        *(
            b,
            b**2,
            z + b,
            b * z,
            1 / z,
            sqrt(z),
            z**x,
            2**z,
            log(z),
            f.inverse(z),
            exp(b),
            exp(z**2),
            exp(z * w),
        ),
        *(Abs(b), Max(z, b), Piecewise((b, z > 0), (0, True)), Piecewise((0, z > 0), (b, True))),
    ]:
        assert not has_all_moments(plain(node)), node


@pytest.mark.parametrize(
    ("node", "reason"),
    [
        (Derivative(sympy.floor(x), x), "no derivative"),
        (Derivative(At(Abs(t), t, x), x), "no derivative"),
        (Derivative(At(Abs(x), t, x), x), "no derivative"),
        (Derivative(At(Abs(x), t, y), x), "no derivative"),
        (Derivative(At(t, t, Abs(x)), x), "no derivative"),
        (Derivative(At(Abs(x) * p, p, y), x), "no derivative"),
        (Derivative(Derivative(Abs(x) + y, y), x), "no derivative"),
        (Derivative(sympy.erf(Abs(x)), x), "no derivative"),
        (Derivative(sympy.erfinv(Abs(x)), x), "no derivative"),
        (Derivative(Piecewise((1, x > 0), (2, True)), x), "cannot be differentiated"),
        (Derivative(E(f(x * b)), x), "dominated"),
        (Remainder(x * E(f(x * b)), x, 1), "dominated"),
        (Derivative(add(E(exp(x * b)), -E(exp(x * b))), x), "near the point"),
        (Derivative(E(f(log(x + z))), x), "near the point"),
        *((Remainder(x, x, order), "from 1 to 100") for order in (S.Half, 101, y)),
        (Remainder(x * z, x, 1), "not random"),
        (Remainder(sympy.sign(x), x, 1), "no derivative"),
        (sympy.gamma(x), "does not know gamma"),
        (ForAll(x, x > y) | (y > 0), "whole assumption"),
    ],
    ids=str,
)
def test_what_has_no_plain_form_is_refused(node, reason):
    with pytest.raises(Unproved, match=reason):
        plain(node)


def test_a_condition_on_outcomes_that_does_not_move_is_no_bar():
    assert plain(Derivative(E(x * b), x)) is plain(E(b))
    assert plain(Derivative(log(x + z), x)) is plain(1 / (x + z))
    assert plain(Eq(Derivative(E(f(log(x) + z)), x), 0)).head == "=="


def test_what_is_too_large_is_not_multiplied_out():
    with pytest.raises(Unsupported, match="too large"):
        collected(plus(*map(symbol, map(str, range(224)))) ** 2, FULLY)
