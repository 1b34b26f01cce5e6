"""Population means of the oral one-compartment model, beside plain SymPy and SciPy."""

from collections.abc import Callable, Iterator

import numpy as np
import sympy
from scipy import integrate, stats
from sympy.core.cache import clear_cache

from benchmarks.timing import Row, best_time
from derive import expand_mean
from numeric import population_mean

t, ka, k, volume = PARAMETERS = sympy.symbols("t ka k V")
EFFECTS = sympy.symbols("b:3")
OMEGA = sympy.Matrix(3, 3, lambda i, j: sympy.Symbol(f"w{min(i, j)}{max(i, j)}"))
COV = np.array([[0.09, 0.02, 0.01], [0.02, 0.04, 0.01], [0.01, 0.01, 0.06]])


def _oral(b, t, ka, k, volume, exp):
    ka, k, volume = ka * exp(b[0]), k * exp(b[1]), volume * exp(b[2])
    return 100 * ka / (volume * (ka - k)) * (exp(-k * t) - exp(-ka * t))


CURVE = _oral(EFFECTS, *PARAMETERS, sympy.exp)


def _ours(cov, order: int) -> Callable:
    clear_cache()
    return expand_mean(CURVE, EFFECTS, cov, order).lambdify()


def _plain_sympy(cov, order: int) -> Callable:
    clear_cache()
    total = term = CURVE
    for n in range(1, order + 1):
        pairs = [(i, j) for i in range(3) for j in range(i + 1)]
        term = sum(
            cov[i, j] / (n * (1 + (i == j))) * term.diff(EFFECTS[i]).diff(EFFECTS[j]) for i, j in pairs
        )
        total += term
    series = total.xreplace(dict.fromkeys(EFFECTS, sympy.S.Zero))
    return sympy.lambdify(sorted(series.free_symbols, key=str), series)


def _series_rows() -> Iterator[Row]:
    yield Row(
        "`expand_mean`, oral model, symbolic Ω, order 2, lambdified",
        best_time(lambda: _ours(OMEGA, 2)),
        "plain SymPy",
        best_time(lambda: _plain_sympy(OMEGA, 2)),
        target="3 s, and 20×",
    )
    yield Row(
        "The same with `.expr`",
        best_time(lambda: (clear_cache(), expand_mean(CURVE, EFFECTS, OMEGA, 2).expr)),
    )
    yield Row("`expand_mean`, numeric Ω, order 8, lambdified", best_time(lambda: _ours(COV, 8)))
    function = _ours(COV, 2)
    for count, rate in ((1, 1), (1_000_000, 1), (1000, 0.2001), (1000, 0.2)):
        inputs = {"t": np.linspace(1, 24, count), "ka": rate, "k": 0.2, "V": 10}
        seconds = best_time(lambda: function(**inputs))  # noqa: B023
        yield Row(f"Its order-2 function, {count:,} times, ka = {rate}, k = 0.2", seconds)


def _quadrature_rows() -> Iterator[Row]:
    root = np.linalg.cholesky(COV)

    def weighted(z):
        density = np.exp(-(z**2).sum(axis=1) / 2) / (2 * np.pi) ** 1.5
        return _oral(root @ z.T, 4, 1, 0.2, 10, np.exp) * density

    yield Row(
        "`population_mean`, oral model, to 1e-10",
        best_time(lambda: population_mean(lambda b: _oral(b, 4, 1, 0.2, 10, np.exp), COV, rtol=1e-10)),
        "`scipy.integrate.cubature`",
        best_time(lambda: integrate.cubature(weighted, [-8] * 3, [8] * 3, rtol=1e-10)),
    )
    times = np.linspace(1, 24, 100)
    yield Row(
        "The same at 100 times",
        best_time(lambda: population_mean(lambda b: _oral(b, times, 1, 0.2, 10, np.exp), COV)),
    )

    def lognormal(b):
        return np.exp(b.mean(axis=0))

    def scipy_qmc():
        def on_cube(u):
            return lognormal(stats.norm.ppf(u))

        sampler = stats.qmc.Sobol(20, seed=0)
        return integrate.qmc_quad(on_cube, [0] * 20, [1] * 20, n_points=points // 8, qrng=sampler)

    points = population_mean(lognormal, np.eye(20)).evaluations
    yield Row(
        "`population_mean`, 20 effects, to 1e-4",
        best_time(lambda: population_mean(lognormal, np.eye(20))),
        "`scipy.integrate.qmc_quad`, as many points",
        best_time(scipy_qmc),
    )


def rows() -> Iterator[Row]:
    yield from _series_rows()
    yield from _quadrature_rows()
