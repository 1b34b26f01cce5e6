"""Rewrites a function of eta so that floating point neither overflows nor cancels in its tails."""

from collections import defaultdict
from functools import lru_cache
from itertools import starmap

import sympy
from sympy.codegen.cfunctions import expm1, log1p
from sympy.functions.elementary.hyperbolic import HyperbolicFunction

from derive.symbols import eta
from numeric.arrays import FloatArray

_SIZE = sympy.Dummy("size", positive=True)
_FAR = 50
LARGEST_POWER = 64


def exponential_steps(function: sympy.Expr) -> dict[sympy.Expr, sympy.Rational]:
    """For each part of an exponent, return the largest step that divides all its multiples."""
    multiples = defaultdict(list)
    for power in function.atoms(sympy.exp):
        for part, multiple in power.exp.expand().as_coefficients_dict().items():
            multiples[part].append(multiple)
    return {part: abs(sympy.gcd_list(found)) * sympy.sign(max(found)) for part, found in multiples.items()}


def in_exponentials(expression: sympy.Expr) -> sympy.Expr:
    """Write tanh(eta), 2**eta and their like with exp."""
    return expression.replace(
        lambda node: isinstance(node, HyperbolicFunction) or (node.is_Pow and node.exp.has(eta)),
        lambda node: node.rewrite(sympy.exp),
    )


class normal_cdf(sympy.Function):
    """Phi(x). SymPy would rewrite erfc(-x) as 2 - erfc(x), and lose the lower tail."""

    @staticmethod
    def on_arrays(x: FloatArray) -> FloatArray:
        from scipy.special import ndtr

        return ndtr(x)


@lru_cache(maxsize=256)
def tail_safe(function: sympy.Expr) -> sympy.Expr:
    """Return an equal function, in one form for each sign of eta where they differ.

    >>> tail_safe(1 / (1 + sympy.exp(-eta)))
    Piecewise((1/(1 + exp(-eta)), eta > 0), (exp(eta)/(exp(eta) + 1), True))
    >>> tail_safe(1 - sympy.exp(-sympy.exp(eta)))
    -expm1(-exp(eta))
    """
    upper, lower = (
        _one_side(in_exponentials(function).subs(eta, sign * _SIZE)).xreplace({_SIZE: sign * eta})
        for sign in (1, -1)
    )
    return sympy.Piecewise((upper, eta > 0), (lower, True))


def _one_side(function: sympy.Expr) -> sympy.Expr:
    function = _over_one_denominator(function)
    for applies, rewrite in (
        (sympy.Add, _without_growth),
        (sympy.log, lambda node: sympy.expand_log(node, deep=False)),
        ((sympy.atan, sympy.erf, sympy.erfc), _from_its_limit),
        (sympy.Add, _with_expm1),
        (sympy.log, _with_log1p),
        (sympy.Mul, _with_one_exponential),
    ):
        function = function.replace(lambda node, kind=applies: isinstance(node, kind), rewrite)
    return sympy.nan if function.has(sympy.I) else function


def _growth(term: sympy.Expr) -> sympy.Expr:
    """Return k, for a term with the factor exp(k * size), or else 0."""
    rates = (factor.exp / _SIZE for factor in sympy.Mul.make_args(term) if isinstance(factor, sympy.exp))
    return sympy.Add(*(rate for rate in rates if rate.is_number))


def _over_one_denominator(function: sympy.Expr) -> sympy.Expr:
    """Factor a rational function of exponentials, so that 1 + tanh loses its difference."""
    steps = exponential_steps(function)
    names: dict[sympy.Expr, sympy.Dummy] = defaultdict(sympy.Dummy)

    def in_names(part: sympy.Expr, multiple: sympy.Rational) -> sympy.Expr:
        if not (part / _SIZE).is_number:
            return sympy.exp(multiple * part)
        step = abs(steps[part] if abs(multiple / steps[part]) <= LARGEST_POWER else multiple)
        return names[sympy.exp(step * part)] ** (multiple / step)

    rational = function.replace(
        sympy.exp, lambda x: sympy.Mul(*starmap(in_names, x.expand().as_coefficients_dict().items()))
    )
    if not names or rational.has(_SIZE) or not rational.is_rational_function(*names.values()):
        return function
    return sympy.factor(rational).xreplace({name: power for power, name in names.items()})


def _without_growth(total: sympy.Add) -> sympy.Expr:
    fastest = sympy.exp(max(0, *map(_growth, total.args)) * _SIZE)
    return fastest * sympy.Add(*(term / fastest for term in total.args))


def _from_its_limit(node: sympy.Function) -> sympy.Expr:
    """Write a function as its limit less a small part, so that SymPy cancels the limit exactly."""
    (argument,) = node.args
    far = argument.subs(_SIZE, _FAR)
    sign = -1 if far.is_negative else 1
    if isinstance(node, sympy.atan):
        return (
            sign * (sympy.pi / 2 - sympy.atan2(1, sign * argument, evaluate=False))
            if far.is_number and abs(far) > 1
            else node
        )
    erf = sign * (1 - 2 * normal_cdf(-sign * sympy.sqrt(2) * argument))
    return erf if isinstance(node, sympy.erf) else 1 - erf


def _with_expm1(total: sympy.Add) -> sympy.Expr:
    total = sympy.Add(*(_spread_constant(term) for term in total.args))
    constant, rest = total.as_independent(_SIZE, as_Add=True)
    power = -rest / constant if constant else rest
    if constant and isinstance(power, sympy.exp):
        return -constant * expm1(power.exp)
    if constant and power.is_Pow and power.base.as_coeff_Add()[0] == 1:
        return -constant * expm1(power.exp * log1p(power.base - 1))
    return total


def _spread_constant(term: sympy.Expr) -> sympy.Expr:
    constant, rest = term.as_independent(_SIZE, as_Add=False)
    return sympy.Add(*(constant * part for part in sympy.Add.make_args(rest)))


def _with_log1p(node: sympy.log) -> sympy.Expr:
    constant, rest = node.args[0].as_coeff_Add()
    return log1p(rest) if constant == 1 else node


def _with_one_exponential(product: sympy.Mul) -> sympy.Expr:
    exponents = [factor.exp for factor in product.args if isinstance(factor, sympy.exp)]
    others = [factor for factor in product.args if not isinstance(factor, sympy.exp)]
    return sympy.Mul(sympy.exp(sympy.Add(*exponents)), *others)
