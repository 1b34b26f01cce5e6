"""Deriving, printing, evaluating, bounding and exporting series, beside SymPy and PARI/GP."""

import math
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import sympy
from sympy.core.cache import clear_cache
from sympy.polys.ring_series import rs_log

import derive
from benchmarks.timing import Row, best_time, command_row, run_process
from derive import eta, v
from derive.model.laws import resolve_law
from derive.model.links import resolve_link
from derive.quantity.existence import require_expectations
from derive.quantity.names import NAMED
from derive.series.engine.limits.spread import large_spread
from derive.series.engine.limits.tail import in_tail
from derive.series.engine.terms import expansion
from derive.series.errors.bounds import supremum

CAUCHIT = sympy.atan(eta) / sympy.pi + sympy.Rational(1, 2)
# (link, law, target order, target seconds, an order below which plain SymPy takes less than PEER_SECONDS)
DERIVATIONS = (
    ("logit", "normal", 30, 1, 5),
    ("probit", "normal", 30, 1, 4),
    ("cloglog", "normal", 30, 1, 5),
    ("log", "normal", 30, 1, 12),
    *(("logit", law, 10, 1, 5) for law in ("two-point", "uniform", "logistic", "laplace", "t(25)")),
    ("logit", "log-gamma(2)", 10, 1, 5),
    ("logit", "discrete(-1:0.75, 3:0.25)", 10, 1, 5),
    ("logit", "mixture(-1:0.5:0.75, 3:1:0.25)", 10, 1, 5),
    ("logit", "symbolic", 4, 2, 5),
    (CAUCHIT, "normal", 4, 2, 4),
)
# Plain SymPy would take hours at some target orders, so it is compared at the first that takes this long.
PEER_SECONDS = 1
# SymPy's time grows much faster with the order than ours, so after a minute the ratio is higher still.
FORMULA_SECONDS = 10
_Q = 1 / (1 + sympy.exp(-eta))
# An order at which to start, the formula in its means, and what is averaged.
FORMULAS = {
    "E[q (1 - q)]/(E[q] (1 - E[q]))": (4, lambda a, m: a / (m * (1 - m)), [_Q * (1 - _Q), _Q]),
    "log(E[q^2]) - log(E[q]) E[log(1 + exp(eta + b))]": (
        4,
        lambda a, m, c: sympy.log(a) - sympy.log(m) * c,
        [_Q**2, _Q, sympy.log(1 + sympy.exp(eta))],
    ),
}
LAMBDIFIED = (
    *(("g", "logit", order) for order in (2, 6, 10, 16, 30)),
    *(
        (name, link, order)
        for name, link in (("m", "logit"), ("m", "probit"), ("g", "cloglog"))
        for order in (2, 6)
    ),
    *(("g", "probit", order) for order in (2, 6)),
    ("g", "cloglog", 9),
    *(("icc", link, order) for link in ("probit", "cloglog") for order in (2, 6)),
)

GP_SCRIPT = """
n = 100; x; p; d = p; m = p + O(x^(n + 1));
for (k = 1, n, for (i = 1, 2, d = deriv(d, p) * p * (1 - p)); m += d * x^k / (2^k * k!));
print(poldegree(polcoef(log(m / p) - log((1 - m) / (1 - p)), n, x), p));
"""
OURS = """
import time, derive.series.series as series
start = time.perf_counter()
series.expand("g", {order}).coefficient({order})
print(time.perf_counter() - start)
"""


def from_cold(call: Callable[[], object], budget: float = 0.2) -> float:
    """Time a call with nothing remembered from an earlier one."""

    def cold() -> None:
        for cached in (expansion, large_spread, in_tail, require_expectations, supremum):
            cached.cache_clear()
        clear_cache()
        call()

    return best_time(cold, budget)


def with_ring_series(order: int) -> sympy.Expr:
    """SymPy's fastest route: the logarithms of m/p and (1 - m)/(1 - p), over QQ[p]."""
    _, x, p = sympy.ring("x, p", sympy.QQ)
    derivative, change = p, 0 * p
    for k in range(1, order + 1):
        for _ in range(2):
            derivative = derivative.diff(p) * p * (1 - p)
        change += derivative * x**k / (2**k * math.factorial(k))
    g = rs_log(1 + change.exquo(p), x, order + 1) - rs_log(1 - change.exquo(1 - p), x, order + 1)
    return g.coeff_wrt(x, order).as_expr()


def with_plain_sympy(order: int, link: str | sympy.Expr, law: str) -> sympy.Expr:
    """Taylor's formula for m, then `sympy.series` of the link. Long expressions go in last, for speed."""
    described, moment = resolve_link(link), resolve_law(law).moment
    forward = described.forward or sympy.tan(sympy.pi * (eta - sympy.Rational(1, 2)))
    sigma, names = sympy.Symbol("sigma"), sympy.symbols(f"f:{2 * order + 1}")
    long = {name: described.inverse.diff(eta, j) for j, name in enumerate(names)}
    moments = [mu if (mu := moment(j)).is_Rational else sympy.Symbol(f"mu{j}") for j in range(len(names))]
    long |= {mu: moment(j) for j, mu in enumerate(moments) if mu.is_Symbol}
    m = sum(moments[j] * name * sigma**j / math.factorial(j) for j, name in enumerate(names))
    g = sympy.series(forward.subs(eta, m), sigma, 0, 2 * order + 1).removeO()
    return g.xreplace(long)


