import pytest
import sympy

import derive
from derive.latex import latex
from numeric.latex import latex_text

MARKUP = r"\input{x}"
AS_TEXT = r"\text{\textbackslash{}input\{x\}}"


def test_special_characters_stay_text():
    assert latex_text("[a_b] & 5%\n\n$é 年") == r"{[}a\_b{]} \& 5\% \$é {[}U+5E74{]}"


@pytest.mark.parametrize("kind", [sympy.Symbol, sympy.Dummy, lambda name: sympy.Function(name)(1) ** 2])
def test_a_name_stays_text(kind):
    assert latex(kind(MARKUP)).startswith(AS_TEXT)


@pytest.mark.parametrize("name", ["beta_1", "beta1", "β_1", r"\beta_1", r"\beta_{1}"])
def test_a_greek_name_is_set_as_mathematics(name):
    assert latex(sympy.Symbol(name)) == r"\beta_{1}"


def test_a_name_stays_text_in_every_series():
    a, b, eta = sympy.Symbol(MARKUP, positive=True), sympy.Symbol("b"), derive.eta
    written = [
        derive.expand("m", 1, link=1 / (1 + sympy.exp(-a * eta))).latex(),
        derive.expand_random_slope(1, beta=(0, a)).latex(),
        derive.expand_mean(sympy.exp(a * b), [b], [[1]], 1)._repr_latex_(),
    ]
    assert all(AS_TEXT in text and MARKUP not in text for text in written)
