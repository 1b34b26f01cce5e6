"""The canonical form finds the sign of a difference, or nothing. It never finds the wrong one."""

import pytest
from sympy import (
    Add,
    Eq,
    Max,
    Min,
    Mul,
    Ne,
    Piecewise,
    Pow,
    Rational,
    S,
    cbrt,
    cos,
    exp,
    log,
    pi,
    sin,
    sqrt,
    symbols,
)

from derive.proof import E, Link, Varies, expit, logit
from derive.proof.kernel.canonical import Canonical
from tests.derive.proof.common import b, compare, f, plain, s, x, y, z

ZERO = [
    (x / 3 + x / (1 + x) - x * (x + 4) / (3 + 3 * x), []),
    (1 / (2 * x - 2) ** 2 - 1 / (4 * x**2 - 8 * x + 4), []),
    ((sqrt(x) + 1) * (sqrt(x) - 1) - x + 1, [x >= 0]),
    ((cbrt(x / y) + 1) ** 3 - 3 * cbrt(x / y) * (cbrt(x / y) + 1) - x / y - 1, [x > 0, y > 0]),
    ((x + 1) ** Rational(5, 3) - (x + 1) * (cbrt(x + 1) - 1) * (cbrt(x + 1) + 1) - x - 1, [x + 1 >= 0]),
    ((sqrt(1 + sqrt(x)) + 1) ** 2 - 2 * sqrt(1 + sqrt(x)) - sqrt(x) - 2, []),
    ((sqrt(2 * y - 2 * x) + 1) * (sqrt(2 * y - 2 * x) - 1) + 2 * x - 2 * y + 1, [2 * y - 2 * x >= 0]),
    (log(12 * x**2 / (5 * y)) - 2 * log(2) - log(3) - 2 * log(x) + log(5) + log(y), []),
    (log(-2 * x) - log(2) - log(-x), []),
    (log(exp(x / 2) + exp(x)) - x / 2 - log(1 + exp(x / 2)), []),
    (log(exp(x / 4) + y * exp(x / 4)) - x / 4 - log(1 + y), []),
    (log(exp(x / y) * (1 + y)) - x / y - log(1 + y), []),
    ((exp(x / 2) + 1) * (exp(x / 3) + 1) - exp(5 * x / 6) - exp(x / 2) - exp(x / 3) - 1, []),
    (exp(x + 1) - S.Exp1 * exp(x), []),
    (exp(2 * log(-x) + y, evaluate=False) - x**2 * exp(y), [x < 0]),
    (exp(log(-x), evaluate=False) + x, [x < 0]),
    (x ** (y + 1) - x * exp(y * log(x)), [x > 0]),
    (expit(x) + expit(-x) - 1, []),
    (f(x * (x + 1)) - f(x**2 + x), []),
    (x - 2 * y, [Eq(2 * y, x)]),
    (E(b) ** 2 - x**2, [Eq(x, E(b))]),
    (E(b) + E(b**2) - 2 * x, [Eq(x, E(b)), Eq(x, E(b**2))]),
    (exp(log(x - y) + 1, evaluate=False) - S.Exp1 * (x - y), [x - y > 0]),
    (logit(x) - log(x) + log(1 - x), []),
]
POSITIVE = [
    (exp(x) + exp(-y), []),
    (x - 2, [x > 1, x > 2, x > 0]),
    (1 - x, [x < 2, x < 1, x < 3]),
    ((x - 2) * (5 - x), [x > 2, x < 5]),
    (-1 / x, [x < 0]),
    (1 / (3 - x), [x > 1, x < 2]),
    (x / y, [x < 0, y < 0]),
    (E(b), [E(b) > 0]),
    (f(x) + f(y), []),
    (f(x, 1), []),
    (x**y, [x > 0]),
]
# Each takes more than one sign.
MIXED = [
    (x, []),
    (x**2, []),
    (x, [x > y]),
    (x, [Ne(x, 0)]),
    (x * y, [x > 0]),
    (1 / y, [x > 0]),
    (x - 3, [x > 2]),
    (x - 1, [x < 2]),
    (x + 1, [x < 2]),
    (x - 3, [x > 2, x < 5]),
    (x - 4, [x > 2, x < 5]),
    (x - y, [x > 0, y > 0]),
    (log(x), [x > 0]),
    (log(x) - log(y), []),
    (exp(x) - exp(y), []),
    (exp(x / 4) ** 2 - exp(x), []),
    (exp(x / 4) - exp(x / 5), []),
    (exp(log(x**2) / 2, evaluate=False) - x, []),
    (sin(x + pi) - sin(x), []),
    (exp(log(x) / 2, evaluate=False) - x, [x > 0]),
    (sqrt(x**2) - x, []),
    (sqrt(x) - cbrt(x), []),
    (sqrt(x) - sqrt(y), []),
    (x**y, []),
    (x**y, [x >= 0]),
    (x**y - x**s, []),
    (x**y, [x < 0]),
    (sin(x), []),
    (sin(x) - cos(x), []),
    (sin(x) - sin(y), []),
    (Max(x, y) - Min(x, y) - 1, []),
    (sqrt(1 - x) * (x - 3), [1 - x >= 0]),
    (f(x) - f(x, 1), []),
    (f(x, 2), []),
    (f.inverse(x), []),
    (x**y - s**y, []),
    (f(x) - Link("g")(x), []),
    (E(b) - E(z), []),
    (E(b * x) - E(b * y), []),
    (Piecewise((1, x > 0), (0, True)) - Piecewise((1, y > 0), (0, True)), []),
]
# Undefined, or too large to expand.
REFUSED = [
    Pow(x * (x + 1) - x**2 - x, -1),
    log(x * (x + 1) - x**2 - x),
    (1 + exp(x)) ** 1001,
    Add(*map(exp, symbols("a:97", real=True))),
    Mul(*((1 + exp(a) + exp(2 * c)) ** 110 for a, c in [(x, y), (s, z)])),
]


