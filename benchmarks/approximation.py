"""Closed forms that hold at every σ: deriving them, and running their R code beside R's `integrate`."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import derive
from benchmarks.timing import Row, best_time, command_row, run_process

TOLERANCE = 1e-12
_R = """
set.seed(1); eta <- runif(1e4, -6, 6); sd <- runif(1e4, 0.5, 3)
mean_of <- function(h, eta, sd)
  integrate(function(z) h(eta + sd * z) * dnorm(z), -Inf, Inf, rel.tol = 1e-12)$value
peers <- list(
  m = function(eta, sd) mean_of(plogis, eta, sd),
  g = function(eta, sd) qlogis(mean_of(plogis, eta, sd)),
  slope = function(eta, sd) { m <- mean_of(plogis, eta, sd); mean_of(dlogis, eta, sd) / (m * (1 - m)) }
)
best <- function(run) min(replicate(7, sum(system.time(run())[1:2])))
ours <- best(function() for (i in 1:5) approximation(eta, sd^2)) / 5e4
cat(ours, best(function() mapply(peers[[quantity]], eta[1:1000], sd[1:1000])) / 1000)
"""


def derived(quantity: str) -> tuple[object, ...]:
    form = derive.approximate(quantity, TOLERANCE)
    return form.text(), form.code("r")


def rows() -> Iterator[Row]:
    yield command_row("approximate", "slope", "--tolerance", str(TOLERANCE), "--format", "r")
    derived("m")  # the imports
    for quantity in ("m", "g", "slope"):
        seconds = best_time(lambda name=quantity: derived(name))
        yield Row(f"Derive {quantity} to {TOLERANCE}, as text and as R", seconds, target="under 1 s")
        if shutil.which("Rscript"):
            code = derive.approximate(quantity, TOLERANCE).code("r")
            ours, peer = map(float, _run_r(f'{code}quantity <- "{quantity}"{_R}').split())
            job, note = f"That R for {quantity}, a point of 10,000", f"{len(code.splitlines())} lines"
            yield Row(job, ours, "R's `integrate`", peer, "20×, at most 40 lines", note)


def _run_r(script: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "timed.R").write_text(script, "utf-8")
        return run_process("Rscript", "--vanilla", str(path))[2]
