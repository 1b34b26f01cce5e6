"""What exact algebra knows on the faces of a box: signs, zeros, and quotients such as sinh(x)/x."""

import math
from fractions import Fraction
from functools import lru_cache

from derive.algebra.fractions import Fractions
from derive.algebra.functions import derivative
from derive.algebra.ratios import Ratio
from derive.algebra.terms import (
    ONE,
    ZERO,
    Term,
    Unsupported,
    call,
    nodes,
    number,
    plus,
    rewritten,
    substitute,
    times,
)
from derive.algebra.variables import SIGMA
from derive.bounds.measure import Measure
from derive.bounds.simplify import simplified

HIGHEST_ZERO = 8
_LARGEST_DIFFERENTIATED = 1500  # nodes
_ALGEBRA_WORK = 2e5
OPAQUE = ("E", "solve", "averaged", "pole")


class _Exact(Fractions):
    def node(self, term: Term) -> Ratio:
        return self.variable(term) if term.head in ("E", "solve", "symbol") else super().node(term)


@lru_cache(maxsize=1024)
def is_zero(term: Term) -> bool:
    """Whether algebra shows a simplified term to be 0 wherever it is defined."""
    try:
        return term is ZERO or _Exact(_ALGEBRA_WORK)(term).is_zero()
    except (Unsupported, ZeroDivisionError):
        return False


@lru_cache(maxsize=1024)
def on_face(term: Term, name: Term, place: Fraction, measure: Measure) -> Term:
    return simplified(substitute(term, {name: place}), measure)


@lru_cache(maxsize=1024)
def slope(term: Term, name: Term, measure: Measure) -> Term:
    """Differentiate. A kink is refused, so the result is right on a box where it and the term are defined."""
    parts = nodes(term)
    if len(parts) > _LARGEST_DIFFERENTIATED:
        raise Unsupported("a term too large to differentiate")
    if name is SIGMA and not measure.is_fixed and any(part.head == "E" for part in parts):
        raise Unsupported("a derivative of a law whose shape changes")
    return simplified(derivative(term, name), measure)


def apart(term: Term) -> tuple[list[Term], Fraction]:
    """Return the parts of a simplified sum that are not a number, and the number."""
    parts = term.args if term.head == "+" else (term,)
    return [x for x in parts if x.rational is None], Fraction(sum(x.rational or 0 for x in parts))


def line_of(term: Term) -> tuple[Term, Fraction, int] | None:
    """For a simplified term that is a multiple of name - place, return those and the multiple's sign."""
    moving, level = apart(term)
    factors = moving[0].args if len(moving) == 1 and moving[0].head == "*" else (ONE, *moving)
    if len(factors) != 2 or not factors[0].rational or factors[1].head != "symbol":
        return None
    return factors[1], -level / factors[0].value, 1 if factors[0].value > 0 else -1


def divisor(node: Term) -> Term | None:
    return node.args[0] if node.head == "^" and (node.args[1].integer or 0) < 0 else None


def cuts(term: Term) -> dict[tuple[Term, Fraction], bool]:
    """Return the places where a variable meets a kink or a pole, and whether the term jumps there."""
    found: dict[tuple[Term, Fraction], bool] = {}
    for node in nodes(term):
        argument = node.args[0] if node.head in ("abs", "sign") else divisor(node)
        if argument and (line := line_of(argument)):
            found[line[:2]] = found.get(line[:2], False) or node.head == "sign"
    return found


@lru_cache(maxsize=256)
def on_sides(term: Term, sides: frozenset[tuple[str, Term, Fraction, int]], measure: Measure) -> Term:
    """Remove abs and sign of name - place, given for each (head, name, place) the sign to be taken."""
    side_of = {cut[:3]: cut[3] for cut in sides}

    def rule(node: Term) -> Term:
        line = line_of(node.args[0]) if node.head in ("abs", "sign") else None
        if line is None or (side := side_of.get((node.head, line[0], line[1]))) is None:
            return node
        return side * line[2] * (node.args[0] if node.head == "abs" else ONE)

    return simplified(rewritten(term, rule), measure)


class _Limits:
    """Rewrites each quotient whose divisor is 0 all over the face name = place."""

    def __init__(self, name: Term, place: Fraction, measure: Measure) -> None:
        self.name, self.place, self.measure = name, place, measure
        self.done: dict[Term, tuple[Term, Term]] = {}

    def vanishes(self, term: Term) -> bool:
        return self.name in term.free and is_zero(on_face(term, self.name, self.place, self.measure))

    def ratio(self, term: Term) -> tuple[Term, Term]:
        if term not in self.done:
            self.done[term] = self._ratio(term)
        return self.done[term]

    def _ratio(self, term: Term) -> tuple[Term, Term]:
        if self.name not in term.free or not term.args or term.head in OPAQUE:
            return term, ONE
        if term.head == "^" and (n := term.args[1].integer):
            top, bottom = self.ratio(term.args[0])
            if n > 0:
                return top**n, bottom**n
            return (bottom**-n, top**-n) if self.vanishes(top) else (bottom**-n * top**n, ONE)
        if term.head not in ("+", "*"):
            return term.with_args(map(self.whole, term.args)), ONE
        tops, bottoms = zip(*map(self.ratio, term.args), strict=True)
        if term.head == "*":
            return times(*tops), times(*(x for x in bottoms if x is not ONE))
        distinct = [x for x in dict.fromkeys(bottoms) if x is not ONE]
        scaled = (
            times(top, *(x for x in distinct if x is not own)) for top, own in zip(tops, bottoms, strict=True)
        )
        return plus(*scaled), times(*distinct)

    def whole(self, term: Term) -> Term:
        top, bottom = (simplified(part, self.measure) for part in self.ratio(term))
        if bottom is ONE:
            return top
        below, order = self._divided(bottom, HIGHEST_ZERO)
        above, cancelled = self._divided(top, order)
        return times(
            above, call("^", below, -1), *[call("pole", self.name, self.place)] * (order - cancelled)
        )

    def _divided(self, term: Term, most: int) -> tuple[Term, int]:
        """Return term / (name - place)**k and k, for the largest k up to `most` that leaves no pole."""
        if term.head == "*":
            parts, total = [], 0
            for factor in term.args:
                part, k = self._divided(factor, most - total)
                parts.append(part)
                total += k
            return times(*parts), total
        k, rate = 0, term
        try:
            while k < most and self.vanishes(rate):
                k, rate = k + 1, slope(rate, self.name, self.measure)
        except Unsupported:
            return term, 0
        if not k:
            return term, 0
        return call("averaged", term, rate / math.factorial(k), self.name, number(self.place), k), k


@lru_cache(maxsize=256)
def with_limits(term: Term, name: Term, place: Fraction, measure: Measure) -> Term:
    """Return a term that is equal off the face name = place, and takes its limit on it where it can."""
    limits = _Limits(name, place, measure)
    if not any((below := divisor(node)) and limits.vanishes(below) for node in nodes(term)):
        return term
    return limits.whole(term)
