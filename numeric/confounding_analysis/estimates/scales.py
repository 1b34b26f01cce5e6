"""The scales on which an event's risks are compared."""

from collections.abc import Callable

import numpy as np

from numeric.inference import Linearised
from numeric.outcomes import Categories, Event

Risk = Callable[[Categories], Linearised]  # The risk of some of the outcome's categories, in one group.


def on_scale(risk: Risk, event: Event, scale: str, categories: int) -> Linearised:
    """Return the risk, its log or the log odds: the number whose difference between groups is reported."""
    own = risk(event.inside)
    if scale == "difference":
        return own
    if scale == "risk":
        return _log(own)
    if len(event.inside + event.outside) == categories:
        return _log_odds(own)
    return _log(own) - _log(risk(event.outside))


def _log_odds(risk: Linearised) -> Linearised:
    if not 0 < risk.value < 1:
        return Linearised.withheld(*risk.notes)
    return risk.through(lambda p: np.log(p / (1 - p)), lambda p: 1 / (p * (1 - p)))


def _log(risk: Linearised) -> Linearised:
    return risk.through(np.log, np.reciprocal) if risk.value > 0 else Linearised.withheld(*risk.notes)
