"""The float64 functions, kept from the reference that is to judge them."""

import math
from contextlib import suppress

from derive.verification.joint import STEP
from numeric import float64, marginal
from numeric.errors import ConvergenceError, InputError
from numeric.testing.subject import Point
from numeric.testing.truth import Remembered, Truth, Uncovered

# They may leave at most this share of their values to the reference.
MOST_HANDED_OVER = 0.1
# Under the log link, a rare and distant value of b can put exp(g), or its square, beyond the largest double.
LOG_OF_HUGE = 300


class Unaided:
    """The float64 values by name. One that would be left to the reference is counted, and not judged."""

    def __init__(self, truth: Truth) -> None:
        self._alone, self._aided = (
            Truth(truth.link, truth.law).float64
            | {"contrast": Remembered("contrast", marginal.marginal_contrast, truth.model)}
            for _ in range(2)
        )
        self._handed_over: dict[tuple[str | float, ...], bool] = {}

    def __call__(self, name: str, *point: float) -> float:
        try:
            with float64.unaided():
                value = self._alone[name](*point)
        except InputError:  # the expectation is infinite
            raise Uncovered from None
        except ConvergenceError:  # a search that met a doubtful value
            value = math.nan
        self._handed_over[name, *point] = handed = math.isnan(value) and not math.isnan(
            self._aided[name](*point)
        )
        if handed or (math.isinf(value) and self._alone["g"](*point[-2:]) > LOG_OF_HUGE):
            raise Uncovered
        return value

    def prepare(self, points: list[Point], others: list[Point]) -> None:
        """Compute in bulk what the properties will ask for."""
        with float64.unaided():
            pairs = [(x, sd) for eta, sd, eta2 in points for x in (eta, -eta, eta2)] + [p[:2] for p in others]
            for name in self._alone.keys() - {"contrast"}:
                self._alone[name].prepare(pairs)
            close = [(eta - STEP, eta + STEP, sd) for eta, sd, _ in points]
            self._alone["contrast"].prepare(close + [(eta, eta2, sd) for eta, sd, eta2 in points])
            further = [(x, sd) for *ends, sd in close for x in ends]
            with suppress(InputError, ConvergenceError):
                further += [(self._alone["inverse"](eta, sd), sd) for eta, sd, _ in points]
            for name in ("g", "slope"):
                self._alone[name].prepare(further)

    def verdict(self) -> tuple[bool, str]:
        handed, total = sum(self._handed_over.values()), len(self._handed_over)
        rest = f"; it supplied the other {handed}, which are not judged" if handed else ""
        return handed <= MOST_HANDED_OVER * total, f"{total - handed} values{rest}"
