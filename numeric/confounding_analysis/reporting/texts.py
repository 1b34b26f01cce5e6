"""The words and figures that the report, the exported files and the forest plot share."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from numeric.confounding_analysis.estimates.lines import ROUNDING_ERROR
from numeric.confounding_analysis.reporting.kinds import RATIO_COLUMNS
from numeric.layout import positive_texts, warranted
from numeric.paper import one_line

UNBOUNDED = "Unbounded: the denominator cannot be told from 0."
_UNITLESS = ("percent", "ratio")


class Comparison(NamedTuple):
    """What a row is about. A risk has no reference, and an exposure that is an amount has no levels."""

    subgroup: str | None
    variable: str
    exposure: str | None
    reference: str | None
    outcome: str | None
    event: str

    @classmethod
    def of(cls, row: Any) -> "Comparison":
        return cls._make(getattr(row, field) for field in cls._fields)

    def texts(self, by: str | None) -> list[str]:
        """Return the subgroup if there is one, the groups compared, and the event."""
        if self.exposure is None:
            groups = f"{self.variable}, per unit"
        elif self.reference is None:
            groups = f"{self.variable} = {self.exposure}"
        else:
            groups = f"{self.variable}: {self.exposure} vs {self.reference}"
        subgroup = [] if self.subgroup is None else [f"{by} = {self.subgroup}"]
        return [one_line(text) for text in (*subgroup, groups, self.event)]

    def heading(self, by: str | None) -> str:
        return "; ".join(self.texts(by))


class Figures(NamedTuple):
    """A row's numbers as text. Where there is a `ratio`, the limits are its."""

    estimate: str
    se: str = ""
    ratio: str = ""
    low: str = ""
    high: str = ""
    unbounded: bool = False

    def interval(self, between: str = " to ") -> str:
        return "unbounded" if self.unbounded else self.low and f"{self.low}{between}{self.high}"

    def cells(self) -> list[str]:
        return [self.estimate, self.se, self.ratio, self.interval()]

    def with_se(self) -> str:
        return self.estimate + (self.se and f" ({self.se})")

    def brief(self) -> str:
        interval = self.interval(", ")
        return (self.ratio or self.estimate) + (interval and f" ({interval})")


def records(frame: pd.DataFrame) -> list[Any]:
    """Return the rows of a table, each with its comparison's fields and its `figures`."""
    only = {name: value for name, value in frame.attrs.get("comparison", {}).items() if name not in frame}
    plain = pd.DataFrame(frame).assign(**only)
    usual = plain.se[~plain["scale"].isin(_UNITLESS)].max()
    figures = pd.Series([_figures(row, usual) for row in plain.itertuples()], dtype=object).array
    return list(plain.assign(figures=figures).itertuples())


def _figures(row: Any, usual_se: float) -> Figures:
    if np.isnan(row.estimate):
        return Figures("withheld")
    # A difference with no confounders is exact.
    exact = row.se < ROUNDING_ERROR * (1 if row.scale in _UNITLESS else usual_se)

    def shown(value: float) -> str:
        if np.isnan(value):
            return ""
        text = f"{round(value, 6):zg}" if exact else warranted(value, row.se)
        return f"{text}%" if row.scale == "percent" else text

    ratio, low, high = "", shown(row.low), shown(row.high)
    if row.scale in RATIO_COLUMNS:
        ratio, low, high = positive_texts(plotted(row), np.nan if exact else row.se)
    return Figures(shown(row.estimate), shown(row.se), ratio, low, high, bool(np.isinf(row.high)))


def plotted(row: Any) -> list[float]:
    """Return the estimate and its limits, as ratios if they are logarithms."""
    if column := RATIO_COLUMNS.get(row.scale):
        return [getattr(row, column + end) for end in ("", "_low", "_high")]
    return [row.estimate, row.low, row.high]


class Footnotes:
    """Numbers the notes in the order in which they are first met."""

    def __init__(self) -> None:
        self.marks: dict[str, str] = {}

    def mark(self, note: str) -> str:
        return note and self.marks.setdefault(note, f"[{len(self.marks) + 1}]")

    def marked(self, text: str, note: str) -> str:
        return f"{text} {self.mark(note)}".strip()

    def lines(self, general: Iterable[str]) -> list[str]:
        return [*(f"{mark} {note}" for note, mark in self.marks.items()), *general]


def facts(attrs: Mapping[str, Any]) -> dict[str, str]:
    return {"n": f"{attrs['n']:,}"} | {name.replace("_", " "): text for name, text in attrs["about"].items()}


def interval_name(attrs: Mapping[str, Any]) -> str:
    return f"{100 * attrs['confidence']:g}% interval" if "confidence" in attrs else "interval"
