"""Reading a user's figures from a Python program."""

import contextlib
import runpy
import sys
from pathlib import Path

from derive.audit.figure import Figure
from numeric.errors import InputError


def load_figures(path: Path) -> list[Figure]:
    """Run the file and return its list named `figures`. What it prints goes to stderr."""
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    try:
        with contextlib.redirect_stdout(sys.stderr):
            figures = runpy.run_path(str(path)).get("figures")
    except (Exception, SystemExit) as error:
        raise InputError(f"Cannot run {path}: {type(error).__name__}: {error}") from None
    if not isinstance(figures, list | tuple) or not figures:
        raise InputError(f"{path} must define `figures`, a list of derive.audit.Figure.")
    return list(figures)
