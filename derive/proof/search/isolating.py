"""Solves equations for symbols, where that is easy. The answer is a guess, for the kernel to check."""

from contextlib import suppress

from derive.algebra.collection import FULLY, collected
from derive.algebra.functions import derivative, exp, log
from derive.algebra.terms import (
    ONE,
    ZERO,
    Term,
    Unsupported,
    call,
    plus,
    raised,
    substitute,
    symbol,
    times,
    uses,
)
from derive.proof.kernel.bounding import resolved
from derive.proof.kernel.logic import Unproved
from derive.proof.kernel.reading import read
from derive.proof.kernel.statement import is_bound

_INNER = symbol("#inner")


def solutions(facts: list[Term]) -> dict[Term, Term]:
    """Solve each equation among the facts for one symbol. A value may name those solved for later."""
    values: dict[Term, Term] = {}
    for fact in facts:
        if fact.head != "==" or fact.is_random or is_bound(fact):
            continue
        # The kernel knows a mean only as it was written, so its symbols stay.
        left, right = (fact if uses(fact, ["E"]) else resolved(fact, values)).args
        free = (left.free | right.free) - values.keys()
        for x in sorted(free, key=lambda x: (x is not left, x is not right, x.value)):
            if (value := solved(left - right, x)) is not None:
                values[x] = value
                break
    return values


def solved(h: Term, x: Term) -> Term | None:
    """Return, in plain form, an x at which h is 0."""
    with suppress(Unproved, Unsupported):
        if (value := _root(read(h)[0], x)) is not None and x not in value.free:
            return read(value)[0]
    return None


def _root(h: Term, x: Term) -> Term | None:
    """Return an x at which h is 0, if h is a ratio of linear terms in one invertible function of x."""
    functions: dict[Term, None] = {}

    def name(node: Term) -> Term:
        rational = node.head in ("+", "*") or (node.head == "^" and abs(node.args[1].integer or 0) == 1)
        if x not in node.free:
            return node
        if rational:
            return node.with_args(map(name, node.args))
        functions[node] = None
        return _INNER

    named = name(h)
    if len(functions) != 1:
        return None
    top = collected(_fraction(named)[0], FULLY)
    if (slope := collected(derivative(top, _INNER), FULLY)) is ZERO or _INNER in slope.free:
        return None
    (inner,), value = functions, collected(-substitute(top, {_INNER: 0}) / slope)
    if inner is x:
        return value
    return None if (argument := _undone(inner, value, x)) is None else _root(argument, x)


def _undone(inner: Term, value: Term, x: Term) -> Term | None:
    """Return what is 0 where inner = value."""
    first = inner.args[0]
    if inner.head == "^":
        power = inner.args[1]
        return (
            power * log(first) - log(value)
            if x in power.free
            else first - raised(value, collected(1 / power))
        )
    inverses = {
        "exp": log(value),
        "log": exp(value),
        "abs": value,
        "floor": value,
        "atan": call("tan", value),
    }
    if inner.head == "link" or (inner.head == "f" and inner.args[1] is ZERO):
        return first - (
            Term("link", [value], inner.value) if inner.head == "f" else Term("f", [value, ZERO], inner.value)
        )
    return first - inverses[inner.head] if inner.head in inverses else None


def _fraction(node: Term) -> tuple[Term, Term]:
    if _INNER not in node.free or node is _INNER:
        return node, ONE
    if node.head == "^":
        top, bottom = _fraction(node.args[0])
        return (top, bottom) if node.args[1] is ONE else (bottom, top)
    tops, bottoms = zip(*map(_fraction, node.args), strict=True)
    if node.head == "*":
        return times(*tops), times(*bottoms)
    return plus(*(times(top, *bottoms[:i], *bottoms[i + 1 :]) for i, top in enumerate(tops))), times(*bottoms)
