"""Calling someone else's function, whichever way it wants its arguments."""

import inspect
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Literal

import numpy as np

from numeric.errors import InputError
from numeric.testing.points import InputRegion
from numeric.testing.truth import Truth, Uncovered

Function = Callable[..., Any]
Spread = Literal["sd", "var"]

# Names of a parameter that leave no doubt. `v` and `sigma` are used for both.
_SPREAD_NAMES: dict[str, Spread] = {"sd": "sd", "std": "sd", "var": "var", "variance": "var"}

_ARGUMENT_FORMS: tuple[Callable[[float, float], tuple[Any, Any]], ...] = (
    lambda eta, sd: (eta, sd),
    lambda eta, sd: (np.array([eta]), np.array([sd])),
    lambda eta, sd: (np.array([eta]), sd),
)


class Caller:
    """Calls `func(eta, sd)` once a point, so that even a random function gives one answer to judge."""

    def __init__(self, func: Function, spread: Spread | None, region: InputRegion, truth: Truth) -> None:
        self.name = getattr(func, "__name__", "<lambda>").replace("<lambda>", "The function")
        self._func, self.spread = _of_eta_and_spread(func, spread)
        self.region, self.truth = region, truth
        self.answers: dict[tuple[float, float], float] = {}
        self.errors: dict[tuple[float, float], Exception] = {}
        # The form is settled once, at an easy point: trying others later would hide a failure.
        eta, sd = float(np.clip(0.5, *region.eta)), float(np.clip(0.75, *region.sd))
        working = (form for form in _ARGUMENT_FORMS if isinstance(self._number(*form(eta, sd)), float))
        self._form = next(working, _ARGUMENT_FORMS[0])

    def __call__(self, quantity: str, eta: float, sd: float) -> float:
        """Return the function's answer, or NaN where it raises."""
        if (eta, sd) not in self.answers:
            if not self.region.covers(eta, sd):
                raise Uncovered
            self.truth.fast(quantity, eta, sd)
            answer = self._number(*self._form(eta, sd))
            if isinstance(answer, Exception):
                self.errors[eta, sd], answer = answer, math.nan
            self.answers[eta, sd] = answer
        return self.answers[eta, sd]

    def at_once(self, points: Sequence[tuple[float, float]]) -> list[float] | None:
        """Return the answers from one call on arrays, or None if the function does not take arrays."""
        try:
            answers = np.asarray(self._called(*map(np.array, zip(*points, strict=True))), dtype=np.float64)
        except Exception:
            return None
        return answers.tolist() if answers.shape == (len(points),) else None

    def _number(self, eta: Any, sd: Any) -> float | Exception:
        try:
            result = self._called(eta, sd)
            if isinstance(result, float):
                return float(result)
            if result is None or np.size(result) != 1 or np.iscomplexobj(result):
                raise TypeError(f"the function must return one real number, not {result!r:.60}")
            return float(np.asarray(result).item())
        except Exception as error:
            return error

    def _called(self, eta: Any, sd: Any) -> Any:
        return self._func(eta, sd * sd if self.spread == "var" else sd)


def _of_eta_and_spread(func: Function, declared: Spread | None) -> tuple[Function, Spread | None]:
    """Return `func` as a function of two positional arguments, and what the second is, if that is known."""
    if not callable(func):
        raise InputError(f"func must be a function of (eta, sd), got {func!r:.60}.")
    if declared not in (None, "sd", "var"):
        raise InputError(f"spread must be 'sd' or 'var', got {declared!r:.60}.")
    try:
        signature = inspect.signature(func, follow_wrapped=False)
    except ValueError:  # A compiled function may not say what it takes.
        return func, declared

    def by_keyword(name: str) -> Function:
        return lambda eta, spread: func(eta, **{name: spread})

    # Each way to call it, with the meaning that the parameter's name gives.
    ways: list[tuple[Function, Spread | None]] = []
    with suppress(TypeError):
        second = list(signature.bind(0.0, 0.0).arguments)[-1]
        ways.append((func, _SPREAD_NAMES.get(second.lower())))
    for name, meaning in _SPREAD_NAMES.items():
        with suppress(TypeError):
            signature.bind(0.0, **{name: 0.0})
            if name in signature.parameters or not ways:
                ways.append((by_keyword(name), meaning))
    if not ways:
        raise InputError(
            f"func must be a function of (eta, sd), but it takes ({', '.join(signature.parameters)}). "
            "Wrap it, as in lambda eta, sd: func(eta, scale=sd)."
        )
    function, named = next((way for way in ways if declared and way[1] == declared), ways[0])
    return function, declared or named
