"""Brackets and verdicts on terms whose largest value is known by hand."""

import math
from fractions import Fraction

import pytest
from flint import arb

from derive.algebra.balls import ball
from derive.algebra.evaluation import Budget
from derive.algebra.functions import exp, log, sqrt
from derive.algebra.terms import UNKNOWN, call, plus, symbol
from derive.algebra.variables import ETA, SIGMA, B
from derive.bounds.measure import measure_of
from derive.bounds.memory import remembered
from derive.bounds.points import enclosure, root
from derive.bounds.search import Bracket, decide, supremum
from derive.model import Model
from tests.derive.bounds.truth import expit, mean, mp, near, value

THIRD, TINY = Fraction(1, 3), Fraction(1, 10**7)
BOX = {ETA: (-2, 1), SIGMA: (0, 1)}
HILL = 2 - (ETA - THIRD) ** 2 - 3 * (SIGMA - THIRD) ** 4
STEPS = 2e5


@pytest.mark.parametrize(
    ("term", "largest"),
    [
        (HILL, 2),
        (HILL - 5, -3),
        (exp(HILL), math.exp(2)),
        (1 - call("abs", ETA + 3 * SIGMA - 1) - (SIGMA - THIRD) ** 2, 1),
        (call("min", 3 - ETA * SIGMA, call("min", 4 + ETA, 2 + SIGMA)), 3),
        (call("sign", 1 - 3 * ETA) * (2 + ETA), 7 / 3),
        (2 - call("sign", 1 - 3 * ETA) ** 2 + ETA / 2, 13 / 6),
        (call("floor", ETA + SIGMA / 2) - ETA / 2, 0.75),
    ],
    ids=str,
)
def test_the_bracket_holds_the_largest_value_and_its_witness_is_true(term, largest):
    for steps in (0, 1000, 5000, 12000, STEPS):
        found = supremum(term, BOX, steps=steps)
        assert found.low <= largest + 1e-12 and largest - 1e-12 <= found.high and found.holds is None
        if found.at:
            assert all(low <= found.at[x] <= high for x, (low, high) in BOX.items())
            assert found.low <= value(term, found.at) + 1e-12
    if "floor" not in str(term):
        assert found.high - found.low <= 0.01 * abs(found.low) and not found.reason


@pytest.mark.parametrize("tolerance", [None, 0.01])
def test_a_limit_is_decided_only_on_its_right_side(tolerance):
    def holds(limit, steps=STEPS):
        return supremum(HILL, BOX, limit=limit, tolerance=tolerance, steps=steps).holds

    assert [holds(2 + TINY), holds(2 - TINY), holds(2 - TINY**9, 2e4), holds(100, 0)] == [
        True,
        False,
        None,
        None,
    ]


def test_a_limit_that_is_attained_is_kept_but_not_strictly():
    for term in (ETA, call("sign", ETA)):
        assert [decide(term, BOX, 1, strict=strict, steps=2e4).holds for strict in (False, True)] == [
            True,
            False,
        ]
    assert decide(ETA, {ETA: (0, THIRD)}, THIRD - Fraction(1, 10**25), steps=STEPS).holds is not True


def test_touching_proves_neither_a_strict_inequality_nor_a_modulus():
    assert decide(HILL, BOX, 2, strict=True, steps=2e4).holds is not True
    box, term = {ETA: (1, 2)}, log(ETA) - ETA + 1
    assert decide(term + THIRD, box, THIRD, strict=True, steps=2e4).holds is not True
    limit = Fraction("0.15342640972")  # just short of half of the term's range, 1 - log 2
    assert supremum(term + limit, box, limit=limit, absolute=True, tolerance=None).holds is False


def test_a_decision_is_under_the_law_given_and_takes_no_limits():
    uniform = measure_of(Model("logit", "uniform").law)
    assert decide(mean(B**4), BOX, 2, measure=uniform).holds and decide(mean(B**4), BOX, 2).holds is False
    assert decide(call("sin", SIGMA) / SIGMA, BOX, 2, steps=2e4).holds is None


def test_the_ends_as_doubles_are_rounded_outward():
    for x in (THIRD, Fraction(1, 10), -THIRD, Fraction(-1, 10)):
        low, high = Bracket(ball(x).mid(), ball(x).mid(), None, None, "").floats()
        assert low < x < high == math.nextafter(low, 1)


def test_a_modulus_and_a_floor():
    low, high = supremum(-exp(HILL), BOX, absolute=True).floats()
    assert low <= math.exp(2) <= high <= 1.01 * low
    low, high = supremum(exp(HILL), BOX, floor=100).floats()
    assert 1.01 * low < high < low + 100


@pytest.mark.parametrize("offset", [TINY, -TINY, Fraction(1, 4), -Fraction(1, 4)])
def test_a_mirror_image_that_is_off_by_a_constant_is_allowed_for(offset):
    low, high = supremum(ETA**3 + offset, {ETA: (-1, 1)}, absolute=True).floats()
    assert low <= 1 + abs(offset) <= high <= 1.01 * low


