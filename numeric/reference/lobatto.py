"""Gauss-Lobatto rules to any precision."""

from functools import lru_cache

import numpy as np

from numeric.reference.precision import Real, mp


@lru_cache(maxsize=16)
def lobatto_rule(order: int, bits: int) -> list[tuple[Real, Real, Real]]:
    """Return node, weight and Pₙ(node) for the rule on [0, 1] that is exact to degree 2n - 1, n even."""
    point = bits + 20 + 2 * order.bit_length()
    one, half = 1 << point, []
    k = np.arange(1, order - 1)  # the inner nodes are the eigenvalues of this Jacobi matrix
    guesses = np.linalg.eigvalsh(np.diag(np.sqrt(k * (k + 2) / ((2 * k + 1) * (2 * k + 3))), -1))
    with mp.workprec(point):
        for guess in [0.0, *guesses[order // 2 :].tolist(), 1.0]:
            x = mp.mpf(guess).to_fixed(point)
            for _ in range((point // 36).bit_length() + 1):
                before, value = one, x
                for degree in range(1, order):
                    before, value = (
                        value,
                        ((2 * degree + 1) * (x * value >> point) - degree * before) // (degree + 1),
                    )
                x -= (x * value - (before << point)) // ((order + 1) * value)
            half.append((mp.ldexp(x, -point), mp.ldexp(value, -point)))
        whole = [(-x, value) for x, value in half[:0:-1]] + half
        return [((1 + x) / 2, 1 / (order * (order + 1) * value**2), value) for x, value in whole]
