import pytest
import sympy
from flint import arb

import derive
import numeric
from derive.algebra.balls import Balls
from derive.algebra.terms import uses
from derive.algebra.variables import ETA, SIGMA
from derive.model import Model
from derive.quantity.definition import resolve_quantity
from numeric.balls import precision

POINTS, NORMALS = "discrete(-1:0.75, 3:0.25)", "mixture(-1:0.5:0.75, 3:1:0.25)"
FUNCTIONS = {"m": numeric.marginal_mean, "g": numeric.marginal_predictor, "slope": numeric.marginal_slope}


def value(model, name):
    term = model.concrete(model.closed(resolve_quantity(name).definition))
    with precision(100):
        return float(Balls({ETA: arb(0.3), SIGMA: arb(0.7)})(term))


@pytest.mark.parametrize(
    ("link", "law"),
    [
        *(("probit", law) for law in ("normal", "uniform", NORMALS)),
        *(("logit", law) for law in ("bridge", "uniform", POINTS)),
        *(("log", law) for law in ("normal", "laplace", "logistic", "uniform", "log-gamma(2)", NORMALS)),
        ("cloglog", "two-point"),
    ],
)
def test_closed_forms_against_quadrature(link, law):
    model = Model(link, law)
    for name, function in FUNCTIONS.items():
        assert value(model, name) == pytest.approx(function(0.3, sd=0.7, link=link, law=model.law), rel=1e-11)


def test_a_linear_g_has_a_closed_inverse():
    assert value(Model("probit"), "inverse") == pytest.approx(0.3 * 1.49**0.5, rel=1e-14, abs=0)


def test_what_has_no_closed_form_stays():
    g = resolve_quantity("g").definition
    assert Model("logit", NORMALS).closed(g) is g
    assert uses(Model(sympy.atan(derive.eta)).concrete(g), ["solve"])
