"""Several questions put to a model at once, and their answers as text, JSON or a frame."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Unpack

import pandas as pd

from numeric.errors import InputError
from numeric.mixed.model import MixedModel
from numeric.mixed.results import ESTIMANDS, UNCERTAINTY
from numeric.mixed.rows import RowOptions
from numeric.mixed.summary import Summary, cell


class Report:
    """The three means at the rows of `data`, or else of the model file, and whatever else is asked for.

    A contrast is a variable and its two values; with none, each level is compared with the first.
    """

    def __init__(
        self,
        model: MixedModel,
        data: pd.DataFrame | None,
        contrasts: Sequence[tuple[str, Sequence[str]]],
        against: int | None,
        slopes: Sequence[str],
        coefficients: bool,
        confidence: float,
        **options: Unpack[RowOptions],
    ) -> None:
        self._model, self._confidence = model, confidence
        comparisons = [pair for name, values in contrasts for pair in self._comparisons(name, values)]
        at = options.get("at") or {}
        if data is None and not model.has_rows:
            # With no rows at all, a compared variable has no value of its own: its means are at the first.
            at = options["at"] = {**{variable: first for variable, first, _ in comparisons}, **at}
        self._rows = rows = model.rows(data, **options)
        self._labels = list(range(1, len(rows) + 1) if data is None else data.index)

        where = ", ".join(f"{name} = {value}" for name, value in at.items())
        kinds = model.conditional_mean, model.marginal_mean, model.standardised_mean
        means = [mean(rows, confidence=confidence) for mean in kinds]
        self._means = Summary(f"Means at {where}" if where else "Means", {"mean": means})
        self._contrasts = [
            Summary.of_contrast(
                f"{variable}: {second} against {first}",
                partial(model.effect, variable, (first, second), data, confidence=confidence, **options),
            )
            for variable, first, second in comparisons
        ]
        if against is not None:
            self._contrasts.append(self._against(against))
        self._slopes = list(map(self._slope, slopes))
        self._summaries = [self._means, *self._contrasts, *self._slopes]
        self._fitted = model.marginal_coefficients(rows, confidence=confidence) if coefficients else None

    def _comparisons(self, name: str, values: Sequence[str]) -> list[tuple[str, str, str]]:
        variable = self._model.design.variable(name)
        first, *others = values or self._model.design.choices(variable) or ["0", "1"]
        return [(variable, first, other) for other in others]

    def _against(self, row: int) -> Summary:
        labels, rows = self._labels, self._rows
        if row not in labels:
            raise InputError(f"There is no row {row}. They run from {labels[0]} to {labels[-1]}.")
        versus = partial(self._model.contrast, rows[labels.index(row)], rows, confidence=self._confidence)
        return Summary.of_contrast(f"Each row against row {row}", versus, ESTIMANDS[:2])

    def _slope(self, variable: str) -> Summary:
        along = partial(self._model.slope, variable, self._rows, confidence=self._confidence)
        slopes = {
            f"{scale}_scale": [along(estimand=estimand, scale=scale) for estimand in ESTIMANDS]
            for scale in ("link", "response")
        }
        return Summary(f"Slope along {variable}", slopes)

    def tables(self) -> Iterator[tuple[str, list[list[str]], list[str]]]:
        """Yield the title, cells and notes of each table."""
        for summary in self._summaries:
            yield summary.title, summary.table(self._labels), summary.notes()
        if fitted := self._fitted:
            named = enumerate(zip(self._model.design.names, self._model.beta, strict=True))
            lines = [[name, f"{beta:#.4g}", cell(fitted, place)] for place, (name, beta) in named]
            yield "Coefficients", [["", "conditional", fitted.estimand], *lines], []

    def legend(self) -> str:
        covered = UNCERTAINTY[self._model.uncertainty.label]
        return (
            f"Link: {self._model.link.name}. Conditional: with the random effects at 0.\n"
            "Population-averaged: over the random effects. Standardised: over those, then over the rows.\n"
            + covered.replace("Intervals", f"{100 * self._confidence:g}% intervals")
        )

    def to_frame(self) -> pd.DataFrame:
        # Numbers stand for the titles, so that no text of the user's reaches a spreadsheet.
        columns = {
            f"table{number}_{name}" if number > 1 else name: values
            for number, summary in enumerate(self._summaries, 1)
            for name, values in summary.columns()
        }
        return pd.DataFrame(columns, pd.Index(self._labels, name="row"))

    def as_dict(self) -> dict[str, Any]:
        model, fitted = self._model, self._fitted
        coefficients = fitted and {
            "names": fitted.names,
            "conditional": model.beta.tolist(),
            "population_averaged": fitted.as_dict(),
        }
        return {
            "link": model.link.name,
            "confidence": self._confidence,
            "uncertainty": model.uncertainty.label,
            "includes_variance_uncertainty": self._means.quantities["mean"][0].includes_variance_uncertainty,
            "rows": self._labels,
            "means": self._means.as_dict()["mean"],
            "contrasts": [summary.as_dict() for summary in self._contrasts],
            "slopes": [summary.as_dict() for summary in self._slopes],
            "coefficients": coefficients,
        }
