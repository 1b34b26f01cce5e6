"""Testing a function against the laws and the true values."""

import warnings
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

import hypothesis
import numpy as np

from numeric.arguments import whole_number
from numeric.errors import InputError
from numeric.model.laws import Law
from numeric.model.links import Link
from numeric.testing.caller import Caller, Function, Spread
from numeric.testing.findings import TAKES_VARIANCE, Findings, Violation, relative_error, spread_mix_up
from numeric.testing.points import ETA_RANGE, SD_RANGE, InputRegion
from numeric.testing.properties import IDENTITIES, PROPERTIES
from numeric.testing.search import ONE_AT_A_TIME, counterexample
from numeric.testing.subject import RTOL, Point, Subject, Tolerance
from numeric.testing.truth import Truth, Uncovered

SCATTERED_PER_EXAMPLE = 4
MOST_EXAMPLES = 10**6
ONE_POINT_PROPERTIES = ("finite result", "range", "sd = 0 limit", "sign preservation", "true value")


@dataclass(frozen=True)
class Summary:
    """How many points the function was called at, and the largest relative error among them."""

    points: int
    max_error: float
    at_eta: float
    at_sd: float

    def __str__(self) -> str:
        place = f"eta={self.at_eta!r}, sd={self.at_sd!r}"
        return f"Largest relative error of {self.points} points: {self.max_error:.2g}, at {place}."


class PropertyFailure(AssertionError):
    """A function broke one or more properties. `violations` has a shrunk input for each."""

    violations: Sequence[Violation] = ()


def check(
    func: Function,
    quantity: str,
    *,
    rtol: float = RTOL,
    atol: float = 0,
    eta: tuple[float, float] = ETA_RANGE,
    sd: tuple[float, float] = SD_RANGE,
    link: str | Link = "logit",
    law: str | Law = "normal",
    spread: Spread | None = None,
    skip: Collection[str] = (),
    examples: int = 250,
    seed: int = 0,
) -> Summary:
    """Test `func(eta, sd)` as an implementation of a named quantity, such as "m" or "icc".

    It must obey each law that holds for the link and law, and be within atol + rtol |true value|,
    plus rounding, throughout the ranges `eta` and `sd`. For a predictor, rtol applies to max(1, |it|).
    Its second argument is an SD, unless it is named var or variance, or `spread` is "var".
    `skip` names properties to leave out; with "true value" go the identities that only it obeys.
    A failure raises an AssertionError.

    >>> from scipy.special import ndtr
    >>> check(lambda eta, sd: ndtr(eta / (1 + sd**2) ** 0.5), "m", link="probit").max_error < 1e-12
    True
    """
    __tracebackhide__ = True
    examples = whole_number("examples", examples, 1, MOST_EXAMPLES)
    truth = Truth(link, law)
    quantity, region = truth.resolve(quantity), InputRegion.of(eta, sd)
    tolerance, names = Tolerance(rtol, atol), _without(skip)
    # Only values are judged: an overflow on the way to a right answer is no fault, even under -W error.
    with ONE_AT_A_TIME, warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        caller = Caller(func, spread, region, truth)
        findings = Findings(Subject(caller, truth, tolerance), quantity, {n: PROPERTIES[n] for n in names})
        visited = _explore(findings, caller, examples, seed)
        error, worst = max((relative_error(findings.subject, quantity, p.eta, p.sd), p) for p in visited)
        summary = Summary(len(visited), error, worst.eta, worst.sd)
        findings.shrink()
        if violations := findings.listed() or _on_arrays(findings, caller):
            notes = [
                str(summary),
                *_on_the_spread(spread_mix_up(findings.subject, quantity, visited), caller),
            ]
            failure, cause = _failure(violations, caller, quantity, notes)
            raise failure from cause
    return summary


