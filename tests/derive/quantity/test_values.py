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
    ],
)
def test_values_known_in_closed_form(quantity, options, expected):
    assert abs(mp.mpf(derive.evaluate(quantity, 0, digits=25, **options)) - expected) <= abs(expected) * 1e-25


@pytest.mark.parametrize(
    ("quantity", "options", "cause"),
    [
        ("E[exp(b^2)]", {"sd": 1}, "does not exist"),
        ("E[1/b^2]", {"sd": 1}, "does not exist"),
        ("E[exp(b)]", {"sd": 2, "law": "laplace"}, "does not exist"),
        ("1/v", {"sd": 0}, "not a finite real number"),
        ("g(eta + beta)", {"sd": 1}, "beta"),
    ],
)
def test_what_has_no_value_is_refused(quantity, options, cause):
    with pytest.raises(numeric.InputError, match=cause):
        derive.evaluate(quantity, 0, **options)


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
