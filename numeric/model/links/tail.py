"""One tail of a link, on the log scale, where nothing underflows."""

from abc import ABC, abstractmethod

import numpy as np

from numeric.arrays import FloatArray


class Tail(ABC):
    """A distribution function F, accurate on its lower side: f(x) itself, or 1 - f(-x).

    Far out, log F is so large that its rounding error would swamp the integrand. So F is given relative
    to its value at a `base` <= 0, and a point is given both as `x` and as `offset` = x - base.
    """

    span = 42.0  # F(x - span) is negligible beside F(x), for every x <= 0
    power: float = 1  # far out, log F is about -|x|**power / power; infinite if it falls faster still

    @abstractmethod
    def log(self, x: FloatArray) -> FloatArray:
        """Return log F(x)."""

    @abstractmethod
    def relative(self, base: FloatArray, offset: FloatArray, x: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return log(F(x) / F(base)), and F'(x) / F(x) in a unit that may depend on the base."""

    def rate(self, x: FloatArray) -> FloatArray:
        """Return F'(x) / F(x)."""
        return self.relative(np.zeros(1), x, x)[1]

    @abstractmethod
    def bend(self, x: FloatArray) -> FloatArray:
        """Return F''(x) / F'(x)."""

    def mass(self, x: FloatArray) -> FloatArray:
        """Return F(x)."""
        return np.exp(self.log(x))

    def quantile(self, mass: FloatArray) -> FloatArray:
        """Return the x at which F is `mass`."""
        return self.offset_of(np.zeros(1), np.log(mass) - self.log(np.zeros(1)))

    def curved(self, x: FloatArray, mass: FloatArray) -> FloatArray:
        """Return F'(x) less a fixed multiple of its `mass` F(x), chosen so that little is left."""
        return mass * self.rate(x)

    @abstractmethod
    def offset_of(self, base: FloatArray, log_ratio: FloatArray) -> FloatArray:
        """Return the offset at which log(F(x) / F(base)) equals `log_ratio`."""

    @abstractmethod
    def log_gap(self, g: FloatArray, offset: FloatArray, x: FloatArray) -> FloatArray:
        """Return the log of the Jensen gap at x = g + offset, whose mean is the attenuation.

        With ψ = F'∘F⁻¹, the gap is the height of ψ's tangent at F(g) above ψ(F(x)), over F'(g).
        """
