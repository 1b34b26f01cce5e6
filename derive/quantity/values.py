"""The value of any quantity at one point, to any number of digits."""

import math
from fractions import Fraction
from typing import Any

import mpmath
from flint import arb

from derive.algebra.balls import Balls, ball, exactly
from derive.algebra.terms import Term, Unsupported, call, nodes, rewritten
from derive.algebra.variables import ETA, SIGMA, B
from derive.model import Model
from derive.quantity.definition import Quantity, resolve_quantity
from derive.quantity.existence import require_expectations
from derive.quantity.integrands import without_cancellation
from derive.quantity.names import NAMED, written_out
from numeric import reference
from numeric.arguments import whole_number
from numeric.balls import precision
from numeric.errors import ConvergenceError, InputError
from numeric.exact import exact
from numeric.model import Model as NumericModel

MAX_DIGITS, MAX_FORMULA_DIGITS = 1000, 900
# The size and the rounding of an integrand are judged at these multiples of sigma.
SAMPLES = (-1.1, 0.3, 0.9)
_SPARE_DIGITS = (4, 10, 30, 100, 200, 400, 800)
# A value is 0 once this many digits have cancelled, beyond those that small inputs and far tails explain.
_DIGITS_OF_ZERO = 100
# Added to a mean, in units of its integrand, so that the quadrature can confirm a mean of 0.
_OFFSET = 0.6180339887


def evaluate(
    quantity: Any,
    eta: Any,
    *,
    sd: Any = None,
    var: Any = None,
    digits: int = 30,
    link: Any = "logit",
    law: Any = "normal",
    where: Any = None,
) -> mpmath.mpf:
    """Return a named quantity, or a formula in expectations, as an mpmath number with `digits` right digits.

    >>> print(evaluate("E[exp(c b)]", 0, var=2, where={"c": 1}))
    2.71828182845905
    """
    found, model = resolve_quantity(quantity, where, parameters=False), Model(link, law)
    variance = NumericModel(model.values, model.given).exact_variance(sd, var)
    as_given = model.given.own_sd is not None
    return precise_value(found, model, exact("eta", eta), variance, digits, as_given=as_given)


def precise_value(
    quantity: Quantity,
    model: Model,
    eta: Fraction,
    variance: Fraction,
    digits: int,
    *,
    as_given: bool = False,
    atol: float = 0,
) -> mpmath.mpf:
    """Raise the precision until two runs agree. The law is centred and scaled, unless `as_given`."""
    digits = whole_number("digits", digits, 1, MAX_DIGITS if quantity.name else MAX_FORMULA_DIGITS)
    spread = {"law": model.given} if as_given else {"law": model.law, "var": variance}
    if quantity.name:
        return reference.value(quantity.name, eta, link=model.values, digits=digits, **spread)
    if not as_given:
        require_expectations(quantity, model, float(eta), math.sqrt(variance))
    term, last = computable_term(quantity, model), arb.nan()
    zero_after = _DIGITS_OF_ZERO + _explained_digits(term, model, eta, variance)
    for spare in _SPARE_DIGITS:
        working = min(digits + spare, MAX_DIGITS)
        with precision(_bits(digits + spare)):
            try:
                value = _Means(model, eta, variance, spread, working)(term)
            except Unsupported as part:
                raise InputError(f"{quantity.label:.80} cannot be evaluated: it holds {part}.") from None
            error = value.rad() + abs(value.mid() - last.mid())
            if value.is_finite() and (error <= abs(value.mid()) / arb(10) ** (digits + 1) or error < atol):
                return mpmath.mp.make_mpf(mpmath.libmp.from_man_exp(*map(int, value.mid().man_exp())))
            if working - digits >= zero_after and value.is_finite() and value.contains(0):
                return mpmath.mpf(0)
            if spare >= zero_after and not value.is_finite():
                raise InputError(f"{quantity.label:.80} is not a finite real number at this eta and spread.")
        last = value
    raise ConvergenceError(f"Could not confirm {digits} digits of {quantity.label:.80}: too many cancel.")


