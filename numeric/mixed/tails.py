"""log m and log(1 - m) as functions of g, so that averages and ratios survive where m rounds to 0 or 1."""

from dataclasses import dataclass

import numpy as np

from numeric.arrays import FloatArray
from numeric.inference import Function, Linearised
from numeric.model.links import LOG, Link
from numeric.model.links.tail import Tail


@dataclass(frozen=True)
class LogTail:
    """The logarithm of m or of 1 - m, its derivative with respect to g, and its inverse."""

    log: Function
    slope: Function
    inverse: Function

    def of(self, g: Linearised) -> Linearised:
        return g.through(self.log, self.slope)

    def mirrored(self) -> "LogTail":
        return LogTail(lambda g: self.log(-g), lambda g: -self.slope(-g), lambda log: -self.inverse(log))


class Tails:
    def __init__(self, link: Link) -> None:
        self.probability = link.is_probability
        self.lower, self.upper = _both(link)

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


def _both(link: Link) -> tuple[LogTail, LogTail]:
    if link.checked_tails:
        lower, upper = map(_side, link.checked_tails)
        return lower, upper.mirrored()
    lower, upper = _plain(link)
    return LogTail(np.positive, np.ones_like, np.positive) if link is LOG else lower, upper


def _side(tail: Tail) -> LogTail:
    origin = np.zeros(1)
    return LogTail(tail.log, tail.rate, lambda log: tail.offset_of(origin, log - tail.log(origin)))


def _plain(link: Link) -> tuple[LogTail, LogTail]:
    def tail(mean: Function, sign: int, forward: Function) -> LogTail:
        return LogTail(
            lambda g: np.log(mean(g)),
            lambda g: sign * link.derivative(g) / mean(g),
            lambda log: forward(np.exp(log)),
        )

    lower = tail(link.inverse, 1, link.forward)
    return lower, tail(lambda g: 1 - link.inverse(g), -1, lambda rest: link.forward(1 - rest))
