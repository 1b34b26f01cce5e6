"""What counts as the event, and the scales on which its risks are compared."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from numeric.confounding_analysis.data.variables import Variable
from numeric.inference import Linearised

Categories = tuple[int, ...]
Risk = Callable[[Categories], Linearised]  # The risk of some of the outcome's categories, in one group.


class Event(NamedTuple):
    """Its odds are those of the categories `inside` against those `outside`. A baseline has none."""

    inside: Categories
    outside: Categories


def events(outcome: Variable, outcome_type: str) -> list[Event]:
    every = tuple(outcome.categories)
    if outcome_type == "multinomial":
        return [Event((k,), (0,) if k else ()) for k in every]
    return [Event(every[cut:], every[:cut]) for cut in every[1:]]


def on_scale(risk: Risk, event: Event, scale: str, outcome: Variable) -> Linearised:
    """Return the risk, its log or the log odds: the number whose difference between groups is reported."""
    own = risk(event.inside)
    if scale == "difference":
        return own
    if scale == "risk":
        return _log(own)
    if len(event.inside + event.outside) == len(outcome.categories):
        return log_odds(own)
    return _log(own) - _log(risk(event.outside))


def log_odds(risk: Linearised) -> Linearised:
    if not 0 < risk.value < 1:
        return Linearised.withheld(*risk.notes)
    return risk.through(lambda p: np.log(p / (1 - p)), lambda p: 1 / (p * (1 - p)))


def _log(risk: Linearised) -> Linearised:
    return risk.through(np.log, np.reciprocal) if risk.value > 0 else Linearised.withheld(*risk.notes)
