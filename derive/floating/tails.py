"""Rewrites a function of eta so that floating point neither overflows nor cancels in its tails."""

from collections import defaultdict
from functools import lru_cache

import sympy
from sympy.codegen.cfunctions import expm1, log1p
from sympy.functions.elementary.hyperbolic import HyperbolicFunction

from derive.symbols import eta
from numeric.arrays import FloatArray

_SIZE = sympy.Dummy("size", positive=True)
_FAR = 50
LARGEST_POWER = 64


class Atoms:
    """Rewrites expressions as rational functions, with a new symbol for each part that is not one."""

    def __init__(self, source: sympy.Expr = sympy.S.One) -> None:
        self.symbols: dict[sympy.Expr, sympy.Symbol] = {}
        # exp(eta/2) and exp(-eta) must become powers of one variable, so find the common step first.
        multiples = defaultdict(list)
        for power in source.atoms(sympy.exp):
            for part, multiple in power.exp.expand().as_coefficients_dict().items():
                multiples[part].append(abs(multiple))
        steps = {part: sympy.gcd_list(found) for part, found in multiples.items()}
        self._steps = {
            part: step for part, step in steps.items() if max(multiples[part]) <= LARGEST_POWER * step
        }

    def rational(self, node: sympy.Expr) -> sympy.Expr:
        if node.is_Rational:
            return node
        constant, scaled = node.as_coeff_Add()
        scale, function = scaled.as_coeff_Mul()
        if constant and isinstance(function, sympy.erf | sympy.erfc):
            return scale * self._symbol(constant / scale + function)  # kept whole, as it cancels in a tail
        if node.is_Add or node.is_Mul:
            return node.func(*map(self.rational, node.args))
        if isinstance(node, sympy.exp) and node.has(eta):
            parts = node.exp.expand().as_coefficients_dict()
            return sympy.Mul(*(self._exponential(part, multiple) for part, multiple in parts.items()))
        if node.is_Pow:
            whole = sympy.floor(node.exp.as_coeff_Add()[0])
            root = 1 if whole == node.exp else self._symbol(node.base ** (node.exp - whole))
            return root * self.rational(node.base) ** whole if whole else root
        return self._symbol(node)

    def _exponential(self, part: sympy.Expr, multiple: sympy.Rational) -> sympy.Expr:
        step = sympy.gcd(self._steps.get(part, 0), multiple)
        step *= -1 if sympy.exp(-step * part) in self.symbols else 1
        return self._symbol(sympy.exp(step * part)) ** (multiple / step)

    def _symbol(self, atom: sympy.Expr) -> sympy.Symbol:
        return self.symbols.setdefault(atom, atom if atom.is_Symbol else sympy.Dummy())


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
    atoms = Atoms(function)
    rational = atoms.rational(function)
    if not all(atom.is_number or _growth(atom) for atom in atoms.symbols):
        return function
    return sympy.factor(rational).xreplace({symbol: atom for atom, symbol in atoms.symbols.items()})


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
