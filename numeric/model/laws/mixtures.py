"""Laws made of finitely many points, or of finitely many normals."""

import copy
import math
from collections import Counter
from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from numeric.arrays import FloatArray
from numeric.errors import InputError
from numeric.model.laws.law import Decay, Law, parameter, show
from numeric.model.laws.remainders import exp_remainder

SUM_TOLERANCE = 1e-9
LARGEST_VALUE = 10**100


class Component(NamedTuple):
    mean: Fraction
    sd: Fraction
    probability: Fraction


class Mixture(Law):
    """Normal components, a point being one of sd 0.

    As given, b is drawn from the components themselves, whatever their `mean`. Standardised,
    b = sd * (draw - mean) / sqrt(variance).
    """

    def __init__(self, means: tuple[Fraction, ...], sds: tuple[Fraction, ...], probabilities: Any) -> None:
        weights = _column("probabilities", probabilities)
        if not len(means) == len(sds) == len(weights):
            raise InputError(f"The lists that describe a {self.name} law must be equally long.")
        if min(sds) < 0:
            raise InputError(f"sds must be 0 or more, got {show(min(sds))}.")
        if min(weights) < 0:
            raise InputError(f"probabilities must be 0 or more, got {show(min(weights))}.")
        if abs(float(total := sum(weights, Fraction())) - 1) > SUM_TOLERANCE:
            raise InputError(f"probabilities must add up to 1, got {float(total):.12g}.")
        self.components = tuple(
            Component(mean, sd, weight / total)
            for mean, sd, weight in zip(means, sds, weights, strict=True)
            if weight
        )
        self.mean = sum((part.probability * part.mean for part in self.components), Fraction())
        self.variance = sum(
            (p * ((mean - self.mean) ** 2 + sd**2) for mean, sd, p in self.components), Fraction()
        )
        self.own_sd = math.sqrt(self.variance)
        self.symmetric = self._symmetric_about(Fraction())

    def _symmetric_about(self, centre: Fraction) -> bool:
        excess: Counter[Any] = Counter()
        for mean, sd, probability in self.components:
            excess.update({(mean - centre, sd): probability})
            excess.subtract({(centre - mean, sd): probability})
        return not any(excess.values())

    def standardised(self) -> Self:
        if not self.variance:
            raise InputError(f"The law {self.label} has no spread, so it cannot be scaled to another.")
        family = copy.copy(self)
        family.own_sd, family.symmetric = None, self._symmetric_about(self.mean)
        return family

    def centring(self) -> tuple[Law, Fraction, Fraction | None]:
        if self.own_sd is None:
            return super().centring()
        return self.standardised() if self.variance else self, self.mean, self.variance

    @cached_property
    def centred(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        """The components' means, less the law's, their sds and their probabilities, as floats."""
        means, sds, probabilities = np.array([(m - self.mean, s, p) for m, s, p in self.components], float).T
        return means, sds, probabilities

    def decay(self, sd: FloatArray, side: int) -> Decay:
        widest = self.centred[1].max()
        return Decay(2, math.sqrt(self.variance) / widest / sd) if widest else Decay(np.inf)

    def log_mean_exp(self, sd: FloatArray) -> FloatArray:
        """Return log E exp(b) for the standardised law."""
        means, sds, probabilities = self.centred
        stretch = sd[:, None] / math.sqrt(self.variance)
        shifts, spreads = stretch * means, (stretch * sds) ** 2 / 2
        exponents = shifts + spreads
        # The shifts have mean 0, and leaving them out leaves a sum of positive terms.
        small = np.log1p((exp_remainder(exponents) + spreads) @ probabilities)
        top = exponents.max(axis=1)
        return np.where(top < 700, small, top + np.log(np.exp(exponents - top[:, None]) @ probabilities))

    def mp_log_mean_exp(self, mp: Any, sd: Any) -> Any:
        stretch = sd / mp.sqrt(self.variance)
        terms = (
            mp.exp(stretch * (m - self.mean) + (stretch * s) ** 2 / 2) * p for m, s, p in self.components
        )
        return mp.log(mp.fsum(terms))

    @property
    def label(self) -> str:
        rows = zip(*self.parameters.values(), strict=True)
        return f"{self.name}({', '.join(':'.join(map(show, row)) for row in rows)})"


class Discrete(Mixture):
    """b takes each of `values` with its probability. It carries its own spread: no sd= or var=.

    >>> Discrete([-1, 3], [0.75, 0.25])
    <Law discrete(-1:0.75, 3:0.25)>
    """

    name = "discrete"

    def __init__(self, values: Iterable[Any], probabilities: Iterable[Any]) -> None:
        points = _column("values", values)
        super().__init__(points, (Fraction(),) * len(points), probabilities)

    @property
    def parameters(self) -> dict[str, Any]:
        values, _, probabilities = zip(*self.components, strict=True)
        return {"values": values, "probabilities": probabilities}


class NormalMixture(Mixture):
    """b is normal with each mean and sd, with its probability. It carries its own spread: no sd= or var=.

    >>> NormalMixture([-1, 1], [0.5, 0.5], [0.5, 0.5]).own_sd
    1.118033988749895
    """

    name = "mixture"

    def __init__(self, means: Iterable[Any], sds: Iterable[Any], probabilities: Iterable[Any]) -> None:
        super().__init__(_column("means", means), _column("sds", sds), probabilities)

    @property
    def parameters(self) -> dict[str, Any]:
        return dict(zip(("means", "sds", "probabilities"), zip(*self.components, strict=True), strict=True))


class TwoPoint(Mixture):
    """b is -sd or sd, with equal probability."""

    name = "two-point"
    label = name

    def __init__(self) -> None:
        super().__init__((Fraction(-1), Fraction(1)), (Fraction(),) * 2, ["1/2"] * 2)
        self.own_sd = None


def _column(name: str, values: Any) -> tuple[Fraction, ...]:
    listed = isinstance(values, Iterable) and not isinstance(values, str)
    column = tuple(parameter(f"Each of {name}", value) for value in values) if listed else ()
    if not column:
        raise InputError(f"{name} must be a list of one or more numbers, got {values!r:.60}.")
    if max(map(abs, column)) > LARGEST_VALUE:
        raise InputError(f"{name} must be at most {LARGEST_VALUE:.0e} in size.")
    return column
