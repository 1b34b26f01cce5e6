"""The limits in which a series is taken, or a formula's order is judged."""

import re
from fractions import Fraction
from typing import Any, NamedTuple

from derive.algebra.terms import ONE, Term, call, negated, raised
from derive.algebra.variables import ETA, SIGMA, V
from derive.reading.printer import show
from numeric.arguments import one_of


class Limit(NamedTuple):
    """A series is in powers of what vanishes: sigma**sign or, in a tail, exp(sign * eta).

    `region` says where it is of use, and `etas` and `sds` make a box there.
    """

    name: str
    in_tail: bool
    sign: int
    region: str
    etas: tuple[float, float]
    sds: tuple[float, float]

    @property
    def stride(self) -> int:
        """How many powers make one order."""
        return 1 if self.in_tail else 2

    @property
    def approach(self) -> str:
        return f"as {self.name.replace('=', ' -> ')}"

    def order_text(self, order: int) -> str:
        """Name the last power that an order includes."""
        if self.in_tail:
            return self.text(order) if order else "the constant term"
        return f"v^{self.sign * order}"

    def text(self, power: int | Fraction) -> str:
        return show(self.size(power)).replace("**", "^")

    def size(self, power: int | Fraction) -> Term:
        """Return a power of what vanishes, in v where that is whole.

        >>> LARGE_SPREAD.size(4), LIMITS["eta=-inf"].size(2)
        ((v ^ -2), exp((2 * eta)))
        """
        if not (power := power * self.sign):
            return ONE
        if self.in_tail:
            return call("exp", ETA * power if power > 0 else negated(ETA * -power))
        base, exponent = (SIGMA, power) if power % 2 else (V, power // 2)
        return base if exponent == 1 else raised(base, exponent)


SMALL_SPREAD = Limit("sd=0", False, 1, "small v", (-6.0, 6.0), (0.0, 2.0))
LARGE_SPREAD = Limit("sd=inf", False, -1, "large v", (-6.0, 6.0), (5.0, 20.0))
LIMITS = {
    limit.name: limit
    for limit in (
        SMALL_SPREAD,
        LARGE_SPREAD,
        Limit("eta=-inf", True, 1, "eta far below 0", (-15.0, -5.0), (0.0, 1.0)),
        Limit("eta=inf", True, -1, "eta far above 0", (5.0, 15.0), (0.0, 1.0)),
    )
}
_SPELLINGS = {
    r"\s|\+": "",
    "->|→": "=",
    "−": "-",
    "^(sigma|σ|var|v)=": "sd=",
    "η": "eta",
    "(infinity|oo|∞)$": "inf",
}


def resolve_limit(limit: Any) -> Limit:
    """Return the limit of this name. None is the usual one, in which v falls to 0.

    >>> resolve_limit("sigma -> Inf").name
    'sd=inf'
    """
    if limit is None or isinstance(limit, Limit):
        return limit or SMALL_SPREAD
    name = limit.lower() if isinstance(limit, str) else ""
    for pattern, usual in _SPELLINGS.items():
        name = re.sub(pattern, usual, name)
    return LIMITS.get(name) or LIMITS[one_of("limit", limit, LIMITS)]