def shown(difference, facts=()):
    canonical = Canonical(map(plain, facts))
    return [
        op
        for op in ("<", "<=", "==", "!=", ">=", ">")
        if canonical.decides(plain(compare(difference, op, 0)))
    ]


def test_an_identity_is_found():
    for difference, facts in ZERO:
        assert difference != 0, "SymPy left nothing to test"
        assert shown(difference, facts) == ["<=", "==", ">="], difference
        assert "==" not in shown(difference + 1, facts), difference


def test_an_evident_sign_is_found():
    for difference, facts in POSITIVE:
        assert shown(difference, facts) == ["!=", ">=", ">"], difference
        assert shown(-difference, facts) == ["<", "<=", "!="], difference


def test_what_may_vanish_is_not_called_positive():
    for difference, facts in [
        (x, [x >= 0]),
        (sqrt(x), []),
        (abs(x) * exp(y), []),
        (abs(f(x, 2)), []),
        (2 - x, [x <= 2]),
        (x, [x >= 0, x < 1]),
    ]:
        assert shown(difference, facts) == [">="], difference


def test_a_later_fact_reaches_what_was_worked_out_before():
    canonical, goal = Canonical([]), plain(x * y > 0)
    for fact, decided in [(x + y > 0, None), (x > 0, None), (Eq(y, x), True)]:
        canonical = canonical.knowing([plain(fact)])
        assert canonical.decides(goal) is decided


def test_sines_of_simple_angles():
    for k in range(-13, 14):
        for angle in (k * pi / 4, k * pi / 6):
            assert "==" in shown(sin(angle, evaluate=False) - sin(angle)), angle


def test_no_sign_is_found_where_it_varies():
    for difference, facts in MIXED:
        assert not shown(difference, facts), difference


@pytest.mark.parametrize("goal", [Varies(b), *(compare(each, ">=", 0) for each in REFUSED)], ids=range(6))
def test_nothing_is_shown_without_a_form(goal):
    assert Canonical([]).decides(plain(goal)) is None
