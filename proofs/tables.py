"""The tables that the KHB topics share. Their quantities are those that `derive.khb` computes."""

from sympy import Expr, Symbol, log, symbols

from derive.khb import Table

# The numbers of levels of Z for which each result is checked, unless it says otherwise.
LEVELS = (2, 3, 4)

k, odds = symbols("k o", positive=True)

# Positive risks p[x][z] and weights n[x][z]; the theorems also assume that each risk is below 1.
general = {levels: Table.symbolic(levels) for levels in LEVELS}


def factors(levels: int) -> list[Symbol]:
    """M(z), the factor by which each level of Z after 0 multiplies the odds."""
    return list(symbols(f"M1:{levels}", positive=True))


def below_one(table: Table) -> list[Expr]:
    return [risk < 1 for row in table.risk for risk in row]


def log_odds(risk: Expr) -> Expr:
    return log(risk / (1 - risk))


def average(values: list[Expr], weights: list[Expr]) -> Expr:
    return sum(w * value for w, value in zip(weights, values, strict=True)) / sum(weights)


def level_sizes(table: Table) -> list[Expr]:
    return [unexposed + exposed for unexposed, exposed in zip(*table.weight, strict=True)]
