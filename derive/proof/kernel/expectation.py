"""The rules of E: linearity, when it exists, and what may be substituted or differentiated under it."""

from functools import lru_cache

import sympy
from sympy import Basic, Expr, Symbol, exp
from sympy.logic.boolalg import Boolean

from derive.proof.kernel.terms import (
    BOUNDED,
    INVERSE,
    KINKED,
    E,
    Integrable,
    Linked,
    Normal,
    Random,
    Varies,
    is_random,
    replace,
)
from derive.proof.theorem import Unproved


def by_linearity(integrand: Expr) -> tuple[Expr, tuple[Boolean, ...]]:
    """E is linear, E 1 = 1, and independent standard normals have the moments 0, 1, 0, 3, 0, 15, ..."""
    total, needs = [], []
    for term in sympy.Add.make_args(sympy.expand(integrand)):
        random, fixed = sympy.sift(sympy.Mul.make_args(term), is_random, binary=True)
        product, powers = sympy.Mul(*random), [factor.as_base_exp() for factor in random]
        if all(isinstance(base, Normal) and k.is_Integer and k > 0 for base, k in powers):
            fixed += [0 if k % 2 else sympy.factorial2(k - 1) for _, k in powers]
        else:
            fixed.append(E(product))
            needs += [] if has_all_moments(product) else [Integrable(product)]
        total.append(sympy.Mul(*fixed))
    return sympy.Add(*total), tuple(needs)


def has_all_moments(node: Expr) -> bool:
    """Say whether every moment is finite by form alone, and so locally bounded in the parameters."""
    if not is_random(node) or isinstance(node, (Normal, *BOUNDED)):
        return True
    if isinstance(node, Linked):
        return node.args[1] != INVERSE
    if isinstance(node, exp):
        return is_normal(node.exp)
    natural_power = node.is_Pow and node.exp.is_Integer and node.exp > 0
    closed = natural_power or isinstance(node, (sympy.Add, sympy.Mul, *KINKED))
    return closed and all(map(has_all_moments, node.args))


def effects_in(node: Expr) -> list[Random]:
    return [symbol for symbol in node.free_symbols if isinstance(symbol, Random)]


def is_normal(node: Expr) -> bool:
    """Say whether `node` is a constant plus constant multiples of standard normals."""
    effects = effects_in(node)
    linear = node.is_polynomial(*effects) and not any(is_random(node.diff(z)) for z in effects)
    return not effects or (linear and all(isinstance(z, Normal) for z in effects))


def substitute(plain: Basic, values: dict[Basic, Basic]) -> Basic:
    """Replace symbols, refusing what would change the meaning of an E."""
    for symbol, value in values.items():
        if isinstance(symbol, Normal):
            raise Unproved(f"{symbol} is standard normal, and cannot be replaced")
        under_expectation = any(part.has(symbol) for part in plain.atoms(E, Varies, Integrable))
        if under_expectation and is_random(value) and not isinstance(symbol, Random):
            raise Unproved(f"{symbol} is a constant under E, and cannot become the random {value}")
    return replace(plain, values)


@lru_cache(maxsize=1 << 10)
def differentiate(plain: Expr, x: Symbol) -> Expr:
    derivative = plain.diff(x)
    inside = {each: each.expr.args[0] for each in derivative.atoms(sympy.Derivative)}
    # Lemma: differentiation under the expectation, which needs a dominated derivative.
    for integrand in inside.values():
        if not (has_all_moments(integrand) and has_all_moments(integrand.diff(x))):
            raise Unproved(f"the derivative of {integrand} is not known to be dominated")
    return derivative.xreplace({each: E(differentiate(inside[each], x)) for each in inside})
