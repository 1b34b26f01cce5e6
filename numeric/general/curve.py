"""The curve g of one link and one centred law, at finite eta and positive finite sd."""

from collections.abc import Sequence

import numpy as np

from numeric.errors import ConvergenceError, InputError
from numeric.general.estimates import Estimates, in_tail
from numeric.general.expectation import Landmarks, Placement, expect
from numeric.general.interpolation import Method, interpolated
from numeric.general.own_link import OwnLink
from numeric.general.panels import Indices, integrate
from numeric.general.roots import increasing_roots
from numeric.laws import Law, Mixture
from numeric.links import Link
from numeric.spread import FloatArray

_INTEGRALS_AT_ONCE = 1500
_POINTS_AT_ONCE = 16_000
_BULK = 1000
_NEAR_ZERO = 0.01  # a smaller g, or difference of two, has lost too many digits to cancellation


class Curve:
    """Every method takes and returns flat arrays of one length, and works through them in blocks."""

    def __init__(self, link: Link, law: Law) -> None:
        self.link, self.law = link, law
        self.own = None if link.tails else OwnLink(link)
        self.centre, self.scale = (self.own.centre, self.own.scale) if self.own else (0.0, 3.0)
        self.odd = link.symmetric and law.symmetric
        self.block = _INTEGRALS_AT_ONCE
        if isinstance(law, Mixture):
            widths = law.centred[1]
            self.block = max(
                1, min(_POINTS_AT_ONCE // len(widths), self.block if widths.any() else _POINTS_AT_ONCE)
            )
        if self.own:
            self.block = min(self.block, 100)

    def values(self, quantity: str, eta: FloatArray, sd: FloatArray) -> FloatArray:
        if quantity == "g":
            return self._g_and_slope("g", eta, sd)[0]
        return self._confirmed(quantity, [quantity], eta, sd)[0]

    def contrast(self, start: FloatArray, width: FloatArray, sd: FloatArray, g: FloatArray) -> FloatArray:
        """Return g[1] - g[0], the values at start + width and at start."""
        result = g[1] - g[0]
        close = (np.abs(result) < _NEAR_ZERO * self.scale / 3 + 1e-3 * np.abs(g[0])) & (width != 0)
        if close.any():
            result[close] = self._rise(start[close], width[close], sd[close])
        return result

    def invert(self, g: FloatArray, sd: FloatArray) -> FloatArray:
        def miss(rows: Indices, eta: FloatArray) -> tuple[FloatArray, FloatArray]:
            reached, slope = self._g_and_slope("inverse", eta, sd[rows])
            # Far out, g grows like a power of eta: step along that power rather than along the tangent.
            error, power = reached - g[rows], slope * eta / reached
            step = eta * np.expm1(np.log1p(-error / reached) / power)
            far = (np.abs(eta) > self.scale) & (power > 0) & (power < 1) & (step != 0) & np.isfinite(step)
            return error, np.where(far, -error / step, slope)

        return increasing_roots(miss, g + np.clip(g, -3, 3) * (np.hypot(1, sd * 2 / self.scale) - 1))

    def in_bulk(self, method: Method, x: FloatArray, sd: FloatArray) -> FloatArray:
        """Return method(x, sd), by interpolation where there are many points and each is costly."""
        if len(x) < _BULK or self.block > _INTEGRALS_AT_ONCE:
            return method(x, sd)
        return interpolated(method, x, sd, self.scale)

    def _g_and_slope(self, job: str, eta: FloatArray, sd: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return g and, if the job is "inverse", a slope that is good enough to steer Newton's method."""
        g, slope = self._confirmed(job, ["g", "slope" if job == "inverse" else "g"], eta, sd)
        near = np.abs(g) < _NEAR_ZERO * self.scale / 3
        if self.odd:
            g[eta == 0] = 0
            if (near := near & (eta != 0)).any():
                g[near] = self._rise(0 * eta[near], eta[near], sd[near])
        elif (near := near & (sd < 0.05 * self.scale)).any():
            g[near] = self._polished(g[near], eta[near], sd[near])
        return g, slope

    def _rise(self, start: FloatArray, width: FloatArray, sd: FloatArray) -> FloatArray:
        """Return g(start + width) - g(start) as the integral of the slope."""

        def sample(rows: Indices, t: FloatArray) -> tuple[FloatArray, list[FloatArray]]:
            eta = start[rows] + width[rows] * t
            slopes = self.values("slope", eta.ravel(), np.broadcast_to(sd[rows], t.shape).ravel())
            return np.zeros(t.shape), [slopes.reshape(t.shape)]

        count = len(start)
        mean = integrate(sample, np.arange(count), np.zeros(count), np.ones(count), count, order=8)
        return width * np.exp(mean.scale) * mean.values[0]

    def _polished(self, g: FloatArray, eta: FloatArray, sd: FloatArray) -> FloatArray:
        """Take a Newton step on E[f(x) - f(g)] = 0, whose rounding error shrinks with sd."""
        nodes, weights = np.polynomial.legendre.leggauss(6)
        link = self.own or self.link
        g = np.where(np.abs(g - eta) < 1e-14, eta, g)

        def integrand(rows: Indices, offset: FloatArray, x: FloatArray) -> tuple[FloatArray, list]:
            base = g[rows]
            step = x - base
            slope = sum(
                w / 2 * link.derivative(base + step * (1 + t) / 2)
                for t, w in zip(nodes, weights, strict=True)
            )
            far = link.inverse(x) - link.inverse(base)
            return np.zeros(x.shape), [np.where(np.abs(step) < 0.1 * self.scale, step * slope, far)]

        marks = Landmarks(self.centre, self.scale, np.zeros_like, np.ones_like, 5)
        miss = expect(integrand, Placement(self.law, 1, eta, sd, np.zeros(len(g), bool)), marks)
        return g + np.exp(miss.scale) * miss.values[0] / link.derivative(g)

    def _confirmed(self, job: str, names: Sequence[str], eta: FloatArray, sd: FloatArray) -> FloatArray:
        """Return the named quantities. The reference settles doubts."""
        result = np.empty((len(names), len(eta)))
        lower, upper = self.link.bounds
        on_upper = np.isfinite(upper) & ((eta > self.centre) | np.isinf(lower))
        for side, members in ((1, np.flatnonzero(~on_upper)), (-1, np.flatnonzero(on_upper))):
            for first in range(0, len(members), self.block):
                rows = members[first : first + self.block]
                estimates = self._estimates(job, eta[rows], sd[rows], side)
                result[:, rows] = [getattr(estimates, name) for name in names]
                for row in rows[estimates.doubtful | np.isnan(result[:, rows]).any(axis=0)]:
                    result[:, row] = self._from_reference(names, eta[row], sd[row])
        return result

    def _estimates(self, quantity: str, eta: FloatArray, sd: FloatArray, side: int) -> Estimates:
        if self.own:
            return self.own.estimates(quantity, eta, sd, self.law, side)
        assert self.link.tails
        return in_tail(quantity, eta, sd, self.link.tails[side < 0], self.law, side)

    def _from_reference(self, names: Sequence[str], eta: float, sd: float) -> list[float]:
        from numeric.reference.functions import values

        try:
            return [float(value) for value in values(names, eta, sd, None, self.link, self.law, 15)]
        except (InputError, ConvergenceError) as error:
            hint = " The mean may not exist, or the link's functions may underflow or cancel there." * bool(
                self.own
            )
            raise ConvergenceError(
                f"Cannot confirm {names[0]} at eta = {eta:g}, sd = {sd:g} "
                f"for the link {self.link.name} and the law {self.law.label}.{hint} {error}"
            ) from None
