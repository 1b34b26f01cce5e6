"""The value of any quantity at one point, to any number of digits."""

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache
from typing import Any

import mpmath
from flint import arb

from derive.algebra.balls import Balls, ball, exactly
from derive.algebra.cancellation import without_cancellation
from derive.algebra.functions import domain_parts
from derive.algebra.terms import Term, Unsupported, nodes, rewritten, uses
from derive.algebra.variables import ETA, SIGMA, B
from derive.model import Model
from derive.quantity.definition import Quantity, resolve_quantity
from derive.quantity.enclosures import as_mpf, enclosed, require_within_reach
from derive.quantity.exact import is_zero_at
from derive.quantity.existence import require_expectations
from derive.quantity.names import NAMED, by_name, written_out
from numeric import reference
from numeric.arguments import whole_number
from numeric.balls import precision
from numeric.errors import ConvergenceError, InputError
from numeric.exact import exact
from numeric.quantities import TABLE

MAX_DIGITS, MAX_FORMULA_DIGITS = 1000, 900
# The size and the rounding of an integrand are judged at these multiples of sigma.
SAMPLES = (-1.1, 0.3, 0.9)
# Quadrature's time grows too fast for it to go past the first four.
_SPARE_DIGITS, _RUNGS_OF_QUADRATURE = (4, 10, 30, 100, 200, 400, 800), 4
# Where more bits than this cancel, the value is first suspected of being 0.
_ORDINARY_CANCELLATION = 100
_ORDINARY_WORK, _MOST_WORK = 3e5, 5e6
_GUARD_DIGITS = 9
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
    variance = model.exact_variance(sd, var)
    return precise_value(found, model, exact("eta", eta), variance, digits, as_given=model.is_as_given)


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
    """Return the value, which is 0 only if that is proved, or if it is within `atol` of 0.

    The law is centred and scaled, unless `as_given`.
    """
    digits = whole_number("digits", digits, 1, MAX_DIGITS if quantity.name else MAX_FORMULA_DIGITS)
    spread = {"law": model.given} if as_given else {"law": model.law, "var": variance}
    if quantity.name:
        return reference.value(quantity.name, eta, link=model.values, digits=digits, **spread)
    require_within_reach(eta, variance)
    term = computable_term(quantity, model)
    centred = in_centred_effect(quantity, model.given.centring()[1] * as_given)
    require_expectations(centred, model, float(eta), math.sqrt(variance))
    is_zero = cache(lambda: is_zero_at(model, centred.term, eta, variance))

    def certified(**effort: float) -> arb:
        with suppress(Unsupported):
            return enclosed(quantity.term, model, eta, variance, _bits(digits), as_given, **effort)
        return arb.nan()

    def attempts() -> Iterator[arb]:
        """Yield ever narrower balls: certified ones if there are any, or else ones that two runs agree on."""
        if (first := certified(cancelled=_ORDINARY_CANCELLATION, work=_ORDINARY_WORK)).is_finite():
            yield first
            yield certified(work=_MOST_WORK)
            return
        last = arb.nan()
        for spare in _SPARE_DIGITS[: _RUNGS_OF_QUADRATURE if uses(term, ["E"]) else None]:
            with precision(_bits(digits + spare + _GUARD_DIGITS)):
                means = _Means(model, eta, variance, spread, min(digits + spare, MAX_DIGITS))
                if not (value := means(term)).is_finite() and any(means(x) < 0 for x in signed_parts(term)):
                    cause = "it takes the logarithm or a root of a negative number"
                    raise InputError(f"{quantity.label:.80} is not real at this eta and spread: {cause}.")
                agreed, last = value + arb(0, abs(value.mid() - last.mid())), value
            yield agreed

    best = arb.nan()
    try:
        for value in filter(arb.is_finite, attempts()):
            if value.rel_accuracy_bits() >= _bits(digits) or value.rad() < atol:
                return as_mpf(value.mid())
            if (best := value).contains(0) and is_zero():
                return mpmath.mpf(0)
    except Unsupported as part:
        raise InputError(f"{quantity.label:.80} cannot be evaluated: it holds {part}.") from None
    if not best.is_finite():
        raise InputError(
            f"{quantity.label:.80} is not a finite real number at this eta and spread, "
            "or it hinges on a part that cannot be told from 0."
        )
    size = f": it is 0 or smaller than {mpmath.nstr(as_mpf(2 * best.abs_upper()), 1)}" * best.contains(0)
    raise ConvergenceError(
        f"Could not confirm {digits} digits of {quantity.label:.80}{size}. Too many cancel."
    )


def in_centred_effect(quantity: Quantity, mean: Fraction) -> Quantity:
    """Return the same quantity in b less its mean."""

    def rule(node: Term) -> Term:
        if node.head in NAMED:
            return node - mean if TABLE[node.head].inverted else node.with_args([node.args[0] + mean])
        return B + mean if node is B else node

    term = rewritten(written_out(quantity.term, keep_names=True), rule)
    return Quantity(quantity.label, term) if mean else quantity


def computable_term(quantity: Quantity, model: Model) -> Term:
    """Return the term without abbreviations, f or link. Names stay, because `numeric` computes them best."""
    if quantity.parameters:
        raise InputError(f"Give a value, with where, to {', '.join(quantity.parameters)}.")

    def named(node: Term) -> Term:
        return (by_name(node) or node) if node.head in ("E", "Var") else node

    try:
        term = model.concrete(written_out(rewritten(quantity.term, named), keep_names=True))
    except Unsupported as error:
        raise InputError(f"A formula cannot be evaluated under a link that holds {error}.") from None
    return without_cancellation(term)


def signed_parts(term: Term) -> list[Term]:
    """Return the parts that are not random and must not be negative."""
    return [x for x, needs_sign in domain_parts(term) if needs_sign and x.free <= {ETA, SIGMA}]


def _bits(digits: int) -> int:
    return math.ceil((digits + 1) * math.log2(10))


class _Means(Balls):
    """Balls whose means come from quadrature, so their radii are estimates."""

    def __init__(self, model: Model, eta: Fraction, variance: Fraction, spread: dict, digits: int) -> None:
        super().__init__({ETA: ball(eta), SIGMA: ball(variance).sqrt()})
        self._link, self._eta = model.values, eta
        self._centre = ball(spread["law"].centring()[1])
        self._options: dict[str, Any] = spread | {"digits": digits}
        self._error = arb(0, arb(10) ** -digits)

    def node(self, term: Term) -> arb:
        if term.head == "E":
            is_spread = term.args[0].is_random and not self(SIGMA).is_zero()
            return self._mean(term.args[0]) if is_spread else self.at({B: self._centre})(term.args[0])
        if term.head not in NAMED:
            return super().node(term)
        if not (x := self(term.args[0])).is_finite():
            return x
        point = self._eta if term.args[0] is ETA else exactly(x.mid())
        value = arb(reference.value(term.head, point, link=self._link, **self._options))
        # What vanishes with its argument, as g does, is no better known than that.
        return value * (1 + self._error) + arb(0, x.rad() * (1 if x.contains(0) else abs(value)))

    def _mean(self, integrand: Term) -> arb:
        parts = {x for node in nodes(integrand) if node.is_random for x in node.args if not x.is_random}
        fixed = {x: self(x) for x in parts if x.head != "number"}
        samples = [Balls(fixed | {B: self._centre + self(SIGMA) * z})(integrand) for z in SAMPLES]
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
