import math
import os
import random
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import hypothesis
import numpy as np
import pytest
from scipy.special import expit, log_expit, logit, logsumexp, ndtr

import numeric
from numeric import InputError
from numeric.testing import PropertyFailure, check, strategies

NODES = np.arange(-400, 401) * 0.05
LOG_WEIGHTS = -(NODES**2) / 2 - logsumexp(-(NODES**2) / 2)
PROBIT_WEIGHTS = [
    *[0.003246343272134, 0.051517477033972, 0.195077912673858, 0.315569823632818],
    *[0.274149576158423, 0.131076880695470, 0.027912418727972, 0.001449567805354],
]
PROBIT_SCALES = [
    *[1.365340806296348, 1.059523971016916, 0.830791313765644, 0.650732166639391],
    *[0.508135425366489, 0.396313345166341, 0.308904252267995, 0.238212616409306],
]
HERMITE = np.polynomial.hermite_e.hermegauss(20)
WEIGHTS = np.exp(LOG_WEIGHTS)


def trapezoid_m(eta, sd):
    return WEIGHTS @ expit(eta + sd * NODES)


def trapezoid_g(eta, sd):
    return math.log(trapezoid_m(eta, sd)) - math.log(trapezoid_m(-eta, sd))


def trapezoid_slope(eta, sd):
    x = eta + sd * NODES
    return WEIGHTS @ np.exp(log_expit(x) + log_expit(-x)) / (trapezoid_m(eta, sd) * trapezoid_m(-eta, sd))


def trapezoid_variance(eta, sd):
    """From q - p, on the side where it is small, so that nothing cancels."""
    x, b = -abs(eta), sd * NODES
    gap = expit(x) * expit(-x - b) * np.expm1(b)
    return WEIGHTS @ (gap - WEIGHTS @ gap) ** 2


def gauss_hermite(eta, sd):
    return HERMITE[1] @ expit(eta + sd * HERMITE[0]) / math.sqrt(2 * math.pi)


def eight_probits(eta, sd):
    pairs = zip(PROBIT_WEIGHTS, PROBIT_SCALES, strict=True)
    return sum(weight * ndtr(eta * scale / np.sqrt(1 + (sd * scale) ** 2)) for weight, scale in pairs)


def pi_over_8(eta, sd):
    return expit(eta / np.sqrt(1 + math.pi * sd**2 / 8))


def order_1(eta, sd):
    p = expit(eta)
    return p + sd**2 / 2 * p * (1 - p) * (1 - 2 * p)


def probit_m(eta, sd):
    return ndtr(eta / np.sqrt(1 + sd**2))


def off_where(condition):
    return lambda eta, sd: trapezoid_m(eta, sd) * (1 - 1e-5 * condition(eta, sd))


def failure(*arguments, **options):
    with pytest.raises(PropertyFailure) as caught:
        check(*arguments, **options)
    return caught.value


def names(error):
    return {violation.name for violation in error.violations}


@pytest.mark.parametrize(
    ("func", "quantity"), [(trapezoid_m, "m"), (trapezoid_g, "g"), (trapezoid_slope, "g'")]
)
def test_an_independent_implementation_passes_even_with_no_tolerance_but_rounding(func, quantity):
    summary = check(func, quantity, rtol=0, examples=30)
    assert summary.points > 300
    assert summary.max_error < 1e-13


@pytest.mark.parametrize(
    ("func", "quantity", "link"),
    [
        (lambda eta, sd: trapezoid_m(-eta, sd), "complement", "logit"),
        (trapezoid_variance, "variance", "logit"),
        (lambda x, s: trapezoid_variance(x, s) / trapezoid_m(x, s) / trapezoid_m(-x, s), "icc", "logit"),
        (lambda eta, sd: eta * math.hypot(1, sd), "inverse", "probit"),
    ],
)
def test_the_further_quantities(func, quantity, link):
    assert check(func, quantity, link=link, rtol=1e-11, sd=(0, 5), examples=1).max_error < 1e-11


