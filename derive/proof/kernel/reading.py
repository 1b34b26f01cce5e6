"""Reads a term into plain form, with the conditions under which it is defined.

In plain form derivatives are taken, like terms are collected, and each E holds one product of random
factors. A condition comes after those that it needs itself. Whatever is not listed here is refused.
"""

from collections.abc import Iterable
from functools import lru_cache

from derive.algebra.collection import FULLY, collected, monomials
from derive.algebra.functions import DEFINITIONS, KINKED, applied, derivative
from derive.algebra.terms import ONE, PI, ZERO, Term, call, plus, substitute, uses
from derive.proof.kernel import links
from derive.proof.kernel.expectation import by_linearity, dominated, has_all_moments, loadings, terms_of
from derive.proof.kernel.logic import CONNECTIVES, RELATIONS, TRUE, Unproved, both, compare, implies

Reading = tuple[Term, tuple[Term, ...]]
Variables = frozenset[Term]

SMOOTH = ("+", "*", "^", "exp", "log", "sin", "cos", "atan", "f", "link", "E")
PLAIN = (*SMOOTH, *KINKED, *RELATIONS, *CONNECTIVES, "varies", "integrable")
OVER_ALL_OUTCOMES = ("E", "varies", "integrable")
HIGHEST_ORDER = 100


@lru_cache(maxsize=1 << 16)
def read(term: Term, smooth_in: Variables = frozenset()) -> Reading:
    """`smooth_in` holds the variables of the derivatives that stand over `term`."""
    head = term.head
    if head in ("number", "pi", "algebraic", "symbol", "random"):
        return term, ()
    if smooth_in - term.free:
        return read(term, smooth_in & term.free)
    if head in _SPECIAL:
        return _SPECIAL[head](term, smooth_in)
    if head in DEFINITIONS and head not in PLAIN:
        return read(applied(DEFINITIONS[head], *term.args), smooth_in)
    if head not in PLAIN:
        raise Unproved(
            "ForAll can only be a whole assumption"
            if head == "forall"
            else f"the checker does not know {head}"
        )
    args, needs = read_all(term.args, smooth_in)
    node = term.with_args(args)
    moving = not smooth_in.isdisjoint(node.free)
    if moving and head not in SMOOTH:
        raise Unproved(term, " may have no derivative")
    plain, more = by_linearity(*args) if head == "E" else (_simplified(node), _domain(node, moving))
    return plain, (*needs, *more)


def read_all(
    terms: Iterable[Term], smooth_in: Variables = frozenset()
) -> tuple[list[Term], tuple[Term, ...]]:
    readings = [read(term, smooth_in) for term in terms]
    return [plain for plain, _ in readings], tuple(dict.fromkeys(x for _, needs in readings for x in needs))


def _simplified(node: Term) -> Term:
    head, args = node.head, node.args
    if head in (">", ">="):
        return compare(args[1], head.replace(">", "<"), args[0])
    if head in ("f", "link"):
        return links.simplified(node)
    if (head, *args) in (("exp", ZERO), ("log", ONE)):
        return ONE if head == "exp" else ZERO
    if head == "^" and (args[0] is ONE or (args[0] is ZERO and (args[1].rational or 0) > 0)):
        return args[0]
    if head in ("exp", "log") and {head, args[0].head} == {"exp", "log"}:
        return args[0].args[0]
    if head in ("sin", "cos") and (turns := 2 * monomials(args[0]).get(frozenset([(PI, 1)]), 0)) % 1 == 0:
        x, quarters = collected(args[0] - PI * turns / 2), turns + (head == "cos")
        return collected((-1 if quarters % 4 >= 2 else 1) * call("cos" if quarters % 2 else "sin", x))
    if head == "varies" and (multiples := loadings(*args)) is not None:
        return call("or", *(compare(multiple, "!=", 0) for multiple in multiples.values()))
    if head == "integrable":
        whole = collected(plus(*(constant * varying for constant, varying in terms_of(*args))))
        return TRUE if has_all_moments(*args) else call(head, whole)
    return collected(node) if head in ("+", "*", "^") else node


