"""The float64 kernels against the high-precision reference, aimed at the seams between methods."""

import csv
import math
import sys
from pathlib import Path

import mpmath
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import numeric
from numeric import reference
from numeric.float64.logit_normal import FIT_FROM

FUNCTIONS = {
    "m": numeric.marginal_mean,
    "g": numeric.marginal_predictor,
    "slope": numeric.marginal_slope,
    "attenuation": numeric.attenuation,
}
with (Path(__file__).parents[1] / "values.csv").open() as file:
    ROWS = list(csv.DictReader(line for line in file if not line.startswith("#")))


def is_accurate(quantity, got, true):
    true = mpmath.mpf(true)
    if abs(true) < sys.float_info.min:
        return abs(got) <= sys.float_info.min
    allowed = (1e-13 if quantity == "attenuation" else 1e-14) * max(1, abs(mpmath.log(abs(true))))
    return abs(got / true - 1) <= allowed


def powers_of_ten(low, high):
    return st.floats(low, high).map(lambda exponent: 10.0**exponent)


def beside(value):
    return st.sampled_from([value, math.nextafter(value, 0), math.nextafter(value, math.inf)])


signs = st.sampled_from([-1, 1])
# Each half unit of sd up to 5 has its own rule, and the width of the fitted pieces doubles from 16 on.
spreads = st.one_of(
    st.sampled_from([*(half / 2 for half in range(1, 11)), 16.0, 32.0]).flatmap(beside),
    st.floats(0.01, 9),
    powers_of_ten(-8, 4),
)


seam_numbers = st.integers(0, 9)
# How to get from a seam to a point: beside it, within 5 sds of it, or anywhere.
moves = st.one_of(
    st.sampled_from([None, 0, math.inf]).map(
        lambda goal: lambda seam, sd: seam if goal is None else math.nextafter(seam, goal)
    ),
    st.floats(-5, 5).map(lambda z: lambda seam, sd: seam + z * sd),
    powers_of_ten(-12, 3).map(lambda size: lambda seam, sd: size),
)


@st.composite
def points(draw):
    sd = draw(spreads)
    v = sd * sd
    seams = [
        0.5,
        64,
        v / 2,
        v,
        1.5 * v,
        2.5 * v,
        2.5 * v + 40,
        1.414 * sd,
        2.1213 * math.sqrt(v + 2),
        35.36 * sd,
    ]
    return draw(signs) * draw(moves)(seams[draw(seam_numbers)], sd), sd


def test_the_accuracy_check_rejects_a_small_error():
    assert is_accurate("m", 0.5, "0.5")
    assert not is_accurate("m", 0.5 + 1e-14, "0.5")
    assert not is_accurate("m", 0.0, "1e-300")


@pytest.mark.parametrize("copies", [1, FIT_FROM], ids=["direct", "fitted"])
@pytest.mark.parametrize("quantity", FUNCTIONS)
def test_published_values(quantity, copies):
    for row in ROWS:
        got = FUNCTIONS[quantity](np.full(copies, float(row["eta"])), sd=float(row["sd"]))
        assert is_accurate(quantity, got[-1], row[quantity]), row


@settings(max_examples=250)
@given(points(), st.sampled_from(["sd", "var"]))
@example((-1e-9, 3.0), "sd")
@example((1e-300, 50.0), "sd")
@example((-(9999.9**2) - 9e4, 9999.9), "sd")
@example((-720.0, 5.0), "var")
def test_seams(point, keyword):
    eta, sd = point
    spread = {keyword: sd if keyword == "sd" else sd * sd}
    true = reference.evaluate(eta, digits=18, **spread)
    for quantity, function in FUNCTIONS.items():
        assert is_accurate(quantity, function(eta, **spread), true[quantity]), quantity
        assert is_accurate(quantity, function(np.full(FIT_FROM, eta), **spread)[0], true[quantity]), quantity


@pytest.mark.parametrize("sd", [0, 1e-6, 0.7, 5, 5.1, 6, 15.9, 31.9, 700, 1e4])
def test_fitted_pieces_agree_with_the_direct_method_all_along(sd):
    eta = np.random.default_rng(0).uniform(-1, 1, 2 * FIT_FROM) * max(70, 9 * sd)
    for quantity, function in FUNCTIONS.items():
        direct = function(eta, sd=np.full(eta.size, sd))
        allowed = 5e-15 * np.abs(direct) * np.maximum(1, np.abs(np.log(np.abs(direct) + 1e-300)))
        assert np.all(np.abs(function(eta, sd=sd) - direct) <= allowed), quantity


