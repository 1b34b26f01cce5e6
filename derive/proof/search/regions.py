"""Suggests, from what is known, the box on which a certified bound is worth trying. The kernel checks it."""

import contextlib
import math
from collections.abc import Iterable, Iterator
from fractions import Fraction

from derive.algebra.balls import exactly
from derive.algebra.terms import Term, Unsupported, call, number, substitute, uses
from derive.proof.kernel.bounding import FIRST_STEPS, STEPS_UNASKED, Box, at_most_zero, resolved
from derive.proof.kernel.logic import both, conjuncts
from derive.proof.kernel.points import Valuation
from derive.proof.kernel.statement import is_bound
from derive.proof.search.isolating import solutions, solved

TRANSCENDENTAL = ("exp", "log", "sin", "cos", "atan", "f", "link", "E")
# An end that is not rational is rounded outward to a multiple of this.
GRID = Fraction(1, 2**20)
# How far a witness is sought along a symbol that has no bound, and how far it is moved off an open end.
REACH, INWARD = 6, Fraction(1, 10**6)
DECIMALS = (1, 2, 3, 6)

Ends = dict[tuple[Term, int], Fraction]


def regions(known: list[Term], goal: Term) -> Iterator[tuple[dict[Term, Term], Box]]:
    """Yield a region, if the goal is beyond algebra and what is known confines each of its symbols."""
    if not uses(both(goal, *(fact for fact in known if fact.head == "==")), TRANSCENDENTAL):
        return
    values, ends = _confined(known)
    goal = resolved(goal, values)
    if uses(goal, TRANSCENDENTAL) and _is_confined(goal, ends):
        yield values, _box(goal, ends)


def likely_witnesses(formulas: list[Term]) -> Iterator[dict[Term, Term]]:
    """Yield points where the bounds find that the last formula, the denial of a claim, is true."""
    *known, denial = formulas or [both()]
    if denial.head != "not" or not uses(denial, TRANSCENDENTAL):
        return
    for claim in conjuncts(denial.args[0]):
        guard, claim = claim.args if claim.head == "implies" else (both(), claim)
        values, ends = _confined([*known, *conjuncts(guard)])
        for part in conjuncts(resolved(claim, values)):
            if part.head in ("<", "<=") and part.free:
                for at in _against(part, ends):
                    yield at | {x: substitute(resolved(x, values), at) for x in values}


def _against(claim: Term, ends: Ends) -> Iterator[dict[Term, Term]]:
    gap, box = claim.args[0] - claim.args[1], _box(claim, ends)
    with contextlib.suppress(Unsupported):
        # With the kernel's own effort, the search that failed to prove the claim is remembered.
        found = at_most_zero(gap, box, claim.head == "<", FIRST_STEPS)
        if found.holds is None and _is_confined(claim, ends):
            found = at_most_zero(gap, box, claim.head == "<", STEPS_UNASKED)
        if found.holds is False and (at := found.at):
            yield from ({x: number(round(at[x], decimals)) for x in at} for decimals in DECIMALS)
            for share in (Fraction(), INWARD):
                yield {x: number(at[x] + share * ((low + high) / 2 - at[x])) for x, low, high in box}


def _is_confined(goal: Term, ends: Ends) -> bool:
    return all((x, side) in ends for x in goal.free for side in (-1, 1))


def _box(goal: Term, ends: Ends) -> Box:
    ranges = []
    for x in sorted(goal.free, key=str):
        low = ends.get((x, -1), min(ends.get((x, 1), Fraction()), Fraction()) - REACH)
        ranges.append((x, low, ends.get((x, 1), max(low, Fraction()) + REACH)))
    return tuple(ranges)


def _confined(known: Iterable[Term]) -> tuple[dict[Term, Term], Ends]:
    """Return the symbols that equations fix, and the lower (-1) and upper (1) ends of the others."""
    facts = [fact for fact in known if not (fact.is_random or is_bound(fact))]
    values = solutions(facts)
    orders = [resolved(fact, values).args for fact in facts if fact.head in ("<", "<=")]
    ends: Ends = {}
    # A second round carries a bound along a chain such as 0 <= x <= y <= 1.
    for small, large in orders * 2:
        for x, side, end in _ends(small, large, ends):
            ends[x, side] = side * min(side * end, side * ends.get((x, side), end))
    return values, ends


def _ends(small: Term, large: Term, ends: Ends) -> Iterator[tuple[Term, int, Fraction]]:
    """Yield what small <= large suggests."""
    if small.head == "abs":
        yield from _ends(small.args[0], large, ends)
        yield from _ends(-large, small.args[0], ends)
    elif small.head == "^" and small.args[1].integer == 2:
        yield from _ends(call("abs", small.args[0]), call("sqrt", large), ends)
    elif small in small.free and large in large.free:
        yield from (
            (x, side, ends[y, side])
            for x, y, side in ((small, large, 1), (large, small, -1))
            if (y, side) in ends
        )
    elif len(free := small.free | large.free) == 1:
        (x,) = free
        if (edge := solved(small - large, x)) is None or not (ball := Valuation().enclose(edge)).is_finite():
            return
        for side in (-1, 1):
            end = edge.rational
            if end is None:
                end = side * GRID * (math.ceil(side * exactly(ball.mid()) / GRID) + 1)
            if Valuation({x: number(end + side * GRID)}).holds(call("<=", small, large)) is False:
                yield x, side, end
