"""Options that several commands share."""

import csv
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from numeric.writing import require_writable

FILE = click.Path(dir_okay=False, path_type=Path)
OUTPUT_FILE = click.Path(dir_okay=False, readable=False, path_type=Path)

link_option = click.option(
    "--link", default="logit", show_default=True, help="logit, probit, cloglog or log."
)
law_option = click.option(
    "--law",
    default="normal",
    show_default=True,
    help="Law of the random intercept: normal, two-point, uniform, logistic, laplace, 't(5)', "
    "'log-gamma(2)', bridge, 'discrete(-1:0.75, 3:0.25)' or 'mixture(-1:0.5:0.5, 1:0.5:0.5)'.",
)
parameters_option = click.option(
    "--where", multiple=True, metavar="NAME=VALUE", help="Values for a formula's other names, as in beta=0.7."
)
limit_option = click.option(
    "--limit", metavar="LIMIT", help="sd=inf (at fixed eta/sd), eta=-inf or eta=inf, in place of small v."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object and nothing else.")
confidence_option = click.option(
    "--confidence", default=0.95, show_default=True, help="Coverage of the intervals."
)


def range_option(name: str, text: str) -> Any:
    return click.option(name, type=(float, float), metavar="LOW HIGH", help=text)


def force_option(command: Callable[..., None]) -> Any:
    """Add --force, and check each OUTPUT_FILE before the command runs. Every other path is an input."""

    @functools.wraps(command)
    def checked(**options: Any) -> None:
        outputs: list[Path] = []
        inputs: list[Path] = []
        for parameter in click.get_current_context().command.params:
            if isinstance(parameter.type, click.Path) and (value := options.get(parameter.name or "")):
                paths = value if isinstance(value, tuple) else [value]
                (outputs if parameter.type is OUTPUT_FILE else inputs).extend(map(Path, paths))
        for path in outputs:
            require_writable(path, force=options["force"], inputs=inputs)
        command(**options)

    return click.option("--force", is_flag=True, help="Replace the output file if it exists.")(checked)


def out_option(text: str, required: bool = False) -> Any:
    """Add --out and --force. The command writes through `whole_file(out, force=force)`."""
    option = click.option("--out", type=OUTPUT_FILE, required=required, help=text)
    return lambda command: option(force_option(command))


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Drop the options that were left out, so that the function's own defaults apply."""
    return {name: value for name, value in options.items() if value is not None}


def columns_option(flag: str, text: str, required: bool = False) -> Any:
    """Add an option that lists columns. Repeating it adds to the list."""

    def split(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> list[str]:
        rows = csv.reader((" ".join(value.split()) for value in values), skipinitialspace=True)
        return [name.strip() for row in rows for name in row if name.strip()]

    return click.option(flag, metavar="A,B", multiple=True, required=required, callback=split, help=text)


def table_options(command: Any) -> Any:
    """Add the options of `numeric.read_table`."""
    options = [
        click.option(
            "--missing",
            multiple=True,
            metavar="[COLUMN=]A,B",
            help="Codes or labels that mean missing: 9,99 or school=99.",
        ),
        columns_option("--numeric", "Columns that are numbers, whatever they look like."),
        click.option("--sheet", help="Worksheet of an xlsx file.  [default: the first with data]"),
        click.option(
            "--decimal", type=click.Choice([".", ","]), help="Decimal mark, where the file leaves it open."
        ),
        click.option("--encoding", help="Encoding, if not UTF-8, UTF-16 or Windows-1252."),
        click.option("--row-names", is_flag=True, help="The header has no name for the first column."),
        click.option(
            "--short-rows", is_flag=True, help="A row shorter than the header ends in missing values."
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command
