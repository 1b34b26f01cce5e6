"""The delta method: one linearised value, and the intervals that follow from it."""

from numeric.inference.intervals import IDENTITY, LOG, LOGIT, Interval, Scale, critical_value, fieller, wald
from numeric.inference.linearised import Function, Linearised, joined, shared_notes

__all__ = [
    "IDENTITY",
    "LOG",
    "LOGIT",
    "Function",
    "Interval",
    "Linearised",
    "Scale",
    "critical_value",
    "fieller",
    "joined",
    "shared_notes",
    "wald",
]
