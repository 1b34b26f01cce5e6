"""Reads a formula into plain form, with the conditions under which it is defined.

In plain form symbols are merely real, numbers are exact, derivatives are taken, and linearity
has left each E holding one product of random factors. Whatever is not listed here is refused.
"""

from decimal import Decimal
from functools import cache, lru_cache
from typing import Any

import sympy
from sympy import Basic, Expr, S, Symbol, exp, log
from sympy.logic.boolalg import Boolean

from derive.proof.kernel import terms
from derive.proof.kernel.expectation import by_linearity, differentiate, effects_in, is_normal, substitute
from derive.proof.kernel.terms import (
    BOUNDED,
    INVERSE,
    KINKED,
    E,
    Integrable,
    Linked,
    Random,
    Varies,
    compare,
    is_random,
    rebuild,
)
from derive.proof.theorem import Unproved

Reading = tuple[Any, tuple[Boolean, ...]]

SMOOTH = (sympy.Add, sympy.Mul, sympy.Pow, exp, log, Linked, E, *BOUNDED)
LOGIC = (sympy.Rel, sympy.And, sympy.Or, sympy.Not, sympy.Equivalent, sympy.Xor, Varies, Integrable)
REWRITTEN = {
    sympy.sinh: lambda x: (exp(x) - exp(-x)) / 2,
    sympy.cosh: lambda x: (exp(x) + exp(-x)) / 2,
    sympy.tanh: lambda x: 1 - 2 / (exp(2 * x) + 1),
    sympy.tan: lambda x: sympy.sin(x) / sympy.cos(x),
    sympy.erfc: lambda x: 1 - sympy.erf(x),
    sympy.re: lambda x: x,
    sympy.im: lambda x: S.Zero,
}
MOST_DIGITS = 12


def read_formula(formula: Any) -> Reading:
    if isinstance(formula, bool):
        raise Unproved(f"Python made a formula {formula}: write Eq(a, b) for == and Ne(a, b) for !=")
    if not isinstance(formula, Boolean) or isinstance(formula, Expr):
        raise Unproved(f"{formula!r} is not a SymPy equation or inequality")
    return read(formula)


@lru_cache(maxsize=1 << 15, typed=True)
def read(node: Basic, smooth_in: frozenset[Symbol] = frozenset()) -> Reading:
    """`smooth_in` holds the variables of the derivatives that stand over `node`."""
    if node.is_Rational or node in (S.Pi, S.Exp1, S.true, S.false) or isinstance(node, terms.Str | Random):
        return node, ()
    if isinstance(node, sympy.CRootOf) and node.is_real:
        return node, ()
    if node.func is log and len(node.args) == 2:
        top, bottom = (log(arg, evaluate=False) for arg in node.args)
        return read(sympy.Mul(top, 1 / bottom, evaluate=False), smooth_in)
    if node.is_Float:
        return _decimal(node), ()
    if isinstance(node, Symbol):
        if node.is_real is False or not node.is_commutative:
            raise Unproved(f"the symbol {node} is not real")
        return Symbol(node.name, real=True), ()
    for kind, reader in BINDERS.items():
        if isinstance(node, kind):
            return reader(node, smooth_in)

    if not isinstance(node, LOGIC) and node.func not in (*SMOOTH, *KINKED, *REWRITTEN):
        raise Unproved(f"the checker does not know {node if node.is_Atom else type(node).__name__}")
    args, needs = _read_all(node.args, smooth_in)
    moving = bool(smooth_in) and any(smooth_in & arg.free_symbols for arg in args)
    if node.func in REWRITTEN:
        plain, more = read(REWRITTEN[node.func](*args), smooth_in)
        return plain, needs + more
    if moving and node.func not in SMOOTH:
        raise Unproved(f"{node} may have no derivative")
    if node.func is E:
        plain, more = by_linearity(*args)
        return plain, needs + more
    if node.func is Varies and is_normal(*args):
        return sympy.Or(*(compare(args[0].diff(z), "!=", 0) for z in effects_in(*args))), needs
    plain = _link(*args) if node.func is Linked else rebuild(node, args)
    if plain is not node and plain.has(S.ImaginaryUnit, S.ComplexInfinity, S.NaN):
        raise Unproved(f"{node} is not a real number")
    return plain, (*needs, *_domain(node.func, args, moving))


def _read_all(nodes: Any, smooth_in: frozenset[Symbol]) -> Reading:
    readings = [read(node, smooth_in) for node in nodes]
    needs = dict.fromkeys(need for _, its_needs in readings for need in its_needs)
    return [plain for plain, _ in readings], tuple(needs)


