"""Formulas as SymPy trees that SymPy never evaluates, and the one walk that gives them a value.

Left to itself SymPy would work out 9**9**9 or factor the number under a root, so every node is built
unevaluated and every function is a bare name.
"""

from collections.abc import Callable
from functools import reduce
from operator import add, mul
from typing import TYPE_CHECKING, Any, Self

import sympy
from sympy import Expr, S

from derive.symbols import eta, p, sigma, v

if TYPE_CHECKING:
    from derive.formula.model import Model


def call(name: str, *arguments: Expr | int) -> Expr:
    return sympy.Function(name)(*arguments)


def plus(*terms: Expr) -> Expr:
    return sympy.Add(*terms, evaluate=False)


def times(*factors: Expr) -> Expr:
    return sympy.Mul(*factors, evaluate=False)


def raised(base: Expr, exponent: Expr | int) -> Expr:
    return sympy.Pow(base, exponent, evaluate=False)


def negated(expr: Expr) -> Expr:
    return times(S.NegativeOne, expr)


def rebuilt(expr: Expr, arguments: list[Expr]) -> Expr:
    return expr.func(*arguments, evaluate=False)


def nodes(expr: Expr) -> list[Expr]:
    """Return the distinct subtrees, the shallowest first."""
    found, seen = [expr], {expr}
    for node in found:
        for child in node.args:
            if child not in seen:
                seen.add(child)
                found.append(child)
    return found


def uses(expr: Expr, functions: set[str]) -> bool:
    return any(node.func.__name__ in functions for node in nodes(expr))


def by_squaring(x: Any, exponent: int) -> Any:
    """Return x**exponent, for a positive exponent, by multiplication alone."""
    if exponent == 1:
        return x
    half = by_squaring(x, exponent // 2)
    return half * half * x if exponent % 2 else half * half


class Unsupported(Exception):
    """An algebra cannot represent a value, or only at too great a cost."""


HALF = sympy.Rational(1, 2)
# Every function that is not an algebra's own, in terms of those that are.
DEFINITIONS: dict[str, Callable[..., Any]] = {
    "sqrt": lambda a, x: a.root(x, HALF),
    "expm1": lambda a, x: a.exp(x) - 1,
    "log1p": lambda a, x: a.log(1 + x),
    "softplus": lambda a, x: a.log(1 + a.exp(x)),
    "expit": lambda a, x: 1 / (1 + a.exp(-x)),
    "logit": lambda a, x: a.log(x / (1 - x)),
    "dlogis": lambda a, x: 1 / (2 + a.exp(x) + a.exp(-x)),
    "invcloglog": lambda a, x: 1 - a.exp(-a.exp(x)),
    "cloglog": lambda a, x: a.log(-a.log(1 - x)),
    "phi": lambda a, x: a.exp(-x * x / 2) / a.root(2 * a(S.Pi), HALF),
    "erf": lambda a, x: 1 - a.apply("erfc", x),
    "erfc": lambda a, x: 2 * a.Phi(-x * a.root(a(S(2)), HALF)),
    "erfinv": lambda a, x: a.probit((1 + x) / 2) / a.root(a(S(2)), HALF),
    "sinh": lambda a, x: (a.exp(x) - a.exp(-x)) / 2,
    "cosh": lambda a, x: (a.exp(x) + a.exp(-x)) / 2,
    "tanh": lambda a, x: 1 - 2 / (1 + a.exp(2 * x)),
    "coth": lambda a, x: 1 / a.apply("tanh", x),
    "sech": lambda a, x: 1 / a.apply("cosh", x),
    "csch": lambda a, x: 1 / a.apply("sinh", x),
    "asinh": lambda a, x: a.log(x + a.root(1 + x * x, HALF)),
    "atanh": lambda a, x: a.log((1 + x) / (1 - x)) / 2,
    "cos": lambda a, x: 1 - 2 * by_squaring(a.sin(x / 2), 2),
    "tan": lambda a, x: a.sin(x) / a.apply("cos", x),
    "sign": lambda a, x: x / a.abs(x),
    "max": lambda a, x, y: (x + y + a.abs(x - y)) / 2,
    "min": lambda a, x, y: (x + y - a.abs(x - y)) / 2,
    "link": lambda a, x: a.at(x)(a.model.forward),
    "dm": lambda a, x: a.marginal("slope", x) * a.at(a.marginal("g", x))(a.model.derivative(1)),
    "m": lambda a, x: a.marginal("m", x),
    "g": lambda a, x: a.marginal("g", x),
    "slope": lambda a, x: a.marginal("slope", x),
}
# SymPy's own names, met in links and in the coefficients of series.
SYMPY_NAMES = {"Abs": "abs", "Max": "max", "Min": "min"}


class Budget:
    """A count of work that ends a computation, so that a verdict never depends on the clock."""

    def __init__(self, units: float) -> None:
        self.left = units

    def spend(self, units: float) -> None:
        self.left -= units
        if self.left < 0:
            raise Unsupported("too much work")


class Algebra:
    """Gives trees a value at one eta and sigma. Values support + - * / and whole powers.

    A subclass supplies `number`, `pi`, `root`, `marginal` and the functions exp, log, abs, Phi, probit,
    sin, atan, gamma, zeta and polygamma.
    """

    def __init__(self, model: "Model", eta_value: Any, sigma_value: Any) -> None:
        self.model = model
        self.known: dict[Expr, Any] = {eta: eta_value, sigma: sigma_value}

    def at(self, eta_value: Any) -> Self:
        """Return the same algebra at another eta."""
        moved = object.__new__(type(self))
        vars(moved).update(vars(self), known={eta: eta_value, sigma: self.known[sigma]})
        return moved

    def __call__(self, expr: Expr) -> Any:
        if (value := self.known.get(expr)) is not None:
            return value
        if expr.is_Rational:
            value = self.apply("number", expr)
        elif expr.is_Add or expr.is_Mul:
            value = reduce(add if expr.is_Add else mul, map(self, expr.args))
        elif expr.is_Pow:
            value = self._power(self(expr.base), expr.exp)
        elif expr.is_Function:
            value = self._call(expr.func.__name__, expr.args)
        else:
            value = self._leaf(expr)
        self.known[expr] = value
        return value

    def apply(self, name: str, *values: Any) -> Any:
        if own := getattr(self, name, None):
            return own(*values)
        if name not in DEFINITIONS:
            raise Unsupported(name)
        return DEFINITIONS[name](self, *values)

    def _power(self, base: Any, exponent: Expr) -> Any:
        if exponent.is_Integer:
            return base ** int(exponent)
        if exponent.is_Rational:
            return self.apply("root", base, exponent)
        return self.apply("exp", self(exponent) * self.apply("log", base))

    def _call(self, name: str, arguments: tuple[Expr, ...]) -> Any:
        if name == "f":
            return self.at(self(arguments[0]))(self.model.derivative(int(arguments[1])))
        return self.apply(SYMPY_NAMES.get(name, name), *map(self, arguments))

    def _leaf(self, expr: Expr) -> Any:
        if expr == v:
            return self(sigma) ** 2
        if expr == p:
            return self(self.model.derivative(0))
        if expr is S.Pi:
            return self.apply("pi")
        if expr is S.Exp1:
            return self.apply("exp", self(S.One))
        if expr is S.EulerGamma:
            return -self.apply("polygamma", self(S.Zero), self(S.One))
        raise Unsupported(str(expr))
