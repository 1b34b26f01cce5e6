"""Timing a call or a command, alone or beside a peer."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

# A child starts with its parent's peak memory as its own, so a small process must be the parent.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("\\n", time.perf_counter() - start, usage.ru_maxrss, file=sys.stderr)
sys.exit(status != 0)
"""


@dataclass(frozen=True)
class Row:
    """One line of the report. Times are in seconds."""

    job: str
    ours: float
    peer_name: str = ""
    peer: float | None = None
    target: str = ""
    note: str = ""


def best_time(call: Callable[[], object], budget: float = 0.5) -> float:
    """Return the least time of as many calls as fit in `budget` seconds, and at least one."""
    times: list[float] = []
    while sum(times) < budget and len(times) < 10_000:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def run_process(*command: str) -> tuple[float, float, str]:
    """Run a program, and return its wall time, its peak memory in MB and its stdout."""
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *command]
    done = subprocess.run(launch, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr}")
    seconds, kilobytes = map(float, done.stderr.splitlines()[-1].split())
    return seconds, kilobytes / 1024, done.stdout


def command_row(*arguments: str, target: str = "", runs: int = 3) -> Row:
    """Time `derive ...` as a user meets it: a new process, start-up included, the best of some runs."""
    program = str(Path(sys.executable).with_name("derive"))
    seconds, megabytes, _ = min(run_process(program, *arguments) for _ in range(runs))
    return Row(f"`derive {' '.join(arguments)}`", seconds, target=target, note=f"{megabytes:.0f} MB")
