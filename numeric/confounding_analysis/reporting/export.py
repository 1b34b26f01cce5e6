"""The table as a file for a paper."""

import csv
import io
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from numeric import paper
from numeric.confounding_analysis.reporting import kinds
from numeric.confounding_analysis.reporting.texts import Comparison, Footnotes, facts, interval_name
from numeric.errors import InputError

Writer = Callable[[list[Any], Mapping[str, Any]], str]
_NUMBERS = ["estimate", "se", "low", "high", "p_value"]
_LEAST_P = 0.001


def writer(path: Path) -> Writer:
    if (suffix := path.suffix.lower()) == ".csv":
        return _csv
    if suffix not in paper.WRITERS:
        raise InputError(f"--out must end in .csv, .md or .tex, got {path.name}.")
    return lambda records, attrs: paper.WRITERS[suffix](*_paper_table(records, attrs))


def _csv(records: list[Any], attrs: Mapping[str, Any]) -> str:
    """One rectangle at full precision. The notes on the whole analysis stand in every row."""

    def cell(value: object) -> object:
        if isinstance(value, str):
            return paper.spreadsheet_text(value)
        return None if isinstance(value, float) and math.isnan(value) else value

    used = [column for scale, column in kinds.RATIO_COLUMNS.items() if any(r.scale == scale for r in records)]
    ratios = [column + end for column in used for end in ("", "_low", "_high")]
    labels, columns = Comparison._fields[attrs["by"] is None :], ["scale", *_NUMBERS, *ratios, "note"]
    general = " ".join(_general_notes(attrs))
    text = io.StringIO()
    sheet = csv.writer(text, lineterminator="\n")
    sheet.writerow([*labels, "name", *columns, "analysis"])
    for row in records:
        values = [getattr(row, name, None) for name in (*labels, "Index", *columns)]
        sheet.writerow(map(cell, [*values, general]))
    return text.getvalue()


def _general_notes(attrs: Mapping[str, Any]) -> list[str]:
    about = " ".join(f"{name.capitalize()}: {text}." for name, text in facts(attrs).items())
    return [about, *attrs["notes"]]


def _paper_table(records: list[Any], attrs: Mapping[str, Any]) -> tuple[list[paper.PaperTable], list[str]]:
    """Return one table, with a heading for each comparison, and its notes."""
    notes = Footnotes()

    def cells(row: Any) -> list[str]:
        p = row.p_value
        p_text = "" if math.isnan(p) else f"< {_LEAST_P}" if p < _LEAST_P else f"{p:.3f}"
        return [notes.marked(kinds.label(row.Index), row.note), *row.figures.cells(), p_text]

    scales: dict[str, dict[str, None]] = {}
    for row in records:
        if row.scale not in ("percent", "ratio", "risk"):
            scales.setdefault(row.scale, {})[kinds.label(row.Index).partition(",")[0]] = None
    units = "; ".join(f"{scale}s ({', '.join(families)})" for scale, families in scales.items())
    ratios = [scale.removeprefix("log ").capitalize() for scale in scales if scale in kinds.RATIO_COLUMNS]
    header = [
        "",
        "Estimate",
        "SE",
        "Ratio" if len(ratios) > 1 else "".join(ratios),
        interval_name(attrs),
        "p",
    ]
    table = paper.PaperTable.of(
        header, ((Comparison.of(row).heading(attrs["by"]), cells(row)) for row in records)
    )
    explanation = f"Estimates are {units}." + " An interval beside a ratio is for that ratio." * bool(ratios)
    return [table], notes.lines([explanation] * bool(units) + _general_notes(attrs))
