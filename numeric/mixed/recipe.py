"""How the columns of a model follow from its variables."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from numeric.errors import InputError
from numeric.listing import listed
from numeric.mixed.covariates import Covariates
from numeric.mixed.expressions import Expression, read_expression
from numeric.mixed.inputs import texts


@dataclass(frozen=True)
class Recipe:
    """The columns of X and Z, as the fitter built them.

    Each of `aliases` is a dropped column less its value in terms of the others. The fit can predict only
    the rows where all of them are 0.
    """

    fixed: list[Expression]
    random: list[Expression]
    levels: dict[str, list[str]]
    offset: Expression | None = None
    aliases: list[Expression] = field(default_factory=list)

    @property
    def variables(self) -> list[str]:
        parts = [*self.fixed, *self.random, *filter(None, [self.offset]), *self.aliases]
        return list(dict.fromkeys(name for part in parts for name in part.variables))

    def refuse_doubt(self, source: Covariates, varied: Collection[str]) -> None:
        """Refuse to vary variables whose columns might not follow. A fitter's own design leaves no doubt."""


def read_levels(factors: Any) -> dict[str, list[str]]:
    if not isinstance(factors, Mapping):
        raise InputError(f"factors must map each factor to its levels, got {factors!r:.60}.")
    return {str(factor): texts(f"factors[{factor!r}]", levels) for factor, levels in factors.items()}


def read_recipe(design: Any, factors: Any) -> Recipe:
    """Return the recipe in the field `design` of a model file."""
    if not isinstance(design, Mapping):
        raise InputError(f"design must be an object with the lists X and Z, got {design!r:.60}.")
    if unknown := design.keys() - {"X", "Z", "offset", "aliases"}:
        raise InputError(f"design has an unknown field {listed(unknown)}.")
    lists: list[Any] = [design.get("X"), design.get("Z"), design.get("aliases", [])]
    if not all(isinstance(nodes, list) for nodes in lists):
        raise InputError("In design, X, Z and aliases must be lists, with one entry a column.")
    fixed, random, aliases = ([read_expression(node) for node in nodes] for nodes in lists)
    offset = read_expression(design["offset"]) if "offset" in design else None
    return Recipe(fixed, random, read_levels(factors), offset, aliases)
