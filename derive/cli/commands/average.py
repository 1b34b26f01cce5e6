"""`derive average`: population-averaged effects of a fitted mixed model."""

from pathlib import Path
from typing import Any

import click

from derive.cli.options import FILE, confidence_option, json_option, out_option, table_options
from derive.cli.output import echo_json, echo_table
from numeric.errors import InputError
from numeric.writing import whole_file


@click.command("average")
@click.argument("model_file", metavar="MODEL.json", type=FILE)
@click.argument("data", required=False, type=FILE)
@click.option("--at", multiple=True, metavar="VAR=VALUE", help="Set a variable in every row. Repeatable.")
@click.option(
    "--contrast",
    multiple=True,
    metavar="VAR[=A,B]",
    help="Compare B with A: by default each level with the first, or 1 with 0. Repeatable.",
)
@click.option("--against", type=int, metavar="ROW", help="Compare every row with this one.")
@click.option("--slope", multiple=True, metavar="VAR", help="Local slopes along a variable. Repeatable.")
@click.option("--coefficients", is_flag=True, help="Marginal coefficients: least squares of g on X.")
@click.option("--weights", metavar="COLUMN", help="Weights of the rows in averages; 1 for equal weights.")
@click.option("--offset", metavar="COLUMN", help="The offset: a column or a number.")
@confidence_option
@out_option("Also write the results of every row to this CSV file.")
@table_options
@json_option
def command(
    model_file: Path,
    data: Path | None,
    at: tuple[str, ...],
    contrast: tuple[str, ...],
    against: int | None,
    slope: tuple[str, ...],
    coefficients: bool,
    weights: str | None,
    offset: str | None,
    confidence: float,
    out: Path | None,
    force: bool,
    as_json: bool,
    **reading: Any,
) -> None:
    """Average a fitted mixed model over its random effects.

    Gives conditional effects (the random effects at 0), population-averaged ones (over the random
    effects) and standardised ones (over those, then over the rows). The rows come from DATA (CSV, TSV,
    xlsx or Stata, matched by column name), or else from MODEL.json, which holds the estimates:

    \b
      {"names": ["(Intercept)", "x"], "beta": [-1.2, 0.9], "random_cov": 2.5}
    """
    from numeric import MixedModel, read_table
    from numeric.mixed.report import Report

    report = Report(
        MixedModel.load(model_file),
        None if data is None else read_table(data, **reading),
        list(map(_comparison, contrast)),
        against,
        slope,
        coefficients,
        confidence,
        at=dict(map(_setting, at)),
        weights=_column(weights),
        offset=_column(offset),
    )
    if out:
        with whole_file(out, force=force) as scratch:
            report.to_frame().to_csv(scratch)
    if as_json:
        echo_json(report.as_dict())
        return
    for title, table, notes in report.tables():
        click.echo(title)
        echo_table(table)
        click.echo("\n".join([*notes, ""]))
    click.echo(report.legend())


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--at takes VAR=VALUE, got {text!r:.60}.")
    return name.strip(), value.strip()


def _column(text: str | None) -> str | float | None:
    try:
        return None if text is None else float(text)
    except ValueError:
        return text


def _comparison(text: str) -> tuple[str, list[str]]:
    name, equals, given = text.partition("=")
    values = [value.strip() for value in given.split(",")] if equals else []
    if equals and len(values) != 2:
        raise InputError(f"--contrast takes VAR or VAR=A,B, got {text!r:.60}.")
    return name.strip(), values
