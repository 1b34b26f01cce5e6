import math

import numpy as np
import pytest
import sympy

import derive
import numeric
from derive import eta

CAUCHIT = sympy.atan(eta) / sympy.pi + 0.5


@pytest.mark.parametrize(
    ("link", "order", "supremum"),
    [
        ("logit", 0, math.sqrt(3) / 18),
        ("probit", 0, math.exp(-0.5) / math.sqrt(2 * math.pi)),
        (CAUCHIT, 0, 3 * math.sqrt(3) / (8 * math.pi)),
    ],
)
def test_bound_uses_the_known_supremum(link, order, supremum):
    assert derive.expand("m", order, link=link).remainder_bound(var=2) == pytest.approx(
        supremum, rel=1e-14, abs=0
    )


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog", CAUCHIT])
@pytest.mark.parametrize("law", ["normal", "uniform", "log-gamma(2)"])
def test_bound_holds_and_is_not_slack(link, law):
    series = derive.expand("m", 2, link=link, law=law)
    assert 0.4 < series.max_error(sd=0.1) / series.remainder_bound(sd=0.1) <= 1


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog", CAUCHIT])
def test_enclosures_hold_the_reference(link):
    for x, variance in ((0.5, 0.02), (-2, 0.01), (1, 0)):
        truth = numeric.reference.evaluate(x, var=variance, link=derive.numeric_link(link), digits=20)
        for quantity in "mg":
            low, high = derive.expand(quantity, 6, link=link).enclosure(x, var=variance)
            assert low <= truth[quantity] <= high < low + 1e-6


def test_an_enclosure_that_says_nothing_is_the_whole_range():
    assert derive.expand("g", 4).enclosure(0.5, var=25) == (-math.inf, math.inf)
    assert derive.expand("m", 4).enclosure(0.5, var=25) == (0, 1)


@pytest.mark.parametrize(
    ("quantity", "options", "cause"),
    [
        ("g", {}, "series of m"),
        ("m", {"link": "log"}, "unbounded"),
        ("m", {"law": "t(5)"}, "no moment of degree 6"),
        ("m", {"law": derive.Moments(0, 3)}, "value of moment 6"),
        ("m", {"link": sympy.atan(1 / eta)}, "smooth"),
    ],
)
def test_a_bound_that_does_not_exist_is_refused(quantity, options, cause):
    with pytest.raises(numeric.InputError, match=cause):
        derive.expand(quantity, 2, **options).remainder_bound(sd=1)


@pytest.mark.parametrize(
    ("quantity", "order", "options"),
    [("g", 4, {}), ("m", 30, {}), ("slope", 1, {"law": "laplace"}), ("g", 2, {"link": "cloglog"})],
)
def test_usable_sd_is_where_the_error_crosses_the_tolerance(quantity, order, options):
    series = derive.expand(quantity, order, **options)
    exact = {"m": numeric.marginal_mean, "g": numeric.marginal_predictor, "slope": numeric.marginal_slope}[
        quantity
    ]
    x, sd = np.linspace(-10, 10, 2001), series.usable_sd(1e-6)
    inside, outside = (
        abs(series.lambdify()(x, sd=s) - exact(x, sd=s, **options)).max() for s in (sd, 1.012 * sd)
    )
    assert inside < 1e-6 < outside


def test_usable_sd_of_an_exact_series_and_of_a_bad_tolerance():
    assert derive.expand("g", 1, link="log").usable_sd(1e-6) == 64
    for tolerance in (0, -1, 1e-15, math.nan):
        with pytest.raises(numeric.InputError, match="tolerance"):
            derive.expand("g", 1).usable_sd(tolerance)


def test_best_order():
    best = derive.best_order("g", 0.5, var=0.25)
    assert (best.order, best.turned) == (19, True) and best.error == pytest.approx(9e-11, rel=0.05)
    assert derive.best_order("m", 1, var=0.1).order == pytest.approx((math.pi**2 + 1) / 0.2, rel=0.1)
    assert derive.best_order("g", 0.5, var=0.25, max_order=5).turned is False
    assert derive.best_order("g", 1, var=3, link="log").order == 1
    assert derive.best_order("g", 1, sd=0.1, law="t(5)").order == 2


def test_pade_is_measured():
    series = derive.expand("g", 40)
    assert series.pade(0.5, var=4).error == pytest.approx(2e-8, rel=0.1)
    assert series.pade(5, var=4).error == pytest.approx(0.3, rel=0.1)
    assert series.pade(0, var=4).value == 0


def test_pade_reports_a_pole_in_range():
    # m = 1 + v/2 + ... under the log link, so that [0/1] is 1 / (1 - v/2).
    series = derive.expand("m", 1, link="log")
    assert series.pade(0, var=1, degrees=(0, 1)).poles == ()
    beyond = series.pade(0, var=3, degrees=(0, 1))
    assert (beyond.value, *beyond.poles) == pytest.approx((-2, 2))
    with pytest.raises(numeric.InputError, match="at most 1"):
        series.pade(0, var=1, degrees=(1, 1))


def test_the_bound_of_a_scaled_and_shifted_logit():
    scaled = derive.expand("m", 3, link=1 / (1 + sympy.exp(1 - sympy.pi * eta / sympy.sqrt(3))))
    expected = derive.expand("m", 3).remainder_bound(var=0.1 * math.pi**2 / 3)
    assert scaled.remainder_bound(var=0.1) == pytest.approx(expected, rel=1e-13, abs=0)
    low, high = scaled.enclosure(0.5, var=0.1)
    assert low < numeric.marginal_mean(0.5 * math.pi / math.sqrt(3) - 1, var=0.1 * math.pi**2 / 3) < high


def test_loglog_is_measured_where_its_mean_underflows():
    """It mirrors cloglog. The error is largest at eta = -10, where f is exp(-22026)."""
    loglog, cloglog = (derive.expand("g", 2, link=link) for link in (sympy.exp(-sympy.exp(-eta)), "cloglog"))
    assert loglog.max_error(sd=0.003) == pytest.approx(cloglog.max_error(sd=0.003), rel=1e-6)
