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
from numeric.float64.rise import difference, rise
from numeric.float64.roots import increasing_roots
from numeric.float64.rows import Indices, Method, declined, either, in_blocks, in_turn
from numeric.float64.saddle import SUPPLIED, at_saddle
from numeric.float64.starts import tabled_roots
from numeric.float64.switches import AIDED, may_compile
from numeric.model import Model
from numeric.model.laws import Law, Mixture
from numeric.model.laws.classical import NORMAL
from numeric.model.links import CLOGLOG, Link
from numeric.progress import progress
from numeric.quantities import TABLE, NamedQuantity

Wanted = Sequence[NamedQuantity]

G, _SLOPE = TABLE["g"], TABLE["slope"]
_ON_LATTICE = {(CLOGLOG, NORMAL)}  # logit and probit would do too, but have faster ways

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
NEAR_ZERO = 0.01  # a smaller g has lost too many digits, under a link of the usual scale
_NARROW = 0.05  # of the link's scale; under a wider law, polishing a small g gains nothing
_ROUNDING = 1e-14  # of g near 0
_POLISHING_DEPTH = 5  # further into the law's tails than for a mean, since the integrand grows there


def lattice_of(model: Model) -> Callable[[NamedQuantity], Method] | None:
    """Return the compiled rule of each quantity, if the model has one."""
    if model.pair not in _ON_LATTICE or not may_compile():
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
    """Every method takes and returns flat arrays of one length. NaN leaves a row to a slower method."""

    def __init__(self, model: Model) -> None:
        self.link, self.law = link, law = model.pair
        self.own = None if link.checked_tails else OwnLink(link)
        self.centre, self.scale = (self.own.centre, self.own.scale) if self.own else (0.0, LINK_SCALE)
        self.odd, self.lattice = model.odd, lattice_of(model)
        self.near_zero = NEAR_ZERO * self.scale / LINK_SCALE
        self.block = min(_block(law), _OWN_AT_ONCE) if self.own else _block(law)

    def in_bulk(self, quantity: NamedQuantity, x: FloatArray, sd: FloatArray) -> FloatArray:
        """Return `values`, by interpolation where there are many points and each is costly."""
        if not self._repays_fits(sd):
            return self.values(quantity, x, sd)
        # One fit serves both sides. It is made on the side where the quantity is small.
        if self.odd and not self.own and (mirrored := (quantity.trend or 1) * x > 0).any():
            result = self.in_bulk(quantity, np.where(mirrored, -x, x), sd)
            return np.where(mirrored, 2 * quantity.centre - result, result) if quantity.parity < 0 else result
        # A user's functions need not give the same values at the next call, so their fits are not kept.
        fit = remembered_fit.__wrapped__ if self.own or not AIDED.get() else remembered_fit
        crowding = 1
        if quantity.inverted and self._tables_starts:
            crowding = _CROWDING_IF_SHORT if len(x) < _LONG else _CROWDING_IF_LONG
        by_fits = partial(interpolated, partial(fit, self.link, self.law, quantity), self.scale, crowding)
        return in_turn([by_fits, partial(self.values, quantity)], x, sd)

    def _repays_fits(self, sd: FloatArray) -> bool:
        if self.lattice:
            return len(sd) >= _LONG or (len(sd) >= _LATTICE_BULK and sd.min() == sd.max())
        return len(sd) >= BULK and self.block <= _INTEGRALS_AT_ONCE

    @property
    def _tables_starts(self) -> bool:
        return not self.own and not self.lattice

    def values(self, quantity: NamedQuantity, x: FloatArray, sd: FloatArray) -> FloatArray:
        if quantity.inverted:
            return in_turn([self._on_lattice([quantity]), self._inverse], x, sd).ravel()
        if "predictor" in quantity.needs:
            return self._g_and(x, sd)[0]
        if quantity.needs.isdisjoint(SLOPED) and not self.own and self.law.decay(sd, 1).power:
            x = np.clip(x, -_SATURATED, _SATURATED)
        return np.clip(self._confirmed([quantity], x, sd)[0], *quantity.bounds(self.link))

    def contrast(self, start: FloatArray, end: FloatArray, width: FloatArray, sd: FloatArray) -> FloatArray:
        """Return g(end) - g(start). `width` is end - start, from before those two were rounded."""

        def plain(start: FloatArray, end: FloatArray, _: FloatArray, sd: FloatArray) -> FloatArray:
            before, after = self.in_bulk(G, np.append(start, end), np.tile(sd, 2)).reshape(2, -1)
            return difference(before, after, self.near_zero)

        def integrated(start: FloatArray, _: FloatArray, width: FloatArray, sd: FloatArray) -> FloatArray:
            return self._rise(start, width, sd)

        unless_close = partial(either, np.abs(width) < self.near_zero, declined, plain)
        return in_turn([unless_close, integrated], start, end, width, sd)

    def _rise(self, start: FloatArray, width: FloatArray, sd: FloatArray) -> FloatArray:
        return rise(partial(self.in_bulk, _SLOPE), start, width, sd)

    def _inverse(self, g: FloatArray, sd: FloatArray) -> FloatArray:
        def miss(rows: Indices, eta: FloatArray) -> tuple[FloatArray, FloatArray]:
            reached, slope = self._g_and(eta, sd[rows], _SLOPE)
            # Far out, g grows like a power of eta, so match asinh g: this is that difference, uncancelled.
            root = np.hypot(1, reached)
            return 2 * np.arctanh((reached - g[rows]) / (root + np.hypot(1, g[rows]))), slope / root

        start = g + np.clip(g, -LINK_SCALE, LINK_SCALE) * (np.hypot(1, sd * 2 / self.scale) - 1)
        if not (self._tables_starts and self._repays_fits(sd)):
            return increasing_roots(miss, start)
        tabled = tabled_roots(partial(self.values, G), g, sd)
        found = (np.abs(tabled) > self.near_zero) & (g != 0)  # near 0, the table has no relative digits
        return increasing_roots(miss, np.where(found, tabled, start), found)

    def _g_and(self, eta: FloatArray, sd: FloatArray, *others: NamedQuantity) -> tuple[FloatArray, ...]:
        """Return g, with a small one's relative digits restored, and `others` from the same quadrature."""
        g, *rest = self._confirmed([G, *others], eta, sd)
        near = np.abs(g) < self.near_zero
        if self.odd:
            g[eta == 0] = 0
            if (near := near & (eta != 0)).any():
                g[near] = self._rise(0 * eta[near], eta[near], sd[near])
        elif (near := near & (sd < _NARROW * self.scale)).any():
            g[near] = self._polished(g[near], eta[near], sd[near])
        return g, *rest

    def _polished(self, g: FloatArray, eta: FloatArray, sd: FloatArray) -> FloatArray:
        """Take a Newton step on E[f(x) - f(g)] = 0, whose rounding error shrinks with sd."""
        link = self.own or self.link
        g = np.where(np.abs(g - eta) < _ROUNDING, eta, g)
        placement = Placement(self.law, 1, eta, sd)
        lead = eta - g + placement.top  # of the offsets' origin over g

        def integrand(rows: Indices, offset: FloatArray, x: FloatArray) -> tuple[FloatArray, list]:
            base, step = g[rows], lead[rows] + offset
            near, far = increase(link.derivative, base, step), link.inverse(x) - link.inverse(base)
            return np.zeros(x.shape), [np.where(np.abs(step) < SHORT_STEP * self.scale, near, far)]

        marks = Landmarks(self.centre, self.scale, np.zeros_like, np.ones_like, _POLISHING_DEPTH)
        miss = expect(integrand, placement, marks)
        return g + miss.plain[0] / link.derivative(g)

    def _confirmed(self, wanted: Wanted, eta: FloatArray, sd: FloatArray) -> FloatArray:
        """Return the quantities, each row by the quickest method that can vouch for it."""
        needs = frozenset().union(*(quantity.needs for quantity in wanted))
        has_saddle = self.link.tails and self.link.tails[1].power == np.inf and needs <= SUPPLIED
        methods = [
            self._on_lattice(wanted),
            partial(in_blocks, self.block, partial(self._at_saddle, wanted)) if has_saddle else None,
            partial(self._by_panels, wanted, needs),
            partial(self._from_reference, wanted) if AIDED.get() else None,
        ]
        return in_turn(methods, eta, sd) if len(eta) else np.empty((len(wanted), 0))

    def _on_lattice(self, wanted: Wanted) -> Method | None:
        if not (lattice := self.lattice):
            return None
        return lambda *columns: np.array([lattice(q)(*map(np.ascontiguousarray, columns)) for q in wanted])

    def _at_saddle(self, wanted: Wanted, eta: FloatArray, sd: FloatArray) -> FloatArray:
        known = at_saddle(eta, sd, self.law)
        return np.array([quantity.of(known) for quantity in wanted])

    def _by_panels(
        self, wanted: Wanted, needs: frozenset[str], eta: FloatArray, sd: FloatArray
    ) -> FloatArray:
        """Integrate from the link's nearer bound."""

        def on_side(side: int, eta: FloatArray, sd: FloatArray) -> FloatArray:
            known, doubtful, rough = self._estimates(needs, eta, sd, side)
            values = np.array([quantity.of(known) for quantity in wanted])
            return np.where(doubtful | rough & (values[0] != 0), np.nan, values)

        lower, upper = self.link.bounds
        on_upper = np.isfinite(upper) & ((eta > self.centre) | np.isinf(lower))
        above, below = (partial(in_blocks, self.block, partial(on_side, side)) for side in (-1, 1))
        return either(on_upper, above, below, eta, sd)

    def _estimates(self, needs: frozenset[str], eta: FloatArray, sd: FloatArray, side: int) -> Estimates:
        if self.own:
            return from_values(needs, eta, sd, self.own, self.law, side)
        assert self.link.tails
        return in_tail(needs, eta, sd, self.link.tails[side < 0], self.law, side)

    def _from_reference(self, wanted: Wanted, etas: FloatArray, sds: FloatArray) -> FloatArray:
        from numeric.reference.functions import values  # Only now, because it loads mpmath.

        names, found = [quantity.name for quantity in wanted], []
        for eta, sd in zip(progress(etas, "confirming doubtful values"), sds, strict=True):
            try:
                found.append(values(names, eta, sd, None, self.link, self.law, 15))
            except (InputError, ConvergenceError) as error:
                hint = " The mean may not exist, or the link's functions may underflow or cancel there."
                raise ConvergenceError(
                    f"Cannot confirm {names[0]} at eta = {eta:g}, sd = {sd:g} for the link {self.link.name} "
                    f"and the law {self.law.label}.{hint if self.own else ''} {error}"
                ) from None
        return np.array(found, float).T


@lru_cache(maxsize=2048)
def remembered_fit(link: Link, law: Law, quantity: NamedQuantity, box: Box) -> Interpolant:
    return fitted(partial(Curve(Model(link, law)).values, quantity), box)
