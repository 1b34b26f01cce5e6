"""Verdicts at faces, at the ends of ranges and in steep tails."""

from fractions import Fraction

import numpy as np
import pytest

import derive
from derive.algebra.terms import call
from derive.algebra.variables import ETA, SIGMA, B
from derive.bounds.search import decide, supremum
from derive.formula.certified import Certifier
from derive.formula.region import Region
from derive.model import Model
from derive.quantity.definition import read_formula
from numeric import reference
from numeric.errors import InputError


def certifier(name, formula, etas, sds, *model):
    return Certifier(Model(*model), call(name, ETA), read_formula(formula).tree, Region.of(etas, sds))


def test_a_sign_that_is_0_on_a_line_is_not_taken_for_1():
    assert not decide(1 - call("sign", call("abs", ETA)), {ETA: (-1, 1)}, Fraction(1, 2), steps=1e5).holds


def test_a_limit_on_a_face_knows_the_slope_of_abs():
    low, high = supremum((SIGMA + call("abs", SIGMA)) / SIGMA, {SIGMA: (0, 0)}, limits=True).floats()
    assert low <= 2 <= high < 2.02
    assert not supremum((ETA + call("abs", ETA)) / ETA, {ETA: (0, 0)}, limits=True).high.is_finite()


def test_a_factor_of_0_does_not_hide_what_is_undefined():
    assert certifier("m", "0 log(eta)", (-1, 1), (0, 0)).side(above=False).holds is None
    assert certifier("m", "0 log(eta)", (1, 2), (0, 0)).side(above=False).holds


def test_sides_that_are_equal_all_over_a_face():
    assert certifier("m", "p + v", (-1, 1), (0, 0)).side(above=False).holds


@pytest.mark.parametrize(
    ("formula", "ranges"),
    [("sqrt(0.1 - eta)", {"eta": (0, 0.1), "sd": 0}), ("sqrt(2 - v)", {"eta": 0, "var": (0, 2)})],
)
def test_a_double_beyond_the_end_of_a_range_is_no_witness(formula, ranges):
    assert derive.check("m", formula, within=2, **ranges).claims[0].holds is not False


def test_a_closed_form_gives_no_value_to_an_infinite_mean():
    with pytest.raises(InputError, match="cannot be certified"):
        derive.enclose("m", 0, sd=5, link="log", law="logistic")


@pytest.mark.parametrize("link", ["probit", "cloglog", "log"])
def test_the_slope_is_bracketed_where_a_probability_falls_steeply(link):
    found = certifier("slope", "2", (5.5, 6), (0.5, 1), link, "two-point").error()
    slopes = [
        float(reference.value("slope", eta, sd=sd, link=link, law="two-point"))
        for eta in (5.5, 6)
        for sd in (0.5, 1)
    ]
    low, high = found.floats()
    assert low <= 2 - np.min(slopes) <= high <= 1.01 * low


def test_an_expected_log_likelihood_is_below_its_quadratic_bound():
    truth, formula = (read_formula(x).tree for x in ("E[log(1 + exp(eta + b))]", "log(1 + exp(eta)) + v/8"))
    assert Certifier(Model(), truth, formula, Region.of((0, 0.25), (0, 0.25))).side(above=True).holds


def test_the_relative_error_of_0_is_1():
    assert certifier("m", "0", (-30, -29), (0, 1)).error(relative=True).floats() == (1, 1)


@pytest.mark.parametrize(
    ("term", "etas", "largest"),
    [
        (ETA**2, (-3, 1), 9),
        (ETA**2, (-1, 3), 9),
        (-(ETA**3), (-2, 2), 8),
        (call("E", call("exp", B - ETA)), (-1, 1), np.exp(1.5)),
        (call("E", call("exp", ETA * B) * B), (-1, 1), np.exp(0.5)),
        (call("E", call("exp", -ETA * B) * B), (-1, 1), np.exp(0.5)),
    ],
)
def test_only_a_mirror_image_is_left_out(term, etas, largest):
    low, high = supremum(term, {ETA: etas, SIGMA: (1, 1)}).floats()
    assert low <= largest <= high <= 1.01 * low


def test_a_search_that_runs_out_says_where():
    found = decide(ETA * (3 - ETA), {ETA: (1, Fraction(21, 10))}, Fraction(9, 4), steps=2e4)
    assert found.holds is None and "effort was reached near eta = 1." in found.reason
