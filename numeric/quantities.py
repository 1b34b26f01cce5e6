"""The table of named quantities. Float64 and reference values, tests and vectors all follow from it."""

import inspect
import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from numeric.errors import InputError

if TYPE_CHECKING:
    from numeric.model.links import Link


class Expectations(NamedTuple):
    """What a method of integration supplies, each free of cancellation. Those not asked for may be None.

    Here x = eta + b, q = f(x), m = E q and g = f⁻¹(m).
    """

    mean: Any = None  # E q
    shortfall: Any = None  # E (1 - q)
    predictor: Any = None  # f⁻¹(E q)
    steepness: Any = None  # E f'(x) / f'(g)
    gap: Any = None  # E (1 - f'(x) / f'(g))
    unit: Any = None  # for a probability, m or 1 - m, whichever may underflow; otherwise 1
    scatter: Any = None  # E (q - m)² / unit
    drift: Any = None  # E f'(x) ∂b/∂v / f'(g)


@dataclass(frozen=True, eq=False)
class NamedQuantity:
    """A function of `Expectations`, which `formula` names as its parameters, and its traits."""

    name: str
    formula: Callable[..., Any]
    _: KW_ONLY
    symbol: str
    function: str = ""  # its name in `numeric` and in `numeric.reference`; an internal entry has none
    spellings: tuple[str, ...] = ()
    bounds: Callable[["Link"], tuple[float, float]] = lambda link: (-math.inf, math.inf)
    trend: int = 0  # 1 if it rises with eta, -1 if it falls
    # If link and law are symmetric, Q(-eta) - Q(0) = parity (Q(eta) - Q(0)).
    parity: int = 1
    centre: float = 0.0  # Q(0) there, for a parity of -1 and a link from 0 to 1
    inverted: bool = False  # the quantity is the eta at which `formula` takes a given value
    of_probabilities: bool = False  # it has a meaning only if q is a probability

    @cached_property
    def needs(self) -> frozenset[str]:
        return frozenset(inspect.signature(self.formula).parameters)

    def of(self, expectations: Expectations) -> Any:
        return self.formula(**{name: getattr(expectations, name) for name in self.needs})

    def applies_to(self, link: "Link") -> bool:
        return link.is_probability or not self.of_probabilities

    def require_meaning(self, link: "Link") -> None:
        if not self.applies_to(link):
            raise InputError(
                f"{self.name} has no meaning under the {link.name} link, whose mean is not a probability. "
                "Ask for variance instead."
            )


_ENTRIES = (
    NamedQuantity(
        "m",
        lambda mean: mean,
        symbol="m",
        function="marginal_mean",
        bounds=lambda link: link.bounds,
        trend=1,
        parity=-1,
        centre=0.5,
    ),
    NamedQuantity(
        "complement",
        lambda shortfall: shortfall,
        symbol="1 − m",
        function="complement",
        bounds=lambda link: (1 - link.bounds[1], 1 - link.bounds[0]),
        trend=-1,
        parity=-1,
        centre=0.5,
    ),
    NamedQuantity(
        "g", lambda predictor: predictor, symbol="g", function="marginal_predictor", trend=1, parity=-1
    ),
    NamedQuantity(
        "slope",
        lambda steepness: steepness,
        symbol="g′",
        function="marginal_slope",
        spellings=("g'", "g′"),
        bounds=lambda link: (0, 1 if link.attenuates else math.inf),
    ),
    NamedQuantity(
        "attenuation",
        lambda gap: gap,
        symbol="1 − g′",
        function="attenuation",
        bounds=lambda link: (0 if link.attenuates else -math.inf, 1),
    ),
    NamedQuantity(
        "variance",
        lambda unit, scatter: unit * scatter,
        symbol="Var q",
        function="variance",
        bounds=lambda link: (0, (link.bounds[1] - link.bounds[0]) ** 2 / 4),
    ),
    NamedQuantity(
        "icc",
        lambda unit, scatter: scatter / (1 - unit),
        symbol="ICC",
        function="icc",
        spellings=("ICC",),
        bounds=lambda link: (0, 1),
        of_probabilities=True,
    ),
    NamedQuantity(
        "inverse",
        lambda predictor: predictor,
        symbol="g⁻¹",
        function="conditional_predictor",
        trend=1,
        parity=-1,
        inverted=True,
    ),
    NamedQuantity("dg_dv", lambda drift: drift, symbol="∂g/∂v", parity=-1),
)
_BY_SPELLING = {spelling: entry for entry in _ENTRIES for spelling in (entry.name, *entry.spellings)}

TABLE = {entry.name: entry for entry in _ENTRIES if entry.function}
QUANTITIES = ("m", "g", "slope", "attenuation")  # the keys of `reference.evaluate`


def named(name: str, *, public: bool = False) -> NamedQuantity:
    """Return the entry that a name stands for, which may be an internal one unless `public` is set.

    >>> named("g'").function
    'marginal_slope'
    """
    if isinstance(name, str) and (entry := _BY_SPELLING.get(name)) and (entry.function or not public):
        return entry
    raise InputError(f"Unknown quantity {name!r:.60}. Choose from {', '.join(TABLE)}.")
