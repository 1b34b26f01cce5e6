"""A forest plot of the confounding table."""

import textwrap
from collections.abc import Mapping
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from derive.plot import style
from numeric.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

# Each estimate's colour, its marker, and whether it is adjusted, and so filled.
LOOKS = {
    "marginal_unadjusted": (0, "o", False),
    "marginal_adjusted": (0, "o", True),
    "ipw_unadjusted": (3, "D", False),
    "ipw_adjusted": (3, "D", True),
    "conditional_unadjusted": (1, "^", False),
    "conditional_adjusted": (1, "^", True),
    "khb_reduced": (2, "s", False),
    "khb_full": (2, "s", True),
    "khb_naive": (4, "v", False),
}
_MOST_ROWS = 400
_ROW_INCHES = {"single": 0.34, "several": 0.135}
_FRAME_INCHES = 1.5
_WIDE_INCHES = 7.5
_KEY_COLUMNS = 3
_LABEL_WIDTH = 34
_NOTE_WIDTH = 72
_SMALL_POINTS = 7
_SMALL_LINE_POINTS = 1.5 * _SMALL_POINTS


def forest(table: "pd.DataFrame", *, ax: "Axes | None" = None, resize: bool = False) -> "Axes":
    """Draw the effects and intervals that `numeric.confounding` returned. Adjusted ones are filled.

    The key and the table's notes stand under the axes. With `resize`, or without `ax`, the figure is made
    as large as they and the rows need.
    """
    from numeric.confounding_analysis.reporting import kinds, texts

    if not {"estimate", "se", "low", "high", "note", "scale"} <= set(getattr(table, "columns", ())):
        raise InputError("forest draws the table that numeric.confounding returns.")
    attrs, several = table.attrs, "variable" in table
    drawn, left_out = _drawn(texts.records(table), attrs, several)
    bands = [list(own) for _, own in groupby(drawn, texts.Comparison.of if several else _look)]
    gaps = [number * (1 if several else 0.4) for number, band in enumerate(bands) for _ in band]
    heights = [place + gap for place, gap in enumerate(gaps)]
    resize, ax, notes = resize or ax is None, style.axes(ax), texts.Footnotes()

    handles = {}
    for y, row in zip(heights, drawn, strict=True):
        handles[row.Index] = _draw(ax, y, row.Index, texts.plotted(row), several)
    figures = ax.secondary_yaxis("right")
    shown = [notes.marked(row.figures.brief(), row.note) for row in drawn]
    figures.set_yticks(heights, shown, fontsize=_SMALL_POINTS if several else None)
    if several:
        _label_bands(ax, bands, [texts.Comparison.of(band[0]).texts(attrs.get("by")) for band in bands])
    else:
        ax.set_yticks(heights, [kinds.label(row.Index) for row in drawn])
    ax.set_ylim(heights[-1] + 1, -1)
    for side in (ax, figures):
        side.tick_params(axis="y", length=0)
        side.spines[["left", "right"]].set_visible(False)

    scale, is_ratio = drawn[0].scale.removeprefix("log "), drawn[0].scale in kinds.RATIO_COLUMNS
    ax.axvline(int(is_ratio), **style.REFERENCE_LINE)
    if is_ratio:
        _log_axis(ax)
    intervals = f" and {texts.interval_name(attrs)}" * any(row.figures.low for row in drawn)
    ax.set_xlabel(scale + intervals + " (log scale)" * is_ratio)
    about = {role: attrs.get("about", {}).get(role) for role in ("outcome", "exposure")}
    roles = ["outcome"] if several else list(about)
    style.title(ax, *(f"{role}: {about[role].replace(' counts as 1', '')}" for role in roles if about[role]))

    key = {kinds.label(name): handles[name] for name in LOOKS if name in handles}
    inches = _key_and_notes(ax, key, notes.lines([*left_out, *attrs.get("notes", [])]))
    if resize and (figure := ax.figure.figure):
        inches += _FRAME_INCHES + (heights[-1] + 1) * _ROW_INCHES["several" if several else "single"]
        figure.set_size_inches(_WIDE_INCHES if several else figure.get_figwidth(), inches)
    return ax


