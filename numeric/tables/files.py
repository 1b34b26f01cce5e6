"""Opening CSV, TSV, xlsx and Stata files."""

import csv
import io
import os
import warnings
from pathlib import Path

import pandas as pd

from numeric.errors import InputError
from numeric.tables import cells, delimited

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_OTHER_FORMATS = {".xls", ".ods", ".sav", ".rds", ".rdata", ".sas7bdat", ".parquet", ".zip", ".gz"}


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, xlsx or Stata file as people save them.

    The index holds the row numbers that a spreadsheet (or Stata) shows. A column of numbers is numeric,
    each correctly rounded; any other stays text, so that `numeric_column` can name the cell at fault.
    `sheet` picks a worksheet, `decimal` ("." or ",") settles numbers such as 1,234, and `encoding`
    names one other than UTF-8, UTF-16 or Windows-1252.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ',', got {decimal!r}.")
    try:
        if suffix in _OTHER_FORMATS:
            raise InputError("save it as CSV, xlsx or a Stata file")
        content = path.read_bytes()
        if suffix == ".dta":
            return _stata(content)
        text = _worksheet(content, sheet) if suffix in (".xlsx", ".xlsm") else _text(content, encoding)
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            return delimited.parse(text, decimal)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, csv.Error, pd.errors.ParserWarning) as error:
        cause = str(error).removeprefix("Error tokenizing data. C error: ").strip().rstrip(".")
        raise InputError(f"Cannot read {path}: {cause}.") from None


def _text(content: bytes, encoding: str | None) -> str:
    from charset_normalizer import from_bytes

    match = from_bytes(content, cp_isolation=[encoding] if encoding else _ENCODINGS, threshold=10).best()
    if match is None:
        raise InputError(f"it is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}")
    return str(match)


def _worksheet(content: bytes, name: str | None) -> str:
    """Return a worksheet as delimited text, so that one set of rules reads both."""
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # Of styles and extensions, which are not read.
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            for sheet in book.worksheets:
                if cells.key(sheet.title) == cells.key(name) if name else sheet.sheet_state == "visible":
                    sheet.reset_dimensions()  # Some writers record them wrongly.
                    rows = list(sheet.values)
                    if width := max(map(len, rows), default=0):
                        text = io.StringIO()
                        padded = ([*map(_plain, row), *[None] * (width - len(row))] for row in rows)
                        csv.writer(text, delimiter="\t").writerows(padded)
                        return text.getvalue()
    except Exception as error:  # A damaged file fails anywhere in the zip and XML layers.
        raise InputError(f"it is not a sound xlsx workbook ({error})") from None
    raise InputError(f"no sheet {f'named {name!r} ' if name else ''}holds data; it has {book.sheetnames}")


def _plain(cell: object) -> object:
    """Write the number 1.125 as 1.1250, whose point cannot pass for a thousands separator."""
    return f"{cell}0" if isinstance(cell, float) and str(cell)[-4:-3] == "." else cell


def _stata(content: bytes) -> pd.DataFrame:
    """Read a Stata file. A variable whose every value has its own label is categorical, in code order."""
    try:
        frame = pd.read_stata(io.BytesIO(content), convert_categoricals=False)
    except Exception as error:  # A damaged file fails anywhere in the binary layout.
        raise InputError(f"it is not a sound Stata file ({error})") from None
    for name, column in _labelled(content, list(frame.columns)).items():
        if all(isinstance(label, str) for label in column.cat.categories):
            frame[name] = column
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="row"))


def _labelled(content: bytes, names: list[str]) -> dict:
    """Return the variables that have value labels, as categoricals."""
    try:
        return dict(pd.read_stata(io.BytesIO(content), columns=names).select_dtypes("category").items())
    except ValueError:  # pandas refuses them all if one repeats a label: halve until that one is alone.
        half = len(names) // 2
        return _labelled(content, names[:half]) | _labelled(content, names[half:]) if half else {}