def _explore(findings: Findings, caller: Caller, examples: int, seed: int) -> list[Point]:
    """Try the fixed points, then search. Return every point at which the function was called."""
    region, truth = caller.region, caller.truth
    grid, lattice = region.grid() + region.curves(), region.lattice()
    scatter = region.scatter(SCATTERED_PER_EXAMPLE * examples)
    truth.prepare(findings.quantity, grid + lattice + scatter)
    for point in grid:
        findings.examine(point)
    laws = [name for name in findings.properties if name not in IDENTITIES]
    for point in lattice:
        findings.examine(point, laws)
    for point in scatter:
        findings.examine(point, ONE_POINT_PROPERTIES)
    truth.require_coverage((pair[1] for pair in caller.answers), region.sd[1])
    _search(findings, caller, examples, seed)
    # A property that compares two points has also called the function at points that nothing else visits.
    visited = [Point(*pair) for pair in caller.answers]
    # The lattice was spared the identities, of which only the one at sd = 0 concerns a single point.
    examined = {point[:2] for point in grid + scatter} | {point[:2] for point in lattice if point.sd}
    for point in visited:
        if point[:2] not in examined:
            findings.examine(point, ONE_POINT_PROPERTIES)
    return visited


def _without(skip: Collection[str]) -> list[str]:
    skip = [skip] if isinstance(skip, str) else skip
    optional = list(PROPERTIES)[1:]
    if unknown := [name for name in skip if name not in optional]:
        raise InputError(f"Cannot skip {unknown[0]!r}. Choose from {', '.join(map(repr, optional))}.")
    skip = [*skip, *(IDENTITIES if "true value" in skip else ())]
    return [name for name in PROPERTIES if name not in skip]


def _on_the_spread(mix_up: str | None, caller: Caller) -> list[str]:
    """Say how to declare the second argument, where it may have been misread."""
    if caller.spread == "var":
        return ['It was given a variance. If it takes an SD, pass spread="sd".'] if mix_up else []
    advice = ['It was given an SD. If it takes a variance, pass spread="var".']
    return [mix_up, *advice * (mix_up == TAKES_VARIANCE)] if mix_up else []


def _search(findings: Findings, caller: Caller, examples: int, seed: int) -> None:
    """Let Hypothesis climb toward the worst error: over the whole region, then ever closer to that error."""
    subject, quantity, region = findings.subject, findings.quantity, caller.region

    @cache
    def severity(eta: float, sd: float) -> float:
        true = subject.truth.fast(quantity, eta, sd)
        error = abs(subject.answer(quantity, eta, sd) - true)
        return min(1e300, error / subject.tolerance.allowed(quantity, true))

    def judge(point: Point) -> bool | None:
        subject.truth.prepare(quantity, [point])
        findings.examine(point)
        with suppress(Uncovered):
            hypothesis.target(severity(point.eta, point.sd))
        return True if findings.violations else None

    for share, count in ((1, examples), (1 / 16, examples // 4), (1 / 128, examples // 4)):
        if count and not findings.violations:
            worst = Point(*max(caller.answers, key=lambda pair: severity(*pair)))
            counterexample(
                region.around(worst, share).strategy(), judge, examples=count, seed=seed, shrink=False
            )


def _on_arrays(findings: Findings, caller: Caller) -> list[Violation]:
    """Judge the answers of one call on all the points: vectorised code can mix up its elements."""
    pairs = list(caller.answers)
    answers = caller.at_once(pairs)
    if answers is None:
        return []
    table = dict(zip(pairs, answers, strict=True))
    subject = replace(findings.subject, answer=lambda _, eta, sd: table[eta, sd])
    batch = Findings(subject, findings.quantity, findings.properties)
    for pair in pairs:
        batch.examine(Point(*pair), ONE_POINT_PROPERTIES)
    note = f"only in one call on arrays of {len(pairs)} points"
    return [replace(violation, name=f"{violation.name} ({note})") for violation in batch.listed()]


def _failure(
    violations: list[Violation], caller: Caller, quantity: str, notes: list[str]
) -> tuple[PropertyFailure, Exception | None]:
    """Return the error to raise, and the function's own exception behind it if there is one."""
    first = violations[0].point
    cause = caller.errors.get((first.eta, first.sd))
    if cause is not None:
        notes = [f"At eta={first.eta!r}, sd={first.sd!r} it raised {type(cause).__name__}: {cause}", *notes]
    heading = f"{caller.name} fails as {quantity} ({caller.truth}):"
    lines = [f"  {violation.name}, {violation}" for violation in violations]
    failure = PropertyFailure("\n".join([heading, *lines, *notes]))
    failure.violations = violations
    return failure, cause
