"""One question put to a model under each estimand, as cells of text, columns or JSON."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from numeric.layout import positive_texts, warranted
from numeric.mixed.results import NUMBERS, Contrast, Estimate

# Rows whose estimates agree to this share of their size differ only by rounding.
_SAME = 1e-9


@dataclass(frozen=True)
class EstimateSet:
    """`quantities` maps each one's key to its estimates, one an estimand. `captions` names those printed."""

    title: str
    quantities: Mapping[str, list[Estimate]]
    captions: Mapping[str, str]
    claims: Mapping[str, Contrast] = field(default_factory=dict)
    remarks: Sequence[str] = ()
    by_row: bool = False

    @property
    def estimands(self) -> list[str]:
        return [estimate.estimand for estimate in next(iter(self.quantities.values()))]

    def columns(self) -> Iterator[tuple[str, Any]]:
        for name, estimates in self.quantities.items():
            for estimate in estimates:
                for number in NUMBERS:
                    yield f"{name}_{_key(estimate.estimand)}_{number}", getattr(estimate, number)

    def as_dict(self) -> dict[str, Any]:
        result: dict[str, Any] = {"title": self.title}
        for name, estimates in self.quantities.items():
            result[name] = {_key(estimate.estimand): estimate.as_dict() for estimate in estimates}
        if self.claims:
            result["attenuated"] = {_key(name): claim.attenuated for name, claim in self.claims.items()}
        return result | {"notes": self.notes()}

    def notes(self) -> list[str]:
        return list(dict.fromkeys([*(claim.note for claim in self.claims.values()), *self.remarks]))


def cell(estimate: Estimate, row: int = 0) -> str:
    value, se, low, high = (np.atleast_1d(getattr(estimate, number))[row] for number in NUMBERS)
    if np.isnan(value):
        return "undefined"
    if np.isnan(se):
        return f"{value:#.4g}"
    middle, left, right = _texts(estimate, [value, low, high], se)
    return f"{middle} ({left}, {right})"


def overall_cell(estimate: Estimate) -> str:
    """Return the estimate that all the rows share, or else the range of theirs."""
    values, errors = np.atleast_1d(estimate.estimate), np.atleast_1d(estimate.se)
    if not np.isfinite(values).all() or all(not np.ptp(x) > _SAME * abs(x[0]) for x in (values, errors)):
        return cell(estimate, int(np.argmin(np.isfinite(values))))
    least, most = _texts(estimate, [values.min(), values.max()], errors[values.argmin()])
    return least if least == most else f"{least} to {most}"


def _texts(estimate: Estimate, values: list[float], se: float) -> list[str]:
    """Return numbers that stand together. `se` is that of the first."""
    if estimate.quantity.endswith(("mean", "ratio", "ICC")) and min(values) > 0:
        return positive_texts(values, se / values[0])
    return [warranted(value, se) for value in values]


def _key(estimand: str) -> str:
    return estimand.replace("-", "_")
