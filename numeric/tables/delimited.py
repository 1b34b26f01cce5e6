"""From delimited text to a frame: the decimal mark, and which columns are numbers."""

import io
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from numeric.errors import InputError
from numeric.tables import cells, layout
from numeric.tables.columns import Spellings, cell_error

# From 3.1 on, pandas always rounds correctly and deprecates the request.
_EXACT_FLOATS = {"float_precision": "round_trip"} if pd.__version__.startswith(("2.", "3.0.")) else {}


def parse(text: str, decimal: str | None) -> pd.DataFrame:
    """Return the table in `text`, indexed by row number as a spreadsheet would show it."""
    content = text.replace("\0", "").encode()
    separator, rows = layout.sample(content)
    header, names = layout.header(rows)
    body = {at: row for at, row in rows.items() if at > header}

    def read(end: int | None) -> tuple[pd.DataFrame, str | None]:
        sampled = [row for at, row in body.items() if end is None or at < end]
        columns = [
            [cell for cell in set(column[1:]) if not cells.is_missing(cell)]
            for column in zip_longest(names, *sampled, fillvalue="")
        ]
        shown = decimal or _decimal_shown(columns)
        # Between commas, a bare 1.250 is a decimal number whatever some quoted cells suggest.
        settled = None if separator == shown and not decimal else shown
        doubtful = not settled and separator != ","
        frame = pd.read_csv(
            io.BytesIO(content),
            sep=separator,
            decimal=shown or ("," if separator == ";" else "."),
            header=None,
            names=range(len(columns)),
            dtype={place: kind for place, own in enumerate(columns) if (kind := _text_type(own, doubtful))},
            index_col=False,
            skiprows=header,
            nrows=end and end - header - 1,
            skip_blank_lines=False,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=cells.MISSING,
            low_memory=False,
            **_EXACT_FLOATS,
        )
        frame.index = pd.RangeIndex(header + 1, header + 1 + len(frame), name="row")
        return frame, settled

    frame, settled = read(None)
    lead = next(place for place, name in enumerate(names) if name)
    numeric = any(cells.marks(cell) for row in list(body.values())[:1] for cell in row[lead : lead + 1])
    if sum(map(bool, names)) > 1 and (end := layout.first_note(frame, lead, numeric)):
        frame, settled = read(end)
    return _tidied(frame, names, settled)


def _decimal_shown(columns: list[list[str]]) -> str | None:
    """Return the one decimal mark that some column of numbers needs."""
    needed = set()
    for column in columns:
        if all(map(cells.marks, column)):
            needed |= {mark for cell in column if len(own := cells.marks(cell)) == 1 for mark in own}
    return needed.pop() if len(needed) == 1 else None


def _text_type(column: list[str], doubtful: bool) -> str | None:
    """Return a type that keeps these cells as text, unless pandas can be left to convert them."""
    if not all(map(cells.marks, column)):
        return None if all(cell.casefold() in ("true", "false") for cell in column) else "category"
    # Beside 900, the mark in 1.250 may well separate thousands.
    return "object" if doubtful and any(map(str.isdigit, column)) and not cells.numbers(column) else None


def _tidied(frame: pd.DataFrame, names: list[str], decimal: str | None) -> pd.DataFrame:
    """Name and tidy the columns, and drop empty rows and columns with neither name nor value."""
    kept, headings, used = [], [], np.zeros(len(frame), bool)
    for place, (_, column) in enumerate(frame.items()):
        values, present = _values(column, decimal)
        if place >= len(names) and present.any():
            raise cell_error(column.rename(place + 1), present, "lies beyond the header's last column")
        if place < len(names) and (names[place] or present.any()):
            kept.append(values)
            headings.append(names[place] or f"column {place + 1}")
            used |= present
    if not used.any():
        raise InputError("it has no rows of data below a header")
    table = pd.DataFrame(dict(enumerate(kept)), frame.index, copy=False)
    table.columns = pd.Index(headings)
    return table if used.all() else table[used]


def _values(column: pd.Series, decimal: str | None) -> tuple[Any, np.ndarray]:
    """Return a column's values, as numbers where they all are, and which of them are not missing."""
    if column.dtype.kind in "biuf":
        values = column.to_numpy()
        return values, ~np.isnan(values)
    spellings = Spellings.of(column)
    if (numbers := cells.numbers(spellings.texts, decimal)) is not None:
        return spellings.spread(numbers, np.nan), spellings.codes >= 0
    return pd.Index(spellings.texts).array.take(spellings.codes, allow_fill=True), spellings.codes >= 0
