"""What is known so far in a proof, and the one test of whether something follows from it."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from derive.algebra.terms import Term, Unsupported, call, plus
from derive.proof.kernel.bounding import FIRST_STEPS, STEPS_UNASKED, Box, certified, inside, resolved
from derive.proof.kernel.canonical import Canonical
from derive.proof.kernel.logic import (
    CONNECTIVES,
    FALSE,
    TRUE,
    Unproved,
    both,
    compare,
    conjuncts,
    implies,
    truth,
)
from derive.proof.kernel.points import BITS, MOST_BITS, Valuation
from derive.proof.kernel.reading import read
from derive.proof.kernel.solver import Solver, Tries

NOT_SHOWN = "could not show that "


class Search(NamedTuple):
    """What the kernel is given to check. Bad suggestions can only leave a theorem undecided."""

    # How hard z3 should try.
    tries: Tries
    # Identities to add before each new try of a solver.
    hints: Callable[[Solver, list[Term]], Iterable[list[Term]]]
    # Values that may satisfy a `Scenario`: a few, or with True all that are worth trying.
    guesses: Callable[[Any, bool], Iterable[dict[Term, Term]]]
    # Given what is known and a goal: values that some symbols may have, and a box that may hold the others.
    regions: Callable[[list[Term], Term], Iterable[tuple[dict[Term, Term], Box]]] = lambda known, goal: ()


class Facts:
    def __init__(self, search: Search) -> None:
        self.search = search
        self.known: dict[Term, None] = {}
        self.canonical = Canonical([])
        self.steps, self.rests_on_bounds = STEPS_UNASKED, False

    def assume(self, formula: Term) -> None:
        """Take a formula as true, once it is shown to be defined."""
        plain, conditions = read(formula)
        self.require(conditions)
        self.add(plain)

    def establish(self, formula: Term) -> None:
        """Show that a formula is defined and follows, and add it."""
        plain, conditions = read(formula)
        self.require(conditions)
        for part in conjuncts(plain):
            if not self.imply(part):
                raise Unproved(NOT_SHOWN, part)
            self.add(part)

    def require(self, conditions: Iterable[Term]) -> None:
        for condition in conditions:
            # Evident conditions would only burden z3.
            if condition in self.known or self.canonical.decides(condition):
                continue
            if not self.imply(condition):
                harm = "may divide by zero" if condition.head == "!=" else "may be undefined"
                raise Unproved(f"{harm}: {NOT_SHOWN}", condition)
            self.add(condition)

    def add(self, plain: Term) -> None:
        if new := [part for part in conjuncts(plain) if part not in self.known]:
            self.known.update(dict.fromkeys(new))
            self.canonical = self.canonical.knowing(new)

    def imply(self, goal: Term) -> bool:
        """Say whether `goal`, plain and defined, follows. False means only that it was not shown."""
        if goal in self.known:
            return True
        if goal.head == "integrable":
            # A variable is integrable if an integrable one dominates it.
            size = plus(1, *(call("abs", *fact.args) for fact in self.known if fact.head == "integrable"))
            return self.imply(compare(call("abs", *goal.args), "<=", size))
        if goal.head == "implies":
            guard, consequence = goal.args
            if consequence in self.known or Canonical([*self.known, *conjuncts(guard)]).decides(consequence):
                return True
        goal = self._settle(goal)
        if (answer := truth(goal, lambda _: None)) is not None:
            return answer
        problem = [*self.known, call("not", goal)]
        quickly = self.coarse.impossible(problem) or self._bounded(goal, FIRST_STEPS)
        return quickly or self._finely(problem) or self._bounded(goal, self.steps)

    def _bounded(self, goal: Term, steps: float) -> bool:
        """Say whether a certified bound shows the goal, on a region that the facts are shown to imply."""
        guard, goal = goal.args if goal.head == "implies" else (TRUE, goal)
        known = [*self.known, *conjuncts(guard)]
        for values, box in self.search.regions(known, goal):
            inner = Facts(self.search._replace(regions=lambda known, goal: ()))
            inner.add(both(*known))
            with suppress(Unproved, Unsupported):
                inner.establish(both(*(compare(x, "==", y) for x, y in values.items()), inside(box)))
                if certified(read(resolved(goal, values))[0], box, steps):
                    self.rests_on_bounds = True
                    return True
        return False

    def _settle(self, formula: Term) -> Term:
        """Replace by its truth value each comparison that the canonical form or balls decide."""
        if formula.head in CONNECTIVES:
            return formula.with_args(map(self._settle, formula.args))
        answer = self.canonical.decides(formula)
        for bits in BITS, MOST_BITS:
            if answer is None and not formula.free:
                answer = Valuation(bits=bits).holds(formula)
        return formula if answer is None else TRUE if answer else FALSE

    def exclude(self, formula: Term) -> bool:
        """Say whether z3 finds that `formula` contradicts what is known."""
        problem = [*self.known, formula]
        return self.coarse.impossible(problem) or self._finely(problem)

    def _finely(self, problem: list[Term]) -> bool:
        for identities in self.search.hints(self.fine, problem) if self.coarse.graphs else ():
            for identity, conditions in map(read, identities):
                if Canonical([]).decides(identity):
                    problem.append(implies(both(*conditions), identity))
            if self.fine.impossible(problem):
                return True
        return False

    @cached_property
    def coarse(self) -> Solver:
        return Solver(self.search.tries, fine=False)

    @cached_property
    def fine(self) -> Solver:
        return Solver(self.search.tries, fine=True)
