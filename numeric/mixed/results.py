"""What a mixed model returns: estimates that say what they estimate and what their intervals cover."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from numeric.arguments import one_of
from numeric.arrays import FloatArray
from numeric.errors import InputError

ESTIMANDS = ("conditional", "population-averaged", "standardised")
NUMBERS = ("estimate", "se", "low", "high")
UNCERTAINTY = {
    "none": "No intervals: the covariance of the estimates was not given.",
    "fixed effects": "Intervals cover the fixed effects only; the variance parameters are taken as known.",
    "fixed effects and variance parameters": "Intervals cover the fixed effects and the variance parameters.",
    "posterior draws of the fixed effects and variance parameters": "Intervals are central posterior ones.",
}


def resolve_estimand(name: str) -> str:
    spelt = str(name).strip().lower().replace("_", "-").replace(" ", "-").replace("ized", "ised")
    return "population-averaged" if spelt == "marginal" else one_of("estimand", spelt, ESTIMANDS)


@dataclass(frozen=True, repr=False, eq=False)
class Estimate:
    """Arrays with one entry a row, or floats for a standardised estimate.

    `se` is on the scale of `estimate`. Without a covariance of the estimates, `se`, `low` and `high` are NaN.
    """

    estimate: Any
    se: Any
    low: Any
    high: Any
    estimand: str
    quantity: str
    confidence: float
    uncertainty: str
    names: list[str] | None = None
    warnings: tuple[str, ...] = ()
    _deviations: Callable[[], FloatArray] | None = None

    def covariance(self, *others: "Estimate") -> FloatArray:
        """Return the covariance of these estimates, followed by those of `others` from the same model."""
        parts = [estimate._deviations() for estimate in (self, *others) if estimate._deviations]
        if len(parts) <= len(others):
            raise InputError("A copied or unpickled estimate has no covariance. Ask the model again.")
        if len({len(part) for part in parts}) > 1:
            raise InputError("These estimates come from different models.")
        deviations = np.hstack(parts)
        return deviations.T @ deviations

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_deviations": None}

    @property
    def includes_variance_uncertainty(self) -> bool:
        return "variance" in self.uncertainty

    def to_frame(self) -> Any:
        import pandas as pd

        return pd.DataFrame({name: np.atleast_1d(getattr(self, name)) for name in NUMBERS}, index=self.names)

    def as_dict(self) -> dict[str, Any]:
        return {name: np.asarray(getattr(self, name)).tolist() for name in NUMBERS}

    def _table(self) -> str:
        frame, title = self.to_frame(), f"{self.estimand} {self.quantity}"
        if self.uncertainty == "none":
            frame = frame[["estimate"]]
        else:
            title += f", {100 * self.confidence:g}% interval"
        table = frame.to_string(max_rows=20, float_format="{:.4g}".format, index=np.ndim(self.estimate) > 0)
        return f"{title}\n{table}"

    def _footer(self) -> list[str]:
        return [UNCERTAINTY[self.uncertainty], *(f"Warning: {warning}" for warning in self.warnings)]

    def __repr__(self) -> str:
        return "\n".join([self._table(), *self._footer()])


@dataclass(frozen=True, repr=False, eq=False)
class Contrast:
    """The second rows against the first. `link_scale` is g₁ - g₀: under logit, the log odds ratio.

    `attenuated` is True where theory puts `link_scale` between 0 and its conditional value, and
    otherwise False, which claims nothing. `note` gives the reason.
    """

    odds_ratio: Estimate
    risk_ratio: Estimate
    difference: Estimate
    link_scale: Estimate
    attenuated: bool
    note: str
    _means: Callable[[], tuple[Estimate, Estimate]] | None = None

    @cached_property
    def means(self) -> tuple[Estimate, Estimate]:
        """The two means that are compared."""
        if self._means is None:
            raise InputError("This contrast was made without its means.")
        return self._means()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | ({"means": self.means, "_means": None} if self._means else {})

    def measures(self) -> dict[str, Estimate]:
        return {name: value for name, value in vars(self).items() if isinstance(value, Estimate)}

    def to_frame(self) -> Any:
        import pandas as pd

        frames = {name: measure.to_frame() for name, measure in self.measures().items()}
        return pd.concat(frames, names=["measure", "row"])

    def __repr__(self) -> str:
        defined = [measure for measure in self.measures().values() if not np.isnan(measure.estimate).all()]
        return "\n".join([*(one._table() for one in defined), *self.difference._footer(), self.note]).rstrip()


@dataclass(frozen=True, repr=False, eq=False)
class Clustering:
    """How alike two observations with the same random effects are. What the model does not define is None.

    `median_ratio` is the median odds ratio under logit, hazard ratio under cloglog and rate ratio under log.
    """

    latent_icc: Estimate | None = None
    response_icc: Estimate | None = None
    median_ratio: Estimate | None = None

    def measures(self) -> dict[str, Estimate]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def __repr__(self) -> str:
        measures = list(self.measures().values())
        return "\n".join([*(one._table() for one in measures), *(measures[0]._footer() if measures else [])])
