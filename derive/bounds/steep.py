"""Takes exp and Phi out of quotients, logarithms and quantiles, where their exponents may cancel.

exp(-exp(x)) falls by many powers of ten across a small box, and no polynomial follows it.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

from flint import arb

from derive.algebra.balls import Balls
from derive.algebra.functions import Phi, exp, log
from derive.algebra.terms import (
    ONE,
    UNKNOWN,
    ZERO,
    Term,
    Unsupported,
    call,
    negated,
    nodes,
    plus,
    raised,
    times,
)
from derive.bounds.faces import OPAQUE, divisor


@lru_cache(maxsize=4096)
def _is_exponential(term: Term) -> bool:
    if term.head in ("+", "*"):
        return (all if term.head == "+" else any)(map(_is_exponential, term.args))
    if term.head == "^":
        return bool(term.args[1].integer) and _is_exponential(term.args[0])
    return term.head in ("exp", "Phi")


def _is_steep(term: Term) -> bool:
    if term.head == "*":
        return any(divisor(factor) and _is_exponential(factor) for factor in term.args)
    return term.head in ("log", "probit") and _is_exponential(term.args[0])


@lru_cache(maxsize=4096)
def _has_a_steep_part(term: Term) -> bool:
    return any(map(_is_steep, nodes(term)))


def levelled(term: Term, point: Mapping[Term, arb]) -> Term:
    """Return an equal term, in which a sum of exponentials is measured by its largest part at `point`.

    >>> from derive.algebra.variables import ETA
    >>> from derive.bounds.measure import NORMAL
    >>> from derive.bounds.simplify import simplified
    >>> simplified(levelled(exp(ETA) / exp(ETA + 1), {ETA: arb(0)}), NORMAL)
    exp(-1)
    """
    return _Leveller(point).whole(term)


class _Leveller:
    def __init__(self, point: Mapping[Term, arb]) -> None:
        self.balls = Balls(point)
        self.done: dict[Term, Term] = {}

    def whole(self, term: Term) -> Term:
        if term.head in OPAQUE or not _has_a_steep_part(term):
            return term
        if term not in self.done:
            self.done[term] = self._whole(term)
        return self.done[term]

    def _whole(self, term: Term) -> Term:
        if not _is_steep(term):
            return term.with_args(map(self.whole, term.args))
        if term.head == "*":
            exponent, factor = self._split(term)
            return times(exp(exponent), factor)
        exponent, factor = self._split(term.args[0])
        logarithm = plus(exponent, log(factor))
        return logarithm if term.head == "log" else call("solve", log(Phi(UNKNOWN)), logarithm)

    def _split(self, term: Term) -> tuple[Term, Term]:
        """Return y and c such that the term is c exp(y)."""
        if not _is_exponential(term):
            return ZERO, self.whole(term)
        if term.head == "exp":
            return self.whole(term.args[0]), ONE
        if term.head == "Phi":
            return log(Phi(self.whole(term.args[0]))), ONE
        if term.head == "^":
            exponent, factor = self._split(term.args[0])
            return times(term.args[1], exponent), raised(factor, term.args[1])
        exponents, factors = zip(*map(self._split, term.args), strict=True)
        if term.head == "*":
            return plus(*exponents), times(*factors)
        largest = max(exponents, key=self._guess)
        parts = zip(exponents, factors, strict=True)
        return largest, plus(*(times(c, exp(plus(y, negated(largest)))) for y, c in parts))

    def _guess(self, term: Term) -> arb:
        with suppress(Unsupported):
            return self.balls(term).mid()
        return arb(0)
