"""Where a formula gives what the quantity cannot be."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from derive.formula.search import Grid
from derive.formula.surface import Measured, Surface
from numeric.arrays import FloatArray
from numeric.quantities import TABLE

# What rounding cannot explain in a difference quotient.
SLACK = 1e-7
# Nearer to a bound than this, a float m no longer fixes g.
TAIL = 1e-6
# A witness is sought with this step in eta, at so many values of sd and of eta.
STEP, MAX_COLUMNS, MAX_ROWS = 1e-5, 6, 20
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Problem:
    """`kind` is "undefined", "pole", "unresolved", "range" or "slope". (eta, sd) is one such point."""

    kind: str
    description: str
    eta: float
    sd: float

    def __str__(self) -> str:
        return f"{self.description}, as at eta = {self.eta:.4g}, sd = {self.sd:.4g}"


def pole(eta: float, sd: float) -> Problem:
    return Problem("pole", "is unbounded or overflows", eta, sd)


def unreal(eta: float, sd: float) -> Problem:
    return Problem("undefined", "is not a real number", eta, sd)


def gaps(grid: Grid, values: Measured) -> Iterator[Problem]:
    """Yield a problem for each way in which there is no value."""
    if values.undefined.any():
        yield unreal(*grid.first(values.undefined))
    if (unresolved := np.isnan(values.value) & ~values.undefined).any():
        yield Problem("unresolved", "could not be evaluated", *grid.first(unresolved))


def breaches(surface: Surface, grid: Grid, values: Measured) -> Iterator[Problem]:
    """Yield where a quantity leaves its range and where 0 < g' < 1 fails, each at the least such sd."""
    name, (value, radius, _) = surface.quantity.name, values
    if name == "slope":
        slack = radius + 1e-15
        for text, mask in _marked(surface, grid, value < -slack, value, slack).items():
            if mask.any():
                yield Problem("slope", text, *grid.first(mask))
    elif name:
        low, high = TABLE[name].bounds(surface.model.values)
        for text, mask in ((f"< {low:g}", value + radius < low), (f"> {high:g}", value - radius > high)):
            if mask.any():
                yield Problem("range", f"leaves its range: {name} {text}", *grid.first(mask))
    if name in ("m", "g"):
        for text, mask in _step_breaches(surface, grid, values).items():
            if place := _witness(surface, grid, text, mask):
                yield Problem("slope", text, *place)


def _witness(surface: Surface, grid: Grid, text: str, mask: Mask) -> tuple[float, float] | None:
    """Return a point, as it will be printed, on both sides of which a tiny step shows the breach.

    A step of the grid shows only that there is such a point somewhere along it.
    """
    for column in np.flatnonzero(mask.any(axis=0))[:MAX_COLUMNS]:
        rows = np.flatnonzero(mask[:, column])
        rows = rows[np.argsort(np.abs(grid.eta[rows, 0]))[:MAX_ROWS]]
        ends = grid.eta[rows, 0], grid.eta[np.minimum(rows + 1, len(grid.eta) - 1), 0]
        printed = {float(f"{x:.4g}") for x in np.linspace(*ends, 3).flat}
        eta, sd = np.array(sorted(printed, key=lambda x: (abs(x), -x))), float(f"{grid.sd[0, column]:.4g}")
        around = Grid(eta + STEP * np.array([[-1], [0], [1]]), np.array([[sd]]))
        confirmed = _step_breaches(surface, around, surface.values(*around))[text][:2].all(axis=0)
        if confirmed.any():
            return float(eta[np.argmax(confirmed)]), sd
    return None


@np.errstate(all="ignore")
def _step_breaches(surface: Surface, grid: Grid, values: Measured) -> dict[str, Mask]:
    """Mark each step of eta along which m or g implies a breach."""
    link, (value, radius, _) = surface.model.values, values
    radius = radius + 2e-16 * np.abs(value)
    rise, noise = _steps(value, radius)
    falls = rise < -noise
    if surface.quantity.name == "m":
        room = np.minimum(value - link.bounds[0], link.bounds[1] - value)
        g = np.full(value.shape, np.nan)
        g[room > TAIL] = link.forward(value[room > TAIL])
        rise, noise = _steps(g, 4 * radius / room + 1e-15 * np.abs(g))
    step = np.diff(grid.eta, axis=0, append=np.nan)
    return _marked(surface, grid, falls, rise / step, SLACK + noise / step)


@np.errstate(all="ignore")
def _marked(
    surface: Surface, grid: Grid, falls: Mask, slope: FloatArray, slack: FloatArray
) -> dict[str, Mask]:
    if not surface.model.values.attenuates:
        return {"breaks g' > 0": falls}
    # Far from sd = 0, a slope of 1 at every eta is no accident of rounding.
    known = ~np.isnan(slope)
    is_one = known & (grid.sd > 0.01) & np.all(~known | (np.abs(slope - 1) <= slack), axis=0)
    return {
        "breaks 0 < g' < 1: g' < 0": falls,
        "breaks 0 < g' < 1: g' > 1": (slope > 1 + slack) & (grid.sd > 0),
        "breaks 0 < g' < 1: g' = 1": is_one & (np.abs(grid.eta) < 2),
    }


def _steps(value: FloatArray, radius: FloatArray) -> tuple[FloatArray, FloatArray]:
    return np.diff(value, axis=0, append=np.nan), 2 * (radius + np.roll(radius, -1, axis=0))
