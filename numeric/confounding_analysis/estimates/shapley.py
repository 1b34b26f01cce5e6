"""Shapley's rule: a split of a change that adds up, whatever the order in which its causes enter."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from math import comb
from typing import TypeVar

from numeric.errors import InputError
from numeric.inference import Linearised
from numeric.progress import progress

Key = TypeVar("Key", bound=Hashable)
_MOST_PLAYERS = 10


def check_players(count: int) -> None:
    if count > _MOST_PLAYERS:
        raise InputError(
            f"Shapley's rule fits every subset of the confounders, and takes {_MOST_PLAYERS} at most, got "
            f"{count}. Join some with --group NAME=A,B, or make some concomitants."
        )


def shapley_shares(
    players: Sequence[str], values: Callable[[tuple[str, ...]], Mapping[Key, Linearised]]
) -> dict[Key, dict[str, Linearised]]:
    """Return how far each value falls when a player enters, averaged over all orders of entering."""
    count, shares = len(players), dict[Key, dict[str, Linearised]]()
    subsets = [subset for size in range(count, -1, -1) for subset in combinations(players, size)]
    for subset in progress(subsets, "subsets"):
        for key, value in values(subset).items():
            own = shares.setdefault(key, {})
            for player in players:
                inside = player in subset
                part = value * ((-1 if inside else 1) / (count * comb(count - 1, len(subset) - inside)))
                if player not in own:
                    own[player] = part
                elif not own[player].is_withheld:  # The notes of the fullest model stand for the others'.
                    own[player] += part if part.is_withheld else replace(part, notes=())
    return shares
