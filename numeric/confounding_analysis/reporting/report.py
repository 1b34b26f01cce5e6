"""The table as printed: every row of one comparison, or a line for each of many."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from typing import Any

from numeric.confounding_analysis.reporting import rows
from numeric.confounding_analysis.reporting.texts import (
    UNBOUNDED,
    Comparison,
    Footnotes,
    facts,
    interval_name,
)
from numeric.layout import aligned
from numeric.paper import one_line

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
    ratios = {rows.RATIO_COLUMNS[row.scale] for row in estimates if row.scale in rows.RATIO_COLUMNS}
    ratio = "ratio" if len(ratios) > 1 else "".join(ratios).replace("_", " ")
    cells = [["", "estimate", "se", ratio, interval_name(attrs), "", ""]]
    for row in estimates:
        numbers = [*row.figures[:3], row.figures.interval()]
        cells.append([f"  {one_line(row.Index)}", *numbers, notes.mark(row.note), row.meaning])
    columns = [column for column in zip(*cells, strict=True) if any(column)]
    top, *texts = aligned(list(zip(*columns, strict=True)), right=range(1, 4 + bool(ratio))).split("\n")

    def title(row: Any) -> str:
        if "comparison" not in attrs:
            return "; ".join(Comparison.of(row).texts(attrs["by"]))
        section = rows.family(row.Index) + "[" * ("[" in row.Index)
        scale = rows.scale_of(f"{rows.family(row.Index)}_", attrs["scale"], attrs["link"])
        if scale == rows.LOG_ODDS_RATIO:
            return _TITLES[section]
        return f"{_TITLES[section].partition(':')[0]}: {scale}s"

    lines = [top]
    for heading, own in groupby(zip(estimates, texts, strict=True), lambda pair: title(pair[0])):
        lines += [heading, *(text for _, text in own)]
    return "\n".join(lines)


def _explanation(scales: set[str]) -> str:
    if scales.isdisjoint(rows.RATIO_COLUMNS):
        return ""
    if scales <= {rows.LOG_ODDS_RATIO, "percent", "ratio"}:
        return "Estimates and se are on the log scale; an interval beside an odds ratio is for that ratio."
    return "Beside a ratio, the estimate and se are on the log scale, and the interval is for that ratio."


def _summaries(estimates: list[Any], attrs: Mapping[str, Any], notes: Footnotes) -> list[str]:
    blocks, scales, by = [], {row.Index: row.scale for row in estimates}, attrs["by"]
    for title, columns in _SUMMARIES.items():
        if (first := next(iter(columns))) not in scales:
            continue
        heading = f"{title} {scales[first].removeprefix('log ')}s ({interval_name(attrs)})"
        blocks.append(_grid(heading, columns, estimates, by, notes))
        share = f"{rows.family(first)}_share["
        whole = [n for n in scales if rows.kind(n) == share and f"{n.partition(' = ')[0]}]" not in scales]
        for start in range(0, len(whole), _SHARES_A_LINE):
            some = {name: one_line(rows.confounder(name)) for name in whole[start : start + _SHARES_A_LINE]}
            heading = f"{title} confounding by confounder: its part of the {scales[first]} (se)"
            blocks.append(_grid(heading, some, estimates, by, notes, _with_se))
    return blocks


def _with_se(figures: Any) -> str:
    return figures.estimate + (figures.se and f" ({figures.se})")


def _grid(
    title: str,
    columns: Mapping[str, str],
    records: Sequence[Any],
    by: str | None,
    notes: Footnotes,
    shown: Callable[[Any], str] = lambda figures: figures.brief(),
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
    lines, subgroups = [["", common, *[""] * (not common), *map(columns.__getitem__, names)]], [""]
    for comparison, own in cells.items():
        *subgroup, groups, event = comparison.texts(by)
        lines.append(["", groups, *[event] * (not common), *(own.get(name, "") for name in names)])
        subgroups.append("".join(subgroup))
    texts = [title]
    for subgroup, some in groupby(
        zip(subgroups, aligned(lines).split("\n"), strict=True), lambda pair: pair[0]
    ):
        texts += [f" {subgroup}"] * bool(subgroup) + [text for _, text in some]
    return "\n".join(texts)


def _wrapped(label: str, text: str) -> str:
    return textwrap.fill(text, _WIDTH, initial_indent=label, subsequent_indent=" " * len(label))
