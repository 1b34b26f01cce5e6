"""What algebra shows of a formula, in any limit."""

from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from derive.algebra.terms import Term, uses
from derive.formula.order.agreement import Agreement
from derive.formula.order.other_limits import LimitComparison
from derive.formula.order.small_spread import Sampler, everywhere, narrowed, sample_points
from derive.formula.order.true_series import holds_eta
from derive.formula.problems import Problem, unreal
from derive.formula.surface import RETRY_BITS, Points, Surface, radicands
from derive.quantity.exact import proves
from derive.quantity.in_model import AVERAGES
from derive.quantity.integrable import doubtful_expectation
from derive.quantity.limits import SMALL_SPREAD, Limit
from numeric.arguments import Range

# How far toward a limit the formula is looked at, to see that it is real there.
FAR = 1e50


class OrderFinding(NamedTuple):
    cancels: bool  # formula - truth reduces to zero
    doubt: Term | None  # an expectation that was not shown to exist, so that nothing is proved
    order: Agreement | None
    fault: str | None  # a wrong coefficient, in the range that was judged or beyond it


def compared(surface: Surface, limit: Limit, judged: Range | None, claimed: int = 0) -> OrderFinding:
    """Compare terms at least to the power `claimed`. `judged` is a range of eta, or in a tail of sd."""
    model, truth, tree, digits = surface.model, surface.truth, surface.formula.tree, surface.formula.digits
    # No mean can be computed as far out as the other limits need.
    parts = [x for x in radicands(model, surface.claimed) if limit is SMALL_SPREAD or not uses(x, AVERAGES)]
    doubt, gap = doubtful_expectation(model, truth, tree), cache(partial(_gap, surface, parts, limit))
    if limit is SMALL_SPREAD:
        cancels, order = everywhere(Sampler(model, truth, digits, gap=gap), tree, claimed)
    else:
        order = LimitComparison(model, limit, truth, tree, judged, gap).agreement(claimed)
        cancels = not (order and order.wrong_at) and proves(model, truth, tree)
    if cancels:
        return OrderFinding(True, doubt, None, None)
    fault = order.fault if order else None
    if judged and limit is SMALL_SPREAD:
        order = narrowed(order, Sampler(model, truth, digits, etas=judged, gap=gap), tree, claimed)
    if order and doubt:
        order = replace(order, proved=False)
    if order and order.proved and (hidden := next(filter(None, map(gap, _inner(judged, order))), None)):
        order = replace(order, proved=False, obstacle=f"the formula {hidden}")
    return OrderFinding(False, doubt, order, (order.fault if order else None) or fault)


def _inner(judged: Range | None, order: Agreement) -> list[float]:
    """Return where to seek a gap that the remainder hides. A lone one, at 0 or at an end, does no harm."""
    points = [x for x in sample_points(judged) if x not in (0, *(judged or ()))]
    return [x for x in points if 0 < x < order.reach] if order.limit.in_tail else points


def _gap(surface: Surface, parts: list[Term], limit: Limit, x: float) -> Problem | None:
    """Return the point near the limit with the fixed coordinate x, if one of `parts` is negative there."""
    if not parts:
        return None
    if limit.in_tail:
        eta, sd = -limit.sign * FAR, x
    else:
        sd = FAR**-limit.sign
        eta = x if limit is SMALL_SPREAD or holds_eta(surface.truth) else x * sd
    points = Points(surface, np.array([eta]), np.array([sd]), surface.bits + RETRY_BITS)
    return unreal(eta, sd) if any(points.signs(part) < 0 for part in parts) else None
