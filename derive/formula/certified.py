"""What can be proved of a formula's error over a range of eta and sd."""

import math
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from flint import arb

from derive.algebra.balls import ball
from derive.algebra.terms import ONE, Term, Unsupported, negated, plus, raised, times
from derive.algebra.variables import ETA, SIGMA
from derive.bounds.measure import measure_of
from derive.bounds.points import enclosure
from derive.bounds.search import STEPS, Bracket, supremum
from derive.bounds.taylor import INFINITY, below
from derive.formula.region import Region, decimal
from derive.formula.surface import radicands
from derive.model import Model
from derive.quantity.enclosures import bounded_form
from numeric.balls import precision

TOLERANCE = 0.01
_WITNESS_BITS = 64
_FAR = Fraction(1, 2)
# Once a claim is decided, a bound this far below it is not narrowed, and one that is slow to come is left.
_AMPLE, _AFTER_A_WITNESS = 1e-3, STEPS / 10
_NO_ERROR = Bracket(arb(0), arb(0), None, True, "")


def error_bound(error: Bracket) -> float | None:
    _, high = error.floats()
    return high if math.isfinite(high) else None


def _less(first: Term, second: Term) -> Term:
    """The operators would drop x from 0 * x, though x may be undefined."""
    return plus(first, negated(second))


@dataclass
class Certifier:
    """Bounds formula - truth. `hint` is where a search found the largest error."""

    model: Model
    truth: Term
    formula: Term
    region: Region
    hint: tuple[float, float] | None = None
    is_exact: bool = False

    @cached_property
    def _has_no_error(self) -> bool:
        """Exactness speaks only of where the formula is real, but a bound covers the whole region."""
        deficits = map(negated, radicands(self.model, self.formula))
        return self.is_exact and all(self._bracket(deficit, Fraction()).holds for deficit in deficits)

    def is_unreal_at(self, eta: float, sd: float) -> bool:
        """Whether a root, logarithm or quantile in the formula is given a negative number, by proof."""
        for part in radicands(self.model, self.formula):
            with suppress(Unsupported):
                deficit = bounded_form(negated(part), self.model)
                if self._at(deficit, Fraction(eta), Fraction(sd), False, Fraction()).holds is False:
                    return True
        return False

    def error(self, within: float | None = None, relative: bool = False, narrow: bool = True) -> Bracket:
        """Bracket the largest size of the error. Without `narrow`, spend little beyond deciding `within`."""
        if self._has_no_error:
            return _NO_ERROR
        limit = None if within is None else decimal(within)
        error = self._relative_error() if relative else _less(self.formula, self.truth)
        return self._bracket(error, limit, absolute=True, narrow=narrow)

    def _relative_error(self) -> Term:
        """Where the formula is far too small, truth / truth is better not left to the bounds."""
        inverse = raised(self.truth, -1)
        shortfall = _less(ONE, times(self.formula, inverse))
        eta, sd = (sum(ends, Fraction()) / 2 for ends in self.region.box().values())
        with suppress(Unsupported):
            if self._at(bounded_form(shortfall, self.model), eta, sd, False, _FAR).holds is False:
                return shortfall
        return times(_less(self.formula, self.truth), inverse)

    def side(self, above: bool) -> Bracket:
        """Decide whether the formula is never below the truth, or else never above it."""
        excess = _less(self.truth, self.formula) if above else _less(self.formula, self.truth)
        return _NO_ERROR if self._has_no_error else self._bracket(excess, Fraction())

    def _bracket(
        self, written: Term, limit: Fraction | None, absolute: bool = False, narrow: bool = False
    ) -> Bracket:
        """Decide whether a term passes `limit`. With `absolute`, bracket its size as well."""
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
        value, point = arb.nan(), self.region.nearest(eta, sd)
        with suppress(Unsupported):
            value = enclosure(term, point, _WITNESS_BITS, measure_of(self.model.law), 0)
        with precision(2 * _WITNESS_BITS):
            low = below(abs(value) if absolute else value)
            holds = False if limit is not None and low > ball(limit) else None
        return Bracket(low, INFINITY, {ETA: eta, SIGMA: sd}, holds, "")
