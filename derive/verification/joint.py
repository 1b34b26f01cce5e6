"""Properties that tie several functions together, or a function to its definition."""

from collections.abc import Callable
from functools import partial

from numeric.model import Model
from numeric.model.links import LOGIT
from numeric.testing.properties import Property, Relations
from numeric.testing.subject import ONE, ZERO, Operand, Point, Relation, Subject, is_predictor

# Half the width of a central difference, and the relative error that its curvature may cause.
STEP, CURVATURE = 2.0**-14, 1e-6
# A contrast over a smaller distance may underflow.
LEAST_DISTANCE = 1e-200
# A quantity at (eta, sd), from its definition by plain quadrature. It raises `Uncovered` at most points.
Defined = Callable[[str, float, float], float]


def joint_properties(model: Model, contrast: Callable[..., float], defined: Defined) -> dict[str, Property]:
    return {
        "0 < g' < 1, strictly" if model.link.attenuates else "0 < g', strictly": _strict_bounds,
        "two forms of g' agree": partial(_two_forms, defined),
        "g' is the slope of g": partial(_derivative, contrast),
        "contrasts": partial(_contrasts, contrast),
    }


def equals(source: str, true: Defined, subject: Subject, quantity: str, point: Point) -> Relations:
    value = true(quantity, point.eta, point.sd)
    allowed = subject.tolerance.allowed(quantity, value)
    if is_predictor(quantity) and subject.truth.model.odd:  # it keeps its relative accuracy even near 0
        allowed *= min(abs(value), 1)
    answer = Operand(f"{quantity}(eta)", subject.answer(quantity, point.eta, point.sd))
    yield Relation(answer, "=", Operand(source, value, allowed))


def _strict_bounds(subject: Subject, _: str, point: Point) -> Relations:
    # g' itself rounds to 1, so the upper bound is read from the attenuation.
    yield Relation(ZERO, "<", subject.term("slope", point.eta, point.sd)._replace(doubt=0))
    if point.sd and subject.truth.link.attenuates:
        yield Relation(ZERO, "<", subject.term("attenuation", point.eta, point.sd)._replace(doubt=0))


def _two_forms(defined: Defined, subject: Subject, _: str, point: Point) -> Relations:
    """Most methods get the slope and the attenuation from one integral, so each form has its own here."""
    forms = {"E f'(eta + b) / f'(g)": defined("slope", point.eta, point.sd)}
    if subject.truth.link is LOGIT:
        forms["1 - Var(q) / (m (1 - m))"] = 1 - defined("icc", point.eta, point.sd)
    lost = subject.term("attenuation", point.eta, point.sd)
    rest = Operand("1 - attenuation(eta)", 1 - lost.value, lost.doubt)
    for text, value in forms.items():
        for side in (subject.term("slope", point.eta, point.sd), rest):
            yield Relation(side, "=", Operand(text, value, subject.tolerance.allowed("slope", 1)))


def _derivative(rise: Callable[..., float], subject: Subject, _: str, point: Point) -> Relations:
    """A close contrast may be an integral of the slope, so g itself is differenced too."""
    low, high = point.eta - STEP, point.eta + STEP
    slope, start, end = (
        subject.term(*at, point.sd) for at in (("slope", point.eta), ("g", low), ("g", high))
    )
    for text, difference, doubt in (
        ("a central difference of g", end.value - start.value, start.doubt + end.doubt),
        ("a close contrast over its width", rise(low, high, point.sd), 0),
    ):
        doubt += CURVATURE * abs(difference)
        yield Relation(slope, "=", Operand(text, difference / (high - low), doubt / (high - low)))


def _contrasts(rise: Callable[..., float], subject: Subject, _: str, point: Point) -> Relations:
    """A contrast is a difference of g, keeps its sign, and shrinks."""
    value, distance = rise(point.eta, point.eta2, point.sd), point.eta2 - point.eta
    start, end = subject.term("g", point.eta, point.sd), subject.term("g", point.eta2, point.sd)
    contrast = Operand("contrast(eta, eta2)", value, subject.tolerance.doubt("g", value))
    yield Relation(
        contrast, "=", Operand("g(eta2) - g(eta)", end.value - start.value, start.doubt + end.doubt)
    )
    if abs(distance) > LEAST_DISTANCE:
        ratio = Operand("contrast(eta, eta2) / (eta2 - eta)", value / distance)
        yield Relation(ZERO, "<", ratio)
        if subject.truth.link.attenuates:
            yield Relation(ratio._replace(doubt=subject.tolerance.doubt("slope", 1)), "<=", ONE)


def round_trip(subject: Subject, _: str, point: Point) -> Relations:
    # Where g is flat, many etas round to one g, so it is g that must come back.
    eta = subject.term("inverse", point.eta, point.sd)
    doubt = eta.doubt * subject.answer("slope", eta.value, point.sd)
    yield Relation(
        Operand("eta", point.eta, doubt), "=", subject.term("g", eta.value, point.sd, "inverse(eta)")
    )
