"""The shape of what is averaged."""

from derive.algebra.cancellation import without_cancellation
from derive.algebra.terms import ONE, ZERO, Term, call, nodes, plus, random, rewritten, substitute, times
from derive.algebra.variables import ETA, B

SUM = random("eta + b")
_MOST_PARTS = 32


def in_sum(term: Term) -> Term:
    """Write SUM for each eta + b."""

    def rule(node: Term) -> Term:
        if node.head != "+":
            return node
        parts = [part for arg in node.args for part in (arg.args if arg.head == "+" else [arg])]
        if parts.count(ETA) == parts.count(B) == 1:
            return plus(SUM, *(part for part in parts if part not in (ETA, B)))
        return plus(*parts)

    return rewritten(term, rule)


def is_function_of_sum(term: Term) -> bool:
    """Say whether eta and b occur only as eta + b."""
    return {ETA, B}.isdisjoint(nodes(in_sum(term)))


def in_sum_alone(term: Term) -> Term:
    """Write SUM for each eta + b, and SUM - eta for each b that is left."""
    return substitute(in_sum(term), {B: SUM - ETA})


def linear_parts(term: Term) -> dict[Term, Term]:
    """Write a term as a sum of random parts, each with a factor that is not random.

    >>> linear_parts((B + ETA) ** 2)
    {(b * b): 1, b: (eta + eta), 1: (eta * eta)}
    """
    if not term.is_random:
        return {ONE: term}
    pairs = [(term, ONE)]
    if term.head == "+":
        pairs = [pair for arg in term.args for pair in linear_parts(arg).items()]
    elif term.head == "^" and term.args[1].integer in (2, 3, 4):
        return linear_parts(times(*[term.args[0]] * term.args[1].integer))
    elif term.head == "exp" and len(inner := linear_parts(term.args[0])) > 1 and ONE in inner:
        fixed = call("exp", inner.pop(ONE))
        pairs = [(call("exp", sum((x * factor for x, factor in inner.items()), ZERO)), fixed)]
    elif term.head == "log" and len(inner := linear_parts(term.args[0])) == 1 and ONE not in inner.values():
        ((part, factor),) = inner.items()  # if the factor is negative, float64 leaves this to more digits
        pairs = [(without_cancellation(call("log", part)), ONE), (ONE, call("log", factor))]
    elif term.head == "*":
        pairs = [(ONE, ONE)]
        for arg in term.args:
            pairs = [(x * y, a * c) for x, a in pairs for y, c in linear_parts(arg).items()]
            if len(pairs) > _MOST_PARTS:
                return {term: ONE}
    parts: dict[Term, Term] = {}
    for part, factor in pairs:
        parts[part] = parts.get(part, ZERO) + factor
    return parts
