"""`derive prove`: check a proof file or folder."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from derive.cli.options import json_option, out_option
from derive.cli.output import echo_json, echo_table, exit_unless
from numeric.errors import InputError
from numeric.progress import progress
from numeric.writing import whole_file

SUFFIXES = {".md": "markdown", ".tex": "latex"}


@click.command("prove")
@click.argument("path", required=False, type=click.Path(path_type=Path))
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "markdown", "latex"], case_sensitive=False),
    default="text",
    show_default=True,
    help="Print the verdicts as text, or the proofs as an appendix.",
)
@out_option("Write the appendix to a .md or .tex file.")
@json_option
def command(path: Path | None, style: str, out: Path | None, force: bool, as_json: bool) -> None:
    """Check the project's theorems, or your own.

    PATH is a proof file, or a folder of them. A proof file is a Python program, and is run: check only
    files that you would run. Exits 1 unless every theorem is proved.
    """
    from derive.proof import load, prove, write

    if out is not None:
        style = SUFFIXES.get(out.suffix.lower(), style) if style == "text" else style
        if style == "text" or out.resolve().suffix == ".py":
            raise InputError("--out writes an appendix: name a .md or .tex file.")
    elif as_json and style != "text":
        raise InputError(f"--json and --format {style} would both print. Add --out FILE for the appendix.")

    topics = load(path)
    theorems = [theorem for topic in topics for theorem in topic.theorems]
    results = [prove(theorem) for theorem in progress(theorems, "proving")]
    passed = all(result.status == "proved" for result in results)

    if out is not None:
        with whole_file(out, force=force) as scratch:
            scratch.write_text(write(topics, style), "utf-8")
    if as_json:
        echo_json({"passed": passed, "theorems": list(map(_record, results))})
    elif out is None and style != "text":
        click.echo(write(topics, style), nl=False)
    else:
        _report(results)
    exit_unless(passed)


def _record(result: Any) -> dict[str, Any]:
    fields = {key: getattr(result, key) for key in ("status", "reason", "witness", "lemmas", "uses")}
    return {"name": result.theorem.name, "file": result.theorem.source, **fields}


def _report(results: list[Any]) -> None:
    lemmas = list(dict.fromkeys(lemma for result in results for lemma in result.lemmas))

    def remark(result: Any) -> str:
        numbers = sorted(lemmas.index(lemma) + 1 for lemma in result.lemmas)
        return result.explanation or (str(numbers) if numbers else "")

    echo_table([[result.status, result.theorem.name, remark(result)] for result in results])
    counts = Counter(result.status for result in results)
    click.echo(", ".join(f"{counts[status]} {status}" for status in ("proved", "refuted", "undecided")))
    for number, lemma in enumerate(lemmas, start=1):
        click.echo(f"[{number}] rests on {lemma}")
