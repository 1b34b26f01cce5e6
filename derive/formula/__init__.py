"""Judging a formula for m, g or the slope."""

from derive.formula.judge import check
from derive.formula.verdict import Verdict

__all__ = ["Verdict", "check"]
