"""The true values that an implementation is held to."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from numeric import marginal, reference
from numeric.errors import ConvergenceError, InputError
from numeric.model.laws import Law, resolve_law
from numeric.model.links import Link, resolve_link

FLOAT64 = {
    "m": marginal.marginal_mean,
    "g": marginal.marginal_predictor,
    "slope": marginal.marginal_slope,
    "attenuation": marginal.attenuation,
}


class Uncovered(Exception):
    """A point outside the ranges under test, or one that has no true value. Nothing is claimed of it."""


class Remembered:
    """A float64 function of (..., sd) under one link and law, computed once at each point."""

    def __init__(self, function: Callable[..., Any], link: Link, law: Law) -> None:
        self._compute = lambda *point: function(*point[:-1], sd=point[-1], link=link, law=law)
        self._name = function.__name__
        self._known: dict[tuple[float, ...], float] = {}

    def __call__(self, *point: float) -> float:
        if point not in self._known:
            try:
                self._known[point] = float(self._compute(*point))
            except ConvergenceError as error:
                arguments = ", ".join(map(repr, point[:-1]))
                raise ConvergenceError(f"{self._name}({arguments}, sd={point[-1]!r}): {error}") from None
        return self._known[point]

    def prepare(self, points: Iterable[tuple[float, ...]]) -> None:
        """Compute many points in one call, which for most links and laws costs little more than one."""
        if new := [point for point in dict.fromkeys(points) if point not in self._known]:
            # A point that is refused raises again when it is asked for alone.
            with suppress(InputError, ConvergenceError):
                self._known.update(zip(new, self._compute(*np.transpose(new)).tolist(), strict=True))


class Truth:
    """The values under one link and law, each computed once. A law with its own spread lends its shape."""

    def __init__(self, link: str | Link, law: str | Law) -> None:
        self.link, self.law = resolve_link(link), resolve_law(law).standardised()
        self.refusal = "the true value is not finite"
        self.float64 = {name: Remembered(function, self.link, self.law) for name, function in FLOAT64.items()}
        self._precise: dict[tuple[float, float], dict[str, float] | None] = {}

    def __str__(self) -> str:
        return f"{self.link.name} link, {self.law.label} law"

    def fast(self, quantity: str, eta: float, sd: float) -> float:
        """Return the value from the float64 functions."""
        try:
            value = self.float64[quantity](eta, sd)
        except (InputError, ConvergenceError) as error:
            value, self.refusal = math.nan, str(error)
        if not math.isfinite(value):
            raise Uncovered
        return value

    def prepare(self, quantity: str, points: Iterable[tuple[float, float, float]]) -> None:
        """Compute at once the values that the properties will ask for at these (eta, sd, eta2)."""
        self.float64[quantity].prepare((x, sd) for eta, sd, eta2 in points for x in (eta, -eta, eta2))

    def precise(self, quantity: str, eta: float, sd: float) -> float:
        """Return the value from `numeric.reference`, rounded to a double."""
        if (eta, sd) not in self._precise:
            try:
                values = reference.evaluate(eta, sd=sd, link=self.link, law=self.law, digits=17)
                self._precise[eta, sd] = {name: float(value) for name, value in values.items()}
            except (InputError, ConvergenceError) as error:
                self._precise[eta, sd], self.refusal = None, str(error)
        rounded = self._precise[eta, sd]
        if rounded is None or not math.isfinite(rounded[quantity]):
            raise Uncovered
        return rounded[quantity]

    def require_coverage(self, sds: Iterable[float], largest: float) -> None:
        """Refuse a test in which no point has a true value, or only those without a random effect."""
        if not any(sd > 0 or largest == 0 for sd in sds):
            raise InputError(f"There is nothing to test under the {self}: {self.refusal.rstrip('.')}.")
