"""What a user claims of a formula, and whether it holds."""

import math
import numbers
from collections.abc import Iterator
from dataclasses import dataclass, replace

from derive.formula.order import Agreement, spread_text
from derive.formula.problems import Problem
from derive.formula.search import Peak
from derive.reading.pieces import ErrorOrder
from numeric.errors import InputError


@dataclass(frozen=True)
class Claim:
    """`holds` is None if the claim was neither shown nor refuted. `note` qualifies the answer."""

    text: str
    holds: bool | None
    note: str = ""

    def __str__(self) -> str:
        answer = {True: "holds", False: "FAILS", None: "UNDECIDED"}[self.holds]
        return f"{self.text}: {answer}" + f" ({self.note})" * bool(self.note)


class Claims:
    """The claims made by the options of `check` and by the formula's own remainder."""

    def __init__(
        self, exact: bool, through: int | None, within: float | None, remainder: ErrorOrder | None
    ) -> None:
        if through is not None and not (isinstance(through, numbers.Integral) and through >= 0):
            raise InputError(f"through must be a whole number, 0 or more, got {through!r:.40}.")
        if within is not None and not (isinstance(within, numbers.Real) and 0 <= within < math.inf):
            raise InputError(f"within must be a number, 0 or more, got {within!r:.40}.")
        self.exact, self.within = exact, within
        self.remainders: dict[str, ErrorOrder] = {}
        if through is not None:
            self.remainders[f"right through v^{through}"] = ErrorOrder(2 * through, little=True)
        if remainder:
            letter = "o" if remainder.little else "O"
            self.remainders[f"the error is {letter}({spread_text(remainder.power)})"] = remainder

    @property
    def highest_order(self) -> int:
        return max((remainder.power // 2 for remainder in self.remainders.values()), default=0)

    def judged(
        self, exact: bool | None, order: Agreement | None, peak: Peak | None, found: list[Problem]
    ) -> Iterator[Claim]:
        if self.exact:
            yield Claim("exact", exact)
        for text, remainder in self.remainders.items():
            yield Claim(text, True) if exact else _order_claim(text, remainder, order)
        if self.within is not None:
            text = f"within {self.within:g}"
            yield Claim(text, True) if exact else _size_claim(text, self.within, peak, found)


def _order_claim(text: str, remainder: ErrorOrder, order: Agreement | None) -> Claim:
    if remainder.power < 0:
        return Claim(text, None, "a negative power speaks of large v, and only small v is compared")
    if order is None:
        return Claim(text, None, "no power series could be compared")
    if (holds := order.meets(remainder)) is not None:
        return Claim(text, holds)
    if replace(order, proved=True).meets(remainder):
        return Claim(text, None, "it is so at sampled eta, but no proof was found")
    return Claim(text, None, f"no term beyond v^{order.through} could be compared")


def _size_claim(text: str, tolerance: float, peak: Peak | None, found: list[Problem]) -> Claim:
    if peak and peak.error - peak.radius > tolerance:
        return Claim(text, False)
    if peak is None or any(problem.kind == "unresolved" for problem in found):
        return Claim(text, None, "some points could not be evaluated")
    if tolerance > 0 and peak.error + peak.radius <= tolerance:
        return Claim(text, None, "the search found no larger error, but a search is no bound")
    return Claim(text, None, f"the error is known only to within {peak.radius:.1g}")
