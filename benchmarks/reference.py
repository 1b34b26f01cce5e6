"""Reference values, beside plain `mpmath.quad`."""

from collections.abc import Iterator
from functools import partial

import mpmath

from benchmarks.timing import Row, best_time, command_row
from numeric import reference


def plain_mean(eta: float, sd: float, digits: int) -> mpmath.mpf:
    with mpmath.workdps(digits):
        return mpmath.quad(
            lambda z: mpmath.npdf(z) / (1 + mpmath.exp(-eta - sd * z)), [-mpmath.inf, mpmath.inf]
        )


def rows() -> Iterator[Row]:
    for sd in (0.5, 2, 2.1, 4):
        ours = best_time(partial(reference.marginal_mean, 1, sd=sd, digits=50))
        peer = best_time(partial(plain_mean, 1, sd, 50))
        yield Row(f"reference m, 50 digits, σ = {sd}", ours, "mpmath.quad", peer, target="10×")
    for name in ("marginal_predictor", "marginal_slope", "attenuation", "conditional_predictor", "evaluate"):
        yield Row(
            f"reference.{name}, 50 digits",
            best_time(partial(getattr(reference, name), 1, sd=1, digits=50), 0.1),
        )
    yield Row(
        "reference.marginal_contrast, 50 digits",
        best_time(partial(reference.marginal_contrast, 0, 1, sd=1, digits=50), 0.1),
    )
    for eta, sd in ((1, 1), (10**4, 10**4)):
        yield Row(
            f"reference m, 1,000 digits, η = σ = {sd}",
            best_time(partial(reference.marginal_mean, eta, sd=sd, digits=1000)),
        )
    for link, law in (("cloglog", "normal"), ("probit", "t(5)"), ("logit", "two-point")):
        for digits in (20, 100, 300):
            call = partial(reference.evaluate, 1, sd=1, link=link, law=law, digits=digits)
            yield Row(f"reference.evaluate, {link}, {law}, {digits} digits", best_time(call, 0.2))
    yield command_row("eval", "--eta", "1", "--sd", "2", "--digits", "50")
