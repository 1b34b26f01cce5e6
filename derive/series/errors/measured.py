"""The error of a series, measured against float64 quadrature on a grid of eta."""

import math
import shlex
from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction
from typing import Any

import numpy as np

from derive.approximation.offer import offered
from derive.model import Model
from derive.model.links import LINKS
from derive.quantity.arrays import float_values, is_slow
from derive.quantity.limits import LARGE_SPREAD, SMALL_SPREAD
from derive.series.engine.terms import Terms
from derive.series.evaluation.functions import NumpyFunction, exact_point
from numeric.arguments import checked_range
from numeric.errors import ConvergenceError, InputError
from numeric.exact import exact
from numeric.float64 import uncompiled

ETA_RANGE = (-10, 10)
TOLERANCES = (1e-3, 1e-6)
GRID_POINTS, FEW_GRID_POINTS = 201, 31
# Fitted spreads commonly reach this.
COMMON_SD = 3
LARGEST_SD = 64.0
SMALLEST_SD, SMALLEST_RECIPROCAL = 2.0**-60, 2.0**-13
# A series in a tail is measured at these sigma.
TAIL_SDS = (0.5, 1.0, 2.0)
LARGEST_ETA, _FAR_ETA, _STEPS_IN_ETA = 1e4, 40, 10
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
            self._truth(0, 0)
        low, high = checked_range("eta", eta, -LARGEST_ETA, LARGEST_ETA)
        # The error of a high order oscillates fastest near 0, so the grid is densest there.
        count = FEW_GRID_POINTS if is_slow(series.quantity, self._model) else GRID_POINTS
        self._eta = np.clip(np.sinh(np.linspace(math.asinh(low), math.asinh(high), count)), low, high)
        if series.link.name not in LINKS:
            # Where a user's link underflows, each value needs mpmath's quadrature. Only the ends are kept.
            self._eta = np.union1d(self._eta[link.derivative(self._eta) > _UNDERFLOW], [low, high])
        if series.toward is SMALL_SPREAD:
            sizes = np.abs(self._function(self._eta, sd=0))
        else:
            sizes = np.abs(self._truth(self._eta, series.toward.sds[0]))
        self.least_tolerance = 10 * RESOLUTION * sizes[np.isfinite(sizes)].max(initial=1.0)

    def _truth(self, eta: Any, sd: float, **tolerances: float) -> np.ndarray:
        with uncompiled():
            return float_values(self._series.quantity, self._model, eta, sd, **tolerances)

    def error_at(self, sd: Any, var: Any) -> float:
        shift, variance = exact_point(self._series, 0, sd, var)
        return self._error(math.sqrt(variance), float(shift))

    def _error(self, sd: float, shift: float = 0.0, tolerance: float = 0.0) -> float:
        x, atol = self._eta + shift, max(self.least_tolerance, tolerance * _SHARE_OF_TOLERANCE)
        truth = self._truth(x, sd, rtol=RESOLUTION, atol=atol)
        with np.errstate(invalid="ignore"):
            return float(
                np.nan_to_num(np.abs(self._function(x, sd=sd) - truth), nan=np.inf, posinf=np.inf).max()
            )

    def allowed(self, tolerance: float) -> float:
        if (limit := exact("The tolerance", tolerance)) < self.least_tolerance * (1 - 1e-9):
            raise InputError(
                f"The tolerance must be at least {self.least_tolerance:.1e}, got {tolerance}: "
                "float64 resolves no less here."
            )
        return float(min(limit, Fraction(10**100)))

    def usable_eta(self, tolerance: float, sd: Any, var: Any) -> float:
        """Come in from the tail, to the last eta before the error first reaches the tolerance."""
        series, allowed = self._series, self.allowed(tolerance)
        if not series.toward.in_tail:
            raise InputError("usable_eta is for a series in a tail of eta. Use usable_sd.")
        shift, variance = exact_point(series, 0, sd, var)
        # Term k is about exp(k eta + k^2 v / 2).
        start = min(_FAR_ETA + (series.order + 2) * float(variance), LARGEST_ETA)
        steps = np.arange(-round(start * _STEPS_IN_ETA), ETA_RANGE[1] * _STEPS_IN_ETA + 1)
        points, spread = series.toward.sign * steps / _STEPS_IN_ETA + 0.0, math.sqrt(variance)
        last = -series.toward.sign * math.inf
        for block in np.array_split(points, len(points) // GRID_POINTS + 1):
            x = block + float(shift)
            with np.errstate(invalid="ignore"):
                truth = self._truth(x, spread)
                good = np.logical_and.accumulate(np.abs(self._function(x, sd=spread) - truth) < allowed)
            last = float(block[good][-1]) if good.any() else last
            if not good.all():
                break
        return last

    def usable_sd(self, tolerance: float) -> float:
        """Double or halve sigma from 1/4 to the first change of verdict, then close in on it.

        For a series in 1/sigma, it is 1/sigma that is sought.
        """
        allowed, is_large = self.allowed(tolerance), self._series.toward is LARGE_SPREAD

        def excess(small: float) -> float:
            try:
                error = self._error(1 / small if is_large else small, tolerance=allowed)
                return math.log(min(max(error / allowed, 1e-30), 1e30))
            except (InputError, ConvergenceError):  # the mean is infinite, or beyond the quadrature
                return math.log(1e30)

        low = high = 0.25
        below = above = excess(low)
        while above < 0:
            if high >= LARGEST_SD:
                return 1 / LARGEST_SD if is_large else LARGEST_SD
            low, below, high, above = high, above, 2 * high, excess(2 * high)
        while below >= 0:
            if low <= (SMALLEST_RECIPROCAL if is_large else SMALLEST_SD):
                return math.inf if is_large else 0.0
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
        rounded = Context(prec=3, rounding=ROUND_CEILING if is_large else ROUND_FLOOR)
        return float(rounded.create_decimal(1 / low if is_large else low))


def _sd_lines(gauge: Gauge, series: Terms, tolerances: Sequence[float]) -> tuple[dict[str, Any], list[str]]:
    usable = [{"tolerance": x, "sd": gauge.usable_sd(x)} for x in dict.fromkeys(tolerances)]
    lines = [f"Measured absolute error over eta in [{ETA_RANGE[0]}, {ETA_RANGE[1]}]:"]
    is_large = series.toward is LARGE_SPREAD
    for tolerance, sd in (row.values() for row in usable):
        reach = f"sigma from {sd:g} up" if is_large else f"sigma up to {sd:g}"
        reach += " (as far as measured)" * (sd == (1 / LARGEST_SD if is_large else LARGEST_SD))
        reach = f"no sigma up to {1 / SMALLEST_RECIPROCAL:g}" if sd == math.inf else reach
        lines.append(f"{_below(tolerance)} {reach}")
    pointer = [] if is_large else _convergent_form(series, [row["sd"] for row in usable])
    return {"usable_sd": usable}, lines + pointer


def _eta_lines(gauge: Gauge, series: Terms, tolerances: Sequence[float]) -> tuple[dict[str, Any], list[str]]:
    usable, lines = [], [f"Measured absolute error, at sigma = {', '.join(f'{sd:g}' for sd in TAIL_SDS)}:"]
    for tolerance in dict.fromkeys(tolerances):
        ends = []
        for sd in TAIL_SDS:
            try:
                ends.append(gauge.usable_eta(tolerance, sd, None))
            except (InputError, ConvergenceError):  # the mean is infinite, or beyond the quadrature
                gauge.allowed(tolerance)
                ends.append(math.inf)
        usable += [{"tolerance": tolerance, "sd": sd, "eta": x} for sd, x in zip(TAIL_SDS, ends, strict=True)]
        shown = ", ".join(f"{x:g}" if math.isfinite(x) else "none" for x in ends)
        lines.append(f"{_below(tolerance)} eta {'up' if series.toward.sign > 0 else 'down'} to {shown}")
    return {"usable_eta": usable}, lines


def _below(tolerance: float) -> str:
    return f"  below {tolerance:.3g} for".replace("e-0", "e-")


def range_or_reason(
    series: Terms, tolerances: Sequence[float], as_exported: bool = False
) -> tuple[dict[str, Any], list[str]]:
    """Return the usable range, under its JSON key, and its description or why it is not measured."""
    if series.remainder is None:
        return {}, []
    try:
        gauge = Gauge(series, as_exported=as_exported)
    except InputError as error:
        return {}, [f"The usable range is not measured. {error}"]
    if tolerances == TOLERANCES:  # a steep link of the user's may leave the usual ones unresolved
        tolerances = [max(tolerance, gauge.least_tolerance) for tolerance in tolerances]
    return (_eta_lines if series.toward.in_tail else _sd_lines)(gauge, series, tolerances)


def _convergent_form(series: Terms, usable: list[float]) -> list[str]:
    """Point to `derive approximate`, if the series falls short of common spreads and that has the answer."""
    name, law = series.quantity.name, series.law.source
    if law is None or min(usable, default=COMMON_SD) >= COMMON_SD:
        return []
    if name not in offered(Model(series.link, law)):
        return []
    options = [("--link", series.link.name, "logit"), ("--law", law.label, "normal")]
    given = [word for flag, value, default in options if value != default for word in (flag, value)]
    return [
        f"For a form that holds at every sigma: {shlex.join(['derive', 'approximate', str(name), *given])}"
    ]
