"""`derive verify`, `numeric.testing` and the test vectors. We know of no peer for any of them."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import expit, ndtr

import derive
import numeric
from benchmarks.timing import Row, best_time, command_row
from numeric.testing import check, judge_answers, strategies, write_vectors
from numeric.testing.search import sample

NODES = np.linspace(-20, 20, 801)
WEIGHTS = np.exp(-(NODES**2) / 2) / np.exp(-(NODES**2) / 2).sum()


def trapezoid(eta: float, sd: float) -> float:
    return WEIGHTS @ expit(eta + sd * NODES)


def pi_over_8() -> None:
    with suppress(AssertionError):
        check(lambda eta, sd: expit(eta / np.sqrt(1 + np.pi * sd**2 / 8)), "m")


def rows() -> Iterator[Row]:
    yield command_row("verify", target="under 10 s")
    yield command_row("verify", "--order", "300", target="under 40 s", runs=1)
    for options in ({"order": 40}, {"order": 150}, {"link": "cloglog", "law": "laplace"}):
        yield Row(f"`derive.verify`, {options}", best_time(lambda options=options: derive.verify(**options)))

    for label, call in {
        "a correct m": lambda: check(trapezoid, "m"),
        "a wrong m": pi_over_8,
        "the ICC": lambda: check(numeric.icc, "icc"),
        "probit link": lambda: check(lambda eta, sd: ndtr(eta / np.hypot(1, sd)), "m", link="probit"),
    }.items():
        yield Row(f"`testing.check`, {label}", best_time(call), target="under 5 s")
    yield Row("`testing.check`, 2,500 examples", best_time(lambda: check(trapezoid, "m", examples=2500)))

    for name in ("predictors", "spreads", "discrete_laws", "covariance_matrices", "confounding_tables"):
        strategy = getattr(strategies, name)()
        seconds = best_time(lambda strategy=strategy: sample(strategy, 100), 0.2)
        yield Row(f"`strategies.{name}`, 100 draws", seconds)

    yield command_row("vectors", "write")
    yield command_row("vectors", "write", "--quantity", "m")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "answers.csv"
        for scattered in (200, 5000):
            text = io.StringIO()
            seconds = best_time(lambda text=text, n=scattered: write_vectors(text, scattered=n), 1e-9)
            yield Row(f"`write_vectors`, {scattered} scattered points", seconds)
            path.write_text(text.getvalue().replace("true_", ""))
            yield Row("`judge_answers`, the same, every quantity", best_time(lambda: judge_answers(path)))
        yield replace(
            command_row("vectors", "judge", str(path)), job="`derive vectors judge`, the larger file"
        )
