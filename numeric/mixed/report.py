"""The answers for every group and chosen value, as text, JSON or a file."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from numeric import paper
from numeric.layout import aligned
from numeric.mixed.questions import Answers, Questions
from numeric.mixed.results import UNCERTAINTY
from numeric.mixed.settings import Population
from numeric.mixed.summary import EstimateSet, cell, overall_cell
from numeric.tables.cells import tidy
from numeric.writing import whole_file

ROWS_SHOWN = 10
COVARIATES_SHOWN = 6


class AverageReport:
    def __init__(
        self, population: Population, asked: Questions, at: Mapping[str, Sequence[Any]], by: Sequence[str]
    ) -> None:
        self._population, self._model, self._asked = population, population.model, asked
        self._answers = [Answers(population, setting, asked) for setting in population.settings(at, by)]
        self._weighting = population.weighting(self._answers[0].everyone)

    def __str__(self) -> str:
        tables = ("\n".join([title, aligned(lines), *notes]) for title, lines, notes in self._tables())
        return "\n\n".join([*tables, "\n".join(self._legend())])

    def write(self, path: Path, *, force: bool = False) -> None:
        """Write the printed tables to a .md or .tex file, or every row to any other, as CSV."""
        with whole_file(path, force=force) as scratch:
            if writer := paper.WRITERS.get(path.suffix.lower()):
                found = list(self._tables())
                tables = [paper.PaperTable(lines[0], [[title], *lines[1:]]) for title, lines, _ in found]
                notes = [f"{title}. {' '.join(own)}" for title, _, own in found if own]
                scratch.write_text(writer(tables, [*notes, *self._legend()]), "utf-8", newline="")
            else:
                self.to_frame().to_csv(scratch)

    def _tables(self) -> Iterator[tuple[str, list[list[str]], list[str]]]:
        """Yield each table's title, lines and notes."""
        first = self._answers[0]
        # A contrast has its own two means beside it.
        start = 1 if self._asked.contrasts else 0
        for summaries in zip(*(own.summaries[start:] for own in self._answers), strict=True):
            by_row = summaries[0].by_row and len(summaries) == 1 and len(first.rows) > 1
            lines = _by_row(summaries[0], first.covariates) if by_row else self._by_setting(summaries)
            notes = dict.fromkeys(note for summary in summaries for note in summary.notes())
            yield summaries[0].title, lines, list(notes)
        if first.coefficients:
            lines = [["", *first.setting.labels, "conditional", first.coefficients.estimand]]
            for place, name in enumerate(self._model.design.names):
                beta = self._model.beta[place]
                lines += [
                    [name, *own.setting.labels.values(), f"{beta:#.4g}", cell(own.coefficients, place)]
                    for own in self._answers
                    if own.coefficients
                ]
            yield "Coefficients", lines, []

    def _by_setting(self, summaries: Sequence[EstimateSet]) -> list[list[str]]:
        estimands = summaries[0].estimands
        lines = [["", *self._answers[0].setting.labels, *(estimands if estimands[1:] else ["estimate"])]]
        for key, caption in summaries[0].captions.items():
            for index, (own, summary) in enumerate(zip(self._answers, summaries, strict=True)):
                cells = map(overall_cell, summary.quantities[key])
                lines.append(["" if index else caption, *own.setting.labels.values(), *cells])
        return lines

    def _legend(self) -> Iterator[str]:
        count = len(self._answers[0].everyone)
        link = self._model.link.name
        yield f"Link: {link}. Conditional: random effects at 0. Population-averaged: over them."
        if count > 1:
            yield f"Standardised: then over the {count:,} rows. Weights: {self._weighting}."
            yield 'Where the rows differ, "a to b" is their range.'
        covered = UNCERTAINTY[self._model.uncertainty.label]
        yield covered.replace("Intervals", f"{100 * self._asked.confidence:g}% intervals")
        yield from (f"Warning: {warning}" for warning in self._population.warnings)

    def to_frame(self) -> pd.DataFrame:
        """Return every row at every setting, for a spreadsheet. Numbers stand for the tables' titles."""
        frames = []
        for own in self._answers:
            groups = {name: level for name, level in own.setting.labels.items() if name not in own.covariates}
            numbers = {
                f"table{number}_{name}" if number > 1 else name: values
                for number, summary in enumerate(own.summaries, 1)
                for name, values in summary.columns()
            }
            if warnings := self._population.warnings:
                numbers["warnings"] = " ".join(warnings)
            index = own.covariates.index
            parts = [pd.DataFrame(groups, index), own.covariates, pd.DataFrame(numbers, index)]
            frames.append(pd.concat([part.apply(_as_text) for part in parts], axis=1))
        frame = pd.concat(frames).rename_axis("row")
        return frame.set_axis(_as_text(pd.Series(frame.columns)), axis=1)

    def as_dict(self) -> dict[str, Any]:
        tables = list(map(self._table_as_dict, self._answers))
        return {
            "link": self._model.link.name,
            "confidence": self._asked.confidence,
            "uncertainty": self._model.uncertainty.label,
            "includes_variance_uncertainty": self._model.uncertainty.covers_variances,
            "weights": self._weighting,
            "warnings": list(self._population.warnings),
            **(tables[0] if len(tables) == 1 else {"settings": tables}),
        }

    def _table_as_dict(self, own: Answers) -> dict[str, Any]:
        coefficients = own.coefficients and {
            "names": own.coefficients.names,
            "conditional": self._model.beta.tolist(),
            "population_averaged": own.coefficients.as_dict(),
        }
        return {
            "at": own.at,
            "by": own.setting.group,
            "rows": self._population.numbers(len(own.everyone))[own.setting.members].tolist(),
            "means": own.means.as_dict()["mean"],
            "contrasts": [summary.as_dict() for summary in own.contrasts],
            "slopes": [summary.as_dict() for summary in own.slopes],
            "clustering": own.clustering[0].as_dict() if own.clustering else None,
            "coefficients": coefficients,
        }


def _by_row(summary: EstimateSet, covariates: pd.DataFrame) -> list[list[str]]:
    """Return the cells of the first distinct rows, labelled by their covariates, then of their average."""
    labels = covariates.iloc[:, :COVARIATES_SHOWN]
    lines = [["", "row", *labels.columns, *summary.estimands]]
    for key, caption in summary.captions.items():
        estimates = summary.quantities[key]
        own = [estimate for estimate in estimates if estimate.estimand != "standardised"]
        distinct = np.flatnonzero(~labels.assign(**{"": own[-1].estimate}).duplicated())
        shown = range(len(labels)) if len(labels) <= ROWS_SHOWN else distinct[:ROWS_SHOWN]
        for index, row in enumerate(shown):
            values = (
                f"{x:.6g}" if isinstance(x, float) else tidy(x)
                for x in labels.iloc[[row]].astype(object).iloc[0]
            )
            lines.append(
                ["" if index else caption, str(labels.index[row]), *values, *(cell(e, row) for e in own)]
            )
        if len(shown) < len(labels):
            lines.append(
                ["", f"{len(labels) - len(shown)} {'more' if len(distinct) > ROWS_SHOWN else 'repeats'}"]
            )
        for pooled in estimates[len(own) :]:
            lines.append(["", "all", *[""] * (len(labels.columns) + len(own)), cell(pooled)])
    return lines


def _as_text(column: pd.Series) -> pd.Series:
    return column if column.dtype.kind in "biuf" else column.astype(str).map(paper.spreadsheet_text, "ignore")
