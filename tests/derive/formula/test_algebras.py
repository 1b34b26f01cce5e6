"""On random formulas, the exact form and the series in sigma agree with plain evaluation."""

import math

from flint import arb
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from derive.algebra.evaluation import Budget
from derive.algebra.terms import Unsupported
from derive.formula.order.power_series import PowerSeries
from derive.model import Model
from derive.quantity.definition import read_formula as read
from derive.quantity.exact import Exact
from derive.quantity.in_model import ModelBalls
from numeric.balls import precision
from numeric.errors import InputError

MODEL = Model("logit", "normal")
SHAPES = """{0}+{1} {0}-({1}) ({0})*({1}) ({0})/({1}) ({0})^2 ({0})^(-3/2) ({0})^(1/3) ({0})^({1}) exp({0})
exp(({0})/3) log({0}) sqrt({0}) abs({0}) expit({0}) logit({0}) Phi({0}) probit({0}) erf({0}) tanh({0})
sin({0}) atan({0}) max({0},{1}) f''({0}) cloglog({0})"""
TEXTS = st.recursive(
    st.sampled_from(["eta", "v", "sigma", "p", "1", "2", "0.3", "pi", "(-eta)", "(1+v)", "(eta+sigma)"]),
    lambda parts: st.builds(str.format, st.sampled_from(SHAPES.split()), parts, parts),
    max_leaves=8,
)
ETAS = st.sampled_from([-1.3, 0.4])


def evaluated(text, x, sd):
    try:
        tree = read(text).tree
    except InputError:
        assume(False)
    value = ModelBalls(MODEL, arb(x), arb(sd))(tree)
    assume(value.is_finite() and value.rad() < 1e-100)
    return tree, value


@settings(max_examples=100)
@given(TEXTS, ETAS)
def test_the_exact_form_has_the_same_value(text, x):
    with precision(1024):
        tree, value = evaluated(text, x, 0.7)
        try:
            exact = Exact(MODEL, work=1e5)
            rewritten = exact.tree(exact(tree))
        except Unsupported:
            assume(False)
        assert abs(ModelBalls(MODEL, arb(x), arb(0.7))(rewritten) - value) < 1e-80


@settings(max_examples=100)
@given(TEXTS, ETAS)
def test_the_series_errs_by_its_stated_order(text, x):
    with precision(2048):
        sd = arb(2) ** -100
        tree, value = evaluated(text, x, sd)
        try:
            series = PowerSeries(ModelBalls(MODEL, arb(x), None), 5, Budget(math.inf))(tree)
        except Unsupported:
            assume(False)
        total = sum(coefficient * sd**power for power, coefficient in series.terms.items())
        assert abs(total - value) < sd ** (float(min(series.order, 9)) - 0.4)
