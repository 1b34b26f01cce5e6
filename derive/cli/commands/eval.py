"""`derive eval`: exact values at one point."""

import click

from derive.cli.options import json_option, law_option, link_option
from derive.cli.output import echo_json, echo_table


@click.command()
@click.option("--eta", required=True, metavar="NUMBER", help="The conditional linear predictor.")
@click.option("--sd", metavar="NUMBER", help="Standard deviation of the random intercept.")
@click.option("--var", metavar="NUMBER", help="Its variance, instead of --sd.")
@click.option("--digits", default=20, show_default=True, help="Significant digits, up to 1000.")
@link_option
@law_option
@json_option
def command(
    eta: str, sd: str | None, var: str | None, digits: int, link: str, law: str, as_json: bool
) -> None:
    """Print exact values, to any number of digits.

    They are the marginal mean m, the marginal predictor g, its slope, and the attenuation 1 - slope.
    Numbers are read exactly: 0.1 is one tenth, and 1/3 is one third.
    """
    from mpmath import nstr

    from numeric import reference

    values = reference.evaluate(eta, sd=sd, var=var, link=link, law=law, digits=digits)
    shown = {name: nstr(value, digits, strip_zeros=False) for name, value in values.items()}
    if as_json:
        echo_json(shown)
    else:
        echo_table(list(shown.items()))
