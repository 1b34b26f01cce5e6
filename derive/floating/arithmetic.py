"""Evaluating expressions on arrays, in float64 or at any precision, with a running estimate of rounding."""

import operator
import threading
from collections.abc import Callable
from functools import cache, partial, reduce
from typing import Any, NamedTuple

import mpmath
import numpy as np
import sympy
from sympy.utilities.lambdify import MPMATH_TRANSLATIONS

from derive.comparisons import COMPARISONS
from numeric.errors import InputError

# Sensitivity is measured over this multiple of an error, to stand clear of the rounding of the measurement.
PROBE = 1024
LOGIC: dict[type, Callable[..., Any]] = {
    **{sympy.Rel.ValidRelationOperator[sign]: test for sign, test in COMPARISONS.items()},
    sympy.And: lambda *flags: reduce(operator.and_, flags),
    sympy.Or: lambda *flags: reduce(operator.or_, flags),
    sympy.Not: operator.invert,
    sympy.ITE: np.where,
}
KINKED = (sympy.Abs, sympy.sign, sympy.Max, sympy.Min, sympy.Heaviside)
STRUCTURE = (sympy.Add, sympy.Mul, sympy.Piecewise, sympy.Tuple)
MPMATH_NAMES = {**MPMATH_TRANSLATIONS, "Pow": "power", "Mod": "fmod"}
MPMATH_NAMES |= dict.fromkeys(["lowergamma", "uppergamma"], "gammainc")
_thread = threading.local()


class Estimate(NamedTuple):
    """One-dimensional arrays, of length 1 where every point shares the value."""

    value: np.ndarray
    error: np.ndarray


class Double:
    """float64."""

    unit: Any = 2.0**-53
    underflow: Any = 5e-324

    def function(self, kind: type, arity: int) -> Callable[..., np.ndarray]:
        return {sympy.Pow: np.power, sympy.exp: np.exp, sympy.log: np.log}.get(kind) or _scipy(kind, arity)

    def constant(self, number: sympy.Expr) -> np.ndarray:
        return np.array([float(number)])


class Multiple(Double):
    """mpmath numbers of `bits` bits in arrays of objects, from a context that no one else sees."""

    underflow = 0

    def __init__(self, bits: int) -> None:
        if not hasattr(_thread, "context"):
            _thread.context = mpmath.mp.clone()
        self._context = _thread.context
        self._context.prec = self.bits = bits
        self.unit = np.array([self._context.ldexp(1, -bits)])

    def array(self, values: np.ndarray) -> np.ndarray:
        return np.frompyfunc(self._context.mpf, 1, 1)(values)

    def function(self, kind: type, arity: int) -> Callable[..., np.ndarray]:
        function = getattr(self._context, MPMATH_NAMES.get(kind.__name__, kind.__name__))
        if kind is sympy.lowergamma:
            function = partial(_from_zero, function)
        # mpmath would reduce a vast argument exactly, which can take hours.
        vast = self._context.inf if kind in (sympy.log, sympy.Pow) else self._context.ldexp(1, 4096)

        def real(*arguments: Any) -> Any:
            try:
                value = self._context.convert(
                    function(*(x * self._context.inf if abs(x) > vast else x for x in arguments))
                )
            except (ZeroDivisionError, ValueError, OverflowError):
                return self._context.nan
            return self._context.nan if value.imag else value.real

        return np.frompyfunc(real, arity, 1)

    def constant(self, number: sympy.Expr) -> np.ndarray:
        return np.array([self._context.make_mpf(number._as_mpf_val(self._context.prec))])


def _from_zero(gammainc: Callable[..., Any], shape: Any, end: Any) -> Any:
    return gammainc(shape, 0, end)


@cache
def _scipy(kind: type, arity: int) -> Callable[..., np.ndarray]:
    """Return a function in float64. Where SciPy has none it gives NaN, which sends the work to mpmath."""
    arguments = sympy.symbols(f"argument:{arity}")
    function = sympy.lambdify(arguments, kind(*arguments), ["scipy", "numpy"])

    def real(*arrays: np.ndarray) -> np.ndarray:
        try:
            values = function(*arrays)
        except (NameError, TypeError):
            return np.array([np.nan])
        return np.where(np.imag(values) == 0, np.real(values), np.nan)

    return real


