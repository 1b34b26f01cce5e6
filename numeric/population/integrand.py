"""A user's mean function, called on many points at once where it allows that."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from numeric.arrays import FloatArray, as_floats
from numeric.errors import InputError
from numeric.progress import progress

BATCH_VALUES = 1 << 16
PROBES = 7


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
            self.takes_arrays = self._agrees_on_arrays(probes, self._one_by_one(probes))

    def batches(self, points: FloatArray) -> Iterator[tuple[slice, FloatArray]]:
        """Yield runs of the columns of `points`, each with its values: a row for each point."""
        length = max(BATCH_VALUES // max(self.size, len(self._root), 1), 1) if self.takes_arrays else 64
        for start in progress(range(0, points.shape[1], length), "batches of points"):
            run = slice(start, start + length)
            effects = self._root @ points[:, run]
            with np.errstate(all="ignore"):
                values = self._at_once(effects) if self.takes_arrays else self._one_by_one(effects)
            if not np.isfinite(values).all():
                row, column = np.argwhere(~np.isfinite(values))[0]
                raise InputError(
                    f"The mean function is {values[row, column]} at b = {effects[:, row]}. It must be finite "
                    "for every b, and have a finite expectation."
                )
            yield run, values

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
        values = self._mean(effects.reshape(effects.shape + (1,) * len(self.shape)).copy())
        values = np.broadcast_to(as_floats("The mean function's result", values), (count, *self.shape))
        return values.reshape(count, self.size)

    def _agrees_on_arrays(self, probes: FloatArray, expected: FloatArray) -> bool:
        # Two lengths, so that neither can match the number of effects or of times by chance.
        try:
            return all(
                np.allclose(self._at_once(probes[:, :count]), expected[:count], rtol=1e-13, atol=0)
                for count in (PROBES - 1, PROBES)
            )
        except Exception:  # a function written for one point may fail on many in any way
            return False
