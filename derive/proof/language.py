"""What a theorem can say beyond SymPy: random variables, expectations, links and orders."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import sympy
from sympy import Basic, Expr
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean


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


class _Formula(Boolean):
    def __new__(cls, *args: Any) -> "_Formula":
        return super().__new__(cls, *(sympy.sympify(arg, strict=True) for arg in args))

    def __bool__(self) -> bool:
        raise TypeError(f"Python cannot tell whether {self} is true. Join formulas with & and |.")


class Varies(_Formula):
    """Varies(b): b is not almost surely constant, that is, its law is non-degenerate."""


class Integrable(_Formula):
    """Integrable(X): E|X| is finite."""


class Defined(_Formula):
    """Defined(term): true wherever the term exists. It keeps a divisor that SymPy would cancel."""


class ForAll(_Formula):
    """ForAll((x, y), formula): an assumption about all real x and y."""

    def __new__(cls, variables: Any, formula: Boolean) -> "ForAll":
        return super().__new__(cls, sympy.Tuple(*sympy.flatten([variables])), formula)

    @property
    def free_symbols(self) -> set[Basic]:
        return self.args[1].free_symbols - set(self.args[0])


class Remainder(_Formula):
    """Remainder(h, x, n): h is smooth in x near 0, and is O(xⁿ) as x tends to 0."""

    def __new__(cls, expression: Expr, variable: sympy.Symbol, power: Any) -> "Remainder":
        return super().__new__(cls, expression, variable, power)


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

    expit, Phi, gompertz and cauchy are particular links. Under any other name, a theorem is about them all.
    """

    name: str

    def __call__(self, x: Any, derivative: int = 0) -> Expr:
        if derivative < 0 or derivative % 1:
            raise ValueError("The order of a derivative must be a whole number, 0 or more.")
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


INVERSE = sympy.S.NegativeOne
# The inverse links of logit, probit, cloglog and cauchit.
expit, Phi, gompertz, cauchy = map(Link, ("expit", "Phi", "gompertz", "cauchy"))
logit = expit.inverse


def is_formula(value: Any) -> bool:
    return isinstance(value, Boolean) and not isinstance(value, Expr)


def as_tuple(given: Any) -> tuple[Any, ...]:
    """Take one formula or step, several, or None."""
    if given is None:
        return ()
    return tuple(given) if isinstance(given, Iterable) and not isinstance(given, str | Basic) else (given,)


def joined(connective: Any, *parts: Any) -> Boolean:
    """Return And, Or or Equivalent of just these parts: SymPy would merge some, and drop others."""
    args = [sympy.sympify(part, strict=True) for part in parts]
    formula = Basic.__new__(connective, *args)
    formula._argset = frozenset(args)
    return formula


def Equivalent(*formulas: Any) -> Boolean:
    """Say that the formulas are all true or all false. SymPy's own takes two alike to be true."""
    return joined(sympy.Equivalent, *formulas)
