"""Rigorous error control, in Arb's ball arithmetic: Taylor's remainder for m, and what it says of g."""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from typing import Any

import sympy
from flint import arb

from derive.algebra.balls import Balls
from derive.algebra.conversion import from_sympy
from derive.algebra.terms import Unsupported
from derive.algebra.variables import ETA
from derive.floating.tails import in_exponentials
from derive.model.links import Link
from derive.quantity.definition import resolve_quantity
from derive.series.engine.field import Field
from derive.series.engine.ring import Element, to_flint
from derive.series.engine.stream import iterated
from derive.series.engine.terms import Terms
from derive.series.evaluation.balls import TermsInBalls
from derive.series.evaluation.functions import exact_point
from derive.series.evaluation.stable import univariate
from derive.symbols import eta
from numeric.balls import precision
from numeric.errors import InputError

MAX_BOUND_ORDER = 80


def remainder_bound(series: Terms, sd: Any, var: Any) -> float:
    if series.quantity.name != "m":
        raise InputError("The rigorous remainder bound is for the series of m. For g, use its enclosure.")
    with precision(_bits(series.order)):
        return _upper(_remainder(series, exact_point(series, 0, sd, var)[1]))


def enclosure(series: Terms, x: Any, sd: Any, var: Any) -> tuple[float, float]:
    if series.quantity.name not in ("m", "g"):
        raise InputError(
            f"There is a rigorous enclosure of m and of g, but none of {series.quantity.label:.60}."
        )
    x, variance = exact_point(series, x, sd, var)
    with precision(_bits(series.order)):
        radius = _remainder(series, variance)
        centre = _mean(replace(series, quantity=resolve_quantity("m")), arb(to_flint(x)), variance)
        low, high = centre - radius, centre + radius
        if series.quantity.name == "m":
            least, most = (_ball(end) for end in series.link.limits)
            return max(-_upper(-low), -_upper(-least)), min(_upper(high), _upper(most))
        inverse = series.link.inverse
        return _last(lambda y: _ball(inverse, arb(y)) < low), -_last(lambda y: _ball(inverse, arb(-y)) > high)


def _bits(order: int) -> int:
    return 192 + 16 * order


def _remainder(series: Terms, variance: Fraction) -> arb:
    """Stop Taylor's formula at an even degree j, where E |b|^j is a moment, and bound the odd term too."""
    series.require_numbers()
    if series.order > MAX_BOUND_ORDER:
        raise InputError(f"The rigorous bound is computed up to order {MAX_BOUND_ORDER}, got {series.order}.")
    sigma, total = arb(to_flint(variance)).sqrt(), arb()
    for j in (2 * series.order + 2, 2 * series.order + 1):
        if moment := series.law.moment(j):
            if moment.free_symbols:
                raise InputError(f"The bound needs the value of moment {j}.")
            total += abs(_ball(moment)) * sigma**j / math.factorial(j) * supremum(series.link, j)
    return total


@lru_cache(maxsize=256)
def supremum(link: Link, j: int) -> arb:
    """Enclose sup |f^(j)| over the real line, for j of 2 or more.

    Past its last turning point f^(j) is monotone, and tends to 0 because f is bounded. So the
    supremum is taken at a real root of f^(j+1), and those are the roots of a polynomial.
    """
    with precision(_bits(j // 2)):
        plain, rate = _unscaled(link.inverse)
        if plain != link.inverse:
            return supremum(Link("custom", plain), j) * _ball(rate) ** j
        # Logit is expanded in exp(eta) here. In p, its roots would crowd against 1.
        field = Field()
        derivative = iterated(field.whole(link.inverse), field.derivative)
        index = _variable(link, derivative(2) / derivative(1))
        ratio, largest = TermsInBalls({j: derivative(j) / derivative(1)}), arb()
        for x, at in _real_roots(derivative(j + 1) / derivative(1), index):
            largest = largest.max(abs(_ball(link.derivative, at) * ratio({index: x})[j]))
        return largest


def _unscaled(inverse: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    """Return F and c > 0 such that f(eta) = F(c eta + d), taking both constants out of a lone exponential."""
    written = in_exponentials(inverse)
    for power in written.atoms(sympy.exp):
        rate = power.exp.diff(eta)
        if rate.is_number and rate != 0 and not written.xreplace({power: sympy.Dummy()}).has(eta):
            return written.xreplace({power: sympy.exp(sympy.sign(rate) * eta)}), abs(rate)
    return inverse, sympy.S.One


def _variable(link: Link, ratio: Element) -> int:
    """Return the one generator of `ratio`, which is f''/f', if f is bounded and smooth."""
    if not all(end.is_finite for end in link.limits):
        raise InputError("There is no uniform bound under this link, because f is unbounded.")
    variables = [ratio.ring.meanings[i] for i in ratio.used]
    linear = all(x == eta or (isinstance(x, sympy.exp) and (x.exp / eta).is_Rational) for x in variables)
    if len(variables) != 1 or not linear:
        raise InputError(
            "The rigorous bound needs f''/f' to be a rational function of eta or of exp(c * eta + d)."
        )
    try:
        smooth = link.name != "custom" or sympy.singularities(link.inverse, eta, sympy.Reals).is_empty
    except NotImplementedError:
        smooth = False
    (index,) = ratio.used
    has_pole = any(_real_roots(divisor, index) for divisor, _ in ratio.divisors)
    if not smooth or has_pole or not _ball(link.derivative, arb()) > 0:
        raise InputError("The rigorous bound needs f' smooth and positive, which is not shown for this link.")
    return index


def _real_roots(element: Element, index: int) -> list[tuple[arb, arb]]:
    """Return (x, eta) for each root x that the generator takes at a real eta."""
    variable = element.ring.meanings[index]
    # Arb isolates every root, and sets the imaginary part of the real ones to exactly 0.
    roots = [root.real for root, _ in univariate(element.top, index, {}).complex_roots() if root.imag == 0]
    if variable == eta:
        return [(x, x) for x in roots]
    return [(x, x.log() / to_flint(variable.exp / eta)) for x in roots if not x <= 0]


def _mean(series: Terms, x: arb, variance: Fraction) -> arb:
    values, sigma = {i: _ball(series.value(i), x) for i in series.used}, arb(to_flint(variance)).sqrt()
    return sum((term * sigma**power for power, term in TermsInBalls(series.terms)(values).items()), arb())


def _ball(node: sympy.Expr, x: arb | None = None) -> arb:
    """Enclose the value of an expression at eta = x."""
    try:
        return Balls({ETA: x})(from_sympy(node))
    except Unsupported as part:
        raise InputError(f"The rigorous bound cannot enclose {part}.") from None


def _upper(ball: arb) -> float:
    """Return a double that is certainly not below the ball."""
    if not ball.is_finite():
        return math.inf
    nearest = float(ball.upper())
    return nearest if arb(nearest) >= ball else math.nextafter(nearest, math.inf)


def _last(holds: Callable[[float], bool]) -> float:
    """Return a point at which `holds`, as far right as bisection finds; or -inf if it holds nowhere."""
    reaches = [2.0**k for k in range(0, 64, 3)]
    low = next((-reach for reach in reaches if holds(-reach)), -math.inf)
    high = next((reach for reach in reaches if not holds(reach)), reaches[-1])
    for _ in range(160):
        if not low < (middle := (low + high) / 2) < high:
            break
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low
