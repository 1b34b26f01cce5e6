"""Evaluating expressions on arrays, in float64 or at any precision, with a running estimate of rounding."""

import operator
from collections.abc import Callable
from functools import cache, partial, reduce
from typing import Any

import mpmath
import numpy as np
import sympy
from sympy.codegen.cfunctions import expm1, log1p

from derive.comparisons import COMPARISONS
from derive.floating.ladder import UNIT, Rounded
from derive.floating.precise import mpmath_name
from derive.floating.program import erfcx
from derive.floating.tails import normal_cdf

# Sensitivity is measured over this multiple of an error, to stand clear of the rounding of the measurement.
PROBE = 1024
# Up to this power, multiplying is faster than `pow`.
LONGEST_PRODUCT = 64
LOGIC: dict[type, Callable[..., Any]] = {
    **{sympy.Rel.ValidRelationOperator[sign]: test for sign, test in COMPARISONS.items()},
    sympy.And: lambda *flags: reduce(operator.and_, flags),
    sympy.Or: lambda *flags: reduce(operator.or_, flags),
    sympy.Not: operator.invert,
    sympy.ITE: np.where,
}
KINKED = (sympy.Abs, sympy.sign, sympy.Max, sympy.Min, sympy.Heaviside)
STRUCTURE = (sympy.Add, sympy.Mul, sympy.Piecewise, sympy.Tuple)


def erfcx_on_arrays(x: np.ndarray) -> np.ndarray:
    from scipy import special

    return special.erfcx(x)


_IN_NUMPY: dict[type, Callable[..., np.ndarray]] = {
    sympy.Pow: np.power,
    sympy.exp: np.exp,
    sympy.log: np.log,
    sympy.atan2: np.arctan2,
    erfcx: erfcx_on_arrays,
    expm1: np.expm1,
    log1p: np.log1p,
    normal_cdf: normal_cdf.on_arrays,
}
_NORMAL = 1e-290


class Double:
    """float64."""

    unit: Any = UNIT
    underflow: Any = 5e-324

    def function(self, kind: type, arity: int) -> Callable[..., np.ndarray]:
        return _IN_NUMPY.get(kind) or _scipy(kind, arity)

    def constant(self, number: sympy.Expr) -> np.ndarray:
        return np.array([float(number)])

    def sum(self, left: Rounded, right: Rounded) -> Rounded:
        value = left.value + right.value
        return Rounded(value, left.error + right.error + abs(value) * self.unit)

    def product(self, left: Rounded, right: Rounded) -> Rounded:
        value = left.value * right.value
        error = abs(left.value) * right.error + (abs(right.value) + right.error) * left.error
        error = error + (size := abs(value)) * self.unit
        if self.underflow and not size.min() > _NORMAL:  # arithmetic on so small a number is slow
            error = error + ((left.value != 0) & (right.value != 0) & (size <= _NORMAL)) * self.underflow
        return Rounded(value, error)

    def power(self, base: Rounded, exponent: Rounded) -> Rounded:
        value, error = self.apply(self.function(sympy.Pow, 2), [base, exponent], base.value != 0)
        near_a_pole = (base.error * PROBE > abs(base.value)) & (exponent.value < 0)
        return Rounded(value, np.where(near_a_pole, np.inf, error))

    def apply(self, function: Callable[..., Any], arguments: list[Rounded], roundings: Any = 8) -> Rounded:
        values = [argument.value for argument in arguments]
        value = function(*values)
        error = (abs(value) * self.unit * 2 + self.underflow) * roundings
        for i, argument in enumerate(arguments):
            if np.any(argument.error != 0):
                moved = function(*values[:i], argument.value + argument.error * PROBE, *values[i + 1 :])
                error = error + abs(moved - value) / PROBE
        return Rounded(value, error)


class Multiple(Double):
    """mpmath numbers in arrays of objects, at the precision that `context` has."""

    underflow = 0

    def __init__(self, context: mpmath.MPContext) -> None:
        self._context = context
        self.unit = np.array([context.ldexp(1, -context.prec)])

    def array(self, values: np.ndarray) -> np.ndarray:
        return np.frompyfunc(self._context.mpf, 1, 1)(values)

    def function(self, kind: type, arity: int) -> Callable[..., np.ndarray]:
        function = getattr(self._context, mpmath_name(kind))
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
        if not (node.is_Atom or isinstance(node, (*STRUCTURE, *LOGIC, *KINKED))):
            mpmath_name(type(node))


class Evaluation:
    """The values of expressions at given exact values of their symbols. `steps` defines further symbols."""

    def __init__(
        self, arithmetic: Double, inputs: dict[sympy.Symbol, np.ndarray], steps: dict | None = None
    ) -> None:
        self._arithmetic, self._steps = arithmetic, steps or {}
        self._known = {symbol: Rounded(values, np.zeros(1, int)) for symbol, values in inputs.items()}

    def __call__(self, node: sympy.Expr) -> Rounded:
        if node not in self._known:
            self._known[node] = self._compute(node)
        return self._known[node]

    def _compute(self, node: sympy.Expr) -> Rounded:
        unit = self._arithmetic.unit
        if node in self._steps:
            return self(self._steps[node])
        if node.is_Atom:
            value = self._arithmetic.constant(node)
            exact = node.is_Rational and abs(node.p) < 2**53 and node.q in (1, 2, 4)
            return Rounded(
                value, np.zeros(1, int) if exact else abs(value) * unit + self._arithmetic.underflow
            )
        if isinstance(node, KINKED):
            return self(as_piecewise(node))
        if isinstance(node, sympy.Piecewise):
            return self._first(*node.args)
        if node.is_Pow and node.exp.is_Integer and 1 < node.exp <= LONGEST_PRODUCT:
            halves = (sympy.Pow(node.base, n, evaluate=n == 1) for n in (node.exp // 2, (node.exp + 1) // 2))
            return self._arithmetic.product(*map(self, halves))
        if node.is_Mul and node.args[0] == -1:
            value, error = self(-node)
            return Rounded(-value, error)
        arguments = list(map(self, node.args))
        if node.is_Add or node.is_Mul:
            return reduce(self._arithmetic.sum if node.is_Add else self._arithmetic.product, arguments)
        if node.is_Pow:
            return self._arithmetic.power(*arguments)
        # exp(0) is exact, which lets a curve that starts at 0 be 0 at once.
        roundings = arguments[0].value != 0 if isinstance(node, sympy.exp) else 8
        return self._arithmetic.apply(
            self._arithmetic.function(type(node), len(arguments)), arguments, roundings
        )

    def _first(self, *pieces: Any) -> Rounded:
        """Return the value of the first piece that holds. One that holds nowhere is not computed."""
        if not pieces:
            return self(sympy.nan)
        (branch, condition), *rest = pieces
        if (chosen := self._holds(condition)).all() or not chosen.any():
            return self(branch) if chosen.all() else self._first(*rest)
        return Rounded(
            *(np.where(chosen, *pair) for pair in zip(self(branch), self._first(*rest), strict=True))
        )

    def _holds(self, condition: sympy.Basic) -> np.ndarray:
        if condition.is_Atom:
            return np.array([bool(condition)])
        operands = (
            self(side).value if condition.is_Relational else self._holds(side) for side in condition.args
        )
        return LOGIC[type(condition)](*operands)
