"""The error of a formula over eta and sigma."""

from typing import TYPE_CHECKING

import numpy as np

from derive.plot import style
from numeric.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from derive.formula import Verdict

GRID = (121, 61)
DECADES = 4


def formula(verdict: "Verdict", *, ax: "Axes | None" = None) -> "Axes":
    """Map formula - truth over the ranges that `derive.check` searched, and mark the largest error found."""
    from matplotlib import colormaps, colors, ticker

    if not hasattr(verdict, "sd_range"):
        raise InputError(f"formula draws the result of derive.check, got {type(verdict).__name__}.")
    if verdict.eta_range[0] == verdict.eta_range[1] or verdict.sd_range[0] == verdict.sd_range[1]:
        raise InputError("A map needs ranges of eta and of sd that are wider than one point.")
    eta, sd = np.linspace(*verdict.eta_range, GRID[0]), np.linspace(*verdict.sd_range, GRID[1])
    error = verdict.error(eta[:, None], sd=sd).T
    # Beside a pole the largest values would take the whole scale, so there the top tenth is cut off.
    bounded = np.isfinite(verdict.max_error)
    largest = np.quantile(np.append(np.abs(error[np.isfinite(error)]), 0), 1 if bounded else 0.9)
    error = np.clip(error, -largest, largest)
    # A band a decade on either side, down to where the true values can no longer resolve an error.
    top = int(np.ceil(np.log10(max(largest, 1e-11))))
    steps = 10.0 ** np.arange(max(top - DECADES, -12), top + 1)
    levels = np.concatenate([-steps[::-1], steps])
    palette = colormaps["RdBu_r"](np.linspace(0.06, 0.94, len(levels) - 1))

    ax = style.axes(ax)
    ax.set_facecolor("0.6")  # Shows through where the formula has no value.
    bands = ax.contourf(eta, sd, np.ma.masked_invalid(error), levels, colors=colors.to_rgba_array(palette))
    label = "formula − true value" + ("" if bounded else f", cut off at ±{largest:.2g}")
    ax.figure.colorbar(bands, ax=ax, ticks=levels, format=ticker.LogFormatterMathtext(), label=label)
    found = "no error found"
    if verdict.at_eta is not None and verdict.at_sd is not None and verdict.max_error > verdict.resolution:
        ax.plot(
            verdict.at_eta, verdict.at_sd, "X", color="black", markeredgecolor="white", ms=10, clip_on=False
        )
        kind = "relative error" if verdict.relative else "error"
        found = (
            f"largest {kind} found {verdict.max_error:.3g} (✖)" if bounded else "the error is not finite at ✖"
        )
    ax.set(xlabel=style.ETA_LABEL, ylabel="σ of the random intercept")
    style.title(
        ax,
        f"{style.symbol(verdict.quantity)} ≈ {verdict.parsed}",
        f"{verdict.link} link, {verdict.law} law; {found}",
    )
    return ax
