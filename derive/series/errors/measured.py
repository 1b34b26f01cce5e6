"""The error of a series, measured against float64 quadrature on a grid of eta."""

import math
import shlex
from collections.abc import Sequence
from decimal import ROUND_FLOOR, Context
from fractions import Fraction
from typing import Any

import numpy as np

from derive.approximation.offer import offered
from derive.model import Model
from derive.model.links import LINKS
from derive.quantity.arrays import float_values, is_slow
from derive.series.engine.terms import Terms
from derive.series.evaluation.functions import NumpyFunction, exact_point
from numeric.errors import ConvergenceError, InputError
from numeric.exact import exact

ETA_RANGE = (-10, 10)
TOLERANCES = (1e-3, 1e-6)
GRID_POINTS, FEW_GRID_POINTS = 201, 31
# Fitted spreads commonly reach this.
COMMON_SD = 3
LARGEST_SD = 64.0
SMALLEST_SD = 2.0**-60
# The float64 quadrature is good to 1e-12 relative, so a smaller error cannot be told from its own.
RESOLUTION = 1e-12
_UNDERFLOW = 1e-250
_SHARE_OF_TOLERANCE = 1e-3


class Gauge:
    def __init__(self, series: Terms, eta: Sequence[float] = ETA_RANGE, as_exported: bool = False) -> None:
        self._series = series
        self._function = NumpyFunction(series, as_exported)
        self._model = Model(series.link, series.law)
        link = self._model.values
        if series.quantity.name:  # numeric refuses one that has no meaning under this link
            float_values(series.quantity, self._model, 0, 0)
        if np.shape(eta) != (2,) or not -1e4 <= exact("eta", eta[0]) <= exact("eta", eta[1]) <= 1e4:
            raise InputError(f"eta must be a range (low, high) within ±10000, got {eta!r:.60}.")
        # The error of a high order oscillates fastest near 0, so the grid is densest there.
        low, high = map(float, eta)
        count = FEW_GRID_POINTS if is_slow(series.quantity, self._model) else GRID_POINTS
        self._eta = np.clip(np.sinh(np.linspace(math.asinh(low), math.asinh(high), count)), low, high)
        if series.link.name not in LINKS:
            # Where a user's link underflows, each value needs mpmath's quadrature. Only the ends are kept.
            self._eta = np.union1d(self._eta[link.derivative(self._eta) > _UNDERFLOW], [low, high])
        sizes = np.abs(self._function(self._eta, sd=0))
        self.least_tolerance = 10 * RESOLUTION * sizes[np.isfinite(sizes)].max(initial=1.0)

    def error_at(self, sd: Any, var: Any) -> float:
        shift, variance = exact_point(self._series, 0, sd, var)
        return self._error(math.sqrt(variance), float(shift))

    def _error(self, sd: float, shift: float = 0.0, tolerance: float = 0.0) -> float:
        x, atol = self._eta + shift, max(self.least_tolerance, tolerance * _SHARE_OF_TOLERANCE)
        truth = float_values(self._series.quantity, self._model, x, sd, rtol=RESOLUTION, atol=atol)
        with np.errstate(invalid="ignore"):
            return float(
                np.nan_to_num(np.abs(self._function(x, sd=sd) - truth), nan=np.inf, posinf=np.inf).max()
            )

    def usable_sd(self, tolerance: float) -> float:
        """Double or halve sigma from 1/4 to the first change of verdict, then close in on it."""
        if (limit := exact("The tolerance", tolerance)) < self.least_tolerance * (1 - 1e-9):
            raise InputError(
                f"The tolerance must be at least {self.least_tolerance:.1e}, got {tolerance}: "
                "float64 resolves no less here."
            )

        def excess(sd: float) -> float:
            allowed = float(min(limit, Fraction(10**100)))
            try:
                return math.log(min(max(self._error(sd, tolerance=allowed) / allowed, 1e-30), 1e30))
            except (InputError, ConvergenceError):  # the mean is infinite, or beyond the quadrature
                return math.log(1e30)

        low = high = 0.25
        below = above = excess(low)
        while above < 0:
            if high >= LARGEST_SD:
                return LARGEST_SD
            low, below, high, above = high, above, 2 * high, excess(2 * high)
        while below >= 0:
            if low <= SMALLEST_SD:
                return 0.0
            high, above, low, below = low, below, low / 2, excess(low / 2)
        while high > low * (1 + 2e-4):
            # The error is close to a power of sigma. Trying just either side of the estimate brackets it.
            estimate = low * (high / low) ** min(max(below / (below - above), 0.02), 0.98)
            sd = estimate * (1 + 5e-5 if estimate**2 < low * high else 1 - 5e-5)
            sd = sd if low < sd < high and above - below < 20 else math.sqrt(low * high)
            if (found := excess(sd)) < 0:
                low, below = sd, found
            else:
                high, above = sd, found
        return float(Context(prec=3, rounding=ROUND_FLOOR).create_decimal(low))


def _describe(usable: dict[float, float]) -> list[str]:
    lines = [f"Measured absolute error over eta in [{ETA_RANGE[0]}, {ETA_RANGE[1]}]:"]
    for tolerance, sd in usable.items():
        reach = " (as far as measured)" if sd >= LARGEST_SD else ""
        lines.append(f"  below {tolerance:.3g} for sigma up to {sd:g}{reach}".replace("e-0", "e-"))
    return lines


def range_or_reason(
    series: Terms, tolerances: Sequence[float], as_exported: bool = False
) -> tuple[dict[float, float], list[str]]:
    """Return the usable range and its description, or nothing and the reason why it is not measured."""
    try:
        gauge = Gauge(series, as_exported=as_exported)
    except InputError as error:
        return {}, [f"The usable range is not measured. {error}"]
    if tolerances == TOLERANCES:  # a steep link of the user's may leave the usual ones unresolved
        tolerances = [max(tolerance, gauge.least_tolerance) for tolerance in tolerances]
    usable = {tolerance: gauge.usable_sd(tolerance) for tolerance in tolerances}
    return usable, _describe(usable) + _convergent_form(series, usable)


def _convergent_form(series: Terms, usable: dict[float, float]) -> list[str]:
    """Point to `derive approximate`, if the series falls short of common spreads and that has the answer."""
    name, law = series.quantity.name, series.law.source
    if law is None or min(usable.values(), default=COMMON_SD) >= COMMON_SD:
        return []
    if name not in offered(Model(series.link, law)):
        return []
    options = [("--link", series.link.name, "logit"), ("--law", law.label, "normal")]
    given = [word for flag, value, default in options if value != default for word in (flag, value)]
    return [
        f"For a form that holds at every sigma: {shlex.join(['derive', 'approximate', str(name), *given])}"
    ]
