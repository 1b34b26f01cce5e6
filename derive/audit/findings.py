"""Deciding whether a printed figure can follow from its inputs."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from derive.audit.figure import Figure, Span
from derive.audit.ranges import Function, Range
from numeric.balls import precision
from numeric.errors import InputError

BITS = 1024
MAX_BOXES = 400
Status = Literal["consistent", "flagged", "undecided"]


@dataclass(frozen=True)
class Finding:
    """The verdict on a figure. Every value that its inputs allow lies from `low` to `high`."""

    name: str
    printed: str
    status: Status
    low: float
    high: float
    misprint: bool

    @property
    def as_expected(self) -> bool:
        return self.status == ("flagged" if self.misprint else "consistent")

    @property
    def verdict(self) -> str:
        if not self.misprint:
            return self.status
        return "flagged, as expected" if self.as_expected else f"{self.status}, but listed as a misprint"

    @property
    def allowed(self) -> str:
        """The range as text, with two more digits than were printed, as far as a float has them."""
        digits = min(sum(map(str.isdigit, self.printed.lower().partition("e")[0].lstrip("+-−0. "))) + 2, 15)
        return " to ".join(dict.fromkeys(f"{end:#.{digits}g}" for end in (self.low, self.high)))


def audit(figures: Figure | Iterable[Figure] | None = None) -> list[Finding]:
    """Audit figures; by default, the published ones that this package reproduces.

    A figure is consistent if some inputs within their rounding are shown to give it, and flagged if it is
    shown that none do.

    >>> from sympy import log, symbols
    >>> u, a = symbols("u a")
    >>> [finding] = audit(Figure("percentage", "42.2", 100 * (1 - log(a) / log(u)), {u: "3.37", a: "2.01"}))
    >>> print(finding.status, f"{finding.low:.2f} to {finding.high:.2f}")
    flagged 42.26 to 42.81
    """
    if figures is None:
        from derive.audit import paper, worked

        figures = [*worked.figures(), *paper.figures()]
    return [_judge(figure) for figure in (figures if isinstance(figures, Iterable) else [figures])]


def _judge(figure: Figure) -> Finding:
    if not isinstance(figure, Figure):
        raise InputError(f"Only a Figure can be audited, got {figure!r:.60}.")
    with precision(BITS):
        status, ranges = _search(figure)
    if not any(span.high.is_finite for each in ranges for span in each.attained):
        raise InputError(f"{figure.name}: the formula is not a finite real number at these inputs.")
    low = min(each.bounds.low for each in ranges) - figure.error
    high = max(each.bounds.high for each in ranges) + figure.error
    return Finding(figure.name, figure.printed, status, float(low), float(high), figure.misprint)


def _search(figure: Figure) -> tuple[Status, list[Range]]:
    """Halve the box of inputs until a part reaches the figure, or no part can. Return the parts' ranges."""
    function = Function(figure.name, figure.formula, figure.rounded)
    possible = Span(figure.target.low - figure.error, figure.target.high + figure.error)
    certain = Span(figure.target.low + figure.error, figure.target.high - figure.error)
    queue = deque([(figure.rounded, function.range(figure.rounded))])
    excluded: list[Range] = []
    for _ in range(MAX_BOXES):
        box, found = queue[0]
        if _reaches(found, certain):
            return "consistent", excluded + [each for _, each in queue]
        if found.bounds.high < possible.low or found.bounds.low > possible.high:
            excluded.append(queue.popleft()[1])
            if not queue:
                return "flagged", excluded
        elif box:
            queue.popleft()
            symbol = max(box, key=lambda key: _width(box[key]) / _width(figure.rounded[key]))
            span = box[symbol]
            halves = [
                box | {symbol: half} for half in (Span(span.low, span.middle), Span(span.middle, span.high))
            ]
            queue.extend((half, function.range(half)) for half in halves)
    return "undecided", excluded + [each for _, each in queue]


def _reaches(found: Range, target: Span) -> bool:
    not_above = {span for span in found.attained if span.high <= target.high}
    not_below = {span for span in found.attained if span.low >= target.low}
    # Between two of its values, a continuous function takes every other.
    between = found.bounds.high.is_finite and target.low <= target.high and not_above and not_below
    return bool(not_above & not_below or between)


def _width(span: Span) -> Any:
    return span.high - span.low
