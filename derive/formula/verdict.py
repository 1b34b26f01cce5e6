"""What a check found."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import sympy
from numpy.typing import ArrayLike

from derive.formula.claims import Claim, rounded
from derive.formula.problems import Problem
from derive.formula.surface import Surface
from derive.quantity.in_model import ModelInSymPy
from derive.quantity.limits import LIMITS, SMALL_SPREAD
from numeric.arrays import FloatArray, as_floats
from numeric.errors import InputError
from numeric.spread import float_spread

LONGEST_TERM = 240


@dataclass(frozen=True, repr=False)
class Verdict:
    """The verdicts on one formula. Printed, it is the report of `derive check`.

    - `parsed`: the formula as it was understood.
    - `constants`: the values that a search chose for the free constants, as they stand in `parsed`.
    - `exact`: True (proved), False (refuted) or None (undecided).
    - `agrees_through`: the highest power of v that is right; -1 if the formula is wrong at v = 0;
      None if it is exact or has no series. With no `leading_error`, it is only as far as was compared.
    - `order_proved`: the terms agree symbolically, and not just at sampled eta.
    - `limit`: where the order was judged. Orders then count powers of 1/v, exp(eta) or exp(-eta).
    - `order_range`: the eta, or in a tail the sd, for which the order was judged; None for all.
    - `leading_error`: the first wrong term of formula - truth.
    - `max_error`, `at_eta`, `at_sd`: the largest absolute error found, known to within `resolution`.
    - `relative`: `max_error` and `error_bound` are shares of the truth.
    - `error_bound`: no error in the range is larger, by proof. None if none was asked for, or found.
    - `bound_note`: why the bound is missing, or not within 1% of the largest error. None if not asked for.
    - `problems`: poles, undefined regions, and breaches of the range or of 0 < g' < 1.
    - `slips`: simple changes that would explain the failure.
    - `claims`, `passed`: each claim made, and whether all of them hold. An undecided one does not.
    """

    quantity: str
    link: str
    law: str
    parsed: str
    constants: dict[str, float] = field(hash=False)
    exact: bool | None
    reason: str
    agrees_through: int | None
    order_proved: bool
    limit: str
    order_range: tuple[float, float] | None
    leading_error: str | None
    max_error: float
    at_eta: float | None
    at_sd: float | None
    resolution: float
    relative: bool
    error_bound: float | None
    bound_note: str | None
    eta_range: tuple[float, float]
    sd_range: tuple[float, float]
    problems: tuple[Problem, ...]
    slips: tuple[str, ...]
    claims: tuple[Claim, ...]
    _surface: Surface = field(compare=False)

    @property
    def passed(self) -> bool:
        return all(claim.holds for claim in self.claims)

    @cached_property
    def expr(self) -> sympy.Expr:
        """The formula as a SymPy expression in `derive.eta` and `derive.v`."""
        return ModelInSymPy(self._surface.model)(self._surface.formula.tree)

    def value(self, eta: ArrayLike, *, sd: ArrayLike | None = None, var: ArrayLike | None = None) -> Any:
        """Return the formula's value, free of rounding error and NaN where it has none. Broadcasts."""
        return self._evaluate(self._surface.values, eta, sd, var)

    def error(self, eta: ArrayLike, *, sd: ArrayLike | None = None, var: ArrayLike | None = None) -> Any:
        """Return formula - truth. Broadcasts; a column of eta with a row of sd is the fastest grid."""
        return self._evaluate(self._surface.errors, eta, sd, var)

    @staticmethod
    def _evaluate(job: Any, eta: ArrayLike, sd: ArrayLike | None, var: ArrayLike | None) -> FloatArray:
        name, spread = float_spread(sd, var)
        points = as_floats("eta", eta)
        try:
            shape = np.broadcast_shapes(points.shape, spread.shape)
        except ValueError:
            raise InputError(
                f"eta of shape {points.shape} and {name} of {spread.shape} do not broadcast."
            ) from None
        sds = np.sqrt(spread) if name == "var" else spread
        return job(np.atleast_1d(points), np.atleast_1d(sds)).value.reshape(shape)[()]

    def as_dict(self) -> dict[str, Any]:
        """Return the object that `derive check --json` prints."""
        plain = {name: value for name, value in vars(self).items() if name not in ("_surface", "expr")}
        listed = {name: [vars(item) for item in plain[name]] for name in ("problems", "claims")}
        return plain | listed | {"passed": self.passed}

    def __repr__(self) -> str:
        exact = {True: "yes", False: "no", None: "undecided"}[self.exact]
        rows = [
            ("read as", f"{self.quantity} = {self.parsed}"),
            ("model", f"{self.link} link, {self.law} law"),
            ("exact", f"{exact}: {self.reason}"),
        ]
        if self.constants:
            values = ", ".join(f"{name} = {x!r}".removesuffix(".0") for name, x in self.constants.items())
            rows.insert(1, ("constants", f"{values} (the best that a search found)"))
        if not self.exact:
            rows.append(("order", self._order()))
            if term := self.leading_error:
                shown = term if len(term) <= LONGEST_TERM else f"{term[:120]} ... {term[-80:]}"
                rows.append(("first error", shown))
            rows.append(("largest error", self._largest()))
            if self.bound_note is not None:
                bound = "none found" if self.error_bound is None else f"at most {rounded(self.error_bound)}"
                rows.append(("certified", bound + f" ({self.bound_note})" * bool(self.bound_note)))
            box = "eta in [{:g}, {:g}], sd in [{:g}, {:g}]".format(*self.eta_range, *self.sd_range)
            rows.append(("searched", box))
        rows += [("problem", str(problem)) for problem in self.problems]
        rows += [("likely slip", slip) for slip in self.slips]
        rows += [("claim", str(claim)) for claim in self.claims]
        return "\n".join(f"{label:<15}{text}" for label, text in rows)

    def _order(self) -> str:
        limit = LIMITS[self.limit]
        is_usual, name = limit is SMALL_SPREAD, "sd" if limit.in_tail else "eta"
        if self.agrees_through is None:
            return (
                f"undecided: no power series {'in sigma' if is_usual else limit.approach} could be compared"
            )
        low, high = self.order_range or (None, None)
        place = f" {limit.approach}" * (not is_usual)
        if low is not None:
            place += f" at {name} = {low:g}" if low == high else f" for {name} in [{low:g}, {high:g}]"
        if self.agrees_through < 0:
            return f"wrong already{' at v = 0' * is_usual}{place}"
        first = "right at v = 0" if is_usual else "right through the constant term"
        extent = f"right through {limit.order_text(self.agrees_through)}" if self.agrees_through else first
        extent += "" if self.leading_error else " at least"
        sampled = "at sampled eta" if is_usual else "at sampled points"
        return f"{extent}{place} ({'proved' if self.order_proved else sampled})"

    def _largest(self) -> str:
        if self.at_eta is None:
            return "not found"
        if self.max_error <= self.resolution:
            return f"none found above {self.resolution:.1g}" if self.resolution else "0"
        size = f"{self.max_error:.7g}" + " of the truth" * self.relative
        size = size if np.isfinite(self.max_error) else "infinite"
        return f"{size} at eta = {self.at_eta:.5g}, sd = {self.at_sd:.5g}"
