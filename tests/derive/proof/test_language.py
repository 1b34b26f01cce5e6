"""The terms of a theorem mean what their docstrings say."""

import pytest
import sympy
from sympy import Eq

from derive.proof import At, E, ForAll, Remainder, Var, logit
from tests.derive.proof.common import b, derive, f, x, y, z


def test_the_variance_is_about_the_mean():
    derive(Eq(Var(x + 3 * z), 9))


def test_a_link_is_differentiated_by_the_chain_rule():
    assert f(3 * x, 2).diff(x) == 3 * f(3 * x, 3)
    assert f.inverse(3 * x).diff(x) == 3 / f(f.inverse(3 * x), 1)
    with pytest.raises(ValueError, match="0 or more"):
        f(x, -1)


def test_a_link_is_printed_with_its_order():
    terms = f(x), f(x, 3), f(x, 4), f.inverse(x), logit(x)
    assert " ".join(map(str, terms)) == "f(x) f'''(x) f^(4)(x) f⁻¹(x) logit(x)"


def test_text_is_not_evaluated():
    for make in (f, f.inverse, E, lambda text: At(x, x, text)):
        with pytest.raises(sympy.SympifyError):
            make("1 + 1")


def test_a_bound_variable_is_not_free():
    assert E(x * b).free_symbols == At(x * y, y, 0).free_symbols == ForAll(y, x > y).free_symbols == {x}
    assert At(x, x, x).free_symbols == {x}
    assert Remainder(x**2, x, 2).args == (x**2, x, 2)
