"""The curve g of one link, law and spread, and the choice of method for it."""

from collections.abc import Sequence
from fractions import Fraction

from numeric.laws import Law
from numeric.links import Link
from numeric.reference import logit_normal
from numeric.reference.precision import Point, Real, log2, mp, real


class Curve:
    """The quantities as functions of eta, for a centred law."""

    def __init__(self, link: Link, law: Law, variance: Fraction) -> None:
        self.link, self.law, self.variance = link, law, variance

    def point(self, eta: Fraction, bits: int, wanted: Sequence[str]) -> Point:
        """Return the quantities at eta. Only those `wanted` need be right."""
        raise NotImplementedError

    def rise(self, start: Fraction, end: Fraction, bits: int) -> Real:
        """Return g(end) - g(start), however close the two are."""
        bits += max(0, -log2(end - start)) + max(0, log2(start))
        with mp.workprec(bits + 16):
            return self.point(end, bits, ["g"]).g - self.point(start, bits, ["g"]).g


class Fixed(Curve):
    """No random effect: g is eta."""

    def point(self, eta: Fraction, bits: int, wanted: Sequence[str]) -> Point:
        x = real(eta)
        return Point(1 / (1 + mp.exp(-x)), eta, Fraction(1), Fraction(0))

    def rise(self, start: Fraction, end: Fraction, bits: int) -> Real:
        return end - start


class LogitNormal(Curve):
    def point(self, eta: Fraction, bits: int, wanted: Sequence[str]) -> Point:
        return logit_normal.point(eta, self.variance, bits)

    def rise(self, start: Fraction, end: Fraction, bits: int) -> Real:
        if log2(end - start) < -bits // 2:  # the midpoint rule is then exact to `bits`
            return real(end - start) * self.point((start + end) / 2, bits, ["slope"]).slope
        return super().rise(start, end, bits)


def curve_of(link: Link, law: Law, variance: Fraction) -> Curve:
    if link.name != "logit" or law.name != "normal":
        raise NotImplementedError("other links and laws land in a few minutes")
    return (LogitNormal if variance else Fixed)(link, law, variance)
