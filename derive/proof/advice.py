"""Says which kind of step might close a gap. It is a guess from the form of the goal."""

from derive.algebra.terms import Term, nodes, uses
from derive.proof.kernel.expectation import is_normal
from derive.proof.kernel.links import FORMULAS
from derive.proof.kernel.statement import variables_of
from derive.proof.search.regions import TRANSCENDENTAL


def advice(goal: Term) -> str:
    if uses(goal, ["integrable"]):
        return "Assume that it is Integrable, or bound it in a step by a variable that is"
    bound = ", or on finite ranges certified_bound(inequality, box)," * _can_be_bounded(goal)
    if means := [x for x in nodes(goal) if x.head == "E"]:
        if goal.head == "==" and any(is_normal(x) for mean in means for x in mean.args[0].free):
            return "A step by_parts(h, z), change_of_variable(...) or positivity(Eq(X, Y)) may close the gap"
        return f"A step positivity(X <= Y), jensen(...) or an earlier theorem on E{bound} may close the gap"
    if goal.free and uses(goal, TRANSCENDENTAL):
        steps = "fundamental_theorem(h, t, a, b), for an h that rises, or taylor(...)"
        return f"A step {steps}{bound} may close the gap"
    return "A simpler formula on the way, as a step, may close the gap"


def _can_be_bounded(goal: Term) -> bool:
    any_link = any(x.head in ("f", "link") and x.value not in FORMULAS for x in nodes(goal))
    any_law = any(x.is_random and not is_normal(x) for x in variables_of(goal))
    return not (goal.head == "==" or goal.is_random or any_link or any_law)
