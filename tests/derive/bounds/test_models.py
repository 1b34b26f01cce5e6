"""Taylor models of order 2, whose remainders are large enough to be missed, against mpmath and SciPy."""

from fractions import Fraction
from itertools import product

import pytest
from flint import arb

from derive.algebra.balls import ball
from derive.algebra.evaluation import Budget
from derive.algebra.functions import Phi, exp, log, sqrt
from derive.algebra.terms import UNKNOWN, call, raised, symbol
from derive.algebra.variables import ETA, SIGMA, B
from derive.bounds import convolution, models
from derive.bounds.cells import Maximand
from derive.bounds.measure import NORMAL, Z, measure_of
from derive.bounds.taylor import INFINITY, TaylorModel
from derive.model import Model
from tests.derive.bounds.truth import expit, mean, near, value

SHARES = list(product([Fraction(0), Fraction(1, 2), Fraction(1)], repeat=2))
NAMES = "exp", "expm1", "softplus", "expit", "Phi", "tanh", "atan", "sin", "cos", "abs", "sign", "floor"


@pytest.fixture(autouse=True)
def _low_order(monkeypatch):
    monkeypatch.setattr(models, "_order", lambda axes, bits: 2)


def cell_of(term, etas, sds, law="normal", bits=10, limits=False, absolute=False):
    box = {ETA: tuple(map(Fraction, etas)), SIGMA: tuple(map(Fraction, sds))}
    measure = measure_of(Model("logit", law).law)
    return Maximand(term, measure, absolute, limits).cell(box, models.Effort(measure, bits, Budget(1e7)))


def assert_holds(cell, term, law="normal", shares=SHARES):
    """Return the largest value met."""
    model, largest = cell.model, arb.neg_inf()
    assert model, cell.doubt
    for share in shares:
        point = {
            x: low + (high - low) * u for u, (x, (low, high)) in zip(share, cell.box.items(), strict=True)
        }
        place = [ball(2 * u - 1) for u, x in zip(share, cell.box, strict=True) if x in cell.axes]
        truth = near(value(term, point, law), 1e-10) + arb(0, 1e-15)
        assert model.basis.value(model.polynomial, place or [arb(0)]).overlaps(truth), (cell.box, share)
        assert not (truth < model.low or truth > model.high or truth > cell.high), (cell.box, share)
        largest = max(largest, truth.mid())
    return largest


@pytest.mark.parametrize("name", NAMES)
def test_functions_of_the_whole_line(name):
    for etas, sds in [((-3, 2), (0, 1)), ((-1, -0.5), (0, 0.25)), ((0.5, 1), (0, 0)), ((-0.25, 1), (0, 0))]:
        for term in (call(name, ETA - SIGMA), call(name, 1 - exp(ETA))):
            cell = cell_of(term, etas, sds)
            assert_holds(cell, term)
            assert cell.high.is_finite() and not cell.low > near(value(term, cell.at)) + 1e-15


@pytest.mark.parametrize("name", ["softplus", "expit", "Phi", "tanh", "atan", "sin"])
def test_a_remainder_may_be_largest_inside_the_range(name):
    for etas in [(-0.5, 3), (-1, 5), (-1, 1.5)]:
        cell = cell_of(term := call(name, ETA), etas, (0, 0))
        assert_holds(cell, term, shares=[(Fraction(k, 8), 0) for k in range(9)])


OF_THE_POSITIVE = {name: lambda x, name=name: call(name, x) for name in ("log", "logit", "probit", "gamma")}
OF_THE_POSITIVE |= {
    f"{n}": lambda x, n=n: raised(x, n) for n in (0, 2, 3, -1, -2, Fraction(1, 2), Fraction(-1, 3))
}
OF_THE_POSITIVE |= {f"negative {n}": lambda x, n=n: raised(-x, n) for n in (2, 3, -1, -2)}
OF_THE_POSITIVE |= {"log1p": lambda x: call("log1p", -x), "power": lambda x: raised(x, SIGMA + 1)}


