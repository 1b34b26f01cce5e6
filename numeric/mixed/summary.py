"""One question put to a model under all three estimands, as a table, a frame or JSON."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from numeric.mixed.results import ESTIMANDS, NUMBERS, Contrast, Estimate

ROWS_SHOWN = 10


@dataclass(frozen=True)
class Summary:
    """`quantities` maps the name of each quantity to its estimates, one for each estimand."""

    title: str
    quantities: Mapping[str, list[Estimate]]
    claims: Mapping[str, Contrast] = field(default_factory=dict)

    @classmethod
    def of_contrast(
        cls, title: str, ask: Callable[..., Contrast], estimands: tuple[str, ...] = ESTIMANDS
    ) -> "Summary":
        contrasts = {estimand: ask(estimand=estimand) for estimand in estimands}
        measures = [contrast.measures() for contrast in contrasts.values()]
        quantities = {name: [each[name] for each in measures] for name in measures[0]}
        return cls(title, quantities, {name: c for name, c in contrasts.items() if c.note})

    def table(self, labels: Any) -> list[list[str]]:
        """Return the cells for the first distinct rows, with the estimands side by side."""
        lines = [["", "row", *(estimate.estimand for estimate in next(iter(self.quantities.values())))]]
        for name, estimates in self.quantities.items():
            for index, line in enumerate(_lines(estimates, labels)):
                lines.append(["" if index else name.replace("_", " "), *line])
        return lines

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
            result["notes"] = self.notes()
        return result

    def notes(self) -> list[str]:
        return list(dict.fromkeys(claim.note for claim in self.claims.values()))


def cell(estimate: Estimate, row: int = 0) -> str:
    value, _, low, high = (np.atleast_1d(getattr(estimate, number))[row] for number in NUMBERS)
    if np.isnan(value):
        return "undefined"
    return f"{value:#.4g}" + ("" if estimate.uncertainty == "none" else f" ({low:#.4g}, {high:#.4g})")


def _key(estimand: str) -> str:
    return estimand.replace("-", "_")


def _lines(estimates: list[Estimate], labels: Any) -> list[list[str]]:
    import pandas as pd

    by_row = [estimate for estimate in estimates if estimate.estimand != "standardised"]
    overall = [cell(estimate) for estimate in estimates[len(by_row) :]]
    numbers = pd.DataFrame(np.transpose([values for e in by_row for values in (e.estimate, e.se)]))
    distinct = np.flatnonzero(~numbers.duplicated())
    if len(distinct) == 1:
        return [["all", *map(cell, by_row), *overall]]
    blank = [""] * len(overall)
    shown = range(len(numbers)) if len(numbers) <= ROWS_SHOWN else distinct[:ROWS_SHOWN]
    lines = [[str(labels[row]), *(cell(e, row) for e in by_row), *blank] for row in shown]
    if len(lines) < len(numbers):
        rest = "more" if len(distinct) > ROWS_SHOWN else "repeats"
        lines.append([f"{len(numbers) - len(lines)} {rest}", *[""] * len(estimates)])
    return lines + ([["all", *[""] * len(by_row), *overall]] if overall else [])
