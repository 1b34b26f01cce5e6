"""A forest plot of the confounding table."""

import textwrap
from typing import TYPE_CHECKING

import numpy as np

from derive.plot import style
from numeric.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

# Each estimate's height, label and whether it is adjusted. The gaps set the three families apart.
ROWS = {
    "marginal_unadjusted": (0.0, "Marginal, unadjusted", False),
    "marginal_adjusted": (1.0, "Marginal, adjusted", True),
    "ipw_adjusted": (2.0, "Marginal, IPW", True),
    "conditional_unadjusted": (3.5, "Conditional, unadjusted", False),
    "conditional_adjusted": (4.5, "Conditional, adjusted", True),
    "khb_reduced": (6.0, "KHB, reduced", False),
    "khb_full": (7.0, "KHB, full", True),
}
ROLES = ("outcome", "exposure")
_NOTE_WIDTH = 72
_NOTE_POINTS = 7
_NOTE_LINE_INCHES = 1.25 * _NOTE_POINTS / 72


def forest(table: "pd.DataFrame", *, ax: "Axes | None" = None) -> "Axes":
    """Draw the odds ratios and intervals that `numeric.confounding` returned. Adjusted ones are filled.

    The table's notes stand under the axes.
    """
    from matplotlib import ticker

    from numeric.adjustment.report import odds_ratio_texts

    columns = ["odds_ratio", "odds_ratio_low", "odds_ratio_high"]
    if not set(columns) <= set(getattr(table, "columns", ())):
        raise InputError("forest draws the table that numeric.confounding returns.")
    rows = {name: row for name, row in ROWS.items() if name in table.index}

    marks, notes = _notes(table, list(rows))

    own_figure, ax = ax is None, style.axes(ax)
    if own_figure:
        make_room(ax, table)
    ax.set_xscale("log")
    ax.axvline(1, **style.REFERENCE_LINE)
    texts = []
    for name, (y, _, adjusted) in rows.items():
        ratio, low, high = table.loc[name, columns].to_numpy(float)
        colour = style.COLOURS[int(y // 3)]
        ax.plot([low, high], [y, y], color=colour, linewidth=1.8)
        ax.plot(ratio, y, "o", color=colour, markerfacecolor=colour if adjusted else "white", markersize=7)
        se = table.at[name, "se"] if "se" in table else np.nan
        shown = odds_ratio_texts([ratio, low, high], se)
        interval = "" if np.isnan(low) else " ({1}, {2})".format(*shown)
        texts.append(f"{shown[0] or 'withheld'}{interval}{marks.get(name, '')}")
    heights = [y for y, _, _ in rows.values()]
    ax.set_yticks(heights, [label for _, label, _ in rows.values()])
    ax.set_ylim(max(heights, default=0) + 0.7, min(heights, default=0) - 0.7)
    figures = ax.secondary_yaxis("right")
    figures.set_yticks(heights, texts)
    for side in (ax, figures):
        side.tick_params(axis="y", length=0)
        side.spines[["left", "right"]].set_visible(False)

    decades = np.ptp(np.log10(ax.get_xlim()))
    steps = ticker.LogLocator(subs=(1, 2, 5) if decades < 2 else (1,), numticks=7)
    ax.xaxis.set(
        major_locator=ticker.MaxNLocator(6, steps=[1, 2, 5, 10]) if decades < 0.8 else steps,
        major_formatter=ticker.StrMethodFormatter("{x:g}"),
        minor_locator=ticker.NullLocator(),
    )
    level = f"{100 * table.attrs['confidence']:g}% " if "confidence" in table.attrs else ""
    intervals = f" and {level}interval" if table["odds_ratio_low"].notna().any() else ""
    ax.set_xlabel(f"odds ratio{intervals} (log scale)")
    about = table.attrs.get("about", {})
    style.title(
        ax, *(f"{role}: {about[role].partition(' counts as 1')[0]}" for role in ROLES if role in about)
    )
    if notes:
        ax.annotate(
            "\n".join(notes),
            (0.5, 0),
            (0, -_NOTE_POINTS),
            xycoords=ax.xaxis.label,
            textcoords="offset points",
            ha="center",
            va="top",
            multialignment="left",
            fontsize=_NOTE_POINTS,
            parse_math=False,
        )
    return ax


def make_room(ax: "Axes", table: "pd.DataFrame") -> None:
    """Make the figure taller by the height of the table's notes."""
    lines = len(_notes(table, [name for name in ROWS if name in table.index])[1])
    if figure := ax.figure.figure:
        figure.set_figheight(figure.get_figheight() + lines * _NOTE_LINE_INCHES)


def _notes(table: "pd.DataFrame", names: list[str]) -> tuple[dict[str, str], list[str]]:
    """Return the mark of each row that has a note, and the lines of those notes and of the table's own."""
    noted = {name: note for name in names if "note" in table and (note := table.at[name, "note"])}
    marks = {note: f"[{mark}]" for mark, note in enumerate(dict.fromkeys(noted.values()), 1)}
    notes = [f"{mark} {note}" for note, mark in marks.items()] + table.attrs.get("notes", [])
    lines = [line for note in notes for line in textwrap.wrap(note, _NOTE_WIDTH)]
    return {name: f" {marks[note]}" for name, note in noted.items()}, lines
