"""MixedModel and `derive average`, beside Gauss–Hermite quadrature in NumPy."""

import contextlib
import json
import tempfile
import tracemalloc
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.timing import Row, best_time, command_row
from numeric import MixedModel

FIT = {
    "beta": [-1.0, 0.4, 0.8, 0.3, -0.2],
    "names": ["(Intercept)", "time", "treated", "age", "time:treated"],
    "random_cov": [[1.0, 0.2], [0.2, 0.25]],
    "random_names": ["(Intercept)", "time"],
}
PEER = "40-point Gauss–Hermite in NumPy"


def sample(count: int) -> pd.DataFrame:
    rng = np.random.default_rng(1)
    columns = {"time": rng.uniform(0, 3, count), "treated": rng.integers(0, 2, count)}
    return pd.DataFrame(columns | {"age": rng.normal(size=count)})


def gauss_hermite(X: np.ndarray, Z: np.ndarray) -> np.ndarray:
    eta, sd = X @ FIT["beta"], np.sqrt(((Z @ FIT["random_cov"]) * Z).sum(axis=1))
    nodes, weights = np.polynomial.hermite_e.hermegauss(40)
    return sum(w * expit(eta + sd * node) for node, w in zip(nodes, weights / weights.sum(), strict=True))


def peak_megabytes(call: partial) -> float:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def rows() -> Iterator[Row]:
    # Commands come first: a child process starts from the peak memory of its parent.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("model.json").write_text(json.dumps({"version": 1, **FIT, "beta_cov": np.eye(5).tolist()}))
        for count in (10, 200_000):
            sample(count).to_csv(f"{count}.csv", index=False)
            yield command_row("average", "model.json", f"{count}.csv", "--contrast", "treated")
        yield command_row("average", "model.json", "200000.csv", "--at", "time=0,1,3", "--by", "treated")
    bare = MixedModel(**FIT)
    model = MixedModel(**FIT, beta_cov=0.01 * np.eye(5))
    joint = MixedModel(**FIT, joint_cov=0.01 * np.eye(8))
    rng = np.random.default_rng(2)
    posterior = MixedModel.from_draws(
        rng.normal(size=(1000, 5)), sd=rng.uniform(1, 2, 1000), names=FIT["names"]
    )
    call = partial(posterior.effect, "treated", (0, 1), sample(100))
    yield Row("`effect`, 100 rows and 1,000 posterior draws", best_time(call, budget=0.2))
    for count in (10, 1_000_000):
        frame = sample(count)
        design = model.rows(frame)
        X, Z = np.ascontiguousarray(design.X), np.ascontiguousarray(design.Z)
        size, large = f"{count:,} rows with a random slope", count > 10
        target = "under 0.5 s" if large else ""
        call = partial(bare.marginal_mean, X, Z)
        call()  # Loads the compiled kernel.
        peer = best_time(partial(gauss_hermite, X, Z))
        yield Row(f"`marginal_mean`, {size}", best_time(call), PEER, peer, target)
        call = partial(model.marginal_mean, X, Z)
        note = f"{peak_megabytes(call):.0f} MB with the result" if large else ""
        yield Row(f"`marginal_mean` with intervals, {size}", best_time(call), target=target, note=note)
        jobs = {
            "`marginal_mean` with variance uncertainty": partial(joint.marginal_mean, X, Z),
            "`marginal_mean` from a frame": partial(model.marginal_mean, frame),
            "`conditional_mean`": partial(model.conditional_mean, X, Z),
            "`standardised_mean`": partial(model.standardised_mean, X, Z),
            "`means`": partial(model.means, X, Z),
            "`contrast`": partial(model.contrast, design[0], design),
            "`effect`": partial(model.effect, "treated", (0, 1), frame),
            "`slope`": partial(model.slope, "time", frame),
            "`clustering`": partial(joint.clustering, X, Z),
            "`marginal_coefficients`": partial(model.marginal_coefficients, X, Z),
        }
        for job, call in jobs.items():
            yield Row(f"{job}, {size}", best_time(call, budget=0.2))
        for link in ("probit", "log", "cloglog") if large else ():
            call = partial(MixedModel(**FIT, link=link).marginal_mean, X, Z)
            yield Row(f"`marginal_mean`, {link} link, {size}", best_time(call, budget=0.2), target=target)
