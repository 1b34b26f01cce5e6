"""`derive rank`: the table of well-known approximations."""

import click


@click.command("rank")
def command() -> None:
    """Rank the well-known approximations to the logit-normal mean, as a Markdown table."""
    from derive.formula.ranking import ranking

    click.echo(ranking())
