"""The look that all figures share. Matplotlib's global settings are left alone."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from numeric.errors import InputError
from numeric.model.laws import Law
from numeric.quantities import TABLE
from numeric.spread import float_spread

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FIGURE: dict[str, Any] = {"figsize": (6.0, 4.0), "layout": "constrained"}
ETA_LABEL = "conditional linear predictor η"
LARGEST_END = 1e300  # of an axis, whose length must not overflow
# Okabe and Ito's colour-blind safe colours. Dashes and markers tell the lines apart in grey too.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
DASHES = ("-", (0, (5, 2)), (0, (6, 1.5, 1, 1.5)), (0, (2, 1.2)), (0, (9, 2)), (0, (5, 1, 1, 1, 1, 1)))
MARKERS = "os^Dv<"
REFERENCE_LINE: dict[str, Any] = {"color": "0.25", "linewidth": 1.0, "linestyle": ":"}


def axes(ax: "Axes | None") -> "Axes":
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(**FIGURE).add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def symbol(label: str) -> str:
    return TABLE[label].symbol if label in TABLE else label


def title(ax: "Axes", *lines: str) -> None:
    """Set a title that may hold users' text, which must not be read as Matplotlib's mathematics."""
    cut = (line if len(line) <= 70 else f"{line[:69]}…" for line in lines)
    ax.set_title("\n".join(cut), loc="left", fontsize="medium", parse_math=False)


def spreads(sd: Any, var: Any, law: Law, default: Sequence[float]) -> list[tuple[str, dict[str, Any]]]:
    """Return the label of each line, and the keywords that give its law and spread."""
    if sd is None and var is None:
        if (variance := law.centring()[2]) is not None:
            return [(f"σ = {float(variance) ** 0.5:.3g}", {"law": law})]
        sd = default
    name, values = float_spread(sd, var)
    if not 1 <= values.size <= len(COLOURS):
        raise InputError(f"A figure shows 1 to {len(COLOURS)} values of {name}, got {values.size}.")
    if not np.isfinite(values).all():
        raise InputError(f"{name} must be finite, got {values}.")
    symbol = "σ" if name == "sd" else "v"
    return [
        (f"{symbol} = {value:g}", {name: value, "law": law.standardised()})
        for value in values.ravel().tolist()
    ]