def computable_term(quantity: Quantity, model: Model) -> Term:
    """Return the term without abbreviations, f or link. Names stay, because `numeric` computes them best."""
    if quantity.parameters:
        raise InputError(f"Give a value, with where, to {', '.join(quantity.parameters)}.")
    names = {written_out(call(name, ETA)): call(name, ETA) for name in NAMED}

    def named(node: Term) -> Term:
        return names.get(written_out(node), node) if node.head in ("E", "Var") else node

    try:
        term = model.concrete(written_out(rewritten(quantity.term, named), keep_names=True))
    except Unsupported as error:
        raise InputError(f"A formula cannot be evaluated under a link that holds {error}.") from None
    return without_cancellation(term)


def _bits(digits: int) -> int:
    return math.ceil(digits * math.log2(10)) + 32


def _explained_digits(term: Term, model: Model, eta: Fraction, variance: Fraction) -> float:
    """Return about how many digits a formula can lose to the small and large numbers in it."""
    numbers = [abs(x) for x in (eta, variance, *(node.rational for node in nodes(term))) if x]
    reach = min(float(abs(eta)), MAX_DIGITS)
    tail = {"probit": reach**2 / 2, "cloglog": max(reach, math.exp(min(float(eta), 10)))}.get(
        model.link.name, reach
    )
    return 2 * tail + 2 * max((len(str(x.denominator)) for x in numbers), default=0)


class _Means(Balls):
    """Balls whose means come from quadrature, so their radii are estimates."""

    def __init__(self, model: Model, eta: Fraction, variance: Fraction, spread: dict, digits: int) -> None:
        super().__init__({ETA: ball(eta), SIGMA: ball(variance).sqrt()})
        self._link, self._eta = model.values, eta
        self._options: dict[str, Any] = spread | {"digits": digits}
        self._error = arb(0, arb(10) ** -digits)

    def node(self, term: Term) -> arb:
        if term.head == "E":
            return self._mean(term.args[0]) if term.args[0].is_random else self(term.args[0])
        if term.head not in NAMED:
            return super().node(term)
        if not (x := self(term.args[0])).is_finite():
            return x
        point = self._eta if term.args[0] is ETA else exactly(x.mid())
        return arb(reference.value(term.head, point, link=self._link, **self._options)) * (1 + self._error)

    def _mean(self, integrand: Term) -> arb:
        parts = {x for node in nodes(integrand) if node.is_random for x in node.args if not x.is_random}
        fixed = {x: self(x) for x in parts if x.head != "number"}
        samples = [Balls(fixed | {B: self(SIGMA) * z})(integrand) for z in SAMPLES]
        if not all(x.is_finite() for x in fixed.values()):
            return arb.nan()
        samples = [x for x in samples if x.is_finite()]
        offset = (sum((x.abs_upper() for x in samples), arb()) or arb(1)).mid() * _OFFSET
        middles = {x: value.mid() for x, value in fixed.items()}

        def function(mp: Any, x: Any) -> Any:
            for bits in (mp.prec + 16, 2 * mp.prec, 8 * mp.prec):
                with precision(bits):
                    eta = ball(self._eta)
                    value = Balls(middles | {ETA: eta, B: arb(x) - eta})(integrand)
                if value.rel_accuracy_bits() >= mp.prec - 8:
                    break
            return _in_context(mp, value)

        def raised(mp: Any, mean: Any) -> Any:
            return mean + _in_context(mp, offset)

        total = arb(reference.combine(raised, [function], self._eta, **self._options))
        return total * (1 + self._error) - offset.mid() + arb(0, sum((x.rad() for x in samples), arb()))


def _in_context(mp: Any, value: arb) -> Any:
    return mp.mpf(tuple(map(int, value.mid().man_exp()))) if value.is_finite() else mp.nan
