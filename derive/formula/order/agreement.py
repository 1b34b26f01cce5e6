"""How far a formula's series agrees with the true one."""

import math
from dataclasses import dataclass
from fractions import Fraction

from derive.algebra.terms import Term
from derive.formula.order.power_series import LOGARITHMIC
from derive.quantity.limits import SMALL_SPREAD, Limit
from derive.reading.printer import show
from derive.reading.remainders import ErrorOrder


@dataclass(frozen=True)
class Agreement:
    """The error is O(`limit.size(size)`). If `wrong_at` is set, the coefficient of that power is wrong."""

    size: int | Fraction
    wrong_at: tuple[float, str] | None = None  # a `coordinate`, and there the coefficient of formula - truth
    proved: bool = False
    wrong_term: Term | None = None
    limit: Limit = SMALL_SPREAD
    coordinate: str = "eta"
    reach: float = math.inf  # the proof is for sigma below this
    obstacle: str = ""  # why terms that cancel are no proof

    @property
    def power(self) -> int:
        """The terms below sigma**power agree."""
        return math.ceil(self.size)

    def meets(self, remainder: ErrorOrder) -> bool | None:
        """Tell whether the error is as small as claimed: None if that is not known."""
        if self.size < remainder.power or (self.size == remainder.power and remainder.little):
            return False if self.wrong_at else None
        return self.proved or None

    @property
    def through(self) -> int:
        return max(-1, (self.power - 1) // self.limit.stride)

    @property
    def _wrong_power(self) -> str:
        """A logarithm has moved the size a little off its power, and a rounded one is shown short."""
        whole = round(self.size)
        if not self.limit.in_tail or LOGARITHMIC <= self.size - whole <= -LOGARITHMIC:
            return self.limit.text(whole if self.limit.in_tail else self.power)
        return f"exp({float(self.size * self.limit.sign):.4g}*eta)"

    @property
    def fault(self) -> str | None:
        """Say which coefficient is wrong, and where."""
        if not self.wrong_at:
            return None
        (x, coefficient), power = self.wrong_at, self._wrong_power
        first = "the value at v = 0" if self.limit is SMALL_SPREAD else "the constant term"
        what = first if power == "1" else f"the coefficient of {power}"
        return f"{what} is off by {coefficient} at {self.coordinate} = {x:g}"

    @property
    def leading_error(self) -> str | None:
        if not self.wrong_at:
            return None
        if self.wrong_term is not None:
            return show(self.wrong_term)
        (x, coefficient), power = self.wrong_at, self._wrong_power.replace("^", "**")
        return coefficient + f"*{power}" * (power != "1") + f" at {self.coordinate} = {x:g}"
