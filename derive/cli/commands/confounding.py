"""`derive confounding`: the odds ratios of a data file."""

from pathlib import Path
from typing import Any

import click

import numeric
from derive.cli.options import columns_option, confidence_option, json_option, table_options
from derive.cli.output import echo_json


def _choice(flag: str, choices: list[str], description: str) -> Any:
    kind = click.Choice(choices, case_sensitive=False)
    return click.option(flag, type=kind, default=choices[0], show_default=True, help=description)


def analyse(file: Path, **options: Any) -> Any:
    reading = {
        name: options.pop(name) for name in ("sheet", "decimal", "encoding", "row_names", "short_rows")
    }
    return numeric.confounding(numeric.read_table(file, **reading), **options)


@click.command("confounding")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--outcome", required=True, metavar="Y", help="Column with two values.")
@click.option("--exposure", required=True, metavar="X", help="Column with two values or, for KHB, a number.")
@columns_option(
    "--confounders", "Columns to adjust for. Put a name with a comma in double quotes.", required=True
)
@columns_option("--categorical", "Columns whose values are levels, whatever they look like.")
@columns_option("--concomitants", "Columns that stay in both KHB models.")
@click.option("--count", metavar="COLUMN", help="Column with the number of people in each row.")
@click.option("--weights", metavar="COLUMN", help="Column of sampling weights.")
@click.option("--cluster", metavar="COLUMN", help="Column that names each row's cluster.")
@click.option("--outcome-level", metavar="LABEL", help="The outcome's value that counts as 1.")
@click.option("--exposure-level", metavar="LABEL", help="The exposure's value that counts as 1.")
@_choice("--outcome-model", ["interaction", "main", "saturated"], "Model of the outcome.")
@_choice("--propensity-model", ["main", "saturated"], "Model of the exposure, for IPW.")
@_choice("--se", ["sandwich", "bootstrap", "stata", "stata-sureg", "stata-suest"], "Standard errors.")
@click.option("--replicates", default=1000, show_default=True, help="Resamples of the bootstrap.")
@click.option("--seed", default=0, show_default=True, help="Seed of the bootstrap.")
@confidence_option
@table_options
@json_option
def command(as_json: bool, **options: Any) -> None:
    """Measure confounding in a data file.

    Gives the marginal, conditional, IPW and KHB odds ratios, unadjusted and adjusted. FILE is text, xlsx,
    Stata, SPSS or SAS, with one row a person or, with --count, a group of people.
    """
    table = analyse(**options)
    if as_json:
        echo_json(table.as_dict())
    else:
        click.echo(table)
