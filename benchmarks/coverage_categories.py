"""Coverage beyond two by two: `python -m benchmarks.coverage_categories [SAMPLES]`.

Exposure and outcome have three levels, and the covariates are a standard normal z and a fair coin c. Every
true value is a sum over a Gauss–Hermite grid. Only estimates whose models are correct are counted, but for
Shapley's subset of z alone, whose model is nearly so.
"""

import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtr, softmax

import numeric
from numeric.progress import progress

SIZE, CLUSTERS = 1500, 100
NODES, MASS = np.polynomial.hermite_e.hermegauss(60)
Z, C = np.meshgrid(NODES, [0.0, 1.0], indexing="ij")
MASS = np.outer(MASS / MASS.sum(), [0.5, 0.5])
# Coefficients of 1, x = 1, x = 2, z and c, for each category.
MULTINOMIAL = np.array([[0, 0, 0, 0, 0], [-0.3, 0.4, 0.6, 0.4, 0.3], [-0.8, 0.7, 1.1, 0.8, 0.6]])
ORDERED, CUTS = np.array([0, 0.5, 0.8, 0.6, 0.4]), (-0.1, 1.1)
CDFS = {"logit": expit, "probit": ndtr}
SCALES = {"risk": np.log, "difference": lambda risk: risk}


def columns(x, z, c):
    return np.stack(np.broadcast_arrays(1.0, x == 1, x == 2, z, c), axis=-1)


def propensity(z, c):
    return softmax(np.stack([0 * z, -0.2 + 0.3 * z + 0.3 * c, -0.3 + 0.5 * z + 0.5 * c], axis=-1), axis=-1)


def risks(x, z, c, link=None):
    """The outcome is multinomial or, with a link, ordered."""
    if link is None:
        return softmax(columns(x, z, c) @ MULTINOMIAL.T, axis=-1)
    above = CDFS[link]((columns(x, z, c) @ ORDERED)[..., None] - np.array([-np.inf, *CUTS, np.inf]))
    return -np.diff(above)


def averaged(x, values, free):
    """Average over everyone, with the covariates on the axes `free` as they are in the group x."""
    own = MASS * propensity(Z, C)[..., x]
    weight = own / own.sum(axis=free, keepdims=True) * MASS.sum(axis=free, keepdims=True)
    return np.tensordot(weight, values, 2)


def khb_truth(coefficients, kept: bool) -> Iterator[tuple[int, str, float]]:
    design = np.vstack([columns(x, Z, C).reshape(-1, 5) for x in range(3)])
    root = np.sqrt(np.concatenate([(MASS * propensity(Z, C)[..., x]).ravel() for x in range(3)]))[:, None]
    short = [0, 1, 2, 4] if kept else [0, 1, 2]
    parts = np.linalg.lstsq(root * design[:, short], root * design)[0] * coefficients
    for x in (1, 2):
        reduced, full = parts[x].sum(), coefficients[x]
        found = {"full": full, "reduced": reduced, "difference": reduced - full, "share[z]": parts[x, 3]}
        for name, value in (found | {"percent": 100 * (1 - full / reduced)}).items():
            yield x, f"khb_{name}", value


def truth(options: dict, link: str | None) -> pd.Series:
    ordered, kept, true = options["outcome_type"] == "ordered", "concomitants" in options, {}
    if link:
        return pd.Series({f"{x} None {name}": value for x, name, value in khb_truth(ORDERED, kept)})
    for k in (1, 2):

        def risk(p, k=k):
            return p[..., k:].sum(axis=-1) if ordered else p[..., k]

        def log_odds(p):
            return logit(risk(p)) if ordered else np.log(risk(p) / p[..., 0])

        def measures(x):
            p, free, scale = risks(x, Z, C), (0,) if kept else (0, 1), SCALES.get(options.get("scale"))
            means = {"unadjusted": free, "adjusted": (), "z": (1,), "c": (0,)}
            mean = {name: averaged(x, p, axes) for name, axes in means.items()}
            on = {name: scale(risk(own)) if scale else log_odds(own) for name, own in mean.items()}
            difference = on["unadjusted"] - on["adjusted"]
            return {
                "unadjusted": mean["unadjusted"],
                "adjusted": mean["adjusted"],
                "ipw": mean["adjusted"],
            }, {
                **{f"{f}_{n}": on[n] for f in ("marginal", "ipw") for n in ("unadjusted", "adjusted")},
                **dict.fromkeys(["marginal_difference", "ipw_difference"], difference),
                "marginal_share[z]": (difference + on["c"] - on["z"]) / 2,
                "marginal_share[c]": (difference + on["z"] - on["c"]) / 2,
                "conditional_unadjusted": averaged(x, log_odds(p), free),
                "conditional_adjusted": averaged(x, log_odds(p), ()),
            }

        for x in range(3):
            means, own = measures(x)
            true |= {f"{x} {k} risk_{name}": risk(mean) for name, mean in means.items()}
            if x:
                effects = pd.Series(own) - pd.Series(measures(0)[1])
                effects["marginal_percent"] = 100 * effects.marginal_difference / effects.marginal_unadjusted
                true |= {f"{x} {k} {name}": value for name, value in effects.items()}
        if not ordered:
            true |= {f"{x} {k} {name}": value for x, name, value in khb_truth(MULTINOMIAL[k], kept)}
    return pd.Series(true)