@pytest.mark.parametrize(
    ("func", "broken"),
    [
        (gauss_hermite, "shift recurrence"),
        (eight_probits, "true value"),
        (pi_over_8, "shift recurrence"),
        (order_1, "range; monotonicity; sign preservation"),
        (lambda eta, sd: trapezoid_m(eta, sd) if sd else math.nan, "finite result"),
        (lambda eta, sd: trapezoid_m(eta, sd or 0.1), "sd = 0 limit"),
        (lambda eta, sd: expit(eta * (1 + sd)), "attenuation"),
        (off_where(lambda eta, sd: eta > 27), "symmetry"),
        (off_where(lambda eta, sd: eta < -29.5), "true value"),
        (off_where(lambda eta, sd: 0 < sd < 1e-10), "true value"),
        (off_where(lambda eta, sd: 0 < sd < 1e-16), "true value"),
        (off_where(lambda eta, sd: 2e-4 < sd < 3e-4), "true value"),
        (off_where(lambda eta, sd: -22 < eta < -18 and 1e-4 < sd < 1e-3), "true value"),
        (off_where(lambda eta, sd: 1e-6 < eta < 1e-5), "true value"),
    ],
)
def test_the_defaults_catch(func, broken):
    error = failure(func, "m")
    for name in broken.split("; "):
        assert name in names(error)
        assert name in str(error)
    assert "variance" not in str(error)


@pytest.mark.parametrize("func", [trapezoid_m, gauss_hermite, pi_over_8])
def test_a_variance_taken_for_an_sd_is_named(func):
    assert "take a variance" in str(failure(lambda eta, sd: func(eta, math.sqrt(sd)), "m", examples=50))
    assert "variance as an SD" in str(failure(lambda eta, sd: func(eta, sd**2), "m", examples=50))


def test_ignoring_the_spread_is_not_called_a_mix_up():
    assert "variance" not in str(failure(lambda eta, sd: expit(eta), "m", examples=50))


def test_a_failure_shows_a_shrunk_input_and_both_values():
    (violation,) = failure(lambda eta, sd: trapezoid_m(eta, sd) if sd else math.nan, "m").violations
    assert str(violation) == (
        "at eta=0.0, sd=0.0: expected m(eta) = the true value, but m(eta) = nan and the true value = 0.5"
    )


@pytest.mark.parametrize(
    ("func", "quantity", "broken"),
    [
        (lambda eta, sd: eta * (1 + sd), "g", "attenuation"),
        (lambda eta, sd: eta / math.sqrt(1 + 0.346 * sd**2), "g", "shift recurrence"),
        (lambda eta, sd: logit(trapezoid_m(eta, sd)), "g", "symmetry"),
        (lambda eta, sd: 1 - sd**2 * expit(eta) * expit(-eta), "slope", "sign preservation"),
        (lambda eta, sd: 1 + sd, "slope", "attenuation"),
        (lambda eta, sd: sd, "attenuation", "sign preservation"),
        (lambda eta, sd: -sd, "attenuation", "attenuation"),
        (trapezoid_m, "complement", "monotonicity"),
        (lambda eta, sd: expit(-eta * (1 + sd)), "complement", "attenuation"),
        (lambda eta, sd: 1 - trapezoid_m(eta, sd), "complement", "true value"),
        (lambda eta, sd: (sd * expit(eta) * expit(-eta)) ** 2, "variance", "range"),
        (lambda eta, sd: sd**2 / (1 + sd**2) * expit(eta), "icc", "symmetry"),
        (lambda eta, sd: 0.5, "icc", "sd = 0 limit"),
        (lambda eta, sd: eta / math.hypot(1, sd), "inverse", "attenuation"),
    ],
)
def test_other_quantities_are_held_to_their_laws(func, quantity, broken):
    assert broken in names(failure(func, quantity, examples=1))


@pytest.mark.exhaustive
def test_errors_within_the_tolerance_break_no_law():
    noise = random.Random(1)
    check(lambda eta, sd: trapezoid_m(eta, sd) * (1 - 0.00999 * noise.random()), "m", rtol=0.01, examples=50)
    check(lambda eta, sd: trapezoid_g(eta, sd) + noise.uniform(-0.01, 0.01), "g", rtol=0.01, examples=50)
    check(eight_probits, "m", atol=3e-9, examples=50)
    check(lambda eta, sd: np.float32(trapezoid_m(eta, sd)), "m", examples=10)


def test_the_search_climbs_to_an_error_that_the_fixed_points_miss():
    def bump(eta, sd):
        return trapezoid_m(eta, sd) * (1 + 1.001e-6 / (1 + ((eta + 12.3) / 9) ** 2 + ((sd - 6.4) / 3) ** 2))

    assert "true value" in names(failure(bump, "m", examples=250))


