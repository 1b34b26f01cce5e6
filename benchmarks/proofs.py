"""Checking proofs: the project's own, one small theorem, and the appendix."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import sympy

from benchmarks.timing import Row, best_time, command_row
from derive.proof import Theorem, load, prove, write

SMALL_FILE = """
from sympy import symbols
from derive.proof import Theorem
m, w = symbols("m w", real=True)
Theorem("shrinks", assume=[m > 0, m < 1, w > 0], claim=1 - w / (m * (1 - m)) < 1)
"""


def checking(claim: sympy.Basic, *assume: sympy.Basic) -> Callable[[], object]:
    """A verdict is remembered for each theorem, so every call makes a new one."""
    return lambda: prove(Theorem("timed", claim, assume))


def rows() -> Iterator[Row]:
    yield command_row("prove", target="under 20 s")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "shrinks.py"
        path.write_text(SMALL_FILE, "utf-8")
        row = command_row("prove", str(path))
        yield Row("`derive prove FILE`, one theorem", row.ours, note=row.note)
        yield Row("`proof.load`, one theorem", best_time(lambda: load(path)))

    m, w, x = sympy.symbols("m w x", real=True)
    risk = 1 / (1 + sympy.exp(-x))
    yield Row(
        "`proof.prove`, a rational inequality", best_time(checking(w / (m - m**2) > 0, m > 0, m < 1, w > 0))
    )
    yield Row("`proof.prove`, an inequality in exp", best_time(checking(4 * risk <= 2 + x, x >= 0)))
    yield Row("`proof.prove`, a false claim", best_time(checking(sympy.exp(x) > 1 + x)))

    topics = load()
    write(topics)
    for style in ("markdown", "latex"):
        yield Row(
            f"`proof.write`, all proofs once checked, {style}", best_time(lambda s=style: write(topics, s))
        )
