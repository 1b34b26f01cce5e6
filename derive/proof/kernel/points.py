"""Numeric facts, by ball arithmetic. Each answer is certain, provided that its terms are defined."""

import math
from contextlib import suppress

from flint import arb, fmpz_poly

from derive.algebra.balls import Balls
from derive.algebra.terms import ZERO, Term, Unsupported
from derive.proof.kernel.bounding import enclosed_mean
from derive.proof.kernel.links import formula
from derive.proof.kernel.logic import RELATIONS, decided, truth
from numeric.balls import precision

BITS, MOST_BITS, MOST_MEAN_BITS = 192, 8192, 160
LINE = arb(0, math.inf)


class Valuation(Balls):
    """The values of plain terms, where variables stand for the terms in `values`. Any other is any real."""

    def __init__(self, values: dict[Term, Term] | None = None, bits: int = BITS) -> None:
        super().__init__()
        self.values, self.bits = values or {}, bits

    def enclose(self, term: Term) -> arb:
        with precision(self.bits):
            return self(term)

    def holds(self, formula: Term) -> bool | None:
        """Return None where the balls cannot tell."""
        return truth(formula, self._compare)

    def _compare(self, atom: Term) -> bool | None:
        if atom.head not in RELATIONS:
            return None
        left, right = map(self.enclose, atom.args)
        excluded = {-1: left >= right, 0: left != right, 1: left <= right}
        return decided(atom.head, {sign for sign in excluded if not excluded[sign]})

    def node(self, term: Term) -> arb:
        if (ball := self._ball(term)).is_finite():
            return ball
        if term.head == "f" and term.args[1] is ZERO:
            return arb(0.5, 0.5)
        return arb(0, 1) if term.head in ("sin", "cos") else LINE

    def _ball(self, term: Term) -> arb:
        if term in term.free:
            return self(self.values[term]) if term in self.values else LINE
        if term.head in ("f", "link"):
            return LINE if (elementary := formula(term)) is None else self(elementary)
        if term.head == "if":
            guard, first, second = self.holds(term.args[0]), *term.args[1:]
            return self(first).union(self(second)) if guard is None else self(first if guard else second)
        if term.head == "algebraic":  # Real root number `value`, from the left, of a polynomial.
            roots = fmpz_poly([each.integer for each in term.args]).complex_roots()
            return sorted((x.real for x, _ in roots if x.imag.is_zero()), key=arb.mid)[term.value]
        return self._expectation(term) if term.head == "E" else super().node(term)

    def _expectation(self, mean: Term) -> arb:
        """Where the bounds cannot enclose it, a mean still lies in the range of what is averaged."""
        values = {x: self(x) for x in mean.free}
        with suppress(Unsupported):
            if all(value.is_finite() for value in values.values()):
                bits = min(self.bits // 4, MOST_MEAN_BITS)
                with precision(2 * bits):
                    return enclosed_mean(mean, values, bits)
        return self(*mean.args)
