"""The scales on which an event's risks are compared."""

from collections.abc import Callable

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
    if len(event.inside + event.outside) < categories:
        return _log(own) - _log(risk(event.outside))
    return own.logit() if 0 < own.value < 1 else Linearised.withheld(*own.notes)


def _log(risk: Linearised) -> Linearised:
    return risk.log() if risk.value > 0 else Linearised.withheld(*risk.notes)
