"""Fits a formula's free constants, and rounds them."""

from dataclasses import replace
from typing import Any

import numpy as np

from derive.algebra.balls import Balls
from derive.algebra.cancellation import without_cancellation
from derive.algebra.terms import Term, call, rewritten, substitute
from derive.algebra.variables import SIGMA
from derive.formula.minimax import Indices, Minimax, Optimum, drawn
from derive.formula.region import Region, decimal
from derive.formula.search import Grid, find_pole, is_summit
from derive.formula.surface import Points, Surface
from derive.formula.survey import search_grid
from derive.model import Model
from derive.quantity.arrays import PlainFloats
from derive.quantity.definition import read_formula
from derive.quantity.in_model import AVERAGES, InModel, outer_nodes
from derive.quantity.names import NAMED
from derive.reading.parser import Formula
from derive.reading.printer import show
from numeric import float64
from numeric.arrays import FloatArray
from numeric.errors import InputError
from numeric.model.links import LINKS

# Rounding may add this share to the error. NOISE is the share of a value that float64 may lose.
ROUNDING_COST, NOISE = 2e-3, 1e-13
MOST_DIGITS = 16
# A formula with more operations on its constants gets fewer starts and points. A named quantity is many.
USUAL_OPERATIONS, NAMED_OPERATIONS, FEWEST_STEPS = 40, 800, 9
# So many of the highest peaks get a finer mesh around them, at these shares of the grid's step.
REFINED_PEAKS, MESH = 16, np.linspace(-0.875, 0.875, 15)
PROBES = 64
# A named quantity is slow, and flat, beyond this argument.
LARGEST_ARGUMENT = 1e5


def fitted(surface: Surface, region: Region, relative: bool) -> tuple[Formula, dict[str, float]]:
    """Return the formula with the best constants that a search finds, rounded, and those by name."""
    formula, family = surface.formula, Family(surface, relative)
    full = search_grid(family.surface(surface.truth), region)
    grid = Grid.over(region, *(max(FEWEST_STEPS, round(axis.size * family.effort**0.5)) for axis in full))
    starts = [np.nan if start is None else float(Balls()(start)) for start in formula.free.values()]
    draws = drawn(np.array(starts), family.effort)
    with np.errstate(all="ignore"):
        family.add_points(grid.eta, grid.sd, draws[:PROBES])
        fits = family.minimax().search(draws, family.effort) if family.truth.size else []
        if not fits:
            raise InputError(
                f"No values of {', '.join(x.value for x in formula.free)} were found that give an error "
                "throughout the range. Narrow it, or give starting values with --where."
            )
        # A pole can hide between the points.
        best = next((fit for fit in fits if not family.has_pole(fit.constants, grid)), fits[0]).constants
        family.add_points(*_around_peaks(family, grid, best), best[None])
        minimax = family.minimax()
        fit = minimax.polished(minimax.measured(best), np.ones(len(best), dtype=bool))
        constants = _shortened(minimax, fit)
    # What is judged is what is printed, and it is held to the limits of any other formula.
    written = read_formula(show(family.member(constants)), None, surface.quantity, surface.model.link.name)
    names = (x.value for x in formula.free)
    return replace(written, remainder=formula.remainder), dict(zip(names, constants.tolist(), strict=True))