@settings(max_examples=120)
@given(points(), powers_of_ten(-15, 0.5), signs)
@example((-5000.0, 1.0), 2e-3, 1)
@example((9e7, 1e4), 0.1, 1)
@example((1e8, 1e4), 2e-4, 1)
def test_contrasts_of_close_arguments(point, relative_gap, sign):
    eta0, sd = point
    eta1 = eta0 * (1 + sign * relative_gap)
    true = reference.marginal_contrast(eta0, eta1, sd=sd, digits=18)
    got = numeric.marginal_contrast(eta0, eta1, sd=sd)
    assert abs(got - true) <= 2e-14 * abs(true) + 1e-320
    assert abs(got) <= abs(eta1 - eta0)


@settings(max_examples=300)
@given(points())
@example((1e300, 1e4))
@example((1e-290, 1e4))
def test_the_inverse_round_trips(point):
    eta, sd = point
    back = numeric.conditional_predictor(numeric.marginal_predictor(eta, sd=sd), sd=sd)
    assert back == pytest.approx(eta, rel=1e-14, abs=1e-300)


@pytest.mark.parametrize("sd", [0, 1e-200, 1e-9, 0.3, 5, 7, 1e4, 1e50, "each its own"])
def test_ranges_hold_and_nothing_warns(sd):
    rng = np.random.default_rng(1)
    size = np.concatenate([10 ** rng.uniform(-323, 308, FIT_FROM), 10 ** rng.uniform(-18, 9, FIT_FROM)])
    sd = 10 ** rng.uniform(-9, 4, size.size) if isinstance(sd, str) else sd
    with np.errstate(all="raise"):
        m, g, slope, attenuation = (function(-size, sd=sd) for function in FUNCTIONS.values())
        contrast = numeric.marginal_contrast(size, np.roll(size, 1), sd=sd)
        eta = numeric.conditional_predictor(size, sd=sd)
    assert np.all((m >= 0) & (m <= 0.5))
    assert np.all((g <= 0) & (g >= -size))
    assert np.all((slope > 0) & (slope <= 1) & (attenuation >= 0) & (attenuation <= 1))
    assert np.all(np.sign(contrast) * np.sign(np.roll(size, 1) - size) >= 0)
    assert np.all(np.isfinite(eta) & (eta >= size))


@pytest.mark.parametrize("copies", [1, FIT_FROM])
def test_no_spread_changes_nothing(copies):
    eta = np.tile([-30, -0.3, 0, 1e-9, 2.5], copies)
    assert np.array_equal(numeric.marginal_predictor(eta, sd=0), eta)
    assert np.array_equal(numeric.conditional_predictor(eta, sd=0), eta)
    assert np.array_equal(numeric.marginal_contrast(eta, eta + 1e-3, sd=0), (eta + 1e-3) - eta)
    assert np.all(numeric.marginal_slope(eta, sd=0) == 1)
    assert np.all(numeric.attenuation(eta, sd=0) == 0)


@pytest.mark.parametrize("sd", [0, 2, 50])
@pytest.mark.parametrize("copies", [1, FIT_FROM])
def test_limits_zero_and_nan(sd, copies):
    inf, nan = math.inf, math.nan
    eta = np.tile([-inf, inf, nan], copies)
    limits = {"m": [0, 1, nan], "g": [-inf, inf, nan], "slope": [1, 1, nan], "attenuation": [0, 0, nan]}
    for quantity, function in FUNCTIONS.items():
        np.testing.assert_array_equal(function(eta, sd=sd)[:3], limits[quantity])
        assert np.isnan(function(np.ones(copies), sd=nan)).all()
    np.testing.assert_array_equal(numeric.conditional_predictor(eta, sd=sd)[:3], limits["g"])
    np.testing.assert_array_equal(numeric.marginal_contrast(1, eta, sd=sd)[:3], limits["g"])
    assert np.isnan(numeric.conditional_predictor(0, sd=nan))
    assert np.isnan(numeric.marginal_contrast(0, 1, sd=nan))
    assert numeric.marginal_mean(np.zeros(copies), sd=sd)[0] == 0.5


@settings(max_examples=120)
@given(points(), st.floats(-1.5, 1.5) | beside(-1.0))
@example((40.0, 5.0), -1.0000001)
@example((1e-200, 2.0), -1.0)
def test_contrasts_of_distant_arguments(point, ratio):
    eta, sd = point
    true = reference.marginal_contrast(eta, eta * ratio, sd=sd, digits=18)
    assert abs(numeric.marginal_contrast(eta, eta * ratio, sd=sd) - true) <= 2e-14 * abs(true) + 1e-320


def test_the_inverse_of_many_points_round_trips():
    rng = np.random.default_rng(2)
    eta, sd = rng.uniform(-60, 60, FIT_FROM) * rng.random(FIT_FROM) ** 4, rng.uniform(0, 6, FIT_FROM)
    back = numeric.conditional_predictor(numeric.marginal_predictor(eta, sd=sd), sd=sd)
    np.testing.assert_allclose(back, eta, rtol=1e-14)
