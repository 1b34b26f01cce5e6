"""The laws that m, g, the slope and the attenuation obey, each written once.

A property yields the relations that should hold at a point. It yields none for a quantity, a link or a
law that it says nothing about, so that is also the record of where each one holds.
"""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from numeric.model.links import LINKS
from numeric.testing.subject import ONE, RTOL, ZERO, Point, Relation, Subject, Term, scale
from numeric.testing.truth import Uncovered

Relations = Iterator[Relation]
Property = Callable[[Subject, str, Point], Relations]

# An error this small could be the float64 functions' own, so the reference decides.
CLOSE_CALL = 1e-9


def finite(subject: Subject, quantity: str, point: Point) -> Relations:
    answer = subject.term(quantity, point.eta, point.sd)
    true = subject.truth.fast(quantity, point.eta, point.sd)
    yield Relation(answer, "=", answer if math.isfinite(answer.value) else Term("the true value", true))


def in_range(subject: Subject, quantity: str, point: Point) -> Relations:
    if quantity != "m":
        return
    # However rough an approximation is allowed to be, a probability above 1 is a fault.
    strict = replace(subject.tolerance, rtol=min(subject.tolerance.rtol, RTOL), atol=0)
    m = replace(subject, tolerance=strict).term("m", point.eta, point.sd)
    low, high = subject.truth.link.bounds
    if math.isfinite(low):
        # 1 - x leaves a negative rounding error where m is tiny.
        yield Relation(Term("the least mean", low, min(subject.tolerance.atol, RTOL)), "<=", m)
    if math.isfinite(high):
        yield Relation(m, "<=", Term("the greatest mean", high))


def zero_spread(subject: Subject, quantity: str, point: Point) -> Relations:
    if point.sd == 0:
        mean = Term("f(eta)", float(subject.truth.link.inverse(np.float64(point.eta))))
        limit = {"m": mean, "g": Term("eta", point.eta), "slope": ONE, "attenuation": ZERO}[quantity]
        yield Relation(subject.term(quantity, point.eta, 0.0), "=", limit)


def monotonic(subject: Subject, quantity: str, point: Point) -> Relations:
    if quantity in ("m", "g"):
        lower, upper = _ordered(subject, quantity, point)
        yield Relation(lower, "<=", upper)


def sign_preserved(subject: Subject, quantity: str, point: Point) -> Relations:
    if quantity == "slope":
        yield Relation(ZERO, "<=", subject.term(quantity, point.eta, point.sd))
    elif quantity == "attenuation":
        yield Relation(subject.term(quantity, point.eta, point.sd), "<=", ONE)
    elif _is_symmetric(subject):
        answer, centre = subject.term(quantity, point.eta, point.sd), _centre(subject, quantity)
        yield Relation(centre, "<=", answer) if point.eta > 0 else Relation(answer, "<=", centre)


def attenuated(subject: Subject, quantity: str, point: Point) -> Relations:
    link = subject.truth.link
    if not link.attenuates:
        return
    distance = abs(point.eta2 - point.eta)
    if quantity == "slope":
        yield Relation(subject.term(quantity, point.eta, point.sd), "<=", ONE)
    elif quantity == "attenuation":
        yield Relation(ZERO, "<=", subject.term(quantity, point.eta, point.sd))
    elif quantity == "g":
        lower, upper = _ordered(subject, "g", point)
        rise = Term(f"{upper.text} - {lower.text}", upper.value - lower.value, lower.doubt + upper.doubt)
        yield Relation(rise, "<=", Term("|eta2 - eta|", distance, _rounding(distance)))
    else:
        lower, upper = _ordered(subject, "m", point)
        if link.bounds[0] <= lower.value and lower.value + lower.doubt < link.bounds[1]:
            reach = float(link.inverse(link.forward(np.float64(lower.value + lower.doubt)) + distance))
            yield Relation(upper, "<=", Term(f"f(f^-1({lower.text}) + |eta2 - eta|)", reach, upper.doubt))


