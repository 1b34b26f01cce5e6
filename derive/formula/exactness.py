"""Whether a formula is exact, and if not, to what order it is right."""

from dataclasses import replace

import numpy as np

from derive.algebra.terms import Term, uses
from derive.formula.limits.comparison import LimitComparison
from derive.formula.order import Agreement, Sampler, made_exact, sample_points, spans
from derive.formula.problems import Problem, unreal
from derive.formula.search import (
    RESOLVED,
    Peak,
)
from derive.formula.surface import Surface
from derive.model import Model
from derive.quantity.exact import proves
from derive.quantity.limits import SMALL_SPREAD, Limit
from derive.reading.parser import Formula
from numeric.arguments import Range

# How far toward a limit the formula is looked at, to see that it is real there.
FAR = 1e50


def compared(
    surface: Surface, limit: Limit, judged: Range | None, power: int
) -> tuple[bool, Agreement | None, Agreement | None]:
    """Return whether it is proved exact, its order on the range `judged`, and its order on any range.

    Terms are compared at least as far as `power`.
    """
    if limit is not SMALL_SPREAD:
        proved, order = _in_limit(surface, limit, judged, power)
        return proved, order, order
    proved, anywhere = _exactness_and_order(surface.model, surface.truth, surface.formula, power // 2)
    order = _order_on(judged, anywhere, surface, power // 2) if judged and not proved else anywhere
    return proved, order, anywhere


def unreal_near(surface: Surface, limit: Limit, judged: Range | None, reach: float) -> Problem | None:
    """Seek a point near the limit where the formula is not real, which a remainder can hide."""
    if surface.has_averages:
        return None
    # At 0 and at the ends of a range, a lone point without a value does no harm.
    fixed = np.array([x for x in sample_points(judged) if x not in (0, *(judged or ()))])
    if limit.in_tail:
        sd = fixed[(fixed > 0) & (fixed < reach)]
        eta = np.full_like(sd, -limit.sign * FAR)
    else:
        sd = np.full_like(fixed, FAR**-limit.sign)
        eta = fixed if limit is SMALL_SPREAD or uses(surface.truth, ["inverse"]) else fixed * sd
    if not (eta.size and (undefined := surface.values(eta, sd).undefined).any()):
        return None
    return unreal(float(eta[undefined][0]), float(sd[undefined][0]))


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
    order = LimitComparison(model, limit, truth, tree, sds).agreement(claimed)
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


def exact_and_why(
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
