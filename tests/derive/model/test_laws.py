import math

import numpy as np
import pytest
import sympy
from scipy import stats

import derive
import numeric
from derive.model.laws import resolve_law


@pytest.mark.parametrize(
    ("law", "distribution"),
    [
        ("normal", stats.norm()),
        ("two-point", stats.bernoulli(0.5)),
        ("uniform", stats.uniform()),
        ("logistic", stats.logistic()),
        ("laplace", stats.laplace()),
        ("t(12.5)", stats.t(12.5)),
        ("log-gamma(2)", stats.loggamma(2)),
        (
            numeric.Discrete([0, 1, 5], [0.5, 0.3, 0.2]),
            stats.rv_discrete(values=([0, 1, 5], [0.5, 0.3, 0.2])),
        ),
    ],
)
def test_moments_agree_with_scipy(law, distribution):
    mean, sd = distribution.mean(), distribution.std()
    for j in range(8):
        with np.errstate(over="ignore"):
            expected = distribution.expect(lambda x, j=j: ((x - mean) / sd) ** j)
        assert float(resolve_law(law).moment(j)) == pytest.approx(expected, rel=1e-7, abs=1e-7)


def test_moments_of_a_normal_mixture():
    # Means -1 and 3 with weights 3/4 and 1/4, and sds 1 and 2: variance 19/4, third moment 6 + 27/4.
    law = resolve_law("mixture(-1:1:0.75, 3:2:0.25)")
    assert not law.symmetric
    assert float(law.moment(3)) == pytest.approx(12.75 / math.sqrt(4.75) ** 3)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"order": 3, "law": "t(5)"}, "no moment of degree 6.*stops at order 2"),
        ({"order": 2, "law": "t(4)"}, "no moment of degree 4"),
        ({"order": 1, "law": "t(5)", "link": "log"}, "mean is infinite"),
        ({"order": 1, "law": "t(5)", "link": derive.eta**7 + derive.eta}, "mean is infinite"),
        ({"order": 1, "law": "bridge"}, "numeric only"),
        ({"order": 1, "law": "discrete(1:1)"}, "no spread"),
    ],
)
def test_what_does_not_exist_is_refused(arguments, cause):
    with pytest.raises(numeric.InputError, match=cause):
        derive.expand("m", **arguments)


def test_given_moments_reproduce_a_named_law():
    given = derive.expand("g", 2, law=derive.Moments(0, 1.8)).coefficient(2)
    assert sympy.expand(given - derive.expand("g", 2, law="uniform").coefficient(2)) == 0


def test_moments_may_be_symbols_of_the_user():
    excess = sympy.Symbol("excess")
    series = derive.expand("g", 2, link="log", law=derive.Moments(kurtosis=3 + excess, symmetric=True))
    assert series.coefficient(2) == excess / 24
    with pytest.raises(numeric.InputError, match="without a value"):
        series.lambdify()


@pytest.mark.parametrize(
    "moments", [(0, 0), (2, 4), ("skew", 3), (derive.eta, 3), (0, 3, 0, 0.5), (math.nan, 3)]
)
def test_impossible_moments_are_refused(moments):
    with pytest.raises(numeric.InputError):
        derive.Moments(*moments)
