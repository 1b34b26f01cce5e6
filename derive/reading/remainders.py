"""What a remainder such as O(v^-2) claims, and the limit that it names."""

from fractions import Fraction
from math import prod

from derive.algebra.terms import HALF, ONE, Term, raised
from derive.algebra.variables import ETA, SIGMA, V
from derive.reading.pieces import ErrorOrder

_POWERS = {V: (2, 0), SIGMA: (1, 0), ONE: (0, 0)}


def read_remainder(size: Term, little: bool) -> ErrorOrder | None:
    """The limit is the one in which the remainder vanishes.

    >>> read_remainder(V**-2, False)
    ErrorOrder(power=4, little=False, limit='sd=inf')
    """
    if (powers := _powers(size)) is None or all(powers):
        return None
    of_sigma, of_odds = powers
    limits = ("eta=-inf", "eta=inf") if of_odds else ("sd=0", "sd=inf")
    power = Fraction(of_sigma or of_odds)
    order = abs(power) if power % 1 else abs(power.numerator)
    return ErrorOrder(order, little, limits[power < 0] if power else None)


def _powers(tree: Term) -> tuple[Fraction | int, Fraction | int] | None:
    """Return a and c, for a term that is sigma^a exp(c eta)."""
    if tree in _POWERS:
        return _POWERS[tree]
    if tree.head == "exp":
        return None if (rate := _number(tree.args[0], 1)) is None else (0, rate)
    if tree.head == "sqrt":
        tree = raised(tree.args[0], HALF)
    if tree.head == "*" and len(tree.args) == 2 and tree.args[0] is ONE:
        return _powers(tree.args[1])
    if tree.head == "^" and (outer := _number(tree.args[1])) is not None and (inner := _powers(tree.args[0])):
        return inner[0] * outer, inner[1] * outer
    return None


def _number(tree: Term, etas: int = 0) -> Fraction | None:
    """Return c, for a product that is c times eta to the power `etas`, which is 0 or 1."""
    if tree.head == "*":
        values = [_number(arg, int(ETA in arg.free)) for arg in tree.args]
        is_right = sum(ETA in arg.free for arg in tree.args) == etas and None not in values
        return Fraction(prod(x or 0 for x in values)) if is_right else None
    if etas:
        return Fraction(1) if tree is ETA else None
    if tree.head == "^" and tree.args[1].integer == -1 and (divisor := _number(tree.args[0])):
        return 1 / divisor
    return tree.rational
