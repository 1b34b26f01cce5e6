"""Certified bounds, asked for or not. The figures are from mpmath's quadrature and root finder."""

from fractions import Fraction

import pytest
from sympy import Derivative, Eq, Implies, Ne, Piecewise, Rational, Symbol, exp, log, pi, sin, sqrt

from derive.algebra.terms import Unsupported
from derive.proof import E, Link, Normal, Phi, Random, Theorem, Varies, certified_bound, expit, logit
from derive.proof.door import statement_of
from derive.proof.kernel.bounding import at_most_zero, certified, resolved
from derive.proof.kernel.checker import Proof
from derive.proof.kernel.logic import RELATIONS, Unproved
from tests.derive.proof.common import compare, plain, search, term, verdict, x, y, z

R = Rational
m, v = Symbol("m", real=True), Symbol("v", real=True)
# Its largest value is 0.0094863, at x = 0.5715.
gap = abs(Phi(x) - expit(R("1.702") * x))
mean = E(expit(x + sqrt(v) * z))
spike = exp(-(10**6) * (x - R("1.01")) ** 2)
worked = [Eq(m, mean), Eq(expit(x), R("0.8")), Eq(v, R("0.1"))]
unit = [x >= 0, x <= 1]


@pytest.mark.parametrize(
    ("claim", "true", "false", "assume"),
    [
        (lambda c: gap < c, "0.00949", "0.00948", [x > 0, x < 5]),
        (lambda c: gap <= c, "0.00949", "0.00948", [abs(x) <= pi]),
        (lambda c: Implies(x**2 < 10, gap < c), "0.00949", "0.00948", []),
        (lambda c: gap < c, "0.00949", "0.00948", [x >= 0, x <= y, 2 * y <= 3]),
        (lambda c: abs(m - R("0.795309")) < c, "1e-6", "1e-9", worked),
        (lambda c: mean > c, "0.6020", "0.6021", [x >= R(1, 2), x <= 1, v >= 0, v <= 1]),
        (lambda c: mean < c, "0.7311", "0.731", [*unit, v > 0, v <= 2]),
        (lambda c: spike * sin(x) < c, "0.85", "0.84", [x >= 0, x <= 3]),
        (lambda c: Piecewise((sin(x), x < 1), (0, True)) < c, "0.8415", "0.8414", [x >= 0, x <= 2]),
        (lambda c: Piecewise((sin(x), x <= 1), (0, True)) < c, "0.8415", "0.8414", [x >= 1, x <= 2]),
    ],
)
def test_a_bound_needs_no_step_and_a_tighter_one_is_refuted(claim, true, false, assume):
    result = verdict(claim(R(true)), assume)
    assert (result.status, result.lemmas) == ("proved", ("certified bounds",)), result.explanation
    assert verdict(claim(R(false)), assume).status == "refuted"


@pytest.mark.parametrize("assume", [[v > 0], [v > 0, v < R(1, 10), Eq(x, 0)]])
def test_a_witness_lists_the_bounds_that_it_rests_on(assume):
    result = verdict(Derivative(logit(mean), x) >= 1 - v / 8, assume)
    assert (result.status, result.lemmas) == ("refuted", ("certified bounds",))


def test_what_algebra_proves_does_not_rest_on_bounds():
    for claim in (exp(x) >= 1 + x, Eq(E(exp(x + y * z)), exp(x + y**2 / 2))):
        result = verdict(claim, unit)
        assert (result.status, result.lemmas) == ("proved", ())


def test_a_step_gives_the_bound_on_its_box_alone():
    claim = x * sin(x) > -1
    step = certified_bound(claim, {x: (-pi, pi)})
    assert verdict(Implies(x**4 < 81, claim), [], [step]).status == "proved"
    assert verdict(claim, [], [step]).status == "refuted"
    assert "step 1: could not" in verdict(x**2 >= x - 1, [], [certified_bound(claim, {x: (0, 4)})]).reason


def test_an_undecided_verdict_names_the_step_where_it_may_help():
    assert "certified_bound" in verdict(gap < R("0.02")).reason
    assert "certified_bound" not in verdict(E(expit(Random("b"))) < 1).reason


