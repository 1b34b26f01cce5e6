"""What is claimed of a term on a half-line, against its values and its integrals."""

from fractions import Fraction
from itertools import product

import pytest
from flint import arb

from derive.algebra.functions import Phi, X, exp, log, sqrt
from derive.algebra.terms import Unsupported, call, plus, raised, symbol, times
from derive.bounds.tails import Envelopes
from numeric.balls import precision
from tests.derive.bounds.truth import mp, near, value

A, ENDS = symbol("a"), (1.25, 2.75)
INNER = [X, X / 8, 3 - X, X + 3, X**2 / 4, (X + 1) * (5 - X), -(X**3) / 9, 2 / X, -exp(X / 8), exp(X) - 1]
INNER += [log(X**2), 1 / log(X**2), call("sin", X), times(-1, Fraction(1, 3)), X**2 + exp(-X), X**-2 + X**-2]
INNER += [log(exp(X**2 / 4)), exp(A * X / 8) + exp(A * X / 7), 2 * A + call("sin", X), -exp(A * X / 8)]
INNER += [16 * X**3 - exp(A) * X**3, log(exp(X - 8)), log(exp((X - 8) ** 2)), (X - 8) ** 2 / 4]
OUTER = {name: lambda x, name=name: call(name, x) for name in ("exp", "expm1", "log", "abs", "expit", "Phi")}
OUTER |= {
    f"power {n}": lambda x, n=n: raised(x, n) for n in (1, 2, 3, -1, -2, Fraction(1, 2), Fraction(-1, 2))
}
OUTER |= {"2^x": lambda x: raised(2, x), "sum": lambda x: plus(x, x, X), "product": lambda x: times(x, x, X)}
OUTER |= {"atan": lambda x: call("atan", x), "falling": lambda x: exp(-call("abs", x))}


def assert_holds(found, truth, start, step):
    def at(form):
        parts = arb(1), arb(1 + step / start).log(), arb(step), arb(step) ** 2
        return sum(a * x for a, x in zip(form, parts, strict=True)) + arb(0, 1e-12)

    assert isinstance(truth, mp.mpf) and found.sign in (-1, 0, 1) and found.sign * truth > -1e-40
    size = near(mp.log(abs(truth))) if abs(truth) > 1e-45 or found.floor else arb.neg_inf()
    assert not found.line or at(found.line).overlaps(near(truth))
    assert not found.floor or not at(found.floor) > size
    assert not found.ceiling or not at(found.ceiling) < size


@pytest.mark.parametrize("outer", OUTER)
def test_values_lie_within_their_envelopes(outer):
    accepted = 0
    for inner, (start, side) in product(INNER, [(2, 1), (2, -1), (8, 1)]):
        try:
            found = Envelopes(X, arb(start), side, {A: arb(2, 0.75)})(term := OUTER[outer](inner))
        except Unsupported:
            continue
        accepted += 1
        for step, a in product((0, 3, 30), ENDS if A in term.free else ENDS[:1]):
            assert_holds(found, value(term, {X: side * (start + step), A: a}), start, step)
    assert accepted >= len(INNER)


@pytest.mark.parametrize("start", [0.25, 8])
def test_a_size_and_a_line_are_found_from_each_other(start):
    for term in (log(exp(1 + (X - Fraction(start)) ** 2 / 128)), X**3 / X, X**3 / X**2):
        for step in (0, 3, 30):
            found = Envelopes(X, arb(start), 1, {})(term)
            assert found.line and found.ceiling
            assert_holds(found, value(term, {X: start + step}), start, step)


def test_a_divisor_that_starts_at_0_is_refused():
    with pytest.raises(Unsupported):
        Envelopes(X, arb(4), 1, {})(1 / (X - 4))


@pytest.mark.parametrize("bits", [8, 64])
def test_the_last_bit_is_rounded_outward(bits):
    for start in range(1, 6):
        with precision(bits):
            envelopes = Envelopes(X, arb(start), 1, {})
            integral, line = envelopes.integral(exp(-3 * X)), envelopes(exp(-X)).line
        with precision(200):
            assert integral > near(mp.exp(-3 * start) / 3, 1e-40)
            assert line[0].contains(near(mp.exp(-start), 1e-40))


def tail(term, start=4, side=1, constants=None):
    return float(Envelopes(X, arb(start), side, constants or {}).integral(term))


@pytest.mark.parametrize(
    ("term", "side", "truth", "excess"),
    [
        (3 * exp(-X / 2), 1, 6 * mp.exp(-2), 1),
        (-exp(2 * X), -1, mp.exp(-8) / 2, 1),
        (X**-3, 1, 1 / 32, 1),
        (raised(X, Fraction(-3, 2)), 1, 1, 1),
        (X**2 * exp(-X), 1, 26 * mp.exp(-4), 1.3),
        (exp(-3 * X) / X, 1, mp.e1(12), 1.1),
        (exp(-(X**2) / 2), -1, mp.ncdf(-4) * mp.sqrt(2 * mp.pi), 1.06),
        (exp(-exp(X)), 1, mp.e1(mp.exp(4)), 1.02),
        (Phi(X) / (1 + X**2), -1, 4e-7, 1e6),
        (log(Phi(X)) * exp(X), -1, 0.28, 10),
        (raised(2, -X), 1, 1 / (16 * mp.log(2)), 1),
        (call("expm1", -exp(X)) ** -1 * exp(2 * X), -1, mp.exp(-4), 3),
    ],
    ids=str,
)
def test_integrals(term, side, truth, excess):
    assert truth * (1 - 1e-12) <= tail(term, side=side) <= truth * excess * (1 + 1e-6)


@pytest.mark.parametrize(
    "term",
    [
        1 / X,
        X**-2 * exp(X / 100),
        exp(X**2 / 100 - 5 * X),
        exp(-X) / (X - 50),
        exp(-X) * log(50 - X),
        exp(-X) * sqrt(50 - X),
        exp(-X) / call("sin", X),
    ],
    ids=str,
)
def test_an_integral_that_does_not_exist_has_no_bound(term):
    assert tail(term) == mp.inf


def test_a_bound_holds_for_every_value_of_a_constant():
    assert tail(exp(-A * X), constants={A: arb(2, 1)}) >= mp.exp(-4)
    assert tail(exp(-A * X), constants={A: arb(1, 1)}) == mp.inf
    assert tail(exp(-X) * call("sin", A), constants={A: arb.nan()}) == mp.inf
