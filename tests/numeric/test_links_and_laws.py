from fractions import Fraction

import numpy as np
import pytest
from scipy.integrate import quad

from numeric import Discrete, InputError, NormalMixture, StudentT
from numeric.model.laws import resolve_law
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