def derivation_rows(link: str | sympy.Expr, law: str, target: int, seconds: int, order: int) -> Iterator[Row]:
    def ours(n: int) -> tuple[str, float]:
        job = f"g to order {n} with `.expr`, link {resolve_link(link).name}, law {law}"
        return job, from_cold(lambda: derive.expand("g", n, link=link, law=law).expr, 0.1)

    yield Row(*ours(target), target=f"{seconds} s")
    while (peer := from_cold(partial(with_plain_sympy, order, link, law), 1e-9)) < PEER_SECONDS:
        order += 1
    yield Row(*ours(order), "plain SymPy", peer, "20×")


def logit_rows() -> Iterator[Row]:
    start = time.perf_counter()
    with_ring_series(50)
    peer = time.perf_counter() - start
    ours = from_cold(lambda: derive.expand("g", 50).coefficient(50))
    yield Row("g to order 50, with `coefficient(50)`", ours, "SymPy `rs_log`", peer, "100×")

    _, megabytes, seconds = run_process(sys.executable, "-c", OURS.format(order=100))
    peer = None
    if shutil.which("gp"):
        with tempfile.TemporaryDirectory() as folder:
            script = Path(folder) / "g.gp"
            script.write_text(GP_SCRIPT)
            peer, _, degree = run_process("gp", "-q", "-f", "-s", "2G", str(script))
        assert int(degree) == 199
    job = "g to order 100, with `coefficient(100)`"
    yield Row(job, float(seconds), "PARI/GP", peer, "20×, under 500 MB", f"{megabytes:.0f} MB")

    _, megabytes, seconds = run_process(sys.executable, "-c", OURS.format(order=300))
    yield Row("g to order 300, with `coefficient(300)`", float(seconds), note=f"{megabytes:.0f} MB")


def formula_with_plain_sympy(order: int, formula: Callable[..., sympy.Expr], integrands: list) -> sympy.Expr:
    """Taylor's formula for each mean, then `sympy.series`. Long expressions go in last, for speed."""
    names = [sympy.symbols(f"h{i}_:{order + 1}") for i in range(len(integrands))]
    means = [sum(name * (v / 2) ** k / math.factorial(k) for k, name in enumerate(row)) for row in names]
    long = {
        x: h.diff(eta, 2 * k) for h, row in zip(integrands, names, strict=True) for k, x in enumerate(row)
    }
    return sympy.series(formula(*means), v, 0, order + 1).removeO().xreplace(long)


def quantity_rows() -> Iterator[Row]:
    for name in NAMED:
        seconds = from_cold(lambda name=name: derive.expand(name, 50).coefficient(50), 0.1)
        yield Row(f"{name} to order 50, with `coefficient(50)`", seconds, target="1 s")
    for text, (order, *peer) in FORMULAS.items():

        def ours(n: int, text: str = text) -> tuple[str, float]:
            return f"`{text}` to order {n} with `.expr`", from_cold(lambda: derive.expand(text, n).expr, 0.1)

        yield Row(*ours(10), target="1 s")
        while (seconds := from_cold(partial(formula_with_plain_sympy, order, *peer), 1e-9)) < FORMULA_SECONDS:
            order += 1
        yield Row(*ours(order), "plain SymPy", seconds, "50×")


def limit_rows() -> Iterator[Row]:
    for limit in ("sd=inf", "eta=-inf"):
        for name in ("m", "g", "icc", "inverse"):
            seconds = from_cold(
                lambda name=name, limit=limit: derive.expand(name, 30, limit=limit).text(), 0.05
            )
            yield Row(f"{name} to order 30 with `limit={limit}`, printed", seconds, target="1 s")


def lambdified_rows() -> Iterator[Row]:
    x = np.random.default_rng(0).normal(0, 3, 10**6)
    variances = {"one v": 0.1, "a v each": np.random.default_rng(1).uniform(0, 0.2, len(x))}
    for name, link, order in LAMBDIFIED:
        series = derive.expand(name, order, link=link)
        plain = sympy.lambdify([eta, v], series.expr, ["scipy", "numpy"], cse=True)
        for label, var in variances.items():
            with np.errstate(all="ignore"):
                ours = best_time(partial(series.lambdify(), x, var=var))
                peer = best_time(partial(plain, x, var))
            job = f"lambdified {name} under {link}, order {order}, a million points, {label}"
            yield Row(job, ours, "`sympy.lambdify`", peer, "1×" if order == 2 else "3×")
    yield Row(
        "lambdified g, order 6, one point", best_time(partial(derive.expand("g", 6).lambdify(), 1, sd=0.3))
    )


def function_rows() -> Iterator[Row]:
    jobs: dict[str, Callable[[int], object]] = {
        "lambdify": lambda n: derive.expand("g", n).lambdify(),
        "lambdify('mpmath'), one value": lambda n: derive.expand("g", n).lambdify("mpmath")(0.5, var=0.1),
        "latex": lambda n: derive.expand("g", n).latex(),
        "code": lambda n: derive.expand("g", n).code("c"),
        "usable_sd": lambda n: derive.expand("g", n).usable_sd(1e-6),
        "enclosure": lambda n: derive.expand("g", n).enclosure(0.5, var=0.1),
        "pade": lambda n: derive.expand("g", n).pade(0.5, var=4),
        "best_order": lambda n: derive.best_order("g", 0.5, var=5 / n),
        "expand_random_slope": lambda n: derive.expand_random_slope(n).text(),
    }
    for name, job in jobs.items():
        for order in (4, 40):
            yield Row(f"`{name}`, order {order}", from_cold(lambda job=job, n=order: job(n), 0.05))


def rows() -> Iterator[Row]:
    yield from logit_rows()
    for derivation in DERIVATIONS:
        yield from derivation_rows(*derivation)
    yield from quantity_rows()
    yield from limit_rows()
    yield from lambdified_rows()
    yield from function_rows()
    yield command_row("series", "g", "--order", "4", target="1.5 s")
    yield command_row("series", "g", "--order", "60", "--format", "r")
