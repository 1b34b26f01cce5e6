"""`derive eval`: reference values at one point."""

from typing import Any

import click

from derive.cli.options import json_option, law_option, link_option, parameters_option
from derive.cli.output import echo_json, echo_table
from numeric.errors import InputError


@click.command()
@click.option("--eta", required=True, metavar="NUMBER", help="The conditional linear predictor.")
@click.option("--sd", metavar="NUMBER", help="Standard deviation of the random intercept.")
@click.option("--var", metavar="NUMBER", help="Its variance, instead of --sd.")
@click.option("--digits", default=20, show_default=True, help="Significant digits, up to 1000.")
@click.option("--quantity", help="A name, such as icc, or a formula, such as 'E[q (1 - q)]'.")
@click.option("--certified", is_flag=True, help="Print proved lower and upper bounds on each value.")
@parameters_option
@link_option
@law_option
@json_option
def command(
    eta: str,
    sd: str | None,
    var: str | None,
    digits: int,
    quantity: str | None,
    certified: bool,
    where: tuple[str, ...],
    link: str,
    law: str,
    as_json: bool,
) -> None:
    """Print the true values, to any number of digits.

    They are the marginal mean m, the marginal predictor g, its slope, and the attenuation 1 - slope.
    --quantity adds any other. Numbers are read exactly: 0.1 is one tenth, and 1/3 is one third.
    """
    from mpmath import nstr

    import derive
    from numeric import reference

    if where and quantity is None:
        raise InputError("--where gives values to the names in a formula, so it needs --quantity.")
    options: dict[str, Any] = {"sd": sd, "var": var, "link": link, "law": law, "digits": digits}
    if certified:
        _echo_enclosures(eta, quantity, where, options, as_json)
        return
    asked = {} if quantity is None else {"value": derive.evaluate(quantity, eta, where=where, **options)}
    try:
        values = reference.evaluate(eta, **options) | asked
    except InputError:  # a formula may have a value where the mean has none
        if not (values := asked):
            raise
    shown = {name: nstr(value, digits, strip_zeros=False) for name, value in values.items()}
    if as_json:
        echo_json(shown)
    else:
        echo_table(list(shown.items()))


def _echo_enclosures(
    eta: str, quantity: str | None, where: tuple[str, ...], options: dict[str, Any], as_json: bool
) -> None:
    from mpmath import nstr

    from derive.quantity.enclosures import enclose, printed

    names = (
        {name: name for name in ("m", "g", "slope", "attenuation")}
        if quantity is None
        else {"value": quantity}
    )
    found = {key: enclose(name, eta, where=where, **options) for key, name in names.items()}
    ends = {key: printed(*pair, options["digits"]) for key, pair in found.items()}
    if as_json:
        values = {
            key: nstr(low, options["digits"], strip_zeros=False) if low > 0 or high < 0 else "0.0"
            for key, (low, high) in found.items()
        }
        echo_json(values | {"enclosures": {key: list(pair) for key, pair in ends.items()}})
    else:
        echo_table([("", "at least", "at most"), *((key, *pair) for key, pair in ends.items())])
