"""The returned table: a frame of estimates that prints itself as a report."""

import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from numeric.inference import Interval
from numeric.layout import aligned, warranted

_WIDTH = 110
_ROUNDING_ERROR = 1e-9  # Of a standard error, relative to those of its kind.
_LARGEST_RELATIVE_SE = 0.9  # So that an odds ratio keeps two digits.
_FAR_APART = 100
_SECTIONS = {
    "Marginal: the odds of the mean risk": {
        "marginal_unadjusted": "crude: each group with its own confounders",
        "marginal_adjusted": "both groups given everyone's confounders",
        "marginal_difference": "unadjusted less adjusted",
        "marginal_percent": "part of the unadjusted due to confounding",
    },
    "Marginal, by inverse probability weighting": {
        "ipw_adjusted": "both groups reweighted to everyone",
        "ipw_difference": "marginal unadjusted less IPW adjusted",
        "ipw_percent": "part of the crude due to confounding",
    },
    "Conditional: the mean of the log odds": {
        "conditional_unadjusted": "each group with its own confounders",
        "conditional_adjusted": "between people with the same confounders",
        "conditional_difference": "unadjusted less adjusted",
        "conditional_percent": "part of the unadjusted due to confounding",
    },
    "KHB: conditional, with no interaction": {
        "khb_reduced": "unadjusted, on the full model's scale",
        "khb_full": "adjusted: the full model's coefficient",
        "khb_difference": "reduced less full",
        "khb_percent": "part of the reduced due to confounding",
        "khb_naive": "the model without the confounders",
        "khb_rescaling": "reduced over naive: the change of scale",
    },
    "KHB, by confounder": {
        "khb_share[": "its part of khb_difference",
        "khb_percent[": "its part of khb_percent",
    },
}
_ODDS_RATIOS = {"odds_ratio": "estimate", "odds_ratio_low": "low", "odds_ratio_high": "high"}


class Line(NamedTuple):
    interval: Interval
    notes: tuple[str, ...]


def _kind(name: str) -> str:
    return "".join(name.partition("[")[:2])


def _is_ratio(name: str) -> bool:
    return _kind(name).endswith(("_percent", "_percent[", "_rescaling"))


class ConfoundingTable(pd.DataFrame):
    """One row an estimate. `attrs` holds n, dropped, confidence, about and notes.

    Whatever is taken or computed from it is a plain frame.
    """

    @classmethod
    def of(cls, lines: dict[str, Line], **attrs: Any) -> "ConfoundingTable":
        meanings = {kind: meaning for section in _SECTIONS.values() for kind, meaning in section.items()}
        names = sorted(lines, key=lambda name: list(meanings).index(_kind(name)))
        numbers = dict(zip(Interval._fields, np.transpose([lines[n].interval for n in names]), strict=True))
        ratios = np.array([_is_ratio(name) for name in names])
        with np.errstate(over="ignore"):
            odds = {own: np.where(ratios, np.nan, np.exp(numbers[log])) for own, log in _ODDS_RATIOS.items()}
        texts = {
            "meaning": [meanings[_kind(name)] for name in names],
            "note": [_note(lines[name]) for name in names],
        }
        table = cls(numbers | odds | texts, index=pd.Index(names, name="name"))
        table.attrs = attrs
        return table

    def as_dict(self) -> dict[str, Any]:
        """Return everything in plain Python types, as `derive confounding --json` prints it."""
        estimates = self.to_dict("index")
        for row in estimates.values():
            row["unbounded"] = bool(np.isinf(row["high"]))
        return {**self.attrs, "estimates": estimates}

    def __repr__(self) -> str:
        try:
            return _report(self)
        except (AttributeError, KeyError, TypeError):  # Reshaped in place: it is an ordinary frame now.
            return super().__repr__()

    def _repr_html_(self) -> None:
        """Leave notebooks to show the report, which has the notes."""


def _note(line: Line) -> str:
    if np.isnan(line.interval.estimate):
        return " ".join(["Withheld.", *line.notes])
    unbounded = ["Unbounded: the denominator cannot be told from 0."] if np.isinf(line.interval.high) else []
    return " ".join([*line.notes, *unbounded])


def _report(table: ConfoundingTable) -> str:
    attrs = table.attrs
    facts = {"n": f"{attrs['n']:,}", **attrs["about"]}
    lines = [_wrapped(f"{label.replace('_', ' '):<17}", text) for label, text in facts.items()]
    marks = {note: f"[{mark}]" for mark, note in enumerate(dict.fromkeys(filter(None, table.note)), 1)}
    heading = ["", "estimate", "se", "odds ratio", f"{100 * attrs['confidence']:g}% interval", "", ""]
    scale = table.se[~table.index.map(_is_ratio).to_numpy(bool)].max()
    rows = [[*_cells(row, scale), marks.get(row.note, ""), row.meaning] for row in table.itertuples()]
    columns = [column for column in zip(heading, *rows, strict=True) if any(column)]
    top, *texts = aligned(list(zip(*columns, strict=True)), right=range(1, 5)).split("\n")

    lines += ["", top]
    for title, kinds in _SECTIONS.items():
        if own := [text for name, text in zip(table.index, texts, strict=True) if _kind(name) in kinds]:
            lines += [title, *own]
    lines += [
        "",
        "Estimates and se are on the log scale; an interval beside an odds ratio is for that ratio.",
    ]
    lines += [_wrapped(f"{mark} ", note) for note, mark in marks.items()]
    return "\n".join(lines + [_wrapped("", note) for note in attrs["notes"]])


def _cells(row: Any, scale: float) -> list[str]:
    name = "  " + " ".join(row.Index.splitlines())
    if np.isnan(row.estimate):
        return [name, "withheld", "", "", ""]
    ratio = _is_ratio(row.Index)
    unit = "%" if ratio and row.Index != "khb_rescaling" else ""
    exact = row.se < _ROUNDING_ERROR * (1 if ratio else scale)  # As is a difference with no confounders.

    def shown(value: float) -> str:
        if np.isnan(value):
            return ""
        return (f"{round(value, 6):zg}" if exact else warranted(value, row.se)) + unit

    if ratio:
        odds, low, high = "", shown(row.low), shown(row.high)
    else:
        odds, low, high = odds_ratio_texts(
            [getattr(row, own) for own in _ODDS_RATIOS], np.nan if exact else row.se
        )
    interval = "unbounded" if np.isinf(row.high) else low and f"{low} to {high}"
    return [name, shown(row.estimate), shown(row.se), odds, interval]


def odds_ratio_texts(values: Sequence[float], se: float) -> list[str]:
    """Return an odds ratio and its interval's ends, to the digits that the `se` of its logarithm warrants.

    >>> odds_ratio_texts([5.321, 3.738, 7.573], 0.18), odds_ratio_texts([1.00001234], 2e-6)
    (['5.32', '3.74', '7.57'], ['1.0000123'])
    """
    # They share their last decimal place, unless they are far apart.
    sizes = [max(min(values), value / _FAR_APART) for value in values]
    return [
        "" if np.isnan(value) else warranted(value, size * min(se, _LARGEST_RELATIVE_SE))
        for value, size in zip(values, sizes, strict=True)
    ]


def _wrapped(label: str, text: str) -> str:
    return textwrap.fill(text, _WIDTH, initial_indent=label, subsequent_indent=" " * len(label))
