"""`check`: reads a formula and gathers the verdicts on it."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

from derive.algebra.terms import uses
from derive.algebra.variables import ETA
from derive.bounds.search import Bracket
from derive.formula.certified import TOLERANCE, Certifier, error_bound
from derive.formula.claims import Claims, limit_of
from derive.formula.order.comparison import OrderFinding, compared
from derive.formula.region import Region, region_asked
from derive.formula.search import RESOLVED, Peak
from derive.formula.slips import find_slips
from derive.formula.surface import Surface
from derive.formula.survey import Survey, highest, highest_share, require_affordable, surveyed
from derive.formula.verdict import Verdict
from derive.model import Model
from derive.quantity.definition import Quantity, read_formula, resolve_quantity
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
    text = str(formula) if isinstance(formula, Series) else formula
    parsed = read_formula(text, where, quantity, model.link.name, names)
    if model.link.undone(ETA) is None and uses(parsed.tree, {"link"}):
        raise InputError("f^-1 is not known in closed form for this link. Write it out.")
    toward, surface = limit_of(limit, parsed.limit), Surface(model, quantity, parsed)
    sides = [quantity] + [Quantity("the formula", parsed.tree)] * surface.has_averages
    region = region_asked(model, sides, toward, eta, sd, var)
    claims = Claims(
        limit=toward,
        remainder=parsed.remainder,
        exact=exact,
        through=through,
        within=within,
        relative=bool(relative),
        upper_bound=upper_bound,
        lower_bound=lower_bound,
    )
    require_affordable(surface)
    constants: dict[str, float] = {}
    if names:
        # Imported here, so that a plain check never waits for the optimisers.
        from derive.formula.constants import fitted

        parsed, constants = fitted(surface, region, relative)
        surface, certify = Surface(model, quantity, parsed), True
    if toward.in_tail:
        judged = None if sd is None and var is None else region.sds
    else:
        judged = region.etas if toward is SMALL_SPREAD and eta is not None else None
    return _verdict(surface, region, judged, claims, certify, constants)


def _verdict(
    surface: Surface,
    region: Region,
    judged: Range | None,
    claims: Claims,
    certify: bool,
    constants: dict[str, float],
) -> Verdict:
    """`judged` is the range on which the order is judged, if not all."""
    model, tree = surface.model, surface.formula.tree
    comparison = compared(surface, claims.limit, judged, claims.highest_power)
    survey = surveyed(surface, region, is_identity=comparison.cancels and not comparison.doubt)
    order, peak, error, is_narrowed = comparison.order, survey.peak, None, certify or claims.within is None
    certifier = Certifier(model, surface.truth, tree, region, peak and peak.place, survey.is_exact)
    if certify or claims.relative or claims.within is not None:
        error = certifier.error(claims.within, claims.relative, is_narrowed)
        peak = peak if claims.relative or survey.is_exact else highest(surface, survey, error)
    exact, reason = _exact_and_why(comparison, survey, peak)
    if error and claims.relative and not survey.is_exact:
        peak = highest_share(surface, survey, error)
    undefined = next((x for x in survey.problems if x.kind == "undefined"), None)
    # The survey's means are not certified.
    if undefined and surface.has_averages and not certifier.is_unreal_at(undefined.eta, undefined.sd):
        undefined = None
    return Verdict(
        quantity=surface.quantity.label,
        link=model.link.label,
        law=model.law.label,
        parsed=show(tree),
        constants=constants,
        exact=exact,
        reason=reason,
        agrees_through=order.through if order else None,
        order_proved=survey.is_exact or bool(order and order.proved),
        limit=claims.limit.name,
        order_range=judged,
        leading_error=order.leading_error if order else None,
        max_error=0.0 if survey.is_exact else peak.error if peak else math.nan,
        at_eta=peak.eta if peak else None,
        at_sd=peak.sd if peak else None,
        resolution=peak.radius if peak else 0.0,
        relative=claims.relative,
        error_bound=error_bound(error) if error else None,
        bound_note=_bound_note(error, is_narrowed) if error else None,
        eta_range=region.etas,
        sd_range=region.sds,
        problems=tuple(survey.problems),
        slips=tuple(find_slips(surface, order, judged, region) if order else ()),
        claims=tuple(claims.judged(exact, order, certifier, error, undefined)),
        _surface=surface,
    )


def _exact_and_why(comparison: OrderFinding, survey: Survey, peak: Peak | None) -> tuple[bool | None, str]:
    if survey.is_exact:
        return True, "the difference reduces to zero symbolically"
    if comparison.fault:
        return False, comparison.fault
    if survey.problems and survey.problems[0].kind == "undefined":
        return False, f"it {survey.problems[0]}"
    if comparison.cancels and comparison.doubt:
        return None, f"the difference reduces to zero, but {show(comparison.doubt)} was not shown to exist"
    if peak and peak.error > RESOLVED * peak.radius:
        return False, f"it is off by {peak.error:.3g} at eta = {peak.eta:.4g}, sd = {peak.sd:.4g}"
    return None, "no difference was found, and no proof"


def _bound_note(error: Bracket, is_narrowed: bool) -> str:
    low, high = error.floats()
    if high <= low * (1 + TOLERANCE):
        return ""
    if not is_narrowed and error.holds is not None and math.isfinite(high):
        return "enough for the claim" if error.holds else "not narrowed, since the claim fails"
    return error.reason or "too small to narrow further"
