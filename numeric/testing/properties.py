"""The laws that the named quantities obey, each written once, in terms of the traits in their table.

A property yields the relations that should hold at a point. It yields none for a quantity, a link or a
law that it says nothing about, so that is also the record of where each one holds.
"""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np

from numeric.model.laws import LAWS
from numeric.model.links import LOGIT, Link
from numeric.quantities import TABLE, Expectations
from numeric.testing.subject import RTOL, Operand, Point, Relation, Subject, is_predictor, scale
from numeric.testing.truth import Uncovered

Relations = Iterator[Relation]
Property = Callable[[Subject, str, Point], Relations]

# An error this small could be the float64 functions' own, so the reference decides.
CLOSE_CALL = 1e-9
LOGIT_NORMAL = LOGIT, LAWS["normal"]
# Beyond exp of this, the shift recurrence magnifies the rounding of 1 - m until no digit is left.
LARGEST_EXPONENT = 30


def finite(subject: Subject, quantity: str, point: Point) -> Relations:
    answer = subject.term(quantity, point.eta, point.sd)
    true = subject.truth.fast(quantity, point.eta, point.sd)
    yield Relation(answer, "=", answer if math.isfinite(answer.value) else Operand("the true value", true))


def in_range(subject: Subject, quantity: str, point: Point) -> Relations:
    if _is_rate(quantity):
        return
    # 1 - x leaves a negative rounding error where the value is tiny.
    slack = min(subject.tolerance.atol, RTOL)
    bounds = TABLE[quantity].bounds(subject.truth.link)
    # However rough an approximation is allowed to be, a probability above 1 is a fault.
    yield from _between(subject.strict, quantity, point, bounds, slack)


def zero_spread(subject: Subject, quantity: str, point: Point) -> Relations:
    if point.sd == 0:
        mean = float(subject.truth.link.inverse(np.float64(point.eta)))
        fixed = Expectations(mean, 1 - mean, point.eta, steepness=1.0, gap=0.0, unit=0.0, scatter=0.0)
        doubt = _rounding(1) * ("shortfall" in TABLE[quantity].needs)
        limit = Operand("its value with no random effect", TABLE[quantity].of(fixed), doubt)
        yield Relation(subject.term(quantity, point.eta, 0.0), "=", limit)


def monotonic(subject: Subject, quantity: str, point: Point) -> Relations:
    if TABLE[quantity].trend:
        lower, upper = _ordered(subject, quantity, point)
        yield Relation(lower, "<=", upper)


def sign_preserved(subject: Subject, quantity: str, point: Point) -> Relations:
    if _is_rate(quantity):
        yield from _between(subject, quantity, point, TABLE[quantity].bounds(_any_link(subject.truth.link)))
    elif (trend := TABLE[quantity].trend) and subject.truth.model.odd:
        answer, centre = subject.term(quantity, point.eta, point.sd), _centre(subject, quantity)
        yield Relation(centre, "<=", answer) if trend * point.eta > 0 else Relation(answer, "<=", centre)


def attenuated(subject: Subject, quantity: str, point: Point) -> Relations:
    link, entry = subject.truth.link, TABLE[quantity]
    if not link.attenuates:
        return
    distance = abs(point.eta2 - point.eta)
    if _is_rate(quantity):
        (low, high), always = entry.bounds(link), entry.bounds(_any_link(link))
        tighter = low if low > always[0] else -math.inf, high if high < always[1] else math.inf
        yield from _between(subject, quantity, point, tighter)
    elif is_predictor(quantity):
        lower, upper = _ordered(subject, quantity, point)
        rise = Operand(f"{upper.text} - {lower.text}", upper.value - lower.value, lower.doubt + upper.doubt)
        run = Operand("|eta2 - eta|", distance, _rounding(distance))
        yield Relation(run, "<=", rise) if entry.inverted else Relation(rise, "<=", run)
    elif entry.trend:
        lower, upper = _ordered(subject, quantity, point)
        if entry.trend < 0:
            lower, upper = (
                Operand(f"1 - {t.text}", 1 - t.value, t.doubt + _rounding(1)) for t in (upper, lower)
            )
        if link.bounds[0] <= lower.value and lower.value + lower.doubt < link.bounds[1]:
            reach = float(link.inverse(link.forward(np.float64(lower.value + lower.doubt)) + distance))
            yield Relation(upper, "<=", Operand(f"f(f^-1({lower.text}) + |eta2 - eta|)", reach, upper.doubt))