def _domain(function: type, args: list[Expr], moving: bool) -> list[Boolean]:
    if function is log:
        return [compare(args[0], ">", 0)]
    if function is Linked and args[1] == INVERSE:
        return [compare(args[2], ">", 0), compare(args[2], "<", 1)]
    if function is not sympy.Pow:
        return []
    base, power = args
    if power.is_Integer:
        return [] if power >= 0 else [compare(base, "!=", 0)]
    if moving or power.is_Rational:
        return [compare(base, ">" if moving or power < 0 else ">=", 0)]
    return [compare(base, ">", 0) | (compare(base, ">=", 0) & compare(power, ">", 0))]


def _decimal(number: sympy.Float) -> Expr:
    """Take a float as the decimal that was typed, unless it looks like a rounded result."""
    typed = Decimal(repr(float(number))).normalize()
    if len(typed.as_tuple().digits) > MOST_DIGITS or sympy.Rational(float(number)) != sympy.Rational(number):
        raise Unproved(f"the float {number} may have been rounded: write it with Rational")
    return sympy.Rational(*typed.as_integer_ratio())


def _link(name: terms.Str, order: Expr, x: Expr) -> Expr:
    if isinstance(x, Linked) and x.args[0] == name and {order, x.args[1]} == {0, INVERSE}:
        return x.args[2]
    if name.name == "expit" and order > 0:
        return _expit_derivative(order).as_expr(terms.expit(x))
    return Linked(name, order, x)


@cache
def _expit_derivative(order: int) -> sympy.Poly:
    """expit' = q (1 - q), so each derivative is a polynomial in q = expit."""
    q = sympy.Poly(Symbol("q"))
    return q if order == 0 else _expit_derivative(order - 1).diff() * q * (1 - q)


def _variable(symbol: Any) -> Symbol:
    if not isinstance(symbol, Symbol) or isinstance(symbol, Random):
        raise Unproved(f"{symbol} must be a symbol that is not random")
    return read(symbol)[0]


def _derivative(node: sympy.Derivative, smooth_in: frozenset[Symbol]) -> Reading:
    variables = [_variable(x) for x in node.variables]
    plain, needs = read(node.expr, smooth_in.union(variables))
    if node.has(E) and any(is_random(need) and need.has(*variables) for need in needs):
        raise Unproved(f"{node.expr} is not known to be defined near the point")
    for x in variables:
        plain, more = read(differentiate(plain, x))
        needs += more
    return plain, needs


def _at(node: terms.At, smooth_in: frozenset[Symbol]) -> Reading:
    x = _variable(node.args[1])
    value, value_needs = read(node.args[2], smooth_in)
    plain, needs = read(node.args[0], smooth_in | {x} if smooth_in else smooth_in)
    (plain, *needs), inner_needs = _read_all(
        [substitute(part, {x: value}) for part in (plain, *needs)], frozenset()
    )
    return plain, (*value_needs, *needs, *inner_needs)


def _remainder(node: terms.Remainder, smooth_in: frozenset[Symbol]) -> Reading:
    # Lemma: by Taylor's remainder, a smooth h is O(x**n) just when n derivatives vanish at 0.
    h, x, power = node.args
    if power < 1 or is_random(h):
        raise Unproved("Remainder needs a power of 1 or more, and an expression that is not random")
    derivatives = [sympy.Derivative(h, (x, k)) if k else h for k in range(power + 1)]
    values, needs = _read_all([terms.At(each, x, 0) for each in derivatives], smooth_in)
    return sympy.And(*(compare(value, "==", 0) for value in values[:power])), needs


def _guarded(guard: Boolean, node: Basic) -> Reading:
    """Read `node`, which need only be defined where `guard` holds. An E takes in every outcome."""
    plain, needs = read(node)
    if node.has(E, Varies, Integrable) and is_random(guard):
        return plain, needs
    return plain, tuple(sympy.Implies(guard, need) for need in needs)


def _implication(node: sympy.Implies, smooth_in: frozenset[Symbol]) -> Reading:
    guard, needs = read(node.args[0])
    consequence, more = _guarded(guard, node.args[1])
    return sympy.Implies(guard, consequence), needs + more


def _piecewise(node: sympy.Piecewise, smooth_in: frozenset[Symbol]) -> Reading:
    if smooth_in or node.args[-1].cond != S.true:
        raise Unproved("a Piecewise must end with the condition True, and cannot be differentiated")
    guards, needs = _read_all([piece.cond for piece in node.args], smooth_in)
    values = []
    for i, piece in enumerate(node.args):
        value, more = _guarded(guards[i] & sympy.Not(sympy.Or(*guards[:i])), piece.expr)
        values.append(value)
        needs += more
    return sympy.Piecewise(*zip(values, guards, strict=True)), needs


BINDERS = {
    terms.Defined: lambda node, smooth_in: (S.true, read(*node.args)[1]),
    sympy.Derivative: _derivative,
    terms.At: _at,
    terms.Remainder: _remainder,
    sympy.Implies: _implication,
    sympy.Piecewise: _piecewise,
}
