"""The properties, on the reference and on the float64 functions, and a truncated series breaking them.

Those of a single quantity are `numeric.testing`'s. Those here tie several functions together.
"""

from collections.abc import Iterator, Mapping
from functools import cache, partial
from typing import Any

from derive.laws import LawLike
from derive.links import Link as SymbolicLink
from derive.series.series import expand
from derive.verification.report import Check
from numeric import marginal, reference
from numeric.laws import Law
from numeric.links import LINKS, Link
from numeric.quantities import QUANTITIES
from numeric.testing.findings import Findings, Violation
from numeric.testing.points import HARD_POINTS, Region
from numeric.testing.properties import PROPERTIES, Property, Relations
from numeric.testing.search import counterexample
from numeric.testing.subject import ONE, ZERO, Point, Relation, Subject, Term, Tolerance
from numeric.testing.truth import FLOAT64, Truth

REFERENCE_EXAMPLES = 12
FLOAT64_EXAMPLES = 150
STEP = 2.0**-24
# The reference is too slow for a whole grid. These points have sd = 0, both tails, and a tiny spread.
_FIXED = [Point(0.7, 0.0, 2.0), Point(-25.0, 1.0, -24.0), Point(8.0, 0.5, -3.0), Point(-1.0, 1e-6, 1.0)]
_SHARED = {name: claim for name, claim in PROPERTIES.items() if name not in ("finite result", "true value")}


class Paths:
    """The two ways in which `numeric` computes a value, under one link and law."""

    def __init__(self, link: Link, law: Law) -> None:
        self.truth = Truth(link, law)
        self.model: dict[str, Any] = {"link": link, "law": law}
        self.logit_normal = link is LINKS["logit"] and law.name == "normal"
        # Under the log link, the mean of a law with exponential tails is infinite not far beyond.
        self.region = Region(sd=(0.0, 1.25)) if link is LINKS["log"] else Region()
        self._reference = cache(partial(reference.evaluate, digits=17, **self.model))
        self._visited: dict[Point, None] = {}

    def reference_checks(self) -> Iterator[Check]:
        def answer(quantity: str, eta: float, sd: float) -> float:
            self._visited[Point(eta, sd)] = None
            return float(self._reference(eta, sd=sd)[quantity])

        subject = Subject(answer, self.truth, Tolerance(0, rounding=1e-15))
        joint = self._joint(partial(reference.marginal_contrast, digits=17))
        tried = self._sample(subject, joint, _FIXED, REFERENCE_EXAMPLES)
        yield from _checks("Properties of the reference", tried)

    def float64_checks(self) -> Iterator[Check]:
        """Hold the float64 functions to the accuracy that they promise."""

        @cache
        def answer(quantity: str, eta: float, sd: float) -> float:
            return float(FLOAT64[quantity](eta, sd=sd, **self.model))

        # A user's link has an attenuation that may pass through 0, where no relative accuracy is possible.
        atol = 0 if self.truth.link in LINKS.values() else 1e-12
        subject = Subject(answer, self.truth, Tolerance(0 if self.logit_normal else 1e-12, atol, 1e-14))
        joint = self._joint(marginal.marginal_contrast) | {"inverse round trip": self._round_trip}
        tried = self._sample(subject, joint, self.region.grid()[::3], FLOAT64_EXAMPLES)
        points = [*self._visited, *(HARD_POINTS if self.logit_normal else ())]
        for quantity in QUANTITIES:
            tried.append(Findings(subject, quantity, {"equals the reference": self._equals_reference}))
            for point in points:
                tried[-1].examine(point)
        yield from _checks("Properties of the float64 functions", tried)

    def _sample(
        self, subject: Subject, joint: Mapping[str, Property], fixed: list[Point], examples: int
    ) -> list[Findings]:
        tried = [Findings(subject, quantity, _SHARED) for quantity in QUANTITIES]
        tried.append(Findings(subject, "g", joint))

        def examine(point: Point) -> None:
            for findings in tried:
                findings.examine(point)

        for point in fixed:
            examine(point)
        counterexample(self.region.strategy(), examine, examples=examples)
        return tried

    def _joint(self, contrast: Any) -> dict[str, Property]:
        def rise(eta0: float, eta1: float, sd: float) -> float:
            return float(contrast(eta0, eta1, sd=sd, **self.model))

        return {
            "0 < g' < 1, strictly" if self.truth.link.attenuates else "0 < g', strictly": _strict_bounds,
            "g' = 1 at every v": _no_attenuation,
            "two forms of g' agree": _two_forms,
            "g' is the slope of g": partial(_derivative, rise),
            "contrasts": partial(_contrasts, rise),
        }

    def _round_trip(self, subject: Subject, _: str, point: Point) -> Relations:
        g = subject.term("g", point.eta, point.sd)
        eta = float(marginal.conditional_predictor(g.value, sd=point.sd, **self.model))
        # Where g is flat, many etas round to one g, so it is g that must come back.
        doubt = subject.tolerance.doubt("g", eta) * subject.answer("slope", eta, point.sd)
        yield Relation(g._replace(doubt=g.doubt + doubt), "=", subject.term("g", eta, point.sd, "inverse(g)"))

    def _equals_reference(self, subject: Subject, quantity: str, point: Point) -> Relations:
        true = float(self._reference(point.eta, sd=point.sd)[quantity])
        # An odd g is promised its relative accuracy even near 0, as m is.
        odd = quantity == "g" and self.truth.link.symmetric and self.truth.law.symmetric
        allowed = subject.tolerance.allowed("m" if odd else quantity, true)
        answer = Term(f"{quantity}(eta)", subject.answer(quantity, point.eta, point.sd))
        yield Relation(answer, "=", Term("the reference", true, allowed))


