"""Formulas, as terms."""

from collections.abc import Callable

from derive.algebra.terms import Term, TermLike, call

# The signs that each comparison allows left - right.
RELATIONS = {"<": {-1}, "<=": {-1, 0}, "==": {0}, "!=": {-1, 1}, ">=": {0, 1}, ">": {1}}
CONNECTIVES = ("and", "or", "not", "implies", "iff")
TRUE, FALSE = Term("and"), Term("or")


class Unproved(Exception):
    """The checker cannot accept something. The arguments, words and terms, say what."""


def compare(left: TermLike, relation: str, right: TermLike) -> Term:
    return call(relation, left, right)


def both(*formulas: Term) -> Term:
    return formulas[0] if len(formulas) == 1 else call("and", *formulas)


def implies(guard: Term, consequence: Term) -> Term:
    return consequence if guard is TRUE else call("implies", guard, consequence)


def conjuncts(formula: Term) -> list[Term]:
    return [part for arg in formula.args for part in conjuncts(arg)] if formula.head == "and" else [formula]


def decided(relation: str, signs: set[int]) -> bool | None:
    """Return the truth of a comparison if all the signs that left - right may have agree on it."""
    return True if signs <= RELATIONS[relation] else None if signs & RELATIONS[relation] else False


def truth(formula: Term, of_atom: Callable[[Term], bool | None]) -> bool | None:
    """Evaluate the connectives. None is "not known"."""
    if formula.head not in CONNECTIVES:
        return of_atom(formula)
    parts = [truth(part, of_atom) for part in formula.args]
    if formula.head == "iff":
        return None if None in parts else parts[0] == parts[1]
    if formula.head in ("not", "implies") and parts[0] is not None:
        parts[0] = not parts[0]
    decisive = formula.head != "and"
    return decisive if decisive in parts else None if None in parts else not decisive
