"""Float64 values for the other links and laws, per point, beside `scipy.integrate.quad`."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.integrate import quad

import numeric
from benchmarks.timing import Row, best_time
from numeric.laws import Density, resolve_law
from numeric.links import LINKS

POINTS = 10_000
LAWS = [
    "normal",
    "two-point",
    "uniform",
    "logistic",
    "laplace",
    "t(5)",
    "log-gamma(2)",
    "bridge",
    "mixture(-1:0.5:0.7, 2:0.1:0.3)",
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

    end = np.sqrt(3) if law.bounded else np.inf
    with np.errstate(all="ignore"):
        return quad(integrand, -end, end, epsabs=0, epsrel=1e-12)[0]


def rows() -> Iterator[Row]:
    random = np.random.default_rng(0)
    eta, sds = random.uniform(-8, 8, POINTS), random.uniform(0.1, 3, POINTS)
    for name in ("logit", "probit", "cloglog"):
        for law in (resolve_law(text).standardised() for text in LAWS):
            ours = best_time(partial(numeric.marginal_mean, eta, sd=sds, link=name, law=law), 0.2) / POINTS
            job = f"m, {name}, {law.name}, a point with its own σ"
            if isinstance(law, Density):
                yield Row(
                    job, ours, "scipy quad", best_time(partial(plain_mean, LINKS[name], law), 0.02), "10 µs"
                )
            else:
                yield Row(job, ours, target="10 µs")
    calls = {
        name: getattr(numeric, name)
        for name in (
            "marginal_mean",
            "marginal_predictor",
            "marginal_slope",
            "attenuation",
            "conditional_predictor",
        )
    }
    calls["marginal_contrast"] = lambda x, **model: numeric.marginal_contrast(x, x + 1, **model)
    for name, call in calls.items():
        for label, x, sd in (
            ("one call", 1.0, 1.0),
            ("a point with its own σ", eta, sds),
            ("a point, one σ", eta, 1.0),
        ):
            seconds = best_time(partial(call, x, sd=sd, link="cloglog"), 0.2) / np.size(x)
            yield Row(f"{name}, cloglog, normal, {label}", seconds, target="10 µs" if np.ndim(x) else "")
    for link in (LINKS["log"], CAUCHIT):
        seconds = best_time(partial(numeric.marginal_predictor, eta, sd=sds, link=link), 0.2) / POINTS
        yield Row(f"marginal_predictor, {link.name}, normal, a point with its own σ", seconds)
