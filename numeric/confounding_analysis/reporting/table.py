"""The returned table: a frame of estimates that prints itself as a report."""

import os
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from numeric.confounding_analysis.estimates.lines import Line
from numeric.confounding_analysis.reporting import export, kinds
from numeric.confounding_analysis.reporting.report import report
from numeric.confounding_analysis.reporting.texts import UNBOUNDED, Comparison, records
from numeric.inference import Interval
from numeric.tables.codes import Names, as_list
from numeric.writing import whole_file


class Entry(NamedTuple):
    comparison: Comparison
    name: str
    line: Line


class ConfoundingTable(pd.DataFrame):
    """One row an estimate. With several comparisons, the first columns say which each row is of.

    `attrs` holds n, dropped, confidence, about and notes. Whatever is taken or computed from the table
    is a plain frame.
    """

    _metadata: ClassVar = ["_risk_entries", "_kept"]

    @classmethod
    def of(cls, entries: list[Entry], kept: bool, **attrs: Any) -> "ConfoundingTable":
        """`kept` says whether the unadjusted estimates are adjusted for something."""
        comparisons = {entry.comparison for entry in entries if kinds.family(entry.name) != "risk"}
        if single := len(comparisons) == 1:
            attrs["comparison"] = comparisons.pop()._asdict()
        if attrs["rows"]:
            names = kinds.chosen((entry.name for entry in entries), attrs["rows"])
            entries = [entry for entry in entries if entry.name in names]
        estimates = [entry for entry in entries if kinds.family(entry.name) != "risk"]
        table = cls(*_columns(estimates, attrs, kept, labelled=not single))
        table.attrs, table._kept = attrs, kept
        table._risk_entries = [entry for entry in entries if kinds.family(entry.name) == "risk"]
        return table

    @property
    def risks(self) -> pd.DataFrame:
        """The risk of each event at each level of the exposure: unadjusted, standardised and by IPW."""
        frame = pd.DataFrame(*_columns(self._risk_entries, self.attrs, self._kept, labelled=True))
        return frame.drop(columns=frame.filter(like="_ratio").columns)

    def as_dict(self) -> dict[str, Any]:
        """Return everything in plain Python types, as `derive confounding --json` prints it."""
        result = {name: value for name, value in self.attrs.items() if name != "comparison"}
        result["comparisons"], result["risks"] = _nested(self), _nested(self.risks)
        if "comparison" in self.attrs:
            result["estimates"] = next((own["estimates"] for own in result["comparisons"]), {})
        return result

    def write(self, path: str | os.PathLike[str], *, rows: Names = (), force: bool = False) -> None:
        """Write the estimates and risks, or those that `rows` names, to a .csv, .md or .tex file."""
        writer, every = export.writer(Path(path)), records(self) + records(self.risks)
        names = kinds.chosen((row.Index for row in every), as_list(rows) or ["all"])
        text = writer([row for row in every if row.Index in names], self.attrs)
        with whole_file(Path(path), force=force) as scratch:
            scratch.write_text(text, "utf-8", newline="")

    def __repr__(self) -> str:
        try:
            return report(records(self), records(self.risks), self.attrs)
        except (AttributeError, KeyError, TypeError):  # Reshaped in place: it is an ordinary frame now.
            return super().__repr__()

    def _repr_html_(self) -> None:
        """Leave notebooks to show the report, which has the notes."""


def _columns(
    entries: list[Entry], attrs: dict, kept: bool, labelled: bool
) -> tuple[dict[str, Any], pd.Index]:
    index, columns = pd.Index([entry.name for entry in entries], name="name"), dict[str, Any]()
    for place, field in enumerate(Comparison._fields if labelled else ()):
        columns[field] = pd.Series([entry.comparison[place] for entry in entries], index, object)
    numbers = np.array([entry.line.interval for entry in entries], float).reshape(-1, len(Interval._fields))
    columns |= zip(Interval._fields, numbers.T, strict=True)
    scales = [kinds.scale_of(entry.name, attrs["scale"], attrs["link"]) for entry in entries]
    for scale, ratio in kinds.RATIO_COLUMNS.items():
        if scale in (kinds.LOG_ODDS_RATIO, kinds.SCALES[attrs["scale"]]):
            own = np.array([other == scale for other in scales], bool)
            with np.errstate(over="ignore"):
                for end, log in {"": "estimate", "_low": "low", "_high": "high"}.items():
                    columns[ratio + end] = np.where(own, np.exp(columns[log]), np.nan)
    columns["meaning"] = [kinds.meaning(entry.name, kept) for entry in entries]
    columns["note"] = [_note(entry.line) for entry in entries]
    columns["p_value"] = np.array([entry.line.p_value for entry in entries], float)
    return columns | {"scale": scales}, index


def _note(line: Line) -> str:
    if np.isnan(line.interval.estimate):
        return " ".join(["Withheld.", *line.notes])
    unbounded = [UNBOUNDED] if np.isinf(line.interval.high) else []
    return " ".join([*line.notes, *unbounded])


def _nested(frame: pd.DataFrame) -> list[dict[str, Any]]:
    columns = [column for column in frame.columns if column not in Comparison._fields]
    values = pd.DataFrame(frame)[columns].to_dict("records")
    nested: dict[Comparison, dict[str, Any]] = {}
    for row, own in zip(records(frame), values, strict=True):
        nested.setdefault(Comparison.of(row), {})[row.Index] = own | {"unbounded": row.figures.unbounded}
    return [comparison._asdict() | {"estimates": estimates} for comparison, estimates in nested.items()]
