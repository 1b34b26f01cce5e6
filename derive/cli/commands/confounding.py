"""`derive confounding`: how much of an effect in a data file is confounding."""

import csv
from pathlib import Path
from typing import Any

import click

import numeric
from derive.cli.options import columns_option, confidence_option, json_option, out_option, table_options
from derive.cli.output import echo
from numeric.errors import InputError


def _choice(flag: str, choices: list[str], description: str) -> Any:
    kind = click.Choice(choices, case_sensitive=False)
    return click.option(flag, type=kind, default=choices[0], show_default=True, help=description)


def _groups(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> dict[str, list]:
    groups: dict[str, list] = {}
    for value in values:
        name, _, columns = (part.strip() for part in " ".join(value.split()).partition("="))
        if not (name and columns):
            raise InputError(f"--group takes a name and columns, as in age=age,age2, got {value!r:.60}.")
        groups.setdefault(name, []).extend(filter(None, next(csv.reader([columns], skipinitialspace=True))))
    return groups


def analyse(file: Path, exposure: tuple[str, ...], **options: Any) -> Any:
    reading = {
        name: options.pop(name) for name in ("sheet", "decimal", "encoding", "row_names", "short_rows")
    }
    frame = numeric.read_table(file, **reading)
    with_commas = {str(name).casefold() for name in frame if "," in str(name)}
    lists = ([text] if text.strip().casefold() in with_commas else text.split(",") for text in exposure)
    return numeric.confounding(frame, exposure=[name for own in lists for name in own], **options)


@click.command("confounding")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--outcome", required=True, metavar="Y", help="Column with two values, or see --outcome-type.")
@click.option(
    "--exposure",
    required=True,
    multiple=True,
    metavar="X",
    help="Column of levels or, for KHB, a number. Several: A,B, or repeat it.",
)
@columns_option(
    "--confounders", "Columns to adjust for. Put a name with a comma in double quotes.", required=True
)
@columns_option("--categorical", "Columns whose values are levels, whatever they look like.")
@columns_option("--concomitants", "Columns that every estimate is adjusted for, the unadjusted too.")
@click.option("--count", metavar="COLUMN", help="Column with the number of people in each row.")
@click.option("--weights", metavar="COLUMN", help="Column of sampling weights.")
@click.option("--cluster", metavar="COLUMN", help="Column that names each row's cluster.")
@click.option("--strata", metavar="COLUMN", help="Column of survey strata, in which clusters are nested.")
@click.option("--by", metavar="COLUMN", help="Column of subgroups, each analysed by itself.")
@_choice("--outcome-type", ["binary", "ordered", "multinomial"], "Kind of outcome.")
@columns_option("--outcome-levels", "The outcome's levels, from low to high or from the baseline.")
@click.option("--outcome-level", metavar="LABEL", help="The outcome's value that counts as 1.")
@click.option(
    "--reference", multiple=True, metavar="[X=]LEVEL", help="The level that the others are compared with."
)
@click.option("--exposure-level", metavar="LABEL", help="The exposure's value that counts as 1.")
@_choice("--link", ["logit", "probit"], "Link of the KHB models.")
@_choice(
    "--scale", ["odds", "risk", "difference"], "Of the marginal and IPW rows: two ratios, or a difference."
)
@_choice("--outcome-model", ["interaction", "main", "saturated"], "Model of the outcome.")
@_choice("--propensity-model", ["main", "saturated"], "Model of the exposure, for IPW.")
@click.option("--shapley", is_flag=True, help="Split marginal confounding by confounder.")
@click.option(
    "--group",
    "groups",
    multiple=True,
    callback=_groups,
    metavar="NAME=A,B",
    help="Confounders that share one part of the confounding.",
)
@_choice("--se", ["sandwich", "bootstrap", "stata", "stata-sureg", "stata-suest"], "Standard errors.")
@click.option("--replicates", default=1000, show_default=True, help="Resamples of the bootstrap.")
@click.option("--seed", default=0, show_default=True, help="Seed of the bootstrap.")
@confidence_option
@table_options
@columns_option("--rows", "Rows to give: names, families such as khb or risk, patterns with *, or all.")
@out_option("Also write the table to a .csv, .md or .tex file.")
@json_option
def command(as_json: bool, **options: Any) -> None:
    """Measure confounding in a data file.

    Gives the marginal, conditional, IPW and KHB effects, unadjusted and adjusted. FILE is text, xlsx,
    Stata, SPSS or SAS, with one row a person or, with --count, a group of people.
    """
    table = analyse(**options)
    echo(as_json, table, table.as_dict)
