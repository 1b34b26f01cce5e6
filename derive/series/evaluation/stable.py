"""The floating-point form of a series whose corrections are rational in one variable x.

Each term is a polynomial in x, over a power of another. Under logit x is exp(eta), so that the polynomial
is homogeneous in p and 1 - p; in powers of p, rounding would swamp it. Where |x| is large the polynomials are
reversed and evaluated at 1/x, and the powers of x that this frees are merged with those of v. No polynomial
then overflows, whatever eta is.
"""

import math
from typing import NamedTuple

import numpy as np
import sympy
from flint import fmpq, fmpq_mpoly, fmpq_poly, fmpz
from sympy import Expr

from derive.floating.arithmetic import Double, Evaluation
from derive.floating.ladder import ATOL, RTOL
from derive.floating.program import Program, Row, Step, half_tanh, horner, nearest_double
from derive.floating.tails import tail_safe
from derive.series.engine.field import Field
from derive.series.engine.ring import Element, by_powers, substitution
from derive.series.engine.special import expit, plain
from derive.series.engine.terms import Terms
from derive.series.evaluation.sides import approximate
from derive.symbols import eta, v

_y, _flip, _step, _total, _factor = sympy.symbols("y flip step total factor")
_LARGEST_EXPONENT = 960
# Up to this order, cancellation within a row costs at most a few digits of the last term.
_ALWAYS_PLAIN = 8
_PROBES = np.array([-33.1, -13.1, -2.9, -0.37, 0.37, 2.9, 13.1, 33.1])
_FAR = np.array([-800.0, 800.0])
_MOST_ROOM = 20
_P = expit(eta)
_ONE_PLUS_X = fmpq_poly([1, 1])


class _Rows(NamedTuple):
    """Correction k is `factor` * rows[k](x) over each divisor (D, a, c) to the power a + c k."""

    x: Expr
    factor: Expr
    rows: list[fmpq_poly]
    divisors: list[tuple[fmpq_poly, int, int]]


