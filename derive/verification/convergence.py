"""The error of each order against quadrature: it must fall as fast as the first omitted term.

That is v^(n+1) for order n, as a rule. A skewed law leaves sigma^(2n+1); a coefficient that is 0 hands over
to the next; and past its last moment Student's t leaves sigma^df.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from derive.series.series import Series
from derive.verification.coefficients import Real, Sample
from derive.verification.report import Check
from numeric import reference

TOLERANCE = 0.05
GUARD_DIGITS = 12
ATTEMPTS = 3


class Omitted(NamedTuple):
    """The leading term of an error is 10^size sigma^power. If not `known`, the power is a lower bound."""

    power: float
    size: float = 0
    known: bool = True


class Rate(NamedTuple):
    """Exponents of v. The measured one is infinite where no error can be seen."""

    order: int
    omitted: Omitted
    measured: float

    @property
    def miss(self) -> float:
        shortfall = self.omitted.power / 2 - self.measured
        return abs(shortfall) if self.omitted.known else max(shortfall, 0)

    def __str__(self) -> str:
        if self.measured == math.inf and not self.omitted.known:
            return f"order {self.order} has no error that quadrature can see"
        expected = f"{'' if self.omitted.known else 'at least '}{self.omitted.power / 2:g}"
        return f"order {self.order} errs like v^{self.measured:.3f}, expected {expected}"


def checks(series: Sequence[Series], samples: Sequence[Sample]) -> Iterator[Check]:
    measured = [_settled_rates(series, sample) for sample in samples]
    for one in series:
        rates = [rate for found in measured for rate in found[one.quantity]]
        wrong = [rate for rate in rates if not rate.miss <= TOLERANCE]
        if wrong:
            detail = str(min(wrong, key=lambda rate: rate.order))
        else:
            detail = str(max(rates, key=lambda rate: (rate.order, rate.miss)))
            detail += "; lower orders hold too" if one.order else ""
        yield Check("Error against quadrature", one.quantity, not wrong, detail)


def _settled_rates(series: Sequence[Series], sample: Sample) -> dict[str, list[Rate]]:
    """Measure at a small sigma, and again at smaller ones while later terms may still be interfering.

    Trying again cannot excuse a wrong coefficient, which only stands out more as sigma falls.
    """
    omitted = {
        one.quantity: [_omitted(sample, one.quantity, n) for n in range(one.order + 1)] for one in series
    }
    terms = [term for row in omitted.values() for term in row]
    most = min(reference.MAX_DIGITS, sample.mp.dps // 2)
    room = min((most - GUARD_DIGITS + term.size) / term.power for term in terms)
    decades = max(3, 20 / (sample.order + 1))
    for _ in range(ATTEMPTS):
        decades = min(decades, room)
        digits = GUARD_DIGITS + max(0, *(decades * term.power - term.size for term in terms))
        rates = _rates(series, sample, omitted, decades, min(math.ceil(digits), most))
        if decades == room or all(rate.miss <= TOLERANCE for row in rates.values() for rate in row):
            break
        decades *= 2.5
    return rates


def _omitted(sample: Sample, quantity: str, order: int) -> Omitted:
    values = sample.values(quantity)
    for power in range(2 * order + 1, len(values)):
        if not sample.cancel([values[power]]):
            return Omitted(power, float(sample.mp.log10(abs(values[power]))))
    df = sample.law.numeric().parameters.get("df", math.inf)
    return Omitted(float(df)) if df <= len(values) + 1 else Omitted(len(values), known=False)


def _rates(
    series: Sequence[Series], sample: Sample, omitted: dict[str, list[Omitted]], decades: float, digits: int
) -> dict[str, list[Rate]]:
    sd = Fraction(1, 2 ** math.floor(decades * math.log2(10)))
    near, far = (_errors(series, sample, spread, digits) for spread in (sd, 2 * sd))
    return {
        quantity: [
            Rate(order, term, float(sample.mp.log(large / small, 4)) if small and large else math.inf)
            for order, (term, small, large) in enumerate(
                zip(terms, near[quantity], far[quantity], strict=True)
            )
        ]
        for quantity, terms in omitted.items()
    }


def _errors(series: Sequence[Series], sample: Sample, sd: Fraction, digits: int) -> dict[str, list[Real]]:
    """Return the error of each order, or 0 where it is lost among the reference's last digits."""
    mp, model = sample.mp, {"link": sample.link.numeric(), "law": sample.law.numeric()}
    true = reference.evaluate(sample.x, sd=sd, digits=digits, **model)
    errors = {}
    for one in series:
        terms = [c * mp.convert(sd) ** j for j, c in enumerate(sample.values(one.quantity))]
        sums = [mp.fsum(terms[: 2 * order + 1]) for order in range(one.order)]
        sums.append(mp.convert(one.lambdify("mpmath")(sample.x, sd=sd, digits=digits + 5)))
        value = mp.convert(true[one.quantity])
        noise = abs(value) * mp.mpf(10) ** (3 - digits)
        errors[one.quantity] = [abs(value - total) if abs(value - total) > noise else 0 for total in sums]
    return errors
