"""Shapley's rule: a split of a change that adds up, whatever the order in which its causes enter."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations
from math import comb

from numeric.errors import InputError
from numeric.progress import progress

_MOST_CONFOUNDERS = 10


def shapley_terms(
    names: Sequence[str], way_out: str
) -> Iterator[tuple[tuple[str, ...], dict[str, Fraction]]]:
    """Yield each subset of the confounders, fullest first, with the weight of its estimate in each share.

    A share is how far the estimate falls when its confounder enters, averaged over all orders of entering.

    >>> [str(weights["a"]) for subset, weights in shapley_terms(["a", "b"], "")]
    ['-1/2', '-1/2', '1/2', '1/2']
    """
    if (count := len(names)) > _MOST_CONFOUNDERS:
        raise InputError(
            f"Shapley's rule adjusts for every subset of the confounders, and takes {_MOST_CONFOUNDERS} at "
            f"most, got {count}. {way_out}"
        )

    def weight(entered: bool, size: int) -> Fraction:
        return Fraction(-1 if entered else 1, count * comb(count - 1, size - entered))

    subsets = [subset for size in range(count, -1, -1) for subset in combinations(names, size)]
    for subset in progress(subsets, "subsets"):
        yield subset, {name: weight(name in subset, len(subset)) for name in names}
