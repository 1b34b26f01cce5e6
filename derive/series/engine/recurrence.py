"""One recurrence for every link and law.

Let s be v/2 for a symmetric law, and sigma otherwise. Taylor's formula gives m as a series in s
whose terms are moments times derivatives of f. Since f(g) = m, the two derivatives of g are in
the same ratio as those of m:

    (dg/ds) (dm/d eta) = (dg/d eta) (dm/ds).

The link has dropped out. Dividing by f' and comparing powers of s gives each term of g from the
earlier ones. High orders under logit take a faster way to the same terms: see residues.py.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from flint import fmpq, fmpq_mpoly, fmpz

from derive.model.laws import Law
from derive.model.links import LINKS, Link
from derive.series.engine.residues import LogitResidues
from derive.series.engine.ring import Ring
from numeric.errors import InputError
from numeric.progress import progress

MAX_ORDER = 300
# The work grows with the size of the moments, and much faster with the number of variables.
MAX_ORDER_OTHER_LAWS = 100
MAX_ORDER_TWO_VARIABLES = 30
MAX_ORDER_MANY_VARIABLES = 15
# Below this order the recurrence is as fast.
FIRST_ORDER_BY_RESIDUES = 20


@dataclass(frozen=True)
class Term:
    """The factor of (unit * sigma)^power: numerator / Q^weight, and times f' in the series of m."""

    power: int
    numerator: fmpq_mpoly
    weight: int


def order_limit(link: Link, law: Law) -> int:
    """Return the highest order that is derived for this link and law."""
    if link.name in LINKS and law.label == "normal":
        return MAX_ORDER
    variables = Ring(link, [])
    if not law.rational or len(variables.symbols) > 2:
        return MAX_ORDER_MANY_VARIABLES
    return MAX_ORDER_OTHER_LAWS if len(variables.symbols) == 1 else MAX_ORDER_TWO_VARIABLES


class Expansion:
    """The terms of m, g and the slope, through v^order. Lists hold k! times the factor of s^k."""

    def __init__(self, link: Link, law: Law, order: int) -> None:
        if order > (limit := order_limit(link, law)):
            raise InputError(
                f"The order must be at most {limit} for link {link.label} and law {law.label}, got {order}."
            )
        self.stride = 2 if law.symmetric else 1
        self.powers = range(self.stride, 2 * order + 1, self.stride)
        self.ring = Ring(link, [law.raw_moment(j) for j in self.powers])
        self._residues = None
        if link == LINKS["logit"] and law.symmetric and law.rational and order >= FIRST_ORDER_BY_RESIDUES:
            moments = (moment.leading_coefficient() for moment in self.ring.moments)
            residues = LogitResidues(
                [mu / fmpz.fac_ui(j) for j, mu in zip(self.powers, moments, strict=True)]
            )
            self._residues = residues if residues.suffices else None

    def term(self, quantity: str, power: int) -> Term:
        """Return the term in sigma^power, for a power in `powers`."""
        k = power // self.stride
        if quantity == "slope":
            return Term(power, self.ring.derivative(self.term("g", power).numerator, power - 1), power)
        if quantity == "m":
            numerator = self._weights[k] * self._derivatives[power] / self._scale(k)
        elif self._residues:
            numerator = self.ring.from_univariate(self._residues.term(k))
        else:
            numerator = self._predictor[k - 1] / self._scale(k)
        return Term(power, numerator, power - 1)

    def derivative(self, j: int) -> fmpq_mpoly:
        """Return Q^(j - 1) f^(j) / f', for j up to 2 * order + 1."""
        return self._derivatives[j]

    def _scale(self, k: int) -> int:
        return math.factorial(k) * self.stride**k

    @cached_property
    def _weights(self) -> list[Any]:
        """The moments, scaled so that all are 1 for the normal law. Its arithmetic is then in integers."""
        pairs = enumerate(zip(self.powers, self.ring.moments, strict=True), start=1)
        return [1, *(moment * fmpq(self._scale(k), math.factorial(j)) for k, (j, moment) in pairs)]

    @cached_property
    def _derivatives(self) -> dict[int, fmpq_mpoly]:
        ratios = {1: self.ring.one}
        for j in range(1, self.powers.stop):
            ratios[j + 1] = self.ring.derivative(ratios[j], j - 1) + self.ring.ratio * ratios[j]
        return ratios

    @cached_property
    def _predictor(self) -> list[fmpq_mpoly]:
        """The terms of dg/ds, which are those of g after eta."""
        m_eta = [weight * self._derivatives[self.stride * k + 1] for k, weight in enumerate(self._weights)]
        m_s = [
            weight * self._derivatives[j] for j, weight in zip(self.powers, self._weights[1:], strict=True)
        ]
        g_s: list[fmpq_mpoly] = []
        g_eta = [self.ring.one]
        for k, power in progress(enumerate(self.powers), "deriving", len(self.powers)):
            total = g_eta[k] * m_s[0]
            for i in range(k):
                total += fmpz.bin_uiui(k, i) * (g_eta[i] * m_s[k - i] - g_s[i] * m_eta[k - i])
            g_s.append(total)
            g_eta.append(self.ring.derivative(total, power - 1))
        return g_s


expansion = lru_cache(maxsize=8)(Expansion)
