"""Symbolic tables and the audit of printed figures."""

from collections.abc import Iterator

import numpy as np
import sympy
from sympy.core.cache import clear_cache

from benchmarks.timing import Row, best_time, command_row
from derive.audit import Figure, audit
from derive.khb import Table

SEVEN = (
    *("marginal_unadjusted", "marginal_adjusted", "conditional_unadjusted", "conditional_adjusted"),
    *("ipw_adjusted", "marginal_percent", "conditional_percent"),
)


def _all_quantities(risk, weight) -> list[sympy.Expr]:
    clear_cache()
    table = Table(risk, weight)
    return [getattr(table, name) for name in SEVEN]


def _exact_shares(counts, confounders) -> list[dict]:
    clear_cache()
    table = Table.from_counts(counts, outcome_type="ordered", reference=0, confounders=confounders)
    return [each.marginal_shares for each in table.comparisons]


def rows() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    for levels in (2, 500):
        risk, weight = rng.uniform(0.1, 0.9, (2, levels)), rng.integers(10, 500, (2, levels))
        seconds = best_time(lambda: _all_quantities(risk, weight))  # noqa: B023
        yield Row(f"`khb.Table`, seven quantities, {levels} levels of floats", seconds)
    for levels in (2, 20):
        table = Table.symbolic(levels)
        seconds = best_time(lambda: _all_quantities(table.risk, table.weight))  # noqa: B023
        yield Row(f"`khb.Table`, seven quantities, {levels} levels of symbols", seconds)

    counts = rng.integers(10, 500, (3, 16, 4))
    confounders = dict(zip("abcd", np.indices([2] * 4).reshape(4, -1), strict=True))
    seconds = best_time(lambda: _exact_shares(counts, confounders))
    yield Row("`khb.Table`, exact shares of 4 confounders, 3 levels of X and 4 of Y", seconds)

    table = Table.symbolic()
    function = table.lambdify("marginal_percent")
    plain = sympy.lambdify(function.arguments, table.marginal_percent)
    entries = rng.uniform(0.1, 0.9, (8, 1_000_000))
    yield Row("`Table.lambdify`'s function, one table", best_time(lambda: function(*entries[:, 0])))
    yield Row(
        "`Table.lambdify`'s function, a million tables",
        best_time(lambda: function(*entries)),
        "`sympy.lambdify`, which checks no entry",
        best_time(lambda: plain(*entries)),
    )

    u, a = sympy.symbols("u a")
    figure = Figure("percentage", "42.2", 100 * (1 - sympy.log(a) / sympy.log(u)), {u: "3.37", a: "2.01"})
    yield Row("`audit`, one figure from two rounded inputs", best_time(lambda: audit(figure)))
    yield command_row("audit")
