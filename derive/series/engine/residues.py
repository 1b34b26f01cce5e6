"""High orders of g under logit and a symmetric law, from their values modulo many small primes.

With u = p(1 - p) and t = 1 - 2p, the mean is m = p + u t A, where A is a series in v whose terms are
polynomials in u. Then dg/dv = (dm/dv) / (m (1 - m)) reads

    dg/dv = t (dA/dv) / (1 + t^2 A (1 - u A)),    t^2 = 1 - 4u.

The quotient is taken at roots of unity modulo each prime, where a product of two polynomials with
coefficients of a thousand bits becomes a product of two small arrays. No step rounds.
"""

from collections.abc import Sequence
from functools import cached_property, reduce
from itertools import accumulate

import numpy as np
import sympy
from flint import arb, fmpq, fmpq_poly, fmpz, fmpz_mat

from derive.floating.matrices import product
from numeric.arrays import FloatArray
from numeric.balls import precision
from numeric.progress import progress

# Residues are doubles of at most half this size, so a sum of 500 products of two is exact.
_PRIMES_BELOW = 2**23
_VALUES_IN_CACHE = 2**17


class LogitResidues:
    """`taylor[k - 1]` is E z^2k / (2k)!, for k from 1 to the order."""

    def __init__(self, taylor: Sequence[fmpq]) -> None:
        self._taylor, self._order = taylor, len(taylor)
        # The factor of v^k in v dg/dv is a sum of products of `taylor`, whose indices add up to k.
        self._denominators = [fmpz(1)]
        for _ in taylor:
            products = (c.q * earlier for c, earlier in zip(taylor, self._denominators[::-1], strict=False))
            self._denominators.append(reduce(fmpz.lcm, products))
        self._primes: list[int] = []
        self._modulus, needed = fmpz(1), 2 * self._largest_numerator()
        for candidate in reversed(range(self._order + 1, _PRIMES_BELOW, self._order)):
            if self._modulus > needed:
                break
            if fmpz(candidate).is_prime() and self._denominators[-1] % candidate:
                self._primes.append(candidate)
                self._modulus *= candidate
        # Only moments of thousands of digits exhaust the primes.
        self.suffices = self._modulus > needed

    def term(self, k: int) -> fmpq_poly:
        """Return the factor of v^k in g, as a polynomial in p."""
        lifted = (fmpz_mat(self._residues[k - 1, :k].tolist()) * self._lifts).entries()
        scale, half = self._denominators[k], self._modulus // 2
        in_u = fmpq_poly([(number * scale + half) % self._modulus - half for number in lifted], k * scale)
        return in_u(fmpq_poly([0, 1, -1])) * fmpq_poly([1, -2])

    def _largest_numerator(self) -> fmpz:
        """Bound the coefficients by the same quotient, with each polynomial replaced by its 1-norm."""
        with precision(64):
            a, square, rate, norm = [arb(0)], [arb(0)], [arb(0)], arb(1)
            for k, c in enumerate(self._taylor, start=1):
                a.append(norm * abs(c))
                square.append(5 * (a[k] + sum(a[i] * a[k - i] for i in range(1, k))))
                rate.append(k * a[k] + sum(rate[i] * square[k - i] for i in range(1, k)))
                norm *= k**2 + (2 * k + 2) * (2 * k + 1)
            return max((r * d).upper().ceil().fmpz() for r, d in zip(rate, self._denominators, strict=True))

    @cached_property
    def _lifts(self) -> fmpz_mat:
        """For each prime, the number that is 1 modulo it and 0 modulo the others."""
        others = (int(self._modulus) // prime for prime in self._primes)
        return fmpz_mat([[rest * pow(rest, -1, q)] for rest, q in zip(others, self._primes, strict=True)])

    @cached_property
    def _residues(self) -> np.ndarray:
        """The coefficients of (dg/dv) / t, by power of v, power of u and prime."""
        count = max(_VALUES_IN_CACHE // self._order**2, 4)
        batches = [self._primes[start : start + count] for start in range(0, len(self._primes), count)]
        return np.dstack([self._rate(batch).astype(np.int32) for batch in progress(batches, "deriving")])

    def _rate(self, primes: list[int]) -> FloatArray:
        n, modulus = self._order, np.array(primes, float)[:, None]

        def reduced(x: FloatArray) -> FloatArray:
            return x - modulus * np.rint(x / modulus)

        def residues(numbers: Sequence[fmpq]) -> FloatArray:
            pairs = [(int(number.p), int(number.q)) for number in numbers]
            return reduced(np.array([[[a * pow(b, -1, q) % q] for q in primes] for a, b in pairs], float))

        def transformed(x: FloatArray, sign: int) -> FloatArray:
            """Turn coefficients into values at the roots of unity, or back but for a factor of n."""
            exponents = sign * np.outer(range(n), range(n)) % n
            return reduced(
                np.stack([product(x[:, i], roots[exponents]) for i, roots in enumerate(u)], axis=1)
            )

        # Arrays run over the power of v, the prime, and the power or value of u.
        u = reduced(np.array([_roots_of_unity(n, prime) for prime in primes], float))
        a, j = np.zeros((n, *u.shape)), np.arange(1.0, n + 1)
        a[0, :, 0] = 1
        for k in range(1, n):  # (t u^j)'' = t (j^2 u^j - (2j + 2)(2j + 1) u^(j + 1))
            a[k] = reduced(j**2 * a[k - 1] - np.roll((2 * j + 2) * (2 * j + 1) * a[k - 1], 1, axis=1))
        a = transformed(reduced(a * residues(self._taylor)), 1)
        below, rate = np.empty_like(a), a * j[:, None, None]
        for k in range(n):
            below[k] = reduced((1 - 4 * u) * reduced(a[k] - u * reduced(_convolution(a, a, k))))
            rate[k] = reduced(reduced(rate[k]) - _convolution(rate, below, k))
        return reduced(transformed(rate, -1) * residues([fmpq(1, n)])).transpose(0, 2, 1)


def _convolution(left: FloatArray, right: FloatArray, k: int) -> FloatArray:
    """Return the sum of left[i] * right[j] over i + j = k - 1."""
    return np.einsum("kpu,kpu->pu", left[:k], right[:k][::-1])


def _roots_of_unity(n: int, prime: int) -> list[int]:
    root = pow(sympy.primitive_root(prime), (prime - 1) // n, prime)
    return list(accumulate(range(n - 1), lambda power, _: power * root % prime, initial=1))
