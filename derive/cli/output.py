"""Writing results: JSON and aligned tables to stdout, whole files to disk."""

import json
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from numeric.errors import InputError


def echo_json(result: Mapping[str, Any]) -> None:
    """Print strict JSON: a number that is not finite becomes null."""
    finite = json.loads(json.dumps(result), parse_constant=lambda _: None)
    click.echo(json.dumps(finite, indent=2))


def echo_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only once it is fully written."""
    try:
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            scratch = Path(folder) / path.name
            yield scratch
            scratch.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
