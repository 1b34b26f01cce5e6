"""What can be proved of a formula's error over a range of eta and sd."""

import math
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np
from flint import arb

from derive.algebra.balls import ball
from derive.algebra.functions import domain_parts
from derive.algebra.terms import ONE, Term, Unsupported, call, negated, plus, raised, times
from derive.algebra.variables import ETA, SIGMA
from derive.bounds.measure import measure_of
from derive.bounds.points import enclosure
from derive.bounds.search import STEPS, Bracket, supremum
from derive.bounds.taylor import INFINITY, below
from derive.model import Model
from derive.quantity.enclosures import bounded_form
from numeric.arguments import Range
from numeric.balls import precision

TOLERANCE = 0.01
_WITNESS_BITS = 64
_FAR = Fraction(1, 2)
_ROOT_SCALE = 10**20
# Once a claim is decided, a bound this far below it is not narrowed, and one that is slow to come is left.
_AMPLE, _AFTER_A_WITNESS = 1e-3, STEPS / 10
Place = tuple[float, float]


def decimal(value: float) -> Fraction:
    """A float means the decimal that it prints as."""
    return Fraction(value if isinstance(value, int | Fraction) else repr(float(value)))


class Region(NamedTuple):
    """The range of eta, and that of the variance."""

    etas: tuple[Fraction, Fraction]
    variances: tuple[Fraction, Fraction]

    @classmethod
    def of(cls, etas: Range, sds: Range, variances: Range | None = None) -> "Region":
        low, high = map(decimal, variances) if variances else (decimal(sd) ** 2 for sd in sds)
        return cls((decimal(etas[0]), decimal(etas[1])), (low, high))

    def box(self) -> dict[Term, tuple[Fraction, Fraction]]:
        """Return a box that holds the region. It is a little wider where a root is irrational."""
        return {ETA: self.etas, SIGMA: (_roots(self.variances[0])[0], _roots(self.variances[1])[1])}

    def holds(self, eta: np.ndarray, sd: np.ndarray) -> np.ndarray:
        """Mark the doubles that lie in the region. The one nearest to an end such as 0.1 may not."""
        axes = (self.etas, eta, 1), (self.variances, sd, 2)
        rows, columns = (
            [low <= Fraction(x) ** power <= high for x in points.flat] for (low, high), points, power in axes
        )
        return np.outer(rows, columns)

    def nearest(self, eta: Fraction, sd: Fraction) -> dict[Term, Term | Fraction]:
        variance = min(max(sd**2, self.variances[0]), self.variances[1])
        sigma = sd if variance == sd**2 else call("sqrt", variance)
        return {ETA: min(max(eta, self.etas[0]), self.etas[1]), SIGMA: sigma}


def _roots(variance: Fraction) -> tuple[Fraction, Fraction]:
    scale = variance.denominator * _ROOT_SCALE
    low = Fraction(math.isqrt(int(variance * scale**2)), scale)
    return low, low if low**2 == variance else low + Fraction(1, scale)


def _less(first: Term, second: Term) -> Term:
    """The operators would drop x from 0 * x, though x may be undefined."""
    return plus(first, negated(second))


class Certifier:
    """Bounds formula - truth. `hint` is where a search found the largest error."""

    def __init__(self, model: Model, truth: Term, formula: Term, region: Region, hint: Place | None = None):
        self.model, self.truth, self.formula, self.region, self.hint = model, truth, formula, region, hint

    @cached_property
    def is_real(self) -> bool:
        """Whether no root, logarithm or quantile in the formula is given a negative number, by proof."""
        parts = (part for part, signed in domain_parts(self.formula) if signed and not part.is_random)
        return all(self._bracket(negated(part), Fraction(), False, False).holds for part in parts)

    def error(self, within: float | None = None, relative: bool = False, narrow: bool = True) -> Bracket:
        """Bracket the largest size of the error. Without `narrow`, spend little beyond deciding `within`."""
        limit = None if within is None else decimal(within)
        error = self._relative_error() if relative else _less(self.formula, self.truth)
        return self._bracket(error, limit, True, narrow)

    def _relative_error(self) -> Term:
        """Where the formula is far too small, truth / truth is better not left to the bounds."""
        inverse = raised(self.truth, -1)
        shortfall = _less(ONE, times(self.formula, inverse))
        centre = (sum(ends, Fraction()) / 2 for ends in self.region.box().values())
        with suppress(Unsupported):
            if (
                self._at(bounded_form(shortfall, self.model), next(centre), next(centre), False, _FAR).holds
                is False
            ):
                return shortfall
        return times(_less(self.formula, self.truth), inverse)

    def side(self, above: bool) -> Bracket:
        """Decide whether the formula is never below the truth, or else never above it."""
        excess = _less(self.truth, self.formula) if above else _less(self.formula, self.truth)
        return self._bracket(excess, Fraction(), False, False)

    def _bracket(self, written: Term, limit: Fraction | None, absolute: bool, narrow: bool) -> Bracket:
        try:
            term, measure = bounded_form(written, self.model), measure_of(self.model.law)
        except Unsupported as error:
            return Bracket(-INFINITY, INFINITY, None, None, f"it needs {error}")
        hinted = self.hint and self._at(term, Fraction(self.hint[0]), Fraction(self.hint[1]), absolute, limit)
        if hinted and hinted.holds is False and not absolute:
            return hinted
        found = supremum(
            term,
            self.region.box(),
            measure=measure,
            limit=limit,
            tolerance=TOLERANCE if absolute else None,
            floor=0 if narrow or not limit else float(limit) * _AMPLE,
            absolute=absolute,
            limits=True,
            steps=_AFTER_A_WITNESS if hinted and hinted.holds is False and not narrow else STEPS,
        )
        if found.at and self.region.nearest(found.at[ETA], found.at[SIGMA]) != found.at:
            inside = self._at(term, found.at[ETA], found.at[SIGMA], absolute, limit)
            reason = found.reason or "the bounds do not close at the edge of the range"
            found = inside._replace(high=found.high, holds=found.holds or inside.holds, reason=reason)
        if hinted and hinted.low > found.low:
            holds = found.holds if hinted.holds is None else hinted.holds
            found = found._replace(low=hinted.low, at=hinted.at, holds=holds)
        return found

    def _at(self, term: Term, eta: Fraction, sd: Fraction, absolute: bool, limit: Fraction | None) -> Bracket:
        """Return what the value at one point shows."""
        value = arb.nan()
        with suppress(Unsupported):
            value = enclosure(
                term, self.region.nearest(eta, sd), _WITNESS_BITS, measure_of(self.model.law), 0
            )
        with precision(2 * _WITNESS_BITS):
            low = below(abs(value) if absolute else value)
            holds = False if limit is not None and low > ball(limit) else None
        return Bracket(low, INFINITY, {ETA: eta, SIGMA: sd}, holds, "")
