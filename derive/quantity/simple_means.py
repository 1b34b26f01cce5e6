"""Rewrites expectations so that a whole grid of them can be integrated at once."""

from derive.algebra.cancellation import without_cancellation
from derive.algebra.terms import ONE, Term, call, nodes, plus, raised, replaced, rewritten, times
from derive.algebra.variables import ETA, SIGMA, B
from derive.model import Model
from derive.quantity.integrands import SUM, in_sum, in_sum_alone, is_function_of_sum, linear_parts
from derive.quantity.names import NAMED, by_name, written_out


def in_simple_means(term: Term, model: Model) -> Term:
    """Write a term in named quantities and, where linearity allows, means of functions of eta + b."""

    def rule(node: Term) -> Term:
        if node.head not in ("E", "Var", "Cov"):
            return node
        if named := by_name(node):
            return named
        if node.head != "E":
            return rewritten(written_out(node, keep_names=True), rule)
        integrand = in_sum(written_out(node.args[0], keep_names=True))
        parts = linear_parts(in_sum_alone(integrand))
        if any(ETA in part.free for part in parts):
            parts = linear_parts(integrand)
        return plus(*(times(factor, _mean(part, model)) for part, factor in parts.items()))

    return rewritten(term, rule)


def _mean(part: Term, model: Model) -> Term:
    # As a first power, eta + b is not multiplied out again.
    factors = (raised(SUM, 1) if x is SUM else x for x in (part.args if part.head == "*" else [part]))
    mean = call("E", replaced(times(*factors), {SUM: ETA + B}))
    return ONE if part is ONE else by_name(mean) or without_cancellation(model.concrete(mean))


def is_simple(mean: Term) -> bool:
    """Tell whether one function of eta + b serves every point."""
    integrand = mean.args[0]
    return is_function_of_sum(integrand) and not any(x is SIGMA or x.head in NAMED for x in nodes(integrand))
