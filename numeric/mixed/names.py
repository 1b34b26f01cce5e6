"""The design of a hand-typed model, as far as its names leave no doubt. None is ever evaluated."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from numeric.errors import InputError
from numeric.mixed.covariates import Covariates
from numeric.mixed.expressions import Applied, Constant, Covariate, Expression, Headed
from numeric.mixed.recipe import Recipe, read_levels

INTERCEPTS = ("(intercept)", "intercept", "const", "_cons", "1")
WAY_OUT = "Let the fitter write the design (derive average --r-script), or supply the rows at each value."
_COLON = re.compile("(?<!:):(?!:)")
_POWER = re.compile(r"I\(([\w.]+|`[^`]+`) ?(?:\^|\*\*) ?([2-9])\)")
_AS_FACTOR = re.compile(r"(?:factor|as\.factor|C)\(([\w.]+|`[^`]+`)\)")
_PLAIN = re.compile(r"[\w. ]+")
# What people add to a variable's name for a column made from it, as in age2, log_age or age_x_arm.
_AFFIXES = ("2", "3", "sq", "sqr", "squared", "cubed", "sqrt", "log", "ln", "x", "by")
_CONTRAST = re.compile(r"(.+?)(\d+|\.[LQC]|\[[SHD]\..*\])")
_MOST_CODES = 20


@dataclass(frozen=True)
class NamedRecipe(Recipe):
    """`dummies` maps each heading such as `armb` to its factor."""

    dummies: Mapping[str, str] = field(default_factory=dict)

    def refuse_doubt(self, source: Covariates, varied: Collection[str]) -> None:
        fixed = [name for name in self.variables if name not in varied]
        for name in varied:
            spellings = [name, *(dummy for dummy, factor in self.dummies.items() if factor == name)]
            for other in fixed:
                if any(self._made_from(other, spelling) for spelling in spellings):
                    raise InputError(
                        f"{name} enters through {other}, which cannot be recomputed from its name. "
                        f"Name powers as I({name}^2) and products as a:b. {WAY_OUT}"
                    )
            if name not in self.levels:
                self._refuse_codes(source, name, fixed)

    def _made_from(self, other: str, name: str) -> bool:
        if not _PLAIN.fullmatch(other):
            return re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_]|\()", other) is not None
        before, found, after = other.casefold().partition(name.casefold())
        numbered = after.isdigit() and (name[-1].isdigit() or f"{name}1" in self.variables)
        if not found or not before + after or numbered:
            return False
        known = {word.casefold() for word in (*self.variables, *self.dummies) if word != other}
        words = known | {"", *_AFFIXES} | {"x" + word for word in known} | {word + "x" for word in known}
        return all(word in words for word in re.split("[_. ]", f"{before} {after}"))

    def _refuse_codes(self, source: Covariates, name: str, fixed: Sequence[str]) -> None:
        """Refuse to move one column of an undeclared factor to where no level lies."""
        own: Any = source.observed(name)
        wanted = source.chosen(name)
        if (match := _CONTRAST.fullmatch(name)) and (not match[2].isdigit() or _is_contrast(own)):
            siblings = [m[0] for m in map(_CONTRAST.fullmatch, fixed) if m and m[1] == match[1]]
            rest = [column for column in map(source.observed, siblings) if column is not None]
            if own is None or wanted is None or not _patterns(wanted, *rest) <= _patterns(own, *rest):
                raise InputError(
                    f"{name} looks like a code of the factor {match[1]}, and this would make rows that "
                    f"belong to no level. {WAY_OUT}"
                )
        if wanted is None or not _is_dummy(own):
            return
        for other in fixed:
            theirs: Any = (
                source.observed(other) if other[:2] == name[:2] and other not in self.levels else None
            )
            if _is_dummy(theirs) and not np.any(own * theirs) and np.any(wanted * theirs):
                raise InputError(
                    f"{name} and {other} look like levels of one factor, and setting {name} alone would "
                    f"put rows in both. Declare the factor under `factors`, or set {other} too."
                )


def recipe_from_names(fixed: Sequence[str], random: Sequence[str], factors: Any) -> NamedRecipe:
    """Read products, powers and the dummies of `factors`. Any other name is a variable of its own.

    >>> recipe_from_names(["armb:I(age^2)", "log(dose)"], [], {"arm": ["a", "b"]}).variables
    ['arm', 'age', 'log(dose)']
    """
    levels: dict[str, list[str]] = {}
    dummies: dict[str, Expression] = {}
    has_intercept = any(name.casefold() in INTERCEPTS for name in fixed)
    for factor, labels in read_levels(factors).items():
        variable = (wrapped[1] if (wrapped := _AS_FACTOR.fullmatch(factor)) else factor).strip("`")
        levels[variable] = labels
        # Beside an intercept no factor has a dummy for every level: this dose1 is not level 1 of dose.
        first = int(has_intercept and {f"{factor}{level}" for level in labels} <= set(fixed))
        for index, level in list(enumerate(labels))[first:]:
            for stem in (factor, f"`{factor}`"):
                for name in (f"{stem}{level}", f"{stem}[T.{level}]", f"{stem}[{level}]"):
                    dummies[name] = Headed(name, Applied("==", Covariate(variable), Constant(index)))
    X, Z = ([_column(name, dummies) for name in names] for names in (fixed, random))
    return NamedRecipe(X, Z, levels, dummies={name: dummy.variables[0] for name, dummy in dummies.items()})


def _column(name: str, dummies: Mapping[str, Expression]) -> Expression:
    if name.casefold() in INTERCEPTS:
        return Constant(1)
    parts: list[Expression] = []
    pieces = _COLON.split(name)
    while pieces:
        # A level may itself hold a colon, as in time10:30.
        runs = range(min(len(pieces), 4), 1, -1)
        used = next((size for size in runs if ":".join(pieces[:size]) in dummies), 1)
        piece, pieces = ":".join(pieces[:used]), pieces[used:]
        base, times = (power[1], int(power[2])) if (power := _POWER.fullmatch(piece)) else (piece, 1)
        parts += [dummies[piece]] if piece in dummies else [Headed(base, Covariate(base.strip("`")))] * times
    return Headed(name, Applied("*", *parts))


def _is_dummy(column: Any) -> bool:
    return column is not None and bool(((column == 0) | (column == 1)).all())


def _is_contrast(column: Any) -> bool:
    """A contrast's codes sum to 0, or are Helmert's: -1, 0 and one more."""
    codes = np.unique([] if column is None else column)
    few = 1 < len(codes) <= _MOST_CODES and codes[0] < 0
    return bool(few and (np.isclose(codes.sum(), 0) or set(codes[:-1]) <= {-1, 0}))


def _patterns(*columns: Any) -> set[tuple[float, ...]]:
    return set(zip(*columns, strict=True))