def symmetric(subject: Subject, quantity: str, point: Point) -> Relations:
    if not _is_symmetric(subject):
        return
    mirror = subject.term(quantity, -point.eta, point.sd, "-eta")
    if quantity in ("m", "g"):
        total = 2 * _centre(subject, quantity).value
        text = f"{total:g} - {mirror.text}" if total else f"-{mirror.text}"
        mirror = Term(text, total - mirror.value, mirror.doubt + _rounding(total))
    yield Relation(subject.term(quantity, point.eta, point.sd), "=", mirror)


def shift_recurrence(subject: Subject, quantity: str, point: Point) -> Relations:
    """m(eta) = exp(eta + v/2) (1 - m(eta + v)) under the logit link and a normal law. For g, its log."""
    truth, v = subject.truth, point.sd**2
    exponent = point.eta + v / 2
    if quantity not in ("m", "g") or truth.link is not LINKS["logit"] or truth.law.name != "normal":
        return
    here = subject.term(quantity, point.eta, point.sd)
    there = subject.term(quantity, point.eta + v, point.sd, "eta + v")
    rounding = _rounding(1 + abs(point.eta) + v)
    if quantity == "g":
        left = -float(np.logaddexp(0, -here.value))
        right = exponent - float(np.logaddexp(0, there.value))
        yield Relation(
            Term("log expit(g(eta))", left, here.doubt),
            "=",
            Term("eta + v/2 + log expit(-g(eta + v))", right, there.doubt + rounding),
        )
    elif exponent < 30:  # Beyond, 1 - m has no digits left.
        factor = math.exp(exponent)
        doubt = factor * (there.doubt + rounding)
        yield Relation(here, "=", Term("exp(eta + v/2) (1 - m(eta + v))", factor * (1 - there.value), doubt))


def true_value(subject: Subject, quantity: str, point: Point) -> Relations:
    answer = subject.answer(quantity, point.eta, point.sd)
    true = subject.truth.fast(quantity, point.eta, point.sd)
    allowed = subject.tolerance.allowed(quantity, true)
    if allowed < abs(answer - true) < allowed + CLOSE_CALL * scale(quantity, true):
        with suppress(Uncovered):
            true = subject.truth.precise(quantity, point.eta, point.sd)
    yield Relation(Term(f"{quantity}(eta)", answer), "=", Term("the true value", true, allowed))


PROPERTIES: dict[str, Property] = {
    "finite result": finite,
    "range": in_range,
    "sd = 0 limit": zero_spread,
    "monotonicity": monotonic,
    "sign preservation": sign_preserved,
    "attenuation": attenuated,
    "symmetry": symmetric,
    "shift recurrence": shift_recurrence,
    "true value": true_value,
}
# These pin the values down as the true ones do, so no approximation can be asked to obey them.
IDENTITIES = ("sd = 0 limit", "shift recurrence")


def relations(claim: Property, subject: Subject, quantity: str, point: Point) -> list[Relation]:
    """Return what a property claims at a point: nothing, if that takes a value that is not covered."""
    try:
        with np.errstate(all="ignore"):
            return list(claim(subject, quantity, point))
    except Uncovered:
        return []


def _ordered(subject: Subject, quantity: str, point: Point) -> tuple[Term, Term]:
    first = subject.term(quantity, point.eta, point.sd)
    second = subject.term(quantity, point.eta2, point.sd, "eta2")
    return (first, second) if point.eta <= point.eta2 else (second, first)


def _is_symmetric(subject: Subject) -> bool:
    return subject.truth.link.symmetric and subject.truth.law.symmetric


def _centre(subject: Subject, quantity: str) -> Term:
    return Term("f(0)", float(subject.truth.link.inverse(np.float64(0)))) if quantity == "m" else ZERO


def _rounding(size: float) -> float:
    return 4 * sys.float_info.epsilon * size
