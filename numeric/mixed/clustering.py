"""How alike two observations are when they share all their random effects."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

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

    key: str
    scale: Scale
    of: Callable[[Averaged, Rows], Linearised]


def measures(link: links.Link, effects: RandomEffects) -> dict[str, ClusteringMeasure]:
    """Return those measures that this link and law define."""
    found = {}
    if latent := LATENT_VARIANCES.get(link):
        found["latent ICC"] = ClusteringMeasure(
            "latent_icc", LOGIT, lambda *where: _log_variance(*where) - np.log(latent)
        )
        found["response ICC"] = ClusteringMeasure("response_icc", LOGIT, _logit_icc)
    if link in RATIOS and effects.normal:
        median = ClusteringMeasure(
            "median_ratio", _LOG_LOG, lambda *where: _log_variance(*where) / 2 + np.log(_MEDIAN_GAP)
        )
        found[f"median {RATIOS[link]}"] = median
    return found


def _log_variance(predictor: Averaged, rows: Rows) -> Linearised:
    return predictor.variance(rows).through(np.log, np.reciprocal)


def _logit_icc(predictor: Averaged, rows: Rows) -> Linearised:
    return predictor.icc(rows).through(lambda r: np.log(r) - np.log1p(-r), lambda r: 1 / (r * (1 - r)))
