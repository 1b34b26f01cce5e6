"""Each coefficient on its own, against identities that the series engine does not use.

With c_j the factor of sigma^j, and primes for d/d(eta):

    m      m_0 = f, and m_j j! / E z^j is the derivative of the one before
    g      g_0 = eta, and m_sigma g' = m' g_sigma, because m is a function of g
    slope  slope_j = g_j'

Together they fix every coefficient. They are evaluated to more digits than a coefficient's integers
have, so a slip far too small for quadrature to see still shows.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from typing import Any

import sympy

from derive.series.precise import in_context, new_context
from derive.series.series import Series
from derive.symbols import eta, p, v
from derive.verification.report import Check

# No symmetry makes a coefficient vanish at these.
ETAS = (Fraction(-13, 10), Fraction(7, 10))
Real = Any  # an mpmath number


class Sample:
    """The published coefficients of the three series at one eta, and their derivatives there."""

    def __init__(self, x: Fraction, series: Sequence[Series], order: int) -> None:
        self.x, self.order, self._series = x, order, series
        self.link, self.law = series[0].link, series[0].law
        self.digits = 50 + 4 * order
        # A second difference loses as many digits as it gives, and the polynomials cancel a few more.
        self.mp = new_context(4 * (2 * self.digits + 4 * order + 200))
        self._unit = self.mp.mpf(10) ** -self.digits
        self._step = self.mp.ldexp(1, -2 * (self.digits + 20))
        self.evaluate = self.evaluator(self.mp.convert(x))

    def evaluator(self, x: Real, variance: Real = None) -> Callable[[sympy.Expr], Real]:
        """Return a function that evaluates expressions at a point, without compiling them."""
        mp = self.mp

        @cache
        def value(node: sympy.Expr) -> Real:
            if node.is_Rational:
                return mp.mpf(node.p) / node.q
            if node.is_Symbol:
                return value(self.link.inverse) if node == p else {eta: x, v: variance}[node]
            if node.is_Add or node.is_Mul:
                return (mp.fsum if node.is_Add else mp.fprod)(map(value, node.args))
            if node.is_Pow:
                return value(node.base) ** value(node.exp)
            return in_context((eta,), node.xreplace({p: self.link.inverse}))(mp, x)

        return value

    @cached_property
    def _rows(self) -> dict[str, list[tuple[Real, Real, Real]]]:
        below, above = (self.evaluator(self.mp.convert(self.x) + step) for step in (-self._step, self._step))
        return {
            series.quantity: [(below(c), self.evaluate(c), above(c)) for c in _published(series)]
            for series in self._series
        }

    def values(self, quantity: str) -> list[Real]:
        """Return the factor of each power of sigma, one order past `order` where the law allows."""
        return [middle for _, middle, _ in self._rows[quantity]]

    def derivative(self, quantity: str, j: int, times: int = 1) -> Real:
        below, middle, above = self._rows[quantity][j]
        if times == 1:
            return (above - below) / (2 * self._step)
        return (above - 2 * middle + below) / self._step**2

    def cancel(self, terms: Sequence[Real]) -> bool:
        """Say whether the terms add up to 0, to the working digits."""
        total = abs(self.mp.fsum(terms))
        return not total or total <= self._unit * (self.mp.fsum(terms, absolute=True) + self._unit)


@lru_cache(maxsize=3)
def _published(series: Series) -> list[sympy.Expr]:
    powers = range(2 * series.order + 1)
    return [series.sigma_coefficient(j) if j % 2 else series.coefficient(j // 2) for j in powers]


def _mean_identity(sample: Sample) -> Iterator[list[Real]]:
    m, last, last_weight = sample.values("m"), 0, 1
    yield [m[0], -sample.evaluate(sample.link.inverse)]
    for j in range(1, 2 * sample.order + 1):
        # Even moments are positive, so the last one that is not 0 is at most two back.
        if weight := sample.evaluate(sample.law.moment(j)) / math.factorial(j):
            yield [m[j], -weight / last_weight * sample.derivative("m", last, j - last)]
            last, last_weight = j, weight
        else:
            yield [m[j]]


def _predictor_identity(sample: Sample) -> Iterator[list[Real]]:
    powers = range(2 * sample.order + 1)
    m, g = sample.values("m"), sample.values("g")
    dm, dg = ([sample.derivative(quantity, j) for j in powers] for quantity in ("m", "g"))
    yield [g[0], -sample.evaluate(eta)]
    for j in powers[1:]:
        yield [term for i in range(1, j + 1) for term in (i * m[i] * dg[j - i], -i * g[i] * dm[j - i])]


def _slope_identity(sample: Sample) -> Iterator[list[Real]]:
    for j, value in enumerate(sample.values("slope")[: 2 * sample.order + 1]):
        yield [value, -sample.derivative("g", j)]


_IDENTITIES = {
    "m": (_mean_identity, "the derivatives of f"),
    "g": (_predictor_identity, "f(g) = m"),
    "slope": (_slope_identity, "the derivative of g"),
}


def checks(samples: Sequence[Sample]) -> Iterator[Check]:
    for quantity, (identity, source) in _IDENTITIES.items():
        wrong = [
            j for sample in samples for j, terms in enumerate(identity(sample)) if not sample.cancel(terms)
        ]
        detail = f"each agrees with {source} to {samples[0].digits} digits"
        if wrong:
            power = f"sigma^{min(wrong)}" if min(wrong) % 2 else f"v^{min(wrong) // 2}"
            detail = f"the factor of {power} disagrees with {source}"
        yield Check("Coefficients", quantity, not wrong, detail)
