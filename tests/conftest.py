import gc
import os

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from derive.cli import main

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# Set before NumPy loads. The idle threads of one worker's BLAS would spin on the other worker's core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# The libraries and SymPy's caches hold millions of objects, which the usual thresholds walk again and again.
gc.set_threshold(20_000)


def pytest_collection_modifyitems(items):
    """Put first all that proves the project's theorems, so that one worker proves each of them, once.

    That needs no Numba, so the kernels too are compiled by one worker alone.
    """
    items.sort(key=lambda item: not any(part in item.nodeid for part in ("derive/proof/", "[proofs.md]")))


@pytest.fixture
def cli():
    """Run `derive ...` in this process. A traceback fails the test."""
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
