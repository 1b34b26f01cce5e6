"""`derive verify`: check the whole chain."""

from dataclasses import asdict

import click

from derive.cli.options import json_option, law_option, link_option
from derive.cli.output import echo


@click.command("verify")
@click.option("--order", type=int, metavar="N", help="Through v^N.  [default: 6, or the law's last]")
@link_option
@law_option
@json_option
def command(order: int | None, link: str, law: str, as_json: bool) -> None:
    """Check the series, their functions and the properties.

    Derives the series of each named quantity, lambdifies it, measures its error against quadrature,
    and runs the properties on the reference and the float64 functions. Exits 1 if any check fails.
    """
    from derive.verification import verify

    report = verify(order, link=link, law=law)
    echo(as_json, report, lambda: {"passed": report.passed, **asdict(report)}, report.passed)
