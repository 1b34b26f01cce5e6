"""`derive eval`: reference values at one point."""

from typing import Any

import click

from derive.cli.options import json_option, law_option, link_option, parameters_option
from derive.cli.output import echo
from numeric.errors import InputError
from numeric.layout import aligned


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
def command(certified: bool, as_json: bool, **options: Any) -> None:
    """Print the true values, to any number of digits.

    They are the marginal mean m, the marginal predictor g, its slope, and the attenuation 1 - slope.
    --quantity adds any other. Numbers are read exactly: 0.1 is one tenth, and 1/3 is one third.
    """
    if options["where"] and options["quantity"] is None:
        raise InputError("--where gives values to the names in a formula, so it needs --quantity.")
    rows, record = _enclosures(**options) if certified else _values(**options)
    echo(as_json, aligned(rows), lambda: record)


def _values(quantity: str | None, where: tuple[str, ...], eta: str, **options: Any) -> tuple[list, dict]:
    import derive
    from numeric import reference

    asked = {} if quantity is None else {"value": derive.evaluate(quantity, eta, where=where, **options)}
    try:
        values = reference.evaluate(eta, **options) | asked
    except InputError:  # a formula may have a value where the mean has none
        if not (values := asked):
            raise
    shown = {name: _shown(value, options["digits"]) for name, value in values.items()}
    return list(shown.items()), shown


def _enclosures(quantity: str | None, digits: int, **options: Any) -> tuple[list, dict]:
    from derive.quantity.enclosures import enclose, printed
    from numeric.quantities import QUANTITIES

    names = {name: name for name in QUANTITIES} if quantity is None else {"value": quantity}
    found = {key: enclose(name, digits=digits, **options) for key, name in names.items()}
    ends = {key: printed(*pair, digits) for key, pair in found.items()}
    values = {key: "0.0" if low <= 0 <= high else _shown(low, digits) for key, (low, high) in found.items()}
    rows = [("", "at least", "at most"), *((key, *pair) for key, pair in ends.items())]
    return rows, values | {"enclosures": ends}


def _shown(value: Any, digits: int) -> str:
    from mpmath import nstr

    return nstr(value, digits, strip_zeros=False)