def test_a_skewed_law_has_no_mirror_image():
    term, box = mean(expit(ETA + B)) - expit(ETA), {ETA: (-2, 2), SIGMA: (1, 1)}
    found = supremum(term, box, measure=measure_of(Model("logit", "log-gamma(2)").law), absolute=True)
    assert abs(value(term, {ETA: 1.5, SIGMA: 1}, "log-gamma(2)")) < found.high
    assert abs(value(term, {ETA: -1.5, SIGMA: 1}, "log-gamma(2)")) < found.high


@pytest.mark.parametrize(
    ("term", "box", "reason"),
    [
        (ETA + SIGMA, {ETA: (0, 1)}, "a range for sigma"),
        (ETA, {ETA: (1, 0)}, "a finite range"),
        (ETA, {ETA: (0, math.inf)}, "a finite range"),
        (plus(*map(symbol, "uvwxyz")), dict.fromkeys(map(symbol, "uvwxyz"), (0, 1)), "at most 5 variables"),
        (call("zeta", ETA), {ETA: (2, 3)}, "zeta"),
        (call("atan", 1 / (ETA**2 - THIRD)), {ETA: (0, 1)}, "0.57735, where a divisor may be 0"),
    ],
)
def test_what_cannot_be_bounded_is_undecided_with_a_reason(term, box, reason):
    found = decide(term, box, 100, steps=STEPS)
    assert found.holds is None and found.high == arb.pos_inf() and reason in found.reason


@pytest.mark.parametrize(
    ("term", "etas"),
    [
        (log(ETA) - ETA + 1, (1, 2)),
        (log(ETA) - ETA + 1, (Fraction(1, 2), 1)),
        (SIGMA**2 * (call("cos", ETA + SIGMA) - 1), (0, 1)),
    ],
    ids=str,
)
def test_sides_that_touch_on_an_edge(term, etas):
    box = {ETA: etas, SIGMA: (0, 1)}
    found = decide(term + THIRD, box, THIRD, steps=STEPS)
    assert found.holds and found.high >= 1 / 3
    assert decide(term + THIRD, box, THIRD - TINY**3, steps=STEPS / 4).holds is not True


@pytest.mark.parametrize(
    ("term", "etas"),
    [
        (exp(ETA) * ETA * (TINY - ETA), (0, 1)),
        (exp(ETA) * ETA * (-TINY - ETA), (-1, 0)),
        (exp(ETA) * ETA**3 * (TINY - ETA), (0, 1)),
        (exp(ETA) * SIGMA * (ETA * (TINY - ETA) - SIGMA), (0, 1)),
        (exp(ETA) * ETA * (TINY * sqrt(ETA) - ETA), (0, 1)),
        (call("floor", exp(ETA) - TINY) * 2 * TINY - call("sin", ETA), (0, Fraction(1, 2))),
        (call("sin", ETA) * (SIGMA * (TINY - SIGMA)) - ETA**2, (0, 1)),
    ],
    ids=str,
)
def test_a_term_that_rises_just_beside_the_edge_is_not_taken_to_touch(term, etas):
    assert decide(term, {ETA: etas, SIGMA: (0, 1)}, steps=STEPS / 2).holds is not True


@pytest.mark.parametrize("start", [-40, 0, 1, 7])
@pytest.mark.parametrize("blur", [0, 2**-20])
def test_a_root_is_enclosed_for_every_function_within_the_blur(start, blur):
    found = root(lambda x: (x / 64).sinh() - arb(1 / 64, blur), arb(start), 40)
    assert all(found.contains(64 * arb(1 / 64 + side * blur).asinh()) for side in (-1, 1))
    assert found.rad() < 2**-36 + 2**14 * blur


def test_a_root_at_a_jump_is_found_by_signs_alone():
    found = root(lambda x: (3 * x - 1).sgn() / 2, arb(0), 20)
    assert found.contains(ball(THIRD)) and found.rad() < 1e-6


@pytest.mark.parametrize("function", [lambda x: x.atan() + 2, lambda x: arb(0, 1), lambda x: (x - 9).log()])
def test_no_root_is_made_up(function):
    assert not root(function, arb(0), 40).is_finite()


@pytest.mark.parametrize(
    ("term", "point", "truth"),
    [
        (exp(ETA) - 1 - ETA, TINY**4, mp.mpf(10) ** -56 / 2),
        (1 - expit(ETA), 5000, mp.exp(-5000)),
        (call("sin", ETA), 10**25 + THIRD, mp.sin(10**25 + mp.mpf(1) / 3)),
        (call("solve", exp(UNKNOWN), ETA), 3, mp.log(3)),
        (mean(exp(ETA * B)), 3, mp.exp(4.5)),
    ],
    ids=str,
)
def test_a_value_has_the_bits_asked_for(term, point, truth):
    assert enclosure(term, {ETA: point, SIGMA: 1}, 1).overlaps(near(truth))
    found = enclosure(term, {ETA: point, SIGMA: 1}, 40)
    assert found.overlaps(near(truth)) and found.rel_accuracy_bits() >= 40


def test_a_remembered_result_is_for_the_same_balls_and_costs_the_same():
    def echo(given, budget):
        budget.spend(7)
        return given[ETA]

    budget = Budget(100)
    for x in (arb(1, 1), arb(1, 2), arb(2, 1), arb(1, 1)):
        found = remembered(echo, {ETA: x}, budget=budget)
        assert (found.mid(), found.rad()) == (x.mid(), x.rad())
    assert budget.left == 72
