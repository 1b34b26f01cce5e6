"""Judging formulas. The peer is plain SymPy, doing only the symbolic part of the job."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import sympy
from sympy.core.cache import clear_cache

import derive
from benchmarks.timing import Row, best_time, command_row
from derive.formula.constants import fitted
from derive.formula.ranking import APPROXIMATIONS
from derive.formula.region import Region
from derive.formula.surface import Surface
from derive.model import Model
from derive.quantity.definition import read_formula, resolve_quantity

TARGET, FIT_TARGET = "within 3 s", "within 10 s"
FORMULAS = {approximation.name: approximation.formula for approximation in APPROXIMATIONS}
TANH = FORMULAS["tanh correction"]
FAMILY = "eta + v/2 - v Phi(eta/(a + b v)^c + (eta/(d + k v))^3)"


def sympy_order(formula: sympy.Expr, truth: sympy.Expr, order: int) -> list[sympy.Expr]:
    clear_cache()
    error = sympy.series(formula, derive.v, 0, order + 1).removeO() - truth
    return [sympy.simplify(error.expand().coeff(derive.v, k)) for k in range(order + 1)]


def rows() -> Iterator[Row]:
    yield command_row("check", "g", "eta/sqrt(1 + 0.346 v)", target=TARGET)
    yield command_row("check", "m", "pnorm(eta/sqrt(1+v))", "--link", "probit", target=TARGET)
    yield command_row("check", "m", "exp(eta+v/2)*(1-m(eta+v))", target=TARGET)
    yield command_row("check", "m", "f(eta) + v f''(eta)/2", "--link", "cloglog", target=TARGET)
    yield command_row("check", "slope", "1 - Var(q)/(m (1 - m))", target=TARGET)
    yield command_row("check", "slope", "E[q(1 - q)]/m", target=TARGET)
    yield command_row("check", "Cov(b, q)", "v p(1 - p)", target=TARGET)
    for name, quantity, text in (
        ("eight probits", "m", FORMULAS["Mixture of eight probits"]),
        ("a series of 30 terms", "g", derive.expand("g", 30).text()),
    ):
        row = command_row("check", quantity, text)
        yield Row(f"`derive check`, {name}", row.ours, target=TARGET, note=row.note)
    yield command_row("rank")
    yield command_row("check", "m", "expit(eta/sqrt(1 + a v))", "--free", "a", target=FIT_TARGET)
    row = command_row("check", "g", FAMILY, *["--free", "a,b,c,d,k", "--eta", "-30", "30", "--sd", "0", "4"])
    yield Row("`derive check --free`, five constants, wide range", row.ours, target=FIT_TARGET, note=row.note)
    family = read_formula(FAMILY, free=list("abcdk"))
    surface, wide = Surface(Model(), resolve_quantity("g"), family), Region.of((-30, 30), (0, 4))
    fit = partial(fitted, surface, wide, relative=False)
    yield Row("Fitting five constants, before the bound", best_time(fit), target=FIT_TARGET)

    verdict = derive.check("m", TANH)
    truth = derive.expand("m", 2).expr
    yield Row(
        "`check`, the tanh correction: every verdict",
        best_time(lambda: (clear_cache(), derive.check("m", TANH))),
        "SymPy series and simplify, the order alone",
        best_time(lambda: sympy_order(verdict.expr, truth, 2)),
    )
    for order in (12, 50):
        text = derive.expand("g", order).text()
        yield Row(f"`check`, a series of {order} terms", best_time(lambda text=text: derive.check("g", text)))
    eta, sd = np.linspace(-6, 6, 300)[:, None], np.linspace(0, 2, 100)
    yield Row("`Verdict.error`, one point", best_time(lambda: verdict.error(1, sd=1)))
    yield Row("`Verdict.error`, 300 by 100 points", best_time(lambda: verdict.error(eta, sd=sd)))
