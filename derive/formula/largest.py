"""The largest error that a formula attains, from a search and from the bounds' own witness."""

import math

import numpy as np

from derive.algebra.variables import ETA, SIGMA
from derive.bounds.search import Bracket
from derive.formula import problems
from derive.formula.problems import Problem
from derive.formula.search import (
    FINEST,
    GRID_WORK,
    GRIDS,
    RESOLVED,
    Grid,
    Peak,
    find_pole,
    largest_error,
    peak_near,
)
from derive.formula.surface import Surface
from numeric.arguments import Range
from numeric.errors import InputError

COARSEST_GRID, POINTWISE_GRID = (41, 5), (13, 3)
# What that grid may cost: enough for a series of 100 terms.
COARSEST_GRID_WORK = 4 * GRID_WORK


def _least_work(surface: Surface) -> float:
    return surface.cost(*(POINTWISE_GRID if surface.is_pointwise else COARSEST_GRID))


def require_affordable(surface: Surface) -> None:
    if _least_work(surface) > COARSEST_GRID_WORK:
        raise InputError(
            "This formula is too much work to search: too many of its parts hold both eta and v."
        )


def search_grid(surface: Surface, etas: Range, sds: Range, is_proved: bool = False) -> Grid:
    """Return a grid on which the quantity is real. A proved formula is only looked over for gaps."""
    grid = Grid.affordable(surface, etas, sds, max(GRID_WORK / (4 if is_proved else 1), _least_work(surface)))
    if not surface.quantity.name and (undefined := surface.true_values(grid.eta, grid.sd).undefined).any():
        place = "eta = {:.4g}, sd = {:.4g}".format(*grid.first(undefined))
        raise InputError(f"The quantity is not a real number at {place}. Narrow the range of eta or sd.")
    return grid


def measure(
    surface: Surface, grid: Grid, found: list[Problem], etas: Range, sds: Range
) -> tuple[Peak | None, list[Problem]]:
    """Return the largest error, and the problems with any pole added."""
    errors = surface.errors(grid.eta, grid.sd)
    found = found or list(problems.gaps(grid, errors))
    peak = None if np.isnan(errors.value).all() else largest_error(surface, grid, errors)
    if peak and (place := (peak.eta, peak.sd) if peak.error == math.inf else find_pole(surface, grid)):
        return Peak(math.inf, *place), [*found, problems.pole(*place)]
    if found and found[0].kind == "undefined":
        return Peak(math.inf, found[0].eta, found[0].sd), found
    if peak and peak.error < RESOLVED * errors.noise:
        peak = _remeasured(surface, peak._replace(radius=errors.noise), etas, sds)
    return peak, found


def _remeasured(surface: Surface, peak: Peak, etas: Range, sds: Range) -> Peak:
    """Search again with a more precise truth, for an error that float64 does not resolve."""
    precise = surface.closer()
    if precise is None or precise.cost(*GRIDS[-1]) > GRID_WORK:
        return peak
    grid = Grid.affordable(precise, etas, sds)
    errors = precise.errors(grid.eta, grid.sd)
    closer = largest_error(precise, grid, errors)
    if closer.error >= peak.error - 2 * peak.radius:
        return closer._replace(radius=max(closer.radius, errors.noise))
    return peak


def attained(error: Bracket) -> Peak | None:
    """Return the largest error that is certainly attained."""
    if error.at is None:
        return None
    return Peak(max(0.0, error.floats()[0]), float(error.at[ETA]), float(error.at[SIGMA]))


def highest(surface: Surface, grid: Grid, peak: Peak | None, error: Bracket) -> Peak | None:
    """The bounds may find a peak that the grid stepped over."""
    if not (witness := attained(error)) or (peak and peak.error == math.inf):
        return peak
    # A ridge often rises toward an end of the range of sd, too slowly to be climbed.
    end = float(min(grid.sd[0, [0, -1]], key=lambda sd: abs(sd - witness.sd)))
    at_the_end = peak_near(surface, Grid(grid.eta, np.array([[end]])), witness.eta, end)
    for top in (at_the_end, peak_near(surface, grid, witness.eta, witness.sd), witness):
        if top.error - top.radius > (peak.error * (1 + FINEST) if peak else 0):
            peak = top
    return peak
