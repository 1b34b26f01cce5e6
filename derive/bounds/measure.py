"""A law as the bounds know it: b as a term in sigma and a standard variable z, and the density of z."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from flint import fmpq

from derive.algebra.functions import exp, log, sqrt
from derive.algebra.terms import HALF, PI, Term, Unsupported, call, number, random
from derive.algebra.variables import SIGMA
from numeric.model import laws

Z = random("z")


class Stretch(NamedTuple):
    """The density of z from `low` to `high`, where it is smooth. None is an infinite end."""

    low: int | None
    high: int | None
    density: Term


class Measure(NamedTuple):
    """b is each of the `components` with its probability. `even_moment(k)` is E z^2k, if that is rational."""

    components: tuple[tuple[Fraction, Term], ...]
    pieces: tuple[Stretch, ...]
    even_moment: Callable[[int], Fraction | int | None]
    symmetric: bool = True

    @property
    def is_fixed(self) -> bool:
        """Whether the law of z is the same at every sigma."""
        return all(piece.density.free <= {Z} for piece in self.pieces)

    def moment(self, j: int) -> Fraction | int | None:
        if j <= 1:
            return 1 - j
        if j % 2 == 0:
            return self.even_moment(j // 2)
        return 0 if self.symmetric and self.even_moment(j // 2 + 1) is not None else None


_SCALED = ((Fraction(1), SIGMA * Z),)


def _on_the_line(density: Term, even_moment: Callable[[int], Fraction | int | None]) -> Measure:
    return Measure(_SCALED, (Stretch(None, None, density),), even_moment)


def _unit_variance(k: int) -> int | None:
    return 1 if k == 1 else None


NORMAL = _on_the_line(exp(-(Z**2) / 2) / sqrt(2 * PI), lambda k: math.prod(range(1, 2 * k, 2)))


def _uniform(law: laws.Law) -> Measure:
    return Measure(
        ((Fraction(1), sqrt(3) * SIGMA * Z),), (Stretch(-1, 1, HALF),), lambda k: Fraction(1, 2 * k + 1)
    )


def _laplace(law: laws.Law) -> Measure:
    pieces = Stretch(None, 0, exp(sqrt(2) * Z) / sqrt(2)), Stretch(0, None, exp(-sqrt(2) * Z) / sqrt(2))
    return Measure(_SCALED, pieces, lambda k: Fraction(math.factorial(2 * k), 2**k))


def _logistic(law: laws.Law) -> Measure:
    rate = PI / sqrt(3)
    density = rate * call("expit", rate * Z) * call("expit", -rate * Z)
    return _on_the_line(density, lambda k: 3**k * abs((4**k - 2) * Fraction(str(fmpq.bernoulli(2 * k)))))


def _student(law: laws.Law) -> Measure:
    df = law.parameters["df"]
    peak = exp(call("lgamma", (df + 1) / 2) - call("lgamma", df / 2)) / sqrt(PI * (df - 2))

    def even_moment(k: int) -> Fraction | int | None:
        return (
            math.prod((2 * i - 1) * (df - 2) / (df - 2 * i) for i in range(1, k + 1)) if 2 * k < df else None
        )

    return _on_the_line(peak * (1 + Z**2 / (df - 2)) ** (-(df + 1) / 2), even_moment)


def _log_gamma(law: laws.Law) -> Measure:
    shape = number(law.parameters["shape"])
    spread = sqrt(call("polygamma", 1, shape))
    y = call("polygamma", 0, shape) + spread * Z
    density = exp(shape * y + log(spread) - call("lgamma", shape)) * exp(-exp(y))
    return _on_the_line(density, _unit_variance)._replace(symmetric=False)


def _bridge(law: laws.Law) -> Measure:
    phi = (1 + 3 * SIGMA**2 / PI**2) ** -HALF
    pieces = []
    for low, high, side in ((None, 0, -1), (0, None, 1)):
        fall = exp(-side * phi * SIGMA * Z)
        below = call("expm1", -side * phi * SIGMA * Z) ** 2 + 4 * call("cos", phi * PI / 2) ** 2 * fall
        pieces.append(Stretch(low, high, SIGMA * call("sin", phi * PI) / PI * fall / below))
    return Measure(_SCALED, tuple(pieces), _unit_variance)


_DENSITIES: dict[str, Callable[[laws.Law], Measure]] = {
    "normal": lambda law: NORMAL,
    "uniform": _uniform,
    "laplace": _laplace,
    "logistic": _logistic,
    "t": _student,
    "log-gamma": _log_gamma,
    "bridge": _bridge,
}


@lru_cache(maxsize=64)
def measure_of(law: laws.Law) -> Measure:
    """A law that carries its own spread is taken as it is given, and so does not hold sigma."""
    if isinstance(law, laws.Mixture):
        is_scaled = law.centring()[2] is None
        unit, mean = (SIGMA / sqrt(law.variance), law.mean) if is_scaled else (number(1), Fraction())
        parts = ((share, unit * (centre - mean) + unit * sd * Z) for centre, sd, share in law.components)
        return NORMAL._replace(components=tuple(parts))
    if law.name not in _DENSITIES or not type(law).__module__.startswith(laws.__name__):
        raise Unsupported(f"the law {law.label}, whose density is known only by its values")
    return _DENSITIES[law.name](law)
