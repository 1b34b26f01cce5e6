"""From delimited text to a frame: the decimal mark, and which columns are numbers."""

import io
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from numeric.errors import InputError
from numeric.tables import cells, layout, rows
from numeric.tables.columns import Spellings

# From 3.1 on, pandas always rounds correctly and deprecates the request.
_EXACT_FLOATS = {"float_precision": "round_trip"} if pd.__version__.startswith(("2.", "3.0.")) else {}
_BYTES_WORTH_CATEGORIES = 100_000
_NO_ROWS = "it has no rows of data below a header"


def parse(
    text: str,
    decimal: str | None,
    row_names: bool = False,
    short_rows: bool = False,
    separators: str = layout.SEPARATORS,
) -> pd.DataFrame:
    """Return the table in `text`, indexed by row number as a spreadsheet would show it."""
    content = text.encode().replace(b"\0", b"").removesuffix(b"\x1a")  # The end-of-file mark of DOS.
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    table = layout.locate(content if content.endswith(b"\n") else content + b"\n", separators)
    if not table.sample:
        raise InputError(_NO_ROWS)
    table = rows.aligned_layout(table, row_names, short_rows)
    separator, names = table.separator, table.names

    sampled = [set(column[1:]) for column in zip_longest(names, *table.sample, fillvalue="")][: len(names)]
    columns = [[text for text in map(cells.tidy, own) if not cells.is_missing(text)] for own in sampled]
    shown = decimal or _decimal_shown(columns)
    # Between commas, a bare 1.250 is a decimal number whatever some quoted cells suggest.
    settled = None if separator == shown and not decimal else shown
    doubtful = not settled and separator != ","
    labels = "category" if len(table.body) > _BYTES_WORTH_CATEGORIES else "object"
    frame = pd.read_csv(
        io.BytesIO(table.body),
        sep=separator,
        decimal=shown or ("," if separator == ";" else "."),
        header=None,
        names=range(len(names)),
        usecols=range(len(names)) if max(map(len, table.sample)) > len(names) else None,
        dtype={
            place: kind for place, own in enumerate(columns) if (kind := _text_type(own, doubtful, labels))
        },
        index_col=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        keep_default_na=False,
        na_values=cells.MISSING,
        low_memory=False,
        **_EXACT_FLOATS,
    )
    frame = _tidied(frame, table, settled)
    last_line = table.body[table.body.rfind(b"\n", 0, -1) + 1 :].decode()
    rows.refuse_total(frame, next(layout.records([last_line], separator)))
    if mark := settled or (None if shown or doubtful else "."):
        frame.attrs["decimal"] = mark  # For a column that is numbers only once its missing codes are gone.
    return frame


def _decimal_shown(columns: list[list[str]]) -> str | None:
    """Return the one decimal mark that some column of numbers needs."""
    needed = set()
    for column in columns:
        if all(map(cells.marks, column)):
            needed |= {mark for cell in column if len(own := cells.marks(cell)) == 1 for mark in own}
    return needed.pop() if len(needed) == 1 else None


def _text_type(column: list[str], doubtful: bool, labels: str) -> str | None:
    """Return a type that keeps these cells as text, unless pandas can be left to convert them."""
    if not all(map(cells.marks, column)):
        return None if all(cell.casefold() in ("true", "false") for cell in column) else labels
    # Beside 900, the mark in 1.250 may well separate thousands.
    return "object" if doubtful and any(map(str.isdigit, column)) and not cells.numbers(column) else None


def _tidied(frame: pd.DataFrame, table: layout.Layout, decimal: str | None) -> pd.DataFrame:
    """Name and tidy the columns, and drop empty rows and columns with neither name nor value."""
    kept, headings, used = [], [], np.zeros(len(frame), bool)
    for place, (name, (_, column)) in enumerate(zip(table.names, frame.items(), strict=True), 1):
        values, present = _values(column, decimal)
        if name or present.any():
            kept.append(values)
            headings.append(name or f"column {place}")
            used |= present
    if not used.any():
        raise InputError(_NO_ROWS)
    index = pd.RangeIndex(table.header + 1, table.header + 1 + len(frame), name="row")
    tidy = pd.DataFrame(dict(enumerate(kept)), index, copy=False)
    tidy.columns = pd.Index(headings)
    return tidy if used.all() else tidy[used]


def _values(column: pd.Series, decimal: str | None) -> tuple[Any, np.ndarray]:
    """Return a column's values, as numbers where they all are, and which of them are not missing."""
    if column.dtype.kind in "biuf":
        values = column.to_numpy()
        return values, ~np.isnan(values)
    spellings = Spellings.of(column)
    if (numbers := cells.numbers(spellings.texts, decimal)) is not None:
        return spellings.spread(numbers, np.nan), spellings.codes >= 0
    return pd.Index(spellings.texts).array.take(spellings.codes, allow_fill=True), spellings.codes >= 0
