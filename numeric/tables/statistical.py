"""The files of Stata, SPSS and SAS."""

import io
from typing import Any

import numpy as np
import pandas as pd

from numeric.errors import InputError
from numeric.tables import cells
from numeric.tables.codes import labelled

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
    try:
        columns, about = getattr(pyreadstat, reader)(
            io.BytesIO(content), encoding=encoding, disable_datetime_conversion=True, output_format="dict"
        )
    except Exception as error:  # A damaged file fails anywhere in the binary layout.
        raise InputError(f"it is not a sound {program} file ({error})") from None
    frame = pd.DataFrame(
        {
            name: _variable(
                values, about.readstat_variable_types[name], about.variable_value_labels.get(name)
            )
            for name, values in columns.items()
        }
    )
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="row"))


def _variable(cells_held: list, kind: str, labels: dict | None) -> Any:
    if kind != "string":
        values = np.array(cells_held, float)
        if kind.startswith("int") and not np.isnan(values).any():
            values = values.astype(np.int64)
        return labelled(values, labels) if labels else values
    texts = pd.Series(cells_held)
    # SPSS labels text too, where "9" can be a code like any other.
    if labels and (codes := cells.numbers([text for text in cells_held if text] + list(labels))):
        numbers = np.array([cells.number(text or "", ".") for text in cells_held], float)
        return labelled(numbers, dict(zip(codes[-len(labels) :], labels.values(), strict=True)))
    return texts.array
