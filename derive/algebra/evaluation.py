"""The one walk that gives a term a value."""

from collections.abc import Mapping
from functools import reduce
from operator import add, mul
from typing import Any, Self

from derive.algebra.functions import ARGUMENTS, DEFINITIONS
from derive.algebra.terms import Term, Unsupported


class Budget:
    """A count of work that ends a computation, so that a verdict never depends on the clock."""

    def __init__(self, units: float) -> None:
        self.left = units

    def spend(self, units: float) -> None:
        self.left -= units
        if self.left < 0:
            raise Unsupported("too much work")


def by_squaring(x: Any, exponent: int) -> Any:
    """Return x**exponent, for a positive exponent, by multiplication alone."""
    if exponent == 1:
        return x
    half = by_squaring(x, exponent // 2)
    return half * half * x if exponent % 2 else half * half


class Algebra:
    """Gives terms a value, where the variables have those `given`. Values support + and *.

    A subclass has the methods `number(fraction)`, `pi()`, `root(x, fraction)` and one for each primitive
    function, named after it. One for a defined function overrides the definition. To take a whole term,
    as `E` needs, override `node`.
    """

    def __init__(self, given: Mapping[Term, Any] | None = None) -> None:
        self.given = dict(given or {})
        self.known = dict(self.given)

    def at(self, values: Mapping[Term, Any]) -> Self:
        """Return the same algebra with some variables given other values."""
        moved, given = object.__new__(type(self)), {**self.given, **values}
        vars(moved).update(vars(self), given=given, known=dict(given))
        return moved

    def __call__(self, term: Term) -> Any:
        if (value := self.known.get(term)) is None:
            value = self.known[term] = self.node(term)
        return value

    def node(self, term: Term) -> Any:
        head, args = term.head, term.args
        if head in ("+", "*"):
            return reduce(add if head == "+" else mul, map(self, args))
        if head == "number":
            return self.apply("number", term.value)
        if head == "^":
            if (whole := args[1].integer) is not None:
                return self.whole_power(self(args[0]), whole)
            if (fraction := args[1].rational) is not None:
                return self.apply("root", self(args[0]), fraction)
            return self.power(*map(self, args))
        if term in term.free:
            raise Unsupported(f"{term} has no value")
        return self.apply(head, *map(self, args))

    def apply(self, name: str, *values: Any) -> Any:
        if own := getattr(self, name, None):
            return own(*values)
        if name not in DEFINITIONS:
            raise Unsupported(name)
        return self.at(dict(zip(ARGUMENTS, values, strict=False)))(DEFINITIONS[name])

    def whole_power(self, base: Any, exponent: int) -> Any:
        return base**exponent

    def power(self, base: Any, exponent: Any) -> Any:
        return self.apply("exp", exponent * self.apply("log", base))
