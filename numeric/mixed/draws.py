"""Posterior draws from any sampler, as arrays with one draw a row."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from numeric.arrays import FloatArray
from numeric.errors import InputError
from numeric.mixed.inputs import finite, own_labels

FEWEST_DRAWS = 2


def read_draws(beta: Any, sd: Any, cov: Any) -> tuple[FloatArray, list[str] | None, list[FloatArray]]:
    """Return the draws of beta, its names if it has any, and the draws of each block of Ω.

    The leading axes of `beta`, such as chain and draw, must lead the others too.

    >>> beta, names, (block,) = read_draws({"x": [1, 2, 3]}, [1, 1, 2], None)
    >>> beta.shape, names, block.ravel()
    ((3, 1), ['x'], array([1., 1., 4.]))
    """
    if (sd is None) == (cov is None):
        raise InputError("Give the draws of the random effects' spread as either sd= or random_cov=.")
    names = own_labels(beta)
    columns = [finite(name, beta[name]) for name in names or []]
    if len({column.shape for column in columns}) > 1:
        raise InputError("Every entry of beta needs the same number of draws.")
    values = np.stack(columns, axis=-1) if names else finite("beta", beta)
    shape = values.shape[:-1]
    if np.prod(shape) < FEWEST_DRAWS:
        raise InputError(
            f"beta needs one row a draw and one column an effect, but its shape is {values.shape}."
        )
    name, given = ("random_cov", cov) if sd is None else ("sd", sd)
    if isinstance(given, Mapping):
        raise InputError(f"{name} must be an array of draws, or a list of such arrays, one a block.")
    several = isinstance(given, list | tuple) and all(
        getattr(one, "shape", ())[: len(shape)] == shape for one in given
    )
    blocks = [block for one in (given if several else [given]) for block in _blocks(name, one, shape)]
    return values.reshape(-1, values.shape[-1]), names, blocks


def _blocks(name: str, given: Any, shape: tuple[int, ...]) -> list[FloatArray]:
    array = finite(name, given)
    own = array.shape[len(shape) :]
    if array.shape[: len(shape)] != shape or len(own) > (1 if name == "sd" else 2):
        raise InputError(f"beta has draws of shape {shape}, but {name} has the shape {array.shape}.")
    if len(own) == 2:
        return [array.reshape(-1, *own)]
    if (array < 0).any():
        raise InputError(f"{name} must be 0 or more, got {array.min():g}. Is it on the log scale?")
    variances = (array**2 if name == "sd" else array).reshape(np.prod(shape), -1)
    return [column[:, None, None] for column in variances.T]
