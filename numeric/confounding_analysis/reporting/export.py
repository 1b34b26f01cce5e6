"""The table as a file for a paper. Users' labels stay text in every format."""

import csv
import io
import math
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from numeric.confounding_analysis.reporting import rows
from numeric.confounding_analysis.reporting.texts import Comparison, Footnotes, facts, interval_name, one_line
from numeric.errors import InputError
from numeric.latex import latex_text

Writer = Callable[[list[Any], Mapping[str, Any]], str]
_NUMBERS = ["estimate", "se", "low", "high", "p_value"]
_FORMULA = re.compile(r"\s*(?:[=@]|[-+](?!\d+(?:\.\d+)?\Z))")  # How a spreadsheet tells one. -1 is a number.
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$^@]|(?<=:)/|(?<=www)\.")
_LEAST_P = 0.001
_LINES_A_PAGE = 40


def writer(path: Path) -> Writer:
    writers = {".csv": _csv, ".md": _markdown, ".tex": _latex}
    if path.suffix.lower() not in writers:
        raise InputError(f"--out must end in .csv, .md or .tex, got {path.name}.")
    return writers[path.suffix.lower()]


def _csv(records: list[Any], attrs: Mapping[str, Any]) -> str:
    """One rectangle at full precision. The notes on the whole analysis stand in every row."""

    def cell(value: object) -> object:
        if isinstance(value, str):
            return f"'{value}" if _FORMULA.match(value) else value
        return None if isinstance(value, float) and math.isnan(value) else value

    used = [column for scale, column in rows.RATIO_COLUMNS.items() if any(r.scale == scale for r in records)]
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


def _paper_table(
    records: list[Any], attrs: Mapping[str, Any]
) -> tuple[list[str], list[list[str]], list[str]]:
    """Return the header, the lines and the notes. A line of one cell heads the lines of a comparison."""
    notes, lines, last = Footnotes(), [], None
    for row in records:
        if (comparison := Comparison.of(row)) != last:
            lines.append(["; ".join(comparison.texts(attrs["by"]))])
        last, p = comparison, row.p_value
        p_text = "" if math.isnan(p) else f"< {_LEAST_P}" if p < _LEAST_P else f"{p:.3f}"
        label = notes.marked(rows.label(row.Index), row.note)
        lines.append([label, *row.figures[:3], row.figures.interval(), p_text])

    scales: dict[str, dict[str, None]] = {}
    for row in records:
        if row.scale not in ("percent", "ratio", "risk"):
            scales.setdefault(row.scale, {})[rows.label(row.Index).partition(",")[0]] = None
    units = "; ".join(f"{scale}s ({', '.join(families)})" for scale, families in scales.items())
    ratios = [scale.removeprefix("log ").capitalize() for scale in scales if scale in rows.RATIO_COLUMNS]
    header = [
        "",
        "Estimate",
        "SE",
        "Ratio" if len(ratios) > 1 else "".join(ratios),
        interval_name(attrs),
        "p",
    ]
    explanation = f"Estimates are {units}." + " An interval beside a ratio is for that ratio." * bool(ratios)
    header, *lines = (
        [cell for at, cell in enumerate(own) if not at or header[at]] for own in [header, *lines]
    )
    return header, lines, notes.lines([explanation] * bool(units) + _general_notes(attrs))


def _markdown(records: list[Any], attrs: Mapping[str, Any]) -> str:
    def escaped(text: str) -> str:
        return _MARKUP.sub(r"\\\g<0>", one_line(text))

    header, lines, notes = _paper_table(records, attrs)
    table = [list(map(escaped, header)), [":--"] + ["--:"] * (len(header) - 1)]
    for line in lines:
        cells = list(map(escaped, line))
        table.append(cells if len(line) > 1 else [f"**{cells[0]}**"] + [""] * (len(header) - 1))
    body = "\n".join(f"| {' | '.join(cells)} |" for cells in table)
    # A note may begin with a column's name, which could pass for a heading or an item of a list.
    paragraphs = (re.sub(r"^(\d*)([#+.)-])", r"\1\\\2", escaped(note)) for note in notes)
    return "\n\n".join([body, *paragraphs]) + "\n"


def _latex(records: list[Any], attrs: Mapping[str, Any]) -> str:
    """Needs no package. A long table is cut between comparisons, so that pages can break."""
    header, lines, notes = _paper_table(records, attrs)

    def line_text(cells: list[str]) -> str:
        if len(cells) == 1:
            return rf"\multicolumn{{{len(header)}}}{{l}}{{\textbf{{{latex_text(cells[0])}}}}} \\"
        numbers = (re.sub(r"(?<!e)-", "−", cell) for cell in cells[1:])
        return " & ".join(map(latex_text, [cells[0], *numbers])) + r" \\"

    comparisons: list[list[str]] = []
    for line in lines:
        if len(line) == 1 or len(comparisons[-1]) == _LINES_A_PAGE:
            comparisons.append([])
        comparisons[-1].append(line_text(line))
    pages: list[list[str]] = [[]]
    for own in comparisons:
        if len(pages[-1]) + len(own) > _LINES_A_PAGE:
            pages.append([])
        pages[-1] += own
    opening = [rf"\noindent\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}", r"\hline", line_text(header)]
    tables = ("\n".join([*opening, r"\hline", *page, r"\hline", r"\end{tabular}"]) for page in pages)
    footer = (rf"\noindent{{\footnotesize {latex_text(note)}\par}}" for note in notes)
    return "\n\n".join([*tables, *footer]) + "\n"
