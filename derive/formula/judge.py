"""`check`: reads a formula and gathers the verdicts on it."""

import math
import numbers
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from derive.algebra.terms import Term, uses
from derive.algebra.variables import ETA, SIGMA
from derive.bounds.search import Bracket
from derive.formula import problems
from derive.formula.certified import TOLERANCE, Certifier, Region
from derive.formula.claims import Claims, limit_of
from derive.formula.limits.comparison import Comparison
from derive.formula.order import Agreement, Sampler, made_exact, spans
from derive.formula.problems import Problem
from derive.formula.search import (
    FINEST,
    GRID_WORK,
    GRIDS,
    RESOLVED,
    Grid,
    Peak,
    Range,
    find_pole,
    largest_error,
    peak_near,
)
from derive.formula.slips import find_slips
from derive.formula.surface import Surface
from derive.formula.verdict import Verdict
from derive.model import Model
from derive.quantity.definition import Quantity, read_formula, resolve_quantity
from derive.quantity.exact import proves
from derive.quantity.existence import require_expectations
from derive.quantity.in_model import AVERAGES
from derive.quantity.integrable import doubtful_expectation
from derive.quantity.limits import SMALL_SPREAD, Limit
from derive.reading.parser import Formula, Where, free_names
from derive.reading.printer import show
from derive.series import Series
from numeric.errors import InputError
from numeric.spread import chosen_spread

ETA_RANGE, SD_RANGE = SMALL_SPREAD.etas, SMALL_SPREAD.sds
LARGEST_LIMIT = 1e4
COARSEST_GRID, POINTWISE_GRID = (41, 5), (13, 3)
# What that grid may cost: enough for a series of 100 terms.
COARSEST_GRID_WORK = 4 * GRID_WORK
# The default range of sd stops this far toward an infinite mean.
SHORT_OF_INFINITE = 0.9
SD_STEP = 0.01


