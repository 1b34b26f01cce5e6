"""Padé resummation of a series at one point."""

from dataclasses import dataclass, replace
from typing import Any

from flint import fmpq, fmpq_mat, fmpq_poly

from derive.series.engine.terms import Terms
from derive.series.errors.pointwise import precise_terms, true_value
from derive.series.evaluation.functions import exact_point
from numeric.arguments import whole_number
from numeric.balls import precision
from numeric.errors import InputError

MOST_TERMS = 100


@dataclass(frozen=True)
class Pade:
    """An approximant's value, its measured error, and its poles in v from 0 to the v asked for.

    `degrees` count powers of v, or of sigma under a skewed law.
    """

    value: float
    error: float
    poles: tuple[float, ...]
    degrees: tuple[int, int]


def pade(series: Terms, eta: Any, sd: Any, var: Any, degrees: tuple[int, int] | None) -> Pade:
    x, variance = exact_point(series, eta, sd, var)
    stride = 2 if series.in_powers_of_v else 1
    available = min(2 * series.order // stride, MOST_TERMS)
    if degrees is None:
        # There is no term in sigma itself, so [1/1] in sigma would be only the constant.
        below = 0 if (stride, available) == (1, 2) else available // 2
        degrees = (available - below, below)
    if not isinstance(degrees, tuple | list) or len(degrees) != 2:
        raise InputError(f"degrees must be a pair, such as (2, 2), got {degrees!r:.60}.")
    top, bottom = (whole_number("A degree", degree, 0, MOST_TERMS) for degree in degrees)
    if top + bottom > available:
        raise InputError(
            f"The degrees may add up to at most {available} for this series, got {top} and {bottom}."
        )
    truth = true_value(series, x, variance)
    needed = replace(series, order=-(-(top + bottom) * stride // 2))
    # The variable is scaled to be 1 at the v asked for.
    context, found = precise_terms(needed, x, variance)
    terms = [found.get(j, context.zero) for j in range(0, 2 * needed.order + 1, stride)]
    largest = max(map(context.mag, terms))
    if max(largest, -largest) > 20_000 and any(terms):
        raise InputError("The terms of the series are too large or too small here to be resummed.")
    exact = [_exact(term) if context.mag(term) > -40_000 else fmpq() for term in terms]
    numerator, denominator = _approximant(exact, top, bottom)
    with precision(64):
        roots = [root.real for root, _ in denominator.complex_roots() if root.imag == 0]
    poles = sorted(float(root) ** (2 // stride) * float(variance) for root in roots if 0 < root.mid() <= 1)
    ratio = numerator(1) / denominator(1) if denominator(1) else None
    value = context.nan if ratio is None else context.mpf(int(ratio.p)) / int(ratio.q)
    return Pade(float(value), float(abs(value - truth)), tuple(poles), (top, max(denominator.degree(), 0)))


def _exact(number: Any) -> fmpq:
    negative, mantissa, exponent, _ = number._mpf_
    return (-1) ** negative * int(mantissa) * fmpq(2) ** exponent


def _approximant(terms: list[fmpq], top: int, bottom: int) -> tuple[fmpq_poly, fmpq_poly]:
    """Solve the Padé equations exactly. Where they are singular, a denominator of lower degree is used."""
    series, denominator = fmpq_poly(terms), fmpq_poly([1])
    for size in range(bottom, 0, -1):
        rows = range(top + 1, top + size + 1)
        matrix = fmpq_mat([[terms[i - j] if i >= j else 0 for j in range(1, size + 1)] for i in rows])
        try:
            denominator = fmpq_poly([1, *matrix.solve(fmpq_mat([[-terms[i]] for i in rows])).entries()])
            break
        except ZeroDivisionError:
            continue
    return (series * denominator).truncate(top + 1), denominator
