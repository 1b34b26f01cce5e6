"""`derive audit`: printed figures against their inputs."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path

import click

from derive.cli.options import json_option
from derive.cli.output import echo
from numeric.layout import aligned


@click.command("audit")
@click.argument("file", required=False, type=click.Path(path_type=Path))
@json_option
def command(file: Path | None, as_json: bool) -> None:
    """Check printed figures against their inputs.

    FILE is a Python program, which is run, and defines `figures`: a list of derive.audit.Figure.
    Without it, the published figures that this package reproduces are audited. Rounding is
    allowed for. Exits 1 unless every figure is consistent, or a misprint listed as one.
    """
    from derive.audit import audit
    from derive.audit.files import load_figures

    findings = audit(load_figures(file) if file else None)
    passed = all(finding.as_expected for finding in findings)
    rows = [(each.name, each.printed, each.allowed, each.verdict) for each in findings]
    table = aligned([("figure", "printed", "inputs allow", "verdict"), *rows])
    counts = sorted(Counter(finding.verdict for finding in findings).items())
    text = f"{table}\n\n" + "; ".join(f"{count} {verdict}" for verdict, count in counts)
    echo(as_json, text, lambda: {"passed": passed, "figures": list(map(asdict, findings))}, passed)