def check(
    quantity: Any,
    formula: Any,
    *,
    link: Any = "logit",
    law: Any = "normal",
    where: Where = None,
    eta: Range | None = None,
    sd: Range | None = None,
    var: Range | None = None,
    limit: str | None = None,
    exact: bool = False,
    through: int | None = None,
    within: float | None = None,
    certify: bool = False,
    relative: bool = False,
    upper_bound: bool = False,
    lower_bound: bool = False,
    free: str | Iterable[str] | None = None,
) -> Verdict:
    """Judge a formula for a quantity: is it exact, to what order is it right, and how far off?

    `quantity` is a name or a formula in expectations. `formula` is text (plain, R, NumPy, Unicode or LaTeX),
    a SymPy expression or a `Series`. `where` defines the other names in both. `eta` and `sd` or `var` are
    the ranges searched for the largest error. The order is judged for every eta, unless `eta` is given.
    `limit` is "sd=inf", "eta=-inf" or "eta=inf" for the order there; a remainder names its own.
    `exact`, `through`, `within`, `upper_bound` and `lower_bound` are claims, which set `passed`. `certify`
    proves an `error_bound` with no claim. With `relative`, errors are shares of the truth.
    `free` names constants to fit first, by a search for the least largest error, from any values in `where`.
    The formula with them rounded is then judged and certified.

    >>> verdict = check("slope", "1 - v p(1-p)")
    >>> verdict.exact, verdict.agrees_through, round(verdict.max_error, 4)
    (False, 1, 0.6057)
    >>> check("slope", "1 - Var(q)/(m (1 - m))").exact
    True
    """
    where, model = list(where) if isinstance(where, Iterator) else where, Model(link, law)
    names = free_names(free)
    quantity = resolve_quantity(quantity, where, parameters=False, free=names)
    judged = None if eta is None else _range("eta", eta)
    parsed = read_formula(
        str(formula) if isinstance(formula, Series) else formula, where, quantity, model.link.name, names
    )
    sides = [quantity] + [Quantity("the formula", parsed.tree)] * uses(parsed.tree, AVERAGES)
    toward = limit_of(limit, parsed.limit)
    etas, sds = judged or toward.etas, _sd_range(model, sd, var, sides, toward.sds)
    claims = Claims(
        exact,
        through,
        within,
        parsed.remainder,
        limit=toward,
        relative=relative,
        upper_bound=upper_bound,
        lower_bound=lower_bound,
    )
    if model.link.undone(ETA) is None and uses(parsed.tree, {"link"}):
        raise InputError("f^-1 is not known in closed form for this link. Write it out.")
    surface = Surface(model, quantity, parsed)
    if (
        least_work := surface.cost(*(POINTWISE_GRID if surface.is_pointwise else COARSEST_GRID))
    ) > COARSEST_GRID_WORK:
        raise InputError(
            "This formula is too much work to search: too many of its parts hold both eta and v."
        )
    constants: dict[str, float] = {}
    if names:
        # Imported here, so that a plain check never waits for the optimisers.
        from derive.formula.constants import fitted

        parsed, constants = fitted(model, quantity, parsed, etas, sds, relative)
        surface, certify = Surface(model, quantity, parsed), True

    doubt = doubtful_expectation(model, quantity.term, parsed.tree)
    if toward is SMALL_SPREAD:
        wanted = claims.highest_power // 2
        proved, anywhere = _exactness_and_order(model, quantity.term, parsed, wanted)
        order = _order_on(judged, anywhere, surface, wanted) if judged and not proved else anywhere
    else:
        judged = sds if toward.in_tail and not (sd is None and var is None) else None
        proved, order = _in_limit(surface, toward, judged, claims.highest_power)
        anywhere = order
    # A proved formula is only looked over for points where it is undefined.
    grid = Grid.affordable(surface, etas, sds, max(GRID_WORK / (4 if proved else 1), least_work))
    if not quantity.name and (undefined := surface.true_values(grid.eta, grid.sd).undefined).any():
        place = "eta = {:.4g}, sd = {:.4g}".format(*grid.first(undefined))
        raise InputError(f"The quantity is not a real number at {place}. Narrow the range of eta or sd.")
    values = surface.values(grid.eta, grid.sd)
    found = list(problems.gaps(grid, values))
    is_exact = proved and not doubt and not values.undefined.any() and not np.isnan(values.value).all()
    peak = None
    if is_exact:
        found = []
    else:
        peak, found = _measure(surface, grid, found, etas, sds)
        found += problems.breaches(surface, grid, values)
    region = Region.of(etas, sds, None if var is None else _range("var", var))
    certifier = Certifier(model, quantity.term, parsed.tree, region, peak and (peak.eta, peak.sd))
    error = None
    if not is_exact and (certify or relative or within is not None):
        error = certifier.error(within, relative, narrow=certify or within is None)
        peak = peak if relative else _highest(surface, grid, peak, error)
    verdict, reason = _exact_and_why(is_exact, order if order and order.wrong_at else anywhere, peak, found)
    if verdict is None and proved and doubt:
        reason = f"the difference reduces to zero, but {show(doubt)} was not shown to exist"
    if order and doubt:
        order = replace(order, proved=False)

    if relative and error:
        peak = _witness(error)
    undefined = next((x for x in found if x.kind == "undefined" and not surface.has_averages), None)
    has_slips = order and order.wrong_at and toward is SMALL_SPREAD
    max_error = 0.0 if is_exact else peak.error if peak else math.nan
    resolution = peak.radius if peak else 0.0
    return Verdict(
        quantity=quantity.label,
        link=model.link.label,
        law=model.law.label,
        parsed=show(parsed.tree),
        constants=constants,
        exact=verdict,
        reason=reason,
        agrees_through=order.through if order else None,
        order_proved=is_exact or bool(order and order.proved),
        limit=toward.name,
        order_range=judged,
        leading_error=order.leading_error if order else None,
        max_error=max_error,
        at_eta=peak.eta if peak else None,
        at_sd=peak.sd if peak else None,
        resolution=resolution,
        relative=bool(relative),
        error_bound=0.0 if is_exact else _finite(error.floats()[1]) if error else None,
        bound_note=_bound_note(error, within is None or certify) if error else None,
        eta_range=etas,
        sd_range=sds,
        problems=tuple(found),
        slips=tuple(find_slips(surface, order, judged, etas, sds) if has_slips else ()),
        claims=tuple(claims.judged(verdict, order, certifier, error, undefined)),
        _surface=surface,
    )


def _range(name: str, limits: Any) -> Range:
    try:
        low, high = (limits, limits) if isinstance(limits, numbers.Real) else limits
        low, high = float(low), float(high)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a range of two numbers, got {limits!r:.40}.") from None
    least = -LARGEST_LIMIT if name == "eta" else 0
    if not least <= low <= high <= LARGEST_LIMIT:
        raise InputError(f"{name} must rise, within [{least:g}, {LARGEST_LIMIT:g}], got [{low:g}, {high:g}].")
    return low, high


