"""`derive prove`: check a proof file or folder."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from derive.cli.options import json_option, out_option
from derive.cli.output import echo
from numeric.errors import InputError
from numeric.layout import aligned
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
@click.option("--show", is_flag=True, help="Print each statement as the checker read it.")
@json_option
def command(path: Path | None, style: str, out: Path | None, force: bool, show: bool, as_json: bool) -> None:
    """Check the project's theorems, or your own.

    PATH is a proof file, or a folder of them. A proof file is a Python program, and is run: check only
    files that you would run. Exits 1 unless every theorem is proved.
    """
    from derive.proof import load, prove, write
    from derive.proof.proving import by_theorem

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
    grouped = by_theorem(results)
    prints_appendix = out is None and style != "text"
    text = write(topics, style).removesuffix("\n") if prints_appendix else _text(grouped, show)
    echo(as_json, text, lambda: {"passed": passed, "theorems": list(map(_record, grouped))}, passed)


def _record(cases: list[Any]) -> dict[str, Any]:
    """The first of a theorem's cases is the one that fared worst."""
    worst = cases[0]
    return {
        "name": worst.theorem.name,
        "file": worst.theorem.source,
        **{key: getattr(worst, key) for key in ("status", "reason", "witness")},
        **{
            key: list(dict.fromkeys(each for case in cases for each in getattr(case, key)))
            for key in ("lemmas", "uses")
        },
        "cases": [
            {"case": case.theorem.case, "status": case.status, "checked": case.checked} for case in cases
        ],
    }


def _text(theorems: list[list[Any]], show: bool) -> str:
    records = list(map(_record, theorems))
    lemmas = list(dict.fromkeys(lemma for record in records for lemma in record["lemmas"]))
    rows = []
    for (worst, *_), record in zip(theorems, records, strict=True):
        numbers = sorted(lemmas.index(lemma) + 1 for lemma in record["lemmas"])
        cases = [each["case"] for each in record["cases"] if each["status"] == worst.status]
        remarks = [worst.explanation or str(numbers or ""), f"for {', '.join(cases)}" if any(cases) else ""]
        rows.append([worst.status, worst.theorem.name, "  ".join(filter(None, remarks))])
    lines = list(map(_with_statements, rows, records)) if show else aligned(rows).splitlines()
    counts = Counter(record["status"] for record in records)
    lines.append(", ".join(f"{counts[status]} {status}" for status in ("proved", "refuted", "undecided")))
    return "\n".join(lines + [f"[{number}] rests on {lemma}" for number, lemma in enumerate(lemmas, 1)])


def _with_statements(row: list[str], record: dict[str, Any]) -> str:
    lines = ["  ".join(row).rstrip()]
    for each in record["cases"]:
        lines += [f"for {each['case']}:"] * bool(each["case"]) + list(each["checked"])
    return "\n    ".join(lines)
