"""The predictor g of each row, and its slope, with their gradients.

Each row is a random intercept with η = x′β + offset and v = z′Ωz. The parameters are β and, when their
covariance is known, the entries of Ω. Values and the gradient of g are exact. Other gradients, which only
enter standard errors, take differences.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from numeric.arrays import FloatArray
from numeric.errors import InputError
from numeric.inference import Function, Linearised
from numeric.mixed.chunks import averaged
from numeric.mixed.rows import Rows
from numeric.mixed.tails import Tails
from numeric.mixed.uncertainty import Parameters
from numeric.model.links import Link

Surface = Callable[[FloatArray, FloatArray], FloatArray]
_ETA_STEP = 1e-4


@dataclass(frozen=True)
class Conditional:
    """g = η + z′b, with the random effects held at b."""

    at: Parameters
    b: FloatArray

    def value(self, rows: Rows) -> Linearised:
        return self._linear(rows.X, rows.Z, rows.offset)

    def slope(self, rows: Rows) -> Linearised:
        assert rows.dX is not None and rows.dZ is not None
        return self._linear(rows.dX, rows.dZ, rows.d_offset)

    def _linear(self, X: FloatArray, Z: FloatArray, offset: FloatArray | float) -> Linearised:
        gradient = np.zeros((self.at.count, len(X)))
        if self.at.count:
            gradient[: len(self.at.beta)] = X.T
        return Linearised(X @ self.at.beta + Z @ self.b + offset, gradient)


@dataclass(frozen=True)
class Averaged:
    """g = f⁻¹(E f(η + z′b))."""

    at: Parameters
    link: Link

    def value(self, rows: Rows) -> Linearised:
        return self._chained(rows, *(self._surface(name, rows) for name in ("g", "slope", "dg_dv")))

    def slope(self, rows: Rows) -> Linearised:
        """Return dg/dx = g_η dη/dx + g_v dv/dx. The second term is there when x has a random slope."""
        assert rows.dX is not None and rows.dZ is not None
        beta, effects = self.at.beta, self.at.effects
        g_eta, g_v = self._surface("slope", rows), self._surface("dg_dv", rows)
        d_eta = rows.dX @ beta + rows.d_offset
        d_v = 2 * effects.covariance(rows.Z, rows.dZ, rows.group)

        def slope(eta: FloatArray, v: FloatArray) -> FloatArray:
            direct = g_eta(eta, v) * d_eta
            return direct + g_v(eta, v) * d_v if d_v.any() else direct

        found, place = self._differenced(rows, slope), self._place(rows)
        if self.at.count:
            found.gradient[: len(beta)] += rows.dX.T * g_eta(*place)
        if self.at.count > len(beta) and rows.dZ.any():
            d_v_omega = 2 * effects.covariance_gradient(rows.Z, rows.dZ, rows.group)
            found.gradient[len(beta) :] += d_v_omega * g_v(*place)
        return found

    def variance(self, rows: Rows) -> Linearised:
        found = self._chained(rows, lambda eta, v: v, lambda eta, v: 0 * v, lambda eta, v: 1 + 0 * v)
        return found + self.at.effects.own_variances[rows.group]

    def icc(self, rows: Rows) -> Linearised:
        return self._differenced(rows, self._surface("icc", rows))

    def _surface(self, quantity: str, rows: Rows) -> Surface:
        return partial(self.at.effects.average, quantity, self.link, rows.group)

    def _place(self, rows: Rows) -> tuple[FloatArray, FloatArray]:
        eta = rows.X @ self.at.beta + rows.offset
        v = self.at.effects.covariance(rows.Z, rows.Z, rows.group)
        if not np.isfinite(eta + v).all():
            raise InputError("X or Z is too large: a linear predictor or its variance overflows.")
        return eta, v

    def _chained(self, rows: Rows, surface: Surface, along_eta: Surface, along_v: Surface) -> Linearised:
        """Return a function of each row's η and v, given its two partial derivatives."""
        place, size = self._place(rows), len(self.at.beta)
        gradient = np.empty((self.at.count, len(rows)))
        if self.at.count:
            np.multiply(rows.X.T, along_eta(*place), out=gradient[:size])
        if self.at.count > size:
            v_omega = self.at.effects.covariance_gradient(rows.Z, rows.Z, rows.group)
            gradient[size:] = v_omega * along_v(*place)
        return Linearised(surface(*place), gradient)

    def _differenced(self, rows: Rows, surface: Surface) -> Linearised:
        return self._chained(
            rows,
            surface,
            lambda eta, v: _central_difference(lambda eta: surface(eta, v), eta),
            lambda eta, v: _upward_difference(partial(surface, eta), v),
        )


def times_density(slope: Linearised, density: Function, g: Linearised) -> Linearised:
    """With f′ as the density, turn dg/dx into dm/dx."""
    return slope * g.through(density, partial(_central_difference, density))


def standardised_slope(
    rows: Rows, predictor: Conditional | Averaged, tails: Tails
) -> tuple[Linearised, Linearised]:
    """Return the link ḡ of the standardised mean, and its slope: the mean of f′(g) dg/dx, over f′(ḡ)."""
    pooled = averaged(rows, predictor.value, tails.pooled)
    density = tails.density_near(pooled.value)
    rise = averaged(
        rows,
        lambda some: times_density(predictor.slope(some), density, predictor.value(some)),
        Linearised.mean,
    )
    return pooled, times_density(rise, lambda g: 1 / density(g), pooled)


def _central_difference(function: Function, x: FloatArray) -> FloatArray:
    return (function(x + _ETA_STEP) - function(x - _ETA_STEP)) / (2 * _ETA_STEP)


def _upward_difference(function: Function, v: FloatArray) -> FloatArray:
    """Differentiate with an error of order step⁴. It only steps upward, so v may be a variance of 0."""
    base, step = function(v), 1e-3 * (v + 0.1)
    rises = (weight * (function(v + k * step) - base) for k, weight in enumerate((48, -36, 16, -3), 1))
    return sum(rises) / (12 * step)
