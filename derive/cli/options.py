"""Options that several commands share."""

import click

link_option = click.option(
    "--link", default="logit", show_default=True, help="logit, probit, cloglog or log."
)
law_option = click.option(
    "--law",
    default="normal",
    show_default=True,
    help="Law of the random intercept: normal, two-point, uniform, logistic, laplace, 't(5)', "
    "'log-gamma(2)', bridge, 'discrete(-1:0.75, 3:0.25)' or 'mixture(-1:0.5:0.5, 1:0.5:0.5)'.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object and nothing else.")