@pytest.mark.parametrize("name", OF_THE_POSITIVE)
def test_functions_of_a_probability(name):
    for inner, etas in [(ETA, (0.25, 0.75)), (ETA**2, (0.625, 0.75)), (expit(ETA - SIGMA) / 2, (-5, -4.25))]:
        cell = cell_of(term := OF_THE_POSITIVE[name](inner), etas, (0, 0.125))
        largest = assert_holds(cell, term)
        assert cell.high < largest + abs(largest) + 1


@pytest.mark.parametrize(
    ("term", "etas"),
    [
        (log(Phi(ETA)), (-30, -28)),
        (log(Phi(ETA)), (-1, 0)),
        (ETA**3 / 4 + (ETA - SIGMA) ** 5 / 64 + ETA**4 / 8, (-1, 0.5)),
        (log(exp(ETA) + call("sign", ETA + 2 * SIGMA - 1) / 2), (-0.25, 0.25)),
        (log(1 - expit(ETA + SIGMA)), (-1, 0)),
        (sqrt(ETA) + raised(ETA, Fraction(3, 2)), (0, 3)),
        (call("probit", (Phi(ETA) + exp(ETA)) / 3), (-3, -2.875)),
        (call("abs", call("abs", ETA - SIGMA) - 1), (-1, 2)),
        (call("max", ETA, SIGMA) - call("abs", ETA + SIGMA - 1) / 4, (-1, 2)),
        (call("sign", ETA**2) + call("abs", -(ETA**2)), (0, 2)),
    ],
    ids=str,
)
def test_tails_roots_and_kinks(term, etas):
    cell = cell_of(term, etas, (0, 1), bits=20)
    assert cell.high < assert_holds(cell, term) + 1


def test_the_logarithm_of_what_is_nearly_an_exponential_is_nearly_a_line(monkeypatch):
    monkeypatch.undo()
    for term in (log(expit(ETA) + expit(ETA - 1)), raised(-expit(ETA) - expit(ETA - 1), -1)):
        cell = cell_of(term, (-9, -7), (0, 0))
        largest = assert_holds(cell, term)
        assert cell.radius < 1e-3 * abs(largest)


@pytest.mark.parametrize(
    ("term", "doubt"),
    [
        (log(ETA), "logarithm"),
        (log(exp(ETA) - 1), "logarithm"),
        (call("atan", log(exp(ETA) + call("sign", 2 * ETA**2 - 1) * Fraction(11, 10))), "logarithm"),
        (call("log1p", -ETA), "logarithm"),
        (call("probit", ETA / 2), "quantile"),
        (call("gamma", ETA), "gamma"),
        (1 / ETA, "divisor"),
        (1 / (ETA - 1), "divisor"),
        (raised(ETA, Fraction(-1, 2)), "root"),
        (sqrt(ETA - Fraction(1, 1000)), "root"),
        (ETA + log(SIGMA - 1), "undefined"),
        (mean(log(ETA + 40 + B)), "mean"),
        (call("solve", expit(UNKNOWN), 2 * ETA), "root"),
    ],
    ids=str,
)
def test_what_may_be_undefined_has_no_model(term, doubt):
    cell = cell_of(term, (0, 1), (1, 1))
    assert not cell.high.is_finite() and not cell.low.is_finite() and doubt in cell.doubt


def test_a_root_of_an_equation():
    cell = cell_of(call("solve", exp(2 * UNKNOWN) + SIGMA, ETA), (2, 2.5), (0, 0.25), bits=20)
    assert_holds(cell, log(ETA - SIGMA) / 2)
    assert cell.radius < 0.02


