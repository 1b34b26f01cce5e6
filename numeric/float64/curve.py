"""The curve g of one link and one centred law, at finite eta and positive finite sd."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from numeric.arrays import FloatArray
from numeric.errors import ConvergenceError, InputError
from numeric.float64.estimates import Estimates, in_tail
from numeric.float64.expectation import Landmarks, Placement, expect
from numeric.float64.interpolation import Box, Fit, fitted, interpolated
from numeric.float64.own_link import OwnLink
from numeric.float64.panels import Indices
from numeric.float64.rise import rise
from numeric.float64.roots import increasing_roots
from numeric.float64.saddle import at_saddle
from numeric.float64.starts import tabled_roots
from numeric.model.laws import Law, Mixture
from numeric.model.links import CLOGLOG, Link
from numeric.progress import progress

_INTEGRALS_AT_ONCE = 1500
_POINTS_AT_ONCE = 16_000
_BULK = 1000
_LONG = 60_000
_SATURATED = 1e120  # m has reached its bound here, unless a tail falls as a power; further out, logs overflow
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

    def values(self, job: str, x: FloatArray, sd: FloatArray) -> FloatArray:
        """Return one of the four quantities or, if the job is "inverse", the inverse of g."""
        if job == "inverse":
            return self._inverse(x, sd)
        if job == "m" and self.link.tails and self.law.decay(sd, 1).power:
            x = np.clip(x, -_SATURATED, _SATURATED)
        return self._g_and_slope("g", x, sd)[0] if job == "g" else self._confirmed(job, [job], x, sd)[0]

    def contrast(self, start: FloatArray, end: FloatArray, width: FloatArray, sd: FloatArray) -> FloatArray:
        """Return g(end) - g(start). `width` is end - start, from before those two were rounded."""
        result = np.empty(len(width))
        close = np.abs(width) < _NEAR_ZERO * self.scale / 3
        ends = np.append(start[~close], end[~close])
        before, after = self.in_bulk("g", ends, np.tile(sd[~close], 2)).reshape(2, -1)
        result[~close] = after - before
        close[~close] = np.abs(after - before) < _NEAR_ZERO * self.scale / 3 + 1e-3 * np.abs(before)
        if close.any():
            result[close] = self._rise(start[close], width[close], sd[close])
        return result

    def _inverse(self, g: FloatArray, sd: FloatArray) -> FloatArray:
        def miss(rows: Indices, eta: FloatArray) -> tuple[FloatArray, FloatArray]:
            reached, slope = self._g_and_slope("inverse", eta, sd[rows])
            # Far out, g grows like a power of eta, so match asinh g: this is that difference, uncancelled.
            root = np.hypot(1, reached)
            return 2 * np.arctanh((reached - g[rows]) / (root + np.hypot(1, g[rows]))), slope / root

        start = g + np.clip(g, -3, 3) * (np.hypot(1, sd * 2 / self.scale) - 1)
        if self.own or not self._costly(g):
            return increasing_roots(miss, start)
        tabled = tabled_roots(partial(self.values, "g"), g, sd)
        found = (np.abs(tabled) > _NEAR_ZERO) & (g != 0)  # near 0, the table has no relative digits
        return increasing_roots(miss, np.where(found, tabled, start), found)

    def _costly(self, x: FloatArray) -> bool:
        return len(x) >= _BULK and self.block <= _INTEGRALS_AT_ONCE

    def in_bulk(self, job: str, x: FloatArray, sd: FloatArray) -> FloatArray:
        """Return `values`, by interpolation where there are many points and each is costly."""
        if not self._costly(x):
            return self.values(job, x, sd)
        if self.odd and not self.own and (upper := x > 0).any():  # one fit serves both sides
            result = self.in_bulk(job, np.where(upper, -x, x), sd)
            if job not in ("slope", "attenuation"):
                result[upper] = (job == "m") - result[upper]
            return result
        # A user's functions need not give the same values at the next call, so their fits are not kept.
        fit_of = partial(remembered_fit.__wrapped__ if self.own else remembered_fit, self.link, self.law, job)
        # The nodes of a fit are too few for a table of starts, so their roots cost several times as much.
        # A long array, though, is often one chunk of several that share the fits.
        dear = job == "inverse" and not self.own
        result = interpolated(fit_of, x, sd, self.scale, (10 if len(x) < _LONG else 2) if dear else 1)
        if (direct := np.isnan(result)).any():
            result[direct] = self.values(job, x[direct], sd[direct])
        return result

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
        return rise(partial(self.in_bulk, "slope"), start, width, sd)

    def _polished(self, g: FloatArray, eta: FloatArray, sd: FloatArray) -> FloatArray:
        """Take a Newton step on E[f(x) - f(g)] = 0, whose rounding error shrinks with sd."""
        nodes, weights = np.polynomial.legendre.leggauss(6)
        link = self.own or self.link
        g = np.where(np.abs(g - eta) < 1e-14, eta, g)
        placement = Placement(self.law, 1, eta, sd, np.ones(len(g), bool))
        lead = eta - g + placement.components()[1].max(axis=0)  # of the offsets' origin over g

        def integrand(rows: Indices, offset: FloatArray, x: FloatArray) -> tuple[FloatArray, list]:
            base, step = g[rows], lead[rows] + offset
            slope = sum(
                w / 2 * link.derivative(base + step * (1 + t) / 2)
                for t, w in zip(nodes, weights, strict=True)
            )
            far = link.inverse(x) - link.inverse(base)
            return np.zeros(x.shape), [np.where(np.abs(step) < 0.1 * self.scale, step * slope, far)]

        marks = Landmarks(self.centre, self.scale, np.zeros_like, np.ones_like, 5)
        miss = expect(integrand, placement, marks)
        return g + np.exp(miss.scale) * miss.values[0] / link.derivative(g)

    def _confirmed(self, job: str, names: Sequence[str], eta: FloatArray, sd: FloatArray) -> FloatArray:
        """Return the named quantities. The reference settles doubts."""
        result = np.empty((len(names), len(eta)))
        lower, upper = self.link.bounds
        on_upper = np.isfinite(upper) & ((eta > self.centre) | np.isinf(lower))
        for side, members in ((1, np.flatnonzero(~on_upper)), (-1, np.flatnonzero(on_upper))):
            for first in range(0, len(members), self.block):
                rows = members[first : first + self.block]
                if self.link is CLOGLOG and side < 0:
                    estimates, found = at_saddle(eta[rows], sd[rows], self.law)
                    result[:, rows[found]] = [getattr(estimates, name) for name in names]
                    if not len(rows := np.delete(rows, found)):
                        continue
                estimates = self._estimates(job, eta[rows], sd[rows], side)
                result[:, rows] = [getattr(estimates, name) for name in names]
                result[:, rows[estimates.doubtful]] = np.nan
        for row in progress(np.flatnonzero(np.isnan(result).any(axis=0)), "confirming doubtful values"):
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


@lru_cache(maxsize=2048)
def remembered_fit(link: Link, law: Law, job: str, box: Box) -> Fit:
    return fitted(partial(Curve(link, law).values, job), box)
