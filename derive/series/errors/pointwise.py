"""The error of each order at one point, measured against the high-precision reference."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import mpmath

from derive.model import Model
from derive.model.laws import LawLike
from derive.model.links import LinkLike
from derive.quantity.values import precise_value
from derive.series.engine.limits.terms import LimitTerms
from derive.series.engine.terms import Terms
from derive.series.evaluation.functions import exact_point
from derive.series.evaluation.precise import precise_series
from numeric.arguments import whole_number

DIGITS = 40
SEARCH_LIMIT = 100


@dataclass(frozen=True)
class BestOrder:
    """The order of least measured error. `turned` tells that higher orders were seen to do worse."""

    order: int
    error: float
    turned: bool


def true_value(series: Terms, x: Fraction, variance: Fraction) -> Any:
    return precise_value(series.quantity, Model(series.link, series.law), x, variance, DIGITS)


def precise_terms(series: Terms, x: Fraction, variance: Fraction) -> tuple[Any, dict[int, Any]]:
    """Return a context and the terms by their power, with bits to spare for their cancellation."""
    precise, context = precise_series(series), mpmath.MPContext()
    context.prec = 300 + 16 * series.order + precise.lost_bits(x)
    return context, precise.terms(context, x, variance)


def best_order(
    quantity: Any,
    eta: Any,
    *,
    sd: Any = None,
    var: Any = None,
    link: LinkLike = "logit",
    law: LawLike = "normal",
    max_order: int = SEARCH_LIMIT,
    where: Any = None,
) -> BestOrder:
    """Return the order whose series is nearest to the true value at one point, and its error.

    Orders are tried until the error has clearly turned upward, is too small for the 40-digit
    reference to resolve, or the order reaches `max_order` or the limit of the link and law.

    >>> best = best_order("g", 0.5, var=0.25)
    >>> print(best.order, f"{best.error:.0e}")
    19 9e-11
    """
    return _best(_Scan(Terms.derived(quantity, 0, link, law, where), eta, sd, var, max_order))


def best_of(series: Terms, x: Fraction, variance: Fraction) -> BestOrder:
    """The same, for the full series of which this is a part."""
    return _best(_Scan(replace(series, order=0), x, None, variance, SEARCH_LIMIT))


def _best(scan: "_Scan") -> BestOrder:
    floor = abs(scan.truth) / 10 ** (DIGITS - 2)
    order = min(scan.last, 24)
    while True:
        errors = scan.errors(order)
        best = min(range(order + 1), key=lambda n: max(errors[n], floor))
        turned = best <= order - min(8, order // 3 + 1) and errors[order] > errors[best] > floor
        if errors[best] <= floor or order == scan.last or (turned and errors[order] > 10 * errors[best]):
            return BestOrder(best, float(errors[best]), turned)
        order = min(scan.last, 2 * order)


def errors_by_order(
    quantity: Any,
    eta: Any,
    *,
    sd: Any = None,
    var: Any = None,
    link: LinkLike = "logit",
    law: LawLike = "normal",
    max_order: int = SEARCH_LIMIT,
    where: Any = None,
) -> list[float]:
    """Return the absolute error at one point of orders 0 to `max_order`, or to the limit of the link and law.

    >>> [f"{error:.0e}" for error in errors_by_order("g", 0.5, var=0.25, max_order=2)]
    ['3e-02', '3e-03', '5e-04']
    """
    scan = _Scan(Terms.derived(quantity, 0, link, law, where), eta, sd, var, max_order)
    return list(map(float, scan.errors(scan.last)))


class _Scan:
    def __init__(self, series: Terms, eta: Any, sd: Any, var: Any, max_order: int) -> None:
        self._series = series
        self._x, self._variance = exact_point(series, eta, sd, var)
        limit = series.limit if isinstance(series, LimitTerms) else min(series.limit, series.law.last_order)
        self.last = min(whole_number("max_order", max_order, 0, 10**6), limit)
        self.truth = true_value(series, self._x, self._variance)

    def errors(self, order: int) -> list[Any]:
        context, terms = precise_terms(replace(self._series, order=order), self._x, self._variance)
        stride = self._series.toward.stride
        totals = (context.fsum(x for j, x in terms.items() if j <= n * stride) for n in range(order + 1))
        return [abs(total - self.truth) if context.isfinite(total) else context.inf for total in totals]