@pytest.mark.parametrize(
    ("term", "etas"),
    [
        (call("expm1", ETA) / ETA, (0, 1)),
        ((exp(ETA) - 1 - ETA) / ETA**2 + SIGMA, (-1, 0)),
        (log(ETA) ** 2 / (ETA - 1) / call("sin", ETA - 1), (1, 1.25)),
        (2 / (1 - ETA) + 2 / log(ETA) - SIGMA, (0.875, 1)),
        (exp(1 / (SIGMA + 1 / ETA)), (0, 0.5)),
        (expit(3 / ETA), (0, 2)),
        (expit(3 / ETA), (-2, 0)),
        (ETA**2 * (exp(ETA) - 1) ** -2, (0, 0.5)),
        (call("sin", ETA) * call("expm1", ETA) / ETA, (0, 0.5)),
        (expit(3 / (ETA - 1)), (1, 3)),
        (expit(3 / (ETA + 1)), (-1, 1)),
        (call("atan", call("abs", 3 / ETA - 4)), (0, 2)),
        (call("atan", sqrt(4 + 1 / ETA)) + raised(Fraction(1, 8) + 1 / ETA, Fraction(-1, 2)), (0, 4)),
        (
            raised(ETA, Fraction(3, 2)) / ETA
            + call("abs", SIGMA**2 - Fraction(1, 9)) * call("sin", ETA) / ETA,
            (0, 1),
        ),
        (call("atan", call("sin", ETA) / ETA**3), (0, 1)),
        (exp(-1 / ETA) * call("tanh", 1 / (1 / ETA + 1) ** 2), (0, 0.5)),
    ],
    ids=str,
)
def test_quotients_beside_a_face_where_the_divisor_is_0(term, etas):
    cell = cell_of(term, etas, (0, 0.5), limits=True)
    shares = [(u, Fraction(1, 3)) for u in (Fraction(1, 10**6), Fraction(1, 3), 1 - Fraction(1, 10**6))]
    assert cell.high < assert_holds(cell, term, shares=shares) + 1


@pytest.mark.parametrize(
    ("term", "etas"),
    [
        (call("atan", 1 / ETA), (0, 0)),
        (call("floor", 2 * ETA) / ETA, (0, 1)),
        ((call("abs", exp(ETA) - 2) - 1) / ETA, (0, 1)),
        ((log(1 - 2 * ETA) - log(1 - 3 * ETA)) / ETA, (0, 1)),
    ],
    ids=str,
)
def test_a_kink_or_a_pole_is_not_averaged_away(term, etas):
    cell = cell_of(term, etas, (0, 0), limits=True)
    if cell.high.is_finite():
        assert_holds(cell, term, shares=[(Fraction(k, 8), 0) for k in range(1, 9)])


@pytest.mark.parametrize("bits", [20, 40])
def test_the_orders_in_use(monkeypatch, bits):
    """The remainder of 1/x is taken at the ends of the range, which is right for an even order only."""
    monkeypatch.undo()
    for axes in range(1, models.MOST_AXES + 1):
        box = {symbol(f"x{i}"): (Fraction(1), Fraction(2)) for i in range(axes)}
        assert models.Models(box, models.Effort(NORMAL, bits, Budget(1))).basis.order % 2 == 0
    for term, etas in [(log(Phi(ETA)), (0, 3)), (log(Phi(ETA)), (-2.5, 1.5)), (1 / ETA, (1, 4))]:
        cell = cell_of(term, etas, (0, 0), bits=bits)
        assert_holds(cell, term, shares=[(Fraction(k, 8), 0) for k in range(9)])


MEANS = [
    (exp(ETA + B) / 40, "normal", (3, 3.5), (0.25, 0.25)),
    (B**3 * expit(ETA + B), "normal", (0, 0.125), (1, 1)),
    (expit(ETA + B), "laplace", (1, 1.125), (2, 2.125)),
    (expit(ETA + B), "uniform", (1, 1.125), (2, 2.125)),
    (exp(expit(ETA + B)), "normal", (0, 0.125), (1, 1)),
    (1 / expit(ETA + B), "normal", (0, 0.125), (1, 1)),
    (raised(expit(ETA + B), Fraction(-1, 2)), "uniform", (4, 4.125), (1, 1)),
    (exp(call("sign", ETA + B) / 4 + 1), "uniform", (0, 0.25), (1, 1)),
    (exp(call("abs", ETA + B) / 4 + ETA), "uniform", (0, 0.125), (1, 1)),
    (exp(ETA + B), "normal", (0, 1), (0.5, 0.5)),
    (exp(ETA + B), "normal", (1, 1), (0.5, 0.75)),
    (exp(2 * ETA - B), "uniform", (0, 0.25), (0.5, 0.75)),
    (B * exp(ETA - B), "normal", (0, 0.125), (1, 1.125)),
    (B**2 * expit(ETA - B) * expit(B - ETA + 1), "laplace", (0, 0.25), (0.5, 0.625)),
    (expit(ETA - B), "log-gamma(2)", (0, 0.5), (0.5, 0.625)),
    (expit(ETA + B), "normal", (-2, 2), (0, 2)),
    (Phi(ETA + B) ** 2, "logistic", (-3, -2), (4, 5)),
    (B * expit(ETA - B), "normal", (1, 2), (3, 3.25)),
    (call("tanh", ETA + B), "normal", (8, 9), (0, 0.5)),
    (expit(ETA + B) * Phi(2 * B), "uniform", (0, 0.25), (0.5, 0.625)),
    (expit(ETA + B) * expit(ETA * B + 30), "normal", (1, 1.25), (0.5, 0.625)),
]


