"""Series in 1/sigma, and in the exponential of eta that vanishes in a tail."""

import math
from fractions import Fraction
from typing import Any

from derive.algebra.balls import exactly
from derive.algebra.evaluation import Algebra
from derive.algebra.terms import ONE, Term, Unsupported, uses
from derive.algebra.variables import ETA, SIGMA
from derive.formula.order.coefficients import Coefficients
from derive.formula.order.power_series import LOGARITHMIC, PowerSeries, Truncated
from derive.formula.order.true_series import holds_eta, in_limit
from derive.model import Model
from derive.quantity.names import by_name, written_out

# An exponent that is not rational is replaced by one this close to it.
_DENOMINATOR = 2**120
_LARGEST_RATE = 1000


class InLimit(PowerSeries):
    """`eta` and `sigma` give those variables as series, by their terms."""

    base: Coefficients

    def __init__(self, base: Coefficients, span: int, eta: dict[int, Any], sigma: dict[int, Any]) -> None:
        super().__init__(base, span, base.ring.budget, base.pivots)
        self.eta = Truncated(self, eta)
        Algebra.__init__(self, {ETA: self.eta, SIGMA: Truncated(self, sigma)})

    def _led(self, x: Truncated) -> Truncated:
        """Even a lone term is a pivot if it holds eta, since its degree may fall at some sigma."""
        if x.terms and self.base.is_slow(x[x.lowest]):
            self.pivots.append(x[x.lowest])
        return super()._led(x)

    def root(self, x: Truncated, power: Fraction) -> Truncated:
        if power < 0 and x.lowest == math.inf:
            raise Unsupported("division by zero")
        return super().root(x, power)

    def sign(self, x: Truncated) -> Truncated:
        self.pivots += [x[x.lowest]] if x.terms else []
        return super().sign(x)

    def abs(self, x: Truncated) -> Truncated:
        return self.constant(self.base.abs(x[0])) if self._is_fixed(x) else super().abs(x)

    def _is_fixed(self, x: Truncated) -> bool:
        return x.is_constant and not self.base.is_slow(x[0])

    def average(self, term: Term) -> Truncated:
        name = named.head if (named := by_name(term)) and self._has_series(named) else None
        # At sigma = 0 all laws agree, and the normal's moments are defined there.
        model = Model(self.model.link) if self.base(SIGMA).is_zero() else self.model
        if name and (true := in_limit(model, name, self.base.limit, self.span)):
            self.base.reach = min(self.base.reach, true.reach)
            terms = {power: self.base(coefficient) for power, coefficient in true.coefficients.items()}
            return Truncated(self, terms, true.order)
        if uses(closed := self.model.closed(written_out(term)), ("E", "solve")):
            raise Unsupported("no true series")
        return self(closed)

    def _has_series(self, named: Term) -> bool:
        return True


class ForLargeSpread(InLimit):
    """What stays fixed is eta/sigma, or else eta, if the `truth` holds that."""

    def __init__(self, base: Coefficients, span: int, truth: Term) -> None:
        self._holds_eta = holds_eta(truth)
        super().__init__(base, span, {0 if self._holds_eta else -1: base(ETA)}, {-1: base(ONE)})

    def _has_series(self, named: Term) -> bool:
        return holds_eta(named) == self._holds_eta


class ForTail(InLimit):
    """Every order is up to powers of eta. A power need not be whole, but then only its first term is kept."""

    def __init__(self, base: Coefficients, span: int) -> None:
        super().__init__(base, span, {0: base(ETA)}, {0: base(SIGMA)})
        self._logarithm = base(ETA) * base.limit.sign

    def apply(self, name: str, *values: Any) -> Truncated:
        if name in ("number", "root") or all(map(self._is_fixed, values)):
            return super().apply(name, *values)
        return Algebra.apply(self, name, *values)

    def _runs_off(self, x: Truncated) -> int:
        if x.lowest == 0 and x.terms and self.base.leading(x[0])[0] > 0:
            return self.base.final_sign(x[0])
        return super()._runs_off(x)

    def root(self, x: Truncated, power: Fraction) -> Truncated:
        if not x.terms:
            return super().root(x, power)
        return super().root(x.shifted(-x.lowest), power).shifted(x.lowest * power)

    def exp(self, x: Truncated) -> Truncated:
        if x.lowest != 0 or not x.terms or (degree := self.base.leading(x[0])[0]) < 1:
            return super().exp(x)
        if degree > 1:
            if self._runs_off(x) < 0:
                return Truncated(self, {}, 2 * self.span)
            raise Unsupported("no power series")
        _, top, bottom = self.base.leading(x[0])
        rate = -top / bottom
        rest = x - self._logarithm * rate
        unit = self.constant(self.base.exp(rest[0])) if rest.is_constant else super().exp(rest)
        return unit.shifted(self._exponent(rate))

    def _exponent(self, rate: Any) -> Fraction:
        if (exact := rate.rational()) is not None:
            found = Fraction(int(exact.p), int(exact.q))
        elif (value := self.base.at_point(rate, self.base.case.point)).rad() < 1 / _DENOMINATOR:
            self.base.is_rounded = True
            found = Fraction(round(exactly(value.mid()) * _DENOMINATOR), _DENOMINATOR)
        else:
            raise Unsupported("a power that changes with sigma")
        if abs(found) > _LARGEST_RATE:
            raise Unsupported("too high a power")
        return found

    def expit(self, x: Truncated) -> Truncated:
        if self._runs_off(x) < 0:
            return (odds := self.exp(x)) / (1 + odds)
        return 1 - self.expit(-x) if self._runs_off(x) else super().expit(x)

    def log(self, x: Truncated) -> Truncated:
        if not x.terms or (self.base.is_rounded and x.lowest):
            raise Unsupported("no leading term")
        unit = x.shifted(-x.lowest)
        rest = self.constant(self.base.log(unit[0])) if unit.is_constant else super().log(unit)
        return rest + self._logarithm * self.base.number(Fraction(x.lowest))

    def abs(self, x: Truncated) -> Truncated:
        if x.terms and (sign := self.base.final_sign(x[x.lowest])):
            return x * sign
        return super().abs(x)


def size_of(error: Truncated, power: Any = None) -> Any:
    """Return the order of a term, or of the whole: a power of eta makes it a little larger or smaller."""
    base, power = error.space.base, error.lowest if power is None else power
    if not base.limit.in_tail:
        return power
    degree = base.leading(error[power])[0] if power in error.terms else 1
    return power + LOGARITHMIC * ((degree > 0) - (degree < 0))
