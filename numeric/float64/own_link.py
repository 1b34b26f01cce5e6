"""A user's link, of which only plain values are known."""

import numpy as np

from numeric.arrays import FloatArray
from numeric.errors import InputError
from numeric.float64.estimates import LINK_SCALE
from numeric.float64.expectation import SHORT_STEP, increase
from numeric.float64.panels import integrate_over
from numeric.float64.roots import increasing_roots
from numeric.float64.rows import Function, Indices
from numeric.model.links import Link

# Where the functions are checked against each other, and the step of a difference, in the link's scale.
_PROBES, _PROBE_STEP = np.array([-0.213, 0.031, 0.187]), 1e-5
_SAME = 1e-9
_REMOTE = 1e100  # f has reached its bounds here
_FAR = 3  # of the link's scale; beyond, a NaN is taken for overflow in the formula
_TAIL_SHARE = 0.05  # of the mass at the centre; a smaller mass counts as a tail
# A tail's integral runs over asinh of the distance, in a unit of at least |x| / _TAIL_SCALES.
_TAIL_CUTS, _TAIL_SCALES, _TAIL_PANELS = (0, 2, 4, 12, 40.0), 30, 10


class OwnLink:
    """A user's link, checked, and extended to the far arguments at which a plain formula gives NaN."""

    def __init__(self, link: Link) -> None:
        self.link, (self.lower, self.upper) = link, link.bounds
        self.bounded = bool(np.isfinite(self.upper - self.lower))
        self.centre, self.scale = 0.0, LINK_SCALE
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
        x, step = self.centre + self.scale * _PROBES, _PROBE_STEP * self.scale
        m, slope = self.link.inverse(x), self.link.derivative(x)
        difference = (self.link.inverse(x + step) - self.link.inverse(x - step)) / (2 * step)
        increases = np.all((difference > 0) & (self.lower < m) & (m < self.upper) & (self.scale > 0))
        undone = np.allclose(self.link.forward(m), x, rtol=_PROBE_STEP / 100, atol=step / 100)
        mirrored = not self.link.symmetric or np.allclose(slope, self.link.derivative(-x), _SAME, 0)
        faults = {
            f"its inverse must increase, and stay within the bounds {self.link.bounds}": increases,
            "its derivative is not that of its inverse": np.allclose(slope, difference, _PROBE_STEP, 0),
            "its forward does not undo its inverse": undone,
            "it is declared symmetric and is not": mirrored,
            f"its inverse must run between the bounds {self.link.bounds}": self._fills_bounds(),
        }
        for fault, absent in faults.items():
            if not absent:
                raise InputError(f"The link {self.link.name} is inconsistent: {fault}.")

    def _fills_bounds(self) -> bool:
        ends, bounds = self.inverse(np.array([-_REMOTE, _REMOTE])), np.array(self.link.bounds)
        return bool(np.all(np.isinf(bounds) | np.isclose(ends, bounds, rtol=_SAME, atol=_SAME)))

    def _extended(self, function: Function, x: FloatArray, below: float, above: float) -> FloatArray:
        values = np.broadcast_to(np.asarray(function(x), float), x.shape)
        far = np.isnan(values) & (np.abs(x - self.centre) > _FAR * self.scale)
        return np.where(far, np.where(x < self.centre, below, above), values)

    def inverse(self, x: FloatArray) -> FloatArray:
        return self._extended(self.link.inverse, x, self.lower, self.upper)

    def derivative(self, x: FloatArray) -> FloatArray:
        below, above = (0.0 if np.isfinite(bound) else np.nan for bound in self.link.bounds)
        return self._extended(self.link.derivative, x, below, above)

    def change(self, function: Function, start: FloatArray, step: FloatArray, x: FloatArray) -> FloatArray:
        """Return function(x) - function(start), where x = start + step and the derivative is f'."""
        remoteness = np.maximum(1, np.abs(start - self.centre) / self.scale)
        short = np.abs(step) < SHORT_STEP * self.scale / remoteness**2
        return np.where(short, increase(self.derivative, start, step), function(x) - function(start))

    def origin(self, side: int) -> float:
        """Return the lower bound (side 1) or the upper (side -1), or 0 in place of an infinite one."""
        bound = self.lower if side > 0 else self.upper
        return bound if np.isfinite(bound) else 0.0

    def mass(self, side: int) -> tuple[Function, bool]:
        """Return the distance of f from its `origin`, and whether it is computed as a difference."""
        origin = self.origin(side)
        if side < 0 and (complement := self.link.complement):
            return lambda x: self._extended(complement, x, self.upper - self.lower, 0), False
        if side < 0 and self.link.symmetric:
            return lambda x: self.inverse(-x) - self.lower, self.lower != 0
        return lambda x: side * (self.inverse(x) - origin), origin != 0

    def integral_of_derivative(self, side: int) -> Function:
        """Return the mass as an integral of f' wherever it is small, for a formula that cancels there."""
        plain, _ = self.mass(side)

        def mass(x: FloatArray) -> FloatArray:
            values = np.array(plain(x))
            if (
                far := (values < _TAIL_SHARE * plain(np.array([self.centre]))) & (self.derivative(x) > 0)
            ).any():
                values[far] = self._tail_integral(side, x[far])
            return values

        return mass

    def _tail_integral(self, side: int, starts: FloatArray) -> FloatArray:
        scales = np.maximum(self.scale, np.abs(starts) / _TAIL_SCALES)

        def sample(row: Indices, u: FloatArray) -> tuple[FloatArray, list[FloatArray]]:
            heights = self.derivative(starts[row] - side * scales[row] * np.sinh(u))
            return np.log(heights), [scales[row] * np.cosh(u)]

        return integrate_over(_TAIL_CUTS, sample, len(starts), most=_TAIL_PANELS).plain[0]

    def solved(self, mass: Function, side: int, target: FloatArray, start: FloatArray) -> FloatArray:
        def miss(rows: Indices, x: FloatArray) -> tuple[FloatArray, FloatArray]:
            reached = mass(x)
            return side * np.log(reached / target[rows]), self.derivative(x) / reached

        return increasing_roots(miss, start)