def _drawn(records: list[Any], attrs: Mapping[str, Any], several: bool) -> tuple[list[Any], list[str]]:
    """Return the rows to draw, which share one scale, and a note on those of another."""
    effects = [row for row in records if row.Index in LOOKS]
    if not attrs.get("rows"):
        extras = ("khb_naive", "conditional") if several else ("khb_naive",)
        effects = [row for row in effects if not row.Index.startswith(extras)] or effects
    if not effects:
        raise InputError(f"None of these rows can be drawn. The plot shows {', '.join(LOOKS)}.")
    asked = effects[-1] if attrs.get("link") == "probit" and attrs.get("scale") == "odds" else effects[0]
    drawn = [row for row in effects if row.scale == asked.scale]
    if len(drawn) > _MOST_ROWS:
        raise InputError(
            f"A figure holds {_MOST_ROWS} estimates, got {len(drawn):,}. Choose some with --rows."
        )
    others = ", ".join(dict.fromkeys(r.Index.partition("_")[0] for r in effects if r.scale != asked.scale))
    return drawn, [f"On another scale, and not drawn: {others}. Choose them with --rows."] * bool(others)


def _look(row: Any) -> int:
    return LOOKS[row.Index][0]


def _draw(ax: "Axes", y: float, name: str, values: list[float], small: bool) -> Any:
    (place, marker, adjusted), (value, low, high) = LOOKS[name], values
    colour = style.COLOURS[place]
    ax.plot([low, high], [y, y], color=colour, linewidth=1.2 if small else 1.8)
    face = colour if adjusted else "white"
    return ax.plot(value, y, marker, color=colour, markerfacecolor=face, markersize=4.5 if small else 7)[0]


def _label_bands(ax: "Axes", bands: list[list[Any]], labels: list[list[str]]) -> None:
    """Name each comparison beside its rows, and shade every other one."""
    ends = np.cumsum([len(band) + 1 for band in bands]) - 1
    starts = np.append(-1, ends[:-1])
    for start, end in zip(starts[::2], ends[::2], strict=True):
        ax.axhspan(start, end, color="0.95", linewidth=0, zorder=0)
    cut = [[t if len(t) <= _LABEL_WIDTH else f"{t[: _LABEL_WIDTH - 1]}…" for t in own] for own in labels]
    joined = [
        ("\n" if len(band) + 1 >= len(own) else "; ").join(own) for band, own in zip(bands, cut, strict=True)
    ]
    ax.set_yticks((starts + ends) / 2, joined, fontsize=_SMALL_POINTS + 1, parse_math=False)


def _log_axis(ax: "Axes") -> None:
    from matplotlib import ticker

    ax.set_xscale("log")
    decades = np.ptp(np.log10(ax.get_xlim()))
    steps = ticker.LogLocator(subs=(1, 2, 5) if decades < 2 else (1,), numticks=7)
    ax.xaxis.set(
        major_locator=ticker.MaxNLocator(6, steps=[1, 2, 5, 10]) if decades < 0.8 else steps,
        major_formatter=ticker.StrMethodFormatter("{x:g}"),
        minor_locator=ticker.NullLocator(),
    )


def _key_and_notes(ax: "Axes", key: Mapping[str, Any], notes: list[str]) -> float:
    """Put both under the axis's label, and return their height in inches."""
    from matplotlib.transforms import ScaledTranslation

    label_points = 36  # What the ticks and the label take.
    below = ax.transAxes + ScaledTranslation(0, -label_points / 72, ax.figure.dpi_scale_trans)
    ax.legend(
        list(key.values()),
        list(key),
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=below,
        ncols=_KEY_COLUMNS,
        fontsize=_SMALL_POINTS,
        frameon=False,
        columnspacing=0.8,
        handletextpad=0.1,
    )
    key_points = (1 + -(-len(key) // _KEY_COLUMNS)) * _SMALL_LINE_POINTS
    lines = [line for note in notes for line in textwrap.wrap(note, _NOTE_WIDTH)]
    if lines:
        ax.annotate(
            "\n".join(lines),
            (0.5, 0),
            (0, -label_points - key_points),
            xycoords="axes fraction",
            textcoords="offset points",
            ha="center",
            va="top",
            multialignment="left",
            fontsize=_SMALL_POINTS,
            parse_math=False,
        )
    return (key_points + len(lines) * _SMALL_LINE_POINTS) / 72
