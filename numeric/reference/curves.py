"""The curve g of one link, law and spread, and the choice of method for it."""

from collections.abc import Sequence
from fractions import Fraction

from numeric.exact import exact
from numeric.model.laws import Law
from numeric.model.links import LOG, LOGIT, PROBIT, Link
from numeric.reference import logit_normal, quadrature
from numeric.reference.precision import Point, Real, increasing_root, log2, mp, real
from numeric.reference.side import Side


class Curve:
    """The quantities as functions of eta, for a centred law, by a quadrature that suits any link and law."""

    def __init__(self, link: Link, law: Law, variance: Fraction) -> None:
        self.link, self.law, self.variance = link, law, variance
        self.odd = link.symmetric and law.symmetric

    def values(self, eta: Fraction, bits: int, wanted: Sequence[str]) -> Point:
        """Return the `point` at eta, with the relative digits of a small g restored if g is odd."""
        point = self.point(eta, bits, wanted)
        if "g" in wanted and self.odd and (not eta or abs(real(point.g)) < 2**-8):
            return point._replace(g=self.rise(Fraction(), eta, bits) if eta else eta)
        return point

    def root(self, target: Fraction, start: Real, bits: int) -> Real:
        """Return the eta at which g equals `target`."""

        def miss(eta: Real) -> tuple[Real, Real]:
            point = self.values(exact("eta", eta), bits + 10, ["g", "slope"])
            return real(point.g) - real(target), real(point.slope)

        # Newton's last step, of size 2**(-2 bits/3), leaves an error of about its square.
        return increasing_root(miss, start, 2 * bits // 3)

    def point(self, eta: Fraction, bits: int, wanted: Sequence[str]) -> Point:
        """Return the quantities at eta. Only those `wanted` need be right."""
        return quadrature.point(self.link, self.law, self.variance, eta, bits, wanted)

    def rise(self, start: Fraction, end: Fraction, bits: int) -> Real:
        """Return g(end) - g(start), however close the two are."""
        if abs(end - start) > 1 and abs(difference := self._difference(start, end, bits)) > 0.001:
            return difference
        return quadrature.rise(self.link, self.law, self.variance, start, end, bits)

    def _difference(self, start: Fraction, end: Fraction, bits: int) -> Real:
        bits += max(0, -log2(end - start)) + max(0, log2(start))
        with mp.workprec(bits + 16):
            before = 0 if self.odd and not start else self.point(start, bits, ["g"]).g
            return self.point(end, bits, ["g"]).g - before


class Line(Curve):
    """A closed form, g = intercept + slope * eta."""

    def coefficients(self) -> tuple[Real, Real]:
        """Return the intercept and the slope. With no random effect, g is eta."""
        return Fraction(0), Fraction(1)

    def point(self, eta: Fraction, bits: int, wanted: Sequence[str]) -> Point:
        with mp.workprec(bits + 16 + 2 * max(0, log2(eta)) + 2 * abs(log2(self.variance))):
            intercept, slope = self.coefficients()
            g = real(intercept) + real(slope) * real(eta) if self.variance else eta
            side = Side(self.link, eta)
            return Point(side.origin + side.sign * side.mass(real(g)), g, slope, 1 - slope)

    def rise(self, start: Fraction, end: Fraction, bits: int) -> Real:
        return real(self.coefficients()[1]) * real(end - start)


class LogLink(Line):
    def coefficients(self) -> tuple[Real, Real]:
        self.law.require_exponential_mean(self.variance)
        return self.law.mp_log_mean_exp(mp, mp.sqrt(real(self.variance))), Fraction(1)


class ProbitNormal(Line):
    def coefficients(self) -> tuple[Real, Real]:
        return Fraction(0), 1 / mp.sqrt(real(1 + self.variance))


class LogitBridge(Line):
    def coefficients(self) -> tuple[Real, Real]:
        return Fraction(0), 1 / mp.sqrt(1 + 3 * real(self.variance) / mp.pi**2)


class LogitNormal(Curve):
    def point(self, eta: Fraction, bits: int, wanted: Sequence[str]) -> Point:
        return logit_normal.point(eta, self.variance, bits)

    def rise(self, start: Fraction, end: Fraction, bits: int) -> Real:
        if log2(end - start) < -bits // 2:  # the midpoint rule is then exact to `bits`
            return real(end - start) * self.point((start + end) / 2, bits, ["slope"]).slope
        return self._difference(start, end, bits)


_SPECIAL = {(LOGIT, "normal"): LogitNormal, (LOGIT, "bridge"): LogitBridge, (PROBIT, "normal"): ProbitNormal}


def curve_of(link: Link, law: Law, variance: Fraction) -> Curve:
    special = _SPECIAL.get((link, law.name), Curve)
    return (Line if not variance else LogLink if link is LOG else special)(link, law, variance)
