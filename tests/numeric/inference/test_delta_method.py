"""The linearised value against differences, and the intervals against their definitions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from numeric.inference import LOGIT, Linearised, critical_value, fieller, joined, wald

POINT, DATA = np.array([1.5, -0.7]), np.array([2.0, 3.0, 5.0])


@pytest.mark.parametrize(
    "formula",
    [
        lambda a, b: a * b - b / a + 2,
        lambda a, b: 1 - 3 * a / 4 + (-b),
        lambda a, b: DATA * a / (b + DATA) - b,
        lambda a, b: (DATA - a) * b,
        lambda a, b: a + DATA,
    ],
)
def test_arithmetic_carries_the_gradient(formula):
    found = formula(*map(Linearised, POINT, np.eye(2)))
    rises = [formula(*(POINT + step)) - formula(*(POINT - step)) for step in 1e-6 * np.eye(2)]
    assert_allclose(found.value, formula(*POINT))
    assert found.gradient.shape == np.shape(rises)
    assert_allclose(found.gradient, np.array(rises) / 2e-6, atol=1e-8)


def test_a_sample_mean_has_the_influence_of_reweighting():
    weight, emphasis = np.array([0.2, 0.3, 0.5]), np.array([1.0, 0.0, 2.0])
    mean = Linearised.sample_mean(DATA, weight, emphasis)
    moved = [np.average(DATA, weights=(weight + step) * emphasis) for step in 1e-7 * np.eye(3)]
    assert mean.value == pytest.approx(4.5)
    assert_allclose(mean.plus_gradient(DATA).gradient - DATA, (np.array(moved) - 4.5) / 1e-7, atol=1e-5)


def test_logarithm_and_logit():
    p = Linearised(0.2, POINT)
    assert_allclose([p.log().value, *p.log().gradient], [np.log(0.2), *(5 * POINT)])
    assert_allclose([p.logit().value, *p.logit().gradient], [np.log(0.25), *(6.25 * POINT)])


def test_joining_and_averaging():
    a, b = map(Linearised, POINT, np.eye(2))
    mean = joined([a.noted("first"), b.through(np.square, lambda x: 2 * x)]).mean(np.array([3, 1]))
    assert_allclose([*mean.value, *mean.gradient[:, 0]], [(4.5 + 0.49) / 4, 0.75, -0.35])
    assert mean.notes == ("first",)


def test_a_withheld_part_leaves_its_reason_alone():
    a, b = Linearised(1.0, DATA, ("wide",)), Linearised(2.0, DATA, ("wide", "odd"))
    assert (a - b).notes == ("wide", "odd") and not (a - b).is_withheld
    moved = a.plus_gradient(DATA).through(np.exp, np.exp)
    assert (moved.value, moved.notes) == (pytest.approx(np.e), ("wide",))
    lost = a * Linearised.withheld("no events") + b
    assert lost.is_withheld and lost.notes == ("no events",)
    assert np.isnan(lost.through(np.exp, np.exp).plus_gradient(DATA).gradient).all()


def test_wald_on_a_scale_with_degrees_of_freedom():
    t = stats.t(7).ppf(0.95)
    found = wald(-1.0, 0.5, critical_value(0.9, 7), LOGIT)
    p = special.expit(-1)
    assert_allclose(found, [p, 0.5 * p * (1 - p), *special.expit([-1 - t / 2, -1 + t / 2])])


def test_fiellers_limits_are_where_the_test_just_rejects():
    covariance = np.array([[0.04, 0.01], [0.01, 0.09]])
    found = fieller(1.0, 2.0, covariance, 1.96)
    for ratio, sign in ((found.low, 1), (found.high, -1)):
        along = np.array([1, -ratio])
        assert (1 - 2 * ratio) / np.sqrt(along @ covariance @ along) == pytest.approx(1.96 * sign)
    assert found.low < 0.5 < found.high
    assert fieller(1.0, 0.58, covariance, 1.96)[2:] == (-np.inf, np.inf)


def test_a_sample_mean_needs_no_emphasis_and_no_weights_that_sum_to_1():
    mean = Linearised.sample_mean(DATA, np.array([1.0, 1.0, 2.0]))
    assert_allclose([mean.value, *mean.gradient], [3.75, *((DATA - 3.75) / 4)])