def _strict_bounds(subject: Subject, _: str, point: Point) -> Relations:
    # g' itself rounds to 1, so the upper bound is read from the attenuation.
    yield Relation(ZERO, "<", subject.term("slope", point.eta, point.sd)._replace(doubt=0))
    if point.sd and subject.truth.link.attenuates:
        yield Relation(ZERO, "<", subject.term("attenuation", point.eta, point.sd)._replace(doubt=0))


def _no_attenuation(subject: Subject, _: str, point: Point) -> Relations:
    if subject.truth.link is LINKS["log"]:
        yield Relation(subject.term("slope", point.eta, point.sd), "=", ONE)


def _two_forms(subject: Subject, _: str, point: Point) -> Relations:
    """Under logit, E q(1 - q) / (m (1 - m)) = 1 - Var q / (m (1 - m))."""
    lost = subject.term("attenuation", point.eta, point.sd)
    rest = Term("1 - attenuation(eta)", 1 - lost.value, lost.doubt)
    yield Relation(subject.term("slope", point.eta, point.sd), "=", rest)


def _derivative(rise: Any, subject: Subject, _: str, point: Point) -> Relations:
    low, high = point.eta - STEP, point.eta + STEP
    quotient = rise(low, high, point.sd) / (high - low)
    central = Term("a central difference of g", quotient, 1e-8 * abs(quotient))
    yield Relation(subject.term("slope", point.eta, point.sd), "=", central)


def _contrasts(rise: Any, subject: Subject, _: str, point: Point) -> Relations:
    """A contrast is a difference of g, keeps its sign, and shrinks."""
    value, distance = rise(point.eta, point.eta2, point.sd), point.eta2 - point.eta
    start, end = subject.term("g", point.eta, point.sd), subject.term("g", point.eta2, point.sd)
    contrast = Term("contrast(eta, eta2)", value, subject.tolerance.doubt("g", value))
    yield Relation(contrast, "=", Term("g(eta2) - g(eta)", end.value - start.value, start.doubt + end.doubt))
    if abs(distance) > 1e-200:
        ratio = Term("contrast(eta, eta2) / (eta2 - eta)", value / distance)
        yield Relation(ZERO, "<", ratio)
        if subject.truth.link.attenuates:
            yield Relation(ratio._replace(doubt=subject.tolerance.doubt("slope", 1)), "<=", ONE)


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


def truncation_checks(link: SymbolicLink, law: LawLike, order: int) -> Iterator[Check]:
    """Show that 0 < g' < 1 is a property of the true slope, which a truncated series loses at large v."""
    series = expand("slope", max(order, 1), link=link, law=law)
    truth, function = Truth(link.numeric(), series.law.numeric()), series.lambdify()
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

    found = counterexample(Region((-2.0, 2.0), (0.0, 10.0)).strategy(), judge, examples=100, shrink=False)
    detail = "found no point where it does"
    if found:
        eta, sd, _ = found.point
        detail = f"order {series.order} gives g' = {function(eta, sd=sd):.4g} at eta = {eta:g}, v = {sd**2:g}"
    yield Check("A truncated series", "breaks 0 < g' < 1", found is not None, detail)
