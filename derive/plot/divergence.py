"""The error of a series against its order."""

from typing import TYPE_CHECKING, Any

import numpy as np

from derive.model.links import resolve_link
from derive.plot import style
from derive.quantity.definition import resolve_quantity
from derive.series.errors.pointwise import errors_by_order
from numeric.exact import exact
from numeric.model.laws import resolve_law

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Errors above this say no more than "useless", and would squeeze the part that matters.
LARGEST_SHOWN = 1e3


def orders(
    quantity: Any = "g",
    eta: Any = 0.5,
    *,
    sd: Any = None,
    var: Any = None,
    order: int = 40,
    link: Any = "logit",
    law: Any = "normal",
    where: Any = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw the measured error at `eta` of each order up to `order`, and ring the best of each spread."""
    from matplotlib.ticker import MaxNLocator

    shape, found = resolve_law(law), resolve_quantity(quantity, where, parameters=False)
    lines = [
        (label, errors_by_order(found, eta, link=link, max_order=order, **spread))
        for label, spread in style.spreads(sd, var, shape, (0.5, 0.7, 1))
    ]

    ax = style.axes(ax)
    ax.set_yscale("log", nonpositive="mask")
    for (label, errors), colour, marker in zip(lines, style.COLOURS, style.MARKERS, strict=False):
        best = int(np.argmin(errors))
        verdict = "still falling" if best == len(errors) - 1 else f"best order {best}"
        label = f"{label}: {verdict if errors[best] else f'no error found at order {best}'}"
        shown = [error or np.nan for error in errors]
        ax.plot(shown, label=label, color=colour, marker=marker, markersize=3.5, linewidth=1)
        ax.plot(best, shown[best], marker="o", markersize=11, fillstyle="none", color=colour)
    positive = [error for _, errors in lines for error in errors if error] or [1.0]
    ax.set_ylim(min(positive) / 30, min(max(positive) * 10, max(LARGEST_SHOWN, min(positive) * 1e6)))
    last = max(len(lines[0][1]) - 1, 1)
    ax.set_xlim(-last / 25, last + last / 25)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="order n: terms through $v^n$", ylabel="measured absolute error")
    style.title(
        ax,
        f"Series of {style.symbol(found.label)} at η = {float(exact('eta', eta)):g}",
        f"{resolve_link(link).name} link, {shape.label} random intercept",
    )
    ax.legend(frameon=False)
    return ax
