"""`derive rank`: the table of well-known approximations."""

from typing import Any

import click

from derive.cli.options import json_option, range_option
from derive.cli.output import echo


@click.command("rank")
@range_option("--eta", "Range of eta.  [default: -6 6]")
@range_option("--sd", "Range of sd.  [default: 0 2]")
@json_option
def command(as_json: bool, **ranges: Any) -> None:
    """Rank the usual approximations to the marginal mean.

    Prints a Markdown table of their certified errors, for the logit link and a normal law. With no range
    given, it also searches for the error in g with eta in [-30, 30] and sd up to 4.
    """
    from derive.formula.ranking import markdown, ranking

    records = ranking(**ranges)
    echo(as_json, markdown(records), lambda: {"approximations": records})
