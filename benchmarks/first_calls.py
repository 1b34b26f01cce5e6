"""Each entry point in a new process: the first call with its imports, a later call, and the peak memory."""

import sys
import tempfile
from collections.abc import Iterator

from benchmarks.timing import Row, command_row, run_process

# `n` is 1 in the first call and 2 in the later one, so that no cache holds the later answer.
CALLS = [
    "numeric.marginal_mean(n, sd=n)",
    "numeric.marginal_mean(n, sd=n, link='cloglog', law='t(5)')",
    "numeric.reference.marginal_mean(n, sd=n)",
    "numeric.population_mean(lambda b: (n + b[0]) ** 4, [[1.0]])",
    "numeric.testing.check(lambda eta, sd: eta + sd**2 / 2, 'g', link='log', seed=n)",
    "numeric.MixedModel([n, 1], 2.0).marginal_mean([[1, 0], [1, 1]])",
    "numeric.confounding(counts(n), 'y', 'x', ['z'], count='n')",
    "derive.expand('g', 4, law=f't({20 + n})').lambdify()(1, sd=0.1)",
    "derive.best_order('g', n, var=0.25)",
    "derive.expand_random_slope(2 + n).expr",
    "derive.expand_mean(1 / (n + derive.eta), [derive.eta], [[0.1]], 3).expr",
    "derive.check('g', f'eta/sqrt(1 + v/{2 + n})')",
    "derive.khb.Table([[0.2, 0.4], [0.3, 0.6]], [[n, 2], [3, 4]]).marginal_percent",
    "derive.proof.prove(derive.proof.Theorem('t', derive.eta**2 + n**2 >= 2 * n * derive.eta))",
    "derive.plot.slope(sd=n)",
]
PROGRAM = """
import time, derive, numeric
def counts(n):
    import pandas
    cells = dict(z=[0] * 4 + [1] * 4, x=[0, 0, 1, 1] * 2, y=[0, 1] * 4)
    return pandas.DataFrame(cells).assign(n=[9, 3, 7, 5, 4, 6, 2, 8 + n])
for n in (1, 2):
    start = time.perf_counter()
    {}
    print(time.perf_counter() - start)
"""


def row(call: str, *launcher: str, suffix: str = "") -> Row:
    _, megabytes, output = run_process(*launcher, sys.executable, "-c", PROGRAM.format(call))
    first, later = map(float, output.split())
    return Row(
        f"`{call}`{suffix}", first, note=f"then {float(f'{later * 1e3:.2g}'):g} ms; {megabytes:.0f} MB"
    )


def rows() -> Iterator[Row]:
    yield command_row("--help", target="0.3 s")
    with tempfile.TemporaryDirectory() as empty:
        yield row(CALLS[0], "env", f"NUMBA_CACHE_DIR={empty}", suffix=", the first ever, which compiles")
    yield from map(row, CALLS)
