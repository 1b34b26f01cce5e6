"""A frame's columns as variables: continuous, categorical, or two-valued with one value counted as 1."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from numeric.arrays import FloatArray
from numeric.errors import InputError
from numeric.listing import listed
from numeric.tables import cells
from numeric.tables.codes import label_codes, refuse_partly_labelled
from numeric.tables.columns import Codes, Spellings, as_numbers, cell_error

Rows = NDArray[np.intp]
_MOST_LABELS_WITH_DIGITS = 20
_MOST_CODES = 10
_AFFIRMATIVE = {"yes", "y", "true", "ja", "oui", "si", "sí", "case", "exposed", "treated", "treatment"}
_NEGATIVE = {"no", "none", "never", "nein", "control", "placebo", "healthy"}
_NEGATION = re.compile(r"^(?:not?|non|un|never)[-_ ]?")


@dataclass(frozen=True)
class Variable:
    """One value a row, NaN where missing. With `labels`, the values are places among them."""

    name: str
    values: FloatArray
    labels: list[str] | None = None
    merged: list[str] = field(default_factory=list)  # Spellings read as another label's.
    codes: dict[str, float] = field(default_factory=dict)  # The number behind each of a file's value labels.

    def take(self, rows: Rows | slice) -> "Variable":
        return replace(self, values=self.values[rows])

    def levels(self) -> tuple[Codes, list[str]]:
        """Return each row's place among the values that occur, and their texts, in order."""
        codes, values = pd.factorize(self.values, sort=True)
        return codes, [self.text(value) for value in values.tolist()]

    def text(self, value: float) -> str:
        return cells.tidy(value) if self.labels is None else self.labels[int(value)]

    def without_empty_levels(self) -> "Variable":
        if self.labels is None:
            return self
        codes, labels = self.levels()
        return replace(self, values=codes.astype(float), labels=labels)

    def is_discrete(self) -> bool:
        return self.labels is not None or self.has_two_values_at_most()

    def has_two_values_at_most(self) -> bool:
        return bool(((self.values == self.values.min()) | (self.values == self.values.max())).all())


def read_numbers(column: pd.Series, hint: str = "") -> Variable:
    values = as_numbers(column, hint=hint)
    if np.isinf(values).any():
        raise cell_error(column, np.isinf(values), "is not a finite number.")
    return Variable(str(column.name), values)


def read_variable(column: pd.Series, *, categorical: bool = False, may_be_pair: bool = False) -> Variable:
    """Read labels if told to or if no cell is a number, and numbers otherwise.

    With `may_be_pair`, exactly two texts are labels even if one is a number, as in "0" and "1+".
    """
    ordered = isinstance(column.dtype, pd.CategoricalDtype)
    if column.dtype.kind in "iuf" and not categorical:
        return read_numbers(column)
    if not categorical:
        refuse_partly_labelled(column)
        if column.dtype.kind in "mM":
            raise InputError(
                f"Column {column.name!r} holds times. Make it numbers, or list it in --categorical."
            )
    spellings = Spellings.of(column)
    texts = spellings.texts
    numbers = cells.numbers(texts, column.attrs.get("decimal"))
    if not (categorical or ordered or (may_be_pair and numbers is None and len(texts) == 2)):
        hint = "If it means missing, list it in --missing."
        hint += "" if may_be_pair else " If the column holds labels, list it in --categorical."
        with_digits = sum(any(map(str.isdigit, text)) for text in texts)
        if with_digits > _MOST_LABELS_WITH_DIGITS or any(map(cells.marks, texts)):
            return read_numbers(column, hint)

    keys: list = numbers or [text.casefold() for text in texts]
    if numbers is None and len(set(keys)) == 1:
        keys = texts  # Letter case is all that tells them apart, as in the genotypes AA, Aa and aa.
    first = dict(zip(keys[::-1], texts[::-1], strict=True))
    order = list(dict.fromkeys(keys)) if ordered else sorted(first)
    places = {key: place for place, key in enumerate(order)}
    return Variable(
        str(column.name),
        spellings.spread([places[key] for key in keys], np.nan),
        labels=[first[key] for key in order],
        merged=[text for text, key in zip(texts, keys, strict=True) if text != first[key]],
        codes={} if categorical else label_codes(column),
    )


def as_exposure(variable: Variable, level: Hashable | None, numeric: bool, index: pd.Index) -> Variable:
    """Return the exposure as 0 and 1, or as a quantity. A few whole numbers could be either levels or one."""
    if variable.is_discrete() or level is not None:
        return as_binary(variable, "exposure", level, index)
    if not numeric and (variable.values == variable.values.round()).all():
        labels = variable.levels()[1]
        if len(labels) <= _MOST_CODES:
            raise InputError(
                f"The exposure {variable.name!r} holds a few whole numbers ({listed(labels)}), which may be "
                "levels or amounts. List it in --categorical or --numeric, or list the codes that mean "
                f"missing in --missing {variable.name}=CODES."
            )
    return variable


def as_binary(variable: Variable, role: str, level: Hashable | None, index: pd.Index) -> Variable:
    """Return `variable` as 0 and 1, labelled. `index` names its rows."""
    if not variable.has_two_values_at_most():
        codes, labels = variable.levels()
        column = pd.Series(np.array(labels)[codes], index, name=variable.name)
        problem = (
            f"is one of {len(labels)} values ({listed(labels)}), but the {role} must have two. "
            f"Leave the others out with --missing {variable.name}=A,B."
        )
        raise cell_error(column, codes == np.bincount(codes).argmin(), problem)
    pair = [float(variable.values.min()), float(variable.values.max())]
    labels = [variable.text(value) for value in pair]
    if pair[0] == pair[1]:
        raise InputError(f"The {role} {variable.name!r} is {labels[0]!r} in every row that can be used.")
    if level is None:
        one = _usual_one(*map(str.casefold, labels))
    elif matches := [place for place in (0, 1) if _meaning(labels[place]) == _meaning(level)]:
        one = labels.index(str(level)) if str(level) in labels else matches[0]
    elif matches := [place for place in (0, 1) if variable.codes.get(labels[place]) == _meaning(level)]:
        one = matches[0]
    else:
        raise InputError(f"The {role} {variable.name!r} has no level {level!r}: it has {listed(labels)}.")
    return replace(
        variable, values=(variable.values == pair[one]).astype(float), labels=[labels[1 - one], labels[one]]
    )


def _meaning(level: object) -> object:
    key = cells.key(level)
    number = cells.number(key, ".")
    return {"true": 1, "false": 0}.get(key, key) if number is None else number


def _usual_one(first: str, second: str) -> int:
    """Return the place of the label that counts as 1: the affirmative one, or else the later."""
    leaning = [(label in _AFFIRMATIVE) - (label in _NEGATIVE) for label in (first, second)]
    return 0 if leaning[0] > leaning[1] or (second != first and _NEGATION.sub("", second) == first) else 1
