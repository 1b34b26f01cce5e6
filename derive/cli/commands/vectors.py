"""`derive vectors`: test vectors for code in other languages."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from derive.cli.options import (
    OUTPUT_FILE,
    force_option,
    json_option,
    law_option,
    link_option,
    range_option,
    table_options,
)
from derive.cli.output import echo
from numeric.layout import aligned


@click.group("vectors")
def command() -> None:
    """Test code in any language, through CSV files."""


@command.command()
@click.argument("file", type=OUTPUT_FILE, required=False)
@click.option(
    "--quantity", "quantities", multiple=True, help="Give true values of this alone; may be repeated."
)
@link_option
@law_option
@range_option("--eta", "Keep every point within this range.")
@range_option("--sd", "Likewise for the standard deviation.")
@click.option(
    "--scattered", default=200, show_default=True, help="Points besides the grid and the hard ones."
)
@force_option
def write(file: Path | None, **options: Any) -> None:
    """Write test vectors as CSV, to FILE or to stdout.

    Add your answers as a column named after the quantity, such as m, then run `derive vectors judge`.
    """
    from numeric.testing import write_vectors

    rows = write_vectors(file or sys.stdout, **options)
    if file:
        click.echo(f"Wrote {rows} test vectors to {file}.", err=True)


@command.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--quantity", help="A named quantity, such as m or icc.  [default: each that has a column]")
@click.option("--column", help="The column that holds the quantity, if it has another name.")
@click.option("--rtol", default=1e-6, show_default=True, help="Relative error allowed.")
@click.option("--atol", default=0.0, show_default=True, help="Absolute error allowed on top.")
@click.option("--link", help="As for `write`.  [default: the file's link column, else logit]")
@click.option("--law", help="As for `write`.  [default: the file's law column, else normal]")
@table_options
@json_option
def judge(file: Path, as_json: bool, **options: Any) -> None:
    """Judge the answers in FILE.

    FILE needs the columns eta and sd (or var), and answers named after their quantities, such as m or icc.
    Exits 1 if any is wrong or missing.
    """
    from numeric import read_table
    from numeric.testing import judge_answers

    asked = {name: options.pop(name) for name in ("quantity", "column", "rtol", "atol", "link", "law")}
    verdict = judge_answers(read_table(file, **options), **asked)
    judgements = [
        vars(judgement) | {"violations": {found.name: str(found) for found in judgement.violations}}
        for judgement in verdict.judgements
    ]
    record = {"passed": verdict.passed, **vars(verdict), "judgements": judgements}
    echo(as_json, "\n\n".join(_paragraphs(verdict)), lambda: record, verdict.passed)


def _paragraphs(verdict: Any) -> Iterator[str]:
    yield f"{verdict.points} points, {verdict.link} link, {verdict.law} law"
    rows = [
        [j.quantity, str(j.wrong), f"{j.max_error:.2g}", f"eta={j.at_eta:g}, sd={j.at_sd:g}"]
        for j in verdict.judgements
    ]
    yield aligned([["quantity", "wrong", "largest relative error", "at"], *rows])
    for judgement in verdict.judgements:
        if faults := [f"  {violation.name}, {violation}" for violation in judgement.violations]:
            yield "\n".join(filter(None, [f"{judgement.quantity} fails:", *faults, judgement.hint]))
    if verdict.missing:
        yield f"{verdict.missing} of the cases that were written are not in the file."
    yield "Passed." if verdict.passed else "FAILED."
