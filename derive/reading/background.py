"""What a formula is read against."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from derive.algebra.terms import Term


@dataclass(frozen=True)
class Background:
    """`names` are the named quantities. A left side must fit `quantity` under `link`.

    `is_quantity` tells whether a term is that quantity. With `parameters`, unknown names become symbols.
    The `free` names stay symbols: a definition of one is only its starting value.
    """

    names: Collection[str] = ()
    quantity: str | None = None
    link: str | None = None
    is_quantity: Callable[[Term], bool] | None = None
    parameters: bool = False
    free: Sequence[str] = ()
