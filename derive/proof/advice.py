"""Says which kind of step might close a gap. It is a guess from the form of the goal."""

from derive.algebra.terms import Term, nodes, uses
from derive.proof.kernel.expectation import is_normal

TRANSCENDENTAL = ("exp", "log", "sin", "cos", "atan", "f", "link")


def advice(goal: Term) -> str:
    if uses(goal, ["integrable"]):
        return "Assume that it is Integrable, or bound it in a step by a variable that is"
    if means := [x for x in nodes(goal) if x.head == "E"]:
        if goal.head == "==" and any(is_normal(x) for mean in means for x in mean.args[0].free):
            return "A step by_parts(h, z), change_of_variable(...) or positivity(Eq(X, Y)) may close the gap"
        return "A step positivity(X <= Y), jensen(...) or an earlier theorem on E may close the gap"
    if goal.free and uses(goal, TRANSCENDENTAL):
        return "A step fundamental_theorem(h, t, a, b), for an h that rises, or taylor(...) may close the gap"
    return "A simpler formula on the way, as a step, may close the gap"
