"""Shapley's rule, in exact arithmetic."""

from collections.abc import Callable, Sequence
from itertools import combinations
from math import comb

import sympy

from numeric.errors import InputError
from numeric.progress import progress

MOST_CONFOUNDERS = 10


def shapley_shares(
    names: Sequence[str], value: Callable[[tuple[str, ...]], sympy.Expr]
) -> dict[str, sympy.Expr]:
    """Return how far `value` falls when each name enters, averaged over all orders of entering."""
    if (count := len(names)) > MOST_CONFOUNDERS:
        raise InputError(
            f"Shapley's rule adjusts for every subset of the confounders, and takes {MOST_CONFOUNDERS} at "
            f"most, got {count}. Join some into one, whose values are tuples."
        )
    subsets = [subset for size in range(count, -1, -1) for subset in combinations(names, size)]
    values = {subset: value(subset) for subset in progress(subsets, "subsets")}

    def part(name: str, subset: tuple[str, ...]) -> sympy.Expr:
        entered = name in subset
        orders = count * comb(count - 1, len(subset) - entered)
        return sympy.Rational(-1 if entered else 1, orders) * values[subset]

    return {name: sympy.Add(*(part(name, subset) for subset in values)) for name in names}
