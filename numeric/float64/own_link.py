"""The quantities for a user's link, of which only plain values are known."""

from collections.abc import Callable, Set
from dataclasses import replace

import numpy as np

from numeric.arrays import FloatArray
from numeric.errors import InputError
from numeric.float64.estimates import (
    LEVELS,
    SLOPED,
    SMALL_DIFFERENCE,
    TRUSTED_ERROR,
    TRUSTED_SHARE,
    Estimates,
)
from numeric.float64.expectation import SHORT_STEP, Integrand, Landmarks, Placement, expect, increase
from numeric.float64.panels import Indices, integrate
from numeric.float64.roots import increasing_roots
from numeric.model.laws import Law
from numeric.model.links import Link
from numeric.quantities import Expectations

Function = Callable[[FloatArray], FloatArray]

_SMALLEST = 1e-290  # below this, underflow in the link's functions may have cost digits
_AGREEMENT = 1e-13
_NARROW = 1e-5  # of the link's scale; under a narrower law, the rounding of g is no small part of the sd
_DEPTHS = 560, 280  # how far to follow the law under a link without bounds, and how far to check that


class OwnLink:
    """A user's link, checked, and extended to the far arguments at which a plain formula gives NaN."""

    def __init__(self, link: Link) -> None:
        self.link, (self.lower, self.upper) = link, link.bounds
        self.bounded = bool(np.isfinite(self.upper - self.lower))
        self.centre, self.scale = 0.0, 3.0
        try:
            if self.bounded:
                first, self.centre, third = link.forward(
                    self.lower + (self.upper - self.lower) * np.arange(1, 4) / 4
                )
                self.scale = 1.5 * (third - first)
            self._check()
        except InputError:
            raise
        except (TypeError, ValueError) as error:
            raise InputError(
                f"The functions of the link {link.name} must take NumPy arrays: {error}"
            ) from None

    def _check(self) -> None:
        x, step = self.centre + self.scale * np.array([-0.213, 0.031, 0.187]), 1e-5 * self.scale
        m, slope = self.link.inverse(x), self.link.derivative(x)
        difference = (self.link.inverse(x + step) - self.link.inverse(x - step)) / (2 * step)
        faults = {
            f"its inverse must increase, and stay within the bounds {self.link.bounds}": np.all(
                (difference > 0) & (self.lower < m) & (m < self.upper) & (self.scale > 0)
            ),
            "its derivative is not that of its inverse": np.allclose(slope, difference, rtol=1e-5, atol=0),
            "its forward does not undo its inverse": np.allclose(
                self.link.forward(m), x, rtol=1e-7, atol=step / 100
            ),
            "it is declared symmetric and is not": not self.link.symmetric
            or np.allclose(slope, self.link.derivative(-x), rtol=1e-9, atol=0),
            f"its inverse must run between the bounds {self.link.bounds}": self._fills_bounds(),
        }
        for fault, absent in faults.items():
            if not absent:
                raise InputError(f"The link {self.link.name} is inconsistent: {fault}.")

    def _fills_bounds(self) -> bool:
        ends, bounds = self.inverse(np.array([-1e100, 1e100])), np.array(self.link.bounds)
        return bool(np.all(np.isinf(bounds) | np.isclose(ends, bounds, rtol=1e-9, atol=1e-9)))

    def _extended(self, function: Function, x: FloatArray, below: float, above: float) -> FloatArray:
        values = np.broadcast_to(np.asarray(function(x), float), x.shape)
        far = np.isnan(values) & (np.abs(x - self.centre) > 3 * self.scale)
        return np.where(far, np.where(x < self.centre, below, above), values)

    def inverse(self, x: FloatArray) -> FloatArray:
        return self._extended(self.link.inverse, x, self.lower, self.upper)

    def derivative(self, x: FloatArray) -> FloatArray:
        below, above = (0.0 if np.isfinite(bound) else np.nan for bound in self.link.bounds)
        return self._extended(self.link.derivative, x, below, above)

    def estimates(self, needs: Set[str], eta: FloatArray, sd: FloatArray, law: Law, side: int) -> Estimates:
        """Return the estimates, measured from the lower bound (side 1) or the upper (side -1)."""
        bound = self.lower if side > 0 else self.upper
        origin = bound if np.isfinite(bound) else 0.0
        mass, is_difference = self._mass(side, origin)
        placement = Placement(law, 1, eta, sd, np.ones(len(eta), bool))
        # Beside a bound that is not 0, the mean needs no relative digits of the mass; nor, likewise, 1 - m.
        coarse = needs <= LEVELS and (1 - origin if "shortfall" in needs else origin) != 0
        means, error = self._means(needs, mass, placement)
        total, integral, lost = means[0], self._integral_of_derivative(side), np.zeros(len(eta), bool)
        g = np.array(self.link.forward(origin + side * total), float)
        if np.isfinite(bound) and not coarse:
            far, start = (
                total < TRUSTED_SHARE * 2 * mass(np.array([self.centre])),
                np.where(np.isfinite(g), g, eta),
            )
            # Where the plain formula cancels, by design or as a trial shows, use the derivative alone.
            lost = far & (self.derivative(eta) + total > _SMALLEST)
            if not is_difference:
                trial = np.array([eta, 1.01 * eta, start])[:, lost]
                lost[lost] = ~np.isclose(mass(trial), integral(trial), _AGREEMENT, _SMALLEST).all(axis=0)
            if lost.any():
                means[:, lost], error[lost] = self._means(needs, integral, placement[lost])
            if not needs <= LEVELS:
                for rows, function in ((lost, integral), (far & ~lost, mass)):
                    if (rows := rows & (total > _SMALLEST)).any():
                        g[rows] = self._solved(function, side, total[rows], start[rows])
                error[total <= _SMALLEST] = np.inf
        mean, shortfall = origin + side * total, (1 - origin) - side * total
        if needs <= LEVELS:
            share = np.abs(total / (shortfall if "shortfall" in needs else mean))
            error = np.where(share > 1 / TRUSTED_SHARE, np.inf, error * np.fmin(share, 1))
        slope, drift = means[[-1, len(means) // 2]] / self.derivative(g)
        checked = total if needs <= LEVELS else slope if needs & SLOPED else g
        doubtful = ~(error < TRUSTED_ERROR) | ~np.isfinite(checked)
        if "gap" in needs and self.link.mp_inverse:
            doubtful |= np.abs(1 - slope) < SMALL_DIFFERENCE / 2
        if self.link.attenuates:
            slope = np.minimum(slope, 1)
        unit = (mean if side > 0 else shortfall) if self.link.is_probability else np.ones(len(eta))
        scatter = np.empty(len(eta))
        for rows, function in ((lost, integral), (~lost, mass)) if "scatter" in needs else ():
            if rows.any():
                scatter[rows], error = self._scatter(function, side, g[rows], unit[rows], placement[rows])
                doubtful[rows] |= ~(error < TRUSTED_ERROR) | self.link.is_probability & (
                    1 - unit[rows] < TRUSTED_SHARE
                )
        return Estimates(Expectations(mean, shortfall, g, slope, 1 - slope, unit, scatter, drift), doubtful)

    def change(self, function: Function, start: FloatArray, step: FloatArray, x: FloatArray) -> FloatArray:
        """Return function(x) - function(start), where x = start + step and the derivative is f'."""
        short = (
            np.abs(step)
            < SHORT_STEP * self.scale / np.maximum(1, np.abs(start - self.centre) / self.scale) ** 2
        )
        return np.where(short, increase(self.derivative, start, step), function(x) - function(start))

    def _scatter(
        self, mass: Function, side: int, g: FloatArray, unit: FloatArray, placement: Placement
    ) -> tuple[FloatArray, FloatArray]:
        """Return Var q / unit and its relative error, from the first two moments about a point near g."""
        eta, sd = placement.eta, placement.sd
        unmoved = (sd < _NARROW * self.scale) & (
            np.abs(g - eta) < sd + _AGREEMENT * (self.scale + np.abs(eta))
        )
        centre, root = np.where(unmoved, eta, g), np.sqrt(unit)
        lead = eta - centre + placement.top

        def integrand(rows: Indices, offset: FloatArray, x: FloatArray) -> tuple[FloatArray, list]:
            change = self.change(lambda x: side * mass(x), centre[rows], lead[rows] + offset, x) / root[rows]
            return np.log(np.abs(change)), [np.sign(change), np.abs(change)]

        (first, second), error = self._settled(integrand, placement, 2, 6 - 2 * np.log(np.minimum(sd, 1)))
        return second - first**2, np.where(first**2 <= second * (1 - TRUSTED_SHARE), error, np.inf)

    def _mass(self, side: int, origin: float) -> tuple[Function, bool]:
        """Return the distance of f from `origin`, and whether it is computed as a difference."""
        if side < 0 and (complement := self.link.complement):
            return lambda x: self._extended(complement, x, self.upper - self.lower, 0), False
        if side < 0 and self.link.symmetric:
            return lambda x: self.inverse(-x) - self.lower, self.lower != 0
        return lambda x: side * (self.inverse(x) - origin), origin != 0

    def _integral_of_derivative(self, side: int) -> Function:
        plain, _ = self._mass(side, self.lower if side > 0 else self.upper)

        def mass(x: FloatArray) -> FloatArray:
            values = np.array(plain(x))
            far = (values < 0.05 * plain(np.array([self.centre]))) & (self.derivative(x) > 0)
            if not far.any():
                return values
            starts, cuts = x[far], np.array([0, 2, 4, 12, 40.0])
            scales = np.maximum(self.scale, np.abs(starts) / 30)
            rows, ends = np.repeat(np.arange(len(starts)), 4), np.tile(cuts[1:], len(starts))

            def sample(piece: Indices, u: FloatArray) -> tuple[FloatArray, list[FloatArray]]:
                row = rows[piece]
                heights = self.derivative(starts[row] - side * scales[row] * np.sinh(u))
                return np.log(heights), [scales[row] * np.cosh(u)]

            integrals = integrate(sample, rows, np.tile(cuts[:-1], len(starts)), ends, len(starts), most=10)
            values[far] = integrals.plain[0]
            return values

        return mass

    def _means(self, needs: Set[str], mass: Function, placement: Placement) -> tuple[FloatArray, FloatArray]:
        """Return the means of `mass` and, if needed, of f' ∂b/∂v and of f'; and their relative error."""
        top = placement.top

        def integrand(rows: Indices, offset: FloatArray, x: FloatArray) -> tuple[FloatArray, list]:
            values = [mass(x), self.derivative(x)] if needs & SLOPED else [mass(x)]
            size = np.abs(values).max(axis=0)
            factors = [value / np.maximum(size, 5e-324) for value in values]
            if "drift" in needs:
                factors.insert(1, factors[1] * placement.law.velocity(top[rows] + offset, placement.sd[rows]))
            return np.log(size), factors

        return self._settled(integrand, placement, 1, 5)

    def _settled(
        self, integrand: Integrand, placement: Placement, power: int, least_depth: FloatArray | float
    ) -> tuple[FloatArray, FloatArray]:
        """Return the means of an integrand that grows like a `power` of f, and their relative error."""
        peak = self.derivative(np.array([self.centre]))
        marks = Landmarks(
            self.centre,
            self.scale,
            lambda x: power * np.log(peak / self.derivative(x)),
            lambda x: x * 0 + self.scale,
            least_depth if self.bounded else _DEPTHS[0],
        )
        result = expect(integrand, placement, marks)
        means, error = result.plain, result.error
        if not self.bounded:  # a mean that moves with the range of integration may not exist
            moved = np.abs(means - expect(integrand, placement, replace(marks, least_depth=_DEPTHS[1])).plain)
            if power == 1:
                sizes = np.abs(means) + np.isinf(self.lower) * peak
                error = error + (moved / (sizes + 5e-324))[[0, -1]].max(axis=0)
            else:
                error = error + moved[-1] / (means[-1] + 5e-324)
        return means, error

    def _solved(self, mass: Function, side: int, target: FloatArray, start: FloatArray) -> FloatArray:
        def miss(rows: Indices, x: FloatArray) -> tuple[FloatArray, FloatArray]:
            reached = mass(x)
            return side * np.log(reached / target[rows]), self.derivative(x) / reached

        return increasing_roots(miss, start)
