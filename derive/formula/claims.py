"""What a user claims of a formula, and whether it holds."""

import math
import numbers
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

from derive.algebra.variables import ETA, SIGMA
from derive.bounds.search import Bracket
from derive.formula.certified import Certifier
from derive.formula.order.agreement import Agreement
from derive.formula.problems import Problem
from derive.quantity.limits import SMALL_SPREAD, Limit, resolve_limit
from derive.reading.remainders import ErrorOrder
from numeric.arguments import whole_number
from numeric.errors import InputError

HIGHEST_CLAIMED = 10**6


@dataclass(frozen=True)
class Claim:
    """`holds` is None if the claim was neither shown nor refuted. `note` qualifies the answer."""

    text: str
    holds: bool | None
    note: str = ""

    def __str__(self) -> str:
        answer = {True: "holds", False: "FAILS", None: "UNDECIDED"}[self.holds]
        return f"{self.text}: {answer}" + f" ({self.note})" * bool(self.note)


@dataclass(kw_only=True)
class Claims:
    """The claims made by the options of `check` and by the formula's own remainder."""

    limit: Limit
    remainder: ErrorOrder | None
    exact: bool
    through: int | None
    within: float | None
    relative: bool
    upper_bound: bool
    lower_bound: bool

    def __post_init__(self) -> None:
        limit, within = self.limit, self.within
        if within is not None and not (isinstance(within, numbers.Real) and 0 <= within < math.inf):
            raise InputError(f"within must be a number, 0 or more, got {within!r:.40}.")
        self.remainders: dict[str, ErrorOrder] = {}
        where = f" {limit.approach}" * (limit is not SMALL_SPREAD)
        if self.through is not None:
            through = whole_number("through", self.through, 0, HIGHEST_CLAIMED)
            text = f"right through {limit.order_text(through)}{where}"
            self.remainders[text] = ErrorOrder(limit.stride * through, little=True)
        if remainder := self.remainder:
            letter = "o" if remainder.little else "O"
            self.remainders[f"the error is {letter}({limit.text(remainder.power)}){where}"] = remainder

    @property
    def highest_power(self) -> int:
        return max((int(remainder.power) for remainder in self.remainders.values()), default=0)

    def judged(
        self,
        exact: bool | None,
        order: Agreement | None,
        certifier: Certifier,
        error: Bracket | None,
        undefined: Problem | None,
    ) -> Iterator[Claim]:
        """`error` brackets the largest error. `undefined` is where the formula is certainly not real."""
        if self.exact:
            yield Claim("exact", exact)
        for text, remainder in self.remainders.items():
            yield Claim(text, True) if exact else _order_claim(text, remainder, order)
        if self.within is not None and error:
            text = f"within {self.within:.15g}" + " of the truth's size" * self.relative
            yield _bounded_claim(text, error, "the error is", undefined)
        if self.upper_bound:
            yield _bounded_claim("an upper bound", certifier.side(above=True), "too low by", undefined)
        if self.lower_bound:
            yield _bounded_claim("a lower bound", certifier.side(above=False), "too high by", undefined)


def limit_of(asked: str | None, named: str | None) -> Limit:
    """Return the limit that is asked for, or else the one that the formula names."""
    limit = resolve_limit(named if asked is None else asked)
    if named not in (None, limit.name):
        raise InputError(
            f"The formula's remainder, or its wording, names the limit {named}, but {limit.name} was given. "
            "Change one, or leave out the limit."
        )
    return limit


def _order_claim(text: str, remainder: ErrorOrder, order: Agreement | None) -> Claim:
    if order is None:
        return Claim(text, None, "no power series could be compared")
    if (holds := order.meets(remainder)) is not None:
        if holds and order.reach < math.inf:
            reach = rounded(order.reach, ROUND_FLOOR, 3)
            note = f"for sd below {reach}, where the moments that the proof needs are finite"
            return Claim(text, True, note)
        return Claim(text, holds)
    if replace(order, proved=True).meets(remainder):
        sampled = f"it is so at sampled {order.coordinate}, but no proof was found"
        return Claim(text, None, order.obstacle or sampled)
    return Claim(text, None, f"no term beyond {order.limit.order_text(order.through)} could be compared")


def _bounded_claim(text: str, bracket: Bracket, what: str, undefined: Problem | None) -> Claim:
    if bracket.holds is False and bracket.at:
        place = f"eta = {float(bracket.at[ETA]):.6g}, sd = {float(bracket.at[SIGMA]):.6g}"
        least = rounded(bracket.floats()[0], ROUND_FLOOR, 7)
        return Claim(text, False, f"{what} at least {least} at {place}")
    if bracket.holds is None and undefined:
        return Claim(text, False, f"it {undefined}")
    return Claim(text, bracket.holds, "" if bracket.holds else bracket.reason or "the bounds do not close")


def rounded(value: float, rounding: str = ROUND_CEILING, digits: int = 4) -> str:
    """Print a bound so that it is still one.

    >>> rounded(0.0104945), rounded(2.1086e-9, ROUND_FLOOR)
    ('0.0105', '2.108e-09')
    """
    return f"{float(Context(digits, rounding).create_decimal(value)):.{digits}g}"
