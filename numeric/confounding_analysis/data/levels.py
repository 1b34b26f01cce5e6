"""The levels of outcome and exposures, with the baseline or reference first. Nothing is guessed at."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from numeric.confounding_analysis.data.variables import Variable
from numeric.errors import InputError
from numeric.listing import listed
from numeric.tables import cells
from numeric.tables.codes import as_list
from numeric.tables.columns import cell_error

_MOST_CODES = 10
_MOST_LEVELS = {"outcome": 20, "exposure": 50}
_AFFIRMATIVE = {"yes", "y", "true", "ja", "oui", "si", "sí", "case", "exposed", "treated", "treatment"}
_NEGATIVE = {"no", "none", "never", "nein", "control", "placebo", "healthy"}
_NEGATION = re.compile(r"^(?:not?|non|un|never)[-_ ]?")


@dataclass(frozen=True)
class Coding:
    """What the user said of the levels. In the methods, `index` names the rows."""

    outcome_type: str
    outcome_levels: Sequence[Hashable]
    outcome_level: Hashable | None
    reference: Any
    exposure_level: Hashable | None

    def outcome(self, variable: Variable, index: pd.Index) -> Variable:
        binary, name = self.outcome_type == "binary", variable.name
        if self.outcome_level is not None and (self.outcome_levels or not binary):
            raise InputError(
                "--outcome-level names the event of a binary outcome. It goes with neither --outcome-levels "
                "nor another --outcome-type."
            )
        variable = _with_levels(variable, "outcome")
        if binary and len(variable.categories) > 2:
            way = "Give --outcome-type ordered or multinomial, or leave the others out"
            raise _stray(variable, index, f"but a binary outcome must have two. {way}")
        if binary and len(self.outcome_levels) > 2:
            raise InputError(
                "With three --outcome-levels or more, give --outcome-type ordered or multinomial."
            )
        _check_size(variable, "outcome")
        if self.outcome_levels:
            return _as_listed(variable, self.outcome_levels, index)
        if binary:
            return _as_pair(variable, self.outcome_level, "outcome")
        if self.outcome_type == "ordered" and not _is_scale(variable):
            raise InputError(
                f"The values of {name!r} ({listed(variable.labels or ())}) are not evenly spaced codes, so "
                "their order is not known. List them from low to high in --outcome-levels, and any that "
                f"mean missing in --missing {name}=CODES."
            )
        return variable

    def exposures(self, variables: list[Variable], numeric: list[str], index: pd.Index) -> list[Variable]:
        """Return each exposure as levels or as an amount."""
        if self.exposure_level is not None and (len(variables) > 1 or as_list(self.reference)):
            raise InputError("--exposure-level is for one exposure with two values. Use --reference alone.")
        references = _references(variables, self.reference)
        return [
            _as_exposure(v, references.get(v.name), self.exposure_level, v.name in numeric, index)
            for v in variables
        ]


def _as_exposure(
    variable: Variable, reference: Hashable | None, one: Hashable | None, numeric: bool, index: pd.Index
) -> Variable:
    """Return the exposure as levels, or as an amount. A few whole numbers could be either, until one
    is called the reference.
    """
    name = variable.name
    if not variable.is_discrete() and one is None:
        whole = not numeric and (variable.values == variable.values.round()).all()
        labels = variable.levels()[1] if whole else []
        if not 0 < len(labels) <= _MOST_CODES:
            if reference is not None:
                raise InputError(
                    f"{name!r} is read as an amount, which has no reference. List it in --categorical."
                )
            return variable
        if reference is None:
            raise InputError(
                f"The exposure {name!r} holds a few whole numbers ({listed(labels)}), which may be "
                "levels or amounts. List it in --categorical or --numeric, or list the codes that mean "
                f"missing in --missing {name}=CODES."
            )
    variable = _with_levels(variable, "exposure")
    pair = len(variable.categories) == 2
    if not pair and one is not None:
        raise _stray(variable, index, "but --exposure-level is for two. Use --reference, or leave some out")
    _check_size(variable, "exposure")
    if reference is not None:
        return _first(variable, _place(variable, reference, "exposure"))
    if pair:
        return _as_pair(variable, one, "exposure")
    if not variable.declared:
        way = "Name the one that the others are compared with in --reference, or leave some out"
        raise _stray(variable, index, f"which may be levels or codes for missing. {way}")
    return variable


def _references(variables: list[Variable], given: Any) -> dict[str, Hashable]:
    """Assign levels to exposures: by a mapping, by "COLUMN=LEVEL", or to those that have the level."""

    def named(name: object) -> list[Variable]:
        place = cells.position(name, [variable.name for variable in variables])
        return [] if place is None else [variables[place]]

    found: dict[str, Hashable] = {}
    for entry in given.items() if isinstance(given, Mapping) else as_list(given):
        if isinstance(given, Mapping):
            level, owners = entry[1], named(entry[0])
        else:
            level = entry
            owners = [v for v in variables if v.is_discrete() and v.as_levels().place(level) is not None]
            name, equals, rest = str(entry).partition("=")
            if not owners and equals and named(name):
                level, owners = rest.strip(), named(name)
            owners = owners or (variables if len(variables) == 1 else [])
        if not owners:
            raise InputError(f"The reference {entry!r:.60} fits no exposure. Give it as COLUMN=LEVEL.")
        for owner in owners:
            if found.setdefault(owner.name, level) != level:
                raise InputError(f"{owner.name!r} is given two references. Give each as COLUMN=LEVEL, once.")
    return found


def _with_levels(variable: Variable, role: str) -> Variable:
    variable = variable.as_levels()
    if len(variable.categories) == 1:
        raise InputError(
            f"The {role} {variable.name!r} is {variable.text(0)!r} in every row that can be used."
        )
    return variable


def _is_scale(variable: Variable) -> bool:
    """Whether the data order the levels. A gap in their codes may set apart one such as 9 for "refused"."""
    steps = np.diff(variable.numbers)
    return variable.in_order and bool(np.allclose(steps, steps[:1]))


def _check_size(variable: Variable, role: str) -> None:
    if (size := len(variable.categories)) > (most := _MOST_LEVELS[role]):
        raise InputError(f"An {role} may have {most} levels, and {variable.name!r} has {size:,}.")


def _stray(variable: Variable, index: pd.Index, problem: str, place: int | None = None) -> InputError:
    """Return an error that names a row with the level at `place`, or with the rarest."""
    codes, labels = variable.values.astype(int), variable.labels or []
    column = pd.Series(np.array(labels)[codes], index, name=variable.name)
    text = f"is one of {len(labels)} values ({listed(labels)}), {problem} with --missing {variable.name}=A,B."
    return cell_error(column, codes == (np.bincount(codes).argmin() if place is None else place), text)


def _as_listed(variable: Variable, levels: Sequence[Hashable], index: pd.Index) -> Variable:
    """Put the levels in the order given. One that does not occur stays, as an empty category."""
    places = [variable.place(level) for level in levels]
    labels = [
        cells.tidy(own) if at is None else variable.text(at) for own, at in zip(levels, places, strict=True)
    ]
    if twice := [label for label in labels if labels.count(label) > 1]:
        raise InputError(f"--outcome-levels lists {twice[0]!r} twice.")
    for place in variable.categories:
        if place not in places:
            raise _stray(variable, index, "but not in --outcome-levels. List it, or leave it out", place)
    order = np.array([places.index(place) for place in variable.categories], float)
    variable = replace(variable, values=order[variable.values.astype(int)], labels=labels)
    _check_size(variable, "outcome")
    return variable


def _as_pair(variable: Variable, one: Hashable | None, role: str) -> Variable:
    return _first(variable, 1 - (_usual_one(variable) if one is None else _place(variable, one, role)))


def _first(variable: Variable, place: int) -> Variable:
    if place == 0:
        return variable
    order = [place, *(other for other in variable.categories if other != place)]
    values = np.argsort(order).astype(float)[variable.values.astype(int)]
    return replace(variable, values=values, labels=list(map(variable.text, order)))


def _place(variable: Variable, level: Hashable, role: str) -> int:
    if (place := variable.place(level)) is None:
        has = listed(variable.labels or ())
        raise InputError(f"The {role} {variable.name!r} has no level {level!r}: it has {has}.")
    return place


def _usual_one(variable: Variable) -> int:
    """Return the place of the label that counts as 1: the affirmative one, or else the later."""
    first, second = (variable.text(place).casefold() for place in (0, 1))
    leaning = [(label in _AFFIRMATIVE) - (label in _NEGATIVE) for label in (first, second)]
    return 0 if leaning[0] > leaning[1] or (second != first and _NEGATION.sub("", second) == first) else 1
