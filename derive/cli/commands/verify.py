import click

from derive.cli.options import json_option, law_option, link_option
from derive.cli.output import echo_json


@click.command("verify")
@click.option("--order", type=int, help="Last power of v.  [default: 6, or the last that the law has]")
@link_option
@law_option
@json_option
def command(order: int | None, link: str, law: str, as_json: bool) -> None:
    """Check the series, their functions and the properties.

    Derives m, g and the slope, lambdifies them, measures their error against quadrature, and runs the
    Hypothesis properties on the reference and the float64 functions. Exits 1 if any check fails.
    """
    from dataclasses import asdict

    from derive.verification import verify

    report = verify(order, link=link, law=law)
    if as_json:
        echo_json({"passed": report.passed, **asdict(report)})
    else:
        click.echo(report)
    if not report.passed:
        raise SystemExit(1)