def _domain(node: Term, moving: bool) -> list[Term]:
    if node.head in ("log", "link"):
        return [compare(0, "<", *node.args), *[compare(node.args[0], "<", 1)] * (node.head == "link")]
    if node.head != "^":
        return []
    base, power = node.args
    if power.integer is not None:
        return [compare(base, "!=", 0)] * (power.integer < 0)
    if moving or power.rational is not None:
        return [compare(0, "<" if moving or power.value < 0 else "<=", base)]
    return [call("or", compare(0, "<", base), both(compare(0, "<=", base), compare(0, "<", power)))]


def _smooth(h: Term, x: Term, smooth_in: Variables) -> Reading:
    """Read h, which is smooth in x near any point that meets the conditions."""
    plain, needs = read(h, smooth_in | {x})
    # What is asked of all outcomes together may hold at the point, and on no interval around it.
    of_outcomes = [need for need in needs if need.is_random or need.head == "integrable"]
    if uses(h, ["E"]) and x in both(*of_outcomes).free:
        raise Unproved(h, " is not known to be defined near the point")
    return plain, needs


def _derivative(term: Term, smooth_in: Variables) -> Reading:
    h, x = term.args
    plain, needs = _smooth(h, x, smooth_in)
    plain, more = read(derivative(dominated(plain, x), x))
    return plain, needs + more


def _put(reading: Reading, x: Term, value: Term) -> Reading:
    (plain, *needs), more = read_all(substitute(part, {x: value}) for part in (reading[0], *reading[1]))
    return plain, (*needs, *more)


def _at(term: Term, smooth_in: Variables) -> Reading:
    h, x, value = term.args
    value, needs = read(value, smooth_in)
    plain, more = _put(
        read(h, smooth_in - {x} if smooth_in.isdisjoint(value.free) else smooth_in | {x}), x, value
    )
    return plain, needs + more


def _remainder(term: Term, smooth_in: Variables) -> Reading:
    """By Taylor's remainder, a smooth h is O(xⁿ) just when its derivatives below order n vanish at 0."""
    h, x, power = term.args
    if smooth_in or not 1 <= (power.rational or 0) <= HIGHEST_ORDER or read(h)[0].is_random:
        raise Unproved(
            f"Remainder needs a power from 1 to {HIGHEST_ORDER}, and an expression that is not random"
        )
    h, needs = _smooth(h, x, smooth_in)
    vanishing: list[Term] = []
    while len(vanishing) < power.value:
        h = dominated(collected(derivative(h, x) if vanishing else h, FULLY), x)
        vanishing.append(compare(h, "==", 0))
    return _put((both(*vanishing), needs), x, ZERO)


def _guarded(guard: Term, term: Term) -> Reading:
    """Read a term that need only be defined where `guard` holds. An E takes in every outcome."""
    plain, needs = read(term)
    everywhere = guard.is_random and uses(term, OVER_ALL_OUTCOMES)
    return plain, needs if everywhere else tuple(implies(guard, need) for need in needs)


def _branches(term: Term, smooth_in: Variables) -> Reading:
    """Read implies(guard, formula) or if(guard, value, other value)."""
    if smooth_in:
        raise Unproved("a Piecewise cannot be differentiated")
    guard, needs = read(term.args[0])
    branches = list(map(_guarded, (guard, call("not", guard)), term.args[1:]))
    plain = term.with_args([guard, *(value for value, _ in branches)])
    return plain, (*needs, *(need for _, more in branches for need in more))


def _given(term: Term, smooth_in: Variables) -> Reading:
    """Read given(condition, h), which is h but is defined only under the condition."""
    (condition, first), (plain, needs) = read(term.args[0]), read(term.args[1], smooth_in)
    return plain, (*first, condition, *needs)


_SPECIAL = {
    "D": _derivative,
    "at": _at,
    "remainder": _remainder,
    "implies": _branches,
    "if": _branches,
    "given": _given,
    "defined": lambda term, _: (TRUE, read(*term.args)[1]),
    "Phi": lambda term, smooth_in: read(Term("f", (*term.args, ZERO), "Phi"), smooth_in),
    "probit": lambda term, smooth_in: read(Term("link", term.args, "Phi"), smooth_in),
}
