"""The shape of what is averaged."""

from functools import reduce
from operator import mul

from derive.algebra.terms import ONE, ZERO, Term, call, nodes, plus, random, rewritten, times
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


def without_cancellation(term: Term) -> Term:
    """Rewrite 1 - q, log(q) and their like, which would lose their digits far out in a tail."""

    def rule(node: Term) -> Term:
        inner = node.args[0] if node.args else node
        if node.head == "log" and inner.head in ("exp", "expit"):
            return inner.args[0] if inner.head == "exp" else -call("softplus", -inner.args[0])
        if node.head == "log" and (rest := _after_one(inner)) and rest.head == "exp":
            return call("softplus", *rest.args)
        if (rest := _after_one(node)) and (-rest).head in ("expit", "Phi"):
            return (-rest).with_args([-(-rest).args[0]])
        return call("exp", *rest.args) if rest and rest.head == "expm1" else node

    return rewritten(term, rule)


def _after_one(term: Term) -> Term | None:
    """Return x, for a term that is 1 + x, with its signs folded."""
    if term.head != "+" or len(term.args) != 2 or ONE not in term.args:
        return None
    rest = term.args[term.args[0] is ONE]
    return reduce(mul, rest.args) if rest.head == "*" else rest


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
