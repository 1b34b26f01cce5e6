"""Where the table lies in delimited text: its separator, its header, and the notes below it."""

import csv
import io
from collections import Counter
from collections.abc import Iterable
from itertools import islice

import pandas as pd

from numeric.errors import InputError
from numeric.tables import cells

_SEPARATORS = "\t;|,"  # Rarest in ordinary text first: the earlier one wins a tie.
_SAMPLE_ROWS = 200
_MOST_NOTE_ROWS = 50
_WORDS_OF_PROSE = 4
Rows = dict[int, list[str]]


def sample(content: bytes) -> tuple[str, Rows]:
    """Return the separator, and the first rows that hold anything, by row number."""
    splits = {own: _split(content, own) for own in _SEPARATORS if own == "," or own.encode() in content}
    separator = max(splits, key=lambda own: _regular(splits[own].values()))
    tidy = {cell: cells.tidy(cell) for cell in set().union(*splits[separator].values())}
    rows = {at: list(map(tidy.__getitem__, row)) for at, row in splits[separator].items()}
    if not any(tidy.values()):
        raise InputError("it is empty")
    return separator, {at: row for at, row in rows.items() if any(row)}


def _split(content: bytes, separator: str) -> Rows:
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
    records = enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True), 1)
    return dict(islice(((at, row) for at, row in records if "".join(row).strip()), _SAMPLE_ROWS))


def _regular(rows: Iterable[list[str]]) -> int:
    """Return how many rows split into the commonest number of fields."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def header(rows: Rows) -> tuple[int, list[str]]:
    """Return the header's row number and names. Titles and notes above it fill fewer columns."""
    filled = {at: {place for place, cell in enumerate(row) if cell} for at, row in rows.items()}
    use = Counter(place for places in filled.values() for place in places)
    most = max(use.values())
    in_use = {place for place, times in use.items() if 2 * times > most}
    full = max(rows, key=lambda at: len(filled[at] & in_use))
    # A header may leave a column unnamed, and then the first full row is already data.
    worded = [
        at
        for at, row in rows.items()
        if at <= full and 2 * len(filled[at]) > len(in_use) and not any(map(cells.marks, row))
    ]
    if len(worded) > 1 and _recurs(worded[-1], rows):
        worded.pop()
    found = worded[-1] if worded else full
    names = rows[found]
    if all(cells.marks(name) for name in names if name):
        raise InputError(f"row {found} holds numbers, and no row above it names the columns")
    if len(names) == max(in_use) and all(len(row) > len(names) for at, row in rows.items() if at > found):
        names = ["", *names]  # R's write.table has no heading over the row names.
    return found, names


def _recurs(at: int, rows: Rows) -> bool:
    """Say whether a cell of this row comes again in its column, as labels do and names do not."""
    later = (row for other, row in rows.items() if other > at and row != rows[at])
    return any(own and own == cell for row in later for own, cell in zip(rows[at], row, strict=False))


def first_note(frame: pd.DataFrame, lead: int, numeric: bool) -> int | None:
    """Return the number of the row where the notes below the table begin.

    A note starts with words, no further right than the table's first column, `lead`. `numeric` says that
    this column should hold numbers. A row that could as well be data is never taken for a note.
    """
    if all(dtype.kind in "biuf" for dtype in frame.dtypes.tolist()[: lead + 1]):
        return None
    last = frame.iloc[-_MOST_NOTE_ROWS:].to_numpy(object)
    filled = pd.notna(last)
    used, first = filled.any(axis=1), None
    for at in used.nonzero()[0][::-1]:
        place = filled[at].argmax()
        text = cells.tidy(last[at, place])
        prose = ": " in text or len(text.split()) >= _WORDS_OF_PROSE
        # A note that its own separators split over several cells must also follow an empty row.
        is_note = (numeric or prose) if filled[at].sum() == 1 else (numeric and prose and not used[:at].all())
        if place > lead or cells.marks(text) or not is_note:
            break
        first = int(frame.index[at - len(last)])
    return first
