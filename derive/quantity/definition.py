"""What a quantity is, and how users ask for one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from derive.algebra.terms import Term, call
from derive.algebra.variables import ETA, SIGMA
from derive.quantity.names import NAMED, written_out
from numeric.errors import InputError

if TYPE_CHECKING:
    from derive.reading.parser import Formula, Where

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


def resolve_quantity(
    quantity: Any, where: "Where" = None, *, parameters: bool = True, free: Sequence[str] = ()
) -> Quantity:
    """Return the quantity that a name, a formula or a SymPy expression stands for.

    `where` gives other names a value. Those left stay symbols, or without `parameters` are refused.
    It may not hold a `free` constant of the formula that is offered for it.

    >>> resolve_quantity("g'").name
    'slope'
    >>> resolve_quantity("g(eta + c beta) - g", {"c": 2}).parameters
    ['beta']
    """
    if isinstance(quantity, Quantity):
        return quantity
    if isinstance(quantity, str):
        name = _OTHER_SPELLINGS.get(quantity.strip(), quantity.strip())
        if (name := name.lower() if len(name) > 1 else name) in NAMED:
            return Quantity(name, call(name, ETA))
    # Imported here, so that a bare name never waits for the parser.
    from derive.reading.background import Background
    from derive.reading.parser import as_text, read
    from derive.reading.printer import show

    is_word = as_text(quantity).strip().isidentifier()
    formula = read(quantity, where, Background(NAMED, parameters=parameters or is_word, free=free))
    if held := [x for x in formula.free if x in formula.tree.free]:
        raise InputError(f"{held[0]} stands in the quantity, so it cannot be free. Rename the constant.")
    if is_word and not formula.tree.args:
        choices = f"Choose from {', '.join(NAMED)}, or give a formula such as E[q^2]"
        raise InputError(f"Unknown quantity {quantity!r:.60}. {choices}.")
    if formula.remainder:
        raise InputError("A quantity is exact: leave out the remainder.")
    found = Quantity(show(formula.tree), formula.tree)
    return Quantity(found.name, found.term) if found.name else found


def read_formula(
    formula: Any,
    where: "Where" = None,
    quantity: Quantity | None = None,
    link: str | None = None,
    free: Sequence[str] = (),
) -> "Formula":
    """Read a formula that is offered for `quantity` under `link`. Every name needs a value, or is `free`."""
    from derive.reading.background import Background
    from derive.reading.parser import read

    def is_quantity(term: Term) -> bool:
        return quantity is not None and written_out(term) is quantity.definition

    label = quantity.label if quantity else None
    found = read(formula, where, Background(NAMED, label, link, is_quantity, free=free))
    if absent := [x for x in found.free if x not in found.tree.free]:
        raise InputError(f"The free constant {absent[0]} is not in the formula.")
    return found
