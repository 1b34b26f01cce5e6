"""Print the benchmark tables as Markdown: `python -m benchmarks [AREA ...]`."""

import importlib
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.timing import Row

AREAS = sorted(
    path.stem for path in Path(__file__).parent.glob("[a-z]*.py") if "\ndef rows(" in path.read_text("utf-8")
)


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    size, unit = next(
        step for step in [(1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")] if seconds >= step[0]
    )
    return f"{float(f'{seconds / size:.3g}'):g} {unit}"


def line(row: Row) -> str:
    ratio = f"{float(f'{row.peer / row.ours:.3g}'):g}×" if row.peer else ""
    cells = [row.job, duration(row.ours), row.peer_name, duration(row.peer), ratio, row.target, row.note]
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def report(area: str) -> None:
    module = importlib.import_module(f"benchmarks.{area}")
    print(f"## {area}\n\n{module.__doc__.splitlines()[0]}\n")
    print("| Job | Ours | Peer | Its time | Ratio | Target | Note |\n|---|--:|---|--:|--:|---|---|")
    for row in module.rows():
        print(line(row), flush=True)
    print()


def main(areas: list[str]) -> None:
    if unknown := set(areas) - set(AREAS):
        sys.exit(f"Unknown area {unknown.pop()!r}. Choose from {', '.join(AREAS)}.")
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    if len(areas) == 1:
        report(areas[0])
        return
    # A process each, so that no area finds another's caches warm or its memory taken.
    for area in areas or AREAS:
        subprocess.run([sys.executable, "-m", "benchmarks", area], check=True)


if __name__ == "__main__":
    main(sys.argv[1:])
