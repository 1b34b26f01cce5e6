"""`numeric.confounding`, `numeric.read_table` and `derive confounding`, beside delicatessen and R."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import numeric
from benchmarks.timing import Row, best_time, command_row, run_process

CONFOUNDERS = ["a", "b", "c", "d"]
R_FITS = {"ordered": "MASS::polr(f, d)", "multinomial": "nnet::multinom(f, d, trace = FALSE)"}
analyse = partial(numeric.confounding, outcome="y", exposure="x", confounders=CONFOUNDERS)


def people(size: int, levels: int = 0) -> pd.DataFrame:
    """Four normal confounders or, with `levels`, four categorical ones."""
    random = np.random.default_rng(0)
    z = random.integers(levels, size=(size, 4)) - levels // 2 if levels else random.normal(size=(size, 4))
    x = random.random(size) < expit(z @ [0.4, -0.3, 0.2, 0.1])
    y = random.random(size) < expit(-0.5 + 0.7 * x + z @ [0.5, 0.4, -0.3, 0.2] + 0.2 * x * z[:, 0])
    columns = np.array(list("abcdefghij"))[z + levels // 2] if levels else z
    return pd.DataFrame(columns, columns=CONFOUNDERS).assign(x=x * 1, y=y * 1)


def graded(size: int) -> pd.DataFrame:
    """Four normal confounders, and an outcome with four categories."""
    frame = people(size)
    latent = 0.7 * frame.x + frame[CONFOUNDERS] @ [0.5, 0.4, -0.3, 0.2]
    return frame.assign(
        y=np.digitize(latent + np.random.default_rng(1).logistic(size=size), [-0.5, 0.5, 1.5])
    )


def one_fit_in_r(frame: pd.DataFrame, call: str) -> float | None:
    """Return the seconds of the fit alone, without standard errors, if R is installed."""
    if not (program := shutil.which("Rscript")):
        return None
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder) / "graded.csv", index=False)
        script = f"d <- read.csv(commandArgs(TRUE)); f <- factor(y) ~ .; cat(system.time({call})[[3]])"
        return float(run_process(program, "-e", script, str(path))[2])


def tenfold(outcome_type: str, seconds: float, memory: str) -> Row:
    _, megabytes, output = run_process(sys.executable, "-m", "benchmarks.confounding", outcome_type)
    note = f"{float(output) / seconds:.1f}× the time of 200,000; {megabytes:.0f} MB"
    job = f"`confounding`, {outcome_type}, 2,000,000 rows"
    return Row(job, float(output), target=f"12× the time, {memory}", note=note)


def category_rows() -> Iterator[Row]:
    frame = graded(200_000)
    for outcome_type, call in R_FITS.items():
        ours = best_time(partial(analyse, frame, outcome_type=outcome_type), 1.5)
        job = f"`confounding`, {outcome_type}, four categories, 200,000 rows"
        yield Row(job, ours, f"one fit by {call.partition('(')[0]}", one_fit_in_r(frame, call), "2× the peer")
        yield tenfold(outcome_type, ours, "3 GB")
    wide = people(1000).join(pd.DataFrame(np.random.default_rng(1).normal(size=(1000, 6))))
    shapley = partial(analyse, wide, confounders=[*CONFOUNDERS, *range(6)], shapley=True)
    yield Row("`confounding`, 1,000 rows, Shapley shares of 10 confounders", best_time(shapley))


def peer_estimates(frame: pd.DataFrame) -> list[float]:
    """Return delicatessen's g-formula and IPW log odds ratios, with their sandwiches computed."""
    from delicatessen import MEstimator
    from delicatessen.estimating_equations import ee_gformula, ee_ipw

    y, x = frame.y.to_numpy(), frame.x.to_numpy()
    z = np.column_stack([np.ones(len(frame)), frame[CONFOUNDERS]])
    models = [np.hstack([z, z * np.reshape(arm, (-1, 1))]) for arm in (x, 1, 0)]
    risks = []
    for equations, terms in (
        (lambda theta: ee_gformula(theta, y, *models), 10),
        (lambda theta: ee_ipw(theta, y, x, z), 5),
    ):
        estimator = MEstimator(equations, init=[0, 0.5, 0.5] + [0] * terms)
        estimator.estimate()
        risks.append(estimator.theta[1:3])
    return [np.log(one / (1 - one)) - np.log(zero / (1 - zero)) for one, zero in risks]


def rows() -> Iterator[Row]:
    small, large = people(1000), people(200_000)
    for frame, target in ((small, ""), (large, "10× the peer")):
        ours, theirs = best_time(partial(analyse, frame), 1.5), []
        peer = best_time(lambda frame=frame, theirs=theirs: theirs.append(peer_estimates(frame)))
        gap = abs(analyse(frame).estimate["marginal_adjusted"] - theirs[0][0])
        job = f"`confounding`, {len(frame):,} rows, four continuous confounders"
        yield Row(
            job,
            ours,
            "delicatessen (g-formula and IPW only)",
            peer,
            target,
            f"g-formula differs by {gap:.0e}",
        )

    yield tenfold("binary", ours, "2 GB")
    yield from category_rows()
    yield Row(
        "`confounding`, 1,000 rows, 200 resamples",
        best_time(partial(analyse, small, se="bootstrap", replicates=200)),
    )

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "people.csv"
        for size in (1000, 1_000_000):
            people(size, levels=4).to_csv(path, index=False)
            plain, reading = (
                best_time(partial(pd.read_csv, path)),
                best_time(partial(numeric.read_table, path)),
            )
            yield Row(f"`read_table`, {size:,} rows", reading, "pandas.read_csv (clean files only)", plain)
            ours = best_time(partial(analyse, numeric.read_table(path)))
            job = f"`confounding`, {size:,} rows, four categorical confounders"
            target = "little more than reading" if size > 1000 else ""
            yield Row(job, ours, target=target, note=f"{ours / reading:.1f}× the time of `read_table`")
            row = command_row(
                "confounding", str(path), "--outcome=y", "--exposure=x", "--confounders=a,b,c,d"
            )
            yield replace(row, job=f"`derive confounding`, {size:,} rows, four categorical confounders")

        path = path.with_suffix(".dta")
        people(200_000).to_stata(path, write_index=False, value_labels={"x": {0: "no", 1: "yes"}})
        reading, plain = (best_time(partial(read, path)) for read in (numeric.read_table, pd.read_stata))
        yield Row("`read_table`, Stata, 200,000 rows", reading, "pandas.read_stata", plain)


if __name__ == "__main__":  # In a process of its own, so that its peak memory can be read.
    many = (people if sys.argv[1] == "binary" else graded)(2_000_000)
    print(best_time(partial(analyse, many, outcome_type=sys.argv[1]), 10))
