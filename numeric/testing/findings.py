"""Holding a subject to its properties, and saying what went wrong in terms that a maintainer can act on."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from numeric.testing.properties import PROPERTIES, Property, finite
from numeric.testing.subject import Point, Relation, Subject, scale
from numeric.testing.truth import Uncovered

TAKES_VARIANCE = "It seems to take a variance where an SD is given: its values are those of var=sd."
_ROUND_SIZES = (1.0, 2.0, 3.0, 5.0, 10.0, 20.0, 0.5, *(10.0**-k for k in range(1, 13)))
_ROUND_NUMBERS = (0.0, *(sign * size for size in _ROUND_SIZES for sign in (1, -1)))


@dataclass(frozen=True)
class Violation:
    """A property that failed, the input, and the relation with both its values."""

    name: str
    point: Point
    relation: Relation

    def __str__(self) -> str:
        place = f"eta={self.point.eta!r}, sd={self.point.sd!r}"
        if "eta2" in str(self.relation):
            place += f", eta2={self.point.eta2!r}"
        return f"at {place}: {self.relation}"


@dataclass
class Findings:
    """The first violation of each property so far, and the number of points that each has judged."""

    subject: Subject
    quantity: str
    properties: Mapping[str, Property] = field(default_factory=PROPERTIES.copy)
    violations: dict[str, Violation] = field(default_factory=dict)
    judged: dict[str, int] = field(default_factory=dict)

    @np.errstate(all="ignore")
    def examine(self, point: Point, names: Iterable[str] | None = None) -> None:
        """Try the named properties at a point, or by default all of them."""
        for name in self.properties if names is None else names:
            if name in self.properties and name not in self.violations:
                claims = self._claims(name, point)
                self.judged[name] = self.judged.get(name, 0) + bool(claims)
                if violation := _violation(name, point, claims):
                    self.violations[name] = violation

    def listed(self) -> list[Violation]:
        return [self.violations[name] for name in self.properties if name in self.violations]

    @np.errstate(all="ignore")
    def shrink(self) -> None:
        """Replace each violation by one of the same property at the roundest numbers that show it."""
        for name, violation in self.violations.items():
            for coordinate in Point._fields * 2:
                point = violation.point
                trials = (point._replace(**{coordinate: x}) for x in _rounder(getattr(point, coordinate)))
                found = (
                    _violation(name, trial, self._claims(name, trial)) for trial in trials if trial.sd >= 0
                )
                violation = next(filter(None, found), violation)
            self.violations[name] = violation

    def _claims(self, name: str, point: Point) -> list[Relation]:
        """Return what a property claims at a point: nothing, if that takes a value that is not covered."""
        try:
            claims = list(self.properties[name](self.subject, self.quantity, point))
        except Uncovered:
            return []
        if self.properties[name] is finite or finite not in self.properties.values():
            return claims
        # A NaN breaks every relation that it enters, and is reported once, under its own name.
        return [claim for claim in claims if math.isfinite(claim.left.value - claim.right.value)]


def _violation(name: str, point: Point, claims: list[Relation]) -> Violation | None:
    for claim in claims:
        if claim.broken:
            return Violation(name, point, claim)
    return None


def _rounder(value: float) -> Iterator[float]:
    """Yield the numbers that read more easily than `value`, the easiest first."""
    for candidate in (*_ROUND_NUMBERS, *(float(f"{value:.{digits}g}") for digits in range(1, 18))):
        if candidate == value:
            return
        yield candidate


def relative_error(subject: Subject, quantity: str, eta: float, sd: float) -> float:
    """Return the error on the scale that rtol applies to: infinite for an answer that is no number."""
    true = subject.truth.fast(quantity, eta, sd)
    error = abs(subject.answer(quantity, eta, sd) - true) / scale(quantity, true)
    return math.inf if math.isnan(error) else error


def spread_mix_up(subject: Subject, quantity: str, points: Sequence[Point]) -> str | None:
    """Say so if the answers are those for the square root of the sd given, or for its square."""
    # Between these, a variance and an SD differ clearly, and even rough approximations are near the mark.
    telling = [point for point in points if 0.05 <= point.sd <= 5] or list(points)
    telling = sorted(telling, key=lambda point: abs(abs(point.eta) - 2))[:60]
    for power, message in (
        (0.5, TAKES_VARIANCE),
        (2, "It seems to use the variance as an SD: its values are those of an SD of sd**2."),
    ):
        votes = []
        for eta, sd, _ in telling:
            with suppress(Uncovered):
                right, mixed_up, plug_in = (
                    subject.truth.fast(quantity, eta, s) for s in (sd, sd**power, 0.0)
                )
                # An answer that ignores the spread is close to that of a tiny one, and is another fault.
                margin = min(abs(mixed_up - right), abs(mixed_up - plug_in))
                if margin > 10 * subject.tolerance.allowed(quantity, right):
                    votes.append(abs(subject.answer(quantity, eta, sd) - mixed_up) < margin / 3)
        if len(votes) >= 3 and sum(votes) > 0.6 * len(votes):
            return message
    return None
