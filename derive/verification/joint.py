"""Properties that tie several functions together: the slope, the attenuation, contrasts and the inverse."""

from collections.abc import Callable
from functools import partial

from numeric.model.links import LINKS, Link
from numeric.testing.properties import Property, Relations
from numeric.testing.subject import ONE, ZERO, Point, Relation, Subject, Term

# Half the width of a central difference.
STEP = 2.0**-24


def joint_properties(link: Link, contrast: Callable[..., float]) -> dict[str, Property]:
    return {
        "0 < g' < 1, strictly" if link.attenuates else "0 < g', strictly": _strict_bounds,
        "g' = 1 at every v": _no_attenuation,
        "two forms of g' agree": _two_forms,
        "g' is the slope of g": partial(_derivative, contrast),
        "contrasts": partial(_contrasts, contrast),
    }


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


def _derivative(rise: Callable[..., float], subject: Subject, _: str, point: Point) -> Relations:
    low, high = point.eta - STEP, point.eta + STEP
    quotient = rise(low, high, point.sd) / (high - low)
    central = Term("a central difference of g", quotient, 1e-8 * abs(quotient))
    yield Relation(subject.term("slope", point.eta, point.sd), "=", central)


def _contrasts(rise: Callable[..., float], subject: Subject, _: str, point: Point) -> Relations:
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


def round_trip(inverse: Callable[..., float], subject: Subject, _: str, point: Point) -> Relations:
    g = subject.term("g", point.eta, point.sd)
    eta = inverse(g.value, point.sd)
    # Where g is flat, many etas round to one g, so it is g that must come back.
    doubt = subject.tolerance.doubt("g", eta) * subject.answer("slope", eta, point.sd)
    yield Relation(g._replace(doubt=g.doubt + doubt), "=", subject.term("g", eta, point.sd, "inverse(g)"))
