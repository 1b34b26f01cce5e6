"""The series of g by one recurrence, for every link and law.

Let s be v/2 for a symmetric law, and sigma otherwise. Taylor's formula gives m as a series in s
whose terms are moments times derivatives of f. Since f(g) = m, the two derivatives of g are in
the same ratio as those of m:

    (dg/ds) (dm/d eta) = (dg/d eta) (dm/ds).

The link has dropped out. Dividing by f' and comparing powers of s gives each term of g from the
earlier ones. High orders under logit take a faster way to the same terms: see residues.py.
"""

import math
from functools import cached_property

from flint import fmpq, fmpz

from derive.model.laws import Law
from derive.series.engine.field import Field
from derive.series.engine.residues import LogitResidues
from derive.series.engine.ring import Element, to_flint
from derive.series.engine.stream import iterated
from derive.symbols import eta
from numeric.progress import progress

# Below this order the recurrence is as fast.
FIRST_ORDER_BY_RESIDUES = 20


class Predictor:
    """Called with j, gives the factor of sigma^j in g. `ratio` is f''/f', and `order` the one expected.

    Its lists hold k! times the factor of s^k.
    """

    def __init__(self, field: Field, ratio: Element, law: Law, order: int) -> None:
        self._field, self._law, self._order = field, law, order
        self._stride = 2 if law.symmetric else 1
        # f^(j + 1) / f'
        self._ratios = iterated(field.one, lambda last: field.derivative(last) + ratio * last)
        self._m_s: list[Element] = []
        self._g_s: list[Element] = []
        self._m_eta, self._g_eta = [field.one], [field.one]

    def __call__(self, power: int) -> Element:
        k, odd = divmod(power, self._stride)
        if odd or not k:
            return self._field.zero if odd else self._field(eta)
        if k <= self._order and self.residues:
            in_p, rest = self.residues.term(k), (0,) * (self._field.context.nvars() - 1)
            whole = self._field.context.from_dict(
                {(i, *rest): c for i, c in enumerate(in_p.numer().coeffs())}
            )
            term = self._field.element(whole / in_p.denom())
        else:
            for _ in progress(range(len(self._g_s), k), "deriving"):
                self._extend()
            term = self._g_s[k - 1] / self._scale(k)
        return term if self._law.unit == 1 else term * self._field(self._law.unit**power)

    @cached_property
    def residues(self) -> LogitResidues | None:
        law = self._law
        if not (
            self._field.in_p and law.symmetric and law.rational and self._order >= FIRST_ORDER_BY_RESIDUES
        ):
            return None
        powers = range(2, 2 * self._order + 1, 2)
        residues = LogitResidues([to_flint(law.raw_moment(j)) / fmpz.fac_ui(j) for j in powers])
        return residues if residues.suffices else None

    def _scale(self, k: int) -> int:
        return math.factorial(k) * self._stride**k

    def _extend(self) -> None:
        m_s, m_eta, g_s, g_eta = self._m_s, self._m_eta, self._g_s, self._g_eta
        k = len(g_s)
        j = self._stride * (k + 1)
        # Scaled so that it is 1 for the normal law, whose arithmetic is then in integers.
        weight = self._field(self._law.raw_moment(j)) * fmpq(self._scale(k + 1), math.factorial(j))
        m_s[k:], m_eta[k + 1 :] = [weight * self._ratios(j - 1)], [weight * self._ratios(j)]
        total = g_eta[k] * m_s[0]
        for i in range(k):
            total += (g_eta[i] * m_s[k - i] - g_s[i] * m_eta[k - i]) * fmpz.bin_uiui(k, i)
        g_eta[k + 1 :] = [self._field.derivative(total)]
        g_s.append(total)
