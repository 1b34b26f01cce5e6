"""From delimited text to a frame: the separator, the header's row and the decimal mark."""

import csv
import io
from collections import Counter
from itertools import islice

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from numeric.errors import InputError
from numeric.tables import cells
from numeric.tables.columns import Spellings, cell_error

_SEPARATORS = "\t;|,"  # Rarest in ordinary text first: the earlier one wins a tie.
_SAMPLE_ROWS = 200
# From 3.1 on, pandas always rounds correctly and deprecates the request.
_EXACT_FLOATS = {"float_precision": "round_trip"} if pd.__version__.startswith(("2.", "3.0.")) else {}
Rows = dict[int, list[str]]


def parse(text: str, decimal: str | None) -> pd.DataFrame:
    """Return the table in `text`, indexed by row number as a spreadsheet would show it."""
    stream = io.BytesIO(text.replace("\0", "").encode())
    separator, rows = max(((own, _sample(stream, own)) for own in _SEPARATORS), key=lambda s: _regular(s[1]))
    if not rows:
        raise InputError("it is empty")
    header, names = _header(rows)
    shown = {frozenset(cells.marks(cell)) for at, row in rows.items() if at > header for cell in row}
    certain = [mark for mark in ".," if frozenset(mark) in shown]
    if decimal is None and len(certain) == 1:
        decimal = certain[0]

    stream.seek(0)
    frame = pd.read_csv(
        stream,
        sep=separator,
        decimal=decimal or ("," if separator == ";" else "."),
        header=None,
        names=range(max(len(names), *(len(row) for at, row in rows.items() if at >= header))),
        index_col=False,
        skiprows=header,
        skip_blank_lines=False,
        skipinitialspace=True,
        keep_default_na=False,
        na_values=cells.MISSING,
        low_memory=False,
        **_EXACT_FLOATS,
    )
    frame.index = pd.RangeIndex(header + 1, header + 1 + len(frame), name="row")
    for place in frame.columns:
        if frame[place].dtype.kind not in "biuf":
            frame[place] = _tidy_column(frame[place], decimal)
    return _named(frame, names)


def _sample(stream: io.BytesIO, separator: str) -> Rows:
    """Return the first rows that hold anything, by row number."""
    stream.seek(0)
    lines = io.TextIOWrapper(stream, "utf-8", newline="")
    records = enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True), 1)
    tidied = ((at, [cells.tidy(cell) for cell in row]) for at, row in records)
    rows = dict(islice(((at, row) for at, row in tidied if any(row)), _SAMPLE_ROWS))
    lines.detach()
    return rows


def _regular(rows: Rows) -> int:
    """Return how many rows split into the commonest number of fields."""
    return max(Counter(len(row) for row in rows.values() if len(row) > 1).values(), default=0)


def _header(rows: Rows) -> tuple[int, list[str]]:
    """Return the header's row number and names. Titles and notes above it fill fewer columns."""
    filled = {at: {place for place, cell in enumerate(row) if cell} for at, row in rows.items()}
    use = Counter(place for places in filled.values() for place in places)
    in_use = {place for place, times in use.items() if 2 * times > max(use.values())}
    full = max(rows, key=lambda at: len(filled[at] & in_use))
    # A header may leave a column unnamed, and then the first full row is already data.
    worded = [
        at
        for at, row in rows.items()
        if at <= full and 2 * len(filled[at]) > len(in_use) and not any(map(cells.marks, row))
    ]
    header = worded[-1] if worded else full
    names = rows[header]
    if all(cells.marks(name) for name in names if name):
        raise InputError(f"row {header} holds numbers, and no row above it names the columns")
    if len(names) == max(in_use) and all(len(row) > len(names) for at, row in rows.items() if at > header):
        names = ["", *names]  # R's write.table has no heading over the row names.
    return header, names


def _tidy_column(column: pd.Series, decimal: str | None) -> ArrayLike:
    spellings = Spellings.of(column)
    values = cells.numbers(spellings.texts, decimal)
    if values is not None:
        return spellings.spread(values, np.nan)
    return pd.array(spellings.texts, column.dtype).take(spellings.codes, allow_fill=True)


def _named(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Name the columns, and drop empty rows and columns with neither name nor value."""
    present = frame.notna()
    for place in frame.columns[len(names) :]:
        if present[place].any():
            extra = frame[place].rename(place + 1)
            raise cell_error(extra, present[place].to_numpy(), "lies beyond the header's last column")
    kept = [place for place, name in enumerate(names) if name or present[place].any()]
    frame = frame.loc[present.any(axis=1), kept]
    if frame.empty:
        raise InputError("it has no rows of data below a header")
    return frame.set_axis([names[place] or f"column {place + 1}" for place in kept], axis=1)
