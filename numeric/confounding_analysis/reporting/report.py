"""The table as printed: every row of one comparison, or a line for each of many."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from numeric.confounding_analysis.reporting import kinds
from numeric.confounding_analysis.reporting.texts import (
    UNBOUNDED,
    Comparison,
    Figures,
    Footnotes,
    facts,
    interval_name,
)
from numeric.paper import PaperTable, one_line

_WIDTH = 110
_FACT_INDENT = 17
_SHARES_A_LINE = 4
_TITLES = {
    "marginal": "Marginal: the odds of the mean risk",
    "marginal[": "Marginal, by confounder (Shapley)",
    "ipw": "Marginal, by inverse probability weighting",
    "conditional": "Conditional: the mean of the log odds",
    "khb": "KHB: conditional, with no interaction",
    "khb[": "KHB, by confounder",
}
_RISKS = {"risk_unadjusted": "unadjusted", "risk_adjusted": "standardised", "risk_ipw": "IPW"}
_SUMMARIES = {
    "Marginal": {
        "marginal_unadjusted": "unadjusted",
        "marginal_adjusted": "standardised",
        "marginal_percent": "confounding",
        "ipw_adjusted": "IPW",
    },
    "Conditional": {
        "conditional_unadjusted": "unadjusted",
        "conditional_adjusted": "adjusted",
        "conditional_percent": "confounding",
    },
    "KHB": {"khb_reduced": "reduced", "khb_full": "full", "khb_percent": "confounding"},
}


def report(estimates: list[Any], risks: list[Any], attrs: Mapping[str, Any]) -> str:
    notes, by = Footnotes(), attrs["by"]
    blocks = ["\n".join(_wrapped(f"{name:<{_FACT_INDENT}}", text) for name, text in facts(attrs).items())]
    blocks.append(_grid(f"Risks ({interval_name(attrs)})", _RISKS, risks, by, notes))
    if "comparison" in attrs or attrs["rows"]:
        blocks.append(_listing(estimates, attrs, notes))
        closing = _explanation({row.scale for row in estimates})
    else:
        blocks += _summaries(estimates, attrs, notes)
        closing = "Every estimate, with its se, is given by --rows all, --out and --json."
    marked = [_wrapped(f"{mark} ", note) for note, mark in notes.marks.items()]
    blocks.append("\n".join(filter(None, [closing, *marked, *(_wrapped("", n) for n in attrs["notes"])])))
    return "\n\n".join(filter(None, blocks))


def _listing(estimates: list[Any], attrs: Mapping[str, Any], notes: Footnotes) -> str:
    """Return a line for each estimate, under its section or, if there are several, its comparison."""
    if not estimates:
        return ""
    ratios = {kinds.RATIO_COLUMNS[row.scale] for row in estimates if row.scale in kinds.RATIO_COLUMNS}
    ratio = "ratio" if len(ratios) > 1 else "".join(ratios).replace("_", " ")

    def cells(row: Any) -> list[str]:
        return [f"  {one_line(row.Index)}", *row.figures.cells(), notes.mark(row.note), row.meaning]

    header = ["", "estimate", "se", ratio, interval_name(attrs), "", ""]
    table = PaperTable.of(header, ((_section(row, attrs), cells(row)) for row in estimates))
    return table.text(right=range(1, 4 + bool(ratio)))


def _section(row: Any, attrs: Mapping[str, Any]) -> str:
    if "comparison" not in attrs:
        return Comparison.of(row).heading(attrs["by"])
    title = _TITLES[kinds.family(row.Index) + "[" * ("[" in row.Index)]
    scale = kinds.scale_of(f"{kinds.family(row.Index)}_", attrs["scale"], attrs["link"])
    return title if scale == kinds.LOG_ODDS_RATIO else f"{title.partition(':')[0]}: {scale}s"


def _explanation(scales: set[str]) -> str:
    if scales.isdisjoint(kinds.RATIO_COLUMNS):
        return ""
    if scales <= {kinds.LOG_ODDS_RATIO, "percent", "ratio"}:
        return "Estimates and se are on the log scale; an interval beside an odds ratio is for that ratio."
    return "Beside a ratio, the estimate and se are on the log scale, and the interval is for that ratio."


def _summaries(estimates: list[Any], attrs: Mapping[str, Any], notes: Footnotes) -> list[str]:
    blocks, scales, by = [], {row.Index: row.scale for row in estimates}, attrs["by"]
    for title, columns in _SUMMARIES.items():
        if (first := next(iter(columns))) not in scales:
            continue
        heading = f"{title} {scales[first].removeprefix('log ')}s ({interval_name(attrs)})"
        blocks.append(_grid(heading, columns, estimates, by, notes))
        share = f"{kinds.family(first)}_share["
        whole = [n for n in scales if kinds.kind(n) == share and f"{n.partition(' = ')[0]}]" not in scales]
        for start in range(0, len(whole), _SHARES_A_LINE):
            some = {name: one_line(kinds.confounder(name)) for name in whole[start : start + _SHARES_A_LINE]}
            heading = f"{title} confounding by confounder: its part of the {scales[first]} (se)"
            blocks.append(_grid(heading, some, estimates, by, notes, Figures.with_se))
    return blocks


def _grid(
    title: str,
    columns: Mapping[str, str],
    records: Sequence[Any],
    by: str | None,
    notes: Footnotes,
    shown: Callable[[Figures], str] = Figures.brief,
) -> str:
    """Return a line for each comparison, with a column for each of some estimates."""
    cells: dict[Comparison, dict[str, str]] = {}
    for row in records:
        if row.Index in columns:
            # "unbounded" needs no note of its own beside each of many percentages.
            note = row.note.removesuffix(UNBOUNDED).strip()
            cells.setdefault(Comparison.of(row), {})[row.Index] = notes.marked(shown(row.figures), note)
    if not cells:
        return ""
    names = [name for name in columns if any(name in own for own in cells.values())]
    events = {one_line(comparison.event) for comparison in cells}
    common = events.pop() if len(events) == 1 else ""
    lines = []
    for comparison, own in cells.items():
        *subgroup, groups, event = comparison.texts(by)
        line = ["", groups, "" if common else event, *(own.get(name, "") for name in names)]
        lines.append((f" {subgroup[0]}" if subgroup else "", line))
    table = PaperTable.of(["", common, "", *(columns[name] for name in names)], lines)
    return f"{title}\n{table.text()}"


def _wrapped(label: str, text: str) -> str:
    return textwrap.fill(text, _WIDTH, initial_indent=label, subsequent_indent=" " * len(label))
