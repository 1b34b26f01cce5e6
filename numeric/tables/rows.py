"""The checks that no row of delimited text has shifted, merged with another, or sums the others."""

import csv
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from numeric.errors import InputError
from numeric.tables import cells
from numeric.tables.layout import MOST_SPANNED_CELLS, Layout, lines_of, records

TOTAL = re.compile(
    r"(?:(?:grand |sub-?)?totals?|sum|all|overall|gesamt|summe|totale?|totaal):?", re.IGNORECASE
)


def aligned_layout(table: Layout, row_names: bool, short_rows: bool) -> Layout:
    """Return `table` with a name, perhaps empty, for each field of a row. Refuse rows that do not line up."""
    usual = Counter(map(len, table.sample)).most_common(1)[0][0]
    if row_names or (usual == len(table.names) + 1 and _has_quoted_row_names(table)):
        table = replace(table, names=["", *table.names])
    headed = len(table.names)
    width = max(headed, usual)  # Some programs end each row of data with a separator.
    marks = table.body.translate(None, bytes(set(range(256)) - set(f'{table.separator}"\n'.encode())))
    lines = marks.count(b"\n")
    if lines * width > max(MOST_SPANNED_CELLS, 2 * len(table.body)):
        raise InputError(
            f"its {lines:,} rows of {width:,} columns are nearly all empty. Delete the empty ones"
        )
    if not _is_rectangle(table, marks, usual, lines):
        _check_each(table, usual, short_rows)
    return replace(table, names=table.names + [""] * (width - headed))


def _has_quoted_row_names(table: Layout) -> bool:
    """Say whether each row starts with a quoted name of its own, as R's write.table has it."""
    starts = {row[0] for row in table.sample}
    first = table.body.lstrip().partition(b"\n")[0]
    quotes_numbers = first.count(b'"') == 2 * len(table.sample[0]) and any(
        map(cells.marks, table.sample[0][1:])
    )
    ends_empty = not any(row[-1] for row in table.sample)
    return first.startswith(b'"') and len(starts) == len(table.sample) and not (quotes_numbers or ends_empty)


def _is_rectangle(table: Layout, marks: bytes, width: int, lines: int) -> bool:
    """Say quickly, from the separators, quotes and line ends alone, that each line is one full row."""
    if b'"' in marks:
        codes = np.frombuffer(marks, np.uint8)
        quotes = codes == ord('"')
        marks = codes[~(np.logical_xor.accumulate(quotes) | quotes)].tobytes()
    extra = width - len(table.names)
    fits = extra == 0 or (extra == 1 and table.body.count(f"{table.separator}\n".encode()) == lines)
    # A run of spaces is one separator, so spaces cannot simply be counted.
    spaced_out = table.separator == " " and b"  " in table.body
    return fits and not spaced_out and marks == (table.separator * (width - 1) + "\n").encode() * lines


def _check_each(table: Layout, usual: int, short_rows: bool) -> None:
    headed = len(table.names)
    named = max(place for place, name in enumerate(table.names, 1) if name)
    # The line after the last shows whether a quote is still open.
    lines = [*lines_of(table.body), "\n"]
    reader, done, at = records(lines, table.separator), 0, table.header
    try:
        for at, row in enumerate(reader, table.header + 1):
            if reader.line_num > done + 1:
                spanned = lines[done : reader.line_num]
                if reader.line_num == len(lines) or sum(_is_row(line, table, named) for line in spanned) > 1:
                    raise _stray_quote(at)
            done = reader.line_num
            if named <= len(row) <= headed or not "".join(row).strip():
                continue
            if len(row) > max(headed, usual) or "".join(row[headed:]).strip():
                raise InputError(
                    f"row {at} has {len(row)} fields, and the header has {headed}. Complete the header, or "
                    "put quotes around values that hold the separator. If each row starts with a row name, "
                    "pass --row-names"
                )
            if len(row) < named and not short_rows:
                raise InputError(
                    f"row {at} has {len(row)} of the header's {named} fields, so values may have shifted. "
                    "If short rows only lack their last values, pass --short-rows"
                )
    except csv.Error:  # The cell has grown past any real size.
        raise _stray_quote(at + 1) from None


def _is_row(line: str, table: Layout, named: int) -> bool:
    """Say whether a line inside quotes would pass for a row of the table."""
    fields = line.split(None if table.separator == " " else table.separator)
    numbers = [place for place, cell in enumerate(table.sample[0][:named]) if cells.marks(cell)]
    if len(fields) < named:
        return False
    texts = [fields[place].strip().strip('"') for place in numbers]
    return not texts or any(map(cells.is_number_or_missing, texts))


def _stray_quote(row: int) -> InputError:
    return InputError(
        f'a quote (") in row {row} is not closed on its line, and would swallow the rows below. '
        'Delete it, or write that cell in quotes with its own quote doubled, as in "5"" tall"'
    )


def refuse_total(frame: pd.DataFrame, last_row: list[str]) -> None:
    """Refuse a last row that is headed Total and sums a column."""
    if len(frame) > 2 and any(TOTAL.fullmatch(cell.strip()) for cell in last_row):
        for name, column in frame.select_dtypes("number").items():
            above, last = column.iloc[:-1], column.iloc[-1]
            if np.count_nonzero(above.fillna(0)) > 1 and np.isclose(above.sum(), last):
                raise InputError(f"row {frame.index[-1]} is a total: it sums the column {name!r}. Delete it")
