"""`derive average`: population-averaged effects of a fitted mixed model."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from derive.cli.options import FILE, confidence_option, json_option, out_option, table_options
from derive.cli.output import echo
from numeric.errors import InputError

if TYPE_CHECKING:
    from numeric.mixed.settings import Population


def _print_r_script(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        from numeric.mixed.r_script import r_script

        click.echo(r_script())
        context.exit()


@click.command("average")
@click.argument("model_file", metavar="MODEL.json", type=FILE)
@click.argument("data", required=False, type=FILE)
@click.option(
    "--at", multiple=True, metavar="VAR=A,B,...", help="Set a variable in every row, to each value."
)
@click.option("--by", multiple=True, metavar="COLUMN", help="Give results for each group of rows.")
@click.option(
    "--contrast",
    multiple=True,
    metavar="VAR[=A,B]",
    help="Compare B with A: by default each level with the first, or 1 with 0.",
)
@click.option("--against", type=int, metavar="ROW", help="Compare every row with this one.")
@click.option("--slope", multiple=True, metavar="VAR", help="Local slopes along a variable.")
@click.option(
    "--icc", is_flag=True, help="The intraclass correlation on both scales, and the median odds ratio."
)
@click.option("--coefficients", is_flag=True, help="Marginal coefficients: least squares of g on X.")
@click.option("--weights", metavar="COLUMN", help="Weights of the rows in averages; 1 for equal weights.")
@click.option("--offset", metavar="COLUMN", help="The offset: a column or a number.")
@confidence_option
@out_option("Also write every row to a .csv file, or the tables to a .md or .tex file.")
@table_options
@json_option
@click.option(
    "--r-script",
    is_flag=True,
    expose_value=False,
    callback=_print_r_script,
    help="Print the R file that defines write_model(fit, path), for lme4 and glmmTMB.",
)
def command(
    at: tuple[str, ...],
    by: tuple[str, ...],
    contrast: tuple[str, ...],
    against: int | None,
    slope: tuple[str, ...],
    icc: bool,
    coefficients: bool,
    confidence: float,
    out: Path | None,
    force: bool,
    as_json: bool,
    **inputs: Any,
) -> None:
    """Average a fitted mixed model over its random effects.

    Gives conditional effects (the random effects at 0), population-averaged ones (over the random
    effects) and standardised ones (over those, then over the rows). The rows are the fitted ones, or come
    from DATA, matched by column name. --at, --by, --contrast and --slope can be repeated.

    MODEL.json comes from R (see --r-script), or is typed:

    \b
      {"names": ["(Intercept)", "x"], "beta": [-1.2, 0.9], "random_cov": 2.5}
    """
    from numeric.mixed.questions import Questions
    from numeric.mixed.report import AverageReport

    population = read_population(**inputs)
    contrasts = [_comparison(population, text) for text in dict.fromkeys(contrast)]
    asked = Questions(contrasts, against, list(dict.fromkeys(slope)), coefficients, icc, confidence)
    report = AverageReport(population, asked, chosen_values(population, at), by)
    if out:
        report.write(out, force=force)
    echo(as_json, report, report.as_dict)


def read_population(
    model_file: Path, data: Path | None, weights: str | None, offset: str | None, **reading: Any
) -> "Population":
    from numeric import MixedModel, read_table
    from numeric.mixed.settings import Population

    if data is None and reading["missing"]:
        raise InputError("--missing is for a data file, and none is given.")
    model, table = MixedModel.load(model_file), None if data is None else read_table(data, **reading)
    population = Population(model, table, _column(weights), _column(offset))
    return population.complete() if reading["missing"] else population


def chosen_values(population: "Population", at: tuple[str, ...]) -> dict[str, list[str]]:
    chosen: dict[str, list[str]] = {}
    for text in at:
        variable, values = _assignment(population, text)
        if not values:
            raise InputError(f"--at takes VAR=VALUE or VAR=A,B,..., got {text!r:.60}.")
        chosen.setdefault(variable, []).extend(values)
    return chosen


def _comparison(population: "Population", text: str) -> tuple[str, list[str]]:
    variable, values = _assignment(population, text)
    if len(values) not in (0, 2):
        raise InputError(f"--contrast takes VAR or VAR=A,B, got {text!r:.60}.")
    return variable, values


def _assignment(population: "Population", text: str) -> tuple[str, list[str]]:
    """Read VAR or VAR=A,B,... A level may itself hold commas, as (20,40] does."""
    from numeric.tables.cells import position

    name, equals, given = text.partition("=")
    variable = population.model.design.variable(name.strip())
    levels = population.model.design.choices(variable) or []
    longest = max((level.count(",") + 1 for level in levels), default=1)
    pieces, values = given.split(",") if equals else [], []
    while pieces:
        runs = (
            size for size in range(longest, 1, -1) if position(",".join(pieces[:size]), levels) is not None
        )
        used = next(runs, 1)
        values.append(",".join(pieces[:used]).strip())
        del pieces[:used]
    return variable, values


def _column(text: str | None) -> str | float | None:
    try:
        return None if text is None else float(text)
    except ValueError:
        return text
