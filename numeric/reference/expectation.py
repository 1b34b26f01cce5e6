"""The means of a user's functions, by the rule on which the named quantities stand."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import mpmath
from flint import arb

from numeric.errors import ConvergenceError, InputError
from numeric.model.laws import Law
from numeric.reference.fast_context import to_arb, to_mpmath
from numeric.reference.precision import Real, log2, mp, real
from numeric.reference.rule import Part, Probe, SinhRule, remembered

PreciseIntegrand = Callable[[Any, Any], Any]

RUNS = 6  # enough for 120 digits of cancellation; a mean that is 0 would take all the runs it is given
_HUGE_BITS = 4096  # exp of a larger argument is taken for 0 or infinity, since it would take hours
_OUTPOSTS = [2**k for k in (*range(13), 16, 20, 24, 32, 48, 64)]  # in sds from the centre
_REMOTE = 2**10  # an integrand that still grows this many sds out is taken to have no mean

_lent = mpmath.MPContext()
_plain_exp = _lent.exp
_lent.exp = lambda x: _plain_exp(_lent.inf * x if _lent.mag(x) > _HUGE_BITS and not _lent.im(x) else x)


def combined(
    formula: Callable[..., Real],
    integrands: Sequence[PreciseIntegrand],
    law: Law,
    variance: Fraction,
    eta: Fraction,
    bits: int,
) -> Real:
    """Return the formula of the means, each of which is right to `bits`, relative to the mean of its size."""
    # The rule's weights add up to 1, so what cancels under a narrow law needs only finer arithmetic.
    extra = 20 + 2 * max(0, log2(eta)) + 2 * max(0, -log2(variance))
    with mp.extraprec(extra), _lent.workprec(mp.prec):
        x = real(eta)
        if not variance:
            means = [_value(h, x) for h in integrands]
        else:
            rule = SinhRule(law, variance, bits, [-x])
            peaks = [b for part, _ in rule.parts for h in integrands for b in _far_peak(h, x, part)]
            rule = SinhRule(law, variance, bits, [-x, *peaks]) if peaks else rule
            rule.refine(probes := [remembered(_on_arb(h), to_arb(x)) for h in integrands])
            means = [rule.mean(probe) for probe in probes]
        try:
            return _real("The formula", formula(_lent, *map(_lent.convert, means)))
        except ZeroDivisionError:  # more bits may show that the divisor is not 0
            return mp.nan


def _real(subject: str, value: Any) -> Real:
    try:
        number = mp.convert(value)
    except (TypeError, ValueError):
        raise InputError(f"{subject} must give one real number, got {value!r:.60}.") from None
    if mp.im(number):
        raise InputError(f"{subject} is not real: it gives {mp.nstr(number, 6)}.")
    return mp.re(number)


def _value(h: PreciseIntegrand, x: Real) -> Real:
    """Return h(x). Where that is not finite, perhaps from cancellation or at a removable gap, try harder."""
    for spare in (0, mp.prec, _HUGE_BITS):
        with _lent.extraprec(spare):
            nudge = _lent.ldexp(1 + abs(x), -mp.prec) if spare else 0
            try:
                found = h(_lent, _lent.convert(x) + nudge if spare else _lent.convert(x))
            except ZeroDivisionError:
                continue
        if isinstance(found, _lent.mpf) and _lent.isfinite(found):
            return mp.convert(found)
        if mp.isfinite(found := _real(f"At x = {mp.nstr(x, 6)}, the function averaged", found)):
            return found
    raise ConvergenceError(f"The function averaged is not finite at x = {mp.nstr(x, 6)}, so it has no mean.")


def _on_arb(h: PreciseIntegrand) -> Probe:
    def probe(x: arb) -> arb:
        return to_arb(_value(h, to_mpmath(x)))

    return probe


def _far_peak(h: PreciseIntegrand, eta: Real, part: Part) -> list[Real]:
    """Return where the integrand peaks beyond the rule's panels, or refuse it if it only grows there."""
    centre, sd, peaks = to_mpmath(part.centre), to_mpmath(part.sd), []
    density = part.law.mp_density(_lent, _lent.convert(sd))
    for side in () if part.bounded else (-1, 1):
        heights: dict[int, Real] = {}
        for z in _OUTPOSTS:
            try:
                size = abs(_value(h, eta + centre + side * z * sd))
            except (ConvergenceError, InputError, OverflowError):  # the rule objects, if it gets this far
                break
            heights[z] = size * z * mp.convert(density(_lent.mpf(side * z)))
        if len(heights) < 2:
            continue
        *_, before, last = heights
        if last >= _REMOTE and heights[last] > heights[before] / 2:
            raise ConvergenceError(
                f"The expectation does not exist: the function outgrows the tail of the {part.law.label} law."
            )
        if (peak := max(heights, key=heights.__getitem__)) ** 2 > part.bits:
            peaks.append(centre + side * peak * sd)
    return peaks
