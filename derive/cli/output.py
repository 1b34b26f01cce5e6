"""The one way in which a command reports its result."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import click


def echo(as_json: bool, text: object, record: Callable[[], Mapping[str, Any]], passed: bool = True) -> None:
    """Print the text or else the record, and exit with status 1 unless `passed`."""
    if as_json:
        # Strict JSON has no number that is not finite, so such a one becomes null.
        text = json.dumps(json.loads(json.dumps(record()), parse_constant=lambda _: None), indent=2)
    click.echo(text)
    if not passed:
        raise click.exceptions.Exit(1)
