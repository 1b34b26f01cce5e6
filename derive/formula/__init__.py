"""Judging a formula for a quantity: is it exact, to what order is it right, and how far off?"""

from derive.formula.judge import check
from derive.formula.verdict import Verdict

__all__ = ["Verdict", "check"]
