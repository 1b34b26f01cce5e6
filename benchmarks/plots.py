"""Figures, drawn and saved as PNG. Most of the time is Matplotlib's own, so a bare line plot is the floor."""

import io
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

import derive
import numeric
from benchmarks.timing import Row, best_time, command_row
from derive.plot.style import FIGURE

FORMULA = "eta/sqrt(1 + 0.346 v)"
SIX = [0.25, 0.5, 1, 2, 4, 8]
COUNTS = pd.DataFrame(
    {
        "y": [1, 0] * 4,
        "x": [0, 0, 1, 1] * 2,
        "z": [0] * 4 + [1] * 4,
        "n": [60, 240, 100, 150, 180, 20, 240, 10],
    }
)


def save(draw: Callable[..., object]) -> None:
    figure = Figure(**FIGURE)
    draw(ax=figure.add_subplot())
    figure.savefig(io.BytesIO(), dpi=300)


def rows() -> Iterator[Row]:
    plot = derive.plot
    floor = best_time(partial(save, lambda ax: ax.plot([0, 1])))
    for label, draw in {
        "`plot.curves`": plot.curves,
        "`plot.slope`": plot.slope,
        "`plot.slope`, cloglog and t(5), six spreads": partial(
            plot.slope, sd=SIX, link="cloglog", law="t(5)"
        ),
        "`plot.orders`": plot.orders,
        "`plot.orders`, order 100, six spreads": partial(plot.orders, sd=SIX, order=100),
        "`plot.formula`": partial(plot.formula, derive.check("g", FORMULA)),
        "`plot.formula`, Laplace law": partial(plot.formula, derive.check("g", FORMULA, law="laplace")),
        "`plot.forest`": partial(plot.forest, numeric.confounding(COUNTS, "y", "x", ["z"], count="n")),
    }.items():
        yield Row(label, best_time(partial(save, draw)), "one bare line", floor)

    with tempfile.TemporaryDirectory() as folder:
        counts, out = Path(folder) / "counts.csv", Path(folder) / "figure.png"
        COUNTS.to_csv(counts, index=False)
        roles = ["--outcome=y", "--exposure=x", "--confounders=z", "--count=n"]
        for arguments in (
            ["curves"],
            ["slope"],
            ["orders"],
            ["formula", "g", FORMULA],
            ["forest", str(counts), *roles],
        ):
            row = command_row("plot", *arguments, f"--out={out}", "--force")
            yield replace(row, job=f"`derive plot {arguments[0]}`")
