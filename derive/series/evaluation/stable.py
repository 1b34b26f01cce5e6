"""The floating-point form of a series, which `lambdify` and every exported language share.

Each term is a polynomial in one variable x, over a power of another. Under logit x is exp(eta),
so that the polynomial is homogeneous in p and 1 - p; in powers of p, rounding would swamp it.
Where |x| > 1 the polynomials are reversed and evaluated at 1/x, and the powers of x that this
frees are merged with those of v. No polynomial then overflows, whatever eta is.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import sympy
from flint import fmpq, fmpq_mpoly, fmpq_poly
from sympy.codegen.cfunctions import expm1

from derive.floating.tails import tail_safe
from derive.model.links import LINKS
from derive.series.engine.ring import to_flint
from derive.series.engine.terms import Terms
from derive.symbols import eta, v

# horner(y, flip, step) is the sum over k of step^k * (row k of the table, as a polynomial in y).
# A row lists rising powers of y, or falling ones where flip is true.
horner = sympy.Function("horner")
_y, _flip, _step, _total, _density = sympy.symbols("y flip step total density")
_CONSTANT_DIGITS = 120
_LARGEST_EXPONENT = 960
# Up to this order, cancellation within a row costs at most a few digits of the last term.
_ALWAYS_PLAIN = 8


@dataclass(frozen=True)
class StableForm:
    """A short program in eta and v: assignments, then the result.

    In a `paired` table each coefficient is the sum of two neighbouring doubles, and Horner's rule
    is to be compensated, which doubles its precision.
    """

    steps: list[tuple[sympy.Symbol, sympy.Basic]]
    result: sympy.Expr
    exact_table: list[list[fmpq]]
    paired: bool = False

    @cached_property
    def table(self) -> list[list[float]]:
        return [
            [part for number in row for part in _doubles(number, self.paired)] for row in self.exact_table
        ]


def stable_form(series: Terms) -> StableForm | None:
    """Return the program, or None for a link whose derivatives need several variables."""
    series.require_numbers()
    if series.ring.moving > 1:
        return None
    start = tail_safe(series.start)
    if not any(term.numerator for term in series.terms):
        return StableForm([], start, [])

    x, denominator, rows = _polynomials(series)
    first, stride = series.terms[0], series.expansion.stride
    # Taking out a shared 1 - x makes the correction exactly 0 at eta = 0, and accurate beside it.
    odd = isinstance(x, sympy.exp) and not any(row(1) for row in rows)
    rows = [row // fmpq_poly([1, -1]) for row in rows] if odd else rows
    degree = max(rows[0].degree(), 0)
    gain = max([0, *(-((degree - row.degree()) // k) for k, row in enumerate(rows) if k)])
    scale = _scale(rows)
    paired = series.order > _ALWAYS_PLAIN and gain > 0
    table = [[row[i] / scale**k for i in range(degree + gain * k + 1)] for k, row in enumerate(rows)]

    def freed(degree: int, weight: int) -> sympy.Expr:
        """What multiplies a row of this degree: 1 / Q^weight, and x^degree if it was reversed."""
        rising = [sympy.Rational(_rounded(number)) for number in denominator.coeffs()]
        inside, outside = (sum(c * _y**i for i, c in enumerate(order)) for order in (rising, rising[::-1]))
        reversed_form = _y ** (denominator.degree() * weight - degree) / outside**weight
        return sympy.Piecewise((reversed_form, _flip), (inside**-weight, True))

    step = sympy.Rational(_rounded(scale)) * v ** sympy.Rational(stride, 2) * freed(gain, stride)
    total = v ** (first.power // 2) * freed(degree + odd, first.weight) * horner(_y, _flip, _step)
    if odd:
        total *= sympy.Piecewise((1, _flip), (-1, True)) * expm1(-sympy.Abs(x.exp, evaluate=False))
    # At v = 0 the other factors may have overflowed, and 0 * inf is NaN.
    steps = [
        *_argument(x),
        (_step, sympy.Piecewise((0, sympy.Eq(v, 0)), (step, True))),
        (_total, sympy.Piecewise((0, sympy.Eq(v, 0)), (total, True)) if first.power else total),
    ]
    if series.factor == 1:
        return StableForm(steps, start + _total, table, paired)
    if series.factor == series.start:
        return StableForm(steps, start * (1 + _total), table, paired)
    correction = sympy.Piecewise((_density * _total, abs(_density) > 0), (0, True))
    return StableForm([*steps, (_density, tail_safe(series.factor))], start + correction, table, paired)


def _polynomials(series: Terms) -> tuple[sympy.Expr, fmpq_poly, list[fmpq_poly]]:
    """Return x, the denominator and the numerators, with every constant replaced by its value."""
    constants = dict(enumerate(map(_approximate, series.values[1:]), start=1))
    unit = _approximate(series.law.unit)
    rows = [unit**term.power * univariate(term.numerator, constants) for term in series.terms]
    if series.link != LINKS["logit"]:
        return series.values[0], univariate(series.ring.denominator, constants), rows
    rows = [_in_odds(row, term.weight) for row, term in zip(rows, series.terms, strict=True)]
    return sympy.exp(eta), fmpq_poly([1, 1]), rows


def univariate(element: fmpq_mpoly, constants: dict[int, fmpq]) -> fmpq_poly:
    numbers = [fmpq()] * (max(element.degrees()[0], 0) + 1)
    for exponents, number in (element.subs(constants) if constants else element).terms():
        numbers[exponents[0]] = number
    return fmpq_poly(numbers)


def _approximate(constant: sympy.Expr) -> fmpq:
    return to_flint(constant if constant.is_Rational else sympy.Rational(constant.evalf(_CONSTANT_DIGITS)))


def _in_odds(row: fmpq_poly, weight: int) -> fmpq_poly:
    """Return N such that row(p) = N(x) / (1 + x)^weight, where x = p / (1 - p)."""

    def reverse(polynomial: fmpq_poly) -> fmpq_poly:
        whole = polynomial.numer()
        return fmpq_poly([whole[weight - i] for i in range(weight + 1)], polynomial.denom())

    return reverse(reverse(row)(fmpq_poly([1, 1])))


def _argument(x: sympy.Expr) -> list[tuple[sympy.Symbol, sympy.Basic]]:
    """Assign y, which is whichever of x and 1/x is at most 1 in size."""
    if isinstance(x, sympy.exp):
        return [(_flip, x.exp > 0), (_y, sympy.exp(-sympy.Abs(x.exp, evaluate=False)))]
    x = tail_safe(x)
    return [(_flip, sympy.Abs(x, evaluate=False) > 1), (_y, sympy.Piecewise((1 / x, _flip), (x, True)))]


def _scale(rows: list[fmpq_poly]) -> fmpq:
    """Return the power of 2 that, divided k times out of row k, best fits the table into float64."""
    needed, allowed = -math.inf, 0.0
    for k, row in enumerate(rows):
        if k and row:
            sizes = [c.bit_length() - row.denom().bit_length() for c in row.numer().coeffs() if c]
            needed = max(needed, (max(sizes) - _LARGEST_EXPONENT) / k)
            allowed = min(allowed, (min(sizes) + _LARGEST_EXPONENT) // k)
    return fmpq(2) ** math.ceil(max(needed, allowed))


def _doubles(number: fmpq, paired: bool) -> list[float]:
    nearest = _rounded(number)
    return [nearest, _rounded(number - fmpq(*nearest.as_integer_ratio()))] if paired else [nearest]


def _rounded(number: fmpq) -> float:
    return int(number.p) / int(number.q)
