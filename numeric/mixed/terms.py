"""What the name of a coefficient says about its column. Names are matched, never evaluated."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from numeric.errors import InputError
from numeric.mixed.inputs import texts

INTERCEPTS = ("(intercept)", "intercept", "const", "_cons", "1")
_COLON = re.compile("(?<!:):(?!:)")
_POWER = re.compile(r"I\(([\w.]+|`[^`]+`) ?(?:\^|\*\*) ?([2-9])\)")
_AS_FACTOR = re.compile(r"(?:factor|as\.factor|C)\(([\w.]+|`[^`]+`)\)")


@dataclass(frozen=True)
class Part:
    """A numeric variable, or the indicator of one level of a factor. `column` is its usual heading."""

    column: str
    variable: str
    level: int | None = None


@dataclass(frozen=True)
class Term:
    """A column of X or Z: the product of its parts. The intercept has none."""

    name: str
    parts: tuple[Part, ...]

    def hides(self, variable: str) -> bool:
        """Say whether the variable enters through a function, as x does in log(x)."""
        mention = re.compile(rf"\(.*(?<![\w.]){re.escape(variable)}(?![\w.(])")
        return any(
            part.variable != variable and mention.search(part.variable) is not None for part in self.parts
        )


class Vocabulary:
    """Reads names as R and Patsy write them, given the levels of each dummy-coded factor.

    >>> term = Vocabulary({"arm": ["a", "b"]}, []).term("armb:I(age^2)")
    >>> [(part.variable, part.level) for part in term.parts]
    [('arm', 1), ('age', None), ('age', None)]
    """

    def __init__(self, factors: Any, fixed_names: Sequence[str]) -> None:
        if not isinstance(factors, Mapping):
            raise InputError(f"factors must map each factor to its levels, got {factors!r:.60}.")
        self.levels: dict[str, list[str]] = {}
        self._dummies: dict[str, Part] = {}
        has_intercept = any(name.casefold() in INTERCEPTS for name in fixed_names)
        for factor, given in factors.items():
            wrapped = _AS_FACTOR.fullmatch(str(factor))
            variable = (wrapped[1] if wrapped else str(factor)).strip("`")
            levels = self.levels[variable] = texts(f"factors[{factor!r}]", given)
            # Beside an intercept no factor has a dummy for every level: this dose1 is not level 1 of dose.
            first = int(has_intercept and {f"{factor}{level}" for level in levels} <= set(fixed_names))
            for index, level in list(enumerate(levels))[first:]:
                for stem in (factor, f"`{factor}`"):
                    for name in (f"{stem}{level}", f"{stem}[T.{level}]", f"{stem}[{level}]"):
                        self._dummies[name] = Part(name, variable, index)

    def term(self, name: str) -> Term:
        if name.casefold() in INTERCEPTS:
            return Term(name, ())
        parts: list[Part] = []
        pieces = _COLON.split(name)
        while pieces:
            # A level may itself hold a colon, as in time10:30.
            runs = range(min(len(pieces), 4), 1, -1)
            used = next((size for size in runs if ":".join(pieces[:size]) in self._dummies), 1)
            parts += self._parts(":".join(pieces[:used]))
            del pieces[:used]
        return Term(name, tuple(parts))

    def _parts(self, piece: str) -> list[Part]:
        if piece in self._dummies:
            return [self._dummies[piece]]
        power = _POWER.fullmatch(piece)
        base, times = (power[1], int(power[2])) if power else (piece, 1)
        return [Part(base, base.strip("`"))] * times
