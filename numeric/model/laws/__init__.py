"""Laws of the random intercept, described by their values, and the texts that name them."""

import re
from collections.abc import Callable
from functools import lru_cache

from numeric.errors import InputError
from numeric.model.laws.bridge import Bridge
from numeric.model.laws.classical import NORMAL, Laplace, Logistic, Uniform
from numeric.model.laws.law import Density, Law
from numeric.model.laws.log_gamma import LogGamma
from numeric.model.laws.mixtures import Discrete, Mixture, NormalMixture, TwoPoint
from numeric.model.laws.student import StudentT

__all__ = [
    "LAWS",
    "Density",
    "Discrete",
    "Law",
    "LogGamma",
    "Mixture",
    "NormalMixture",
    "StudentT",
    "resolve_law",
]

LAWS: dict[str, Law] = {
    law.name: law for law in (NORMAL, TwoPoint(), Uniform(), Logistic(), Laplace(), Bridge())
}
# Each family's constructor and how it is written. Colons mark a family that takes rows of numbers.
_FAMILIES: dict[str, tuple[Callable[..., Law], str]] = {
    "t": (StudentT, "t(df)"),
    "log-gamma": (LogGamma, "log-gamma(shape)"),
    "discrete": (Discrete, "discrete(value:probability, ...)"),
    "mixture": (NormalMixture, "mixture(mean:sd:probability, ...)"),
}


def resolve_law(law: str | Law) -> Law:
    """Return the law that a text names; a Law is returned as it is.

    >>> resolve_law("T(5)").parameters
    {'df': Fraction(5, 1)}
    """
    if isinstance(law, Law):
        return law
    if isinstance(law, str):
        return LAWS.get(law) or _parse(law)
    raise _unknown(law)


@lru_cache(maxsize=64)
def _parse(text: str) -> Law:
    head, _, rest = text.strip().lower().partition("(")
    name = re.sub("[ _]", "-", head.strip())
    if name in LAWS and not rest:
        return LAWS[name]
    if name not in _FAMILIES:
        raise _unknown(text)
    build, form = _FAMILIES[name]
    rows = [row.split(":") for row in rest.removesuffix(")").split(",")]
    width = form.count(":") + 1
    if not rest.endswith(")") or any(len(row) != width for row in rows) or (width == 1 and len(rows) > 1):
        raise InputError(f"Cannot read the law {text!r:.60}. Write it as {form}.")
    return build(*rows[0]) if width == 1 else build(*zip(*rows, strict=True))


def _unknown(law: object) -> InputError:
    choices = ", ".join([*LAWS, *(form for _, form in _FAMILIES.values())])
    return InputError(f"Unknown law {law!r:.60}. Choose from {choices}.")