@pytest.mark.parametrize("bits", [1, 10])
@pytest.mark.parametrize(("integrand", "law", "etas", "sds"), MEANS, ids=str)
def test_means(integrand, law, etas, sds, bits):
    """With one bit the quadrature's error is the larger part of the remainder, and with ten the series'."""
    cell = cell_of(mean(integrand), etas, sds, law, bits)
    assert_holds(cell, mean(integrand), law)
    assert cell.radius < (0.6 if bits > 1 else 1000)


@pytest.mark.parametrize(
    ("term", "etas", "sds", "law"),
    [
        (call("logit", mean(expit(ETA + B))), (-7, -5), (0.5, 1), "normal"),
        (call("logit", mean(expit(ETA + B))), (-7, -6.99), (1.5, 1.5), "normal"),
        (call("logit", mean(expit(ETA + B))), (-7, -6.99), (0.75, 0.75), "normal"),
        (call("logit", mean(expit(ETA + B))), (-7, -6.75), (1, 1), "laplace"),
        (call("logit", mean(Phi(ETA + B))), (-7, -5), (1, 1), "normal"),
        (log(mean(exp(-exp(ETA + B)))), (0, 2), (0.5, 1), "normal"),
        (log(mean(expit(-ETA - B) ** 2)), (2, 6), (0, 1), "laplace"),
        (log(mean(expit(ETA - B))), (-6, -2), (0, 1), "log-gamma(2)"),
        (1 / mean(1 + Phi(ETA + B)), (-9, 9), (0, 1), "uniform"),
    ],
    ids=str,
)
def test_means_that_fall_steeply(term, etas, sds, law):
    assert_holds(cell_of(term, etas, sds, law), term, law)


@pytest.mark.parametrize("integrand", [exp(-((ETA + B) ** 2)), expit(ETA + B) * expit(-ETA - B)], ids=str)
def test_a_mean_that_is_not_monotone_is_not_judged_by_its_corners(integrand):
    term = 1 / (1 + mean(integrand))
    cell = cell_of(term, (-9, 9), (0, 0.5))
    assert not cell.model or cell.model.low < near(value(term, {ETA: 0, SIGMA: 0}))


def test_a_modulus_is_bounded_on_both_sides():
    for term in (ETA * (ETA - 3) + SIGMA, ETA * (3 - ETA) - SIGMA):
        cell = cell_of(term, (1, 2), (0, 1), absolute=True)
        assert 2 < cell.low <= near(abs(value(term, cell.at))).upper() and 2.25 <= cell.high < 2.51


def test_no_false_end_is_given_to_a_range_that_is_unbounded():
    there = models.Models({ETA: (Fraction(0), Fraction(1))}, models.Effort(NORMAL, 10, Budget(1e6)))
    falling = there.root(TaylorModel.between(there.basis, arb(0.25), INFINITY, ()), Fraction(-1, 2))
    assert falling.low == 0 and 2 <= falling.high < 2.01
    wave = convolution.as_convolution(call("sin", ETA + Z))
    assert convolution.monotone_range(wave, there, NORMAL) == (-INFINITY, INFINITY)
