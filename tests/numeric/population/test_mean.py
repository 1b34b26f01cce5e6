import math

import numpy as np
import pytest
from hypothesis import given, settings
from scipy.special import expit, ndtr

from numeric import ConvergenceError, InputError, population_mean
from numeric.testing.strategies import covariance_matrices

# Functions of one standard normal, with their exact means.
RIDGES = {
    "smooth": (lambda z: np.exp(z / 2), math.exp(1 / 8)),
    "sharp": (lambda z: expit(3 + 20 * z), 0.559376416876270),
    "kink": (np.abs, math.sqrt(2 / math.pi)),
    "step": (lambda z: 1.0 * (z < 0.1), ndtr(0.1)),
    "wave": (lambda z: np.cos(7 * z), math.exp(-49 / 2)),
}


def assert_covers(result, truth, within):
    assert np.all(np.abs(result.estimate - truth) <= result.error)
    assert np.all(result.error <= within * np.abs(truth))


@pytest.mark.parametrize("method", ["quadrature", "qmc"])
@pytest.mark.parametrize("size", [1, 2, 3])
@pytest.mark.parametrize("name", RIDGES)
def test_the_error_covers_the_truth(name, size, method):
    function, truth = RIDGES[name]
    cov = 0.7 * np.eye(size) + 0.3
    result = population_mean(
        lambda b: function(b.sum(axis=0) / math.sqrt(cov.sum())), cov, method=method, max_evaluations=100_000
    )
    assert abs(result.estimate - truth) <= result.error < 0.5
    assert result.evaluations <= 100_000


@settings(max_examples=15)
@given(covariance_matrices(3, max_sd=1))
def test_lognormal_means_under_any_covariance(cov):
    result = population_mean(lambda b: np.exp(b[0] - b[1] + b[2]), cov)
    truth = math.exp([1, -1, 1] @ cov @ [1, -1, 1] / 2)
    assert_covers(result, truth, within=1.1e-10)


@pytest.mark.parametrize(
    ("mean", "cov", "truth"),
    [
        (lambda b: expit(-1 + b[0] + 2 * b[1]), [[1, 0.25], [0.25, 0.25]], 0.340428552385082),
        (lambda b: expit(-1 + b[0] + 2 * b[1]), [[1, -0.5], [-0.5, 0.25]], 0.268941421369995),
        (lambda b: expit(5 + b[0]), 1e-4, 0.993306821114782),
        (lambda b: expit(3 + b[0]), 400, 0.559376416876270),
        (lambda b: expit(-300 + b[0]), 100, math.exp(-250)),
        (lambda b: math.exp(b[0]) if b[0] > -99 else 0, 1.44, math.exp(0.72)),
        (lambda b: np.exp(np.sum(b)), np.eye(2) / 4, math.exp(0.25)),
    ],
)
def test_known_means(mean, cov, truth):
    assert_covers(population_mean(mean, cov), truth, within=1.1e-10)


def test_no_variance_is_the_plug_in():
    result = population_mean(lambda b: 2 + b[0] + b[1], np.zeros((2, 2)))
    assert (float(result), result.error, result.evaluations) == (2, 0, 1)


@pytest.mark.parametrize("shape", [(2,), (6,), (7,), (3, 2)])
def test_an_array_of_results_keeps_its_shape(shape):
    times = np.linspace(0, 1, math.prod(shape)).reshape(shape)
    calls = []
    result = population_mean(lambda b: calls.append(1) or times * np.exp(times * b[0] + b[1]), np.eye(2))
    assert_covers(result, times * np.exp((times**2 + 1) / 2), within=1.1e-10)
    assert len(calls) < result.evaluations / 100


def test_a_function_may_reuse_its_arrays():
    scratch = np.zeros(1)

    def mean(b):
        b += 1
        scratch[0] = float(b[0]) ** 2
        return scratch

    assert_covers(population_mean(mean, 1), 2, within=1.1e-10)


def test_many_dimensions_use_quasi_monte_carlo():
    cov = (0.7 * np.eye(30) + 0.3) / 900
    result = population_mean(lambda b: np.exp(sum(b)), cov, rtol=1e-3)
    assert result.method == "qmc"
    assert_covers(result, math.exp(cov.sum() / 2), within=1.1e-3)
    assert result == population_mean(lambda b: np.exp(sum(b)), cov, rtol=1e-3)


def test_what_cannot_be_reached_is_refused():
    with pytest.raises(ConvergenceError, match="not 1e-09"):
        population_mean(lambda b: 1.0 * (b[0] > 0.1), 1, rtol=1e-9, max_evaluations=5000)
    with pytest.raises(ConvergenceError, match="may not exist"):
        population_mean(lambda b: np.exp(b[0] ** 2 / 2), 1)


