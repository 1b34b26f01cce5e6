"""Finding a column by name and reading its values, in a frame from `read_table` or from anywhere else."""

import difflib
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from numeric.arrays import FloatArray
from numeric.errors import InputError
from numeric.listing import listed
from numeric.tables import cells


def find_column(frame: pd.DataFrame, name: Hashable) -> pd.Series:
    """Return the column called `name`. Letter case and stray spaces count only to break a tie."""
    place, names = _place(frame, name), frame.columns
    return frame[names[place]] if names.is_unique else frame.iloc[:, place]  # A label is the quicker.


def column_name(frame: pd.DataFrame, name: Hashable) -> Hashable:
    """Return the frame's own spelling of a column's name."""
    return frame.columns[_place(frame, name)]


def _place(frame: pd.DataFrame, name: Hashable) -> int:
    names = frame.columns.tolist()
    places = [i for i, own in enumerate(names) if own == name] or [
        i for i, own in enumerate(names) if cells.key(own) == cells.key(name)
    ]
    if len(places) > 1:
        raise InputError(f"{len(places)} columns are named {name!r}. Rename all but one.")
    if not places:
        known = [str(own) for own in names]
        close = difflib.get_close_matches(str(name), known, 1)
        hint = f"Did you mean {close[0]!r}?" if close else f"The columns are {listed(known, 20)}."
        raise InputError(f"No column is named {name!r}. {hint}{frame.attrs.get('elsewhere', '')}")
    return places[0]


def cell_error(column: pd.Series, faulty: NDArray[np.bool_], problem: str) -> InputError:
    """Return an error that names the first faulty row of `column` and its value."""
    place = int(np.argmax(faulty))
    value = column.iloc[place]
    shown = "an empty cell" if pd.isna(value) else listed([cells.tidy(value)])
    return InputError(f"Column {column.name!r}, row {column.index[place]}: {shown} {problem}")


@dataclass(frozen=True)
class Spellings:
    """A column as its distinct tidy texts, and each row's place among them (-1 where missing)."""

    texts: list[str]
    codes: NDArray[np.intp]

    @classmethod
    def of(cls, column: pd.Series) -> "Spellings":
        if isinstance(column.dtype, pd.CategoricalDtype):
            codes = column.array.codes.astype(np.intp)
            used = np.zeros(len(column.dtype.categories) + 1, bool)
            used[codes] = True
            values = np.where(used[:-1], column.dtype.categories.to_numpy(object), "")
        else:
            try:
                codes, values = pd.factorize(column.array)
            except TypeError:
                raise InputError(f"Column {column.name!r} must hold numbers or labels.") from None
        places: dict[str, int] = {}
        texts = map(cells.tidy, values.tolist())
        merged = [-1 if cells.is_missing(text) else places.setdefault(text, len(places)) for text in texts]
        return cls(list(places), np.array([*merged, -1])[codes])

    def spread(self, values: list, missing: object) -> NDArray:
        """Return one value a row, given one for each text."""
        return np.array([*values, missing])[self.codes]


def numeric_column(frame: pd.DataFrame, name: Hashable, *, allow_missing: bool = True) -> FloatArray:
    """Return a column as floats, NaN where missing. A cell that is no number is an error naming its row.

    >>> numeric_column(pd.DataFrame({"Age": ["31", "old"]}), "age")
    Traceback (most recent call last):
    numeric.errors.InputError: Column 'Age', row 1: 'old' is not a number.
    """
    return as_numbers(find_column(frame, name), allow_missing=allow_missing)


def as_numbers(column: pd.Series, *, allow_missing: bool = True, hint: str = "") -> FloatArray:
    if column.dtype.kind in "biuf":
        values = column.to_numpy(np.float64, na_value=np.nan)
    else:
        spellings = Spellings.of(column)
        found = cells.numbers(spellings.texts, column.attrs.get("decimal"))
        if found is None:
            raise _not_numbers(column, spellings, hint)
        values = spellings.spread(found, np.nan)
    if not allow_missing and np.isnan(values).any():
        problem = "stands where a number is needed. Leave out incomplete rows, as --missing NA does."
        raise cell_error(column, np.isnan(values), problem)
    return values


def finite_numbers(column: pd.Series, *, allow_missing: bool = True, hint: str = "") -> FloatArray:
    values = as_numbers(column, allow_missing=allow_missing, hint=hint)
    if (infinite := np.isinf(values)).any():
        raise cell_error(column, infinite, "is not a finite number.")
    return values


def _not_numbers(column: pd.Series, spellings: Spellings, hint: str) -> InputError:
    marks = [cells.marks(text) for text in spellings.texts]
    if not all(marks):
        faulty = [not own for own in marks]
        first = column.iloc[int(spellings.spread(faulty, False).argmax())]
        problem = f"is not a number. {hint}".strip()
        if isinstance(first, cells.Label):
            code = cells.tidy(first.code)
            problem = (
                f"is the label of the code {code}. If it means missing, pass --missing {column.name}={code}. "
                f"If the codes are numbers, pass --numeric {column.name}."
            )
    elif {"."} in marks and {","} in marks:
        rarer = min(map(frozenset, ".,"), key=marks.count)
        faulty, problem = [own == rarer for own in marks], "has another decimal mark than other rows."
    else:
        faulty = [cells.numbers([text]) is None for text in spellings.texts]
        problem = (
            "could hold a decimal mark or a thousands separator. "
            "Name the decimal mark with --decimal, or with decimal= in read_table."
        )
    return cell_error(column, spellings.spread(faulty, False), problem)
