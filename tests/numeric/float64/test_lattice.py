"""The compiled rule that takes its link as a parameter, against the reference and closed forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import numeric
from numeric import reference
from numeric.float64 import evaluate
from numeric.float64.lattice import on_lattice
from numeric.model.links import CLOGLOG, LOGIT, PROBIT
from numeric.quantities import named
from numeric.reference.functions import values

NAMES = ["m", "complement", "g", "slope", "attenuation", "variance", "icc"]


@pytest.mark.parametrize(("eta", "sd"), [(-40, 1), (-3, 0.2), (0, 2.5), (1.5, 0.3), (7, 0.15), (90, 25)])
def test_cloglog_against_the_reference(eta, sd):
    true = values(NAMES, eta, sd, None, "cloglog", "normal", 15)
    found = [
        on_lattice(CLOGLOG, named(name))(np.array([eta], float), np.array([sd], float))[0] for name in NAMES
    ]
    assert_allclose(found, np.array(true, float), 5e-13)


@pytest.mark.parametrize("link", [LOGIT, PROBIT], ids=lambda link: link.name)
@pytest.mark.parametrize("name", [*NAMES, "dg_dv"])
def test_other_links_against_their_own_methods(name, link):
    rng = np.random.default_rng(3)
    eta, sd = rng.uniform(0.5, 6, 100) * rng.choice([-1, 1], 100), rng.uniform(0.5, 4.5, 100)
    with np.errstate(all="ignore"):
        found = on_lattice(link, named(name))(eta, sd)
    assert np.isfinite(found).mean() > 0.9
    true = evaluate(name, eta, sd=sd, link=link)
    assert_allclose(np.where(np.isnan(found), true, found), true, 1e-12)


def test_what_is_out_of_reach_is_declined_and_found_otherwise():
    eta = np.array([-101, -99.99, 1, 1, 1, 9, np.inf, -np.inf, np.nan, 1])
    sd = np.array([1, 1, 0, 1e-3, 31, 0.05, 1, 1, 1, np.nan])
    assert np.isnan(on_lattice(CLOGLOG, named("g"))(eta, sd)).all()
    true = [
        reference.marginal_predictor(x, sd=s, link="cloglog", digits=15)
        for x, s in zip(eta[:6], sd[:6], strict=True)
    ]
    found = numeric.marginal_predictor([*eta, 0], sd=[*sd, 1], link="cloglog")[:-1]
    assert_allclose(found, [*map(float, true), np.inf, -np.inf, np.nan, np.nan], 1e-12)


def test_the_inverse_on_the_lattice():
    eta, sd = np.array(
        [(-60, 4), (-3, 0.2), (0.4, 2.5), (1.5, 0.3), (7, 0.15), (40, 20), (-2, 0.01)]
    ).T.copy()
    g = [
        float(values(["g"], *point, None, "cloglog", "normal", 16)[0]) for point in zip(eta, sd, strict=True)
    ]
    assert_allclose(on_lattice(CLOGLOG, named("inverse"))(np.array(g), sd), eta, 5e-14)


def test_inverses_out_of_reach_are_found_otherwise():
    eta, sd = np.array([-200, 1, 1, 30, 1e-6, 2, np.inf]), np.array([1, 1e-3, 40, 0.1, 0.01, 0, 1])
    g = numeric.marginal_predictor(np.repeat(eta, 200), sd=np.repeat(sd, 200), link="cloglog")[::200].copy()
    with np.errstate(all="ignore"):
        assert np.isnan(on_lattice(CLOGLOG, named("inverse"))(g, sd)).all()
    found = numeric.conditional_predictor([*g, 1], sd=[*sd, 1], link="cloglog")[:-1]
    assert_allclose(found, eta, 1e-12)


@pytest.mark.parametrize("width", [1, 0.02, 1e-9])
def test_one_contrast(width):
    true = reference.marginal_contrast(-0.5, width - 0.5, sd=1.5, link="cloglog", digits=15)
    assert_allclose(numeric.marginal_contrast(-0.5, width - 0.5, sd=1.5, link="cloglog"), float(true), 1e-13)
