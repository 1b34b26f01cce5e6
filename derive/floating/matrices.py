"""Matrix products that stay on one thread."""

import math

import numpy as np

from numeric.arrays import FloatArray

# OpenBLAS shares a larger product among threads. On a busy machine, waiting for them costs a hundredfold.
_MOST_MULTIPLICATIONS = 2**18


def product(left: FloatArray, right: FloatArray) -> FloatArray:
    """Return `left @ right`, a block at a time."""
    result = np.empty((len(left), right.shape[1]))
    area = max(_MOST_MULTIPLICATIONS // len(right), 1)
    height = min(len(left), math.isqrt(area))
    width = area // height
    for top in range(0, len(left), height):
        for start in range(0, right.shape[1], width):
            rows, columns = slice(top, top + height), slice(start, start + width)
            np.matmul(left[rows], right[:, columns], out=result[rows, columns])
    return result
