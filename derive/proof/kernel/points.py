"""Numeric facts, by ball arithmetic. Each answer is certain, provided that its terms are defined."""

import math
from functools import cache

from flint import arb, fmpq, fmpz_poly

from derive.algebra.balls import Balls
from derive.algebra.terms import ZERO, Term, nodes
from derive.proof.kernel.expectation import is_normal
from derive.proof.kernel.links import formula
from derive.proof.kernel.logic import RELATIONS, decided, truth
from numeric.balls import precision

BITS, MOST_BITS = 192, 8192
LINE = arb(0, math.inf)
# An expectation over a normal is enclosed cell by cell on [-REACH, REACH], and by range outside.
REACH, CELLS = 4, 256


class Point(Balls):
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
        return self._expectation(*term.args) if term.head == "E" else super().node(term)

    def _expectation(self, integrand: Term) -> arb:
        z = min(filter(is_normal, integrand.free), key=str, default=None)
        if z is None:
            return self(integrand)
        inner = {node: self(node) for node in nodes(integrand) if node.head == "E"}
        total = arb(0)
        with precision(BITS):
            for cell, chance in _cells():
                total += chance * self.at({**inner, z: cell})(integrand)
                if not total.is_finite():
                    break
        return total


@cache
def _cells() -> list[tuple[arb, arb]]:
    """Return balls that cover the line, the tails first, and the chance that a normal is counted in each."""
    edges = [arb(fmpq(2 * i - CELLS, CELLS)) * REACH for i in range(CELLS + 1)]
    below = list(map(Balls.Phi, edges))
    middle = [(edges[i].union(edges[i + 1]), below[i + 1] - below[i]) for i in range(CELLS)]
    return [(LINE, 2 * below[0]), *middle]
