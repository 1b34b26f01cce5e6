"""The true values that an implementation is held to."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any

import numpy as np

from numeric import float64
from numeric.errors import ConvergenceError, InputError
from numeric.model import Model
from numeric.model.laws import Law
from numeric.model.links import Link
from numeric.quantities import TABLE, named
from numeric.reference.functions import values

DOUBLE_DIGITS = 17


class Uncovered(Exception):
    """A point outside the ranges under test, or one that has no true value. Nothing is claimed of it."""


class Remembered:
    """A float64 function of (..., sd) under one model, computed once at each point."""

    def __init__(self, name: str, function: Callable[..., Any], model: Model) -> None:
        self._compute = lambda *point: function(*point[:-1], sd=point[-1], link=model.link, law=model.law)
        self._name = name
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
        self.model = model = Model(link, Model(link, law).law.standardised())
        self.link, self.law = model.pair
        self.names = [name for name, quantity in TABLE.items() if quantity.applies_to(self.link)]
        self.refusal = "the true value is not finite"
        self.float64 = {name: Remembered(name, partial(float64.evaluate, name), model) for name in self.names}
        self._precise = cache(self.precise_row)

    def __str__(self) -> str:
        return f"{self.link.name} link, {self.law.label} law"

    def resolve(self, spelling: str) -> str:
        """Return the name of a quantity that has a meaning under this link."""
        (quantity := named(spelling, public=True)).require_meaning(self.link)
        return quantity.name

    def fast(self, quantity: str, eta: float, sd: float) -> float:
        """Return the value from the float64 functions."""
        try:
            value = self.float64[quantity](eta, sd)
        except (InputError, ConvergenceError) as error:
            value, self.refusal = math.nan, str(error)
        return _finite(value)

    def prepare(self, quantity: str, points: Iterable[tuple[float, float, float]]) -> None:
        """Compute at once the values that the properties will ask for at these (eta, sd, eta2)."""
        self.float64[quantity].prepare((x, sd) for eta, sd, eta2 in points for x in (eta, -eta, eta2))

    def precise(self, quantity: str, eta: float, sd: float) -> float:
        """Return the value from `numeric.reference`, rounded to a double."""
        return _finite(self._precise((quantity,), eta, sd)[0])

    def precise_row(self, names: Sequence[str], eta: float, sd: float) -> list[float]:
        """Return several such values, with NaN for any that the reference refuses."""
        try:
            return list(map(float, values(names, eta, sd, None, self.link, self.law, DOUBLE_DIGITS)))
        except (InputError, ConvergenceError) as error:
            self.refusal = str(error)
        return [self.precise_row([name], eta, sd)[0] for name in names] if len(names) > 1 else [math.nan]

    def require_coverage(self, sds: Iterable[float], largest: float) -> None:
        """Refuse a test in which no point has a true value, or only those without a random effect."""
        if not any(sd > 0 or largest == 0 for sd in sds):
            raise InputError(f"There is nothing to test under the {self}: {self.refusal.rstrip('.')}.")


def reference_values(names: Sequence[str], eta: Any, sd: Any, model: Model, digits: int) -> dict[str, Any]:
    """Return values of `numeric.reference` by name."""
    return dict(zip(names, values(names, eta, sd, None, model.link, model.law, digits), strict=True))


def _finite(value: float) -> float:
    if not math.isfinite(value):
        raise Uncovered
    return value
