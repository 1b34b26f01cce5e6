"""The rows at which a model is evaluated."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypedDict

import numpy as np

from numeric.arrays import FloatArray
from numeric.mixed.covariates import Covariates
from numeric.mixed.expressions import Expression


class RowOptions(TypedDict, total=False):
    """`offset`, `weights` and `group` are each one value, one value a row, or the name of a column."""

    offset: Any
    weights: Any
    group: Any
    at: Mapping[str, Any] | None


@dataclass(frozen=True, eq=False)
class Rows:
    """Checked design rows, made by `MixedModel.rows`. Indexing selects some of them.

    `group` holds positions in the model's groups. `dX`, `dZ` and `d_offset` serve a slope.
    """

    X: FloatArray
    Z: FloatArray
    offset: FloatArray
    weights: FloatArray
    group: np.ndarray
    dX: FloatArray | None = None
    dZ: FloatArray | None = None
    d_offset: FloatArray | float = 0.0
    source: Covariates | None = field(default=None, repr=False)
    offset_rule: Expression | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.X)

    def __getitem__(self, index: Any) -> "Rows":
        index = [index] if isinstance(index, int | np.integer) else index
        return self._mapped(lambda array: array[index])

    def spread_to(self, count: int) -> "Rows":
        """Repeat a single row `count` times, without copying it."""
        return self._mapped(lambda array: np.broadcast_to(array, (count, *array.shape[1:])))

    def _mapped(self, change: Callable[[np.ndarray], Any]) -> "Rows":
        return Rows(**{name: change(a) for name, a in vars(self).items() if isinstance(a, np.ndarray)})
