"""Reporting results: JSON and aligned tables to stdout, and the exit status."""

import json
from collections.abc import Container, Mapping, Sequence
from typing import Any

import click

from numeric.layout import aligned


def echo_json(result: Mapping[str, Any]) -> None:
    """Print strict JSON: a number that is not finite becomes null."""
    finite = json.loads(json.dumps(result), parse_constant=lambda _: None)
    click.echo(json.dumps(finite, indent=2))


def echo_table(rows: Sequence[Sequence[str]], right: Container[int] = ()) -> None:
    if rows:
        click.echo(aligned(rows, right))


def exit_unless(passed: bool) -> None:
    if not passed:
        raise click.exceptions.Exit(1)
