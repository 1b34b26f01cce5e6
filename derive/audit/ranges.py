"""What a formula can equal on a box of inputs, by Arb's ball arithmetic."""

from functools import reduce
from operator import add, mul
from typing import NamedTuple

import sympy
from flint import arb, fmpq

from derive.audit.figure import Span
from numeric.errors import InputError

Box = dict[sympy.Symbol, Span]


def _power(base: arb, exponent: arb) -> arb:
    """Arb gives NaN for any power of a ball centred on 0, as an input printed 0.0 is."""
    if base.mid() == 0 and exponent.is_integer() and exponent > 0:
        return base * base.abs_upper() ** (exponent - 1)
    return base**exponent


# Each is continuous on any ball to which Arb gives a finite value, which the audit relies on.
_ALIKE = ("exp", "log", "sin", "cos", "tan", "atan", "sinh", "cosh", "tanh", "erf", "erfc", "gamma")
OPERATIONS = {
    **{getattr(sympy, name): getattr(arb, name) for name in _ALIKE},
    sympy.Add: lambda *terms: reduce(add, terms),
    sympy.Mul: lambda *factors: reduce(mul, factors),
    sympy.Pow: _power,
    sympy.Abs: abs,
    type(sympy.pi): arb.pi,
    type(sympy.E): arb.const_e,
}
# Met only in derivatives.
SLOPE_OPERATIONS = OPERATIONS | {sympy.sign: arb.sgn, sympy.polygamma: lambda _, x: x.digamma()}


class Range(NamedTuple):
    """Every value lies within `bounds`. The function attains a value in each span of `attained`."""

    bounds: Span
    attained: list[Span]


class Function:
    """A formula and its gradient. Use inside `numeric.balls.precision`."""

    def __init__(self, name: str, formula: sympy.Expr, box: Box) -> None:
        for node in sympy.preorder_traversal(formula):
            if not (node.is_Rational or node.is_Symbol or type(node) in OPERATIONS):
                raise InputError(f"{name}: cannot audit {node}. Use arithmetic, Abs, {', '.join(_ALIKE)}.")
        # The box, not what the symbols were assumed to be, says which values they take.
        self._real = {symbol: sympy.Dummy(real=True) for symbol in box}
        self._formula = formula.xreplace(self._real)
        self._slopes = {symbol: self._formula.diff(real) for symbol, real in self._real.items()}
        self._rational = self._formula.is_rational_function() and all(
            node.exp.is_Integer and abs(node.exp) < 100 for node in formula.atoms(sympy.Pow)
        )

    def range(self, box: Box) -> Range:
        """Bound the formula on a box. The bounds are finite only if it is continuous there."""
        centre = {symbol: Span(span.middle, span.middle) for symbol, span in box.items()}
        whole = self._enclose(self._formula, box)
        lowest, highest, low_corner, high_corner = dict(box), dict(box), dict(centre), dict(centre)
        for symbol, (low, high) in box.items():
            rising = self._enclose(self._slopes[symbol], centre).high > 0
            least, most = (low, high) if rising else (high, low)
            low_corner[symbol], high_corner[symbol] = Span(least, least), Span(most, most)
            # Where the formula is monotone in an input, its extremes are at that input's ends.
            slope = self._enclose(self._slopes[symbol], box)
            if slope.low > 0 if rising else slope.high <= 0:
                lowest[symbol], highest[symbol] = low_corner[symbol], high_corner[symbol]
        if whole.high.is_finite:
            whole = Span(self._value(lowest).low, self._value(highest).high)
        return Range(whole, [self._value(point) for point in (low_corner, centre, high_corner)])

    def _value(self, box: Box) -> Span:
        # Exact where possible, so that a value on the very edge of rounding is decided.
        if self._rational and all(low == high for low, high in box.values()):
            value = self._formula.xreplace({self._real[symbol]: span.low for symbol, span in box.items()})
            if value.is_Rational:
                return Span(value, value)
        return self._enclose(self._formula, box)

    def _enclose(self, expression: sympy.Expr, box: Box) -> Span:
        known = {self._real[symbol]: _ball(low).union(_ball(high)) for symbol, (low, high) in box.items()}

        def ball(node: sympy.Expr) -> arb:
            if node not in known:
                operation = SLOPE_OPERATIONS.get(type(node), lambda *_: arb.nan())
                known[node] = _ball(node) if node.is_Rational else operation(*map(ball, node.args))
            return known[node]

        result = ball(expression)
        if not abs(result) < arb(10) ** 2000:
            return Span(-sympy.oo, sympy.oo)
        if abs(result) < arb(10) ** -2000 and not result.is_zero():
            result = arb(0, arb(10) ** -2000)
        return Span(_rational(result.lower()), _rational(result.upper()))


def _ball(number: sympy.Rational) -> arb:
    return arb(fmpq(number.p, number.q))


def _rational(exact: arb) -> sympy.Rational:
    mantissa, exponent = exact.man_exp()
    return int(mantissa) * sympy.Integer(2) ** int(exponent)
