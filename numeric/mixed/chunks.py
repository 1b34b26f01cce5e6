"""Working through many rows a chunk at a time, so that memory beyond the result stays constant."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from numeric.arrays import FloatArray
from numeric.errors import InputError
from numeric.inference import Linearised, joined
from numeric.mixed.rows import Rows

# Larger chunks leave the cache, and take several times as long.
MOST_ROWS = 2**13
MOST_CELLS = 2**20


def slices(rows: Rows, most: int = MOST_ROWS) -> Iterator[slice]:
    size = min(most, max(256, MOST_CELLS // (rows.X.shape[1] + rows.Z.shape[1] ** 2)))
    return (slice(start, start + size) for start in range(0, len(rows), size))


def weighted(rows: Rows) -> Iterator[tuple[Rows, FloatArray]]:
    """Yield the rows that have weight, with their weights scaled to at most 1."""
    largest = rows.weights.max()
    if largest == 0:
        raise InputError("weights must not all be 0.")
    for part in slices(rows):
        chunk = rows[part]
        if not chunk.weights.all():
            chunk = chunk[chunk.weights > 0]
        if len(chunk):
            yield chunk, chunk.weights / largest


def averaged(
    rows: Rows, quantity: Callable[[Rows], Linearised], mean: Callable[[Linearised, FloatArray], Linearised]
) -> Linearised:
    """Return the `mean` of a quantity over the rows, as the mean of its means over the chunks."""
    means, totals = [], []
    for chunk, weights in weighted(rows):
        means.append(mean(quantity(chunk), weights))
        totals.append(weights.sum())
    return mean(joined(means), np.array(totals)) if means[1:] else means[0]


def regressed(rows: Rows, quantity: Callable[[Rows], Linearised], names: Sequence[str]) -> Linearised:
    """Return the weighted least-squares coefficients on X of a quantity less the offset."""
    size = len(names)
    triangle: Any = None
    for chunk, weights in weighted(rows):
        g = quantity(chunk)
        table = (np.vstack([chunk.X.T, g.value - chunk.offset, g.gradient]) * np.sqrt(weights)).T
        triangle = _triangle(table if triangle is None else np.vstack([triangle, table]))[:size]
    R = triangle[:, :size]
    for index, name in enumerate(names):
        if index >= len(R) or abs(R[index, index]) <= 1e-10 * np.linalg.norm(R[:, index]):
            raise InputError(
                f"Marginal coefficients need rows that tell the columns of X apart, but in these rows "
                f"{name} is 0 or a combination of the columns before it."
            )
    solution: Any = np.linalg.solve(R, triangle[:, size:])
    return Linearised(solution[:, 0], solution[:, 1:].T)


def _triangle(table: FloatArray) -> Any:
    """Return R of the QR decomposition. LAPACK is far quicker on short blocks than on one tall table."""
    width = table.shape[1]
    height = max(256, 4 * width)
    whole = len(table) - len(table) % height
    blocks: Any = np.linalg.qr(table[:whole].reshape(-1, height, width), mode="r")
    return np.linalg.qr(np.vstack([*blocks, table[whole:]]), mode="r")
