"""The error of each order at one point, measured against the high-precision reference."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate
from typing import Any

from derive.expressions import whole_number
from derive.laws import LawLike
from derive.links import LinkLike
from derive.series.engine import order_limit
from derive.series.functions import PreciseSeries, exact_point
from derive.series.precise import new_context
from derive.series.series import expand
from derive.series.terms import Terms

DIGITS = 40
SEARCH_LIMIT = 100


@dataclass(frozen=True)
class BestOrder:
    """The order of least measured error. `turned` tells that higher orders were seen to do worse."""

    order: int
    error: float
    turned: bool


def true_value(series: Terms, x: Fraction, variance: Fraction) -> Any:
    from numeric import reference

    function = {
        "m": reference.marginal_mean,
        "g": reference.marginal_predictor,
        "slope": reference.marginal_slope,
    }
    link, law = series.link.numeric(), series.law.numeric()
    return function[series.quantity](x, var=variance, link=link, law=law, digits=DIGITS)


def precise_coefficients(series: Terms, x: Fraction) -> tuple[Any, list[Any]]:
    """Return a context and the factor of each power of sigma, with bits to spare for their cancellation."""
    context = new_context(300 + 16 * series.order + 2 * min(int(abs(x)), 2000))
    found = PreciseSeries(series).coefficients(context, x)
    return context, [found.get(j, context.zero) for j in range(2 * series.order + 1)]


def best_order(
    quantity: str,
    eta: Any,
    *,
    sd: Any = None,
    var: Any = None,
    link: LinkLike = "logit",
    law: LawLike = "normal",
    max_order: int = SEARCH_LIMIT,
) -> BestOrder:
    """Return the order whose series is nearest to the true value at one point, and its error.

    Orders are tried until the error has clearly turned upward, is too small for the 40-digit
    reference to resolve, or the order reaches `max_order` or the limit of the link and law.

    >>> best = best_order("g", 0.5, var=0.25)
    >>> print(best.order, f"{best.error:.0e}")
    19 9e-11
    """
    first = expand(quantity, 0, link=link, law=law).terms
    x, variance = exact_point(first, eta, sd, var)
    truth = true_value(first, x, variance)
    last = min(
        whole_number("max_order", max_order, 10**6), order_limit(first.link, first.law), first.law.last_order
    )
    order = min(last, 24)
    while True:
        context, coefficients = precise_coefficients(Terms(first.quantity, order, first.link, first.law), x)
        sigma = context.sqrt(context.convert(variance))
        sums = list(accumulate(c * sigma**j for j, c in enumerate(coefficients)))[::2]
        errors = [abs(total - truth) for total in sums]
        floor = abs(context.convert(truth)) * context.mpf(10) ** (2 - DIGITS)
        best = min(range(order + 1), key=lambda n: max(errors[n], floor))
        turned = best <= order - min(8, order // 3 + 1) and errors[order] > max(errors[best], floor)
        if errors[best] <= floor:
            return BestOrder(best, float(errors[best]), turned=False)
        if order == last or (turned and errors[order] > 10 * errors[best]):
            return BestOrder(best, float(errors[best]), turned)
        order = min(last, 2 * order)
