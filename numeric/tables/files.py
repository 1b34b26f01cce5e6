"""Opening a table, whatever its format."""

import codecs
import csv
import os
from pathlib import Path

import pandas as pd

from numeric.errors import InputError
from numeric.listing import listed
from numeric.tables import delimited, statistical, worksheet
from numeric.tables.codes import Missing, Names, Recoding

_OTHER_FORMATS = {".xls", ".xlsb", ".ods", ".por", ".rds", ".rda", ".rdata", ".parquet", ".zip", ".gz"}


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    missing: Missing = None,
    numeric: Names = None,
    row_names: bool = False,
    short_rows: bool = False,
) -> pd.DataFrame:
    """Read delimited text or an xlsx, Stata, SPSS or SAS file, as people save them.

    The index holds the row numbers that a spreadsheet (or Stata) shows. A column of numbers is numeric,
    each correctly rounded; one with value labels is categorical; any other stays text.
    `missing` lists codes that mean missing, or maps columns to them, and `numeric` names columns whose codes
    are numbers. `sheet` picks a worksheet, `decimal` ("." or ",") settles numbers such as 1,234, and
    `encoding` names one other than UTF-8, UTF-16 or Windows-1252. In text, `row_names` says that the header
    has no name for the first column, and `short_rows` that a short row ends in missing values.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ',', got {decimal!r}.")
    elsewhere = ""
    try:
        if suffix in _OTHER_FORMATS:
            raise InputError("save it as CSV, xlsx or a Stata, SPSS or SAS file")
        content = path.read_bytes()
        if suffix in statistical.FORMATS:
            frame = statistical.parse(content, suffix, encoding)
        elif suffix in (".xlsx", ".xlsm"):
            text, others = worksheet.text(content, sheet)
            elsewhere = f" For another sheet ({listed(others)}), pass --sheet." if others else ""
            frame = delimited.parse(text, decimal, separators="\t")
        else:
            frame = delimited.parse(_text(content, encoding), decimal, row_names, short_rows)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, csv.Error) as error:
        raise InputError(f"Cannot read {path}: {str(error).strip().rstrip('.')}.{elsewhere}") from None
    if elsewhere:
        frame.attrs["elsewhere"] = elsewhere  # For the message when a column is not found.
    recoding = Recoding.of(frame, missing, numeric)
    if recoding.missing or recoding.numeric:
        for place in range(frame.shape[1]):
            frame.isetitem(place, recoding.applied(frame.iloc[:, place]))
    return frame


def _text(content: bytes, encoding: str | None) -> str:
    if encoding:
        try:
            return content.decode(encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError):
            raise InputError(f"it is not text in {encoding}") from None
    if content in (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE):  # The decoder would log a failure.
        return ""
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
