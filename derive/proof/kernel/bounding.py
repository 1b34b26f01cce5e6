"""The kernel's one way into `derive.bounds`: a mean at a point, and a formula all over a box."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import lru_cache, reduce
from math import isqrt

from flint import arb

from derive.algebra.evaluation import Budget
from derive.algebra.terms import HALF, Term, TermLike, Unsupported, call, nodes, raised, rewritten, substitute
from derive.bounds.measure import NORMAL, Z
from derive.bounds.points import Enclosures
from derive.bounds.search import Bracket, decide
from derive.bounds.simplify import simplified
from derive.proof.kernel.expectation import is_normal
from derive.proof.kernel.links import formula
from derive.proof.kernel.logic import RELATIONS, both, compare, truth

# Each symbol with its least and greatest value.
Box = tuple[tuple[Term, Fraction, Fraction], ...]

# The effort for one mean, for a first try on a box, and for a second where no step asks for more.
MEAN_STEPS, FIRST_STEPS, STEPS_UNASKED = 3e5, 2e5, 3e6
ROOT_BITS = 32


@lru_cache(maxsize=1 << 10)
def _elementary(term: Term) -> Term:
    """Write a plain term in the functions that the bounds know. The one normal under each E becomes Z."""

    def rule(node: Term) -> Term:
        if node.head == "if" and (guard := node.args[0]).head in ("<", "<="):
            side = call("sign", guard.args[1] - guard.args[0])
            first = call("max", 0, side) if guard.head == "<" else call("min", 1, 1 + side)
            return first * node.args[1] + (1 - first) * node.args[2]
        any_link = node.head in ("f", "link") and formula(node) is None
        if any_link or node.head in ("if", "algebraic") or (node.head == "random" and not is_normal(node)):
            raise Unsupported("a particular link, a normal law and simple conditions")
        if node.head == "E":
            if len(normals := [x for x in node.args[0].free if x.is_random]) > 1:
                raise Unsupported("one Normal under each E")
            return call("E", substitute(node.args[0], dict.fromkeys(normals, Z)))
        return formula(node) or node

    return rewritten(term, rule)


def enclosed_mean(mean: Term, values: Mapping[Term, arb], bits: int) -> arb:
    return Enclosures(values, NORMAL, bits, Budget(MEAN_STEPS))(simplified(_elementary(mean), NORMAL))


@lru_cache(maxsize=1 << 8)
def at_most_zero(gap: Term, box: Box, strict: bool, steps: float) -> Bracket:
    """A variance is bounded through its root, in which a mean is smooth."""
    ranges, term = {x: (low, high) for x, low, high in box}, _elementary(gap)
    for x in (rooted := [x for x, low, high in box if 0 <= low < high and raised(x, HALF) in nodes(gap)]):
        low, high = (Fraction(isqrt(int(end * 4**ROOT_BITS)), 2**ROOT_BITS) for end in ranges[x])
        ranges[x] = low, high + Fraction(high**2 < ranges[x][1], 2**ROOT_BITS)
        term = substitute(term, {x: raised(x, 2)})
    found = decide(term, ranges, strict=strict, steps=steps)
    return found._replace(at={x: y**2 if x in rooted else y for x, y in (found.at or {}).items()})


def resolved(term: Term, values: Mapping[Term, Term]) -> Term:
    """Put in values, which may name each other."""
    return reduce(substitute, [values] * len(values), term)


def inside(box: Iterable[tuple[Term, TermLike, TermLike]]) -> Term:
    return both(*(both(compare(low, "<=", x), compare(x, "<=", high)) for x, low, high in box))


def certified(plain: Term, box: Box, steps: float) -> bool | None:
    """Return True or False if a plain formula is so all over the box, and otherwise None."""

    def compared(atom: Term) -> bool | None:
        if atom.head not in RELATIONS:
            return None
        gap, allowed = atom.args[0] - atom.args[1], RELATIONS[atom.head]
        for side in (-1, 1):
            # To show that the gap has this sign, or is 0 if that comes to the same.
            if at_most_zero(-side * gap, box, (side in allowed) != (0 in allowed), steps).holds:
                return side in allowed
        return None

    return truth(plain, compared)
