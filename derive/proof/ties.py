"""Finds a derivative or a condition that has two meanings.

Given y = x², Derivative(y, x) is 0 if y is held fixed, and 2 x if it follows x.
"""

from collections.abc import Iterator

from derive.algebra.terms import Term, nodes, uses
from derive.proof.kernel.facts import Facts, Search
from derive.proof.kernel.logic import CONNECTIVES, Unproved, both, compare, conjuncts
from derive.proof.kernel.reading import OVER_ALL_OUTCOMES, read
from derive.proof.kernel.statement import Statement, generalised, is_bound, variables_of
from derive.proof.search.effort import Attempts
from derive.proof.search.hints import hints

TWO_MEANINGS = " is random, so as a condition of a mean it may speak of one outcome or of all: assume it"


def refuse_ties(statement: Statement) -> None:
    assumed = both(*map(generalised, statement.assumptions))
    claimed = both(*statement.claims)
    if not (moves := [x for x in nodes(both(assumed, claimed)) if x.head in ("D", "at", "remainder")]):
        return
    ties = []
    for guard in [both(), *(x.args[0] for x in nodes(claimed) if x.head == "implies")]:
        facts = Facts(Search(Attempts().tries, hints, lambda *_: ()))
        facts.add(both(*(each for each in statement.hypotheses if not is_bound(each)), read(guard)[0]))
        ties += [each for each in _supposed(both(assumed, guard), True) if _pins(each, facts)]
    ties = list(dict.fromkeys([*ties, *(x for x in _supposed(claimed, False) if x.head == "==")]))
    for move in moves:
        h, x = move.args[:2]
        used = variables_of(h) | {x}
        if tied := (_reached(x, [tie for tie in ties if move not in nodes(tie)], used) & used) - {x}:
            y = min(tied, key=str)
            raise Unproved(
                f"an assumption ties {y} to {x}, so it is unclear whether {y} moves with {x}: write {y} out, "
                f"or hold it fixed with At(Derivative(h, t), t, {x}) for a new symbol t"
            )


def chance_conditions(*formulas: Term) -> list[Term]:
    """Return each guard like that of Implies(b > 0, E(b) > 0): it may mean "at this outcome", or "at all"."""
    whole = nodes(both(*formulas))
    pairs = [x.args for x in whole if x.head in ("implies", "iff")]
    pairs += [x.args[::-1] for x in whole if x.head == "iff"]
    return [
        guard
        for guard, consequence in pairs
        if guard.is_random
        and any(uses(x, OVER_ALL_OUTCOMES) and not x.is_random for x in conjuncts(consequence))
    ]


def _supposed(formula: Term, holds: bool) -> Iterator[Term]:
    """Yield the comparisons that may be taken as true, if `formula` is taken to be true, or false."""
    if formula.head in CONNECTIVES:
        for i, part in enumerate(formula.args):
            flips = formula.head == "not" or (formula.head, i) == ("implies", 0)
            for sense in (True, False) if formula.head == "iff" else [holds != flips]:
                yield from _supposed(part, sense)
    elif formula.head in (("==", "<=", ">=") if holds else ("!=", "<", ">")):
        yield formula if holds else Term({"!=": "==", "<": ">=", ">": "<="}[formula.head], formula.args)


def _pins(comparison: Term, facts: Facts) -> bool:
    return comparison.head == "==" or facts.imply(
        read(compare(comparison.args[0], "==", comparison.args[1]))[0]
    )


def _reached(x: Term, ties: list[Term], used: set[Term]) -> set[Term]:
    """Return the variables that a chain of ties joins to x. To name a value is to tie nothing."""
    for tie in ties:
        others = [other for other in ties if other is not tie]
        if any(side.head == "symbol" and side not in used | variables_of(both(*others)) for side in tie.args):
            return _reached(x, others, used)
    reached = {x}
    for _ in ties:
        reached = reached.union(*(group for group in map(variables_of, ties) if group & reached))
    return reached
