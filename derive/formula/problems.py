"""Where a formula gives what the quantity cannot be."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from derive.formula.search import Grid
from derive.formula.surface import Surface, Values
from numeric.arrays import FloatArray

# What rounding cannot explain in a difference quotient.
SLACK = 1e-7
# Nearer to a bound than this, a float m no longer fixes g.
TAIL = 1e-6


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


def gaps(grid: Grid, values: Values) -> Iterator[Problem]:
    """Yield a problem for each way in which there is no value."""
    if values.undefined.any():
        yield Problem("undefined", "is not a real number", *grid.first(values.undefined))
    if (unresolved := np.isnan(values.value) & ~values.undefined).any():
        yield Problem("unresolved", "could not be evaluated", *grid.first(unresolved))


def breaches(surface: Surface, grid: Grid, values: Values) -> Iterator[Problem]:
    """Yield where m leaves the link's range and where 0 < g' < 1 fails, each at the least such sd."""
    link, (value, radius, _) = surface.model.values, values
    low, high = link.bounds
    with np.errstate(all="ignore"):
        found = []
        if surface.quantity == "m":
            found.append(("range", f"leaves its range: m < {low:g}", value + radius < low))
            found.append(("range", f"leaves its range: m > {high:g}", value - radius > high))
        slope, slack = _slopes(surface, grid, values)
        if surface.quantity == "m":
            falls = np.diff(value, axis=0, append=np.nan) < -2 * radius - SLACK * TAIL
        else:
            falls = slope < -slack
        if not link.attenuates:
            found.append(("slope", "breaks g' > 0", falls))
        else:
            # Far from sd = 0, a slope of 1 at every eta is no accident of rounding.
            known = ~np.isnan(slope)
            is_one = known & (grid.sd > 0.01) & np.all(~known | (np.abs(slope - 1) < 1e-9), axis=0)
            is_one &= np.abs(grid.eta) < 2
            found.append(("slope", "breaks 0 < g' < 1: g' < 0", falls))
            found.append(("slope", "breaks 0 < g' < 1: g' > 1", (slope > 1 + slack) & (grid.sd > 0)))
            found.append(("slope", "breaks 0 < g' < 1: g' = 1", is_one))
    yield from (Problem(kind, text, *grid.first(mask)) for kind, text, mask in found if mask.any())


def _slopes(surface: Surface, grid: Grid, values: Values) -> tuple[FloatArray, FloatArray]:
    """Return the g' that a formula implies, and its uncertainty. A difference quotient is a value of g'."""
    value, radius, _ = values
    if surface.quantity == "slope":
        return value, radius + 1e-15
    if surface.quantity == "m":
        link = surface.model.values
        inside = (value > link.bounds[0] + TAIL) & (value < link.bounds[1] - TAIL)
        g = np.full(value.shape, np.nan)
        g[inside] = link.forward(value[inside])
        value, radius = g, (radius + 2e-16) / TAIL
    step = np.diff(grid.eta, axis=0, append=np.nan)
    noise = radius + 2e-16 * np.abs(value)
    return np.diff(value, axis=0, append=np.nan) / step, SLACK + 2 * (
        noise + np.roll(noise, -1, axis=0)
    ) / step
