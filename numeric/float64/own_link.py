"""The quantities for a user's link, of which only plain values are known."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from numeric.arrays import FloatArray
from numeric.errors import InputError
from numeric.float64.estimates import SMALL_ATTENUATION, Estimates
from numeric.float64.expectation import Landmarks, Placement, expect
from numeric.float64.panels import Indices, Integrals, integrate
from numeric.float64.roots import increasing_roots
from numeric.model.laws import Law
from numeric.model.links import Link

Function = Callable[[FloatArray], FloatArray]

_SMALLEST = 1e-290  # below this, underflow in the link's functions may have cost digits
_TRUSTED = 2e-3  # a smaller share of the range loses too much if it is computed as a difference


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

    def estimates(self, quantity: str, eta: FloatArray, sd: FloatArray, law: Law, side: int) -> Estimates:
        """Return the estimates, measured from the lower bound (side 1) or the upper (side -1)."""
        bound = self.lower if side > 0 else self.upper
        origin = bound if np.isfinite(bound) else 0.0
        mass, is_difference = self._mass(side, origin)
        placement = Placement(law, 1, eta, sd, np.zeros(len(eta), bool))
        (total, density), error = self._means(quantity, mass, placement)
        g = np.array(self.link.forward(origin + side * total), float)
        if np.isfinite(bound) and (quantity != "m" or not origin):
            far = total < _TRUSTED * 2 * mass(np.array([self.centre]))
            # Where the plain formula cancels, by design or as a trial shows, use the derivative alone.
            integral, lost = (
                self._integral_of_derivative(side),
                far & (self.derivative(eta) + total > _SMALLEST),
            )
            if not is_difference:
                trial = np.array([eta, 1.01 * eta, np.where(np.isfinite(g), g, eta)])[:, lost]
                lost[lost] = ~np.isclose(mass(trial), integral(trial), rtol=1e-13, atol=_SMALLEST).all(axis=0)
            if lost.any():
                (total[lost], density[lost]), error[lost] = self._means(quantity, integral, placement[lost])
            if quantity != "m":
                for rows, function in ((lost, integral), (far & ~lost, mass)):
                    if (rows := rows & (total > _SMALLEST)).any():
                        g[rows] = self._solved(
                            function, side, total[rows], np.where(np.isfinite(g), g, eta)[rows]
                        )
                error[total <= _SMALLEST] = np.inf
        elif origin:
            error *= np.minimum(1, np.abs(total / (origin + side * total)))
        slope = density / self.derivative(g)
        doubtful = ~(error < 3e-13) | ~np.isfinite({"m": total, "g": g}.get(quantity, slope))
        if quantity == "attenuation" and self.link.mp_inverse:
            doubtful |= np.abs(1 - slope) < SMALL_ATTENUATION / 2
        if self.link.attenuates:
            slope = np.minimum(slope, 1)
        return Estimates(origin + side * total, g, slope, 1 - slope, doubtful)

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
            values[far] = _plain(integrals)[0]
            return values

        return mass

    def _means(self, quantity: str, mass: Function, placement: Placement) -> tuple[FloatArray, FloatArray]:
        """Return the means of `mass` and of f', and their relative error."""

        def integrand(rows: Indices, offset: FloatArray, x: FloatArray) -> tuple[FloatArray, list]:
            values = [mass(x)] if quantity in ("m", "g") else [mass(x), self.derivative(x)]
            size = np.abs(values).max(axis=0)
            return np.log(size), [value / np.maximum(size, 5e-324) for value in values]

        peak = self.derivative(np.array([self.centre]))
        marks = Landmarks(
            self.centre,
            self.scale,
            lambda x: np.log(peak / self.derivative(x)),
            lambda x: x * 0 + self.scale,
            5,
        )
        if not self.bounded:
            marks = replace(marks, least_depth=560)
        result = expect(integrand, placement, marks)
        means, error = _plain(result)[[0, -1]], result.error
        if not self.bounded:  # a mean that moves with the range of integration may not exist
            nearer = _plain(expect(integrand, placement, replace(marks, least_depth=280)))[[0, -1]]
            error = error + (
                np.abs(means - nearer) / (np.abs(means) + np.isinf(self.lower) * peak + 5e-324)
            ).max(axis=0)
        return means, error

    def _solved(self, mass: Function, side: int, target: FloatArray, start: FloatArray) -> FloatArray:
        def miss(rows: Indices, x: FloatArray) -> tuple[FloatArray, FloatArray]:
            reached = mass(x)
            return side * np.log(reached / target[rows]), self.derivative(x) / reached

        return increasing_roots(miss, start)


def _plain(integrals: Integrals) -> FloatArray:
    return np.exp(integrals.scale) * integrals.values
