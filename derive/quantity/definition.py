"""What a quantity is, and how users ask for one."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from derive.algebra.terms import Term, call
from derive.algebra.variables import ETA, SIGMA
from derive.quantity.names import NAMED, written_out
from numeric.errors import InputError

_OTHER_SPELLINGS = {"g'": "slope", "g′": "slope"}


@dataclass(frozen=True)
class Quantity:
    """`label` is its name, or the formula as it was read. `term` may use names and abbreviations."""

    label: str
    term: Term

    @property
    def name(self) -> str | None:
        """Its name in the table, if it has one. `numeric` then knows it too."""
        return self.term.head if self.term.head in NAMED and self.term.args == (ETA,) else None

    @cached_property
    def definition(self) -> Term:
        return written_out(self.term)

    @property
    def parameters(self) -> list[str]:
        """The names of the symbols that have no value."""
        return sorted(x.value for x in self.definition.free - {ETA, SIGMA})


def resolve_quantity(quantity: Any) -> Quantity:
    """Return the quantity that a name stands for; a Quantity is returned as it is.

    >>> resolve_quantity("g'").name
    'slope'
    """
    if isinstance(quantity, Quantity):
        return quantity
    name = _OTHER_SPELLINGS.get(quantity, quantity) if isinstance(quantity, str) else None
    if name not in NAMED:
        raise InputError(f"Unknown quantity {quantity!r:.60}. Choose from {', '.join(NAMED)}.")
    return Quantity(name, call(name, ETA))
