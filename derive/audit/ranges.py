"""What a formula can equal on a box of inputs, by Arb's ball arithmetic."""

from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import sympy
from flint import arb
from sympy.core.function import AppliedUndef

from derive.algebra.balls import Balls, ball, exactly
from derive.algebra.conversion import from_sympy
from derive.algebra.terms import Unsupported
from derive.audit.figure import Span
from numeric.errors import InputError

Box = dict[sympy.Symbol, Span]
_as_term = lru_cache(maxsize=256)(from_sympy)


# Each is continuous on any ball to which Arb gives a finite value, which the audit relies on.
_CONTINUOUS = (
    "abs",
    "exp",
    "log",
    "sin",
    "cos",
    "tan",
    "atan",
    "sinh",
    "cosh",
    "tanh",
    "erf",
    "erfc",
    "gamma",
)


class Range(NamedTuple):
    """Every value lies within `bounds`. The function attains a value in each span of `attained`."""

    bounds: Span
    attained: list[Span]


def _is_continuous(node: sympy.Basic) -> bool:
    return not isinstance(node, AppliedUndef) and type(node).__name__.lower() in _CONTINUOUS


class Function:
    """A formula and its gradient. Use inside `numeric.balls.precision`."""

    def __init__(self, name: str, formula: sympy.Expr, box: Box) -> None:
        for node in sympy.preorder_traversal(formula):
            plain = node.is_Rational or node.is_Symbol or node.is_Add or node.is_Mul or node.is_Pow
            if not (plain or node in (sympy.pi, sympy.E) or _is_continuous(node)):
                raise InputError(f"{name}: cannot audit {node}. Use arithmetic, {', '.join(_CONTINUOUS)}.")
        # The box, not what the symbols were assumed to be, says which values they take.
        self._real = {symbol: sympy.Symbol(f"x{i}", real=True) for i, symbol in enumerate(box)}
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
        given = {
            _as_term(self._real[symbol]): ball(Fraction(low)).union(ball(Fraction(high)))
            for symbol, (low, high) in box.items()
        }
        try:
            result = Balls(given)(_as_term(expression))
        except Unsupported:  # met only in a derivative
            result = arb.nan()
        if not abs(result) < arb(10) ** 2000:
            return Span(-sympy.oo, sympy.oo)
        if abs(result) < arb(10) ** -2000 and not result.is_zero():
            result = arb(0, arb(10) ** -2000)
        return Span(*(sympy.Rational(exactly(end)) for end in (result.lower(), result.upper())))
