"""The predictor g of each row, and its slope, with their gradients.

Each row is a random intercept with η = x′β + offset and v = z′Ωz. The parameters are β and, when their
covariance is known, the entries of Ω.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from numeric.arrays import FloatArray
from numeric.errors import InputError
from numeric.inference import Function, Linearised
from numeric.marginal import marginal_predictor, marginal_slope
from numeric.mixed.chunks import averaged
from numeric.mixed.effects import RandomEffects
from numeric.mixed.rows import Rows
from numeric.mixed.tails import Tails
from numeric.model.links import Link

Surface = Callable[[FloatArray, FloatArray], FloatArray]


@dataclass(frozen=True)
class Conditional:
    """g = η + z′b, with the random effects held at b."""

    beta: FloatArray
    b: FloatArray
    parameter_count: int

    def value(self, rows: Rows) -> Linearised:
        return self._linear(rows.X, rows.Z, rows.offset)

    def slope(self, rows: Rows) -> Linearised:
        assert rows.dX is not None and rows.dZ is not None
        return self._linear(rows.dX, rows.dZ, 0.0)

    def _linear(self, X: FloatArray, Z: FloatArray, offset: FloatArray | float) -> Linearised:
        gradient = np.zeros((self.parameter_count, len(X)))
        if self.parameter_count:
            gradient[: len(self.beta)] = X.T
        return Linearised(X @ self.beta + Z @ self.b + offset, gradient)


@dataclass(frozen=True)
class Averaged:
    """g = f⁻¹(E f(η + z′b))."""

    beta: FloatArray
    effects: RandomEffects
    link: Link
    parameter_count: int

    def value(self, rows: Rows) -> Linearised:
        eta, v, g, g_eta = self._surfaces(rows)
        gradient = np.empty((self.parameter_count, len(rows)))
        if self.parameter_count:
            np.multiply(rows.X.T, g_eta(eta, v), out=gradient[: len(self.beta)])
        if self.parameter_count > len(self.beta):
            v_omega = self.effects.covariance_gradient(rows.Z, rows.Z, rows.group)
            gradient[len(self.beta) :] = v_omega * _along_v(g)(eta, v)
        return Linearised(g(eta, v), gradient)

    def slope(self, rows: Rows) -> Linearised:
        """Return dg/dx = g_η dη/dx + g_v dv/dx. The second term is there when x has a random slope."""
        assert rows.dX is not None and rows.dZ is not None
        eta, v, g, g_eta = self._surfaces(rows)
        d_eta = rows.dX @ self.beta
        d_v = 2 * self.effects.covariance(rows.Z, rows.dZ, rows.group)

        def slope(eta: FloatArray, v: FloatArray) -> FloatArray:
            direct = g_eta(eta, v) * d_eta
            return direct + _along_v(g)(eta, v) * d_v if d_v.any() else direct

        gradient = np.empty((self.parameter_count, len(rows)))
        if self.parameter_count:
            bend = central_difference(lambda eta: slope(eta, v), eta)
            gradient[: len(self.beta)] = rows.X.T * bend + rows.dX.T * g_eta(eta, v)
        if self.parameter_count > len(self.beta):
            v_omega = self.effects.covariance_gradient(rows.Z, rows.Z, rows.group)
            d_v_omega = 2 * self.effects.covariance_gradient(rows.Z, rows.dZ, rows.group)
            gradient[len(self.beta) :] = v_omega * _along_v(slope)(eta, v) + d_v_omega * _along_v(g)(eta, v)
        return Linearised(slope(eta, v), gradient)

    def _surfaces(self, rows: Rows) -> tuple[FloatArray, FloatArray, Surface, Surface]:
        """Return each row's η and v, and g and g′ as functions of those two."""
        eta = rows.X @ self.beta + rows.offset
        v = self.effects.covariance(rows.Z, rows.Z, rows.group)
        if not np.isfinite(eta + v).all():
            raise InputError("X or Z is too large: a linear predictor or its variance overflows.")
        g, g_eta = (
            partial(self.effects.average, partial(function, link=self.link), group=rows.group)
            for function in (marginal_predictor, marginal_slope)
        )
        return eta, v, g, g_eta


def times_density(slope: Linearised, density: Function, g: Linearised) -> Linearised:
    """With f′ as the density, turn dg/dx into dm/dx."""
    return slope * g.through(density, partial(central_difference, density))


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


def _along_v(surface: Surface) -> Surface:
    return lambda eta, v: upward_difference(partial(surface, eta), v, 1e-3 * (v + 0.1))


def central_difference(function: Function, x: FloatArray, step: float = 1e-4) -> FloatArray:
    return (function(x + step) - function(x - step)) / (2 * step)


def upward_difference(function: Function, x: FloatArray, step: FloatArray) -> FloatArray:
    """Differentiate with an error of order step⁴. It only steps upward, so x may be a variance of 0."""
    base = function(x)
    rises = (weight * (function(x + k * step) - base) for k, weight in enumerate((48, -36, 16, -3), 1))
    return sum(rises) / (12 * step)
