"""The curve g of one link and one centred law, at finite eta and positive finite sd."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import numpy as np

from numeric.arrays import FloatArray
from numeric.errors import ConvergenceError, InputError
from numeric.float64.estimates import LINK_SCALE, SLOPED, Estimates, in_tail
from numeric.float64.expectation import SHORT_STEP, Landmarks, Placement, expect, increase
from numeric.float64.interpolation import Box, Interpolant, fitted, interpolated
from numeric.float64.own_estimates import from_values
from numeric.float64.own_link import OwnLink
from numeric.float64.panels import Indices
from numeric.float64.rise import rise
from numeric.float64.roots import increasing_roots
from numeric.float64.saddle import SUPPLIED, at_saddle
from numeric.float64.starts import tabled_roots
from numeric.float64.switches import AIDED, COMPILED
from numeric.model import Model
from numeric.model.laws import LAWS, Law, Mixture
from numeric.model.links import CLOGLOG, Link
from numeric.progress import progress
from numeric.quantities import TABLE, NamedQuantity

Direct = Callable[[NamedQuantity, FloatArray, FloatArray], FloatArray]

_G, _SLOPE = TABLE["g"], TABLE["slope"]
_ON_LATTICE = {(CLOGLOG, LAWS["normal"])}  # logit and probit would do too, but have faster ways

_INTEGRALS_AT_ONCE = 1500
_OWN_AT_ONCE = 100
_POINTS_AT_ONCE = 16_000
# From so many points on, fits repay their cost: against adaptive panels; against the lattice with one sd.
BULK, _LATTICE_BULK = 1000, 5000
# An array this long is often one chunk of several that share the fits. The nodes of a fit of the inverse are
# too few for a table of starts, so that a box must be this many times as crowded, in a long or a short array.
_LONG = 60_000
_CROWDING_IF_LONG, _CROWDING_IF_SHORT = 2, 10

_SATURATED = 1e120  # m has reached its bound here, unless a tail falls as a power; further out, logs overflow
_CLOSE = 1e-3  # a smaller relative difference of two g's has lost too many digits
_NEAR_ZERO = 0.01 / LINK_SCALE  # of the link's scale; so has a smaller g, or difference of two
_NARROW = 0.05  # of the link's scale; under a wider law, polishing a small g gains nothing
_ROUNDING = 1e-14  # of g near 0
_POLISHING_DEPTH = 5  # further into the law's tails than for a mean, since the integrand grows there


def lattice_of(model: Model) -> Direct | None:
    """Return the compiled rule for this model, if it has one. It gives NaN where it does not reach."""
    if model.pair not in _ON_LATTICE or not COMPILED.get():
        return None
    from numeric.float64.lattice import on_lattice  # Only now, because it loads Numba.

    return partial(on_lattice, model.link)


def _block(law: Law) -> int:
    """Return how many rows to work on at once."""
    if not isinstance(law, Mixture):
        return _INTEGRALS_AT_ONCE
    widths = law.centred[1]
    return max(
        1, min(_POINTS_AT_ONCE // len(widths), _INTEGRALS_AT_ONCE if widths.any() else _POINTS_AT_ONCE)
    )


class Curve:
    """Every method takes and returns flat arrays of one length, and works through them in blocks."""

    def __init__(self, model: Model) -> None:
        self.link, self.law = link, law = model.pair
        self.own = None if link.checked_tails else OwnLink(link)
        self.centre, self.scale = (self.own.centre, self.own.scale) if self.own else (0.0, LINK_SCALE)
        self.odd, self.near_zero, self.lattice = model.odd, _NEAR_ZERO * self.scale, lattice_of(model)
        self.block = min(_block(law), _OWN_AT_ONCE) if self.own else _block(law)

    def values(self, quantity: NamedQuantity, x: FloatArray, sd: FloatArray) -> FloatArray:
        if quantity.inverted:
            return self._inverse(x, sd)
        if quantity is _G:
            return self._g_and(x, sd)[0]
        saturates = quantity.needs.isdisjoint({"predictor", *SLOPED})
        if saturates and not self.own and self.law.decay(sd, 1).power:
            x = np.clip(x, -_SATURATED, _SATURATED)
        return np.clip(self._confirmed([quantity], x, sd)[0], *quantity.bounds(self.link))

    def contrast(self, start: FloatArray, end: FloatArray, width: FloatArray, sd: FloatArray) -> FloatArray:
        """Return g(end) - g(start). `width` is end - start, from before those two were rounded."""
        result = np.empty(len(width))
        close = np.abs(width) < self.near_zero
        ends = np.append(start[~close], end[~close])
        before, after = self.in_bulk(_G, ends, np.tile(sd[~close], 2)).reshape(2, -1)
        result[~close] = after - before
        close[~close] = np.abs(after - before) < self.near_zero + _CLOSE * np.abs(before)
        if close.any():
            result[close] = self._rise(start[close], width[close], sd[close])
        return result

    def _inverse(self, g: FloatArray, sd: FloatArray) -> FloatArray:
        def miss(rows: Indices, eta: FloatArray) -> tuple[FloatArray, FloatArray]:
            reached, slope = self._g_and(eta, sd[rows], _SLOPE)
            # Far out, g grows like a power of eta, so match asinh g: this is that difference, uncancelled.
            root = np.hypot(1, reached)
            return 2 * np.arctanh((reached - g[rows]) / (root + np.hypot(1, g[rows]))), slope / root

        start = g + np.clip(g, -LINK_SCALE, LINK_SCALE) * (np.hypot(1, sd * 2 / self.scale) - 1)
        if self.own or self.lattice or not self._costly(g, sd):
            return increasing_roots(miss, start)
        tabled = tabled_roots(partial(self.values, _G), g, sd)
        found = (np.abs(tabled) > self.near_zero) & (g != 0)  # near 0, the table has no relative digits
        return increasing_roots(miss, np.where(found, tabled, start), found)

    def _costly(self, x: FloatArray, sd: FloatArray, inverted: bool = True) -> bool:
        if self.lattice and not inverted:
            return len(x) >= _LONG or (len(x) >= _LATTICE_BULK and sd.min() == sd.max())
        return len(x) >= BULK and self.block <= _INTEGRALS_AT_ONCE

    def in_bulk(self, quantity: NamedQuantity, x: FloatArray, sd: FloatArray) -> FloatArray:
        """Return `values`, by interpolation where there are many points and each is costly."""
        if not self._costly(x, sd, quantity.inverted):
            return self.values(quantity, x, sd)
        # One fit serves both sides. It is made on the side where the quantity is small.
        if self.odd and not self.own and (mirrored := (quantity.trend or 1) * x > 0).any():
            result = self.in_bulk(quantity, np.where(mirrored, -x, x), sd)
            if quantity.parity < 0:
                result[mirrored] = 2 * quantity.centre - result[mirrored]
            return result
        # A user's functions need not give the same values at the next call, so their fits are not kept.
        fit = remembered_fit.__wrapped__ if self.own or not AIDED.get() else remembered_fit
        fit_of = partial(fit, self.link, self.law, quantity)
        crowding = 1
        if quantity.inverted and not self.own:
            crowding = _CROWDING_IF_SHORT if len(x) < _LONG else _CROWDING_IF_LONG
        result = interpolated(fit_of, x, sd, self.scale, crowding)
        if (direct := np.isnan(result)).any():
            result[direct] = self.values(quantity, x[direct], sd[direct])
        return result

    def _g_and(self, eta: FloatArray, sd: FloatArray, *others: NamedQuantity) -> tuple[FloatArray, ...]:
        """Return g, with a small one's relative digits restored, and `others` from the same quadrature."""
        g, *rest = self._confirmed([_G, *others], eta, sd)
        near = np.abs(g) < self.near_zero
        if self.odd:
            g[eta == 0] = 0
            if (near := near & (eta != 0)).any():
                g[near] = self._rise(0 * eta[near], eta[near], sd[near])
        elif (near := near & (sd < _NARROW * self.scale)).any():
            g[near] = self._polished(g[near], eta[near], sd[near])
        return g, *rest

    def _rise(self, start: FloatArray, width: FloatArray, sd: FloatArray) -> FloatArray:
        return rise(partial(self.in_bulk, _SLOPE), start, width, sd)

    def _polished(self, g: FloatArray, eta: FloatArray, sd: FloatArray) -> FloatArray:
        """Take a Newton step on E[f(x) - f(g)] = 0, whose rounding error shrinks with sd."""
        link = self.own or self.link
        g = np.where(np.abs(g - eta) < _ROUNDING, eta, g)
        placement = Placement(self.law, 1, eta, sd, np.ones(len(g), bool))
        lead = eta - g + placement.top  # of the offsets' origin over g

        def integrand(rows: Indices, offset: FloatArray, x: FloatArray) -> tuple[FloatArray, list]:
            base, step = g[rows], lead[rows] + offset
            near, far = increase(link.derivative, base, step), link.inverse(x) - link.inverse(base)
            return np.zeros(x.shape), [np.where(np.abs(step) < SHORT_STEP * self.scale, near, far)]

        marks = Landmarks(self.centre, self.scale, np.zeros_like, np.ones_like, _POLISHING_DEPTH)
        miss = expect(integrand, placement, marks)
        return g + miss.plain[0] / link.derivative(g)

    def _confirmed(self, wanted: Sequence[NamedQuantity], eta: FloatArray, sd: FloatArray) -> FloatArray:
        """Return the quantities. Each method takes the rows that the quicker ones before it left as NaN."""
        result = np.full((len(wanted), len(eta)), np.nan)
        if self.lattice:
            result[:] = [self.lattice(q, np.ascontiguousarray(eta), np.ascontiguousarray(sd)) for q in wanted]

        def unknown() -> Indices:
            return np.flatnonzero(np.isnan(result).any(axis=0))

        left, (lower, upper) = unknown(), self.link.bounds
        on_upper = np.isfinite(upper) & ((eta[left] > self.centre) | np.isinf(lower))
        for side, members in ((1, left[~on_upper]), (-1, left[on_upper])):
            for first in range(0, len(members), self.block):
                rows = members[first : first + self.block]
                result[:, rows] = self._on_side(wanted, eta[rows], sd[rows], side)
        for row in progress(unknown() if AIDED.get() else (), "confirming doubtful values"):
            result[:, row] = self._from_reference([quantity.name for quantity in wanted], eta[row], sd[row])
        return result

    def _on_side(
        self, wanted: Sequence[NamedQuantity], eta: FloatArray, sd: FloatArray, side: int
    ) -> FloatArray:
        """Return the quantities by the saddle point or else by quadrature, and NaN where in doubt."""
        result, needs = np.empty((len(wanted), len(eta))), frozenset().union(*(q.needs for q in wanted))
        rows = np.arange(len(eta))
        doubly_exponential = side < 0 and self.link.tails and self.link.tails[1].power == np.inf
        if doubly_exponential and needs <= SUPPLIED:
            known, found = at_saddle(eta, sd, self.law)
            result[:, found], rows = [quantity.of(known) for quantity in wanted], np.delete(rows, found)
        if len(rows):
            known, doubtful, rough = self._estimates(needs, eta[rows], sd[rows], side)
            result[:, rows] = values = [quantity.of(known) for quantity in wanted]
            result[:, rows[doubtful | rough & (values[0] != 0)]] = np.nan
        return result

    def _estimates(self, needs: frozenset[str], eta: FloatArray, sd: FloatArray, side: int) -> Estimates:
        if self.own:
            return from_values(needs, eta, sd, self.own, self.law, side)
        assert self.link.tails
        return in_tail(needs, eta, sd, self.link.tails[side < 0], self.law, side)

    def _from_reference(self, names: Sequence[str], eta: float, sd: float) -> list[float]:
        from numeric.reference.functions import values  # Only now, because it loads mpmath.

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
def remembered_fit(link: Link, law: Law, quantity: NamedQuantity, box: Box) -> Interpolant:
    return fitted(partial(Curve(Model(link, law)).values, quantity), box)
