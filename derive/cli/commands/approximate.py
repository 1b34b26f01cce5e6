"""`derive approximate`: a closed form that holds at every spread, or code for it."""

from typing import Any

import click

from derive.cli.options import json_option, law_option, link_option
from derive.cli.output import echo


@click.command()
@click.argument("quantity")
@click.option(
    "--tolerance",
    default=1e-9,
    show_default=True,
    help="The largest error allowed: absolute for g, and otherwise relative.",
)
@link_option
@law_option
@click.option("--format", "form", default="text", show_default=True, help="text, latex, python, r, c or js.")
@click.option("--name", help="The name of the exported function.  [default: approximation]")
@json_option
def command(form: str, name: str | None, as_json: bool, **options: Any) -> None:
    """Print a closed form that holds at every sigma, or code for it.

    QUANTITY is m (the marginal mean), complement (1 - m), g (the marginal predictor) or slope. The error is
    proved to be within the tolerance for every eta and sigma.
    """
    import derive

    found = derive.approximate(**options)
    printed = found.printed(form, name)
    record = {
        "quantity": found.quantity,
        "link": found.model.link.label,
        "law": found.model.given.label,
        "tolerance": found.tolerance,
        "error_bound": found.error_bound,
        "error": "relative" if found.is_relative else "absolute",
        "terms": found.terms,
        "printed": printed,
    }
    echo(as_json, printed, lambda: record)
