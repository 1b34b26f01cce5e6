"""What a theorem can say beyond SymPy: random variables, expectations, links and orders."""

from dataclasses import dataclass
from typing import Any

import sympy
from sympy import Basic, Expr, Lambda, atan, cacheit, erf, erfinv, exp, log, pi, sqrt, tan
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean

BOUNDED = (erf, atan, sympy.sin, sympy.cos)
KINKED = (sympy.Abs, sympy.Min, sympy.Max, sympy.sign, sympy.floor)


class Random(sympy.Symbol):
    """A real random variable of any law. Outside `E`, what is said of it holds almost surely."""

    def __new__(cls, name: str) -> "Random":
        return super().__new__(cls, name, real=True)


class Normal(Random):
    """A standard normal variable, independent of every other `Normal`."""


class E(Expr):
    """The expectation over all the random variables in its argument."""

    is_real = is_commutative = True

    def __new__(cls, integrand: Any) -> "E":
        return super().__new__(cls, sympy.sympify(integrand, strict=True))

    @property
    def free_symbols(self) -> set[Basic]:
        return {symbol for symbol in self.args[0].free_symbols if not isinstance(symbol, Random)}


def Var(variable: Expr) -> Expr:
    """Return the variance, E (X - E X)²."""
    return E((variable - E(variable)) ** 2)


class Varies(Boolean):
    """Varies(b): b is not almost surely constant, that is, its law is non-degenerate."""


class Integrable(Boolean):
    """Integrable(X): E|X| is finite."""


class Defined(Boolean):
    """Defined(term): true wherever the term exists. It keeps a divisor that SymPy would cancel."""


class ForAll(Boolean):
    """ForAll((x, y), formula): an assumption about all real x and y."""

    def __new__(cls, variables: Any, formula: Boolean) -> "ForAll":
        return super().__new__(cls, sympy.Tuple(*sympy.flatten([variables])), formula)

    @property
    def free_symbols(self) -> set[Basic]:
        return self.args[1].free_symbols - set(self.args[0])


class Remainder(Boolean):
    """Remainder(h, x, n): h is smooth in x near 0, and is O(xⁿ) as x tends to 0."""

    def __new__(cls, expression: Expr, variable: sympy.Symbol, power: int) -> "Remainder":
        return super().__new__(cls, expression, variable, sympy.Integer(power))


class At(Expr):
    """At(h, x, a): h at x = a, once its derivatives have been taken."""

    is_real = is_commutative = True

    def __new__(cls, expression: Any, variable: sympy.Symbol, value: Any) -> "At":
        return super().__new__(
            cls, *(sympy.sympify(arg, strict=True) for arg in (expression, variable, value))
        )

    @property
    def free_symbols(self) -> set[Basic]:
        expression, variable, value = self.args
        return expression.free_symbols - {variable} | value.free_symbols


@dataclass(frozen=True)
class Link:
    """Any smooth f from the reals onto (0, 1) with f' > 0 and each derivative bounded.

    The names in `FORMULAS` are particular links. Under any other, a theorem is about them all.
    """

    name: str

    def __call__(self, x: Any, derivative: int = 0) -> Expr:
        if derivative < 0:
            raise ValueError("The order of a derivative must be 0 or more.")
        return Linked(Str(self.name), sympy.Integer(derivative), sympy.sympify(x, strict=True))

    def inverse(self, y: Any) -> Expr:
        return Linked(Str(self.name), INVERSE, sympy.sympify(y, strict=True))


class Linked(Expr):
    """Linked(name, k, x): the k-th derivative of a link at x, or with k = INVERSE its inverse."""

    is_real = is_commutative = True

    def _eval_derivative(self, variable: sympy.Symbol) -> Expr:
        name, order, x = self.args
        outer = 1 / Linked(name, sympy.S.One, self) if order == INVERSE else Linked(name, order + 1, x)
        return outer * x.diff(variable)

    def _sympystr(self, printer: Any) -> str:
        name, order, x = self.args
        mark = "⁻¹" if order == INVERSE else "'" * order if order < 4 else f"^({order})"
        return f"{name}{mark}({printer.doprint(x)})".replace("expit⁻¹", "logit")

    @cacheit
    def formula(self) -> Expr | None:
        """Write a particular link in elementary functions."""
        name, order, x = self.args
        if name.name not in FORMULAS:
            return None
        function, inverse = FORMULAS[name.name]
        return inverse(x) if order == INVERSE else function.expr.diff(_x, order).xreplace({_x: x})


INVERSE = sympy.S.NegativeOne
_x = sympy.Dummy("x", real=True)
FORMULAS = {
    "expit": (Lambda(_x, 1 / (1 + exp(-_x))), Lambda(_x, log(_x / (1 - _x)))),
    "Phi": (Lambda(_x, (1 + erf(_x / sqrt(2))) / 2), Lambda(_x, sqrt(2) * erfinv(2 * _x - 1))),
    "gompertz": (Lambda(_x, 1 - exp(-exp(_x))), Lambda(_x, log(-log(1 - _x)))),
    "cauchy": (Lambda(_x, sympy.S.Half + atan(_x) / pi), Lambda(_x, tan(pi * (_x - sympy.S.Half)))),
}
# The inverse links of logit, probit, cloglog and cauchit.
expit, Phi, gompertz, cauchy = map(Link, FORMULAS)
logit = expit.inverse


def is_random(node: Basic) -> bool:
    return any(isinstance(symbol, Random) for symbol in node.free_symbols)


def rebuild(node: Basic, args: Any) -> Basic:
    """Return `node` with new arguments. SymPy is never left to decide a comparison."""
    if all(new is old for new, old in zip(args, node.args, strict=True)):
        return node
    if node.func is sympy.Equivalent:  # In pairs: SymPy would reduce Equivalent(A, x < y, y > x) to A.
        return sympy.And(*(sympy.Equivalent(args[0], other) for other in args[1:]))
    return node.func(*args, evaluate=False) if isinstance(node, sympy.Rel) else node.func(*args)


def replace(node: Basic, values: dict[Basic, Basic]) -> Basic:
    if node in values:
        return values[node]
    if isinstance(node, sympy.CRootOf):  # A number: the variable of its polynomial is its own.
        return node
    return rebuild(node, [replace(arg, values) for arg in node.args])


def compare(left: Any, operator: str, right: Any) -> Boolean:
    return sympy.Rel(left, right, operator, evaluate=False)
