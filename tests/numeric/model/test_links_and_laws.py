from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import expit

from numeric import Discrete, InputError, NormalMixture, StudentT, expect, float64, marginal_mean, reference
from numeric.model.laws import Density, resolve_law
from numeric.model.laws.law import Decay
from numeric.model.links import LINKS, resolve_link


@pytest.mark.parametrize("name", LINKS)
def test_a_links_functions_fit_together(name):
    link, eta = resolve_link(name.upper()), np.array([-3, -0.2, 1.5])
    assert link.forward(link.inverse(eta)) == pytest.approx(eta)
    assert link.derivative(eta) == pytest.approx((link.inverse(eta + 1e-5) - link.inverse(eta - 1e-5)) / 2e-5)
    assert tuple(link.inverse(np.array([-800.0, 800.0]))) == link.bounds


@pytest.mark.parametrize("text", ["normal", "logistic", "laplace", "t(5)", "log-gamma(0.5)", "bridge"])
def test_densities_are_standardised(text):
    def moment(power):
        density = resolve_law(text).log_density
        with np.errstate(over="ignore"):
            return quad(
                lambda z: z**power * np.exp(density(np.array([z]), np.array([2.0]))[0]), -np.inf, np.inf
            )[0]

    assert [moment(0), moment(1), moment(2)] == pytest.approx([1, 0, 1], abs=1e-7)


@pytest.mark.parametrize(
    ("text", "law"),
    [
        (" T( 5 ) ", StudentT(5)),
        ("discrete(-1:0.9, 9:1/10)", Discrete([-1, 9], [0.9, 0.1])),
        ("mixture(-1:0.5:0.5, 1:0:0.5)", NormalMixture(np.array([-1, 1]), [0.5, 0], [0.5, 0.5])),
    ],
)
def test_texts_and_objects_name_the_same_law(text, law):
    assert resolve_law(text) == law == resolve_law(law.label)


def test_standardising():
    law = Discrete([0, 1, 2], [1 / 3] * 3)
    assert (law.mean, law.variance, law.symmetric) == (1, Fraction(2, 3), False)
    assert (law.standardised().own_sd, law.standardised().symmetric) == (None, True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("cauchy", "Unknown law"),
        ("t", "Write it as"),
        ("t(2)", "above 2"),
        ("t(print(1))", "real number"),
        ("log-gamma(0)", "shape"),
        ("discrete(1:0.5, 2:0.4)", "add up to 1"),
        ("discrete(1:1.5, 2:-0.5)", "0 or more"),
        ("mixture(1:0.5)", "mean:sd:probability"),
    ],
)
def test_bad_laws(text, cause):
    with pytest.raises(InputError, match=cause):
        resolve_law(text)


class Triangular(Density):
    """Its mode is at `peak`, between `low` and `high`, and its mean is 0."""

    name, bounded = "triangular", True

    def __init__(self, low, peak, high):
        self.corners, self.symmetric = (low, peak, high), not peak

    def height(self, z):
        low, peak, high = self.corners
        return np.minimum((z - low) / (peak - low), (high - z) / (high - peak)) * 2 / (high - low)

    def log_density(self, z, sd):
        return np.log(self.height(z))

    def mp_density(self, mp, sd):
        low, peak, high = map(mp.convert, self.corners)
        return lambda z: (z - low) / (peak - low) if z < peak else (high - z) / (high - peak)

    def reach(self, depth, sd, side):
        return np.full(depth.shape, abs(self.corners[1 + side]))

    def decay(self, sd, side):
        return Decay(np.inf)


@pytest.mark.parametrize("corners", [(-(6**0.5), 0, 6**0.5), np.array([-1, -0.5, 1.5]) * (18 / 5.25) ** 0.5])
@pytest.mark.parametrize("eta", [1, -9])
def test_a_bounded_law_of_another_support(corners, eta):
    law = Triangular(*corners)
    true = quad(
        lambda z: expit(eta + 2 * z) * law.height(z),
        *corners[::2],
        points=corners[1:2],
        epsabs=0,
        epsrel=1e-13,
    )[0]
    with float64.unaided():
        assert marginal_mean(eta, sd=2, law=law) == pytest.approx(true, rel=1e-12, abs=0)
    assert expect(expit, eta, sd=2, law=law) == pytest.approx(true, rel=1e-12, abs=0)
    assert float(reference.marginal_mean(eta, sd=2, law=law, digits=13)) == pytest.approx(
        true, rel=1e-12, abs=0
    )


def test_a_link_with_tails_and_no_precise_complement():
    true = quad(lambda z: -np.expm1(-np.exp(1 + z)) * np.exp(-z * z / 2), -12, 12)[0] / np.sqrt(2 * np.pi)
    link = replace(LINKS["cloglog"], mp_complement=None)
    assert float(reference.marginal_mean(1, sd=1, link=link, digits=12)) == pytest.approx(true, rel=1e-10)


def test_tails_that_belong_to_another_link_are_refused():
    with pytest.raises(InputError, match="tails"):
        marginal_mean(1, sd=1, link=replace(LINKS["cloglog"], tails=LINKS["logit"].tails))