@pytest.mark.parametrize(
    ("mean", "cov", "options", "cause"),
    [
        ("exp(b)", 1, {}, "must be a function"),
        (lambda b: None, 1, {}, "real numbers"),
        (lambda b: np.log(1 + b[0]), 1, {}, "is nan at b = "),
        (lambda b: math.log(1 + b[0]), 1, {}, "fails at b = "),
        (lambda b: np.ones(1 + (b[0] > 2)), 1, {}, "changed shape"),
        (sum, [[1, 2], [2, 1]], {}, "positive semi-definite"),
        (sum, 1, {"method": "gauss"}, "Unknown method"),
        (sum, 1, {"rtol": 0}, "rtol must be"),
        (sum, 1, {"max_evaluations": 5}, "max_evaluations must be"),
        (sum, np.eye(12), {"method": "quadrature"}, "12 dimensions"),
    ],
)
def test_bad_input_names_its_cause(mean, cov, options, cause):
    with pytest.raises(InputError, match=cause):
        population_mean(mean, cov, **options)


@pytest.mark.parametrize(
    ("mean", "truth"),
    [
        (lambda b: float(np.max(b) > 2), 1 - ndtr(2) ** 2),
        (lambda b: b[0] ** 2 + (b.min() > 1.5), 1 + ndtr(-1.5) ** 2),
        (lambda b: 0 * b[0] + np.all(abs(b - 1) < 0.3), (ndtr(1.3) - ndtr(0.7)) ** 2),
        (lambda b: b[0] + (np.linalg.norm(b) < 0.5), 1 - math.exp(-1 / 8)),
        (lambda b: b[0] + (np.asarray(b).max() > 4), 1 - ndtr(4) ** 2),
        (lambda b: b[0] + (np.asarray(b).min() > 1.5), ndtr(-1.5) ** 2),
    ],
)
def test_a_function_of_one_point_is_not_taken_for_one_of_arrays(mean, truth):
    result = population_mean(mean, np.eye(2), max_evaluations=12_000)
    assert abs(result.estimate - truth) <= result.error < 0.05


@pytest.mark.parametrize(("size", "cut"), [(1, 8), (2, 5), (5, 3.7), (5, 5), (12, 4.5)])
@pytest.mark.parametrize("base", [lambda z: 0, lambda z: 1, lambda z: 1e-4 * z], ids=["0", "1", "sloping"])
def test_a_rare_event_is_within_the_error(base, size, cut):
    def mean(b):
        return base(b[0]) + 1.0 * (b.sum(axis=0) / size**0.5 > cut)

    result = population_mean(mean, np.eye(size), max_evaluations=100_000)
    assert abs(result.estimate - base(0) - ndtr(-cut)) <= result.error < 1e-3


def test_a_rare_event_beside_a_smooth_mean_is_within_the_error():
    result = population_mean(lambda b: np.where([True, False], np.exp(b[0] / 9), b[0] > 8), 1, rtol=0.01)
    assert_covers(result, [math.exp(1 / 162), ndtr(-8)], within=0.011)


def test_an_event_that_no_point_meets_gets_no_relative_accuracy():
    def in_box(b):
        return 1.0 * (abs(b) < 0.02).all(axis=0)

    result = population_mean(in_box, np.eye(5), max_evaluations=50_000)
    assert result.estimate == 0
    assert (2 * ndtr(0.02) - 1) ** 5 < result.error < 1e-3
    with pytest.raises(ConvergenceError, match="rare event"):
        population_mean(in_box, np.eye(5), rtol=0.1, max_evaluations=50_000)


def test_a_function_may_fail_where_only_the_search_for_rare_events_goes():
    result = population_mean(lambda b: math.sqrt(81 - b[0] ** 2) ** 2, 1)
    assert_covers(result, 80, within=1.1e-10)


def test_a_thin_slab_on_a_smooth_background_is_met():
    result = population_mean(lambda b: b[0] + (abs(b[0] - 2.42) < 0.01), np.eye(2), max_evaluations=100_000)
    assert abs(result.estimate - ndtr(2.43) + ndtr(2.41)) <= result.error < 2e-3


@pytest.mark.parametrize("seed", range(2, 5))
def test_no_direction_hides_a_thin_slab(seed):
    angles = np.linspace(0, math.pi, 180, endpoint=False)

    def slabs(b):
        return b[0] + (abs(b[0] * np.cos(angles) + b[1] * np.sin(angles) - 0.25) < 0.01)

    result = population_mean(slabs, np.eye(2), method="quadrature", max_evaluations=6000, seed=seed)
    assert (result.error > 1e-10).all()  # or else the search would stop, with the slab unseen


def test_a_thin_slab_is_not_taken_for_growth():
    for seed in (6, 9, 19):  # These meet it in the ball's outer shell, and not in the one before.
        options = {"method": "quadrature", "max_evaluations": 6000, "seed": seed}
        assert population_mean(lambda b: abs(b[0] - 2) < 0.01, np.eye(2), **options).error < 0.1
