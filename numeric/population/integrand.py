"""A user's mean function, called on many points at once where it allows that."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from numeric.arrays import FloatArray, as_floats
from numeric.errors import InputError
from numeric.progress import progress

BATCH_VALUES = 1 << 16
POINTS_ONE_BY_ONE = 64
# A prime that is unlikely to be the length of any other axis, and how many of them are also tried alone.
PROBES, PROBES_ALONE = 127, 7
# Array and scalar code may round differently, and the function may magnify that.
AGREEMENT = 1e-11


class PointsMixed(Exception):
    """The function's result at one point depends on the other points of the call."""


class _Probes(np.ndarray):
    """Effects that object when anything made from them loses the axis of points, as np.max(b) does."""

    def __array_finalize__(self, source: Any) -> None:
        if PROBES not in self.shape:
            raise PointsMixed

    def __array_function__(self, *call: Any) -> Any:
        result = super().__array_function__(*call)
        return np.asarray(result).view(_Probes) if isinstance(result, np.ndarray | np.generic) else result


class Integrand:
    """μ(root · z) as a function of standard normal z."""

    def __init__(self, mean: Callable[..., Any], root: FloatArray) -> None:
        if not callable(mean):
            raise InputError(f"The mean must be a function of the effects b, got {mean!r:.60}.")
        self._mean = mean
        self._root = root
        self.rank = root.shape[1]
        # No probe is at b = 0, where many a mean is 0/0.
        probes = root @ np.random.default_rng(0).standard_normal((self.rank, PROBES))
        with np.errstate(all="ignore"):
            first = self._at(probes[:, 0])
            self.shape, self.size = first.shape, first.size
            self.takes_arrays = False
            with suppress(PointsMixed):
                self._confirm(probes, self._at_once(probes.view(_Probes)), list(range(PROBES_ALONE)))
                self.takes_arrays = True

    def batches(self, points: FloatArray) -> Iterator[tuple[slice, FloatArray]]:
        """Yield runs of the columns of `points`, each with its values: a row for each point."""
        length = max(BATCH_VALUES // max(self.size, len(self._root), 1), 1)
        length = length if self.takes_arrays else POINTS_ONE_BY_ONE
        for start in progress(range(0, points.shape[1], length), "batches of points"):
            run = slice(start, start + length)
            effects = self._root @ points[:, run]
            with np.errstate(all="ignore"):
                values = self._at_once(effects) if self.takes_arrays else self._one_by_one(effects)
                if self.takes_arrays and not start:
                    self._confirm(effects, values, [len(values) // 2])
            if not np.isfinite(values).all():
                row, column = np.argwhere(~np.isfinite(values))[0]
                raise InputError(
                    f"The mean function is {values[row, column]} at b = {effects[:, row]}. It must be finite "
                    "for every b, and have a finite expectation."
                )
            yield run, values

    def far_out(self, points: FloatArray) -> FloatArray:
        """Return the values at points so unlikely that the function is forgiven for failing: NaN there."""
        effects = self._root @ points
        values = np.full((points.shape[1], self.size), np.nan)
        with np.errstate(all="ignore"):
            if self.takes_arrays:
                with suppress(PointsMixed):
                    values = self._at_once(effects)
            if np.isnan(values).all():
                for row, b in enumerate(effects.T):
                    with suppress(Exception):
                        values[row] = self._at(b).reshape(self.size)
                return values
            # A branch on the whole array shows at an extreme, where a point alone would go the other way.
            traits = [np.square(points).sum(axis=0), effects.min(axis=0), effects.max(axis=0), effects[0]]
            with suppress(InputError):
                self._confirm(effects, values, [*np.argmin(traits, axis=1), *np.argmax(traits, axis=1)])
        return values

    def _at(self, b: FloatArray) -> FloatArray:
        try:
            value = self._mean(b.copy())
        except (ArithmeticError, ValueError) as error:
            raise InputError(f"The mean function fails at b = {b}: {error}.") from error
        return as_floats("The mean function's result", value).copy()

    def _one_by_one(self, effects: FloatArray) -> FloatArray:
        results = [self._at(b) for b in effects.T]
        if shapes := {result.shape for result in results} - {self.shape}:
            raise InputError(
                f"The mean function's result changed shape, from {self.shape} to {shapes.pop()}."
            )
        return np.reshape(results, (len(results), self.size))

    def _at_once(self, effects: FloatArray) -> FloatArray:
        """Give each effect a leading axis of points, which broadcasts against arrays of times or doses."""
        count = effects.shape[1]
        try:
            result = self._mean(effects.reshape(effects.shape + (1,) * len(self.shape)).copy())
            values = np.array(as_floats("The mean function's result", np.asarray(result)))
        except Exception:  # a function written for one point may fail on many in any way
            raise PointsMixed from None
        if values.shape != (count, *self.shape):
            raise PointsMixed
        return values.reshape(count, self.size)

    def _confirm(self, effects: FloatArray, values: FloatArray, rows: list[int]) -> None:
        """Hold some rows of a call on arrays to calls on those points alone."""
        alone, together = self._one_by_one(effects[:, rows]), values[rows]
        if (alone != together).any() and not np.allclose(together, alone, AGREEMENT, 0, equal_nan=True):
            raise PointsMixed
