"""The means of a user's function, in float64 and to any digits, against closed forms."""

import math

import mpmath
import numpy as np
import pandas as pd
import pytest
from scipy import special

from numeric import ConvergenceError, InputError, expect, reference
from numeric.model.laws import LAWS, resolve_law

FAMILIES = [
    resolve_law(law).standardised() for law in (*LAWS, "t(5)", "log-gamma(0.5)", "mixture(0:1:0.5, 3:0:0.5)")
]
fine = mpmath.MPContext()
fine.dps = 60


def density(x):
    return math.exp(-x * x / 2) / math.sqrt(2 * math.pi)


@pytest.mark.parametrize(
    ("h", "law", "true"),
    [
        (lambda x: np.maximum(x - 0.3, 0), "normal", density(0.3) - 0.3 * special.ndtr(-0.3)),
        (lambda x: x > 0.3, "normal", special.ndtr(-0.3)),
        (lambda x: x > 30, "normal", special.ndtr(-30)),
        (
            lambda x: 1 + np.exp(-5e7 * (x - 1.01) ** 2),
            "normal",
            1 + math.exp(-(1.01**2) / 2.00000002) / 1e4 / 1.00000001**0.5,
        ),
        (lambda x: np.sin(40 * x) ** 2, "laplace", (1 - 1 / 3201) / 2),
        (lambda x: np.sin(x) / x, "normal", math.sqrt(math.pi / 2) * math.erf(0.5**0.5)),
        (lambda x: np.log(np.abs(x)), "normal", -(np.euler_gamma + math.log(2)) / 2),
        (lambda x: np.exp(20 * x), "normal", math.exp(200)),
        (lambda x: np.exp(1.3 * x), "laplace", 1 / (1 - 1.3**2 / 2)),
        (lambda x: x**4, "t(5)", 9),
        (np.cos, "t(3)", 2 / math.e),
        (np.vectorize(math.exp), "normal", math.exp(0.5)),
        (np.square, "discrete(0:0.5, 2:0.5)", 2),
    ],
)
def test_hard_functions(h, law, true):
    spread = {} if "discrete" in law else {"sd": 1}
    assert expect(h, 0, law=law, **spread) == pytest.approx(true, rel=1e-12, abs=0)


@pytest.mark.parametrize("law", FAMILIES, ids=lambda law: law.name)
def test_every_law_has_its_first_two_moments(law):
    assert expect(lambda x: x, 0, sd=1.5, law=law) == expect(np.zeros_like, 1, sd=1.5, law=law) == 0
    found = expect(np.square, [[0], [2]], var=[0, 1e-6, 9], law=law)
    np.testing.assert_allclose(found, [[0, 1e-6, 9], [4, 4 + 1e-6, 13]], rtol=1e-12)
    assert abs(reference.expect(lambda mp, x: x * x, 2, var=9, law=law, digits=20) - 13) < 1e-19


def test_labels_and_special_values():
    x = pd.Series({"a": 0, "b": np.nan, "c": np.inf})
    pd.testing.assert_series_equal(expect(special.expit, x, sd=2), pd.Series({"a": 0.5, "b": np.nan, "c": 1}))


@pytest.mark.parametrize(
    ("h", "law", "cause"),
    [
        (np.exp, "t(5)", "does not exist"),
        (lambda x: np.exp(x / 100), "t(1000)", "does not exist"),
        (lambda x: np.exp(1.5 * x), "laplace", "does not exist"),
        (lambda x: np.exp(1e-6 * x**3), "normal", "does not exist"),
        (lambda x: x**3, "t(3)", "does not exist"),
        (lambda x: 1 / (x - 0.3), "normal", "Cannot confirm|h is inf"),
        (lambda x: np.cos(1e5 * x), "normal", "Cannot confirm"),
        (lambda x: np.log(x + 3), "normal", "h is nan"),
        (lambda x: np.where(abs(x - 0.77) < 1e-3, np.nan, x), "normal", "h is nan"),
        (np.log, "two-point", "h is nan"),
    ],
)
def test_no_doubtful_value_is_returned(h, law, cause):
    with pytest.raises(ConvergenceError, match=cause):
        expect(h, 0, sd=1, law=law)


@pytest.mark.parametrize("h", [math.exp, np.max, np.cumsum, lambda x: max(x, 0), lambda x: x - x.mean()])
def test_a_function_must_act_on_each_element(h):
    with pytest.raises(InputError, match=r"np\.vectorize"):
        expect(h, 0, sd=1)


@pytest.mark.parametrize(
    ("h", "law", "true"),
    [
        (lambda mp, x: mp.cos(x), "normal", fine.exp(-0.5)),
        (lambda mp, x: mp.exp(50 * x), "normal", fine.exp(1250)),
        (lambda mp, x: abs(x), "laplace", fine.sqrt(0.5)),
        (lambda mp, x: mp.sin(x) / x, "normal", fine.sqrt(fine.pi / 2) * fine.erf(fine.sqrt(0.5))),
        (lambda mp, x: x**4, "t(5)", 9),
        (lambda mp, x: mp.exp(x), "uniform", fine.sinh(fine.sqrt(3)) / fine.sqrt(3)),
    ],
)
def test_to_many_digits(h, law, true):
    assert abs(fine.convert(reference.expect(h, 0, sd=1, law=law, digits=40)) / true - 1) < 1e-40


@pytest.mark.parametrize(
    ("h", "law", "error", "cause"),
    [
        (lambda mp, x: mp.exp(x / 100), "t(30)", ConvergenceError, "does not exist"),
        (lambda mp, x: x, "normal", ConvergenceError, "exactly 0.*by symmetry"),
        (mpmath.cos, "normal", InputError, "must take an mpmath context"),
        (lambda mp, x: mp.log(x), "normal", InputError, "not real"),
    ],
)
def test_the_reference_refuses(h, law, error, cause):
    with pytest.raises(error, match=cause):
        reference.expect(h, 0, sd=1, law=law, digits=10)


@pytest.mark.parametrize("rows", [1, 40])
def test_a_faint_spike_on_a_smooth_function_is_seen(rows):
    rng = np.random.default_rng(rows)
    x, sd = rng.uniform(-1, 1, rows), rng.uniform(0.7, 1.4, rows)
    true = np.exp(x + sd * sd / 2)
    np.testing.assert_allclose(expect(np.exp, x, sd=sd), true, rtol=1e-12)
    spike = 1e-4 * (special.ndtr((0.3207 - x) / sd) - special.ndtr((0.32 - x) / sd))
    found = expect(lambda y: np.exp(y) + 1e-4 * ((y > 0.32) & (y < 0.3207)), x, sd=sd)
    np.testing.assert_allclose(found, true + spike, rtol=1e-12)
