"""`derive average`: population-averaged effects of a fitted mixed model."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from derive.cli.options import confidence_option, json_option, table_options
from derive.cli.output import echo_json, echo_table, whole_file
from numeric.errors import InputError

if TYPE_CHECKING:
    from numeric.mixed import Estimate, MixedModel
    from numeric.mixed.summary import Summary

FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("average")
@click.argument("model_file", metavar="MODEL.json", type=FILE)
@click.argument("data", required=False, type=FILE)
@click.option("--at", multiple=True, metavar="VAR=VALUE", help="Set a variable in every row. Repeatable.")
@click.option(
    "--contrast",
    multiple=True,
    metavar="VAR[=A,B]",
    help="Compare B with A: by default each level with the first, or 1 with 0. Repeatable.",
)
@click.option("--against", type=int, metavar="ROW", help="Compare every row with this one.")
@click.option("--slope", multiple=True, metavar="VAR", help="Local slopes along a variable. Repeatable.")
@click.option("--coefficients", is_flag=True, help="Marginal coefficients: least squares of g on X.")
@click.option("--weights", metavar="COLUMN", help="Weights of the rows in averages; 1 for equal weights.")
@click.option("--offset", metavar="COLUMN", help="The offset: a column or a number.")
@confidence_option
@click.option("--out", type=FILE, help="Also write the results of every row to this CSV file.")
@table_options
@json_option
def command(
    model_file: Path,
    data: Path | None,
    at: tuple[str, ...],
    contrast: tuple[str, ...],
    against: int | None,
    slope: tuple[str, ...],
    coefficients: bool,
    weights: str | None,
    offset: str | None,
    confidence: float,
    out: Path | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Conditional, population-averaged and standardised effects of a fitted mixed model.

    The rows come from DATA (CSV, TSV, xlsx or Stata, matched by column name), or else from the model
    file. Conditional: the random effects at 0. Population-averaged: over the random effects.
    Standardised: over the random effects, then over the rows.
    """
    from numeric import MixedModel, read_table
    from numeric.mixed.results import ESTIMANDS
    from numeric.mixed.summary import Summary

    if (
        out
        and out.exists()
        and any(path and path.exists() and out.samefile(path) for path in (model_file, data))
    ):
        raise InputError(f"--out would overwrite the input {out}.")
    model = MixedModel.load(model_file)
    X = None if data is None else read_table(data, **reading)
    options: Any = {"at": dict(map(_setting, at)), "weights": _column(weights), "offset": _column(offset)}
    comparisons = [pair for text in contrast for pair in _comparisons(model, text)]
    if X is None and not model.has_rows:
        # With no rows at all, a compared variable has no value of its own: its means are at the first.
        options["at"] = {variable: values[0] for variable, values in comparisons} | options["at"]
    rows = model.rows(X, **options)
    labels = range(1, len(rows) + 1) if X is None else X.index

    means = [
        mean(rows, confidence=confidence)
        for mean in (model.conditional_mean, model.marginal_mean, model.standardised_mean)
    ]
    where = ", ".join(f"{name} = {value}" for name, value in options["at"].items())
    sections = {
        "means": [Summary(f"Means at {where}" if where else "Means", {"mean": means})],
        "contrasts": [],
        "slopes": [],
    }
    for variable, (first, second) in comparisons:
        effect = partial(model.effect, variable, (first, second), X, confidence=confidence, **options)
        sections["contrasts"].append(Summary.of_contrast(f"{variable}: {second} against {first}", effect))
    if against is not None:
        if against not in labels:
            raise InputError(
                f"--against: there is no row {against}. They run from {labels[0]} to {labels[-1]}."
            )
        versus = partial(model.contrast, rows[list(labels).index(against)], rows, confidence=confidence)
        sections["contrasts"].append(
            Summary.of_contrast(f"Each row against row {against}", versus, ESTIMANDS[:2])
        )
    for variable in slope:
        along = partial(model.slope, variable, rows, confidence=confidence)
        slopes = {
            f"{scale}_scale": [along(estimand=e, scale=scale) for e in ESTIMANDS]
            for scale in ("link", "response")
        }
        sections["slopes"].append(Summary(f"Slope along {variable}", slopes))
    fitted = model.marginal_coefficients(rows, confidence=confidence) if coefficients else None

    summaries = [summary for section in sections.values() for summary in section]
    if out:
        _write(out, summaries, labels)
    if as_json:
        _echo_json(model, confidence, labels, sections, fitted)
    else:
        _echo_text(model, confidence, labels, summaries, fitted)


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--at takes VAR=VALUE, got {text!r:.60}.")
    return name.strip(), value.strip()


def _column(text: str | None) -> str | float | None:
    try:
        return None if text is None else float(text)
    except ValueError:
        return text


def _comparisons(model: "MixedModel", text: str) -> list[tuple[str, list[str]]]:
    name, equals, given = text.partition("=")
    variable = model.design.variable(name.strip())
    if not equals:
        first, *others = model.design.choices(variable) or ["0", "1"]
        return [(variable, [first, other]) for other in others]
    if len(values := [value.strip() for value in given.split(",")]) != 2:
        raise InputError(f"--contrast takes VAR or VAR=A,B, got {text!r:.60}.")
    return [(variable, values)]


def _write(path: Path, summaries: list["Summary"], labels: Any) -> None:
    import pandas as pd

    # Numbers stand for the titles, so that no text of the user's reaches a spreadsheet.
    columns = {
        f"table{number}_{name}" if number > 1 else name: values
        for number, summary in enumerate(summaries, 1)
        for name, values in summary.columns()
    }
    with whole_file(path) as scratch:
        pd.DataFrame(columns, index=labels).to_csv(scratch, index_label="row")


def _echo_json(
    model: "MixedModel",
    confidence: float,
    labels: Any,
    sections: dict[str, list["Summary"]],
    fitted: "Estimate | None",
) -> None:
    means = sections["means"][0]
    echo_json(
        {
            "link": model.link.name,
            "confidence": confidence,
            "uncertainty": model.uncertainty.label,
            "includes_variance_uncertainty": means.quantities["mean"][0].includes_variance_uncertainty,
            "rows": list(labels),
            "means": means.to_json()["mean"],
            **{name: [summary.to_json() for summary in sections[name]] for name in ("contrasts", "slopes")},
            "coefficients": fitted
            and {
                "names": fitted.names,
                "conditional": model.beta.tolist(),
                "population_averaged": fitted.to_json(),
            },
        }
    )


def _echo_text(
    model: "MixedModel", confidence: float, labels: Any, summaries: list["Summary"], fitted: "Estimate | None"
) -> None:
    from numeric.mixed.results import UNCERTAINTY
    from numeric.mixed.summary import cell

    for summary in summaries:
        click.echo(summary.title)
        echo_table(summary.table(labels))
        click.echo("\n".join([*summary.notes(), ""]))
    if fitted:
        click.echo("Coefficients")
        lines = [
            [name, f"{model.beta[i]:#.4g}", cell(fitted, i)] for i, name in enumerate(model.design.names)
        ]
        echo_table([["", "conditional", fitted.estimand], *lines])
        click.echo()
    click.echo(f"Link: {model.link.name}. Conditional: with the random effects at 0.")
    click.echo("Population-averaged: over the random effects. Standardised: over those, then over the rows.")
    label = model.uncertainty.label
    click.echo(UNCERTAINTY[label].replace("Intervals", f"{100 * confidence:g}% intervals"))
