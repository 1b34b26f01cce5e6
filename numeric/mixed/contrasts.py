"""Comparing two means, each measure on a scale where its interval cannot leave its range."""

import numpy as np

from numeric.inference import IDENTITY, LOG, Linearised, Scale
from numeric.mixed.rows import Rows
from numeric.mixed.tails import Tails
from numeric.mixed.uncertainty import Parameters
from numeric.model.links import LOGIT, Link

_FISHER = Scale(np.tanh, lambda z: np.cosh(z) ** -2.0)
# Rounding leaves z′Ωz near 1e-32 where a singular Ω makes it 0.
_LEAST_VARIANCE = 1e-24


def scales(tails: Tails) -> dict[str, Scale]:
    """Return the scale of each measure, in the order of `measures`."""
    return {
        "odds ratio": LOG,
        "risk ratio": LOG,
        "difference": _FISHER if tails.probability else IDENTITY,
        "link-scale contrast": IDENTITY,
    }


def measures(tails: Tails, g0: Linearised, g1: Linearised) -> list[Linearised]:
    """Return log odds ratio, log risk ratio, difference (of probabilities: its artanh) and g₁ - g₀."""
    mean0, mean1, rest0, rest1 = (tail.of(g) for tail in (tails.lower, tails.upper) for g in (g0, g1))
    log_ratio = mean1 - mean0
    m0, m1, r0, r1 = (log.through(np.exp, np.exp) for log in (mean0, mean1, rest0, rest1))
    difference = m1 - m0
    if tails.probability:
        d = np.where(m0.value + m1.value > 1, r0.value - r1.value, difference.value)
        # artanh d = (log(1 + d) - log(1 - d)) / 2, with 1 + d = m₁ + (1 - m₀) and 1 - d = m₀ + (1 - m₁).
        twice = _log_sum(mean1, rest0) - _log_sum(mean0, rest1)
        small = np.abs(d) < 0.5
        difference = Linearised(
            np.where(small, np.arctanh(d), twice.value / 2),
            np.where(small, difference.gradient / (1 - d * d), twice.gradient / 2),
        )
    return [log_ratio - (rest1 - rest0), log_ratio, difference, g1 - g0]


def attenuation_claim(
    link: Link, fit: Parameters, first: Rows, second: Rows, estimand: str
) -> tuple[bool, str]:
    """Say whether 0 < g′ < 1 applies to this contrast, and why or why not."""
    if estimand == "conditional":
        return False, ""
    if len(first) != len(second):
        return False, "No attenuation is claimed: the two samples differ."
    beta, effects = fit.beta, fit.effects
    v0, v1 = (effects.covariance(rows.Z, rows.Z, rows.group) for rows in (first, second))
    change = second.X @ beta + second.offset - first.X @ beta - first.offset
    if effects.groups is not None:
        reason = "the law of the random effects differs by group"
    elif not link.attenuates:
        reason = f"the {link.name} link does not guarantee it"
    elif not np.allclose(v0, v1, rtol=1e-12, atol=0):
        reason = "a random slope makes the variance differ between the rows compared"
    elif v0.min() < _LEAST_VARIANCE and not effects.own_variances[0]:
        reason = "the random effects have no variance at some rows"
    elif estimand == "standardised" and not np.allclose(change, change[0], rtol=1e-9, atol=1e-12):
        reason = "the conditional contrast differs from row to row"
    else:
        scale = "odds ratio lies between 1" if link is LOGIT else "link-scale contrast lies between 0"
        return True, f"Attenuated: the {estimand} {scale} and the conditional one."
    return False, f"No attenuation is claimed: {reason}."


def _log_sum(a: Linearised, b: Linearised) -> Linearised:
    total = np.logaddexp(a.value, b.value)
    return Linearised(total, a.gradient * np.exp(a.value - total) + b.gradient * np.exp(b.value - total))
