"""`derive series`: print an expansion, how far it holds, or code for it."""

from typing import Any

import click

from derive.cli.commands.check import FormulaCommand
from derive.cli.options import json_option, law_option, limit_option, link_option, parameters_option
from derive.cli.output import echo
from numeric.errors import InputError

NOTATIONS = ("text", "latex")


@click.command(cls=FormulaCommand)
@click.argument("quantity")
@click.option("--order", default=2, show_default=True, metavar="N", help="Through v^N, up to 300.")
@limit_option
@link_option
@law_option
@parameters_option
@click.option("--format", "form", default="text", show_default=True, help="text, latex, python, r, c or js.")
@click.option("--name", help="The name of the exported function.  [default: series]")
@click.option(
    "--tolerance",
    "tolerances",
    type=float,
    multiple=True,
    default=(1e-3, 1e-6),
    help="Give the usable sigma for this absolute error; may be repeated.  [default: 1e-3 and 1e-6]",
)
@click.option(
    "--eta", metavar="NUMBER", help="Also report the error, best order, Padé value and bounds here."
)
@click.option("--sd", metavar="NUMBER", help="Standard deviation of the random intercept, with --eta.")
@click.option("--var", metavar="NUMBER", help="Its variance, instead of --sd.")
@click.option("--random-slope", is_flag=True, help="Expand the slope in x when x has a normal random slope.")
@json_option
def command(
    form: str,
    name: str | None,
    tolerances: tuple[float, ...],
    eta: str | None,
    sd: str | None,
    var: str | None,
    random_slope: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Print a series in the variance v, or code for it.

    QUANTITY is m, complement, g, slope, attenuation, variance, icc, inverse, or a formula in expectations
    such as 'E[q (1 - q)]'. Under the series stands the largest sigma up to which its error was measured to
    be small. --law also takes 'symbolic', which leaves the moments as symbols.

    With --limit, order N is through v^-N, exp(N eta) or exp(-N eta).
    """
    import derive
    from derive.series import report

    form = form.lower()
    if name is not None and form in NOTATIONS:
        raise InputError("--name names an exported function, so it needs a language as --format.")
    if eta is None and (sd or var):
        raise InputError("--sd and --var give the point at which to report the error, so they need --eta.")
    if eta is not None and form not in NOTATIONS:
        raise InputError("--eta reports on a printed series, so it needs --format text or latex.")
    series = derive.expand(**options)
    result: dict[str, Any]
    if random_slope:
        is_normal_slope = series.quantity == "slope" and series.law.label == "normal"
        if not is_normal_slope or form not in NOTATIONS or eta or options["limit"]:
            raise InputError(
                "--random-slope is for the slope under the normal law, in text or latex, "
                "without --eta or --limit."
            )
        result = report.of_random_slope(derive.expand_random_slope(series.order, link=series.link), form)
    elif form in NOTATIONS:
        point = None if eta is None else report.at_point(series, eta, sd, var)
        result = report.of_series(series, form, tolerances, point)
    else:
        from derive.series.code import source

        code = source(series.terms, form, "series" if name is None else name, tolerances)
        result = {"printed": code.rstrip()}
    echo(as_json, result["printed"], lambda: report.coefficients(series) | result)