def as_piecewise(node: sympy.Expr) -> sympy.Expr:
    """Rewrite one of the KINKED functions, for real arguments."""
    if isinstance(node, sympy.Abs | sympy.sign):
        (inner,) = node.args
        size = inner if isinstance(node, sympy.Abs) else 1
        return sympy.Piecewise((size, inner > 0), (-size, inner < 0), (0, True))
    return node.rewrite(sympy.Piecewise, deep=False)


def require_computable(expression: sympy.Basic) -> None:
    """Refuse what `Evaluation` cannot compute."""
    for node in sympy.preorder_traversal(expression):
        kind = type(node)
        if node.is_Atom or isinstance(node, (*STRUCTURE, *LOGIC, *KINKED)):
            continue
        sympys_own = kind in (sympy.Pow, sympy.Mod) or str(kind.__module__).startswith("sympy.functions")
        if not (sympys_own and hasattr(mpmath.mp, MPMATH_NAMES.get(kind.__name__, kind.__name__))):
            raise InputError(f"{node} cannot be evaluated on numbers. Write it with SymPy's own functions.")


class Evaluation:
    """The values of expressions at given exact values of their symbols."""

    def __init__(self, arithmetic: Double, inputs: dict[sympy.Symbol, np.ndarray]) -> None:
        self._arithmetic = arithmetic
        self._known = {symbol: Estimate(values, np.zeros(1, int)) for symbol, values in inputs.items()}

    def __call__(self, node: sympy.Expr) -> Estimate:
        if node not in self._known:
            self._known[node] = self._compute(node)
        return self._known[node]

    def _compute(self, node: sympy.Expr) -> Estimate:
        unit = self._arithmetic.unit
        if node.is_Atom:
            value = self._arithmetic.constant(node)
            exact = node.is_Rational and abs(node.p) < 2**53 and node.q in (1, 2, 4)
            return Estimate(
                value, np.zeros(1, int) if exact else abs(value) * unit + self._arithmetic.underflow
            )
        if isinstance(node, KINKED):
            return self(as_piecewise(node))
        if isinstance(node, sympy.Piecewise):
            result = self(sympy.nan)
            for branch, condition in reversed(node.args):
                chosen = self._holds(condition)
                result = Estimate(
                    *(np.where(chosen, *pair) for pair in zip(self(branch), result, strict=True))
                )
            return result
        if node.is_Mul and node.args[0] == -1:
            value, error = self(-node)
            return Estimate(-value, error)
        arguments = list(map(self, node.args))
        if node.is_Add or node.is_Mul:
            return reduce(self._sum if node.is_Add else self._product, arguments)
        return self._apply(type(node), arguments)

    def _sum(self, left: Estimate, right: Estimate) -> Estimate:
        value = left.value + right.value
        return Estimate(value, left.error + right.error + abs(value) * self._arithmetic.unit)

    def _product(self, left: Estimate, right: Estimate) -> Estimate:
        value = left.value * right.value
        error = abs(left.value) * right.error + (abs(right.value) + right.error) * left.error
        underflow = ((left.value != 0) & (right.value != 0)) * self._arithmetic.underflow
        return Estimate(value, error + abs(value) * self._arithmetic.unit + underflow)

    def _apply(self, kind: type, arguments: list[Estimate]) -> Estimate:
        function = self._arithmetic.function(kind, len(arguments))
        values = [argument.value for argument in arguments]
        value = function(*values)
        # exp(0) is exact, which lets a curve that starts at 0 be 0 at once.
        rounded = values[0] != 0 if kind in (sympy.exp, sympy.Pow) else 8
        error = (abs(value) * self._arithmetic.unit * 2 + self._arithmetic.underflow) * rounded
        for i, argument in enumerate(arguments):
            if np.any(argument.error != 0):
                moved = function(*values[:i], argument.value + argument.error * PROBE, *values[i + 1 :])
                error = error + abs(moved - value) / PROBE
        if kind is sympy.Pow:
            error = np.where((arguments[0].error * PROBE > abs(values[0])) & (values[1] < 0), np.inf, error)
        return Estimate(value, error)

    def _holds(self, condition: sympy.Basic) -> np.ndarray:
        if condition.is_Atom:
            return np.array([bool(condition)])
        operands = (
            self(side).value if condition.is_Relational else self._holds(side) for side in condition.args
        )
        return LOGIC[type(condition)](*operands)
