"""The true coefficients of an average, as terms."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from derive import series
from derive.algebra.conversion import by_name, from_sympy
from derive.algebra.terms import Term, Unsupported, call, substitute, uses
from derive.algebra.variables import ETA, SIGMA
from derive.model import Model
from derive.model.links import LINKS
from derive.quantity.definition import Quantity
from derive.quantity.limits import Limit
from derive.quantity.names import NAMED, written_out
from derive.series.engine import limits
from derive.series.engine.limits.tail import TailTerms
from numeric.errors import InputError

# The highest order compared, lower where the true coefficients grow faster.
MAX_ORDER = 101
MAX_ORDER_SKEWED = 40
MAX_ORDER_UNNAMED = 13  # a link of one's own, or an expectation that is not in the table
MAX_ORDER_TRANSCENDENTAL = 9


def coefficients(model: Model, average: Term, span: int) -> list[Term]:
    """Return the factors of sigma**j for j below `span`, or for as many j as have one."""
    if model.moments is None:
        if SIGMA in written_out(average).free:
            raise Unsupported("no moments")
        return coefficients(Model(model.link), average, 1)  # at sigma = 0 all laws agree
    span = min(span, 2 * _highest_order(model, average) + 1)
    known = _known(model, average)
    if len(known) < span:
        try:
            found = series.expand(Quantity(average.head, average), span // 2, link=model.link, law=model.law)
        except InputError as error:
            raise Unsupported(str(error)) from None
        start = len(known)
        known[start:span] = [from_sympy(found.sigma_coefficient(j)) for j in range(start, span)]
    return known[:span]


class InPowers(NamedTuple):
    """A true series in another limit, up to O(`order`). It is valid for sigma below `reach`."""

    coefficients: dict[int, Term]
    order: int
    reach: float


def holds_eta(truth: Term) -> bool:
    """Whether eta stays fixed as sigma grows, and not eta/sigma, as for the inverse."""
    return uses(written_out(truth), ["solve"])


@lru_cache(maxsize=64)
def in_limit(model: Model, name: str, limit: Limit, span: int) -> InPowers | None:
    """Return the terms below the power `span`, if there is a series. As sigma grows, ETA is eta/sigma."""
    try:
        highest = limits.in_limit(name, 0, model.link, model.law, limit).limit
        order = min(math.ceil((span - 1) / limit.stride), highest)
        found = limits.in_limit(name, order, model.link, model.law, limit)
    except InputError:
        return None
    if found.remainder is None:
        return None
    meanings = {found.field.meanings[i]: found.meaning(i) for i in found.used}
    written = {
        j: found.field.expression(term).xreplace(meanings) for j, term in found.terms.items() if j < span
    }
    is_quantile = holds_eta(call(name, ETA)) and not limit.in_tail
    fixed = {ETA: call("probit", call("f", ETA, 0))} if is_quantile else {}
    terms = {j: substitute(from_sympy(term, _unfolded), fixed) for j, term in written.items()}
    reach = found.reach(found.last_moment + 1) if isinstance(found, TailTerms) else math.inf
    return InPowers(terms, min(span, found.last_power + 1), reach)


def _unfolded(node: Any, convert: Callable[[Any], Term]) -> Term:
    return _one_step(node) if hasattr(node, "one_step") else by_name(node, convert)


@lru_cache(maxsize=256)
def _one_step(node: Any) -> Term:
    return from_sympy(node.one_step(), _unfolded)


@lru_cache(maxsize=64)
def _known(model: Model, average: Term) -> list[Term]:
    return []


def _highest_order(model: Model, average: Term) -> int:
    moments = model.moments
    assert moments is not None
    orders = [moments.last_order, MAX_ORDER if moments.symmetric else MAX_ORDER_SKEWED]
    if model.link.name not in LINKS or average.head not in NAMED:
        orders.append(MAX_ORDER_UNNAMED)
    if not moments.rational:
        orders.append(MAX_ORDER_TRANSCENDENTAL)
    return min(orders)
