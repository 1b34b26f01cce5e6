"""`derive plot`: figures."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import derive
from derive.cli.commands import average, check, confounding
from derive.cli.options import given, law_option, link_option, out_option, parameters_option, range_option
from numeric.errors import InputError
from numeric.writing import whole_file

FORMATS = (".png", ".svg", ".pdf")

figure_option = out_option("A .png, .svg or .pdf file.", required=True)


def _spread_options(function: Any) -> Any:
    def numbers(
        context: click.Context, option: click.Parameter, texts: tuple[str, ...]
    ) -> list[float] | None:
        return [click.FLOAT(word, option, context) for text in texts for word in text.split(",")] or None

    for flag, what in (
        ("--var", "Variances, in place of --sd."),
        ("--sd", "Standard deviations, a line each."),
    ):
        function = click.option(flag, multiple=True, callback=numbers, metavar="A,B", help=what)(function)
    return link_option(law_option(figure_option(function)))


def _borrowed(source: click.Command, *unwanted: str) -> list[click.Parameter]:
    return [
        parameter
        for parameter in source.params
        if parameter.name not in ("as_json", "out", "force", *unwanted)
    ]


def _save(out: Path, force: bool, draw: Callable[[Any], object]) -> None:
    if out.suffix.lower() not in FORMATS:
        raise InputError(f"--out must end in .png, .svg or .pdf, got {out.name}.")
    from matplotlib import figure, rc_context

    from derive.plot.style import FIGURE

    canvas = figure.Figure(**FIGURE)
    draw(canvas.add_subplot())
    # Journals refuse Type 3 fonts, which are Matplotlib's default in a PDF.
    with whole_file(out, force=force) as scratch, rc_context({"pdf.fonttype": 42}):
        canvas.savefig(scratch, dpi=300)


@click.group("plot")
def command() -> None:
    """Draw a figure, to PNG, SVG or PDF."""


@command.command()
@range_option("--eta", "Range of eta.  [default: -6 6]")
@_spread_options
def curves(out: Path, force: bool, **options: Any) -> None:
    """The conditional curve against marginal ones."""
    _save(out, force, lambda ax: derive.plot.curves(ax=ax, **given(options)))


@command.command()
@range_option("--eta", "Range of eta.  [default: -10 10]")
@_spread_options
def slope(out: Path, force: bool, **options: Any) -> None:
    """The slope g' over eta, for several spreads."""
    _save(out, force, lambda ax: derive.plot.slope(ax=ax, **given(options)))


@command.command(cls=check.FormulaCommand)
@click.argument("quantity")
@range_option("--eta", "Range of eta.  [default: -6 6]")
@parameters_option
@_spread_options
def quantity(out: Path, force: bool, **options: Any) -> None:
    """Any quantity over eta, for several spreads.

    QUANTITY is a name, such as icc, or a formula, such as 'E[q (1 - q)]'.
    """
    _save(out, force, lambda ax: derive.plot.quantity(ax=ax, **given(options)))


@command.command(cls=check.FormulaCommand)
@click.argument("quantity", default="g")
@parameters_option
@click.option("--eta", default="0.5", show_default=True, metavar="NUMBER", help="Where to measure.")
@click.option("--order", default=40, show_default=True, metavar="N", help="The highest order shown.")
@_spread_options
def orders(out: Path, force: bool, **options: Any) -> None:
    """The error of a series against its order.

    QUANTITY is a name (g by default) or a formula.
    """
    _save(out, force, lambda ax: derive.plot.orders(ax=ax, **options))


_NOT_DRAWN = ("exact", "through", "within", "upper_bound", "lower_bound", "certify", "relative")


@command.command(cls=check.FormulaCommand, params=_borrowed(check.command, *_NOT_DRAWN))
@figure_option
def formula(out: Path, force: bool, **options: Any) -> None:
    """The error of a formula over eta and sigma. Reads FORMULA as `derive check` does."""
    _save(out, force, lambda ax: derive.plot.formula(check.judge(**options), ax=ax))


@command.command(params=_borrowed(confounding.command))
@figure_option
def forest(out: Path, force: bool, **options: Any) -> None:
    """The effects in a data file. Takes the options of `derive confounding`."""
    _save(out, force, lambda ax: derive.plot.forest(confounding.analyse(**options), ax=ax, resize=True))


@command.command(
    "average",
    params=_borrowed(average.command, "contrast", "against", "slope", "icc", "coefficients", "r_script"),
)
@click.option("--along", required=True, metavar="VAR", help="The variable on the horizontal axis.")
@range_option("--over", "Its range.  [default: that of the rows]")
@figure_option
def fitted(out: Path, force: bool, at: tuple[str, ...], **options: Any) -> None:
    """A fitted model's conditional and population-averaged curves. Reads it as `derive average` does."""
    from derive.plot.fitted_curves import draw

    shown = {name: options.pop(name) for name in ("along", "over", "by", "confidence")}
    population = average.read_population(**options)
    _save(out, force, lambda ax: draw(population, at=average.chosen_values(population, at), ax=ax, **shown))
