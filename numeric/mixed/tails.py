"""log m and log(1 - m) as functions of g, so that averages and ratios survive where m rounds to 0 or 1."""

from dataclasses import dataclass

import numpy as np

from numeric.links import LINKS, Link
from numeric.mixed.delta import Function, Linearised
from numeric.spread import FloatArray


@dataclass(frozen=True)
class Tail:
    """The logarithm of m or of 1 - m, its derivative with respect to g, and its inverse."""

    log: Function
    slope: Function
    inverse: Function

    def of(self, g: Linearised) -> Linearised:
        return g.through(self.log, self.slope)

    def mirrored(self) -> "Tail":
        return Tail(lambda g: self.log(-g), lambda g: -self.slope(-g), lambda log: -self.inverse(log))


class Tails:
    def __init__(self, link: Link) -> None:
        self.probability = link.bounds[1] == 1
        self.lower, self.upper = _built_in(link.name) if link is LINKS.get(link.name) else _plain(link)

    def pooled(self, g: Linearised, weights: FloatArray) -> Linearised:
        """Return f⁻¹ of the weighted mean of f(g), working in the tail that is the smaller."""
        for tail in (self.lower, self.upper):
            logs = tail.of(g)
            top = logs.value.max()
            scaled = weights * np.where(logs.value == top, 1, np.exp(logs.value - top))
            log_mean = np.array([top + np.log(scaled.sum() / weights.sum())])
            if not self.probability or log_mean <= np.log(0.5):
                break
        value = tail.inverse(log_mean)
        return Linearised(value, logs.mean(scaled).gradient / tail.slope(value))

    def density_near(self, centre: FloatArray) -> Function:
        """Return a multiple of f′ that does not underflow near `centre`."""
        tail = self.upper if self.probability and self.lower.log(centre) > np.log(0.5) else self.lower
        return lambda g: np.exp(tail.log(g) - tail.log(centre)) * tail.slope(g) / tail.slope(centre)


def _built_in(name: str) -> tuple[Tail, Tail]:
    from scipy import special

    def log_complement(log: FloatArray) -> FloatArray:
        return np.where(log < -1, special.log1p(-np.exp(log)), np.log(-np.expm1(log)))

    def hazard(g: FloatArray) -> FloatArray:
        return np.exp(np.minimum(g, 700))

    logit = Tail(special.log_expit, lambda g: special.expit(-g), lambda log: log - log_complement(log))
    probit = Tail(
        special.log_ndtr, lambda g: (2 / np.pi) ** 0.5 / special.erfcx(-g / 2**0.5), special.ndtri_exp
    )
    # Below -40, the cloglog mean is exp(g) to the last digit.
    cloglog = Tail(
        lambda g: np.where(g < -40, g, log_complement(-hazard(g))),
        lambda g: 1 / special.exprel(hazard(g)),
        lambda log: np.where(log < -40, log, np.log(-log_complement(log))),
    )
    return {
        "logit": (logit, logit.mirrored()),
        "probit": (probit, probit.mirrored()),
        "cloglog": (cloglog, Tail(lambda g: -hazard(g), lambda g: -hazard(g), lambda log: np.log(-log))),
        "log": (Tail(np.positive, np.ones_like, np.positive), _plain(LINKS["log"])[1]),
    }[name]


def _plain(link: Link) -> tuple[Tail, Tail]:
    def tail(mean: Function, sign: int, forward: Function) -> Tail:
        return Tail(
            lambda g: np.log(mean(g)),
            lambda g: sign * link.derivative(g) / mean(g),
            lambda log: forward(np.exp(log)),
        )

    lower = tail(link.inverse, 1, link.forward)
    return lower, tail(lambda g: 1 - link.inverse(g), -1, lambda rest: link.forward(1 - rest))
