"""No bound may fall below an error that was planted. BOUNDS_EXAMPLES=300 runs a longer search."""

import os
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from derive.algebra.evaluation import Budget
from derive.algebra.terms import call
from derive.algebra.variables import ETA, SIGMA
from derive.bounds.basis import UNIT
from derive.bounds.cells import Maximand
from derive.bounds.measure import measure_of
from derive.bounds.models import Effort
from derive.bounds.search import decide, supremum
from derive.model import Model
from derive.quantity.enclosures import bounded_form
from numeric import float64
from numeric.balls import precision

EXAMPLES = int(os.environ.get("BOUNDS_EXAMPLES", 8))
seeded = settings(max_examples=EXAMPLES, derandomize=True, deadline=None, database=None)
BOX = {ETA: (-6, 6), SIGMA: (0, 2)}
# Zero, though only algebra that the bounds do not use could tell.
RIGHT = (1 + call("tanh", (ETA + SIGMA) / 2)) / 2 - call("expit", ETA + SIGMA)
etas, sds = (st.fractions(*BOX[name], max_denominator=997) for name in (ETA, SIGMA))
heights = st.integers(0, 6).map(lambda k: Fraction(3, 10**k))
widths = st.integers(0, 5).map(lambda k: Fraction(1, 10**k))


def spike(x, y):
    return call("exp", -(x**2) - y**2)


def tent(x, y):
    return call("max", 0, 1 - call("abs", x) - call("abs", y))


def bump(x, y):
    return 1 / (1 + x**2 + y**2)


@seeded
@given(st.sampled_from([spike, tent, bump]), etas, sds, heights, widths, st.sampled_from([1, -1]))
def test_spikes_and_kinks(shape, eta, sd, height, width, sign):
    planted = RIGHT + sign * height * shape((ETA - eta) / width, (SIGMA - sd) / width)
    found = supremum(planted, BOX, absolute=True, limit=height * Fraction(9, 10), steps=3e5)
    low, high = map(Fraction, np.clip(found.floats(), -1e300, 1e300))
    assert low <= height <= high and found.holds is not True


def test_a_needle_is_found_and_bracketed():
    planted = RIGHT + spike((ETA - Fraction(101, 100)) * 10**4, (SIGMA - 1) * 100) / 1000
    found = supremum(planted, BOX, absolute=True)
    low, high = found.floats()
    assert low <= 1e-3 <= high <= 1.01 * low and abs(found.at[ETA] - 1.01) < 1e-4


@seeded
@given(etas, sds, heights, st.integers(1, 2), st.booleans())
def test_poles(eta, sd, height, power, is_a_point):
    distance = (ETA - eta) ** 2 + (SIGMA - sd) ** 2 if is_a_point else ETA - eta
    found = supremum(RIGHT + height / 10**9 / distance**power, BOX, absolute=True, limits=True, steps=1e5)
    assert not found.high.is_finite()


@settings(seeded, max_examples=EXAMPLES // 2)
@given(
    st.sampled_from(["m", "g", "slope", "variance"]),
    st.sampled_from(["logit", "probit", "cloglog"]),
    st.sampled_from(["normal", "two-point", "laplace", "uniform", "t(5)", "mixture(-1:1:0.7, 2:0:0.3)"]),
    st.integers(-12, 4),
    st.sampled_from([0, 1, 4, 16, 200]),
    st.integers(2, 5),
)
def test_models_of_means_hold_the_float64_values(name, link, law, eta, sd, halvings):
    model, size = Model(link, law), Fraction(1, 2**halvings)
    box = {
        ETA: (Fraction(eta, 2), Fraction(eta, 2) + 2 * size),
        SIGMA: (Fraction(sd, 8), Fraction(sd, 8) + size),
    }
    measure = measure_of(model.law)
    with precision(64):
        subject = Maximand(bounded_form(call(name, ETA), model), measure, False, False)
        taylor = subject.cell(box, Effort(measure, 20, Budget(1e8))).model
        for place in [(-1, -1), (1, 1), (-1, 1), (1, -1), (0.3, -0.6)] if taylor else []:
            x, s = (
                float(low + (high - low) * (1 + u) / 2)
                for u, (low, high) in zip(place, box.values(), strict=True)
            )
            truth = float(float64.evaluate(name, x, sd=s, link=link, law=model.law))
            slack = 1e-10 * abs(truth) + 1e-14
            assert taylor.basis.value(taylor.polynomial, [UNIT * 0 + u for u in place]).overlaps(
                truth + UNIT * slack
            )
            assert taylor.low <= truth + slack and truth - slack <= taylor.high


@pytest.mark.parametrize(
    "term",
    [
        call("sinh", SIGMA) / SIGMA,
        0 * ETA + call("*", 0, call("log", ETA)),
        call("sqrt", ETA**2 - Fraction(1, 10**12)),
    ],
)
def test_a_term_that_is_undefined_somewhere_is_never_proved_small(term):
    assert decide(term, BOX, 100, steps=2e5).holds is None


@pytest.mark.parametrize(
    ("term", "largest"),
    [
        (call("tanh", ETA / 2) / ETA, 0.5),
        ((1 - call("exp", -(SIGMA**2))) / SIGMA**2, 1),
        (1 / ETA**2 - 1 / call("sinh", ETA) ** 2, 1 / 3),
        (call("sign", ETA) * call("exp", -ETA), 1),
        (1 - call("sign", ETA) ** 2, 1),
        (call("sqrt", SIGMA**2) - SIGMA**2, 0.25),
    ],
)
def test_limits_and_jumps(term, largest):
    low, high = supremum(term, BOX, limits=True).floats()
    assert low <= largest <= high <= 1.01 * low


def test_an_inequality_that_touches_is_proved_and_a_near_miss_is_not():
    below_its_series = 1 + ETA + ETA**2 / 2 + ETA**3 / 6 - call("exp", ETA)
    assert decide(below_its_series, BOX).holds
    assert not decide(below_its_series, BOX, strict=True, steps=1e5).holds
    assert decide(below_its_series + ETA**2 / 10**4, BOX).holds is False
