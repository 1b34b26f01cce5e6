"""The names of the quantities, as users spell them."""

from collections.abc import Sequence

from numeric.errors import InputError

SERIES_QUANTITIES = ("m", "g", "slope")
QUANTITIES = (*SERIES_QUANTITIES, "attenuation")
_OTHER_SPELLINGS = {"g'": "slope", "g′": "slope"}


def resolve_quantity(name: str, allowed: Sequence[str] = SERIES_QUANTITIES) -> str:
    """Return the canonical name of a quantity.

    >>> resolve_quantity("g'")
    'slope'
    """
    canonical = _OTHER_SPELLINGS.get(name, name) if isinstance(name, str) else None
    if canonical is None or canonical not in allowed:
        raise InputError(f"Unknown quantity {name!r}. Choose from {', '.join(allowed)}.")
    return canonical
