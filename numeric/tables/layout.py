"""Where the table lies in delimited text: its separator, its header, and the notes below it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import dropwhile, islice
from typing import Any

from numeric.errors import InputError
from numeric.tables import cells

SEPARATORS = "\t;|, "  # Rarest in ordinary text first: the earlier one wins a tie.
MOST_SPANNED_CELLS = 10_000_000
_SAMPLE_ROWS = 200
_MOST_NOTE_ROWS = 50
_WORDS_OF_PROSE = 4
Rows = dict[int, list[str]]


@dataclass(frozen=True)
class Layout:
    """`body` is the text between the header, which is row number `header`, and the notes."""

    separator: str
    header: int
    names: list[str]
    body: bytes
    sample: list[list[str]]  # The body's first rows that hold anything.


def records(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def lines_of(content: bytes) -> Iterable[str]:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="\n")


def locate(content: bytes, separators: str) -> Layout:
    """Find the table in UTF-8 text whose lines end in line feeds."""
    marks = [own for own in separators.strip(" ") if own.encode() in content] or [separators[0]]
    splits = {own: _split(content, own) for own in marks}
    separator = max(splits, key=lambda own: _regular(splits[own]))
    rows = splits[separator]
    if " " in separators and _regular(rows) < len(rows) and _is_spaced(content, _regular(rows)):
        separator, content = " ", _single_spaced(content)
        rows = _split(content, separator)
    if not rows:
        raise InputError("it is empty")
    at = _header(rows)
    names = list(map(cells.tidy, rows[at]))
    if re.search("[\x01-\x08\x0e-\x1b]", "".join(names)):
        raise InputError("it is not text, and its name does not end as another format's does")

    reader = records(lines_of(content), separator)
    for _ in range(at):
        next(reader)
    source = io.BytesIO(content)
    start = sum(len(source.readline()) for _ in range(reader.line_num))
    sample = {place: row for place, row in rows.items() if place > at}
    end = _end(content, start, separator, names, next(iter(sample.values()), []))
    body = content[start:end]
    if sample and content[end:].strip():
        sample = _split(body, separator)
    return Layout(separator, at, names, body, list(sample.values()))


def _split(content: bytes, separator: str) -> Rows:
    """Return the first rows that hold anything, by row number."""
    rows: Rows = {}
    try:
        for at, row in enumerate(records(lines_of(content), separator), 1):
            if "".join(row).strip():
                rows[at] = row
                if len(rows) == _SAMPLE_ROWS:
                    break
    except csv.Error:  # A quote runs on. If this is the separator, the check of the rows names it.
        pass
    return rows


def _regular(rows: Rows) -> int:
    """Return how many rows split into the commonest number of fields."""
    return max((times for size, times in Counter(map(len, rows.values())).items() if size > 1), default=0)


def _single_spaced(content: bytes) -> bytes:
    """Drop the spaces that end a line, and spell R's escaped quote as other separators' files do."""
    lines = content.replace(b'\\"', b'""').split(b"\n")
    return b"\n".join(map(bytes.strip, lines))


def _is_spaced(content: bytes, rival: int) -> bool:
    """Say whether spaces split the first rows as well as another separator, which splits `rival` alike."""
    head = io.BytesIO(content)
    rows = _split(_single_spaced(b"".join(head.readline() for _ in range(2 * _SAMPLE_ROWS))), " ")
    if _regular(rows) < max(rival, len(rows) / 2, 1):
        return False
    try:
        names = rows[_header(rows)]
    except InputError:
        return not rival
    return len(names) > 1 and (2 * rival < len(rows) or not re.search("[\t;|,]", "".join(names)))


def _header(rows: Rows) -> int:
    """Return the header's row number. Titles and notes above it fill fewer columns."""
    below = dict(dropwhile(lambda item: item[1][0].startswith("# "), rows.items()))
    if [_has_number(row) for row in islice(below.values(), 2)] == [False, True]:
        rows = below  # Comments, whatever separators they hold, and not a header that begins with #.
    first = next(iter(rows))
    if all(rows[first]) and len(rows[first]) >= max(map(len, rows.values())) and not _has_number(rows[first]):
        return first
    filled = {at: {place for place, cell in enumerate(row) if cell.strip()} for at, row in rows.items()}
    use = Counter(place for places in filled.values() for place in places)
    most = max(use.values())
    in_use = {place for place, times in use.items() if 2 * times > most}
    found = max(rows, key=lambda at: len(filled[at] & in_use))
    # A header may leave columns unnamed, and then the first full row is already data.
    wide = [at for at in rows if at <= found and 2 * len(filled[at]) > len(in_use)]
    if worded := [at for at in wide if not _has_number(rows[at])]:
        return worded[-2] if len(worded) > 1 and _recurs(worded[-1], rows) else worded[-1]
    while found - 1 in wide and not rows[found - 1][0].endswith(":"):  # The names include years, say.
        found -= 1
    row_labels = not rows[found][0] and not _has_number(row[0] for row in rows.values())
    if row_labels or not all(_has_number([name]) for name in rows[found] if name):
        return found
    if found - 1 == first and len(rows[first]) < len(
        rows[found]
    ):  # A short header: the rows' check names it.
        return first
    raise InputError(f"row {found} holds numbers, and no row above it names the columns")


def _has_number(row: Iterable[str]) -> bool:
    return any(cells.marks(cell.strip()) for cell in row)


def _recurs(at: int, rows: Rows) -> bool:
    """Say whether a cell of this row comes again in its column, as labels do and names do not."""
    later = (row for other, row in rows.items() if other > at and row != rows[at])
    return any(own and own == cell for row in later for own, cell in zip(rows[at], row, strict=False))


def _end(content: bytes, start: int, separator: str, names: list[str], first_row: list[str]) -> int:
    """Return where the data end, and the empty rows and notes below them begin."""
    blank = f"{separator} \n".encode()
    end = stop = len(content)
    notes, quotes, needs_gap = 0, 0, False
    while stop > start and notes < _MOST_NOTE_ROWS:
        begin = max(start, content.rfind(b"\n", start, stop - 1) + 1)
        line, stop = content[begin:stop], begin
        if line.strip(blank):
            filled = _note_cells(line.decode().rstrip("\n"), separator, names, first_row)
            if filled is None:
                break
            notes, quotes = notes + bool(filled), quotes + line.count(b'"')
            # A note that its own separators split over several cells must also follow an empty row.
            needs_gap = bool(filled) and (needs_gap or filled > 1)
        else:
            needs_gap = False
        if not needs_gap and quotes % 2 == 0:  # An odd quote ends a cell that began further up.
            end = begin
    return end


def _note_cells(line: str, separator: str, names: list[str], first_row: list[str]) -> int | None:
    """Return how many cells a note fills, or None if the line could as well be data.

    A note starts with words, no further right than the table's first column.
    """
    row = next(records([line], separator))
    filled = {place: text for place, cell in enumerate(row) if (text := cells.tidy(cell))}
    if not filled:
        return 0
    named = [place for place, name in enumerate(names) if name]
    place, text = next(iter(filled.items()))
    if len(named) < 2 or place > named[0] or cells.is_number_or_missing(text):
        return None
    if line.count('"') % 2 and _has_number(line.split(separator)):
        return None
    under_numbers = _has_number(first_row[named[0] : named[0] + 1])
    if separator == " ":
        return 1 if text.endswith(":") or (under_numbers and not _has_number(row)) else None
    prose = ": " in text or len(text.split()) >= _WORDS_OF_PROSE
    is_note = (under_numbers or prose) if len(filled) == 1 else (under_numbers and prose)
    return len(filled) if is_note else None
