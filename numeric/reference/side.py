"""A link's values at any precision, measured from one of its bounds."""

from fractions import Fraction
from functools import cache, partial
from typing import Any

import numpy as np

from numeric.balls import precision
from numeric.errors import ConvergenceError, InputError
from numeric.model.links import Link
from numeric.model.links.link import PreciseFunction, Stable
from numeric.quantities import Expectations
from numeric.reference.fast_context import fast, to_arb, to_mpmath
from numeric.reference.precision import Real, increasing_root, mp, real
from numeric.reference.rule import Probe

FAR = 1e5  # beyond this, a doubly exponential tail is taken for flat
_STEERING_BITS = 10
_OUTPOSTS = [2**k for k in range(31)]
_VANISHED_BITS = 2**200  # only a doubly exponential tail falls by so many before the last outpost


def _quickly(function: PreciseFunction, x: Real) -> Real:
    """Evaluate a stable function by Arb or, where that underflows, by mpmath."""
    with precision(mp.prec):
        return to_mpmath(function(fast, to_arb(x))) or function(mp, x)


def _log(x: Real) -> Real:
    with precision(mp.prec):
        return to_mpmath(to_arb(x).log())


class Side:
    """A link seen from its nearer bound: `mass` is f - lower (sign 1) or upper - f (sign -1)."""

    def __init__(self, link: Link, eta: Fraction, reach: float = FAR) -> None:
        if not (link.mp_inverse and link.mp_derivative):
            raise InputError(
                f"The reference needs mp_inverse and mp_derivative, which the link {link.name} lacks."
            )
        self.link, self.reach, (lower, upper) = link, reach, link.bounds
        self.sign = -1 if np.isfinite(upper) and (eta > 0 or np.isinf(lower)) else 1
        bound = lower if self.sign > 0 else upper
        self.is_tail, self.origin = bool(np.isfinite(bound)), bound if np.isfinite(bound) else 0
        self._inverse, self._derivative, self.spare = link.mp_inverse, link.mp_derivative, 0
        self._flat_from = cache(self._end_of_tail)
        parts = link.mp_inverse, link.mp_derivative, link.mp_inverse if link.symmetric else link.mp_complement
        self.stable = link.bounds == (0, 1) and all(isinstance(part, Stable) for part in parts)
        # The cancellation worth paying for.
        elementary = all(isinstance(part, Stable) and part.elementary for part in parts)
        self.most_spare_bits = 25_000 if elementary else 3000
        if not self.stable:
            self.spare = self._spare_bits(real(eta))

    def _is_flat(self, x: Real) -> bool:
        """Far beyond any x that matters, a doubly exponential tail would be costly to evaluate."""
        if abs(x) < self.reach or np.isinf(self.link.bounds[bool(x > 0)]):
            return False
        return abs(x) >= self._flat_from(1 if x > 0 else -1)

    def _end_of_tail(self, sign: int) -> float:
        """Return how far out a doubly exponential tail has vanished. Any other tail has no end."""
        if self.link.tails:
            return 0 if self.link.tails[sign > 0].power == np.inf else np.inf
        # This takes mpmath, since in float64 a plain exponential would underflow too.
        falls = (-mp.mag(self._derivative(mp, mp.mpf(sign * x))) for x in _OUTPOSTS)
        return next((x for x, fall in zip(_OUTPOSTS, falls, strict=True) if fall > _VANISHED_BITS), np.inf)

    def _spare_bits(self, eta: Real) -> int:
        """Return the bits that a user's formula loses at eta. Where it is smaller still, it is negligible."""
        earlier = mp.zero
        for spare in (20, 60, 300, 340, 1500, 1540, 5000):
            with mp.extraprec(spare):
                value = self.mass(eta)
            if value and (-mp.mag(value) < spare or mp.almosteq(value, earlier, mp.eps, 0)):
                break
            earlier = value
        return spare + 20

    def mass(self, x: Real) -> Real:
        link = self.link
        if self._is_flat(x):
            return self.sign * (mp.mpf(link.bounds[bool(x > 0)]) - self.origin)
        if self.stable:
            return _quickly(self._tail, x)
        with mp.extraprec(self.spare):
            if self.sign < 0 and link.mp_complement:
                return mp.convert(link.mp_complement(mp, x))
            return self.sign * (mp.convert(self._inverse(mp, x)) - self.origin)

    def derivative(self, x: Real) -> Real:
        if self._is_flat(x):
            return mp.zero
        if self.stable:
            return _quickly(self._derivative, x)
        with mp.extraprec(self.spare):
            return mp.convert(self._derivative(mp, x))

    def _tail(self, context: Any, x: Any) -> Any:
        if self.sign < 0 and self.link.mp_complement:
            return self.link.mp_complement(context, x)
        return self._inverse(context, self.sign * x)

    def on_arb(self) -> tuple[Probe, Probe]:
        """Return `mass` and `derivative` as functions of Arb's numbers."""
        if self.stable:
            return partial(self._tail, fast), partial(self._derivative, fast)
        return lambda x: to_arb(self.mass(to_mpmath(x))), lambda x: to_arb(self.derivative(to_mpmath(x)))

    def levels(self, mass: Real) -> Expectations:
        """Return the expectations that follow from the mean of `mass` alone."""
        mean, shortfall = self.origin + self.sign * mass, (1 - mp.mpf(self.origin)) - self.sign * mass
        unit = (mean if self.sign > 0 else shortfall) if self.link.is_probability else 1
        return Expectations(mean, shortfall, unit=unit)

    def solve(self, mass: Real, start: Real) -> Real:
        """Return the x at which `mass` is reached."""
        if self.is_tail and not mass:
            raise ConvergenceError(
                f"The mean is too close to its bound for the link {self.link.name} to be inverted."
            )

        def miss(x: Real) -> tuple[Real, Real]:
            reached, slope = self.mass(x), self.derivative(x)
            if not self.is_tail:
                return reached - mass, slope
            if not reached > 0:
                return self.sign * mp.ninf, mp.zero
            if int(mp.mag(reached)).bit_length() > mp.prec - _STEERING_BITS:
                slope = mp.zero  # So large a log is all rounding, and so is the ratio of two such values.
            if abs(ratio := _log(reached / mass)) <= 1:
                return self.sign * ratio, slope / reached
            # On the scale of asinh(log), even a doubly exponential tail is nearly straight.
            level = _log(mass)
            value = mp.asinh(level + ratio) - mp.asinh(level)
            return self.sign * value, slope / reached / mp.hypot(1, level + ratio)

        return increasing_root(miss, start, mp.prec - 12)
