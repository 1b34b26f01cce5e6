"""The true values that an implementation is held to."""

import math

from numeric import marginal, reference
from numeric.errors import ConvergenceError, InputError
from numeric.laws import Law, resolve_law
from numeric.links import Link, resolve_link

FLOAT64 = {
    "m": marginal.marginal_mean,
    "g": marginal.marginal_predictor,
    "slope": marginal.marginal_slope,
    "attenuation": marginal.attenuation,
}


class Uncovered(Exception):
    """A point outside the ranges under test, or one that has no true value. Nothing is claimed of it."""


class Truth:
    """The values under one link and law, each computed once. A law with its own spread lends its shape."""

    def __init__(self, link: str | Link, law: str | Law) -> None:
        self.link, self.law = resolve_link(link), resolve_law(law).standardised()
        self.refusal = "it is not finite"
        self._fast: dict[tuple[str, float, float], float] = {}
        self._precise: dict[tuple[float, float], dict[str, float] | None] = {}

    def __str__(self) -> str:
        return f"{self.link.name} link, {self.law.label} law"

    def fast(self, quantity: str, eta: float, sd: float) -> float:
        """Return the value from the float64 functions."""
        key = quantity, eta, sd
        if key not in self._fast:
            try:
                self._fast[key] = float(FLOAT64[quantity](eta, sd=sd, link=self.link, law=self.law))
            except (InputError, ConvergenceError) as error:
                self._fast[key], self.refusal = math.nan, str(error)
        if not math.isfinite(self._fast[key]):
            raise Uncovered
        return self._fast[key]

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

    def nothing_to_test(self) -> InputError:
        return InputError(f"No point has a true value under the {self}: {self.refusal.rstrip('.')}.")
