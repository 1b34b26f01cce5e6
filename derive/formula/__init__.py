"""Judging a formula for a quantity: is it exact, to what order is it right, and how far off?

`judge` gathers three findings into a `verdict`, and holds the `claims` against them:

    order       exact algebra: a proof that it is exact, or else its first wrong term
    survey      a `search` of its `surface`, for the largest error and any `problems`. It can only refute.
    certified   a bound over the whole `region`, which takes longer, and so is found only when asked for

`constants` fits free constants beforehand, and `slips` looks for what would explain a wrong term.
"""

from derive.formula.judge import check
from derive.formula.verdict import Verdict

__all__ = ["Verdict", "check"]
