"""What .ci/mutate adds to mutmut: an order for the mutants, an order for their tests, and a report."""

import ast
import difflib
import gc
import json
import math
import os
import random
import sys
import time
from collections import Counter
from pathlib import Path

import mutmut.__main__ as mutmut
import pytest
from mutmut.mutation.data import SourceFileMutationData
from mutmut.state import state
from mutmut.stats import status_by_exit_code

KILLS = Path(__file__).with_name("kills")


def _mutated_function() -> str:
    return os.environ.get("MUTANT_UNDER_TEST", "").rpartition("__mutmut_")[0]


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Run first the tests that have killed mutants of this function, then the quick ones."""
    if function := _mutated_function():
        kills = Counter(KILLS.read_text().splitlines() if KILLS.exists() else [])
        durations = state().duration_by_test
        items.sort(key=lambda item: (-kills[f"{function} {item.nodeid}"], durations.get(item.nodeid, 0)))


def pytest_collection_finish() -> None:
    gc.freeze()  # Otherwise each fork would walk, and so copy, all that has been imported.


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    if report.failed and (function := _mutated_function()):
        with KILLS.open("a") as kills:
            print(function, report.nodeid, file=kills)


def run(*mutants: str) -> None:
    mutmut.estimated_worst_case_time = lambda name: random.Random(name).random()  # Its key for sorting them.
    deadline, save = (
        time.monotonic() + float(os.environ.get("MUTATE_SECONDS", 480)),
        SourceFileMutationData.save,
    )

    def save_and_stop_if_late(results: SourceFileMutationData) -> None:
        """A signal could come in the middle of a save, and so lose a whole file's results."""
        nonlocal deadline
        save(results)
        if time.monotonic() > deadline:
            deadline = math.inf
            raise KeyboardInterrupt

    SourceFileMutationData.save = save_and_stop_if_late
    mutmut.cli(["run", "--max-children", "1", *mutants])


def report(*sources: str) -> None:
    """Print the survivors, and the time-outs, which a busy machine can cause.

    `mutmut show` would parse the whole mutated file again for each.
    """
    for source in sources:
        tree = ast.parse(Path(f"mutants/{source}").read_text())
        functions = {node.name: node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
        codes = json.loads(Path(f"mutants/{source}.meta").read_text())["exit_code_by_key"]
        for key, code in codes.items():
            if status_by_exit_code[code] in ("survived", "no tests", "timeout"):
                name = key.rpartition(".")[2]
                pair = functions[name.rpartition("_")[0] + "_orig"], functions[name]
                old, new = (ast.unparse(each).replace(each.name, "").splitlines() for each in pair)
                print(key, *["(timed out)"] * (status_by_exit_code[code] == "timeout"), sep="\n")
                print(*(line for line in difflib.ndiff(old, new) if line[0] in "+-"), sep="\n")
        print(source, dict(Counter(status_by_exit_code[code] for code in codes.values())))


if __name__ == "__main__":
    {"run": run, "report": report}[sys.argv[1]](*sys.argv[2:])
