"""The properties, on the reference and on the float64 functions, and a truncated series breaking them.

Those of a single quantity are `numeric.testing`'s. Those that tie several together are in `joint`.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial

from derive.quantity.definition import resolve_quantity
from derive.series.series import Series
from derive.verification import definitions
from derive.verification.joint import equals, joint_properties, round_trip
from derive.verification.report import Check
from derive.verification.unaided import Unaided
from numeric import reference
from numeric.errors import InputError
from numeric.model.laws import Law
from numeric.model.links import LINKS, Link
from numeric.quantities import TABLE
from numeric.testing.findings import Findings, Violation
from numeric.testing.points import HARD_POINTS, InputRegion
from numeric.testing.properties import LOGIT_NORMAL, PROPERTIES, Property
from numeric.testing.search import counterexample, sample
from numeric.testing.subject import Point, Subject, Tolerance
from numeric.testing.truth import DOUBLE_DIGITS, Truth, Uncovered, reference_values

REFERENCE_EXAMPLES = 3
FLOAT64_EXAMPLES = 150
SMALL_SD = 1e-3
# The reference is too slow for a whole grid. These points have sd = 0, both tails, and a tiny spread.
_FIXED = [Point(0.7, 0.0, 2.0), Point(-25.0, 1.0, -24.0), Point(8.0, 0.5, -3.0), Point(-1.0, 1e-6, 1.0)]
# Here plain quadrature of a definition loses few digits.
_ORDINARY = [Point(-1.5, 0.5, 1.0), Point(0.75, 2.5, 1.5)]
# An inverse takes ten general quadratures, so the reference finds one at these spreads alone.
_INVERTED_SDS = (0.0, 1e-6, *(point.sd for point in _ORDINARY))
_SHARED = {name: claim for name, claim in PROPERTIES.items() if name not in ("finite result", "true value")}


class Paths:
    """The two ways in which `numeric` computes a value, under one link and law."""

    def __init__(self, link: Link, law: Law) -> None:
        self.truth = truth = Truth(link, law)
        self.compiled = truth.model.pair == LOGIT_NORMAL
        # Under an unbounded link, the mean of a law with exponential tails is infinite not far beyond.
        self.region = InputRegion() if math.isfinite(link.bounds[1]) else InputRegion(sd=(0.0, 1.25))
        self._ordinary = [point for point in _ORDINARY if self.region.covers(point.eta, point.sd)]
        self._integrated = {
            (eta, sd): definitions.Integrated(truth.model, eta, sd, partial(self._predictor, eta, sd))
            for eta, sd, _ in self._ordinary
        }
        self._values = cache(partial(reference_values, model=truth.model, digits=DOUBLE_DIGITS))
        self._visited: dict[str, dict[Point, None]] = {name: {} for name in truth.names}
        # Quantities that come at the price of one, and that exist together.
        kinds = {name: (TABLE[name].inverted, "scatter" in TABLE[name].needs) for name in truth.names}
        self._with = {name: tuple(n for n in kinds if kinds[n] == kind) for name, kind in kinds.items()}

    def reference_checks(self) -> Iterator[Check]:
        link, law = self.truth.model.pair

        def answer(quantity: str, eta: float, sd: float) -> float:
            if TABLE[quantity].inverted and not self.compiled and sd not in _INVERTED_SDS:
                raise Uncovered
            self._visited[quantity][Point(eta, sd)] = None
            return self._reference(quantity, eta, sd)

        def contrast(eta0: float, eta1: float, sd: float) -> float:
            return float(
                reference.marginal_contrast(eta0, eta1, sd=sd, link=link, law=law, digits=DOUBLE_DIGITS)
            )

        # Its general quadrature is a hundred times slower than that for the logit-normal model.
        drawn = sample(self.region.strategy(), REFERENCE_EXAMPLES * (8 if self.compiled else 1))
        subject = Subject(answer, self.truth, Tolerance(0, rounding=1e-15))
        yield from _checks("Properties of the reference", self._examine(subject, contrast, _FIXED + drawn))

    def float64_checks(self) -> Iterator[Check]:
        """Hold the float64 functions to the accuracy that they promise, with no help from their judge."""
        truth, group = self.truth, "Properties of the float64 functions"
        points = self.region.grid()[::3] + sample(self.region.strategy(), FLOAT64_EXAMPLES)
        points = points if self.compiled else points[::3]
        hard = HARD_POINTS if self.compiled else []
        values = Unaided(truth)
        values.prepare(points, [point for seen in self._visited.values() for point in seen] + hard)

        # A user's link has an attenuation that may pass through 0, where no relative accuracy is possible.
        atol = 0 if truth.link in LINKS.values() else 1e-12
        subject = Subject(values, truth, Tolerance(0 if self.compiled else 1e-12, atol, 1e-14))
        tried = self._examine(subject, partial(values, "contrast"), points)
        against = {"equals the reference": partial(equals, "the reference", self._reference)}
        tried += [_tried(subject, name, against, [*seen, *hard]) for name, seen in self._visited.items()]
        yield from _checks(group, tried)
        yield Check(group, "computed without the reference", *values.verdict())

    def _reference(self, quantity: str, eta: float, sd: float) -> float:
        try:
            value = float(self._values(self._with[quantity], eta, sd)[quantity])
        except InputError:  # the expectation is infinite
            raise Uncovered from None
        if math.isinf(value):
            raise Uncovered
        return value

    def _predictor(self, eta: float, sd: float, inverted: bool) -> float:
        return self._reference("inverse" if inverted else "g", eta, sd)

    def _defined(self, quantity: str, eta: float, sd: float) -> float:
        if (eta, sd) not in self._integrated:
            raise Uncovered
        self._reference(quantity, eta, sd)
        return float(self._integrated[eta, sd](resolve_quantity(quantity).definition))

    def _examine(
        self, subject: Subject, contrast: Callable[..., float], points: list[Point]
    ) -> list[Findings]:
        names, points = self.truth.names, points + self._ordinary
        joint = joint_properties(self.truth.model, contrast, self._defined) | {
            "inverse round trip": round_trip
        }
        defined = {"equals its definition": partial(equals, "its definition", self._defined)}
        atol = max(subject.tolerance.atol, definitions.ATOL)
        floored = replace(subject, tolerance=replace(subject.tolerance, atol=atol))
        return [
            *(_tried(subject, name, _SHARED, points) for name in names),
            _tried(subject, "g", joint, points),
            *(_tried(floored, name, defined, self._ordinary) for name in names),
        ]


def _tried(subject: Subject, name: str, claims: Mapping[str, Property], points: Iterable[Point]) -> Findings:
    findings = Findings(subject, name, claims)
    for point in points:
        findings.examine(point)
    return findings


def _checks(group: str, tried: list[Findings]) -> Iterator[Check]:
    """Give each property one line, whichever quantities it covers. One that claimed nothing gets none."""
    for findings in tried:
        findings.shrink()
    for name in dict.fromkeys(name for findings in tried for name in findings.properties):
        violation = next(
            (findings.violations[name] for findings in tried if name in findings.violations), None
        )
        if points := max(findings.judged.get(name, 0) for findings in tried):
            detail = str(violation or f"{points} sampled point{'s' * (points > 1)}")
            yield Check(group, name, violation is None, detail)


def truncation_checks(series: Series) -> Iterator[Check]:
    """Show that 0 < g' < 1 is a property of the true slope, which a truncated series loses at large v."""
    truth, function = Truth(series.link.numeric(), series.law.numeric()), series.lambdify()
    if not truth.link.attenuates:
        return
    subject = Subject(lambda _, eta, sd: float(function(eta, sd=sd)), truth, Tolerance())
    findings = Findings(
        subject, "slope", {name: _SHARED[name] for name in ("sign preservation", "attenuation")}
    )

    def judge(point: Point) -> Violation | None:
        findings.examine(point)
        findings.shrink()
        return next(iter(findings.listed()), None)

    found = counterexample(
        InputRegion((-2.0, 2.0), (0.0, 10.0)).strategy(), judge, examples=100, shrink=False
    )
    detail = "found no point where it does"
    if found:
        eta, sd, _ = found.point
        detail = f"order {series.order} gives g' = {function(eta, sd=sd):.4g} at eta = {eta:g}, v = {sd**2:g}"
    # Any broken function would leave (0, 1): this one must do so only where the spread is large.
    passed = found is not None and 0 < function(found.point.eta, sd=SMALL_SD) < 1
    yield Check("A truncated series", "breaks 0 < g' < 1", bool(passed), detail)
