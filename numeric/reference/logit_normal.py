"""The logit link with a normal intercept, by the trapezoid rule in fixed-point integers.

A narrow law is integrated over b. A wide one is integrated over the Fourier variable, where it is
narrow. Either way every factor of the integrand is a geometric or Gaussian sequence, so that a node
costs a few multiplications and no `exp`.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

from flint import fmpz

from numeric.progress import progress
from numeric.quantities import Expectations
from numeric.reference.precision import Real, log2, mp, real

_WIDE_VARIANCE = 4
_LONG_INTEGER = 600  # bits; from here on FLINT multiplies faster than Python


class Powers(NamedTuple):
    """E q, E q² and E q(1 - q), with q = expit(eta + b)."""

    mean: Real
    square: Real
    product: Real


def point(eta: Fraction, variance: Fraction, bits: int) -> Expectations:
    """Return the expectations at eta; g is accurate to 2**-bits absolutely, the others relatively."""
    size = max(0, log2(eta), log2(variance))
    with mp.workprec(bits + 16 + size + max(0, -log2(variance))):
        x, v = -abs(real(eta)), real(variance)
        m, square, product = _narrow(x, v, bits) if variance <= _WIDE_VARIANCE else _folded(x, v, bits)
        g, spread = mp.log(m / (1 - m)), m * (1 - m)
        slope, attenuation = product / spread, (square - m * m) / spread
        levels = (1 - m, m, -g) if eta > 0 else (m, 1 - m, g)
        return Expectations(*levels, slope, attenuation, unit=m, scatter=attenuation * (1 - m))


def _narrow(eta: Real, v: Real, bits: int) -> Powers:
    """Integrate over z = b / sd. The weights add up to 1 exactly, so that Var q survives a tiny sd."""
    sd, depth = float(mp.sqrt(v)), bits * math.log(2) + 12
    radius = math.sqrt(2 * depth)
    strip = radius if sd * radius < 3 else 3 / sd  # short of expit's poles at ±iπ
    step = mp.mpf(2 * math.pi * strip / (depth + strip**2 / 2))
    count = int((radius + 2 * sd) / step) + 1
    point = mp.prec + 2 * count.bit_length() + int(3 * sd * (radius + 2 * sd))
    with mp.workprec(point + 8):
        scale = mp.exp(eta)
        one, odds = _fixed(mp.one, point), _fixed(scale, point)
        weights = list(islice(_gaussian(step, point), count))
        first = second = 0
        for stride in (mp.sqrt(v) * step, -mp.sqrt(v) * step):
            growths = _geometric(stride, point)
            for weight, growth in zip(progress(weights, "integrating"), growths, strict=False):
                ratio = (growth << point) // (one + (odds * growth >> point))  # q / e**eta
                term = weight * ratio >> point
                first += term
                second += term * ratio >> point
        total = 2 * int(sum(weights))
        mean, square = scale * int(first) / total, scale**2 * int(second) / total
    return Powers(mean, square, mean - square)


def _folded(eta: Real, v: Real, bits: int, levels: int | None = None) -> Powers:
    """Carry eta <= 0 into [-v/2, 0] by the recurrence m(eta) = e**(eta + v/2) (1 - m(eta + v))."""
    if eta >= -v / 2:
        return _wide(eta, v, bits)
    factor = mp.exp(eta + v / 2)
    if levels is None:  # after so many, the product of the factors is below 2**-bits
        levels = 3 + int(mp.sqrt(2 * bits / v))
    if eta >= -v:
        mean, square, product = _wide(-eta - v, v, bits)
    elif levels:
        rest, _, product = _folded(eta + v, v, bits, levels - 1)
        mean, square = 1 - rest, 1 - rest - product
    else:
        mean, square, product = 1, 1, 0
    return Powers(factor * mean, factor * product, factor * square)


def _wide(eta: Real, v: Real, bits: int) -> Powers:
    """Integrate m = ∫ exp(s eta + s² v/2) / (2 sin πs) dt along s = c + it, for eta in [-v/2, 0].

    The line passes as near the saddle point as the pole at s = 0 allows; a factor s gives m'.
    """
    sd = mp.sqrt(v)
    depth = bits * math.log(2) + 8 + 2 * float(mp.log(sd))
    c = min(mp.mpf(0.5), max(-eta / v, math.sqrt(depth / 2) / sd))
    frequency = eta + c * v
    depth += float(frequency**2 / v) / 2  # lost to oscillation
    radius = math.sqrt(2 * depth) / sd
    strip = min(c, radius)
    step = 2 * mp.pi / (depth / strip + strip * v / 2 + frequency)
    count = int(radius / step) + 1
    point = int(depth / math.log(2)) + 2 * count.bit_length() + 3 * mp.mag(sd) + int(5 * radius)
    with mp.workprec(point + 8):
        sin_c, cos_c = _fixed(mp.sinpi(c), point), _fixed(mp.cospi(c), point)
        turn_cos, turn_sin = (_fixed(part, point) for part in mp.cos_sin(frequency * step))
        cos, sin = (_fixed(part, point) for part in mp.cos_sin(frequency * step / 2))
        factors = (
            _gaussian(sd * step, point),
            _geometric(mp.pi * step, point),
            _geometric(-mp.pi * step, point),
        )
        level = tilted = 0
        odds = progress(range(1, 2 * count, 2), "integrating")
        for odd, weight, up, down in zip(odds, *factors, strict=False):
            re, im = sin_c * (up + down) >> point, cos_c * (up - down) >> point  # 2 sin πs
            weight = (weight << 2 * point) // (re * re + im * im)
            level += weight * (cos * re + sin * im >> point)
            tilted += weight * odd * (sin * re - cos * im >> point)
            cos, sin = cos * turn_cos - sin * turn_sin >> point, sin * turn_cos + cos * turn_sin >> point
        scale = mp.ldexp(2 * step * mp.exp(c * eta + c * c * v / 2), -2 * point)
        mean = scale * int(level)
        product = c * mean - scale * int(tilted) * step / 2
    return Powers(mean, mean - product, product)


def _fixed(value: Real, point: int) -> int:
    """Return the value with `point` binary places."""
    return fmpz(value.to_fixed(point)) if point > _LONG_INTEGER else value.to_fixed(point)


def _geometric(step: Real, point: int) -> Iterator[int]:
    """Yield exp(t) at t = step/2, 3 step/2, ..., with `point` binary places."""
    root = mp.exp(step / 2)
    value, ratio = _fixed(root, point), _fixed(root * root, point)
    while True:
        yield value
        value = value * ratio >> point


def _gaussian(step: Real, point: int) -> Iterator[int]:
    """Yield exp(-t²/2) at the same points."""
    root = mp.exp(-step * step / 8)
    value, decay = _fixed(root, point), _fixed(root**8, point)
    ratio = decay
    while True:
        yield value
        value, ratio = value * ratio >> point, ratio * decay >> point
