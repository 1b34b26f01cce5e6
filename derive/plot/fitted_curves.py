"""The conditional and population-averaged curves of a fitted model."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from derive.plot import style
from numeric.arguments import Range, checked_range
from numeric.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from numeric.mixed import MixedModel
    from numeric.mixed.settings import Population

POINTS = 61


def average(
    model: "MixedModel",
    along: str,
    data: Any = None,
    *,
    weights: Any = None,
    offset: Any = None,
    **options: Any,
) -> "Axes":
    """Draw the mean against the variable `along`, at random effects of 0 and averaged over them.

    Both curves average over the rows of `data`, or else the fitted ones. `over` is the range, by default
    that of the rows. There is a pair of curves for each group of the columns `by`, and for each value in
    `at`, a dict of values or lists. `confidence` is that of the band, and `ax` the axes to draw on.
    """
    from numeric.mixed.settings import Population

    return draw(Population(model, data, weights, offset), along, **options)


def draw(
    population: "Population",
    along: str,
    *,
    over: Range | None = None,
    at: Mapping[str, Any] | None = None,
    by: str | Sequence[str] = (),
    confidence: float = 0.95,
    ax: "Axes | None" = None,
) -> "Axes":
    from matplotlib.lines import Line2D

    model = population.model
    along = model.design.variable(along)
    chosen = {name: np.atleast_1d(values).tolist() for name, values in (at or {}).items()}
    settings = population.settings(chosen, [by] if isinstance(by, str) else by)
    if model.design.choices(along):
        raise InputError(f"A curve runs along a number, and {along} has levels. Use it in --at or --by.")
    if along in settings[0].at:
        raise InputError(f"The curve runs along {along}, so --at cannot set it. Give its range in --over.")
    if len(settings) > len(style.COLOURS):
        raise InputError(f"A figure shows up to {len(style.COLOURS)} groups and values, got {len(settings)}.")
    x = np.linspace(*_span(population, along, over), POINTS)
    averaged = model.estimator("standardised", confidence)
    conditional = replace(averaged, b=np.zeros(model.effects.size))

    ax = style.axes(ax)
    key = [
        Line2D([], [], color="0.25", label="population-averaged"),
        Line2D([], [], color="0.25", linestyle="--", label="conditional (random effects at 0)"),
    ]
    for setting, colour, marker in zip(settings, style.COLOURS, style.MARKERS, strict=False):
        points = []
        for value in x:
            rows = population.rows(setting.at | {along: value})[setting.members]
            mean = averaged.mean(rows)
            points.append((mean.estimate, mean.low, mean.high, conditional.mean(rows).estimate))
        middle, low, high, at_zero = np.transpose(points)
        label = ", ".join(f"{name} = {value}" for name, value in setting.labels.items())
        ax.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
        marks: dict[str, Any] = {"marker": marker, "markevery": POINTS // 6, "markersize": 4} if label else {}
        (line,) = ax.plot(x, middle, color=colour, label=label.replace("$", r"\$"), **marks)
        ax.plot(x, at_zero, color=colour, linestyle="--", linewidth=1.2)
        key += [line] if label else []
    below: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.16), "ncols": 2}
    ax.legend(handles=key, frameon=False, fontsize="small", **below)
    ax.set_xlabel(along, parse_math=False)
    ax.set_ylabel("probability" if model.link.is_probability else "mean")
    fixed = [f"{name} = {value}" for name, value in setting.at.items() if name not in setting.labels]
    about = [f"At {', '.join(fixed)}."] if fixed else []
    if len(rows) > 1:
        about.append(f"Averaged over the rows; weights: {population.weighting(rows)}.")
    if model.uncertainty.label != "none":
        about.append(f"{100 * confidence:g}% pointwise bands cover the {model.uncertainty.label}.")
    about += [f"Warning: {warning}" for warning in population.warnings]
    style.title(ax, *(line for text in about for line in textwrap.wrap(text, 70)))
    return ax


def _span(population: "Population", along: str, over: Range | None) -> Range:
    from numeric.tables.columns import as_numbers

    if over is not None:
        return checked_range("over", over, -style.LARGEST_END, style.LARGEST_END)
    column = population.column(along)
    values = np.zeros(1) if column is None else as_numbers(column, allow_missing=False)
    if values.min() == values.max():
        raise InputError(f"The rows give no range of {along}. Name one with --over LOW HIGH.")
    return values.min(), values.max()
