"""What a search of the region finds: the largest error attained, and where the formula goes wrong."""

import math
from typing import NamedTuple

import numpy as np

from derive.algebra.variables import ETA, SIGMA
from derive.bounds.search import Bracket
from derive.formula import problems, search
from derive.formula.problems import Problem
from derive.formula.region import Region
from derive.formula.search import GRID_WORK, Grid, Peak
from derive.formula.surface import Points, Surface
from numeric.errors import InputError

COARSEST_GRID, POINTWISE_GRID = (41, 5), (13, 3)
# What that grid may cost: enough for a series of 100 terms.
COARSEST_GRID_WORK = 4 * GRID_WORK


class Survey(NamedTuple):
    grid: Grid
    peak: Peak | None
    problems: list[Problem]
    is_exact: bool = False


def _least_work(surface: Surface) -> float:
    return surface.cost(*(POINTWISE_GRID if surface.is_pointwise else COARSEST_GRID))


def require_affordable(surface: Surface) -> None:
    if _least_work(surface) > COARSEST_GRID_WORK:
        raise InputError(
            "This formula is too much work to search: too many of its parts hold both eta and v."
        )


def search_grid(surface: Surface, region: Region, work: float = GRID_WORK) -> Grid:
    """Return a grid on which the quantity is real."""
    grid = Grid.affordable(surface, region, max(work, _least_work(surface)))
    if not surface.quantity.name and (gaps := Points(surface, *grid).measured(surface.true).undefined).any():
        place = "eta = {:.4g}, sd = {:.4g}".format(*grid.first(gaps))
        raise InputError(f"The quantity is not a real number at {place}. Narrow the range of eta or sd.")
    return grid


def surveyed(surface: Surface, region: Region, is_identity: bool = False, work: float = GRID_WORK) -> Survey:
    """An identity is only looked over for gaps, and is exact if it has none."""
    grid = search_grid(surface, region, work / (4 if is_identity else 1))
    points = Points(surface, *grid)
    values = points.measured(surface.claimed)
    values = values._replace(undefined=values.undefined & region.holds(*grid))
    if is_identity and not values.undefined.any() and not np.isnan(values.value).all():
        return Survey(grid, None, [], is_exact=True)
    errors = points.measured(surface.error)
    found = list(problems.gaps(grid, values)) or list(problems.gaps(grid, errors))
    peak = None if np.isnan(errors.value).all() else search.largest_error(surface, grid, errors)
    if peak and (place := peak.place if peak.error == math.inf else search.find_pole(points)):
        peak, found = Peak(math.inf, *place), [*found, problems.pole(*place)]
    elif found and found[0].kind == "undefined":
        peak = Peak(math.inf, found[0].eta, found[0].sd)
    elif peak and peak.error < search.RESOLVED * errors.noise:
        peak = _remeasured(surface, region, peak._replace(radius=errors.noise))
    return Survey(grid, peak, [*found, *problems.breaches(surface, grid, values)])


def _remeasured(surface: Surface, region: Region, peak: Peak) -> Peak:
    """Search again with a more precise truth, for an error that float64 does not resolve."""
    precise = surface.closer()
    if precise is None or precise.cost(*search.GRIDS[-1]) > GRID_WORK:
        return peak
    grid = Grid.affordable(precise, region)
    errors = precise.errors(*grid)
    closer = search.largest_error(precise, grid, errors)
    if closer.error >= peak.error - 2 * peak.radius:
        return closer._replace(radius=max(closer.radius, errors.noise))
    return peak


def _attained(error: Bracket) -> Peak | None:
    """Return the largest error that is certainly attained."""
    if error.at is None:
        return None
    return Peak(max(0.0, error.floats()[0]), float(error.at[ETA]), float(error.at[SIGMA]))


def highest(surface: Surface, survey: Survey, error: Bracket) -> Peak | None:
    """The bounds may find a peak that the grid stepped over."""
    grid, peak = survey.grid, survey.peak
    if not (witness := _attained(error)) or (peak and peak.error == math.inf):
        return peak
    # A ridge often rises toward an end of the range of sd, too slowly to be climbed.
    end = float(min(grid.sd[0, [0, -1]], key=lambda sd: abs(sd - witness.sd)))
    at_the_end = search.peak_near(surface, Grid(grid.eta, np.array([[end]])), witness.eta, end)
    for top in (at_the_end, search.peak_near(surface, grid, *witness.place), witness):
        if top.error - top.radius > (peak.error * (1 + search.FINEST) if peak else 0):
            peak = top
    return peak


def highest_share(surface: Surface, survey: Survey, error: Bracket) -> Peak | None:
    """Return the largest error relative to the truth, where the bounds alone give it to two digits."""
    shares = surface.relative()
    peak = search.largest_error(shares, survey.grid, shares.errors(*survey.grid))
    is_resolved = peak.error > search.RESOLVED * peak.radius
    return highest(shares, survey._replace(peak=peak if is_resolved else None), error)
