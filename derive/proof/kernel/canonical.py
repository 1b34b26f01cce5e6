"""Identities and evident signs, from the canonical form. Each answer holds wherever its terms are defined."""

from collections.abc import Iterable
from fractions import Fraction

from derive.algebra.fractions import Fractions
from derive.algebra.ratios import Limits, Ratio
from derive.algebra.terms import Term, Unsupported
from derive.proof.kernel.links import formula
from derive.proof.kernel.logic import RELATIONS, compare, decided

WORK = 2e7
LIMITS = Limits(generators=96, terms=50_000, degree=1000, bits=40_000, factored=(20_000, 96))
ARITHMETIC = ("number", "+", "*", "^")
WHOLE = ("symbol", "random", "E", "if", "algebraic")


class Canonical(Fractions):
    """Of the `facts` it uses `atom = expression`, and rational bounds on atoms."""

    def __init__(self, facts: Iterable[Term]) -> None:
        super().__init__(WORK, LIMITS)
        self.facts = dict.fromkeys(facts)
        self.equal: dict[Term, Term] = {}
        # The best bound on each side of a term, as (distance inward from 0, whether it is strict).
        self.bounds: dict[tuple[Term, int], tuple[Fraction, bool]] = {}
        for fact in self.facts:
            if fact.head == "==":
                # Rewrite an expectation if there is one to rewrite, and otherwise a variable.
                atom, value = sorted(fact.args, key=lambda a: (a.head != "E", a not in a.free))
                if atom.head not in ARITHMETIC:
                    self.equal.setdefault(atom, value)
            elif fact.head in ("<", "<="):
                for side, (limit, atom) in ((1, fact.args), (-1, fact.args[::-1])):
                    if limit.head == "number":
                        bound = side * limit.value, fact.head == "<"
                        self.bounds[atom, side] = max(bound, self.bounds.get((atom, side), bound))

    def knowing(self, facts: list[Term]) -> "Canonical":
        """Return the form under more facts: this one, with what it has worked out, if none is of an atom."""
        self.facts.update(dict.fromkeys(facts))
        of_an_atom = any(side.head not in ARITHMETIC for fact in facts for side in fact.args)
        has_room = 2 * len(self.ring.meanings) < LIMITS.generators
        return self if has_room and not of_an_atom else Canonical(self.facts)

    def decides(self, goal: Term) -> bool | None:
        if goal.head not in RELATIONS:
            return None
        self.ring.budget.left = WORK
        try:
            return decided(goal.head, self.signs(self(goal.args[0]) - self(goal.args[1])))
        except Unsupported:
            return None

    def node(self, term: Term) -> Ratio:
        if term in self.equal:
            return self(self.equal.pop(term))
        if term.head in WHOLE:
            return self._bounded(term)
        if term.head in ("^", "log") and any(compare(0, o, term.args[0]) in self.facts for o in ("<", "<=")):
            self._note_sign(self(term.args[0]))
        if term.head not in ("f", "link"):
            return super().node(term)
        if (elementary := formula(term)) is not None:
            return self(elementary)
        positive = term.head == "f" and term.args[1].value <= 1
        value = self.unknown(f"{term.head} {term.value}", *map(self, term.args), nonnegative=positive)
        return self.ring.never_zero(value) if positive else value

    def _note_sign(self, x: Ratio) -> None:
        """Of an x >= 0, so that sqrt(x)**2 is x, not |x|."""
        constant, factors = self.ring.factors(x)
        if [power for _, power in factors] == [1]:
            self.moduli[str(factors[0][0])] = x / abs(constant)

    def _bounded(self, atom: Term) -> Ratio:
        """Write a bounded atom through a t >= 0: as low + t, high - t or (low + high t)/(1 + t)."""
        low, high = self.bounds.get((atom, 1)), self.bounds.get((atom, -1))
        t = self.ring.generator(lambda: atom, nonnegative=bool(low or high))
        if (nearest := low or high) is None:
            return t
        t = self.ring.never_zero(t) if nearest[1] else t
        if low and high and high[1]:
            return (self.number(low[0]) - self.number(high[0]) * t) / (1 + t)
        return (self.number(nearest[0]) + t) * (1 if low else -1)

    def power(self, base: Ratio, exponent: Ratio) -> Ratio:
        # At a base of 0 there is no logarithm.
        if self.signs(base) == {1}:
            return super().power(base, exponent)
        return self.unknown("^", base, exponent)
