"""A frame's columns as variables: continuous or categorical."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from numeric.arrays import FloatArray
from numeric.errors import InputError
from numeric.tables import cells
from numeric.tables.codes import label_codes, refuse_partly_labelled
from numeric.tables.columns import Spellings, finite_numbers

Rows = NDArray[np.intp]
Codes = NDArray[np.intp]
_MOST_LABELS_WITH_DIGITS = 20
_FARTHEST = 1e15  # Scales from the centre; past this, the other rows round to one value.
_ROWS_FOR_SCALE = 1000


@dataclass(frozen=True)
class Variable:
    """One value a row, NaN where missing. With `labels`, the values are places among them."""

    name: str
    values: FloatArray
    labels: list[str] | None = None
    merged: list[str] = field(default_factory=list)  # Spellings read as another label's.
    codes: dict[str, float] = field(default_factory=dict)  # The number behind each of a file's value labels.
    declared: bool = False  # Whether the user listed it as categorical.
    in_order: bool = True  # Whether the data say how the values are ordered, as the alphabet does not.
    group: str | None = None  # Of confounders that share one part of the confounding.

    @property
    def categories(self) -> range:
        return range(len(self.labels or ()))

    @property
    def numbers(self) -> list[float]:
        """The number that each label spells or stands for. Labels that are only words are left out."""
        meanings = (self.codes.get(label, cells.meaning(label)) for label in self.labels or ())
        return [meaning for meaning in meanings if not isinstance(meaning, str)]

    @cached_property
    def standardised(self) -> tuple[FloatArray, float]:
        """The values centred and scaled by medians, which a wild value cannot drag away, and that scale."""
        some = self.values[:: 1 + len(self.values) // _ROWS_FOR_SCALE]
        centre = _middle(some)
        with np.errstate(over="ignore", invalid="ignore"):
            values, distances = self.values - centre, abs(some[some != centre] - centre)
            scale = float(_middle(distances) if distances.size else abs(values).max()) or 1.0
            values /= scale
        if not max(values.max(), -values.min()) < _FARTHEST:
            wild = self.values[abs(values).argmax()]
            raise InputError(f"{self.name} holds {wild:g}, out of all scale with its other values.")
        return values, scale

    def take(self, rows: Rows | slice) -> "Variable":
        everyone = isinstance(rows, slice) and rows == slice(None)  # Then what is cached stays.
        return self if everyone else replace(self, values=self.values[rows])

    def levels(self) -> tuple[Codes, list[str]]:
        """Return each row's place among the values that occur, and their texts, in order."""
        if self.has_two_values_at_most():  # Much quicker than hashing every row.
            values = np.unique([self.values.min(), self.values.max()])
            codes = (self.values > values[0]).astype(np.intp)
        else:
            codes, values = pd.factorize(self.values, sort=True)
        return codes, [self.text(value) for value in values.tolist()]

    def place(self, level: object) -> int | None:
        """Find a level given as it is written, by its meaning, or by the code behind its label."""
        labels = self.labels or []
        found = cells.position(level, labels)
        return cells.position(level, [self.codes.get(own, own) for own in labels]) if found is None else found

    def text(self, value: float) -> str:
        return cells.tidy(value) if self.labels is None else self.labels[int(value)]

    def as_levels(self) -> "Variable":
        """Return the values that occur as labels."""
        codes, labels = self.levels()
        return replace(self, values=codes.astype(float), labels=labels)

    def is_discrete(self) -> bool:
        return self.labels is not None or self.has_two_values_at_most()

    def has_two_values_at_most(self) -> bool:
        return bool(((self.values == self.values.min()) | (self.values == self.values.max())).all())


def _middle(values: FloatArray) -> float:
    return np.partition(values, len(values) // 2)[len(values) // 2]


def read_variable(column: pd.Series, *, categorical: bool = False, may_be_pair: bool = False) -> Variable:
    """Read labels if told to or if no cell is a number, and numbers otherwise.

    With `may_be_pair`, exactly two texts are labels even if one is a number, as in "0" and "1+".
    """
    ordered = isinstance(column.dtype, pd.CategoricalDtype)
    if column.dtype.kind in "iuf" and not categorical:
        return Variable(str(column.name), finite_numbers(column))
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
            return Variable(str(column.name), finite_numbers(column, hint=hint))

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
        codes=label_codes(column),
        declared=categorical,
        in_order=(ordered and bool(column.dtype.ordered)) or (numbers is not None and order == sorted(order)),
    )
