"""`derive check`: judge a formula."""

import re
from typing import Any

import click

from derive.cli.options import json_option, law_option, limit_option, link_option, range_option
from derive.cli.output import echo


class FormulaCommand(click.Command):
    """Takes a word such as `-v/2 + eta` for the formula, not for an option."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        looks_like_formula = re.compile(r"-(?!-[a-z]|-$|h$|$)").match
        return super().parse_args(ctx, [f" {word}" if looks_like_formula(word) else word for word in args])


def judge(quantity: str, formula: str, **options: Any) -> Any:
    from derive.formula import check
    from derive.reading.source import MAX_LENGTH

    if formula == "-":
        formula = click.open_file("-", encoding="utf-8-sig", errors="replace").read(MAX_LENGTH + 1)
    return check(quantity, formula, **options)


@click.command("check", cls=FormulaCommand)
@click.argument("quantity")
@click.argument("formula")
@link_option
@law_option
@click.option(
    "--where",
    multiple=True,
    metavar="NAME=MEANING",
    help="Define a name, as in mu=eta, c=0.588 or x'beta=eta.",
)
@range_option("--eta", "Range of eta for the error and the order.  [default: -6 6; order at any eta]")
@range_option("--sd", "Range of sd to search.  [default: 0 2]")
@range_option("--var", "Range of the variance, in place of --sd.")
@limit_option
@click.option("--exact", is_flag=True, help="Claim that the formula is exact.")
@click.option(
    "--through", type=int, metavar="N", help="Claim that it is right through v^N, or order N of the limit."
)
@click.option("--within", type=float, metavar="TOL", help="Claim that its error is at most TOL.")
@click.option("--upper-bound", is_flag=True, help="Claim that it never falls below the truth.")
@click.option("--lower-bound", is_flag=True, help="Claim that it never exceeds the truth.")
@click.option("--certify", is_flag=True, help="Prove a bound on the error, within 1% of the largest.")
@click.option("--relative", is_flag=True, help="Measure and bound the error as a share of the truth.")
@click.option(
    "--free",
    multiple=True,
    metavar="A,B",
    help="Search for the constants with the least largest error, then certify. --where may start them.",
)
@json_option
def command(as_json: bool, **options: Any) -> None:
    """Judge a formula for a quantity.

    QUANTITY is a name, such as m, g, slope or icc, or a formula such as "E[q^2]". FORMULA is plain text, R,
    NumPy, Unicode or LaTeX, in eta, v or sigma, p and expectations;
    give - to read it from stdin. A trailing + O(v^2) is a claim too. Exits 1 unless every claim holds.

    \b
      derive check g "eta/sqrt(1 + 0.346 v)"
      derive check m "expit(eta/sqrt(1 + pi v/8))" --within 0.011
      derive check m "expit(eta/sqrt(1 + a v))" --free a
      derive check slope "1 - Var(q)/(m (1 - m))" --exact
      derive check m "pnorm(mu/sqrt(1 + s^2))" --link probit --where mu=eta,s=sd --exact
    """
    verdict = judge(**options)
    echo(as_json, verdict, verdict.as_dict, verdict.passed)
