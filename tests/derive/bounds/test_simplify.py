"""A rewritten term has the value that it had, and is undefined where it was."""

from fractions import Fraction

import pytest
from flint import arb

from derive.algebra.functions import Phi, exp, log, sqrt
from derive.algebra.terms import HALF, ONE, ZERO, Unsupported, call, nodes, plus, raised, random, times
from derive.algebra.variables import ETA, SIGMA, B
from derive.bounds import faces
from derive.bounds.measure import NORMAL, Z, measure_of
from derive.bounds.simplify import probabilities, simplified
from derive.bounds.steep import levelled
from derive.model import Model
from tests.derive.bounds.truth import expit, mean, mp, value

POINTS = [{ETA: Fraction(x, 7), SIGMA: Fraction(s, 5)} for x, s in [(-9, 2), (3, -6), (0, 0), (12, 3)]]
NAMES = "exp", "expm1", "log", "log1p", "logit", "probit", "expit", "Phi", "sqrt", "cos", "sinh", "sign"
INNER = [ZERO, HALF, ONE, ETA, exp(ETA), expit(ETA), Phi(ETA), call("expm1", ETA), 1 - expit(ETA), ETA - 1]
INNER += [2 - Phi(ETA), -call("expm1", -exp(ETA)), 1 + exp(ETA), times(0, log(ETA)), sqrt(ETA), -3 * ETA**2]
INNER += [2 * ETA**2 * SIGMA**4, ETA**2 * SIGMA, ETA**2 + SIGMA**2, 3 * ETA * expit(SIGMA) ** 2, 1 / ETA]
POWERS = 0, 1, 3, 70, -1, -2, Fraction(1, 2), Fraction(-3, 2), Fraction(1, 4), SIGMA


def outcome(term, point):
    try:
        return value(term, point)
    except ArithmeticError:
        return None


def assert_same(term, rewritten):
    for point in POINTS:
        before, after = outcome(term, point), outcome(rewritten, point)
        assert (before is None) == (after is None), (term, rewritten, point)
        assert before is None or mp.almosteq(before, after, 1e-20, 1e-30), (term, rewritten, point)


@pytest.mark.parametrize("outer", NAMES + POWERS, ids=str)
def test_functions_and_powers(outer):
    for inner in INNER:
        term = call(outer, inner) if outer in NAMES else raised(inner, outer)
        assert_same(term, simplified(term, NORMAL))
        if high := [node for node, _ in probabilities(term)]:
            assert_same(term, simplified(term, NORMAL, high))


@pytest.mark.parametrize(
    "part", [*INNER, raised(2, log(ETA)), raised(0, ETA), log(ZERO), exp(1 / ETA) ** 2], ids=str
)
def test_what_cancels_stays_undefined(part):
    for term in (plus(part, SIGMA, times(-1, part)), times(0, part), times(part + 2, 3 - expit(ETA), part)):
        assert_same(term, simplified(term, NORMAL))


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        (log(exp(ETA)) + call("logit", expit(ETA)) - 2 * ETA, ZERO),
        (times(0, raised(2, ETA) * exp(ETA) ** 3 * log(2) * mean(expit(B) ** 2)), ZERO),
        (times(0, mean(call("expm1", -exp(B)))), ZERO),
        ((expit(ETA) + 1) ** 2 - expit(ETA) ** 2 - 2 * expit(ETA), ONE),
        (log(1 + ETA), call("log1p", ETA)),
        (log(1 + exp(ETA)), call("softplus", ETA)),
        (call("log1p", ETA - 1), log(ETA)),
        (call("logit", 1 - expit(ETA)), -ETA),
        (sqrt(ETA**2), call("abs", ETA)),
        (mean(Phi(B)) + call("probit", HALF), HALF),
        (mean(log(1 - expit(B))), mean(log(expit(-SIGMA * Z)))),
        (mean(1 / (1 - Phi(B))), mean(1 / Phi(-SIGMA * Z))),
        (mean((ETA + 1) * B**2 + B**3), (ETA + 1) * SIGMA**2),
    ],
    ids=str,
)
def test_what_is_meant_to_cancel_does(term, expected):
    assert simplified(term, NORMAL) is simplified(expected, NORMAL)
    assert len(nodes(simplified(term, NORMAL))) <= len(nodes(expected)) + 3


@pytest.mark.parametrize(
    "integrand",
    [
        exp(B**2),
        exp(exp(B)),
        exp(2 * exp(B)),
        1 / expit(B),
        expit(B) ** -HALF,
        expit(log(B)),
        exp(-exp(log(B))),
    ],
    ids=str,
)
def test_a_mean_that_may_not_exist_does_not_cancel(integrand):
    assert simplified(times(0, mean(integrand)), NORMAL) is not ZERO


