"""Values survive what happens to an installed package: upgrades, damaged caches, settings and forks."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import numeric

# A kernel, and a constant that it takes from another file, under the real `compiler`.
KERNEL = """
from constants import FACTOR
from compiler import kernel
@kernel("float64(float64)")
def scaled(x):
    return FACTOR * x
"""
READ_ONLY = """
from numba.core.caching import _CacheLocator
def read_only(self):
    raise PermissionError
_CacheLocator.ensure_cache_path = read_only
"""
FORK = """
import os, signal, threading, flint
from numeric import reference
inside, leave = threading.Event(), threading.Event()
def h(mp, x):
    inside.set(), leave.wait()
    return x
threading.Thread(target=reference.expect, args=(h, 1), kwargs={"sd": 0}).start()
inside.wait()
if not os.fork():
    signal.alarm(30)
    print(float(reference.marginal_mean(2, sd=1)), flint.ctx.prec, flush=True)
    os._exit(0)
os.wait(), leave.set()
"""
M_AT_2 = 0.8445374814698765  # from values.csv


def run(program, folder=None, **settings):
    done = subprocess.run(
        [sys.executable, "-B", "-c", program],
        cwd=folder,
        env=os.environ | settings,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return [float(word) for word in done.stdout.split()]


@pytest.fixture
def result(tmp_path):
    """Run the kernel in a new process, with this factor."""
    shutil.copy(Path(numeric.__file__).parent / "float64/compiler.py", tmp_path)
    (tmp_path / "kernels.py").write_text(KERNEL)

    def scaled(factor, first=""):
        (tmp_path / "constants.py").write_text(f"FACTOR = {factor}")
        return run(first + "import kernels; print(kernels.scaled(1.0))", tmp_path, NUMBA_CACHE_DIR="")

    return scaled


def test_no_cache_folder_is_needed(result, tmp_path):
    assert result(2, READ_ONLY) == [2]
    assert not list(tmp_path.rglob("*.nb[ic]"))


def test_a_stale_or_damaged_cache_is_rebuilt(result, tmp_path):
    assert result(2) == [2]
    assert result(3) == [3]
    (index,), (code,) = (tmp_path.glob(f"__pycache__/*.{ending}") for ending in ("nbi", "nbc"))
    index.write_bytes(b"")
    code.write_bytes(bytes(len(code.read_bytes())))
    assert result(3) == [3]


def test_without_the_compiler():
    program = "from numeric import marginal_mean as m; print(m(2, sd=1), m(2, sd=1, link='cloglog'))"
    cloglog = float(numeric.reference.marginal_mean(2, sd=1, link="cloglog", digits=15))
    assert run(program, NUMBA_DISABLE_JIT="1") == pytest.approx([M_AT_2, cloglog], rel=1e-13, abs=0)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_while_a_thread_is_in_the_reference():
    assert run(FORK) == pytest.approx([M_AT_2, 53], rel=1e-15, abs=0)
