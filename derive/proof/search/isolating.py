"""Solves an equation for a symbol, where that is easy. The answer is a guess, for the kernel to check."""

from derive.algebra.collection import FULLY, collected
from derive.algebra.functions import derivative, exp, log
from derive.algebra.terms import ONE, ZERO, Term, call, plus, raised, substitute, symbol, times

_INNER = symbol("#inner")


def root(h: Term, x: Term) -> Term | None:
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

    top = collected(_fraction(name(h))[0], FULLY)
    if (
        len(functions) != 1
        or (slope := collected(derivative(top, _INNER), FULLY)) is ZERO
        or _INNER in slope.free
    ):
        return None
    (inner,), value = functions, collected(-substitute(top, {_INNER: 0}) / slope)
    if inner is x:
        return value
    return None if (argument := _undone(inner, value, x)) is None else root(argument, x)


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
