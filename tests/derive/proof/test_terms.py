"""The terms of a theorem mean what their docstrings say."""

from itertools import product

import pytest
import sympy
from sympy import CRootOf, Eq, S, Tuple

from derive.proof import At, E, ForAll, Remainder, Var, logit
from derive.proof.kernel.terms import compare, is_random, replace
from tests.derive.proof.common import b, derive, f, p, x, y, z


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
    assert is_random(x + b) and not is_random(x + E(b))
    assert Remainder(x**2, x, 2).args == (x**2, x, 2)


def test_replacing_decides_nothing_and_changes_no_number():
    root = CRootOf(x**5 + x - 3, 0)
    assert replace(x > root, {x: S(2)}).args == (2, root)
    assert replace(Tuple(x, y, 1), {x: y, y: x}) == (y, x, 1)
    assert compare(p, ">", 0).args == (p, 0)


def test_an_equivalence_keeps_its_meaning_when_every_part_is_replaced():
    formula = replace(sympy.Equivalent(x > 0, y > 0, p > 1), {x: x - 1, y: y - 1, p: p - 1})
    for values in product((1, 3), repeat=3):
        assert formula.xreplace(dict(zip((x, y, p), values, strict=True))) == (len(set(values)) == 1)
