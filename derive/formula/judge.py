"""`check`: reads a formula and gathers the verdicts on it."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from derive.algebra.terms import uses
from derive.algebra.variables import ETA
from derive.bounds.search import Bracket
from derive.formula import problems
from derive.formula.certified import TOLERANCE, Certifier, Region
from derive.formula.claims import Claims, limit_of
from derive.formula.exactness import compared, exact_and_why, unreal_near
from derive.formula.largest import attained, highest, measure, require_affordable, search_grid
from derive.formula.ranges import given_range, sd_range
from derive.formula.slips import find_slips
from derive.formula.surface import Surface
from derive.formula.verdict import Verdict
from derive.model import Model
from derive.quantity.definition import Quantity, read_formula, resolve_quantity
from derive.quantity.in_model import AVERAGES
from derive.quantity.integrable import doubtful_expectation
from derive.quantity.limits import SMALL_SPREAD
from derive.reading.parser import Where, free_names
from derive.reading.printer import show
from derive.series import Series
from numeric.arguments import Range
from numeric.errors import InputError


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
    judged = None if eta is None else given_range("eta", eta)
    parsed = read_formula(
        str(formula) if isinstance(formula, Series) else formula, where, quantity, model.link.name, names
    )
    sides = [quantity] + [Quantity("the formula", parsed.tree)] * uses(parsed.tree, AVERAGES)
    toward = limit_of(limit, parsed.limit)
    etas, sds = judged or toward.etas, sd_range(model, sd, var, sides, toward.sds)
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
    require_affordable(surface)
    constants: dict[str, float] = {}
    if names:
        # Imported here, so that a plain check never waits for the optimisers.
        from derive.formula.constants import fitted

        parsed, constants = fitted(model, quantity, parsed, etas, sds, relative)
        surface, certify = Surface(model, quantity, parsed), True

    doubt = doubtful_expectation(model, quantity.term, parsed.tree)
    if toward is not SMALL_SPREAD:
        judged = sds if toward.in_tail and not (sd is None and var is None) else None
    proved, order, anywhere = compared(surface, toward, judged, claims.highest_power)
    grid = search_grid(surface, etas, sds, is_proved=proved)
    region = Region.of(etas, sds, None if var is None else given_range("var", var))
    values = surface.values(grid.eta, grid.sd)
    values = values._replace(undefined=values.undefined & region.holds(grid.eta, grid.sd))
    found = list(problems.gaps(grid, values))
    is_exact = proved and not doubt and not values.undefined.any() and not np.isnan(values.value).all()
    peak = None
    if is_exact:
        found = []
    else:
        peak, found = measure(surface, grid, found, etas, sds)
        found += problems.breaches(surface, grid, values)
    certifier = Certifier(model, quantity.term, parsed.tree, region, peak and (peak.eta, peak.sd))
    # Exactness speaks only of where the formula is defined, but a bound covers the whole range.
    wants_bound, error = certify or relative or within is not None, None
    has_no_error = wants_bound and is_exact and certifier.is_real
    if wants_bound and not has_no_error:
        error = certifier.error(within, relative, narrow=certify or within is None)
        peak = peak if relative or is_exact else highest(surface, grid, peak, error)
    verdict, reason = exact_and_why(is_exact, order if order and order.wrong_at else anywhere, peak, found)
    if verdict is None and proved and doubt:
        reason = f"the difference reduces to zero, but {show(doubt)} was not shown to exist"
    if order and doubt:
        order = replace(order, proved=False)
    if order and order.proved and (gap := unreal_near(surface, toward, judged, order.reach)):
        order = replace(order, proved=False, obstacle=f"the formula {gap}")

    if relative and error:
        peak = attained(error)
    undefined = next((x for x in found if x.kind == "undefined" and not surface.has_averages), None)
    has_slips = toward is SMALL_SPREAD and order and order.wrong_at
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
        error_bound=0.0 if has_no_error else _finite(error.floats()[1]) if error else None,
        bound_note=_bound_note(error, within is None or certify) if error else None,
        eta_range=etas,
        sd_range=sds,
        problems=tuple(found),
        slips=tuple(find_slips(surface, order, judged, etas, sds) if order and has_slips else ()),
        claims=tuple(claims.judged(verdict, order, certifier, error, undefined)),
        _surface=surface,
    )


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None


def _bound_note(error: Bracket, is_narrowed: bool) -> str:
    low, high = error.floats()
    if high <= low * (1 + TOLERANCE):
        return ""
    return error.reason or ("too small to narrow further" if is_narrowed else "enough for the claim")
