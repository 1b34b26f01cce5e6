"""The true coefficients of an average, as terms."""

from functools import lru_cache

from derive import series
from derive.algebra.conversion import from_sympy
from derive.algebra.terms import Term, Unsupported
from derive.algebra.variables import SIGMA
from derive.model import Model
from derive.model.links import LINKS
from derive.quantity.definition import Quantity
from derive.quantity.names import NAMED, written_out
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


@lru_cache(maxsize=64)
def _known(model: Model, average: Term) -> list[Term]:
    return []


def _highest_order(model: Model, average: Term) -> int:
    moments = model.moments
    assert moments is not None
    limits = [moments.last_order, MAX_ORDER if moments.symmetric else MAX_ORDER_SKEWED]
    if model.link.name not in LINKS or average.head not in NAMED:
        limits.append(MAX_ORDER_UNNAMED)
    if not moments.rational:
        limits.append(MAX_ORDER_TRANSCENDENTAL)
    return min(limits)