@pytest.mark.parametrize("law", ["normal", "mixture(-1:1:0.75, 2:0:0.25)"])
@pytest.mark.parametrize(
    "integrand",
    [
        3 * ETA * B**2 + B + 2,
        Z * (2 * ETA * expit(ETA + B) - 3 * ETA * expit(B) ** 2 + 5 * exp(B) * Phi(B)) + 2 * Z**2 * exp(B),
        log(1 - expit(ETA + B)) + log(2 - expit(B)) + (1 - expit(ETA + B)) ** 2,
        expit(B**3) + 2 * expit(B**2) + 3 * Z * expit(ETA) + log(1 - exp(-(B**2) - 1)),
    ],
    ids=str,
)
def test_means(integrand, law):
    """Any symmetric rule with the normal's low moments keeps the identities that are used."""
    point, rule = POINTS[0], [(-mp.sqrt(3), 1), (0, 4), (mp.sqrt(3), 1)]
    parts = [(1, 0, 1)] if law == "normal" else [(0.75, -0.75, 1), (0.25, 2.25, 0)]
    unit = value(SIGMA, point) / mp.sqrt(sum(p * (x**2 + s**2) for p, x, s in parts))
    cases = [(p * w, {Z: z, B: unit * (x + s * z)}) for p, x, s in parts for z, w in rule]
    truth = sum(w * value(integrand, point | case) for w, case in cases) / 6
    for high in ([], [node for node, _ in probabilities(integrand)]):
        found = simplified(mean(integrand), measure_of(Model("logit", law).law), high)
        means = {
            x: sum(w * value(x.args[0], point | {Z: z}) for z, w in rule) / 6
            for x in nodes(found)
            if x.head == "E"
        }
        assert abs(value(found, point | means) - truth) < 1e-30


def test_only_a_symmetric_law_gives_one_half_and_only_one_effect_is_averaged():
    assert simplified(mean(expit(B)), measure_of(Model("logit", "log-gamma(2)").law)).head == "E"
    assert simplified(mean(expit(1 / B)), NORMAL).head == "E"
    with pytest.raises(Unsupported, match="several"):
        simplified(mean(B * random("c")), NORMAL)


@pytest.mark.parametrize(
    "term",
    [
        log(3 * exp(ETA) ** 2 * SIGMA - Phi(SIGMA)),
        SIGMA + exp(log(exp(ETA))) / (2 * exp(SIGMA) + ETA * Phi(log(Phi(ETA)))) ** 3,
        exp(ETA) / sqrt(exp(SIGMA)) / Phi(ETA),
    ],
    ids=str,
)
def test_levelled_terms(term):
    level = levelled(term, {ETA: arb(1), SIGMA: arb(0)})
    assert level is not term
    assert_same(term, level)


def test_the_largest_exponent_is_taken_out():
    for x, largest, other in ((1, ETA, SIGMA), (-1, SIGMA, ETA)):
        level = levelled(log(exp(ETA) + exp(SIGMA)), {ETA: arb(x), SIGMA: arb(0)})
        assert simplified(level, NORMAL) is simplified(largest + call("softplus", other - largest), NORMAL)


def test_kinks_jumps_and_poles_on_lines_are_found():
    on_lines = call("abs", 3 - 2 * ETA) + call("sign", 2 * ETA - 3) + call("abs", ETA + 1) + (SIGMA - 2) ** -2
    others = call("abs", ETA * SIGMA) + call("abs", ETA + SIGMA) + call("sign", exp(ETA) - 1) + (ETA - 5) ** 2
    term = simplified(on_lines + others + call("abs", 2 * ETA * SIGMA), NORMAL)
    assert faces.cuts(term) == {(ETA, Fraction(3, 2)): True, (ETA, -1): False, (SIGMA, 2): False}
    for side, point in ((-1, POINTS[1]), (1, POINTS[3])):
        sides = frozenset((head, ETA, Fraction(3, 2), side) for head in ("abs", "sign"))
        smooth = faces.on_sides(term, sides, NORMAL)
        assert len(faces.cuts(smooth)) == 2 and mp.almosteq(value(smooth, point), value(term, point), 1e-30)


@pytest.mark.parametrize("n", [-3, -2, -1, 1, 2])
@pytest.mark.parametrize("base", [ETA + ETA**2 / call("expm1", ETA), SIGMA + 1 / ETA], ids=str)
def test_taking_limits_on_a_face_changes_no_value_off_it(base, n):
    term = exp(ETA) * call("^", base, n)
    limited = faces.with_limits(term, ETA, Fraction(0), NORMAL)
    assert limited is not term and mp.almosteq(value(limited, POINTS[0]), value(term, POINTS[0]), 1e-30)


def test_only_a_zero_is_called_zero():
    assert faces.is_zero(expit(ETA) + expit(-ETA) - 1)
    for term in (expit(ETA) - HALF, log(ZERO), mean(expit(Z)) - mean(expit(Z + 1)), call("abs", ETA) - ETA):
        assert not faces.is_zero(term)


def test_a_law_whose_shape_changes_has_no_derivative_under_the_mean():
    bridge = measure_of(Model("logit", "bridge").law)
    assert faces.slope(SIGMA**2, SIGMA, bridge) is 2 * SIGMA
    assert faces.slope(mean(exp(ETA + Z)), ETA, bridge).head == "E"
    with pytest.raises(Unsupported, match="shape"):
        faces.slope(mean(exp(SIGMA * Z)), SIGMA, bridge)
