"""A column of the design as a function of the variables, with its exact derivative along any of them.

A model file holds these as data: a closed set of operations, tables and piecewise polynomials.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, Protocol

import numpy as np
from numpy.polynomial import chebyshev

from numeric.arrays import FloatArray, as_floats
from numeric.errors import InputError
from numeric.mixed.inputs import finite

DEEPEST = 100
# A value, and its derivative along the chosen variable: None where it does not move smoothly with it.
Dual = tuple[Any, Any]


class VariableSource(Protocol):
    """Where an expression finds its variables."""

    def of(self, variable: str) -> FloatArray:
        """Return a number, or for a factor the position of its level."""

    def ready_made(self, heading: str, variables: Sequence[str]) -> FloatArray | None:
        """Return the column of this heading, if it has to stand in for variables that the data lack."""


class Expression(ABC):
    def __init__(self, *parts: "Expression") -> None:
        self.parts = parts
        self.variables: tuple[str, ...] = tuple(dict.fromkeys(v for part in parts for v in part.variables))

    @abstractmethod
    def at(self, values: VariableSource, along: str | None = None) -> Dual: ...


class Constant(Expression):
    def __init__(self, value: float) -> None:
        super().__init__()
        self._value = np.float64(value)

    def at(self, values: VariableSource, along: str | None = None) -> Dual:
        return self._value, None


class Covariate(Expression):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.variables = (name,)

    def at(self, values: VariableSource, along: str | None = None) -> Dual:
        return values.of(self.variables[0]), 1.0 if along in self.variables else None


class Headed(Expression):
    """An expression that the data may also hold ready made, as `armb` in place of `arm`."""

    def __init__(self, heading: str, part: Expression) -> None:
        super().__init__(part)
        self._heading = heading

    def at(self, values: VariableSource, along: str | None = None) -> Dual:
        ready = None if along in self.variables else values.ready_made(self._heading, self.variables)
        return self.parts[0].at(values, along) if ready is None else (ready, None)


def _step(test: Callable[..., Any], count: int = 2) -> tuple[Any, ...]:
    return (lambda *x: test(*x) * 1.0, *[None] * count)


# R's name for each operation: its function, then its derivative along each argument.
OPERATIONS: dict[str, tuple[Any, ...]] = {
    "+": (np.add, lambda a, b: 1, lambda a, b: 1),
    "-": (np.subtract, lambda a, b: 1, lambda a, b: -1),
    "*": (np.multiply, lambda a, b: b, lambda a, b: a),
    "/": (np.divide, lambda a, b: 1 / b, lambda a, b: -a / b**2),
    "^": (np.power, lambda a, b: np.where(b == 0, 0, b * a ** (b - 1)), lambda a, b: a**b * np.log(a)),
    "exp": (np.exp, np.exp),
    "log": (np.log, np.reciprocal),
    "log2": (np.log2, lambda a: 1 / (a * np.log(2))),
    "log10": (np.log10, lambda a: 1 / (a * np.log(10))),
    "log1p": (np.log1p, lambda a: 1 / (1 + a)),
    "sqrt": (np.sqrt, lambda a: 0.5 / np.sqrt(a)),
    "abs": (np.abs, np.sign),
    "sin": (np.sin, np.cos),
    "cos": (np.cos, lambda a: -np.sin(a)),
    # At a kink the slope is the mean of those on either side.
    "pmin": (np.minimum, lambda a, b: np.heaviside(b - a, 0.5), lambda a, b: np.heaviside(a - b, 0.5)),
    "pmax": (np.maximum, lambda a, b: np.heaviside(a - b, 0.5), lambda a, b: np.heaviside(b - a, 0.5)),
    "ifelse": (np.where, None, lambda c, a, b: c != 0, lambda c, a, b: c == 0),
    "<": _step(np.less),
    "<=": _step(np.less_equal),
    ">": _step(np.greater),
    ">=": _step(np.greater_equal),
    "==": _step(np.equal),
    "!=": _step(np.not_equal),
    "&": _step(np.logical_and),
    "|": _step(np.logical_or),
    "!": _step(np.logical_not, 1),
}


class Applied(Expression):
    """One of `OPERATIONS`. A sum or a product takes any number of parts."""

    def __init__(self, name: str, *parts: Expression) -> None:
        super().__init__(*parts)
        self._name, self._folds = name, name in ("+", "*")
        if not parts or (len(parts) != len(OPERATIONS[name]) - 1 and not self._folds):
            raise InputError(f"In the design, {name} cannot take {len(parts)} arguments.")

    def at(self, values: VariableSource, along: str | None = None) -> Dual:
        duals = (part.at(values, along) for part in self.parts)
        return reduce(self._apply, duals) if self._folds else self._apply(*duals)

    def _apply(self, *duals: Dual) -> Dual:
        function, *partials = OPERATIONS[self._name]
        arguments = [value for value, _ in duals]
        rises = [  # A branch not taken may be NaN.
            np.where((factor := partial(*arguments)) == 0, 0, factor * change)
            for partial, (_, change) in zip(partials, duals, strict=True)
            if partial and change is not None
        ]
        return function(*arguments), sum(rises) if rises else None


class Lookup(Expression):
    """The entry of a table at a position counted from 0. It is NaN for any other position."""

    def __init__(self, table: Any, position: Expression) -> None:
        super().__init__(position)
        self._table = np.append(table, np.nan)

    def at(self, values: VariableSource, along: str | None = None) -> Dual:
        place = np.rint(self.parts[0].at(values)[0])
        return self._table[np.where((place >= 0) & (place < len(self._table)), place, -1).astype(int)], None


class Piecewise(Expression):
    """A Chebyshev series from each break up to the next. It is NaN beyond the breaks."""

    def __init__(self, breaks: FloatArray, pieces: list[FloatArray], argument: Expression) -> None:
        super().__init__(argument)
        self._breaks, self._pieces = breaks, pieces
        flat = all(series.ndim == 1 and series.size for series in (breaks, *pieces))
        if not flat or len(breaks) != len(pieces) + 1 or (np.diff(breaks) < 0).any():
            raise InputError("In the design, a curve needs rising breaks, with one series between each two.")

    def at(self, values: VariableSource, along: str | None = None) -> Dual:
        x, change = self.parts[0].at(values, along)
        x = np.atleast_1d(x)
        piece = np.searchsorted(self._breaks, x, side="right") - 1
        y, slope = np.full((2, len(x)), np.nan)
        for index in np.intersect1d(piece, range(len(self._pieces))).astype(int):
            here, series, (low, high) = piece == index, self._pieces[index], self._breaks[index : index + 2]
            t = 2 * (x[here] - low) / (high - low) - 1
            y[here] = chebyshev.chebval(t, series)
            if change is not None:
                slope[here] = chebyshev.chebval(t, chebyshev.chebder(series)) * 2 / (high - low)
        moves = change is not None and any(len(series) > 1 for series in self._pieces)
        return y, slope * change if moves else None


def read_expression(node: Any, depth: int = 0) -> Expression:
    """Return the expression that a model file gives as a number, a variable's name or an operation.

    >>> read_expression({"op": "*", "of": ["week", {"op": "log", "of": ["dose"]}]}).variables
    ('week', 'dose')
    """
    if isinstance(node, str):
        return Covariate(node)
    if isinstance(node, int | float):
        return Constant(float(finite("A number of the design", node)))
    if depth > DEEPEST:
        raise InputError(f"The design is nested more than {DEEPEST} deep.")
    if isinstance(node, dict) and isinstance(node.get("of"), list):
        parts = [read_expression(part, depth + 1) for part in node["of"]]
        match {name: value for name, value in node.items() if name != "of"}, parts:
            case {"op": "lookup", "values": list(table), **rest}, [part] if not rest:
                return Lookup(as_floats("values", [np.nan if x is None else x for x in table]), part)
            case {"op": "curve", "breaks": breaks, "pieces": list(pieces), **rest}, [part] if not rest:
                return Piecewise(finite("breaks", breaks), [finite("pieces", p) for p in pieces], part)
            case {"op": "-", **rest}, [part] if not rest:
                return Applied("-", Constant(0), part)
            case {"op": str(name), **rest}, _ if name in OPERATIONS and not rest:
                return Applied(name, *parts)
    raise InputError(
        f"The design holds something that is no number, variable or known operation: {node!r:.60}."
    )