def draw(random: np.random.Generator, link: str | None, survey: bool) -> pd.DataFrame:
    size = 2 * SIZE if survey else SIZE
    z, u, v = random.normal(size=size), *random.random((2, size, 1))
    c, site = random.integers(2, size=size), np.arange(size) // (size // CLUSTERS)
    if survey:  # Some rows share their cluster's z and v, which leaves each row's own law as it was.
        source = np.where(random.random(size) < 0.25, site * (size // CLUSTERS), np.arange(size))
        z, v = z[source], v[source]
    x = (u > propensity(z, c).cumsum(axis=1)[:, :-1]).sum(axis=1)
    y = (v > risks(x, z, c, link).cumsum(axis=1)[:, :-1]).sum(axis=1)
    frame = pd.DataFrame({"y": y, "x": x, "z": z, "c": c, "stratum": site // 2, "psu": site % 2})
    if not survey:
        return frame
    # Half of the lowest category is sampled. The second subgroup is the rest of the survey.
    chance = np.where(y == 0, 0.5, 1)
    return frame.assign(w=1 / chance, part=random.random(size) < 0.5)[random.random(size) < chance]


SURVEY = {"weights": "w", "strata": "stratum", "cluster": "psu", "by": "part"}
SCENARIOS = {
    "ordered, Shapley": (None, {"outcome_type": "ordered", "shapley": True}),
    "multinomial, risk ratios": (None, {"outcome_type": "multinomial", "scale": "risk"}),
    "concomitant, differences": (
        None,
        {"outcome_type": "multinomial", "scale": "difference", "concomitants": "c"},
    ),
    "ordered logit": ("logit", {"outcome_type": "ordered"}),
    "ordered probit": ("probit", {"outcome_type": "ordered", "link": "probit"}),
    "subgroups of a survey": (None, {"outcome_type": "multinomial", **SURVEY}),
}


def coverage(samples: int) -> pd.Series:
    """Return the percentage of intervals that cover, for each scenario and estimate."""
    random, rates = np.random.default_rng(0), {}
    for scenario, (link, options) in SCENARIOS.items():
        true, hits = truth(options, link).to_dict(), dict[str, list[bool]]()
        for _ in progress(range(samples), scenario):
            frame, confounders = (
                draw(random, link, "by" in options),
                ["z"] + ["c"] * ("concomitants" not in options),
            )
            table = numeric.confounding(frame, "y", "x", confounders, "x", **options)
            for part in table, table.risks:
                for x, k, name, low, high in zip(
                    part.exposure, part.outcome, part.index, part.low, part.high, strict=True
                ):
                    if (key := f"{x} {k} {name}") in true:
                        hits.setdefault(key, []).append(low <= true[key] <= high)
        rates[scenario] = pd.Series({key: 100 * np.mean(own) for key, own in hits.items()})
    return pd.concat(rates)


if __name__ == "__main__":
    found = coverage(int(sys.argv[1]) if sys.argv[1:] else 1000)
    print(found.groupby(level=0, sort=False).agg(["size", "min", "mean", "max"]).round(1).to_string())
    print("Outside 93 to 97%:", found[~found.between(93, 97)].round(1).to_string(), sep="\n")
