"""Test vectors for code in other languages."""

import csv
import io
import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TextIO

from numeric.arguments import whole_number
from numeric.model.laws import Law
from numeric.model.links import Link
from numeric.progress import progress
from numeric.quantities import QUANTITIES
from numeric.testing.points import ETA_RANGE, HARD_POINTS, SD_RANGE, InputRegion
from numeric.testing.truth import Truth
from numeric.writing import require_writable, whole_file

SCATTERED = 200
MAX_SCATTERED = 100_000
# The true values have names of their own, so that a file sent back untouched cannot pass.
TRUE_PREFIX = "true_"


def write_vectors(
    file: str | os.PathLike[str] | TextIO,
    *,
    quantities: Sequence[str] = (),
    link: str | Link = "logit",
    law: str | Law = "normal",
    eta: tuple[float, float] | None = None,
    sd: tuple[float, float] | None = None,
    scattered: int = SCATTERED,
    force: bool = False,
) -> int:
    """Write inputs and their reference values as CSV, to a path or an open file. Return the row count.

    The rows are a grid and `scattered` more points over the ranges of `check`, then the hard points.
    A range that is given replaces the default, and binds the hard points too.
    `quantities` limits the columns of true values. A path that exists is replaced only with `force`.

    >>> import sys
    >>> write_vectors(sys.stdout, quantities=["m", "g"], link="log", eta=(0, 0), sd=(2, 2))
    case,cases,link,law,eta,sd,true_m,true_g
    1,1,log,normal,0.0,2.0,7.38905609893065,2.0
    1
    """
    if isinstance(file, str | os.PathLike):
        require_writable(Path(file), force=force)
    scattered = whole_number("scattered", scattered, 0, MAX_SCATTERED)
    truth = Truth(link, law)
    region = InputRegion.of(ETA_RANGE if eta is None else eta, SD_RANGE if sd is None else sd)
    anywhere = (-math.inf, math.inf)
    limits = InputRegion(anywhere if eta is None else region.eta, anywhere if sd is None else region.sd)
    points = [*region.grid(), *region.scatter(scattered), *HARD_POINTS, *region.curves()]
    pairs = dict.fromkeys((point.eta, point.sd) for point in points if limits.covers(point.eta, point.sd))
    asked = [truth.resolve(name) for name in ([quantities] if isinstance(quantities, str) else quantities)]
    # Programs rely on the place of the first columns, and on every row having a number in each of them.
    required = list(dict.fromkeys(asked or QUANTITIES))
    names = list(dict.fromkeys(asked or [*required, *truth.names]))
    rows: list[list[Any]] = []
    for pair in progress(pairs, "Reference values"):
        row = [value if math.isfinite(value) else "NaN" for value in truth.precise_row(names, *pair)]
        if "NaN" not in row[: len(required)]:
            rows.append([*pair, *row])
    truth.require_coverage((row[1] for row in rows), region.sd[1])
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["case", "cases", "link", "law", "eta", "sd", *(TRUE_PREFIX + name for name in names)])
    writer.writerows([i, len(rows), truth.link.name, truth.law.label, *row] for i, row in enumerate(rows, 1))
    if isinstance(file, str | os.PathLike):
        with whole_file(Path(file), force=force) as scratch:
            scratch.write_text(text.getvalue(), "utf-8")
    else:
        file.write(text.getvalue())
    return len(rows)