def _sd_range(model: Model, sd: Any, var: Any, sides: list[Quantity], usual: Range) -> Range:
    """Return the range of sd, once no expectation on either side is seen to be infinite in it."""

    def require(high: float) -> None:
        model.require_mean(high)
        for side in sides:
            require_expectations(side, model, sd=high)

    def is_too_wide(high: float) -> bool:
        try:
            require(high / SHORT_OF_INFINITE)
        except InputError:
            return True
        return False

    if sd is None and var is None:
        low, high = usual
        require(SD_STEP)
        if is_too_wide(high):
            steps = [round(k * SD_STEP, 2) for k in range(1, round(high / SD_STEP))]
            high = steps[max(0, bisect_left(steps, True, key=is_too_wide) - 1)]
        return low if low < high else 0.0, high
    name, limits = chosen_spread(sd, var)
    low, high = (math.sqrt(limit) if name == "var" else limit for limit in _range(name, limits))
    require(high)
    return low, high


def _exactness_and_order(
    model: Model, truth: Term, formula: Formula, wanted: int
) -> tuple[bool, Agreement | None]:
    """Compare the first terms, then try a proof, and only then compare many more."""
    sampler = Sampler(model, truth, formula.digits)
    *early, last = spans(formula.tree, wanted)
    order = sampler.first_difference(formula.tree, early)
    if not (order and order.wrong_at):
        if proves(model, truth, formula.tree):
            return True, None
        order = sampler.first_difference(formula.tree, [last]) or order
    return False, order and made_exact(order, sampler, formula.tree)


def _in_limit(
    surface: Surface, limit: Limit, sds: Range | None, claimed: int
) -> tuple[bool, Agreement | None]:
    model, truth, tree = surface.model, surface.truth, surface.formula.tree
    order = Comparison(model, limit, truth, tree, sds).agreement(claimed)
    return (True, None) if not (order and order.wrong_at) and proves(model, truth, tree) else (False, order)


def _order_on(etas: Range, anywhere: Agreement | None, surface: Surface, wanted: int) -> Agreement | None:
    """Narrow what was found for every eta to a range, where more terms may be right."""
    if anywhere and anywhere.proved and anywhere.wrong_at and etas[0] <= anywhere.wrong_at[0] <= etas[1]:
        return anywhere
    tree = surface.formula.tree
    sampler = Sampler(surface.model, surface.truth, surface.formula.digits, etas=etas)
    found = sampler.first_difference(tree, spans(tree, wanted))
    found = found and made_exact(found, sampler, tree)
    if found is None:
        return anywhere and Agreement(anywhere.size, proved=anywhere.proved)
    if anywhere and anywhere.proved and found.size <= anywhere.size:
        return replace(found, proved=True)
    return found


def _measure(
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


def _witness(error: Bracket) -> Peak | None:
    """Return the largest error that is certainly attained."""
    if error.at is None:
        return None
    return Peak(max(0.0, error.floats()[0]), float(error.at[ETA]), float(error.at[SIGMA]))


def _highest(surface: Surface, grid: Grid, peak: Peak | None, error: Bracket) -> Peak | None:
    """The bounds may find a peak that the grid stepped over."""
    if not (witness := _witness(error)) or (peak and peak.error == math.inf):
        return peak
    # A ridge often rises toward an end of the range of sd, too slowly to be climbed.
    end = float(min(grid.sd[0, [0, -1]], key=lambda sd: abs(sd - witness.sd)))
    at_the_end = peak_near(surface, Grid(grid.eta, np.array([[end]])), witness.eta, end)
    for top in (at_the_end, peak_near(surface, grid, witness.eta, witness.sd), witness):
        if top.error - top.radius > (peak.error * (1 + FINEST) if peak else 0):
            peak = top
    return peak


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


def _bound_note(error: Bracket, is_narrowed: bool) -> str:
    low, high = error.floats()
    if high <= low * (1 + TOLERANCE):
        return ""
    return error.reason or ("too small to narrow further" if is_narrowed else "enough for the claim")


def _exact_and_why(
    is_exact: bool, order: Agreement | None, peak: Peak | None, found: list[Problem]
) -> tuple[bool | None, str]:
    if is_exact:
        return True, "the difference reduces to zero symbolically"
    if order and order.fault:
        return False, order.fault
    if found and found[0].kind == "undefined":
        return False, f"it {found[0]}"
    if peak and peak.error > RESOLVED * peak.radius:
        return False, f"it is off by {peak.error:.3g} at eta = {peak.eta:.4g}, sd = {peak.sd:.4g}"
    return None, "no difference was found, and no proof"
