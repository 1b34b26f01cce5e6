"""What is known so far in a proof, and the one test of whether something follows from it."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, NamedTuple

import sympy
from sympy.logic.boolalg import Boolean, BooleanFunction

from derive.proof.kernel.algebra import Algebra
from derive.proof.kernel.balls import Point
from derive.proof.kernel.expectation import has_all_moments
from derive.proof.kernel.reading import read_formula
from derive.proof.kernel.solver import Solver, Tries
from derive.proof.kernel.terms import Integrable, compare, rebuild
from derive.proof.theorem import Unproved


class Search(NamedTuple):
    """What the kernel is given to check. Bad suggestions can only leave a theorem undecided."""

    # How hard z3 should try.
    tries: Tries
    # Identities to add before each new try of a solver.
    hints: Callable[[Solver, list[Boolean]], Iterable[list[Boolean]]]
    # Values that may satisfy a `Case`: a few, or with True all that are worth trying.
    guesses: Callable[[Any, bool], Iterable[dict[sympy.Symbol, sympy.Expr]]]


class Facts:
    def __init__(self, search: Search) -> None:
        self.search = search
        self.known: dict[Boolean, None] = {sympy.true: None}
        self.algebra = Algebra([])

    def assume(self, formula: Any) -> None:
        """Take a formula as true, once it is shown to be defined."""
        self.add(self.defined(formula))

    def establish(self, formula: Any) -> None:
        """Show that a formula is defined and follows, and add it."""
        for part in _parts(self.defined(formula)):
            if not self.imply(part):
                raise Unproved(f"could not show that {part}")
            self.add(part)

    def defined(self, formula: Any) -> Boolean:
        plain, conditions = read_formula(formula)
        self.require(conditions)
        return plain

    def require(self, conditions: Iterable[Boolean]) -> None:
        for condition in conditions:
            if not self.imply(condition):
                harm = "may divide by zero" if isinstance(condition, sympy.Ne) else "may be undefined"
                raise Unproved(f"{harm}: could not show that {condition}")
            # Evident conditions would only burden z3.
            if not self.algebra.shows(condition):
                self.add(condition)

    def add(self, plain: Boolean) -> None:
        if plain not in self.known:
            self.known.update(dict.fromkeys(_parts(plain)))
            self.algebra = Algebra(self.known)

    def imply(self, goal: Boolean) -> bool:
        """Say whether `goal`, plain and defined, follows. False means only that it was not shown."""
        if goal in self.known or self.algebra.shows(goal):
            return True
        if isinstance(goal, sympy.And):
            return all(map(self.imply, goal.args))
        if isinstance(goal, Integrable):
            # A variable is integrable if an integrable one dominates it.
            size = 1 + sum(abs(fact.args[0]) for fact in self.known if isinstance(fact, Integrable))
            return has_all_moments(goal.args[0]) or self.imply(compare(abs(goal.args[0]), "<=", size))
        if isinstance(goal, sympy.Implies):
            guard, consequence = goal.args
            if consequence in self.known or Algebra([*self.known, *_parts(guard)]).shows(consequence):
                return True
        goal = self._settle(goal)
        return bool(goal) if goal in (sympy.true, sympy.false) else self.exclude(sympy.Not(goal))

    def _settle(self, formula: Boolean) -> Boolean:
        """Replace by its truth value each comparison that balls or the canonical form decide."""
        if isinstance(formula, BooleanFunction):
            return rebuild(formula, [self._settle(part) for part in formula.args])
        if isinstance(formula, sympy.Rel):
            for truth, relation in ((sympy.true, formula), (sympy.false, formula.negated)):
                if self.algebra.shows(relation) or (not relation.free_symbols and Point().holds(relation)):
                    return truth
        return formula

    def exclude(self, formula: Boolean) -> bool:
        """Say whether z3 finds that `formula` contradicts what is known."""
        problem = [*self.known, formula]
        if self.coarse.impossible(problem):
            return True
        for identities in self.search.hints(self.fine, problem) if self.coarse.graphs else ():
            for identity, conditions in map(read_formula, identities):
                if Algebra([]).shows(identity):
                    problem.append(sympy.Implies(sympy.And(*conditions), identity))
            if self.fine.impossible(problem):
                return True
        return False

    @cached_property
    def coarse(self) -> Solver:
        return Solver(self.search.tries, fine=False)

    @cached_property
    def fine(self) -> Solver:
        return Solver(self.search.tries, fine=True)


def _parts(plain: Boolean) -> tuple[Boolean, ...]:
    return plain.args if isinstance(plain, sympy.And) else (plain,)