@pytest.mark.parametrize(
    ("claim", "assume", "values", "box"),
    [
        (sin(x) > 0, [x >= 1, x <= 4], {}, (1, 3)),
        (sin(x) > 0, [x >= -1, x <= 3], {}, (1, 3)),
        (sin(x) > 0, [x >= 1, x <= 4], {x: 1}, (1, 4)),
        (sin(x) > 0, [x >= 0, x <= 1], {}, (0, 1)),
        (Ne(sin(x), 0), [x >= 0, x <= 1], {}, (0, 1)),
        (Eq(sin(x), 2), [x >= 1, x <= 4], {}, (1, 4)),
        (Implies(x > 2, sin(x) > 0), [x >= 1, x <= 4], {}, (2, 3)),
        (sin(x) + y > 0, [x >= 1, x <= 2], {}, (1, 2)),
        (log(x) < 1, unit, {}, (0, 1)),
        (sqrt(x) < R("1.41421356237309"), [x >= 0, x <= 2], {}, (0, 2)),
        (sqrt(x) > R("1.4142135623731"), [x >= 2, x <= 3], {}, (2, 3)),
        (Piecewise((sin(x), x < 1), (0, True)) > R(1, 2), [x >= R(3, 4), x <= 1], {}, (R(3, 4), 1)),
        (Link("f")(x) > R(1, 4), unit, {}, (0, 1)),
        (E(expit(x + Random("z"))) > R(1, 4), unit, {}, (0, 1)),
        (E(expit(x + Random("b"))) > R(1, 4), unit, {}, (0, 1)),
        (E(expit(x + z) * expit(Normal("w"))) > R("0.27"), unit, {}, (0, 1)),
    ],
    ids=str,
)
def test_a_bad_region_proves_nothing(claim, assume, values, box):
    region = {term(a): term(b) for a, b in values.items()}, ((term(x), *(term(end).value for end in box)),)
    proof = Proof(statement_of(Theorem("it", claim, assume)), search()._replace(regions=lambda *_: [region]))
    with pytest.raises(Unproved):
        proof.derive()


def test_a_region_that_fails_gives_way_to_the_next():
    wrong, unreadable = ({}, on(2, 3)), ({}, ())
    regions = [wrong, unreadable, ({term(y): term(2)}, on(1, 3))]
    claim = Implies((x >= 1) & (x <= 3), y * sin(x) > R(1, 4))
    steps = [certified_bound(compare(1, "<", 2))]
    statement = statement_of(Theorem("it", claim, [Eq(y, 2)], steps))
    proof = Proof(statement, search()._replace(regions=lambda *_: regions))
    proof.derive()
    assert proof.facts.steps == Proof(statement, search()).facts.steps


def on(low, high):
    return ((term(x), Fraction(low), Fraction(high)),)


@pytest.mark.parametrize(("low", "high"), [(0, 1), (1, 2), (1, 3), (2, 3), (3, 4)])
def test_a_comparison_is_certified_only_if_the_whole_box_agrees(low, high):
    for sign in RELATIONS:
        truths = {bool(compare(value, sign, 2).doit()) for value in range(low, high + 1)}
        found = certified(term(compare(x, sign, 2)), on(low, high), 1e4)
        assert found is (truths.pop() if len(truths) == 1 else None), sign
    assert certified(term(Varies(z**2)), on(low, high), 1e4) is None


@pytest.mark.parametrize("sign", ["<", "<="])
def test_a_piecewise_is_bounded_by_the_branch_that_applies(sign):
    for point in (0, 1, 2):
        h = Piecewise((3, compare(x, sign, 1)), (5, True))
        value = 3 if point < 1 or (point, sign) == (1, "<=") else 5
        assert certified(plain(abs(h - value) < R(1, 2)), on(point, point), 1e4) is True


@pytest.mark.parametrize("h", [Piecewise((3, Ne(x, 1)), (5, True)), Link("f")(x), Link("f").inverse(x)])
def test_what_the_bounds_cannot_read_is_refused(h):
    with pytest.raises(Unsupported, match="a particular link"):
        certified(plain(h < 9), on("1/4", "1/2"), 1e4)


def test_a_point_found_through_a_root_is_in_the_box():
    box = ((term(x), Fraction(4), Fraction(9)), (term(y), Fraction(2), Fraction(2)))
    found = at_most_zero(plain(sqrt(x) * y - R("5.9")), box, False, 1e4)
    assert found.holds is False
    assert R("8.7") < found.at[term(x)] <= 9 and found.at[term(y)] == 2
    assert certified(plain(sqrt(x) < R("1.414214")), on(0, 2), 1e4) is True
    assert certified(plain(sqrt(x) < R("1.41421356237309")), on(0, 2), 1e4) is None
    assert certified(plain(x < 0), on(-2, -1), 1e4) is True


def test_values_may_name_each_other():
    assert resolved(term(x), {term(x): term(2 * y), term(y): term(m)}) is term(2 * m)
