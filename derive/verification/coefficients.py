"""Each coefficient on its own, against identities that the series engine does not use.

With c_j the factor of sigma^j, and primes for d/d(eta):

    m      m_0 = f, and m_j j! / E z^j is the derivative of the one before
    g      g_0 = eta, and m_sigma g' = m' g_sigma, because m is a function of g
    slope  slope_j = g_j'

Together they fix every coefficient. They are evaluated to more digits than a coefficient's integers
have, so a slip far too small for quadrature to see still shows.
"""

import math
from collections.abc import Iterator, Sequence

from derive.symbols import eta
from derive.verification.report import Check
from derive.verification.sample import Real, Sample
from numeric.progress import progress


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
    for j in progress(powers[1:], "f(g) = m"):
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
