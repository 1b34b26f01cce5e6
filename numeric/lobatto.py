"""Gauss-Lobatto rules to any precision."""

from functools import lru_cache

import numpy as np
from flint import arb

from numeric.balls import precision
from numeric.progress import progress


@lru_cache(maxsize=32)
def lobatto_rule(order: int, bits: int) -> list[tuple[arb, arb, arb]]:
    """Return node, weight and Pₙ(node) for the rule on [0, 1] that is exact to degree 2n - 1, n even."""
    k = np.arange(1, order - 1)  # the inner nodes are the eigenvalues of this Jacobi matrix
    guesses = np.linalg.eigvalsh(np.diag(np.sqrt(k * (k + 2) / ((2 * k + 1) * (2 * k + 3))), -1))
    half = []
    with precision(bits + 20 + 2 * order.bit_length()):
        for guess in progress([0.0, *guesses[order // 2 :].tolist(), 1.0], "placing nodes"):
            x = arb(guess)
            for _ in range((bits // 30).bit_length() + 1):
                value = x.legendre_p(order)
                x = (x - (x * value - x.legendre_p(order - 1)) / ((order + 1) * value)).mid()
            half.append((x, value.mid()))
        whole = [(-x, value) for x, value in half[:0:-1]] + half
        return [((1 + x) / 2, 1 / (order * (order + 1) * value**2), value) for x, value in whole]
