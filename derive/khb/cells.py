"""The cells of a table."""

from collections.abc import Callable
from dataclasses import dataclass, field

import sympy

from numeric.errors import InputError
from numeric.outcomes import Categories, Event

BASELINE: Categories = (0,)


class UndefinedError(InputError):
    """The table is valid, but this quantity of it does not exist. The message says why."""


@dataclass(frozen=True)
class Cell:
    """The people with X = x and Z = z, and the exact risk of each category. An empty cell has no risks."""

    x: int
    z: int
    weight: sympy.Expr
    risks: tuple[sympy.Expr, ...]
    absent: frozenset[int] = frozenset()  # Categories whose risk is 0 at the values in hand.
    _sums: dict[Categories, sympy.Expr] = field(default_factory=dict, init=False, compare=False)
    _odds: dict[Event, sympy.Expr] = field(default_factory=dict, init=False, compare=False)

    def __str__(self) -> str:
        return f"cell [{self.x}][{self.z}] (X={self.x}, Z={self.z})"

    @property
    def empty(self) -> bool:
        return not self.risks

    def risk(self, categories: Categories) -> sympy.Expr:
        """Return Pr(Y is one of these), over one denominator, so that odds/(1 + odds) gives its odds back."""
        if self.empty:
            raise UndefinedError(f"{self} is empty")
        if self.absent.issuperset(categories):
            return sympy.S.Zero
        if categories not in self._sums:
            total = sympy.Add(*(self.risks[y] for y in categories))
            as_given = len(categories) == 1 and categories != BASELINE
            self._sums[categories] = total if as_given or total.is_Atom else one_fraction(total)
        return self._sums[categories]

    def odds(self, event: Event) -> sympy.Expr:
        if event not in self._odds:
            for side in event:
                if self.risk(side) == 0:
                    raise UndefinedError(f"{self.lacking(side)}, so its log odds are infinite")
            inside, outside = map(self.risk, event)
            odds = inside / outside
            simple = inside.is_Atom or odds.is_Atom or isinstance(odds, sympy.exp)
            self._odds[event] = (
                odds if simple else min(odds, one_fraction(odds, sympy.cancel), key=sympy.count_ops)
            )
        return self._odds[event]

    def lacking(self, categories: Categories) -> str:
        """Say that nobody here is in these categories."""
        if len(self.risks) == 2:
            return f"{self} has a risk of {int(categories == BASELINE)}"
        return f"{self} has a risk of 0 for Y={' or '.join(map(str, categories))}"


def one_fraction(
    expression: sympy.Expr, method: Callable[[sympy.Expr], sympy.Expr] = sympy.together
) -> sympy.Expr:
    """Take each exponential as a unit. SymPy would take exp(2.011) for a polynomial of degree 2011."""
    if expression.is_Rational:
        return expression
    units = {power: sympy.Dummy() for power in sympy.ordered(expression.atoms(sympy.exp, type(sympy.E)))}
    return method(expression.xreplace(units)).xreplace({unit: power for power, unit in units.items()})
