"""The files of Stata, SPSS and SAS."""

import io
from typing import Any

import numpy as np
import pandas as pd

from numeric.errors import InputError
from numeric.tables import cells
from numeric.tables.codes import labelled
from numeric.tables.columns import Spellings

FORMATS = {
    ".dta": ("Stata", "read_dta"),
    ".sav": ("SPSS", "read_sav"),
    ".zsav": ("SPSS", "read_sav"),
    ".sas7bdat": ("SAS", "read_sas7bdat"),
    ".xpt": ("SAS transport", "read_xport"),
}


def parse(content: bytes, suffix: str, encoding: str | None) -> pd.DataFrame:
    """Return the variables with their value labels. Whatever the file declares missing is NaN.

    A date stays the number that the file holds: its format is only a way to show it.
    """
    import pyreadstat

    program, reader = FORMATS[suffix]
    if content.startswith(b"<stata_dta>") and b"</stata_dta>" not in content:
        raise InputError("it is cut short, and its value labels may be lost")
    # pandas takes Stata's values in one block, ten times as fast, but fails on some files' labels.
    in_block = suffix == ".dta" and encoding is None
    try:
        frame, about = getattr(pyreadstat, reader)(
            io.BytesIO(content), metadataonly=in_block, encoding=encoding, disable_datetime_conversion=True
        )
        if in_block:
            frame = pd.read_stata(io.BytesIO(content), convert_dates=False, convert_categoricals=False)
    except Exception as error:  # A damaged file fails anywhere in the binary layout.
        raise InputError(f"it is not a sound {program} file ({error})") from None
    columns = {
        name: _variable(column, about.readstat_variable_types[name], about.variable_value_labels.get(name))
        for name, (_, column) in zip(about.column_names, frame.items(), strict=True)
    }
    return pd.DataFrame(columns, pd.RangeIndex(1, len(frame) + 1, name="row"), copy=False)


def _variable(column: pd.Series, kind: str, labels: dict | None) -> Any:
    if kind != "string":
        values = column.to_numpy(np.int64 if column.dtype.kind == "i" else np.float64)
        return labelled(values, labels) if labels else values
    if labels:  # SPSS labels text too, where "9" can be a code like any other.
        spellings = Spellings.of(column)
        if (codes := cells.numbers(spellings.texts)) is not None:
            numbered = {cells.number(cells.tidy(code), "."): label for code, label in labels.items()}
            return labelled(spellings.spread(codes, np.nan), numbered)
    return column.array