def symmetric(subject: Subject, quantity: str, point: Point) -> Relations:
    if not subject.truth.model.odd:
        return
    mirror = subject.term(quantity, -point.eta, point.sd, "-eta")
    if TABLE[quantity].parity < 0:
        total = 2 * _centre(subject, quantity).value
        text = f"{total:g} - {mirror.text}" if total else f"-{mirror.text}"
        mirror = Operand(text, total - mirror.value, mirror.doubt + _rounding(total))
    yield Relation(subject.term(quantity, point.eta, point.sd), "=", mirror)


def shift_recurrence(subject: Subject, quantity: str, point: Point) -> Relations:
    """m(eta) = exp(eta + v/2) (1 - m(eta + v)) under the logit link and a normal law. For g, its log."""
    v = point.sd**2
    exponent = point.eta + v / 2
    if quantity not in ("m", "g") or subject.truth.model.pair != LOGIT_NORMAL:
        return
    here = subject.term(quantity, point.eta, point.sd)
    there = subject.term(quantity, point.eta + v, point.sd, "eta + v")
    rounding = _rounding(1 + abs(point.eta) + v)
    if quantity == "g":
        left = -float(np.logaddexp(0, -here.value))
        right = exponent - float(np.logaddexp(0, there.value))
        yield Relation(
            Operand("log expit(g(eta))", left, here.doubt),
            "=",
            Operand("eta + v/2 + log expit(-g(eta + v))", right, there.doubt + rounding),
        )
    elif exponent < LARGEST_EXPONENT:
        factor = math.exp(exponent)
        doubt = factor * (there.doubt + rounding)
        yield Relation(
            here, "=", Operand("exp(eta + v/2) (1 - m(eta + v))", factor * (1 - there.value), doubt)
        )


def true_value(subject: Subject, quantity: str, point: Point) -> Relations:
    answer = subject.answer(quantity, point.eta, point.sd)
    true = subject.truth.fast(quantity, point.eta, point.sd)
    allowed = subject.tolerance.allowed(quantity, true)
    if allowed < abs(answer - true) < allowed + CLOSE_CALL * scale(quantity, true):
        with suppress(Uncovered):
            true = subject.truth.precise(quantity, point.eta, point.sd)
    yield Relation(Operand(f"{quantity}(eta)", answer), "=", Operand("the true value", true, allowed))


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


def _ordered(subject: Subject, quantity: str, point: Point) -> tuple[Operand, Operand]:
    """Return the answers at the two predictors, with the one that should be smaller first."""
    first = subject.term(quantity, point.eta, point.sd)
    second = subject.term(quantity, point.eta2, point.sd, "eta2")
    return (first, second) if TABLE[quantity].trend * (point.eta2 - point.eta) >= 0 else (second, first)


def _between(
    subject: Subject, quantity: str, point: Point, bounds: tuple[float, float], slack: float = 0
) -> Relations:
    low, high = bounds
    if math.isfinite(low):
        yield Relation(_constant(low, slack), "<=", subject.term(quantity, point.eta, point.sd))
    if math.isfinite(high):
        yield Relation(subject.term(quantity, point.eta, point.sd), "<=", _constant(high))


@lru_cache(maxsize=64)
def _constant(value: float, doubt: float = 0) -> Operand:
    return Operand(f"{value:g}", float(value), doubt)


@cache
def _is_rate(quantity: str) -> bool:
    """The bounds of g' and of 1 - g' are laws with names of their own."""
    return not TABLE[quantity].needs.isdisjoint({"steepness", "gap"})


@lru_cache(maxsize=16)
def _any_link(link: Link) -> Link:
    return replace(link, attenuates=False)


def _centre(subject: Subject, quantity: str) -> Operand:
    return _constant(subject.truth.fast(quantity, 0.0, 0.0))


def _rounding(size: float) -> float:
    return 4 * sys.float_info.epsilon * size
