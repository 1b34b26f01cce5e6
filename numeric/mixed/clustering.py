"""How alike two observations are when they share all their random effects."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from numeric.errors import InputError
from numeric.inference import LOGIT, Linearised, Scale
from numeric.mixed.effects import RandomEffects
from numeric.mixed.predictor import Averaged
from numeric.mixed.rows import Rows
from numeric.model import links

# The variance of the error in the threshold model, and what exp(β) is a ratio of.
LATENT_VARIANCES = {links.LOGIT: np.pi**2 / 3, links.PROBIT: 1.0, links.CLOGLOG: np.pi**2 / 6}
RATIOS = {links.LOGIT: "odds ratio", links.CLOGLOG: "hazard ratio", links.LOG: "rate ratio"}
_LOG_LOG = Scale(lambda x: np.exp(np.exp(x)), lambda x: np.exp(x + np.exp(x)))
_MEDIAN_GAP = np.sqrt(2) * NormalDist().inv_cdf(0.75)  # of |b₁ - b₂|, in SDs


@dataclass(frozen=True)
class ClusteringMeasure:
    """`of` gives the measure on the scale where its interval is symmetric."""

    quantity: str
    scale: Scale
    of: Callable[[Averaged, Rows], Linearised]


def measures(link: links.Link, effects: RandomEffects) -> dict[str, ClusteringMeasure]:
    """Return those measures that this link and law define, under their names in `Clustering`."""
    found = {}
    if latent := LATENT_VARIANCES.get(link):
        found["latent_icc"] = ClusteringMeasure(
            "latent ICC", LOGIT, lambda g, rows: g.variance(rows).log() - np.log(latent)
        )
        found["response_icc"] = ClusteringMeasure("response ICC", LOGIT, lambda g, rows: g.icc(rows).logit())
    if link in RATIOS and effects.normal:
        found["median_ratio"] = ClusteringMeasure(
            f"median {RATIOS[link]}",
            _LOG_LOG,
            lambda g, rows: g.variance(rows).log() / 2 + np.log(_MEDIAN_GAP),
        )
    if not found:
        raise InputError(f"Under this law, the {link.name} link has no ICC and no median ratio.")
    return found
