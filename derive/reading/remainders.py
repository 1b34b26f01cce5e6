"""What a remainder such as O(v^-2) claims, and the limit that it names."""

from fractions import Fraction
from typing import NamedTuple

from derive.algebra.fractions import Fractions
from derive.algebra.functions import derivative
from derive.algebra.ratios import Limits
from derive.algebra.terms import Term, Unsupported, substitute
from derive.algebra.variables import ETA, SIGMA, V

# Room for the highest power of v that can be read, and little for anything else.
_WORK, _SIZES = 1e5, Limits(degree=5000)


class ErrorOrder(NamedTuple):
    """O or, if `little`, o of a power of what vanishes in the `limit`. The power 0 names no limit."""

    power: int | Fraction
    little: bool = False
    limit: str | None = None


def read_remainder(size: Term, little: bool) -> ErrorOrder | None:
    """Read a multiple of sigma^a or of exp(c eta). The limit is the one in which it vanishes.

    >>> read_remainder(V**-2, False)
    ErrorOrder(power=4, little=False, limit='sd=inf')
    """
    size, exact = substitute(size, {V: SIGMA**2}), Fractions(_WORK, _SIZES)
    scales = {ETA: 1, SIGMA: exact.variable(SIGMA, nonnegative=True)}
    exact.variable(ETA)
    try:  # c and a are derivatives of the logarithm
        c, a = ((exact(derivative(size, x)) * scale / exact(size)).rational() for x, scale in scales.items())
    except Unsupported:
        return None
    if a is None or c is None or (a and c):
        return None
    power, limits = Fraction(str(a or c)), ("eta=-inf", "eta=inf") if c else ("sd=0", "sd=inf")
    order = abs(power) if power % 1 else abs(power.numerator)
    return ErrorOrder(order, little, limits[power < 0] if power else None)
