"""Polynomials that are within a known relative error of 1/(1 + w) and 1/(1 + w)^2 on 0 <= w <= 1.

With r(w) = T_n(1 - 2w)/T_n(3), which is 1 at w = -1 and at most 1/T_n(3) in size on [0, 1],

    (1 + w) P(w) = 1 - r(w)      and      (1 + w)^2 Q(w) = 1 - r(w) (1 + tilt (1 + w)),

where tilt = -r'(-1) makes the second root double. P is the acceleration of Cohen, Rodriguez Villegas and
Zagier. proofs/approximation.py carries these errors over to m, g and the slope.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import count

from flint import arb, fmpq, fmpq_poly, fmpz_poly

_ONE_PLUS_W = fmpq_poly([1, 1])


@dataclass(frozen=True)
class Chebyshev:
    """P and Q with `terms` coefficients each.

    >>> print(*Chebyshev(2).mean_weights)
    16/17 -8/17
    """

    terms: int

    @classmethod
    def shortest(cls, quantity: str, tolerance: float) -> "Chebyshev":
        return next(each for each in map(cls, count(1)) if each.bound(quantity) <= tolerance)

    @cached_property
    def _residual(self) -> fmpq_poly:
        wave = fmpq_poly(fmpz_poly.chebyshev_t(self.terms))(fmpq_poly([1, -2]))
        return wave / wave(-1)

    @cached_property
    def _tilt(self) -> fmpq:
        return -self._residual.derivative()(-1)

    @property
    def mean_weights(self) -> list[Fraction]:
        """The coefficients of P, in rising powers."""
        return _fractions((1 - self._residual) // _ONE_PLUS_W)

    @property
    def density_weights(self) -> list[Fraction]:
        """The coefficients of Q, in rising powers."""
        return _fractions((1 - self._residual * (1 + self._tilt * _ONE_PLUS_W)) // _ONE_PLUS_W**2)

    def bound(self, quantity: str) -> float:
        """Return the largest error, rounded up: absolute for g, and otherwise relative."""
        error = self._residual(0)
        if quantity == "g":
            bound = 2 * arb(error).atanh()
        else:
            bound = arb(error * (2 + 2 * self._tilt) / (1 - error) if quantity == "slope" else error)
        return math.nextafter(float(bound.upper()), math.inf)


def _fractions(polynomial: fmpq_poly) -> list[Fraction]:
    return [Fraction(int(number.p), int(number.q)) for number in polynomial.coeffs()]
