"""An xlsx worksheet as delimited text, so that one set of rules reads both."""

import csv
import io
import warnings
import zipfile
from typing import Any

from numeric.errors import InputError
from numeric.tables import cells
from numeric.tables.layout import MOST_SPANNED_CELLS

_MOST_MEGABYTES = 250  # Of XML: some seven million cells.


def text(content: bytes, name: str | None) -> tuple[str, list[str]]:
    """Return the sheet called `name`, or else the first visible one with data, and the others' names."""
    import openpyxl

    try:
        megabytes = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()) / 1e6
        if megabytes > _MOST_MEGABYTES:
            raise InputError(
                f"it unpacks to {megabytes:,.0f} MB, and the limit is {_MOST_MEGABYTES}. Save it as CSV"
            )
        with warnings.catch_warnings(action="ignore"):  # Of styles and extensions, which are not read.
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            for sheet in book.worksheets:
                wanted = cells.key(sheet.title) == cells.key(name) if name else sheet.sheet_state == "visible"
                if wanted and (found := _delimited(sheet)):
                    return found, [own for own in book.sheetnames if own != sheet.title]
    except InputError:
        raise
    except Exception as error:  # A damaged file fails anywhere in the zip and XML layers.
        raise InputError(f"it is not a sound xlsx workbook ({error})") from None
    raise InputError(f"no sheet {f'named {name!r} ' if name else ''}holds data; it has {book.sheetnames}")


def _delimited(sheet: Any) -> str:
    from openpyxl.utils import get_column_letter

    sheet.reset_dimensions()  # Some writers record them wrongly.
    lines: dict[int, tuple[str, int]] = {}
    width = scanned = 0
    for at, row in enumerate(sheet.values, 1):
        texts = ["" if cell is None else _plain(cell) for cell in row]
        while texts and not texts[-1]:
            texts.pop()
        if texts:
            line = io.StringIO()
            csv.writer(line, delimiter="\t", lineterminator="").writerow(texts)
            lines[at], width = (line.getvalue(), len(texts)), max(width, len(texts))
        scanned += len(row) or 1
        if max(scanned, at * width if texts else 0) > MOST_SPANNED_CELLS:
            raise InputError(
                f"its cells reach row {at:,} and column {get_column_letter(max(width, len(row)))}, and a "
                f"sheet may span {MOST_SPANNED_CELLS:,}. Delete cells outside the table, or save it as CSV"
            )
    rows = (lines.get(at, ("", 1)) for at in range(1, max(lines, default=0) + 1))
    return "".join(line + "\t" * (width - size) + "\n" for line, size in rows)


def _plain(cell: object) -> str:
    """Write a cell on one line, and the number 1.125 as 1.1250, whose point cannot separate thousands."""
    found = cells.tidy(cell)
    return f"{found}0" if isinstance(cell, float) and found[-4:-3] == "." else found
