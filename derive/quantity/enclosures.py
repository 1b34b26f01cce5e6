"""Named quantities and formulas, as the terms that the bounds take."""

from decimal import Decimal
from fractions import Fraction
from typing import Any

import mpmath
from flint import arb

from derive.algebra.terms import (
    ZERO,
    Term,
    Unsupported,
    call,
    negated,
    number,
    plus,
    replaced,
    rewritten,
    times,
)
from derive.algebra.variables import ETA, SIGMA, B
from derive.bounds.measure import measure_of
from derive.bounds.points import enclosure
from derive.model import Model
from derive.quantity.definition import resolve_quantity
from derive.quantity.names import AT_THE_CENTRE, written_out
from numeric.arguments import whole_number
from numeric.balls import precision
from numeric.errors import ConvergenceError, InputError
from numeric.exact import exact
from numeric.reference.functions import MAX_DIGITS, MAX_ETA, MAX_SD

_PLAIN_POWERS = 6
_BITS_PER_DIGIT = 3.3220
# The uniform law's closed forms cancel at small sigma and in the upper tail. The logistic law's has a value
# at some spreads where the mean is infinite.
_BETTER_INTEGRATED = ("uniform", "logistic")


def _slope(link: str, x: Term) -> Term | None:
    """Return the slope with f'(g) written in m, which spares a function and its inverse."""
    mean = call("m", x)
    if link == "logit":
        return 1 - call("icc", x)
    if link == "cloglog":
        return call("E", call("f", x + B, 1)) / (mean - 1) / call("log1p", -mean)
    return plus(1, times(0, mean)) if link == "log" else None


def bounded_form(term: Term, model: Model, closed: bool = True) -> Term:
    """Write a term that may hold names, f and link in ordinary functions, means and `solve`."""

    def by_link(node: Term) -> Term:
        if node.head not in ("slope", "attenuation") or model.law.name == "bridge":
            return node
        if (slope := _slope(model.link.name, node.args[0])) is None:
            return node
        return slope if node.head == "slope" else plus(1, negated(slope))

    def on_the_link_scale(node: Term) -> Term:
        if node.head == "solve" and node.args[1].head == "f" and model.link.undone(ZERO):
            return call("solve", call("link", node.args[0]), node.args[1].args[0])
        return node

    term = written_out(rewritten(term, by_link))
    if closed and model.law.name not in _BETTER_INTEGRATED:
        term = model.closed(term)
    return model.concrete(rewritten(term, on_the_link_scale))


def enclose(
    quantity: Any,
    eta: Any,
    *,
    sd: Any = None,
    var: Any = None,
    digits: int = 30,
    link: Any = "logit",
    law: Any = "normal",
    where: Any = None,
) -> tuple[mpmath.mpf, mpmath.mpf]:
    """Return mpmath numbers (low, high) that are proved to hold a quantity, and agree to `digits` digits.

    A value that cannot be told from 0 is enclosed in a tiny interval about 0.

    >>> low, high = enclose("g", -3, sd=2)
    >>> print(mpmath.nstr(low, 12), high - low < 1e-30)
    -1.90455150157 True
    """
    found, model = resolve_quantity(quantity, where, parameters=False), Model(link, law)
    digits, x = whole_number("digits", digits, 1, MAX_DIGITS), exact("eta", eta)
    variance = model.exact_variance(sd, var)
    require_within_reach(x, variance)
    bits = int(digits * _BITS_PER_DIGIT) + 6
    try:
        value = enclosed(found.term, model, x, variance, bits, model.is_as_given)
    except Unsupported as error:
        raise InputError(f"{found.label:.80} cannot be certified here: it needs {error}.") from None
    if not value.is_finite():
        raise InputError(f"{found.label:.80} cannot be certified here: it may be undefined or infinite.")
    if value.rel_accuracy_bits() < bits and not (value.contains(0) and value.rad() < arb(2) ** -bits):
        raise ConvergenceError(f"Could not certify {digits} digits of {found.label:.80}: too many cancel.")
    with precision(bits + 16):
        return as_mpf(value.lower()), as_mpf(value.upper())


def require_within_reach(eta: Fraction, variance: Fraction) -> None:
    if abs(eta) > MAX_ETA or variance > MAX_SD**2:
        raise InputError(f"Values need |eta| up to {MAX_ETA:.0e} and sd up to {MAX_SD:.0e}.")


def enclosed(
    term: Term, model: Model, eta: Fraction, variance: Fraction, bits: int, as_given: bool, **effort: Any
) -> arb:
    """Enclose a term that may hold names. The law is centred and scaled, unless `as_given`."""
    measure = measure_of(model.given if as_given else model.law)
    if eta == 0 and model.is_symmetric and (model.given.symmetric or not as_given):
        term = replaced(term, AT_THE_CENTRE)
    term = bounded_form(term, model, closed=bool(variance) and not as_given)
    return enclosure(term, {ETA: eta, SIGMA: _square_root(variance)}, bits, measure, **effort)


def _square_root(variance: Fraction) -> Term:
    return call("sqrt", number(variance)) if variance else ZERO


def as_mpf(point: arb) -> mpmath.mpf:
    return mpmath.mp.make_mpf(mpmath.libmp.from_man_exp(*map(int, point.man_exp())))


def printed(low: mpmath.mpf, high: mpmath.mpf, digits: int) -> tuple[str, str]:
    """Return the ends of an enclosure in decimals, rounded outward, with two digits to spare.

    >>> printed(mpmath.mpf(-1) / 3, mpmath.mpf(1) / 3, 2)
    ('-0.3334', '0.3334')
    """
    return _decimal(low, digits + 2, up=False), _decimal(high, digits + 2, up=True)


def _decimal(end: mpmath.mpf, digits: int, up: bool) -> str:
    """An exponent may be far too large for Python's decimals, so Arb scales the number."""
    if not end:
        return "0"
    with precision(4 * digits + 256):
        value = arb(end)
        power = int((abs(value).log() / arb.const_log10()).mid().floor().fmpz())
        scaled = (
            value * arb(10) ** (digits - 1 - power)
            if power < digits
            else value / arb(10) ** (power + 1 - digits)
        )
        whole = int((scaled.upper().ceil() if up else scaled.lower().floor()).fmpz())
    sign, figures = int(whole < 0), tuple(map(int, str(abs(whole))))
    if abs(power) < _PLAIN_POWERS:
        return f"{Decimal((sign, figures, power + 1 - digits)):f}"
    return f"{Decimal((sign, figures, 1 - digits)):f}e{power:+d}"
