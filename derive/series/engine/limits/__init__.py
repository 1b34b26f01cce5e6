"""The series as sigma grows (`spread`) and in the tails of eta (`tail`), or else a `closed` form.

Each supplies the terms of an expectation to the engine, and says what its generators stand for.
"""

from typing import Any

from derive.model.laws import LawLike, resolve_law
from derive.model.links import LinkLike, resolve_link
from derive.quantity.definition import resolve_quantity
from derive.quantity.limits import Limit
from derive.quantity.names import NAMED
from derive.series.engine.limits.closed import ClosedTerms
from derive.series.engine.limits.spread import SpreadTerms
from derive.series.engine.limits.tail import TailTerms
from derive.series.engine.limits.terms import LimitTerms
from derive.series.engine.terms import MAX_ORDER
from numeric.arguments import whole_number
from numeric.errors import InputError


def in_limit(
    quantity: Any, order: int, link: LinkLike, law: LawLike, limit: Limit, where: Any = None
) -> LimitTerms:
    """Return the series, or the closed form where there is no series, or refuse with the reason."""
    order = whole_number("The order", order, 0, MAX_ORDER)
    quantity, link, law = resolve_quantity(quantity, where), resolve_link(link), resolve_law(law)
    if not quantity.name:
        raise InputError(f"A series {limit.approach} is derived only for {', '.join(NAMED)}.")
    series = (TailTerms if limit.in_tail else SpreadTerms)(quantity, order, link, law, toward=limit)
    if reason := series.obstacle:
        if (closed := ClosedTerms(quantity, order, link, law, toward=limit)).form is not None:
            return closed
        raise InputError(f"No series of {quantity.name} is derived {limit.approach}: {reason}.")
    if order > series.limit:
        raise InputError(
            f"The order of {quantity.name} {limit.approach} must be at most {series.limit} for link "
            f"{link.label} and law {law.label}, got {order}."
        )
    _ = series.terms
    return series