class Family:
    """A formula's errors at a list of points, for many values of its constants at once."""

    def __init__(self, surface: Surface, relative: bool) -> None:
        model, formula = surface.model, surface.formula
        self.model, self.quantity, self.formula, self.relative = model, surface.quantity, formula, relative
        self.tree = _for_floats(formula.tree)
        moving = [node for node in outer_nodes(self.tree) if not node.free.isdisjoint(formula.free)]
        # Other means take a quadrature at each point, for each of thousands of trials.
        slow = AVERAGES.difference(NAMED) if model.is_normal and model.link.name in LINKS else AVERAGES
        if mean := next((x for x in moving if x.head in slow), None):
            allowed = "Of the means, only a named one under a built-in link and the normal law may hold one."
            raise InputError(f"A free constant cannot stand inside {show(mean):.60}. {allowed}")
        named = sum(node.head in NAMED for node in moving)
        self.effort = min(1, USUAL_OPERATIONS / (len(moving) + NAMED_OPERATIONS * named))
        # The parts that hold no constant are computed once, free of rounding error.
        parts = {part for node in moving for part in node.args if part.head != "number"} - set(moving)
        self.fixed: dict[Term, FloatArray] = {part: np.empty(0) for part in (SIGMA, *parts)}
        self.truth, self.eta, self.noise = np.empty(0), np.empty(0), 0.0

    def surface(self, tree: Term) -> Surface:
        return Surface(self.model, self.quantity, replace(self.formula, tree=tree))

    def member(self, constants: FloatArray) -> Term:
        values = zip(self.formula.free, map(decimal, constants), strict=True)
        return substitute(self.formula.tree, dict(values))

    def has_pole(self, constants: FloatArray, grid: Grid) -> bool:
        return find_pole(Points(self.surface(self.member(constants)), *grid)) is not None

    def add_points(self, eta: FloatArray, sd: FloatArray, probes: FloatArray) -> None:
        """Leave out a point, such as 0/0, where none of the `probes` has a value."""
        fixed = {part: self.surface(part).values(eta, sd).value.ravel() for part in self.fixed}
        truth, radius, _ = (x.ravel() for x in self.surface(self.quantity.term).values(eta, sd))
        kept = np.isfinite(self._errors(probes, fixed, truth)).any(axis=0)
        if self.relative:
            kept &= np.abs(truth) * ROUNDING_COST**2 > radius
        doubt = (radius + NOISE * np.abs(truth)) / (np.abs(truth) if self.relative else 1)
        self.noise = float(doubt[kept].max(initial=self.noise))
        self.fixed = {part: np.append(old, fixed[part][kept]) for part, old in self.fixed.items()}
        self.truth = np.append(self.truth, truth[kept])
        self.eta = np.append(self.eta, np.broadcast_arrays(eta, sd)[0].ravel()[kept])

    def errors(self, constants: FloatArray, points: Indices) -> FloatArray:
        return self._errors(constants, {x: y[points] for x, y in self.fixed.items()}, self.truth[points])

    def minimax(self) -> Minimax:
        return Minimax(self.errors, len(self.truth), self.noise)

    def _errors(self, constants: FloatArray, fixed: dict[Term, FloatArray], truth: FloatArray) -> FloatArray:
        columns = dict(zip(self.formula.free, constants.T[:, :, None], strict=True))
        difference = _ModelFloats(self.model, fixed | columns)(self.tree) - truth
        return difference / truth if self.relative else difference


def _for_floats(tree: Term) -> Term:
    """Keep the digits of a probability near 1, as in logit(Phi(x))."""

    def split(node: Term) -> Term:
        return call("log", *node.args) - call("log", 1 - node.args[0]) if node.head == "logit" else node

    return without_cancellation(rewritten(without_cancellation(tree), split))


class _ModelFloats(InModel, PlainFloats):
    def __init__(self, model: Model, given: dict[Term, FloatArray]) -> None:
        super().__init__(given)
        self.model = model

    def average(self, term: Term) -> FloatArray:
        x, sd = np.broadcast_arrays(self(term.args[0]), self(SIGMA))
        values, inside = np.full(x.shape, np.nan), np.abs(x) < LARGEST_ARGUMENT
        options: dict[str, Any] = {"sd": sd[inside], "link": self.model.values, "law": self.model.law}
        with float64.unaided():
            values[inside] = float64.evaluate(term.head, x[inside], **options)
        return values


def _around_peaks(family: Family, grid: Grid, constants: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return points on short lines through the grid's highest peaks, along eta and along sd."""
    etas, sds = grid.eta.ravel(), grid.sd.ravel()
    sizes = np.full((len(etas), len(sds)), -np.inf)
    cells = np.searchsorted(etas, family.eta), np.searchsorted(sds, family.fixed[SIGMA])
    sizes[cells] = np.abs(family.errors(constants[None], np.arange(len(family.eta)))[0])
    peaks = np.argwhere(is_summit(sizes))
    rows, columns = peaks[np.argsort(-sizes[*peaks.T], kind="stable")[:REFINED_PEAKS]].T[:, :, None]
    along, across = np.append(MESH, 0 * MESH), np.append(0 * MESH, MESH)
    eta = np.interp(rows + along, np.arange(len(etas)), etas)
    return eta.ravel(), np.interp(columns + across, np.arange(len(sds)), sds).ravel()


def _shortened(minimax: Minimax, fit: Optimum) -> FloatArray:
    """Round one constant after another to the fewest digits that will do, as the rest make up for it."""
    least, count = fit.error, len(fit.constants)
    for index in range(count):
        allowed = least * (1 + ROUNDING_COST * (index + 1) / count) + minimax.noise
        tried = (float(f"{fit.constants[index]:.{digits}e}") for digits in range(MOST_DIGITS + 1))
        for value in dict.fromkeys([0.0, *tried]):
            trial = minimax.measured(np.where(np.arange(count) == index, value, fit.constants))
            if value and trial.error > allowed:
                trial = minimax.polished(trial, np.arange(count) > index, give_up=allowed)
            if trial.error <= allowed:
                fit = trial
                break
    return fit.constants
