"""Checking the mean function, the effects and the covariance that `expand_mean` is given."""

from collections.abc import Iterable, Sequence, Set
from itertools import combinations
from typing import Any

import numpy as np
import sympy

from derive.expressions import as_expression, vanishes, without_floats
from derive.floating.arithmetic import KINKED, as_piecewise
from numeric.covariance import checked_covariance
from numeric.errors import InputError

STEPPED = (sympy.floor, sympy.ceiling, sympy.frac, sympy.Mod, sympy.DiracDelta)


def read_mean(expr: Any) -> sympy.Expr:
    mean = without_floats(as_expression("The mean function", expr))
    return mean.replace(lambda node: isinstance(node, sympy.Sum | sympy.Product), lambda node: node.doit())


def read_effects(given: Any, mean: sympy.Expr) -> list[sympy.Symbol]:
    effects = list(given) if isinstance(given, Iterable | sympy.MatrixBase) else [given]
    if isinstance(given, Set) and len(effects) > 1:
        raise InputError("effects must be a list, in the order of the rows of cov. A set has no order.")
    if not all(isinstance(b, sympy.Symbol) for b in effects) or not 0 < len(effects) == len(set(effects)):
        raise InputError(f"effects must be one or more distinct SymPy symbols, got {given!r}.")
    names = {str(symbol) for symbol in mean.free_symbols.difference(effects)}
    if twins := names.intersection(map(str, effects)):
        raise InputError(
            f"The mean function's {min(twins)} is not the effect of that name: their assumptions differ."
        )
    return effects


def read_covariance(cov: Any, effects: Sequence[sympy.Symbol]) -> sympy.Matrix:
    size = len(effects)
    if isinstance(cov, sympy.MatrixExpr) and not isinstance(cov, sympy.MatrixBase):
        raise InputError(f"cov must be a symmetric matrix with its entries written out, got {cov}.")
    grid = np.atleast_2d(np.array(cov.tolist() if isinstance(cov, sympy.MatrixBase) else cov, dtype=object))
    if grid.shape != (size, size):
        raise InputError(f"cov must be {size} × {size}, a row for each effect, got shape {grid.shape}.")
    omega = sympy.Matrix(size, size, lambda i, j: without_floats(as_expression(f"cov[{i}][{j}]", grid[i, j])))
    if omega.has(*effects):
        raise InputError("cov must not depend on the effects.")
    # The block of effects whose entries are all numbers is checked in full.
    block: list[int] = []
    for i in range(size):
        if omega[i, i].is_negative:
            raise InputError(f"The variance cov[{i}][{i}] must be 0 or more, got {grid[i, i]}.")
        if all(omega[i, j].is_number and omega[j, i].is_number for j in (*block, i)):
            block.append(i)
    entries = [[omega[i, j] if i in block and j in block else 0 for j in range(size)] for i in range(size)]
    checked_covariance("cov", np.array(entries, dtype=float))
    for i, j in combinations(range(size), 2):
        if not (i in block and j in block) and not vanishes(omega[i, j] - omega[j, i]):
            raise InputError(
                f"cov is not symmetric: [{i}][{j}] is {grid[i, j]} and [{j}][{i}] is {grid[j, i]}."
            )
    return (omega + omega.T) / 2


def with_kinks_marked(mean: sympy.Expr, effects: Sequence[sympy.Symbol]) -> sympy.Expr:
    """Return the mean with NaN wherever b = 0 lies on the edge of a branch, for no series exists there."""
    for node in mean.atoms(*STEPPED):
        if node.has(*effects):
            raise InputError(
                f"{node} cannot be differentiated. numeric.population_mean needs no derivatives."
            )

    def marked(node: sympy.Expr) -> sympy.Expr:
        pieces = (node if isinstance(node, sympy.Piecewise) else as_piecewise(node)).args
        relations = sympy.Tuple(*(where for _, where in pieces)).atoms(sympy.core.relational.Relational)
        edges = [
            sympy.Eq((relation.lhs - relation.rhs).subs(dict.fromkeys(effects, 0)), 0)
            for relation in relations
            if relation.has(*effects)
        ]
        if sympy.true in edges:
            raise InputError(
                f"The mean function has no series at b = 0: {node} has a kink or a jump there. "
                "numeric.population_mean needs no derivatives."
            )
        return sympy.Piecewise((sympy.nan, sympy.Or(*edges)), *pieces)

    return mean.replace(
        lambda node: isinstance(node, (*KINKED, sympy.Piecewise)) and node.has(*effects), marked
    )
