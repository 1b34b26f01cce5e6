"""The kinds of categorical outcome, and the events whose odds are compared in each."""

from typing import NamedTuple

OUTCOME_TYPES = ("binary", "ordered", "multinomial")
Categories = tuple[int, ...]


class Event(NamedTuple):
    """Its odds are those of the categories `inside` against those `outside`. A baseline has none."""

    inside: Categories
    outside: Categories


def events(categories: int, outcome_type: str) -> list[Event]:
    """Return each category against the first, if multinomial, and otherwise each cut.

    >>> events(3, "ordered")
    [Event(inside=(1, 2), outside=(0,)), Event(inside=(2,), outside=(0, 1))]
    """
    every = tuple(range(categories))
    if outcome_type == "multinomial":
        return [Event((k,), (0,) if k else ()) for k in every]
    return [Event(every[cut:], every[:cut]) for cut in every[1:]]
