"""The curve g of one link, law and spread, and the choice of method for it."""

from collections.abc import Set
from fractions import Fraction

from numeric.balls import working
from numeric.exact import exact
from numeric.model import Model
from numeric.model.laws import LAWS
from numeric.model.lines import Shifted, Straight
from numeric.model.links import LOGIT, PROBIT
from numeric.quantities import Expectations
from numeric.reference import logit_normal, probit_normal, quadrature
from numeric.reference.precision import Real, increasing_root, log2, mp, real
from numeric.reference.side import Side

_G = frozenset({"predictor"})


class PreciseCurve:
    """The expectations as functions of eta, by a quadrature that suits any link and law."""

    def __init__(self, model: Model, variance: Fraction) -> None:
        self.model, self.variance, self.odd = model, variance, model.odd

    def values(self, eta: Fraction, bits: int, needs: Set[str]) -> Expectations:
        """Return the `point` at eta, with the relative digits of a small g restored if g is odd."""
        point = self.point(eta, bits, needs - {"drift"})
        if "drift" in needs:
            point = point._replace(drift=self._drift(eta, bits))
        if "predictor" in needs and self.odd and (not eta or abs(real(point.predictor)) < 2**-8):
            return point._replace(predictor=self.rise(Fraction(), eta, bits) if eta else eta)
        return point

    def _drift(self, eta: Fraction, bits: int) -> Real:
        if self.odd and not eta:
            return eta
        (link, law), variance = self.model.pair, self.variance or Fraction(1, 4**bits)
        if not self.variance and law.keeps_shape:
            law = LAWS["normal"]  # At v = 0 all such laws agree, but no v is small enough for a heavy tail.
        return quadrature.point(link, law, variance, eta, bits, {"drift"}).drift

    def exact_root(self, target: Fraction) -> Fraction | None:
        """Return the eta at which g equals `target`, if that is known without a search."""
        return target if self.odd and not target else None

    def root(self, target: Fraction, start: Real, bits: int) -> Real:
        """Return the eta at which g equals `target`."""

        def miss(eta: Real) -> tuple[Real, Real]:
            point = self.values(exact("eta", eta), bits + 10, {"predictor", "steepness"})
            return real(point.predictor) - real(target), real(point.steepness)

        # Newton's last step leaves an error of about its square. The next run, which starts there, checks it.
        return increasing_root(miss, start, bits // 2)

    def near_root(self, target: Fraction) -> Real:
        """Return where to start the search for a root."""
        return real(target)

    def point(self, eta: Fraction, bits: int, needs: Set[str]) -> Expectations:
        """Return the expectations at eta. Only those in `needs` need be right."""
        return quadrature.point(*self.model.pair, self.variance, eta, bits, needs)

    def rise(self, start: Fraction, end: Fraction, bits: int) -> Real:
        """Return g(end) - g(start), however close the two are."""
        if abs(end - start) > 1 and abs(difference := self._difference(start, end, bits)) > 0.001:
            return difference
        return quadrature.rise(*self.model.pair, self.variance, start, end, bits)

    def _difference(self, start: Fraction, end: Fraction, bits: int) -> Real:
        bits += max(0, -log2(end - start)) + max(0, log2(start))
        with mp.workprec(bits + 16):
            before = 0 if self.odd and not start else self.point(start, bits, _G).predictor
            return self.point(end, bits, _G).predictor - before


class StraightCurve(PreciseCurve):
    """A closed form, or no random effect."""

    def _line(self, variance: Fraction) -> Straight:
        if variance and self.model.line:
            return self.model.line.precise(mp, variance)
        return Straight(Fraction(0), Fraction(1), Fraction(0))

    def point(self, eta: Fraction, bits: int, needs: Set[str]) -> Expectations:
        closed_form, variance, scatter = self.model.line, self.variance, Fraction()
        if "scatter" in needs and variance:
            if not isinstance(closed_form, Shifted):
                return super().point(eta, bits, needs)
            closed_form.require_variance(variance)
        with mp.workprec(bits + 16 + 2 * max(0, log2(eta)) + 2 * abs(log2(variance))):
            intercept, slope, gap = self._line(variance)
            g = intercept + eta if isinstance(intercept, Fraction) else intercept + real(slope) * real(eta)
            side = Side(self.model.link, eta)
            found = side.levels(side.mass(real(g)))._replace(predictor=g, steepness=slope, gap=gap)
            if isinstance(g, Fraction) and not g and isinstance(closed_form, Shifted):
                found = found._replace(shortfall=g)
            if "scatter" in needs and variance:
                excess = real(self._line(4 * variance).intercept) - 2 * real(intercept)
                return found._replace(scatter=found.mean**2 * mp.expm1(excess))
            return found._replace(unit=scatter, scatter=scatter)

    def exact_root(self, target: Fraction) -> Fraction | None:
        with working(53):
            intercept = self._line(self.variance).intercept
        return target - intercept if isinstance(intercept, Fraction) else super().exact_root(target)

    def rise(self, start: Fraction, end: Fraction, bits: int) -> Real:
        return real(self._line(self.variance).slope) * real(end - start)


class ProbitNormal(StraightCurve):
    def point(self, eta: Fraction, bits: int, needs: Set[str]) -> Expectations:
        found = super().point(eta, bits, needs - {"scatter"})
        if "scatter" not in needs:
            return found
        unit = min(found.mean, found.shortfall)
        return found._replace(unit=unit, scatter=probit_normal.variance(eta, self.variance, bits) / unit)


class LogitNormal(PreciseCurve):
    def point(self, eta: Fraction, bits: int, needs: Set[str]) -> Expectations:
        return logit_normal.point(eta, self.variance, bits)

    def near_root(self, target: Fraction) -> Real:
        # g is about linear near 0, about eta² / 2v from there to v, and eta - v/2 beyond.
        g, v = abs(real(target)), real(self.variance)
        size = g + v / 2 if g > v else min(g + v / 2, g * mp.sqrt(1 + v / (2.6 + g / 2)))
        return size if target > 0 else -size

    def rise(self, start: Fraction, end: Fraction, bits: int) -> Real:
        if log2(end - start) < -bits // 2:  # the midpoint rule is then exact to `bits`
            return real(end - start) * self.point((start + end) / 2, bits, {"steepness"}).steepness
        return self._difference(start, end, bits)


_FAST_PATHS = {(LOGIT, LAWS["normal"]): LogitNormal, (PROBIT, LAWS["normal"]): ProbitNormal}


def curve_of(model: Model, variance: Fraction) -> PreciseCurve:
    kind = _FAST_PATHS.get(model.pair, StraightCurve if model.line else PreciseCurve)
    return (kind if variance else StraightCurve)(model, variance)
