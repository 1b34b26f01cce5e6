"""Model matrices, and the linear algebra that serves dense and sparse ones alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import lapack, solve_triangular

from numeric.arrays import FloatArray
from numeric.confounding_analysis.data.sample import patterns
from numeric.confounding_analysis.data.variables import Rows, Variable
from numeric.errors import InputError

Matrix = Any  # An array in column order or, with many levels, a SciPy sparse array.
MOST_TERMS = 2000
_MOST_DENSE_LEVELS = 24
_BLOCK_ROWS = 8192
_COLLINEAR = 1e-11  # A column is redundant when the others leave less of its sum of squares than this.


@dataclass(frozen=True)
class Regressor:
    """A variable's columns: a dummy for each level but the first, or its values centred and over `scale`."""

    variable: Variable
    columns: slice
    scale: float


@dataclass(frozen=True)
class Design:
    """An intercept, then the terms."""

    matrix: Matrix
    terms: list[Regressor]

    @classmethod
    def of(cls, variables: Sequence[Variable], rows: int) -> "Design":
        widths = [len(variable.labels) - 1 if variable.labels else 1 for variable in variables]
        if sum(widths) > MOST_TERMS:
            widest = variables[int(np.argmax(widths))]
            raise InputError(
                f"A model may have {MOST_TERMS:,} terms, and this one has {sum(widths):,}: "
                f"{widest.name} has {max(widths) + 1:,} levels."
            )
        dense = sum(widths) - len(widths) <= _MOST_DENSE_LEVELS
        # Each variable has at most one entry a row: here are its value and its column.
        entries = np.empty((1 + len(variables), rows))
        entries[0] = 1
        places: list = [0]
        terms, start = [], 1
        for entry, variable, width in zip(entries[1:], variables, widths, strict=True):
            scale = 1.0
            if variable.labels:
                entry[:] = variable.values > 0
            else:
                entry[:], scale = variable.standardised
            places.append(start if width == 1 else start + np.maximum(variable.values - 1, 0).astype(int))
            terms.append(Regressor(variable, slice(start, start + width), scale))
            start += width
        if start == len(entries):
            return cls(entries.T, terms)
        at = np.tile(np.arange(rows), len(entries)), np.concatenate([np.full(rows, p) for p in places])
        matrix = sparse.coo_array((entries.ravel(), at), shape=(rows, start))
        return cls(matrix.toarray(order="F") if dense else matrix.tocsr(), terms)

    def first(self, count: int) -> "Design":
        """Return the design of the first `count` terms."""
        return Design(self.matrix[:, : self.terms[count - 1].columns.stop], self.terms[:count])

    def names(self, directions: FloatArray) -> list[str]:
        """Return the variables that take part in any of the columns of `directions`."""
        involved = (abs(directions) > 1e-6 * abs(directions).max(axis=0)).any(axis=1)
        return [term.variable.name for term in self.terms if involved[term.columns].any()]


def strata(variables: Sequence[Variable]) -> list[Variable]:
    """Return one categorical variable whose levels are the combinations of `variables` that occur."""
    if not variables:
        return []
    codes, examples = patterns([variable.values for variable in variables])
    joined = "({})" if len(variables) > 1 else "{}"
    name = joined.format(", ".join(variable.name for variable in variables))
    if len(examples) > MOST_TERMS:
        raise InputError(f"A saturated model may have {MOST_TERMS:,} strata; {name} has {len(examples):,}.")
    labels = [joined.format(", ".join(v.text(v.values[row]) for v in variables)) for row in examples]
    return [Variable(name, codes.astype(float), labels)] if len(labels) > 1 else []


def dense(matrix: Matrix) -> FloatArray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def take(matrix: Matrix, rows: Rows) -> Matrix:
    """Return these rows in column order. A run of them is not copied."""
    if len(rows) and rows[-1] - rows[0] == len(rows) - 1 and (rows[1:] > rows[:-1]).all():
        return matrix[rows[0] : rows[-1] + 1]
    return matrix.T.take(rows, axis=-1).T if isinstance(matrix, np.ndarray) else matrix[rows]


def blocks(rows: int) -> Iterator[slice]:
    """Cut rows into runs that stay in the processor's cache, which keeps time proportional to rows."""
    return (slice(first, first + _BLOCK_ROWS) for first in range(0, rows, _BLOCK_ROWS))


def combined(coefficients: FloatArray, matrix: Matrix) -> FloatArray:
    """Return a combination of the columns for each row of `coefficients`."""
    if isinstance(matrix, np.ndarray):
        return np.dot(coefficients, matrix.T)  # With one column, @ is ten times slower.
    return np.ascontiguousarray(coefficients @ matrix.T)


def gram(matrix: Matrix, weight: FloatArray) -> FloatArray:
    if isinstance(matrix, np.ndarray):
        return matrix.T @ (matrix * weight[:, None])
    return (matrix.T @ (sparse.diags_array(weight) @ matrix)).toarray()


class Factor:
    """A pivoted Cholesky factorisation of a Gram matrix, which sets redundant columns aside."""

    def __init__(self, gram: FloatArray) -> None:
        squares = gram.diagonal()
        self._scale = np.sqrt(np.where(squares > 0, squares, 1))
        upper, order, self.rank, _ = lapack.dpstrf(gram / self._scale / self._scale[:, None], tol=_COLLINEAR)
        self._kept, self.redundant = order[: self.rank] - 1, order[self.rank :] - 1
        self._upper, self._rest = upper[: self.rank, : self.rank], upper[: self.rank, self.rank :]

    def solve(self, right: FloatArray) -> FloatArray:
        """Return the solution that is 0 in the redundant columns."""
        solution = np.zeros(len(right))
        scaled = (right / self._scale)[self._kept]
        solution[self._kept] = lapack.dpotrs(self._upper, scaled)[0] if self.rank else 0
        return solution / self._scale

    def null_space(self) -> FloatArray:
        """Return, as columns, the directions that change no row: one for each redundant column, 1 there."""
        null = np.zeros((len(self._scale), len(self.redundant)))
        if not null.size:
            return null
        null[self._kept] = -solve_triangular(self._upper, self._rest, check_finite=False)
        null[self.redundant] = np.eye(len(self.redundant))
        return null / self._scale[:, None] * self._scale[self.redundant]
