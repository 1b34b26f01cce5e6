"""The float64 functions for the logit link and a normal intercept, beside the usual approximations."""

import itertools
import json
import sys
import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from dataclasses import astuple
from functools import partial

import numpy as np
from llvmlite.binding import get_host_cpu_features
from numpy._core._multiarray_umath import __cpu_dispatch__
from scipy import integrate, special

import numeric
from benchmarks.timing import Row, best_time, run_process
from numeric.arrays import FloatArray
from numeric.float64.logit_normal import FIT_FROM

MILLION = 1_000_000
AVX2_ONLY = ["NUMBA_CPU_NAME=x86-64-v3", "NUMBA_CPU_FEATURES="]
# The mixture of eight probit curves: the fastest approximation in common use.
PROBIT_WEIGHTS = [
    *(0.003246343272134, 0.051517477033972, 0.195077912673858, 0.315569823632818),
    *(0.274149576158423, 0.131076880695470, 0.027912418727972, 0.001449567805354),
]
PROBIT_SCALES = [
    *(1.365340806296348, 1.059523971016916, 0.830791313765644, 0.650732166639391),
    *(0.508135425366489, 0.396313345166341, 0.308904252267995, 0.238212616409306),
]
WEIGHT_ROW, SCALE_COLUMN = np.array(PROBIT_WEIGHTS), np.array(PROBIT_SCALES)[:, None]
HERMITE_NODES, HERMITE_WEIGHTS = special.roots_hermitenorm(20)
FUNCTIONS = {
    "m": numeric.marginal_mean,
    "g": numeric.marginal_predictor,
    "slope": numeric.marginal_slope,
    "attenuation": numeric.attenuation,
    "variance": numeric.variance,
    "icc": numeric.icc,
    "contrast": lambda eta, sd: numeric.marginal_contrast(eta, eta * 1.001, sd=sd),
    "inverse": numeric.conditional_predictor,
}


def probits_by_term(eta: FloatArray, sd: FloatArray) -> FloatArray:
    terms = zip(PROBIT_WEIGHTS, PROBIT_SCALES, strict=True)
    return sum(w * special.ndtr(eta * (s / np.sqrt(1 + (s * sd) ** 2))) for w, s in terms)


def probits_at_once(eta: FloatArray, sd: FloatArray) -> FloatArray:
    return WEIGHT_ROW @ special.ndtr(eta * (SCALE_COLUMN / np.sqrt(1 + (SCALE_COLUMN * sd) ** 2)))


def gauss_hermite(eta: FloatArray, sd: FloatArray) -> FloatArray:
    terms = zip(HERMITE_WEIGHTS / np.sqrt(2 * np.pi), HERMITE_NODES, strict=True)
    return sum(w * special.expit(eta + sd * z) for w, z in terms)


@np.vectorize
def adaptive_quadrature(eta: float, sd: float) -> float:
    total, _ = integrate.quad(lambda z: special.expit(eta + sd * z) * np.exp(-z * z / 2), -np.inf, np.inf)
    return total / np.sqrt(2 * np.pi)


def probits_time(eta: FloatArray, sd: FloatArray | float) -> float:
    """Time the mixture in whichever of its two natural forms is faster on this input."""
    return min(best_time(partial(form, eta, sd), 0.3) for form in (probits_by_term, probits_at_once))


def new_sd_time(function: Callable[..., object], eta: FloatArray | float, sd: float) -> float:
    """Time calls that each meet a spread not seen before, so that set-up is always included."""
    rng = np.random.default_rng()
    spreads = itertools.cycle((sd * (1 + 1e-6 * rng.random(10_000))).tolist())
    return best_time(lambda: function(eta, sd=next(spreads)), 0.2)


def slowest_region(function: Callable[..., object], rng: np.random.Generator) -> tuple[float, str]:
    found = []
    for sd in (1e-6, 0.5, 3, 4.9, 5.1, 30, 1e4):
        spreads = sd * rng.uniform(0.99, 1, 2000)
        for size in (1e-200, 1, sd, sd**2 / 2, sd**2, 2 * sd**2, 3 * sd**2 + 700):
            eta = size * rng.uniform(0.9, 1.1, 2000)
            seconds = best_time(partial(function, eta, sd=spreads), 0.005) / 2000
            found.append((seconds, f"at eta = {size:.3g}, sd = {sd:g}"))
    return max(found)


def working_memory(function: Callable[..., FloatArray], eta: FloatArray, sd: FloatArray) -> float:
    tracemalloc.start()
    out = function(eta, sd=sd)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return (peak - out.nbytes) / 1e6


def worst_error(method: Callable[..., FloatArray]) -> str:
    grid = list(itertools.product([-40, -20, -10, -5, -2, -0.5, 1], [0.01, 0.3, 1, 2, 4, 10, 100]))
    true = np.array([float(numeric.reference.marginal_mean(eta, sd=sd, digits=20)) for eta, sd in grid])
    eta, sd = np.array(grid).T
    return f"worst relative error {np.max(np.abs(method(eta, sd=sd) / true - 1)):.0e}"


