"""The figures of Karlson, Popham and Holm, "Marginal and Conditional Confounding Using Logits"."""

from collections.abc import Iterator

import numpy as np
from sympy import Rational, exp, log, symbols

from derive.audit.figure import Figure, case
from derive.khb import Table

# General Social Survey 2000 (NORC), respondents aged 35 to 59: the numbers who disagree (Y = 1), and the
# totals. Indexed [college][black][income], with income under $7,000, $15,000, $25,000, and above.
GSS_EVENTS = np.array([[[3, 5, 5, 11], [2, 2, 7, 5]], [[0, 2, 2, 4], [0, 1, 0, 3]]])
GSS_TOTALS = np.array([[[15, 47, 50, 151], [7, 10, 17, 24]], [[11, 9, 14, 88], [0, 2, 3, 7]]])
FIT_ERROR = 1e-6


def figures() -> Iterator[Figure]:
    for part in (_table_1, _table_2, _table_4, _table_6, _race_and_income):
        yield from part()


def _table_1() -> list[Figure]:
    table = Table.from_counts(events=[[60, 180], [100, 240]], totals=[[300, 200], [250, 250]])
    return case(
        "Table 1",
        ("k", "2.67", exp(table.khb_full)),
        ("marginal percentage", "31.9", table.marginal_percent),
        ("conditional percentage", "26.8", table.conditional_percent),
    )


def _table_2() -> Iterator[Figure]:
    risk = [[Rational(tenths, 10) for tenths in row] for row in [[4, 6], [6, 8]]]
    table = Table(risk, weight=[[60, 40], [40, 60]])
    yield from case(
        "Table 2",
        ("weight where X = Z", "1.67", table.ipw_weights[1][1]),
        ("weight where X ≠ Z", "2.5", table.ipw_weights[1][0]),
        ("weighted risk at X=1", "0.7", table.ipw_risks[1]),
        ("weighted risk at X=0", "0.5", table.ipw_risks[0]),
        ("IPW odds ratio", "2.33", exp(table.ipw_adjusted)),
        ("crude risk difference", "0.24", table.crude_risks[1] - table.crude_risks[0]),
    )
    yield Figure("Table 2: crude odds ratio", "2.78", exp(table.marginal_unadjusted), misprint=True)


def _table_4() -> Iterator[Figure]:
    """The data are not public, so each percentage is held to the rounded odds ratios beside it."""
    u, a = symbols("unadjusted adjusted")
    percent = 100 * (1 - log(a) / log(u))
    yield Figure("Table 4: marginal percentage", "44.4", percent, {u: "2.91", a: "1.81"})
    yield Figure("Table 4: conditional percentage", "42.4", percent, {u: "3.37", a: "2.01"})
    yield Figure("Table 4: KHB percentage", "45.4", percent, {u: "3.49", a: "1.98"})
    yield Figure("Table 4: IPW percentage, with ability", "57.0", percent, {u: "2.91", a: "1.58"})
    yield Figure(
        "Table 4: conditional percentage in the text", "42.2", percent, {u: "3.37", a: "2.01"}, misprint=True
    )


def _table_6() -> Iterator[Figure]:
    table = Table.from_counts(GSS_EVENTS.sum(axis=2), GSS_TOTALS.sum(axis=2))
    yield from case(
        "Table 6",
        ("marginal unadjusted", "0.691", exp(table.marginal_unadjusted)),
        ("marginal adjusted", "0.879", exp(table.marginal_adjusted)),
        ("marginal percentage", "65.2", table.marginal_percent),
        ("conditional unadjusted", "0.655", exp(table.conditional_unadjusted)),
        ("conditional adjusted", "0.770", exp(table.conditional_adjusted)),
        ("conditional percentage", "38.3", table.conditional_percent),
    )
    fitted = _fitted("black")
    yield from case(
        "Table 6",
        ("KHB reduced", "0.722", exp(fitted["khb_reduced"])),
        ("KHB full", "0.824", exp(fitted["khb_full"])),
        ("KHB percentage", "40.8", fitted["khb_percent"]),
        error=FIT_ERROR,
    )


def _race_and_income() -> Iterator[Figure]:
    yield Figure(
        "Race and income: KHB percentage", "66", _fitted("black", "income")["khb_percent"], error=FIT_ERROR
    )
    # The printed IPW figures follow only from a saturated propensity model, once the stratum with no
    # graduates is dropped. That model has the closed form of a table.
    kept = GSS_TOTALS.all(axis=0)
    table = Table.from_counts(GSS_EVENTS[:, kept], GSS_TOTALS[:, kept])
    yield from case(
        "Race and income, 7 people dropped",
        ("IPW odds ratio", "0.993", exp(table.ipw_adjusted)),
        ("IPW percentage", "98", table.ipw_percent),
    )


def _fitted(*confounders: str) -> dict[str, float]:
    import pandas as pd

    from numeric import confounding

    counts = np.array([GSS_TOTALS - GSS_EVENTS, GSS_EVENTS])
    rows = [(*place, count) for place, count in np.ndenumerate(counts) if count]
    frame = pd.DataFrame(rows, columns=["disagree", "college", "black", "income", "n"])
    result = confounding(
        frame,
        outcome="disagree",
        exposure="college",
        confounders=list(confounders),
        categorical=list(confounders),
        count="n",
    )
    return {name: result.estimate[name] for name in ("khb_reduced", "khb_full", "khb_percent")}