def test_an_exception_is_reported_with_its_input_and_kept_as_the_cause():
    error = failure(lambda eta, sd: trapezoid_m(eta, sd) * sd / float(sd) + 0 / sd, "m", examples=1)
    assert "At eta=0.0, sd=0.0 it raised ZeroDivisionError" in str(error)
    assert isinstance(error.__cause__, ZeroDivisionError)


@pytest.mark.parametrize("result", [None, (0.5, 1e-9), 1j])
def test_a_result_that_is_not_one_real_number(result):
    assert "must return one real number" in str(failure(lambda eta, sd: result, "m", examples=1))


@pytest.mark.parametrize(
    "func",
    [
        lambda eta, sd: expit(eta[:, None] + sd[:, None] * NODES) @ WEIGHTS,
        lambda eta, sd: expit(eta[:, None] + math.fabs(sd) * NODES) @ WEIGHTS,
        lambda eta, sd: [trapezoid_m(eta, sd)],
        lambda eta, *, sd=None, var=None: trapezoid_m(eta, sd),
        lambda eta, sd: WEIGHTS @ (1 / (1 + np.exp(-eta - sd * NODES))) + 1 / np.exp(np.float64(800)),
    ],
)
def test_functions_of_arrays_and_harmless_overflow(func):
    assert check(func, "m", examples=1).max_error < 1e-13


def test_vectorised_code_that_mixes_up_its_elements():
    error = failure(lambda eta, sd: expit(eta[:, None] + sd[0] * NODES) @ WEIGHTS, "m", examples=1)
    assert "one call on arrays" in str(error)


def test_no_call_leaves_the_ranges():
    def func(eta, sd):
        assert 1 <= eta <= 2
        assert 0.5 <= sd <= 3
        return trapezoid_m(eta, sd)

    assert check(func, "m", eta=(1, 2), sd=(0.5, 3), examples=30).points > 100


def test_an_approximation_can_be_held_to_the_laws_alone():
    check(pi_over_8, "m", skip=["true value"], examples=10)
    check(lambda eta, sd: eta / math.sqrt(1.1 + sd**2 / 3), "g", skip=["true value"], examples=1)
    assert {"range", "monotonicity"} <= names(failure(order_1, "m", skip=["true value"], examples=1))


@pytest.mark.parametrize("ranges", [{}, {"eta": (-1.3, 2.2), "sd": (0.6, 3.1)}])
def test_every_patch_of_real_models_and_every_curve_is_visited(ranges):
    calls = []
    check(
        lambda eta, sd: calls.append((eta, sd)) or probit_m(eta, sd), "m", link="probit", examples=1, **ranges
    )
    eta, sd = np.array([call for call in calls if np.ndim(call[0]) == 0]).T
    etas, sds = ranges.get("eta", (-6, 6)), ranges.get("sd", (0, 4))
    across, up = (
        abs(visited - np.linspace(low + 0.25, high - 0.25, 200)[:, None]) < 0.249
        for visited, (low, high) in ((eta, etas), (sd, sds))
    )
    assert (1.0 * across @ up.T).all()
    for curve in (sd**2 / 2, sd**2, sd):
        assert min(((sign * eta == curve) & (sd > 0)).sum() for sign in (1, -1)) >= 2


@pytest.mark.parametrize(
    ("func", "broken"),
    [
        (off_where(lambda eta, sd: 0.1 < eta < 0.6 and 2.1 < sd < 2.6), "true value"),
        (
            lambda eta, sd: math.nan if eta == -(sd**2) / 2 and 2 < sd < 5 else trapezoid_m(eta, sd),
            "finite result",
        ),
    ],
)
def test_a_patch_or_a_curve_fails_with_the_fewest_examples(func, broken):
    assert broken in names(failure(func, "m", examples=1))


@pytest.mark.parametrize(
    ("func", "spread"),
    [
        (lambda mean, variance: probit_m(mean, np.sqrt(variance)), None),
        (lambda eta, *, var: probit_m(eta, np.sqrt(var)), None),
        (lambda eta, v: probit_m(eta, np.sqrt(v)), "var"),
        (lambda eta, sd=None, var=None: probit_m(eta, np.sqrt(var)), "var"),
        (lambda eta, var: probit_m(eta, var), "sd"),
    ],
)
def test_the_spread_is_what_its_name_or_the_caller_says(func, spread):
    assert check(func, "m", link="probit", spread=spread, examples=1, eta=(0, 1)).max_error < 1e-13


