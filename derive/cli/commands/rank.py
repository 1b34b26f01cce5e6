"""`derive rank`: the table of well-known approximations."""

import click

from derive.cli.options import json_option
from derive.cli.output import echo_json


@click.command("rank")
@json_option
def command(as_json: bool) -> None:
    """Rank the usual approximations to the marginal mean.

    Prints a Markdown table of their errors, for the logit link and a normal law.
    """
    from derive.formula.ranking import markdown, ranking

    if as_json:
        echo_json({"approximations": ranking()})
    else:
        click.echo(markdown(ranking()))