def tabled(series: Terms) -> Program | None:
    """Return the program, or None if the series has no such form, or would lose digits in it."""
    start = _safe(series, series.term(0))
    if start is None or not (powers := [power for power in series.terms if power]):
        return None if start is None else Program([], start)
    stride = math.gcd(*(power - powers[0] for power in powers)) or 2
    found = _in_one_variable(series, [series.term(j) for j in range(powers[0], powers[-1] + 1, stride)])
    if found is None or any(_has_pole(found.x, divisor) for divisor, _, _ in found.divisors):
        return None
    x, factor, rows, divisors = found
    # Taking out a shared 1 - x makes the correction exactly 0 at eta = 0, and accurate beside it.
    odd = isinstance(x, sympy.exp) and not any(row(1) for row in rows)
    rows = [row // fmpq_poly([1, -1]) for row in rows] if odd else rows
    # Rows as long as their denominators read the same both ways under a symmetric link and law.
    below, growth = (sum(d[0].degree() * d[i] for d in divisors) for i in (1, 2))
    degree = max(rows[0].degree(), below - odd, 0)
    gain = max([growth, *(-((degree - row.degree()) // k) for k, row in enumerate(rows) if k)])
    scale = _scale(rows)
    table = [Row.of(row / scale**k, degree + gain * k + 1) for k, row in enumerate(rows)]

    # Without a divisor, or a degree that grows with the power of v, nothing offsets a large x.
    flip = _flip if divisors or gain or x != eta or (degree and factor != 1) else sympy.S.Zero

    def freed(excess: int, which: int) -> Expr:
        """What multiplies a row: its denominator's reciprocal, and x^excess too if it was reversed."""
        inside, outside = (
            sympy.Mul(*(_in_y(d[0].coeffs()[::order]) ** -d[which] for d in divisors)) for order in (1, -1)
        )
        return sympy.Piecewise((outside / _y**excess, flip), (inside, True))

    step = sympy.Rational(nearest_double(scale)) * v ** sympy.Rational(stride, 2) * freed(gain - growth, 2)
    total = v ** sympy.Rational(powers[0], 2) * freed(degree + odd - below, 1) * horner(_y, flip, _step)
    if odd:
        total *= -half_tanh(x.exp, _y) * (1 + _y)
    if factor != 1:
        total = sympy.Piecewise((_factor * total, abs(_factor) > 0), (0, True))
    is_bounded = factor == 1 and (degree + odd, gain) == (below, growth) and all(d[0][0] for d in divisors)
    if not is_bounded:  # at v = 0 the other factors may have overflowed, and 0 * inf is NaN
        total = sympy.Piecewise((0, sympy.Eq(v, 0)), (total, True))
    is_symmetric = odd or (gain == growth > 0 and all(row == row[::-1] for row, _ in table))
    room = 0 if is_symmetric else _room(table, below + growth * len(table))
    argument = _argument(x, room) if flip else [(_y, x)]
    steps = [*argument, (_step, step), (_factor, factor), (_total, total)]
    start = start.xreplace({factor: _factor}) if factor != 1 else start
    program = Program(steps, start + _total, table, series.order > _ALWAYS_PLAIN and gain > 0)
    return program if program.fits_doubles else None


def _has_pole(x: Expr, divisor: fmpq_poly) -> bool:
    """Say whether the divisor cancels to 0 at some eta."""
    roots = (root.real for root, _ in divisor.complex_roots() if root.imag == 0)
    return any(root > 0 or (root < 0 and x == eta) for root in roots)


def _in_y(rising: list[fmpq]) -> Expr:
    return sympy.Add(*(sympy.Rational(nearest_double(number)) * _y**i for i, number in enumerate(rising)))


def _safe(series: Terms, element: Element) -> Expr | None:
    """Return a form of a small element that is seen to keep its digits in both tails, or None."""
    meanings = {series.field.meanings[i]: series.meaning(i) for i in element.used}
    written = series.field.expression(element).xreplace(meanings)
    if written in (_P, 1 - _P):
        return expit.definition(eta if written == _P else -eta)
    if written == eta or not written.has(eta):
        return plain(written)
    safe = tail_safe(plain(written))
    near, far = Evaluation(Double(), {eta: _PROBES}), Evaluation(Double(), {eta: _FAR})
    with np.errstate(all="ignore"):
        # The form for one tail often serves both, and is then faster.
        for form in [safe.args[1].expr, safe.args[0].expr, safe] if safe.is_Piecewise else [safe]:
            (value, error), ends = near(form), far(form).value
            if np.all(error <= RTOL * abs(value) + ATOL) and np.allclose(ends, far(safe).value, RTOL, ATOL):
                return form
    return None


def _in_one_variable(series: Terms, terms: list[Element]) -> _Rows | None:
    field: Field = series.field
    values = {field.meanings[i]: series.value(i) for i in series.used}
    moving = {field.meanings[i] for term in terms for i in term.used if field.meanings[i].has(eta)}
    if moving != {_P} and any(isinstance(meaning, expit) for meaning in moving):
        field = Field()
        field.whole(sympy.exp(eta))
        terms = list(map(substitution(series.field, field, field), terms))
    used = sorted(set().union(*(term.used for term in terms)))
    constants = {i: x for i in used if not (x := field.meanings[i]).has(eta)}
    # A generator that every term has as a factor, to one power, stays outside the table.
    outside = {
        i: power
        for i in used
        if i not in constants and field.meanings[i] != eta and (power := _common_power(terms, i))
    }
    inside = [i for i in used if i not in constants and i not in outside]
    i, others = next(iter(inside), None), inside[1:]
    x = eta if i is None else field.meanings[i]
    if others or not (x in (eta, _P) or (isinstance(x, sympy.exp) and not x.exp.diff(eta).has(eta))):
        return None
    numbers = {j: approximate(values.get(x, plain(x))) for j, x in constants.items()} | dict.fromkeys(
        outside, 1
    )
    fractions = [(univariate(term.top, i, numbers), {j: -n for j, n in term.below.items()}) for term in terms]
    divisors = {j: univariate(field.divisors[j].top, i, numbers) for term in terms for j in term.below}
    if x == _P:
        x, (fractions, divisors) = sympy.exp(eta), _in_odds(fractions, divisors)
    factor = sympy.Mul(*(field.meanings[j] ** n for j, n in outside.items()))
    if (factor := _safe(series, series.field(factor))) is None:
        return None
    rows, weights = [row for row, _ in fractions], []
    for j, divisor in divisors.items():
        needed = [-powers.get(j, 0) for _, powers in fractions]
        first = max(needed[0], 0)
        rise = max([0, *(-((first - n) // k) for k, n in enumerate(needed) if k)])
        rows = [row * divisor ** (first + rise * k - needed[k]) for k, row in enumerate(rows)]
        weights.append((divisor, first, rise))
    return _Rows(x, factor, rows, weights)


def _common_power(terms: list[Element], i: int) -> int:
    """Return n if each term is generator i to the power n, times something free of it. Otherwise 0."""
    if any(i in divisor.used for term in terms for divisor, _ in term.divisors):
        return 0
    powers = {int(x.degrees()[i]) for term in terms if term for x in (term.top, term.top.term_content())}
    return powers.pop() if len(powers) == 1 else 0


def univariate(polynomial: fmpq_mpoly, i: int | None, numbers: dict[int, fmpq]) -> fmpq_poly:
    """Return a polynomial in generator i, given the values of the others."""
    return sum(by_powers(polynomial.subs(numbers) if numbers else polynomial, i or 0).values(), fmpq_poly())


def _in_odds(fractions: list, divisors: dict[int, fmpq_poly]) -> tuple[list, dict[int, fmpq_poly]]:
    """Rewrite each numerator, and the powers of its divisors, in x = p / (1 - p). Divisor -1 is 1 + x."""

    def rewritten(polynomial: fmpq_poly) -> fmpq_poly:
        def reverse(x: fmpq_poly) -> fmpq_poly:
            numerators, denominator = Row.of(x, polynomial.degree() + 1)
            return fmpq_poly(numerators[::-1], denominator)

        return reverse(reverse(polynomial)(_ONE_PLUS_X))

    def excess(row: fmpq_poly, powers: dict[int, int]) -> int:
        return max(row.degree(), 0) + sum(n * divisors[j].degree() for j, n in powers.items())

    return (
        [(rewritten(row), powers | {-1: -excess(row, powers)}) for row, powers in fractions],
        {j: rewritten(divisor) for j, divisor in divisors.items()} | {-1: _ONE_PLUS_X},
    )


def _room(table: list[Row], degree: int) -> int:
    """Return a whole number r such that nothing overflows while |x| < e^r."""
    largest = max(max(map(fmpz.bit_length, row)) - below.bit_length() for row, below in table)
    return int(
        min(
            max(_LARGEST_EXPONENT / 2 - largest, 0) * math.log(2) / max(degree, len(table[-1].numerators)),
            _MOST_ROOM,
        )
    )


def _argument(x: Expr, room: int) -> list[Step]:
    """Assign y, which is x, or 1/x where |x| exceeds e^room."""
    if not isinstance(x, sympy.exp):
        return [(_flip, abs(x) > 2**room), (_y, sympy.Piecewise((1 / x, _flip), (x, True)))]
    exponent = sympy.Piecewise((-x.exp, _flip), (x.exp, True)) if room else -sympy.Abs(x.exp, evaluate=False)
    return [(_flip, x.exp > room), (_y, sympy.exp(exponent, evaluate=False))]


def _scale(rows: list[fmpq_poly]) -> fmpq:
    """Return the power of 2 that, divided k times out of row k, best fits the table into float64."""
    needed, allowed = -math.inf, 0.0
    for k, row in enumerate(rows):
        if k and row:
            below = row.denom().bit_length()
            sizes = [c.bit_length() - below for c in row.numer().coeffs() if c]
            needed = max(needed, (max(sizes) - _LARGEST_EXPONENT) / k)
            allowed = min(allowed, (min(sizes) + _LARGEST_EXPONENT) // k)
    return fmpq(2) ** min(math.ceil(max(needed, allowed)), _LARGEST_EXPONENT)