def test_a_failure_says_how_to_declare_the_spread():
    options = {"link": "probit", "examples": 1}
    assert 'spread="var"' in str(failure(lambda eta, v: probit_m(eta, np.sqrt(v)), "m", **options))
    assert 'spread="var"' in str(failure(lambda eta, v: probit_m(eta, np.sqrt(v)), "m", sd=(6, 9), **options))
    assert 'spread="sd"' in str(failure(lambda eta, var: probit_m(eta, var), "m", **options))


@pytest.mark.parametrize(
    ("func", "quantity", "options"),
    [
        (probit_m, "m", {"link": "probit"}),
        (lambda eta, sd: eta + sd**2 / 2, "g", {"link": "log"}),
        (lambda eta, sd: eta / math.sqrt(1 + 3 * sd**2 / math.pi**2), "g", {"law": "bridge"}),
        (lambda eta, sd: (expit(eta - sd) + expit(eta + sd)) / 2, "m", {"law": "two-point"}),
        # The mean is infinite from sd = sqrt(2) on, and is not tested there.
        (lambda eta, sd: math.exp(eta) / (1 - sd**2 / 2), "m", {"link": "log", "law": "laplace"}),
        (
            lambda eta, sd: -np.expm1(-np.exp(eta + sd * np.array([-1, 3]) / 3**0.5)) @ [0.75, 0.25],
            "m",
            {"link": "cloglog", "law": "discrete(-1:0.75, 3:0.25)"},
        ),
    ],
)
def test_other_links_and_laws(func, quantity, options):
    check(func, quantity, examples=5, **options)
    failure(func, quantity, examples=1)


def test_it_runs_inside_a_callers_own_hypothesis_test_and_settings():
    @hypothesis.settings(max_examples=2, phases=[hypothesis.Phase.generate], deadline=None)
    @hypothesis.given(strategies.spreads(0, 1))
    def outer(_):
        summaries.append(check(trapezoid_m, "m", examples=10, sd=(1, 2)))

    summaries = [check(trapezoid_m, "m", examples=10, sd=(1, 2))]
    outer()
    assert len(summaries) == 3
    assert len(set(summaries)) == 1


@pytest.mark.exhaustive
def test_threads_get_one_result_and_leave_shared_state_as_it_was():
    def run(_):
        callers = set()

        def func(eta, sd):
            callers.add(threading.get_ident())
            return trapezoid_m(eta, sd)

        summary = check(func, "m", examples=10)
        assert callers == {threading.get_ident()}
        return summary

    run(0)
    before = list(warnings.filters), random.getstate()
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(run, range(4)))) == 1
    assert (warnings.filters, random.getstate()) == before


def test_another_process_gets_the_same_result_and_leaves_no_files(tmp_path):
    code = (
        "import numeric; print(numeric.testing.check(lambda x, s: x + s*s/2, 'g', link='log', examples=40))"
    )
    run = subprocess.run(
        [sys.executable, "-c", code],
        cwd=tmp_path,
        env=os.environ | {"CI": "1"},
        capture_output=True,
        text=True,
    )
    assert run.stdout.strip() == str(check(lambda x, s: x + s * s / 2, "g", link="log", examples=40))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"func": 3}, "func must be"),
        ({"func": lambda eta, *, v: 0.5}, r"it takes \(eta, v\)"),
        ({"spread": "variance"}, "spread must be"),
        ({"quantity": "mean"}, "Unknown quantity"),
        ({"quantity": "icc", "link": "log"}, "no meaning"),
        ({"rtol": -1}, "rtol must be"),
        ({"rtol": math.nan}, "rtol must be"),
        ({"atol": "0"}, "atol must be"),
        ({"eta": (3, 1)}, "eta must rise"),
        ({"eta": (1, 2, 3)}, "eta must be a range"),
        ({"sd": (-1, 1)}, r"sd must rise, within \[0,"),
        ({"sd": (0, math.inf)}, "sd must rise"),
        ({"skip": ["ranges"]}, "Cannot skip"),
        ({"examples": 0}, "examples must be"),
        ({"link": "log", "law": numeric.StudentT(5)}, "infinite"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(InputError, match=message):
        check(**{"func": trapezoid_m, "quantity": "m", **options})
