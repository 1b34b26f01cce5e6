import pytest
import sympy

import derive
from derive import eta, p, sigma, v
from derive.series.printing.equation import sigma_coefficients

CAUCHIT = sympy.atan(eta) / sympy.pi + 0.5
NAMES = {
    "eta": eta,
    "v": v,
    "sigma": sigma,
    "p": p,
    "Phi": lambda x: sympy.erfc(-x / sympy.sqrt(2)) / 2,
    "phi": lambda x: sympy.exp(-(x**2) / 2) / sympy.sqrt(2 * sympy.pi),
}


def read(text):
    body, _, legend = text.partition("where ")
    expression = sympy.sympify(body.split(" = ")[1].rsplit("+ O(", 1)[0].replace("\n", " "), NAMES)
    meanings = sympy.sympify("[(" + legend.replace(" = ", ", ").replace(", kappa", "), (kappa") + ")]", NAMES)
    return expression.subs(meanings if legend else [])


@pytest.mark.parametrize("law", ["normal", "log-gamma(2)", "discrete(-1:0.75, 3:0.25)"])
@pytest.mark.parametrize("link", ["logit", "probit", "cloglog", "log", CAUCHIT])
def test_text_reads_back_as_the_series(link, law):
    point = {eta: sympy.Float(0.7), v: sympy.Float(0.36), sigma: sympy.Float(0.6)}
    for quantity in ("m", "g"):
        series = derive.expand(quantity, 3, link=link, law=law)
        assert float(read(series.text()).xreplace(point)) == pytest.approx(
            series.lambdify()(0.7, sd=0.6), rel=1e-12
        )


def test_high_orders_keep_their_simple_factors():
    series = derive.expand("g", 20)
    written = sigma_coefficients(series.terms)[40]
    assert written.lstrip("-").startswith("p*(1 - p)*(1 - 2*p)*(")
    assert sympy.expand(sympy.sympify(written, NAMES) - series.coefficient(20)) == 0


def test_a_function_below_a_line_reads_back_rightly():
    series = derive.expand("m / m(eta + 1)", 1)
    difference = sympy.sympify(sigma_coefficients(series.terms)[2], NAMES) - series.coefficient(1)
    assert abs(difference.subs({eta: 0.3, p: 0.6})) < 1e-14


def test_latex():
    assert derive.expand("g", 2).latex().splitlines()[1:4] == [
        r"g &= \eta \\",
        r"&\quad + \frac{1}{2} \left(1 - 2 p\right) v \\",
        r"&\quad - p \left(1 - p\right) \left(1 - 2 p\right) v^{2} \\",
    ]


def test_a_notebook_shows_mathematics_of_bounded_length():
    assert derive.expand("g", 2)._repr_latex_() == f"$${derive.expand('g', 2).latex()}$$"
    long = derive.expand("g", 30)._repr_latex_()
    assert r"\cdots" in long and "v^{20}" in long and "v^{21}" not in long


@pytest.mark.parametrize(
    ("order", "law", "remainder"),
    [(1, "t(5)", "O(v^2)"), (2, "t(5)", "o(v^2)"), (2, "t(6)", "o(v^2)"), (1, "symbolic", "O(sigma^3)")],
)
def test_the_remainder_claims_only_what_the_moments_allow(order, law, remainder):
    assert f"+ {remainder}\n" in derive.expand("g", order, law=law).text()
