"""The error of each order against quadrature: it must fall as fast as the first omitted term.

That is v^(n+1) for order n, as a rule. A skewed law leaves sigma^(2n+1); a coefficient that is 0 hands over
to the next; and past its last moment Student's t leaves sigma^df.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import accumulate, islice
from typing import NamedTuple

from derive.series.series import Series
from derive.verification.report import Check
from derive.verification.sample import CheckPoint, Real
from numeric.model import Model
from numeric.progress import progress
from numeric.testing.truth import reference_values

TOLERANCE = 0.05
GUARD_DIGITS = 12
ATTEMPTS = 3
# At a sigma above 10^-2, later terms would blur the exponent.
LEAST_DECADES = 2


class Omitted(NamedTuple):
    """The leading term of an error is 10^size sigma^power. If not `known`, the power is a lower bound.

    It outweighs the term after it a hundredfold once sigma is below 10^-clear.
    """

    power: float
    size: float = 0
    known: bool = True
    clear: float = 0

    def digits(self, decades: float) -> int:
        """Return the digits that it takes to measure this term at sigma = 10^-decades."""
        return GUARD_DIGITS + max(0, math.ceil(decades * self.power - self.size))

    def measurable(self, decades: float, digits: int) -> bool:
        return not self.known or (decades >= self.clear and self.digits(decades) <= digits + 1)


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


def checks(series: Mapping[str, Series], samples: Sequence[CheckPoint]) -> Iterator[Check]:
    measured = [_settled_rates(series, sample) for sample in samples]
    for name, one in series.items():
        rates = [rate for found in measured for rate in found[name]]
        wrong = [rate for rate in rates if not rate.miss <= TOLERANCE]
        if wrong:
            detail = str(min(wrong, key=lambda rate: rate.order))
        elif not rates:
            detail = "no order could be measured within the reference's digits"
        else:
            # Past an order that was out of reach, an unseen error does not show that the series ends.
            complete = len({rate.order for rate in rates}) > one.order
            top = max(rates, key=lambda rate: (complete or rate.measured < math.inf, rate.order, rate.miss))
            detail = f"{top}; so do lower orders" if top.order else str(top)
            detail += "; higher ones need more digits than the reference has" if top.order < one.order else ""
        yield Check("Error against quadrature", name, bool(rates) and not wrong, detail)


def _settled_rates(series: Mapping[str, Series], sample: CheckPoint) -> dict[str, list[Rate]]:
    """Measure at a small sigma, and again at smaller ones while later terms may still be interfering.

    Trying again cannot excuse a wrong coefficient, which only stands out more as sigma falls.
    """
    omitted = {
        name: [_omitted(sample, name, n) for n in range(one.order + 1)] for name, one in series.items()
    }
    terms = [term for row in omitted.values() for term in row]
    most = sample.most_measured
    fitting = ((most - GUARD_DIGITS + term.size) / term.power for term in terms if term.known)
    room = max(LEAST_DECADES, min(fitting, default=most))
    # Under a skewed law the next term is smaller only by a factor of sigma, not of v.
    decades = max(3 if sample.law.symmetric else 5, 20 / (sample.order + 1), *(term.clear for term in terms))
    for _ in range(ATTEMPTS):
        decades = min(decades, room)
        digits = min(most, max(term.digits(decades) for term in terms))
        rates = _rates(series, sample, omitted, decades, digits)
        if decades == room or all(rate.miss <= TOLERANCE for row in rates.values() for rate in row):
            break
        decades *= 2.5
    return rates


def _omitted(sample: CheckPoint, quantity: str, order: int) -> Omitted:
    values = sample.values(quantity)
    sizes = (
        (power, sample.mp.mag(values[power]) * math.log10(2))
        for power in range(2 * order + 1, len(values))
        if values[power] and not sample.cancel([values[power]])
    )
    if leading := list(islice(sizes, 2)):
        (power, size), *later = leading
        return Omitted(power, size, clear=max([0, *((s - size + 2) / (j - power) for j, s in later)]))
    df = sample.law.numeric().parameters.get("df", math.inf)
    return Omitted(float(df)) if df <= len(values) + 1 else Omitted(len(values), known=False)


def _rates(
    series: Mapping[str, Series],
    sample: CheckPoint,
    omitted: dict[str, list[Omitted]],
    decades: float,
    digits: int,
) -> dict[str, list[Rate]]:
    sd = Fraction(1, 2 ** math.floor(decades * math.log2(10)))
    near, far = (_errors(series, sample, spread, digits) for spread in (sd, 2 * sd))

    def exponent(small: Real, large: Real) -> float:
        return math.log(sample.mp.fdiv(large, small, prec=53), 4) if small and large else math.inf

    return {
        quantity: [
            Rate(order, term, exponent(near[quantity][order], far[quantity][order]))
            for order, term in enumerate(terms)
            if term.measurable(decades, digits)
        ]
        for quantity, terms in omitted.items()
    }


def _errors(
    series: Mapping[str, Series], sample: CheckPoint, sd: Fraction, digits: int
) -> dict[str, list[Real]]:
    """Return the error of each order, or 0 where it is lost among the reference's last digits."""
    mp, model = sample.mp, Model(sample.link.numeric(), sample.law.numeric())
    true = reference_values(list(series), sample.x, sd, model, digits)
    errors = {}
    for name, one in progress(series.items(), "Errors against quadrature"):
        terms = [c * mp.convert(sd) ** j for j, c in enumerate(sample.values(name))]
        sums = list(accumulate(terms))[: 2 * one.order + 1 : 2]
        value = mp.convert(true[name])
        noise = abs(value) * mp.mpf(10) ** (3 - digits)
        errors[name] = [abs(value - total) if abs(value - total) > noise else 0 for total in sums]
    return errors
