"""The marginal mean, the slope or any other quantity, as curves over eta."""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

import numeric
from derive.model import Model
from derive.model.links import resolve_link
from derive.plot import style
from derive.quantity.arrays import float_values
from derive.quantity.definition import Quantity, resolve_quantity
from derive.quantity.values import in_centred_effect
from numeric.arguments import checked_range
from numeric.arrays import FloatArray
from numeric.errors import InputError
from numeric.model.laws import resolve_law
from numeric.quantities import TABLE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

POINTS = 401
_UNSEEN = 1e-5  # a relative error that no figure shows
_LONGEST_LABEL = 60


def curves(
    *,
    sd: Any = None,
    var: Any = None,
    eta: Sequence[float] = (-6, 6),
    link: Any = "logit",
    law: Any = "normal",
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw the conditional curve f(eta) and, for each spread (default sd 1, 2, 4), the marginal m(eta)."""
    ax = _draw(resolve_quantity("m"), "conditional (σ = 0)", (1, 2, 4), sd, var, eta, link, law, ax)
    ax.set_ylabel("marginal mean m(η)")
    if _numeric_link(link).name == "log":
        ax.set_yscale("log")
    return ax


def slope(
    *,
    sd: Any = None,
    var: Any = None,
    eta: Sequence[float] = (-10, 10),
    link: Any = "logit",
    law: Any = "normal",
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw g'(eta), the marginal slope over the conditional one, for each spread (default sd 0.5 to 4)."""
    ax = _draw(resolve_quantity("slope"), "σ = 0", (0.5, 1, 2, 4), sd, var, eta, link, law, ax)
    ax.set_ylabel("g′(η): marginal over conditional slope")
    ax.set_ylim(0, max(1.05, ax.get_ylim()[1]))
    return ax


def quantity(
    quantity: Any,
    *,
    sd: Any = None,
    var: Any = None,
    eta: Sequence[float] = (-6, 6),
    link: Any = "logit",
    law: Any = "normal",
    where: Any = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw a named quantity, or a formula in E[...], over eta for each spread (default sd 0.5, 1, 2)."""
    found = resolve_quantity(quantity, where, parameters=False)
    ax = _draw(found, None, (0.5, 1, 2), sd, var, eta, link, law, ax)
    ax.set_ylabel(textwrap.shorten(style.symbol(found.label), _LONGEST_LABEL), parse_math=False)
    return ax


def _numeric_link(link: Any) -> numeric.Link:
    return link if isinstance(link, numeric.Link) else resolve_link(link).numeric()


def _values(found: Quantity, x: FloatArray, link: Any, law: Any, sd: Any = None, var: Any = None) -> Any:
    if found.name:
        function = getattr(numeric, TABLE[found.name].function)
        return function(x, sd=sd, var=var, link=_numeric_link(link), law=law)
    if sd is None and var is None:
        _, mean, var = law.centring()
        found = in_centred_effect(found, mean)
    spread = float(var) ** 0.5 if sd is None else sd
    return float_values(found, Model(link, law), x, spread, rtol=_UNSEEN, atol=_UNSEEN**2)


def _draw(
    found: Quantity,
    without_spread: str | None,
    default: Sequence[float],
    sd: Any,
    var: Any,
    eta: Sequence[float],
    link: Any,
    law: Any,
    ax: "Axes | None",
) -> "Axes":
    low, high = checked_range("eta", eta, -style.LARGEST_END, style.LARGEST_END)
    if low == high:
        raise InputError("A curve needs a range of eta that is wider than one point.")
    x, law = np.linspace(low, high, POINTS), resolve_law(law)
    spreads = style.spreads(sd, var, law, default)
    lines = [(label, _values(found, x, link, **spread)) for label, spread in spreads]

    ax = style.axes(ax)
    if without_spread:
        label = without_spread if var is None else without_spread.replace("σ", "v")
        ax.plot(x, _values(found, x, link, "normal", sd=0), label=label, **style.REFERENCE_LINE)
    for (label, y), colour, dashes in zip(lines, style.COLOURS, style.DASHES, strict=False):
        ax.plot(x, y, label=label, color=colour, linestyle=dashes, linewidth=1.8)
    ax.set(xlabel=style.ETA_LABEL, xlim=(low, high))
    style.title(ax, f"{_numeric_link(link).name} link, {law.label} random intercept")
    ax.legend(frameon=False)
    return ax
