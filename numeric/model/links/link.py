"""What a link is, and how a user describes their own."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from numeric.errors import InputError
from numeric.model.links.tail import Tail

ArrayFunction = Callable[[Any], Any]
PreciseFunction = Callable[[Any, Any], Any]


@dataclass(frozen=True)
class Stable:
    """A precise function that runs on Arb's numbers too, and does not cancel where it is small."""

    function: PreciseFunction
    elementary: bool = True  # it needs only `exp`, and so stays cheap at a huge precision

    def __call__(self, context: Any, eta: Any) -> Any:
        return self.function(context, eta)


@dataclass(frozen=True, repr=False, eq=False)
class Link:
    """A link, described by plain callables on float64 arrays.

    Three are needed: `inverse` (f, increasing), `derivative` (f') and `forward` (the inverse of f).

    >>> import numpy as np
    >>> cauchit = Link(
    ...     inverse=lambda eta: np.arctan2(1, -eta) / np.pi,
    ...     derivative=lambda eta: 1 / (np.pi * (1 + eta**2)),
    ...     forward=lambda m: -1 / np.tan(np.pi * m),
    ...     name="cauchit",
    ...     symmetric=True,
    ... )
    >>> print(cauchit.inverse(1.0))
    0.75

    The rest is optional.

    - `bounds`: the range of f, if it is not (0, 1). Either end may be infinite.
    - `symmetric`: f(eta) + f(-eta) is constant. The upper tail is then as accurate as the lower.
    - `complement`: the upper bound minus f(eta), free of cancellation. It does the same for any link.
    - `attenuates`: f' is known to be strictly log-concave, so that 0 < g' < 1.
    - `mp_inverse`, `mp_derivative`: f and f' as `function(context, eta)`, computed in the mpmath
      context passed in, such as `lambda mp, eta: mp.atan2(1, -eta) / mp.pi`. `numeric.reference`
      needs them. `mp_complement` is `complement` in that form.
    """

    inverse: ArrayFunction
    derivative: ArrayFunction
    forward: ArrayFunction
    _: KW_ONLY
    name: str = "custom"
    symmetric: bool = False
    bounds: tuple[float, float] = (0.0, 1.0)
    attenuates: bool = False
    complement: ArrayFunction | None = None
    mp_inverse: PreciseFunction | None = None
    mp_derivative: PreciseFunction | None = None
    tails: tuple[Tail, Tail] | None = None  # float64 arithmetic for both tails, on the log scale
    mp_complement: PreciseFunction | None = None

    def __post_init__(self) -> None:
        for part in ("inverse", "derivative", "forward"):
            if not callable(getattr(self, part)):
                raise InputError(f"A link's {part} must be a function of an array.")
        if len(self.bounds) != 2 or not self.bounds[0] < self.bounds[1]:
            raise InputError(f"A link's bounds must be (lower, upper), got {self.bounds!r}.")

    @property
    def is_probability(self) -> bool:
        """Whether f stays between 0 and 1."""
        return self.bounds[0] >= 0 and self.bounds[1] <= 1

    @cached_property
    def checked_tails(self) -> tuple[Tail, Tail] | None:
        """The tails, once they are seen to be those of `inverse`."""
        if self.tails:
            x = np.array([-2.1, -0.4, 0.7])
            lower, upper = (
                np.exp(tail.log(side * x)) for tail, side in zip(self.tails, (1, -1), strict=True)
            )
            if self.bounds != (0, 1) or not np.allclose([lower, 1 - upper], self.inverse(x), 1e-12, 0):
                raise InputError(
                    f"The link {self.name} is inconsistent: its tails are not those of its inverse."
                )
        return self.tails

    def __repr__(self) -> str:
        return f"<Link {self.name}>"
