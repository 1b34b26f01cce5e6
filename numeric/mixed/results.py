"""What a mixed model returns: estimates that say what they estimate and what their intervals cover."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from numeric.errors import InputError

ESTIMANDS = ("conditional", "population-averaged", "standardised")
NUMBERS = ("estimate", "se", "low", "high")
UNCERTAINTY = {
    "none": "No intervals: the covariance of the estimates was not given.",
    "fixed effects": "Intervals cover the fixed effects only; the variance parameters are taken as known.",
    "fixed effects and variance parameters": "Intervals cover the fixed effects and the variance parameters.",
}


def resolve_estimand(name: str) -> str:
    spelt = str(name).strip().lower().replace("_", "-").replace(" ", "-").replace("ized", "ised")
    spelt = "population-averaged" if spelt == "marginal" else spelt
    if spelt not in ESTIMANDS:
        raise InputError(f"Unknown estimand {name!r:.60}. Choose from {', '.join(ESTIMANDS)}.")
    return spelt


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

    @property
    def includes_variance_uncertainty(self) -> bool:
        return "variance" in self.uncertainty

    def to_frame(self) -> Any:
        import pandas as pd

        return pd.DataFrame({name: np.atleast_1d(getattr(self, name)) for name in NUMBERS}, index=self.names)

    def as_dict(self) -> dict[str, Any]:
        return {name: np.asarray(getattr(self, name)).tolist() for name in NUMBERS}

    def __repr__(self) -> str:
        frame, title = self.to_frame(), f"{self.estimand} {self.quantity}"
        if self.uncertainty == "none":
            frame = frame[["estimate"]]
        else:
            title += f", {100 * self.confidence:g}% interval"
        table = frame.to_string(max_rows=20, float_format="{:.4g}".format, index=np.ndim(self.estimate) > 0)
        return f"{title}\n{table}\n{UNCERTAINTY[self.uncertainty]}"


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

    def measures(self) -> dict[str, Estimate]:
        return {name: value for name, value in vars(self).items() if isinstance(value, Estimate)}

    def to_frame(self) -> Any:
        import pandas as pd

        frames = {name: measure.to_frame() for name, measure in self.measures().items()}
        return pd.concat(frames, names=["measure", "row"])

    def __repr__(self) -> str:
        tables = [repr(measure).rpartition("\n")[0] for measure in self.measures().values()]
        return "\n".join([*tables, UNCERTAINTY[self.difference.uncertainty], self.note]).rstrip()
