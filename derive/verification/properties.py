"""The properties, on the reference and on the float64 functions, and a truncated series breaking them.

Those of a single quantity are `numeric.testing`'s. Those that tie several together are in `joint`.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial

from derive.model.laws import LawLike
from derive.model.links import Link as SymbolicLink
from derive.series.series import expand
from derive.verification.joint import STEP, joint_properties, round_trip
from derive.verification.report import Check
from numeric import marginal, reference
from numeric.model.laws import Law
from numeric.model.links import LINKS, Link
from numeric.quantities import QUANTITIES
from numeric.testing.findings import Findings, Violation
from numeric.testing.points import HARD_POINTS, Region
from numeric.testing.properties import PROPERTIES, Property, Relations
from numeric.testing.search import counterexample, sample
from numeric.testing.subject import Point, Relation, Subject, Term, Tolerance
from numeric.testing.truth import Remembered, Truth, Uncovered

REFERENCE_EXAMPLES = 3
FLOAT64_EXAMPLES = 150
# The reference is too slow for a whole grid. These points have sd = 0, both tails, and a tiny spread.
_FIXED = [Point(0.7, 0.0, 2.0), Point(-25.0, 1.0, -24.0), Point(8.0, 0.5, -3.0), Point(-1.0, 1e-6, 1.0)]
_SHARED = {name: claim for name, claim in PROPERTIES.items() if name not in ("finite result", "true value")}


class Paths:
    """The two ways in which `numeric` computes a value, under one link and law."""

    def __init__(self, link: Link, law: Law) -> None:
        self.truth = Truth(link, law)
        self.logit_normal = link is LINKS["logit"] and law.name == "normal"
        # Under the log link, the mean of a law with exponential tails is infinite not far beyond.
        self.region = Region(sd=(0.0, 1.25)) if link is LINKS["log"] else Region()
        self._reference = cache(partial(reference.evaluate, digits=17, link=link, law=law))
        self._visited: dict[Point, None] = {}

    def reference_checks(self) -> Iterator[Check]:
        truth = self.truth

        def answer(quantity: str, eta: float, sd: float) -> float:
            self._visited[Point(eta, sd)] = None
            return float(self._reference(eta, sd=sd)[quantity])

        def contrast(eta0: float, eta1: float, sd: float) -> float:
            return float(
                reference.marginal_contrast(eta0, eta1, sd=sd, link=truth.link, law=truth.law, digits=17)
            )

        # Its general quadrature is a hundred times slower than that for the logit-normal model.
        drawn = sample(self.region.strategy(), REFERENCE_EXAMPLES * (8 if self.logit_normal else 1))
        subject = Subject(_unless_overflow(answer), truth, Tolerance(0, rounding=1e-15))
        tried = _examine(subject, joint_properties(truth.link, contrast), _FIXED + drawn)
        yield from _checks("Properties of the reference", tried)

    def float64_checks(self) -> Iterator[Check]:
        """Hold the float64 functions to the accuracy that they promise."""
        truth = self.truth
        points = self.region.grid()[::3] + sample(self.region.strategy(), FLOAT64_EXAMPLES)
        # Far in a tail, the general routines can hand a point to the reference.
        points = points if self.logit_normal else points[::3]
        compared = [*self._visited, *(HARD_POINTS if self.logit_normal else ())]
        contrast, inverse = self._prepared(points, compared)

        # A user's link has an attenuation that may pass through 0, where no relative accuracy is possible.
        atol = 0 if truth.link in LINKS.values() else 1e-12
        tolerance = Tolerance(0 if self.logit_normal else 1e-12, atol, 1e-14)
        answer = _unless_overflow(lambda quantity, eta, sd: truth.float64[quantity](eta, sd))
        subject = Subject(answer, truth, tolerance)
        joint = joint_properties(truth.link, contrast) | {"inverse round trip": partial(round_trip, inverse)}
        tried = _examine(subject, joint, points)
        for quantity in QUANTITIES:
            tried.append(Findings(subject, quantity, {"equals the reference": self._equals_reference}))
            for point in compared:
                tried[-1].examine(point)
        yield from _checks("Properties of the float64 functions", tried)

    def _prepared(self, points: list[Point], compared: list[Point]) -> tuple[Remembered, Remembered]:
        """Compute in bulk what the properties will ask for, and return the contrast and the inverse."""
        truth = self.truth
        contrast = Remembered(marginal.marginal_contrast, truth.link, truth.law)
        inverse = Remembered(marginal.conditional_predictor, truth.link, truth.law)
        for quantity in QUANTITIES:
            truth.prepare(quantity, points + compared)
        contrast.prepare((eta, eta2, sd) for eta, sd, eta2 in points)
        contrast.prepare((eta - STEP, eta + STEP, sd) for eta, sd, _ in points)
        targets = [(truth.float64["g"](eta, sd), sd) for eta, sd, _ in points]
        inverse.prepare(targets)
        for quantity in ("g", "slope"):
            truth.float64[quantity].prepare((inverse(g, sd), sd) for g, sd in targets)
        return contrast, inverse

    def _equals_reference(self, subject: Subject, quantity: str, point: Point) -> Relations:
        true = float(self._reference(point.eta, sd=point.sd)[quantity])
        # An odd g is promised its relative accuracy even near 0, as m is.
        odd = quantity == "g" and self.truth.link.symmetric and self.truth.law.symmetric
        allowed = subject.tolerance.allowed("m" if odd else quantity, true)
        answer = Term(f"{quantity}(eta)", subject.answer(quantity, point.eta, point.sd))
        yield Relation(answer, "=", Term("the reference", true, allowed))


def _unless_overflow(answer: Callable[[str, float, float], float]) -> Callable[[str, float, float], float]:
    """Under the log link, a rare and distant value of b can put m = exp(g) beyond the largest double."""

    def covered(quantity: str, eta: float, sd: float) -> float:
        value = answer(quantity, eta, sd)
        if quantity == "m" and value > 1e300 and answer("g", eta, sd) > 690:
            raise Uncovered
        return value

    return covered


def _examine(subject: Subject, joint: Mapping[str, Property], points: list[Point]) -> list[Findings]:
    tried = [
        *(Findings(subject, quantity, _SHARED) for quantity in QUANTITIES),
        Findings(subject, "g", joint),
    ]
    for findings in tried:
        for point in points:
            findings.examine(point)
    return tried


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
