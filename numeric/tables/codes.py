"""Codes: value labels, codes that mean missing, and columns that are declared to be numbers."""

import csv
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from numeric.errors import InputError
from numeric.listing import listed
from numeric.tables import cells
from numeric.tables.columns import as_numbers, column_name

Names = Iterable[Hashable] | str | None
Missing = Mapping[Any, Any] | Iterable[Any] | float | str | None


def as_list(given: Any) -> list:
    """Return one value, several or None as a list."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(given)
    return [] if given is None else [given]


def labelled(values: NDArray, labels: Mapping[Any, str]) -> Any:
    """Return `values` as they are if none has a label, and otherwise as categories in the order of the codes.

    A label so takes its code's place, and cannot be used as a number by mistake.
    """
    places, found = pd.factorize(values, sort=True)
    codes = found.tolist()
    texts = {code: text for code in codes if (text := cells.tidy(labels.get(code, "")))}
    if all(text == cells.tidy(code) for code, text in texts.items()):
        return values
    uses = Counter(cells.key(texts.get(code, code)) for code in codes)
    for code, text in texts.items():
        texts[code] = cells.Label.of(
            text if uses[cells.key(text)] == 1 else f"{text} ({cells.tidy(code)})", code
        )
    categories = pd.Index([texts.get(code, code) for code in codes], dtype=object)
    return pd.Categorical.from_codes(places, categories, ordered=True)


def label_codes(column: pd.Series) -> dict[str, float]:
    """Return the code of each value label."""
    return {str(own): own.code for own in _categories(column) if isinstance(own, cells.Label)}


def refuse_partly_labelled(column: pd.Series) -> None:
    """Refuse labels beside bare codes: they may be levels, or numbers with codes for missing among them."""
    if not _mixed(_categories(column)):
        return
    used = _categories(column.cat.remove_unused_categories())
    if _mixed(used) and len(used) > 2:  # Two values give the same result as levels and as numbers.
        labels = [
            f"{cells.tidy(own.code)} = {own}" if isinstance(own, cells.Label) else own
            for own in used
            if isinstance(own, str)
        ]
        bare = [cells.tidy(own) for own in used if not isinstance(own, str)]
        raise InputError(
            f"Column {column.name!r} has labels for some values ({listed(labels, 6)}) and none for others "
            f"({listed(bare, 6)}). List the codes that mean missing in --missing {column.name}=CODES, "
            "or list the column in --categorical or --numeric."
        )


@dataclass(frozen=True)
class Recoding:
    """The codes that mean missing, under a column's name or under None for all, and the numeric columns."""

    missing: dict[Hashable, list]
    numeric: list[Hashable]

    @classmethod
    def of(cls, frame: pd.DataFrame, missing: Missing = None, numeric: Names = None) -> "Recoding":
        """Take `missing` as codes, as a mapping from columns to codes, or as text such as "school=98,99".

        >>> Recoding.of(pd.DataFrame(columns=["Age"]), ["refused,age=98,99", -1]).missing
        {None: ['refused', -1], 'Age': ['98', '99']}
        """
        codes: dict[Hashable, list] = {}
        for entry in [missing] if isinstance(missing, Mapping) else as_list(missing):
            for name, given in entry.items() if isinstance(entry, Mapping) else _assignments(entry):
                for code in as_list(given):
                    if not (isinstance(code, Real | str) and cells.tidy(code)):
                        raise InputError(
                            f"missing takes numbers and labels, as in school=99, got {entry!r:.60}."
                        )
                    codes.setdefault(None if name is None else column_name(frame, name), []).append(code)
        return cls(codes, [column_name(frame, name) for name in as_list(numeric)])

    def applied(self, column: pd.Series, *, only_if_named: bool = False) -> pd.Series:
        """Return `column` without its missing codes, and as numbers if it is declared or left to be."""
        codes = self.missing.get(column.name, []) + ([] if only_if_named else self.missing.get(None, []))
        categories = _categories(column)
        if codes and (found := holds(column, codes)).any():
            column = column.mask(found)
            if column.dtype.kind == "O" and not categories:
                with suppress(InputError):  # Other words remain.
                    return pd.Series(as_numbers(column), column.index, name=column.name)
        if column.name in self.numeric:
            if any(isinstance(own, cells.Label) for own in categories):
                column = _replaced(column, [getattr(own, "code", own) for own in categories])
            return pd.Series(as_numbers(column), column.index, name=column.name)
        if _mixed(categories):
            used = column.cat.remove_unused_categories()
            if not any(isinstance(own, str) for own in _categories(used)):
                return used.astype(float)
        return column


def holds(column: pd.Series, codes: list) -> NDArray[np.bool_]:
    """Say which rows hold one of `codes`, as a number, as a label, or as the code behind a label."""
    keys = set(map(cells.key, codes))
    numbers = [found for key in keys if (found := cells.number(key, ".")) is not None]
    with np.errstate(over="ignore"):
        numbers += np.array(numbers, np.float32).tolist()  # Stata keeps 99.9 in single precision.
    if column.dtype.kind in "iuf":
        return np.isin(as_numbers(column), numbers)

    def matches(value: object) -> bool:
        key = cells.key(value)
        if isinstance(value, cells.Label):
            return key in keys or value.code in numbers
        readings = {cells.number(key, mark) for mark in cells.marks(key)}
        return key in keys or (len(readings) == 1 and readings.pop() in numbers)

    places, values = pd.factorize(column.array)
    return np.array([*map(matches, values.tolist()), False])[places]


def _assignments(entry: object) -> Iterable[tuple[str | None, object]]:
    """Split "9,age=98,99" into columns and codes. A column's name holds for the codes after it."""
    if not isinstance(entry, str):
        yield None, entry
        return
    name = None
    for item in filter(str.strip, next(csv.reader([cells.tidy(entry)], skipinitialspace=True))):
        if "=" in item:
            name, _, item = item.partition("=")
        yield name, item


def _categories(column: pd.Series) -> list:
    return column.dtype.categories.tolist() if isinstance(column.dtype, pd.CategoricalDtype) else []


def _mixed(categories: list) -> bool:
    return len({isinstance(own, str) for own in categories}) == 2


def _replaced(column: pd.Series, values: list) -> pd.Series:
    return pd.Series(np.array([*values, np.nan])[column.cat.codes], column.index, name=column.name)
