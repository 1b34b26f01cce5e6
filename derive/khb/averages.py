"""Averages over the confounder within one row of a table, and the odds ratios that they give."""

from collections.abc import Callable, Sequence

import sympy

from derive.expressions import vanishes
from derive.khb.cells import Cell, UndefinedError

Row = Sequence[Cell]
Weights = Sequence[sympy.Expr]


def shares(row: Row) -> Weights:
    """Return Pr(z | X=x)."""
    if all(cell.empty for cell in row):
        raise UndefinedError(f"{row[0]} is empty, as is every cell with X={row[0].x}")
    total = sympy.Add(*(cell.weight for cell in row))
    return [cell.weight / total for cell in row]


def inverse_probability(cell: Cell, level_size: sympy.Expr) -> sympy.Expr:
    if cell.empty:
        raise UndefinedError(f"{cell} is empty")
    return level_size / cell.weight


def reweighted(row: Row, level_sizes: Weights) -> Weights:
    """Return the sizes of the cells once each person counts 1/Pr(X | Z)."""
    pairs = zip(row, level_sizes, strict=True)
    return [size if size.is_zero else cell.weight * inverse_probability(cell, size) for cell, size in pairs]


def average(row: Row, weights: Weights, value: Callable[[Cell], sympy.Expr]) -> sympy.Expr:
    terms = [(w, value(cell)) for w, cell in _weighted(row, weights)]
    if len({each for _, each in terms}) == 1:
        return terms[0][1]
    total = sympy.together(sympy.Add(*weights))
    return sympy.Add(*(w / total * each for w, each in terms))


def pooled_odds(row: Row, weights: Weights) -> sympy.Expr:
    """Return the odds of the average risk, as Σ w P / Σ w (1 - P), which keeps its digits near P = 1."""
    pairs = _weighted(row, weights)
    events = sympy.Add(*(w * cell.risk for w, cell in pairs))
    others = sympy.Add(*(w * cell.complement for w, cell in pairs))
    if events == 0 or others == 0:
        cell = pairs[0][1]
        raise UndefinedError(f"{cell} has a risk of {cell.risk}, as has everyone with X={cell.x}")
    return pairs[0][1].odds if len({cell.risk for _, cell in pairs}) == 1 else events / others


def quotient(top: sympy.Expr, bottom: sympy.Expr) -> sympy.Expr:
    """Divide odds, merging the exponentials that a logit model leaves in them."""
    ratio = top / bottom
    return sympy.powsimp(ratio, combine="exp") if ratio.has(sympy.exp) else ratio


def log_odds_ratio(control: Cell, treated: Cell) -> sympy.Expr:
    """Write it as one logarithm where the control's odds cancel, and otherwise as a difference of logits."""
    ratio = quotient(treated.odds, control.odds)
    if control.odds.free_symbols & ratio.free_symbols:
        return sympy.log(treated.odds) - sympy.log(control.odds)
    return sympy.log(ratio)


def common_odds_ratio(rows: Sequence[Row], rounding: float) -> sympy.Expr:
    """Return k, if the odds ratio is the same at every level, given risks that are off by `rounding`."""
    pairs = [pair for pair in zip(*rows, strict=True) if not any(cell.empty for cell in pair)]
    if not pairs:
        empty = next(cell for row in rows for cell in row if cell.empty)
        raise UndefinedError(f"{empty} is empty, and no level of Z has both values of X")
    (first, k), *others = ((control.z, quotient(treated.odds, control.odds)) for control, treated in pairs)
    # Rounding a risk moves its log odds by that much over 1 - risk.
    complements = [cell.complement for pair in pairs for cell in pair if cell.complement.is_number]
    for z, ratio in others:
        if not vanishes(ratio / k - 1, rounding / min(complements, default=1)):
            raise UndefinedError(
                f"the odds ratios at Z={first} and Z={z} differ, and with interaction KHB has no closed "
                "form. numeric.confounding fits it"
            )
    return k


def _weighted(row: Row, weights: Weights) -> list[tuple[sympy.Expr, Cell]]:
    """Leave out the cells of no weight, of which nothing may be asked."""
    return [(w, cell) for w, cell in zip(weights, row, strict=True) if w != 0]
