"""Matrix products that stay on one thread."""

import numpy as np

from numeric.arrays import FloatArray

# OpenBLAS shares a larger product among threads. On a busy machine, waiting for them costs a hundredfold.
_MOST_MULTIPLICATIONS = 2**18


def product(left: FloatArray, right: FloatArray) -> FloatArray:
    """Return `left @ right`, a few columns at a time."""
    result = np.empty((len(left), right.shape[1]))
    count = max(_MOST_MULTIPLICATIONS // left.size, 1)
    for start in range(0, right.shape[1], count):
        np.matmul(left, right[:, start : start + count], out=result[:, start : start + count])
    return result