def sample() -> tuple[FloatArray, FloatArray]:
    rng = np.random.default_rng(1)
    return rng.normal(0, 3, MILLION), rng.uniform(0.1, 4, MILLION)


def own_sd_rows(suffix: str = "") -> Iterator[Row]:
    eta, own = sample()
    peer = probits_time(eta, own)
    for name, function in FUNCTIONS.items():
        function(eta[:FIT_FROM], sd=own[:FIT_FROM])
        target = {"m": "3×", "g": "2×", "slope": "2×", "contrast": "2×", "inverse": "2×"}.get(name, "")
        seconds = best_time(partial(function, eta, sd=own))
        yield Row(f"{name}, 1e6 points, an sd each{suffix}", seconds, "8 probits", peer, target)


def without_avx512() -> Iterator[Row]:
    """Time again in a process whose Numba and NumPy use AVX2 at most, as on most laptops."""
    if not get_host_cpu_features().get("avx2"):
        return
    wider = [name for name in __cpu_dispatch__ if name.startswith("AVX512") or name == "X86_V4"]
    with tempfile.TemporaryDirectory() as cache:
        settings = [*AVX2_ONLY, f"NUMBA_CACHE_DIR={cache}", f"NPY_DISABLE_CPU_FEATURES={' '.join(wider)}"]
        output = run_process("env", *settings, sys.executable, "-m", "benchmarks.float64")[2]
    yield from (Row(*fields) for fields in json.loads(output))


def rows() -> Iterator[Row]:
    rng, (eta, own) = np.random.default_rng(2), sample()
    for function in FUNCTIONS.values():
        function(eta, sd=10.0)

    peer = probits_time(eta, 1.5)
    for name, function in FUNCTIONS.items():
        target = {"m": "10×", "g": "5×", "slope": "5×"}.get(name, "")
        yield Row(
            f"{name}, 1e6 points, one new sd", new_sd_time(function, eta, 1.5), "8 probits", peer, target
        )
    yield from own_sd_rows()
    yield from without_avx512()

    for spread, sd in (("one sd", 1.5), ("an sd each", own)):
        peer = best_time(partial(numeric.marginal_slope, eta, sd=sd))
        for name in ("variance", "icc"):
            seconds = best_time(partial(FUNCTIONS[name], eta, sd=sd))
            yield Row(f"{name}, 1e6 points, {spread}", seconds, "our slope", peer, "0.5×")
    for count, job in ((1000, "1e3 points, an sd each"), (1, "one point")):
        seconds = best_time(partial(numeric.expect, special.expit, eta[:count], sd=own[:count]))
        peer = best_time(partial(adaptive_quadrature, eta[:count], own[:count]))
        yield Row(f"`expect` of expit, {job}", seconds, "`quad`", peer, "2×")

    job, ours = "m, 1e6 points, one new sd", new_sd_time(numeric.marginal_mean, eta, 1.5)
    yield Row(job, ours, note=worst_error(numeric.marginal_mean))
    yield Row(job, ours, "8 probits", probits_time(eta, 1.5), note=worst_error(probits_by_term))
    seconds = best_time(partial(gauss_hermite, eta, 1.5))
    yield Row(job, ours, "Gauss–Hermite, 20 nodes", seconds, note=worst_error(gauss_hermite))
    seconds = best_time(partial(adaptive_quadrature, eta[:1000], 1.5)) * 1000
    yield Row(job, ours, "`quad`, scaled from 1e3 points", seconds, note=worst_error(adaptive_quadrature))
    yield Row(job, ours, "plain `expit` (the floor)", best_time(partial(special.expit, eta)))

    for sd in (0.5, 1.5, 4.0, 8.0):
        seconds = new_sd_time(numeric.marginal_mean, eta[:100], sd)
        yield Row(f"m, 100 points, new sd = {sd}", seconds, "8 probits", probits_time(eta[:100], sd), "1×")
    for name, function in FUNCTIONS.items():
        note = f"{1e6 * new_sd_time(function, 0.7, 8.0):.2g} µs at sd = 8"
        yield Row(f"{name}, one scalar", new_sd_time(function, 0.7, 1.5), target="20 µs", note=note)
    for name, function in FUNCTIONS.items():
        seconds, where = slowest_region(function, rng)
        yield Row(f"{name}, a point of the slowest region", seconds, target="2 µs", note=where)

    eta, own = np.tile(eta, 10), np.tile(own, 10)
    for name in ("m", "inverse"):
        seconds = best_time(partial(FUNCTIONS[name], eta, sd=own))
        note = f"{working_memory(FUNCTIONS[name], eta, own):.0f} MB beyond input and output"
        yield Row(f"{name}, 1e7 points, an sd each", seconds, note=note)
    yield Row(
        "`import numeric`, new process",
        run_process(sys.executable, "-c", "import numeric")[0],
        target="0.3 s",
    )


if __name__ == "__main__":
    print(json.dumps([astuple(row) for row in own_sd_rows(", AVX2 at most")]))
