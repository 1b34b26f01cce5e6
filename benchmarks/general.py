"""Float64 values for every link and law: the time a point, of 10,000 that each have their own σ."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from scipy.integrate import quad

import numeric
from benchmarks.timing import Row, best_time
from numeric.float64.curve import remembered_fit
from numeric.model.laws import LAWS, Density, resolve_law
from numeric.model.links import CLOGLOG, LOG, LOGIT, PROBIT

POINTS, MILLION = 10_000, 1_000_000
TARGET = "10 µs"
MIXTURE = "mixture(-1:0.5:0.7, 2:0.1:0.3)"
FAMILIES = [resolve_law(text).standardised() for text in (*LAWS, "t(5)", "log-gamma(2)", MIXTURE)]
FUNCTIONS = [
    "marginal_mean",
    "marginal_predictor",
    "marginal_slope",
    "attenuation",
    "marginal_contrast",
    "conditional_predictor",
]
CAUCHIT = numeric.Link(
    lambda x: np.arctan2(1, -x) / np.pi,
    lambda x: 1 / (np.pi * (1 + x * x)),
    lambda m: -1 / np.tan(np.pi * m),
    name="cauchit",
    symmetric=True,
)


def plain_mean(link: numeric.Link, law: Density) -> float:
    def integrand(z: float) -> float:
        return link.inverse(1 + z) * np.exp(law.log_density(np.array(z), np.array(1.0)))

    with np.errstate(all="ignore"):
        return quad(integrand, *law.support, epsabs=0, epsrel=1e-12)[0]


def seconds_a_point(name: str, eta: Any, **model: Any) -> float:
    """Time a first call, which finds no interpolation left over from an earlier one."""
    points = [numeric.marginal_predictor(eta, **model) if name == "conditional_predictor" else eta]
    points += [eta + 1] * (name == "marginal_contrast")

    def call() -> None:
        remembered_fit.cache_clear()
        getattr(numeric, name)(*points, **model)

    return best_time(call, 0.05) / np.size(eta)


def rows() -> Iterator[Row]:
    numeric.marginal_mean(0, sd=1)  # loads the compiled kernels
    numeric.marginal_mean(0, sd=1, link=CLOGLOG)
    random = np.random.default_rng(0)
    eta, sds = random.uniform(-8, 8, POINTS), random.uniform(0.1, 3, POINTS)
    for link, law in product((LOGIT, PROBIT, CLOGLOG), FAMILIES):
        times = {name: seconds_a_point(name, eta, sd=sds, link=link, law=law) for name in FUNCTIONS}
        others = [f"{1e6 * times[name]:.2g}" for name in FUNCTIONS[1:]]
        note = "µs for g {}, slope {}, attenuation {}, contrast {}, inverse {}".format(*others)
        peer = best_time(partial(plain_mean, link, law), 0.02) if isinstance(law, Density) else None
        job = f"m, {link.name}, {law.name}"
        yield Row(job, times["marginal_mean"], "scipy quad" if peer else "", peer, TARGET, note)
    many, their_sds = random.uniform(-8, 8, MILLION), random.uniform(0.1, 3, MILLION)
    for name in FUNCTIONS:
        call = partial(seconds_a_point, name, link=CLOGLOG)
        call(1.0, sd=1.0)  # loads its kernel and tables
        yield Row(f"`{name}`, cloglog, normal, one call", call(1.0, sd=1.0), target="30 µs")
        job = f"`{name}`, cloglog, normal, a point with its own σ"
        yield Row(f"{job}, of a million", call(many, sd=their_sds), target="0.5 µs")
        yield Row(job, call(eta, sd=sds), target=TARGET)
        yield Row(f"`{name}`, cloglog, normal, a point, one σ", call(eta, sd=1.0), target=TARGET)
    for link in (LOG, CAUCHIT):
        seconds = seconds_a_point("marginal_predictor", eta, sd=sds, link=link)
        yield Row(f"g, {link.name}, normal, a point with its own σ", seconds)
