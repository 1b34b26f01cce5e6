"""Rigorous error control, in Arb's ball arithmetic: Taylor's remainder for m, and what it says of g."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import Any

import sympy
from flint import arb, arb_poly, fmpq_mpoly

from derive.enclosures import enclose, outside_arb
from derive.floating.tails import in_exponentials
from derive.model.laws import resolve_law
from derive.model.links import Link
from derive.series.engine.recurrence import expansion
from derive.series.engine.ring import Ring, to_flint
from derive.series.engine.terms import Terms
from derive.series.evaluation.functions import exact_point
from derive.series.evaluation.stable import univariate
from derive.symbols import eta
from numeric.balls import precision
from numeric.errors import InputError

MAX_BOUND_ORDER = 80


def remainder_bound(series: Terms, sd: Any, var: Any) -> float:
    if series.quantity != "m":
        raise InputError("The rigorous remainder bound is for the series of m. For g, use its enclosure.")
    with precision(_bits(series.order)):
        return _upper(_remainder(series, exact_point(series, 0, sd, var)[1]))


def enclosure(series: Terms, x: Any, sd: Any, var: Any) -> tuple[float, float]:
    if series.quantity == "slope":
        raise InputError("There is a rigorous enclosure of m and of g, but none of the slope.")
    x, variance = exact_point(series, x, sd, var)
    with precision(_bits(series.order)):
        radius = _remainder(series, variance)
        centre = _mean(Terms("m", series.order, series.link, series.law), arb(to_flint(x)), variance)
        low, high = centre - radius, centre + radius
        if series.quantity == "m":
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
        # Under another name logit is expanded in exp(eta). In p, its roots would crowd against 1.
        derivatives = expansion(Link("custom", link.inverse), resolve_law("normal"), (j + 1) // 2)
        ring = derivatives.ring
        _require_bounded_and_smooth(link, ring)
        numerator, denominator = (
            arb_poly(univariate(element, {})) for element in (derivatives.derivative(j), ring.denominator)
        )
        largest = arb()
        for x, at in _real_roots(derivatives.derivative(j + 1), ring):
            largest = largest.max(abs(_ball(link.derivative, at) * numerator(x) / denominator(x) ** (j - 1)))
        return largest


def _unscaled(inverse: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    """Return F and c > 0 such that f(eta) = F(c eta + d), taking both constants out of a lone exponential."""
    written = in_exponentials(inverse)
    for power in written.atoms(sympy.exp):
        rate = power.exp.diff(eta)
        if rate.is_number and rate != 0 and not written.xreplace({power: sympy.Dummy()}).has(eta):
            return written.xreplace({power: sympy.exp(sympy.sign(rate) * eta)}), abs(rate)
    return inverse, sympy.S.One


def _require_bounded_and_smooth(link: Link, ring: Ring) -> None:
    if not all(end.is_finite for end in link.limits):
        raise InputError("There is no uniform bound under this link, because f is unbounded.")
    (variable, *others) = ring.values
    linear = isinstance(variable, sympy.exp) and (variable.exp / eta).is_Rational
    if others or not (linear or variable == eta):
        raise InputError(
            "The rigorous bound needs f''/f' to be a rational function of eta or of exp(c * eta + d)."
        )
    try:
        smooth = link.name != "custom" or sympy.singularities(link.inverse, eta, sympy.Reals).is_empty
    except NotImplementedError:
        smooth = False
    if not smooth or _real_roots(ring.denominator, ring) or not _ball(link.derivative, arb()) > 0:
        raise InputError("The rigorous bound needs f' smooth and positive, which is not shown for this link.")


def _real_roots(element: fmpq_mpoly, ring: Ring) -> list[tuple[arb, arb]]:
    """Return (x, eta) for each root x that the ring's variable takes at a real eta."""
    variable = ring.values[0]
    # Arb isolates every root, and sets the imaginary part of the real ones to exactly 0.
    roots = [root.real for root, _ in univariate(element, {}).complex_roots() if root.imag == 0]
    if variable == eta:
        return [(x, x) for x in roots]
    return [(x, x.log() / to_flint(variable.exp / eta)) for x in roots if not x <= 0]


def _mean(series: Terms, x: arb, variance: Fraction) -> arb:
    values = [_ball(value, x) for value in series.values]

    def at(element: fmpq_mpoly) -> arb:
        powers = (
            math.prod(b**n for b, n in zip(values, ns, strict=True) if n) * c for ns, c in element.terms()
        )
        return sum(powers, arb())

    scale, denominator = (
        _ball(series.law.unit) * arb(to_flint(variance)).sqrt(),
        at(series.ring.denominator),
    )
    total = sum(at(term.numerator) * scale**term.power / denominator**term.weight for term in series.terms)
    return _ball(series.start, x) + _ball(series.factor, x) * total


def _ball(node: sympy.Expr, x: arb | None = None) -> arb:
    """Enclose the value of an expression at eta = x."""
    if (part := outside_arb(node)) is not None:
        raise InputError(f"The rigorous bound cannot enclose {part!s:.60}.")
    return enclose(node, {eta: x})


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
