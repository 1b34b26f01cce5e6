"""A printed figure, and what is known of its inputs."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, NamedTuple

import sympy

from derive.expressions import as_expression, without_floats
from numeric.errors import InputError

DECIMAL = re.compile(r"[-+]?(\d{1,100}\.?\d{0,100}|\.\d{1,100})([eE][-+]?\d{1,3})?", re.ASCII)


class Span(NamedTuple):
    """A closed interval with rational ends."""

    low: sympy.Rational
    high: sympy.Rational

    @property
    def middle(self) -> sympy.Rational:
        return (self.low + self.high) / 2


def rounds_to(name: str, printed: Any) -> Span:
    """Return the numbers that may have been printed as this text. A tie may have gone either way.

    >>> rounds_to("the odds ratio", "2.50")
    Span(low=499/200, high=501/200)
    """
    text = printed.strip().replace("−", "-").removesuffix("%").rstrip() if isinstance(printed, str) else ""
    if not DECIMAL.fullmatch(text):
        raise InputError(f"{name} must be a decimal number as text, like '2.50', got {printed!r:.60}.")
    number = Decimal(text)
    centre = sympy.Rational(*number.as_integer_ratio())
    half_unit = sympy.Integer(10) ** number.as_tuple().exponent / 2
    return Span(centre - half_unit, centre + half_unit)


class Figure:
    """The claim that `formula`, at `inputs`, rounds to the text `printed`.

    An input given as text was itself printed, and stands for everything that rounds to it. One given as a
    number is exact. `error` is how far the formula may be from the truth, if it came from a fit or a
    quadrature. `misprint=True` says that the figure is expected to be flagged.
    """

    def __init__(
        self,
        name: str,
        printed: str,
        formula: Any,
        inputs: Mapping[sympy.Symbol, Any] | None = None,
        *,
        error: Any = 0,
        misprint: bool = False,
    ) -> None:
        self.name, self.printed, self.misprint = str(name), printed, bool(misprint)
        self.target = rounds_to(f"{name}: the printed figure", printed)
        self.error = _exact(f"{name}: error", error)
        if not (self.error.is_Rational and self.error >= 0):
            raise InputError(f"{name}: error must be a number, 0 or more, got {error}.")
        inputs = {} if inputs is None else inputs
        if not isinstance(inputs, Mapping) or not all(isinstance(key, sympy.Symbol) for key in inputs):
            raise InputError(f"{name}: inputs must map SymPy symbols to values, got {inputs!r:.60}.")
        printed_inputs = {
            key: rounds_to(f"{name}: {key}", x) for key, x in inputs.items() if isinstance(x, str)
        }
        exact = {key: _exact(f"{name}: {key}", x) for key, x in inputs.items() if key not in printed_inputs}
        self.formula = as_expression(
            f"{name}: the formula", _exact(f"{name}: the formula", formula).xreplace(exact)
        )
        if missing := self.formula.free_symbols - printed_inputs.keys():
            raise InputError(f"{name}: inputs has no value for {', '.join(sorted(map(str, missing)))}.")
        self.rounded = {key: span for key, span in printed_inputs.items() if self.formula.has(key)}

    def __repr__(self) -> str:
        return f"<Figure {self.name!r}, printed as {self.printed}>"


def case(title: str, *rows: tuple[str, str, Any], **options: Any) -> list[Figure]:
    """Return a figure for each row of a name, the printed text and a formula. They share `options`."""
    return [Figure(f"{title}: {name}", printed, formula, **options) for name, printed, formula in rows]


def _exact(name: str, value: Any) -> sympy.Expr:
    return without_floats(as_expression(name, value))
