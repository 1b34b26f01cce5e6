"""The variance under the probit link with a normal intercept, as one short integral of positive terms.

E q² is a bivariate normal probability with correlation r = v / (1 + v), and m² is the same with none. Its
derivative in the correlation is the bivariate density, so that with g = eta / √(1 + v)

    Var q = ∫ exp(-g² / (1 + sin t)) dt / 2π,  from 0 to arcsin r.
"""

from fractions import Fraction

from flint import acb, arb

from numeric.balls import working
from numeric.errors import ConvergenceError
from numeric.reference.fast_context import to_arb, to_mpmath
from numeric.reference.precision import Real, log2


def variance(eta: Fraction, v: Fraction, bits: int) -> Real:
    with working(bits + 30 + 2 * max(0, log2(eta)) + max(0, log2(v))):
        square, correlation = to_arb(eta**2 / (1 + v)), to_arb(v / (1 + v))
        angle, peak = correlation.asin(), square / (1 + correlation)
        mean = acb.integral(
            lambda s, _: (peak - square / (1 + (angle * s).sin())).exp(),
            0,
            1,
            rel_tol=arb((1, -bits - 8)),
            abs_tol=arb((1, -bits - 8)) / (1 + square.upper()),
        )
        if mean.real.rel_accuracy_bits() < bits:
            raise ConvergenceError("Could not confirm the variance so far into the tail.")
        return to_mpmath(mean.real * angle * (-peak).exp() / (2 * arb.pi()))
