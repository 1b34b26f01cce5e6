import mpmath
import numpy as np
import pytest
from matplotlib.figure import Figure

import derive
import numeric
from derive.model import Model
from derive.quantity.arrays import float_values
from derive.quantity.definition import resolve_quantity

mp = mpmath.mp.clone()
mp.dps = 60


@pytest.mark.parametrize(
    ("quantity", "options", "expected"),
    [
        ("E[exp(c b)]", {"var": 2, "where": {"c": "1.5"}}, mp.exp(2.25)),
        ("E[abs(b)]", {"sd": 1}, mp.sqrt(2 / mp.pi)),
        ("E[exp(b^2)]", {"sd": "0.5"}, mp.sqrt(2)),
        ("Var(q)", {"sd": 1, "link": "probit"}, mp.mpf(1) / 12),
        ("E[log(1 - q)]", {"sd": 3, "link": "cloglog"}, -mp.exp(4.5)),
        ("E[b^2]", {"law": "discrete(1:0.5, 3:0.5)"}, 5),
        ("E[q^2] - m^2", {"sd": "1e-13"}, mp.mpf("1e-26") / 16),
        ("g(eta + 1e-40) - g", {"var": 3, "link": "probit"}, mp.mpf("1e-40") / 2),
        ("slope - 1 + icc", {"sd": 1}, 0),
        ("Cov(b, q) - v E[q (1 - q)]", {"sd": 1}, 0),
        ("E[b^2] - 4", {"sd": 2}, 0),
        ("E[b] - 2", {"law": "discrete(1:0.5, 3:0.5)"}, 0),
        ("E[b q]", {"sd": 0}, 0),
        ("1 - m(eta + 500)", {"sd": 1}, mp.exp(-499.5)),
        ("E[q + exp(-460)] - m", {"sd": 1}, mp.exp(-460)),
        ("E[q + exp(-10^6 (b - 3)^2)] - m", {"sd": 1}, mp.exp(mp.mpf(-9e6) / 2000001) / mp.sqrt(2000001)),
        ("E[sin(b)/b]", {"sd": 1}, mp.sqrt(mp.pi / 2) * mp.erf(mp.sqrt(0.5))),
        ("E[log(q)]", {"sd": 1, "link": "probit"}, -1),
    ],
)
def test_values_known_in_closed_form(quantity, options, expected):
    assert abs(mp.mpf(derive.evaluate(quantity, 0, digits=25, **options)) - expected) <= abs(expected) * 1e-25


@pytest.mark.parametrize(
    ("quantity", "options", "cause"),
    [
        ("E[exp(b^2)]", {"sd": 1}, "does not exist"),
        ("E[q + 1e-30/b]", {"sd": 1}, "pole"),
        ("E[1/b^2]", {"sd": 1}, "does not exist"),
        ("E[exp(b)]", {"sd": 2, "law": "laplace"}, "does not exist"),
        ("E[1/(b^2 - 40 b + 400)]", {"sd": 1}, "pole"),
        ("E[1/(b - 20)]", {"law": "mixture(-1:1:0.5, 1:1:0.5)"}, "pole"),
        ("E[log((b - 20)^2 - 1e-9)]", {"sd": 1}, "negative"),
        ("log(m - 1)", {"sd": 1}, "negative"),
        ("E[b q]", {"sd": "1e400"}, "sd up to"),
        ("1/v", {"sd": 0}, "not a finite real number"),
        ("g(eta + beta)", {"sd": 1}, "beta"),
    ],
)
def test_what_has_no_value_is_refused(quantity, options, cause):
    with pytest.raises(numeric.InputError, match=cause):
        derive.evaluate(quantity, 0, **options)


def test_a_value_too_small_to_find_is_not_called_zero():
    with pytest.raises(numeric.ConvergenceError, match="0 or smaller than"):
        derive.evaluate("sqrt(2 + exp(-eta)) - sqrt(2)", 10000, sd=1)


@pytest.mark.parametrize(
    ("quantity", "link", "cause"),
    [
        ("E[1/(1 - q)]", "cloglog", "infinite"),
        ("E[1/(1 - 2 b + b^2)]", "logit", "pole"),
        ("E[1/(eta + b^2)]", "logit", "At eta = -0.37.* pole"),
        ("E[1/(eta + q)]", "logit", "At eta = -0.37.* pole"),
        ("E[gamma(1 + b)]", "logit", "pole"),
        ("E[probit(2 q)]", "logit", "does not exist"),
        ("E[log(b + 100000)]", "logit", "negative"),
        ("E[atan(1/(eta + b))]", "logit", "not a smooth"),
        ("E[(b^2)^1.5]", "logit", "not a smooth"),
    ],
)
def test_what_has_no_series_is_refused(quantity, link, cause):
    with pytest.raises(numeric.InputError, match=cause):
        derive.expand(quantity, 1, link=link)


def test_a_series_that_is_not_real_where_its_mean_is_not_is_kept():
    assert str(derive.expand("E[log(eta + b^2)]", 1).expr) == "log(eta) + v/eta"


def test_a_probability_that_cancels_far_out_has_a_logarithm():
    z, weights = np.polynomial.hermite_e.hermegauss(80)
    logs = np.log(-np.expm1((1 - np.e) * np.exp(z))) - np.exp(z)
    found = derive.evaluate("E[log(f(eta + b + 1) - q)]", 0, sd=1, link="cloglog", digits=10)
    assert float(found) == pytest.approx(weights @ logs / weights.sum(), rel=1e-7)


def test_a_removable_gap_leaves_the_series():
    assert str(derive.expand("E[sin(b)/b]", 1).expr) == "1 - v/6"


@pytest.mark.parametrize(
    ("quantity", "link", "expected"),
    [
        ("E[b exp(eta + b)]", "logit", lambda x, s: s**2 * np.exp(x + s**2 / 2)),
        ("E[cos(eta b)]", "logit", lambda x, s: np.exp(-((x * s) ** 2) / 2)),
        ("E[log(q/m)]", "log", lambda x, s: -(s**2) / 2 + 0 * x),
        ("(1 - slope)/v", "probit", lambda x, s: -np.expm1(-np.log1p(s**2) / 2) / s**2 + 0 * x),
    ],
)
def test_arrays_keep_their_digits_where_the_formula_cancels(quantity, link, expected):
    x, sd = np.array([[-2.0], [0.5]]), np.array([1e-5, 0.8])
    found = float_values(resolve_quantity(quantity), Model(link), x, sd)
    assert found == pytest.approx(expected(x, sd), rel=1e-9, abs=0)


def test_a_figure_draws_the_formula():
    ax = derive.plot.quantity("E[(eta + b)^2]", sd=[2], ax=Figure().add_subplot())
    x, y = ax.lines[0].get_data()
    assert y == pytest.approx(x**2 + 4)
