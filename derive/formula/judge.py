"""`check`: reads a formula and gathers the verdicts on it."""

import math
import numbers
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import sympy

from derive.formula import problems
from derive.formula.algebra.exact import proves
from derive.formula.claims import Claims
from derive.formula.model import Model
from derive.formula.order import Agreement, Sampler, made_exact, power_of_spread, spans, spread_text
from derive.formula.printer import show
from derive.formula.problems import Problem
from derive.formula.reading.parser import Formula, definitions, read
from derive.formula.search import GRID_WORK, GRIDS, RESOLVED, Grid, Peak, Range, find_pole, largest_error
from derive.formula.slips import find_slips
from derive.formula.surface import Surface
from derive.formula.tree import uses
from derive.formula.verdict import Verdict
from derive.series import Series
from numeric.errors import InputError
from numeric.quantities import resolve_quantity
from numeric.spread import chosen_spread

ETA_RANGE = (-6.0, 6.0)
SD_RANGE = (0.0, 2.0)
LARGEST_LIMIT = 1e4
COARSEST_GRID = (41, 5)
# What that grid may cost: enough for a series of 100 terms.
COARSEST_GRID_WORK = 4 * GRID_WORK
# The default range of sd stops this far toward an infinite mean.
SHORT_OF_INFINITE = 0.9
SD_STEP = 0.01


def check(
    quantity: str,
    formula: Any,
    *,
    link: Any = "logit",
    law: Any = "normal",
    where: Mapping[str, Any] | Iterable[str] | str | None = None,
    eta: Range = ETA_RANGE,
    sd: Range | None = None,
    var: Range | None = None,
    exact: bool = False,
    through: int | None = None,
    within: float | None = None,
) -> Verdict:
    """Judge a formula for m, g or the slope: is it exact, to what order is it right, and how far off?

    `formula` is text (plain, R, NumPy, Unicode or LaTeX), a SymPy expression or a `Series`. `where`
    defines its other names. `eta` and `sd` or `var` are the ranges searched for the largest error.
    `exact`, `through` and `within` are claims, which set `passed`.

    >>> verdict = check("slope", "1 - v p(1-p)")
    >>> verdict.exact, verdict.agrees_through, round(verdict.max_error, 4)
    (False, 1, 0.6057)
    """
    quantity, model = resolve_quantity(quantity), Model(link, law)
    etas, sds = _range("eta", eta), _sd_range(model, sd, var)
    parsed = read(_text(formula), definitions(where), quantity, model.link.name)
    claims = Claims(exact, through, within, parsed.remainder)
    if model.link.forward is None and uses(parsed.tree, {"link"}):
        raise InputError("f^-1 is not known in closed form for this link. Write it out.")
    surface = Surface(model, quantity, parsed)
    if (least_work := surface.cost(*COARSEST_GRID)) > COARSEST_GRID_WORK:
        raise InputError(
            "This formula is too much work to search: too many of its parts hold both eta and v."
        )

    proved, order = _exactness_and_order(model, quantity, parsed, claims.highest_order)
    grid = Grid.affordable(surface, etas, sds, max(GRID_WORK, least_work))
    values = surface.values(grid.eta, grid.sd)
    found = list(problems.gaps(grid, values))
    is_exact = proved and not values.undefined.any() and not np.isnan(values.value).all()
    peak = None
    if is_exact:
        found = []
    else:
        peak, found = _measure(surface, grid, found, etas, sds)
        found += problems.breaches(surface, grid, values)
    verdict, reason = _exact_and_why(is_exact, order, peak, found)

    max_error = 0.0 if is_exact else peak.error if peak else math.nan
    resolution = peak.radius if peak else 0.0
    return Verdict(
        quantity=quantity,
        link=model.link.label,
        law=model.law.label,
        parsed=show(parsed.tree),
        exact=verdict,
        reason=reason,
        agrees_through=order.through if order else None,
        order_proved=is_exact or bool(order and order.proved),
        leading_error=_leading_error(order),
        max_error=max_error,
        at_eta=peak.eta if peak else None,
        at_sd=peak.sd if peak else None,
        resolution=resolution,
        eta_range=etas,
        sd_range=sds,
        problems=tuple(found),
        slips=tuple(find_slips(surface, order, etas, sds) if order and order.wrong_at else ()),
        claims=tuple(claims.judged(verdict, order, peak, found)),
        _surface=surface,
    )


def _text(formula: Any) -> str:
    if not isinstance(formula, str | sympy.Expr | numbers.Real | Series):
        raise InputError(f"A formula must be text or a SymPy expression, got {type(formula).__name__}.")
    return (
        sympy.sstr(formula, order="none", full_prec=False)
        if isinstance(formula, sympy.Expr)
        else str(formula)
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


def _sd_range(model: Model, sd: Any, var: Any) -> Range:
    if sd is None and var is None:
        low, high = SD_RANGE
        model.require_mean(SD_STEP)
        while not model.has_mean(high / SHORT_OF_INFINITE):
            high = round(high - SD_STEP, 2)
        return low, high
    name, limits = chosen_spread(sd, var)
    low, high = (math.sqrt(limit) if name == "var" else limit for limit in _range(name, limits))
    model.require_mean(high)
    return low, high


def _exactness_and_order(
    model: Model, quantity: str, formula: Formula, wanted: int
) -> tuple[bool, Agreement | None]:
    """Compare ever more terms. A proof is tried once the formula's own terms are seen to be right."""
    sampler, order = Sampler(model, quantity, formula.digits), None
    *early, last = spans(formula.tree, wanted)
    for span in (*early, last):
        if span == last and proves(model, quantity, formula.tree):
            return True, None
        order = sampler.compare(formula.tree, span) or order
        if order and order.wrong_at:
            break
    if order is None or (order.power <= 0 and not order.wrong_at):
        return False, None
    return False, made_exact(order, model, quantity, formula.tree)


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


def _exact_and_why(
    is_exact: bool, order: Agreement | None, peak: Peak | None, found: list[Problem]
) -> tuple[bool | None, str]:
    if is_exact:
        return True, "the difference reduces to zero symbolically"
    if order and order.wrong_at:
        x, coefficient = order.wrong_at
        what = f"the coefficient of {spread_text(order.power)}" if order.power else "the value at v = 0"
        return False, f"{what} is off by {coefficient} at eta = {x:g}"
    if found and found[0].kind == "undefined":
        return False, f"it {found[0]}"
    if peak and peak.error > RESOLVED * peak.radius:
        return False, f"it is off by {peak.error:.3g} at eta = {peak.eta:.4g}, sd = {peak.sd:.4g}"
    return None, "no difference was found, and no proof"


def _leading_error(order: Agreement | None) -> str | None:
    if not (order and order.wrong_at):
        return None
    if order.wrong_term is not None:
        return show(order.wrong_term)
    x, coefficient = order.wrong_at
    return "*".join([coefficient, *map(show, power_of_spread(order.power))]) + f" at eta = {x:g}"
