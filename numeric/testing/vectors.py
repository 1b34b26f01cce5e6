"""Test vectors for code in other languages."""

import csv
import io
import math
import os
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from numeric.errors import InputError
from numeric.model.laws import Law
from numeric.model.links import Link
from numeric.progress import progress
from numeric.quantities import QUANTITIES
from numeric.testing.points import ETA_RANGE, HARD_POINTS, SD_RANGE, Region
from numeric.testing.truth import Truth, Uncovered
from numeric.writing import require_writable, whole_file

SCATTERED = 200
MAX_SCATTERED = 100_000


def write_vectors(
    file: str | os.PathLike[str] | TextIO,
    *,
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
    A path that exists is replaced only with `force`.

    >>> import sys
    >>> write_vectors(sys.stdout, link="log", eta=(0, 0), sd=(2, 2))
    case,cases,link,law,eta,sd,true_m,true_g,true_slope,true_attenuation
    1,1,log,normal,0.0,2.0,7.38905609893065,2.0,1.0,0.0
    1
    """
    if isinstance(file, str | os.PathLike):
        require_writable(Path(file), force=force)
    if not 0 <= scattered <= MAX_SCATTERED:
        raise InputError(f"scattered must be from 0 to {MAX_SCATTERED}, got {scattered}.")
    truth, region = Truth(link, law), Region.of(eta or ETA_RANGE, sd or SD_RANGE)
    anywhere = (-math.inf, math.inf)
    limits = Region(eta or anywhere, sd or anywhere)
    points = [*region.grid(), *region.scatter(scattered), *HARD_POINTS, *region.curves()]
    pairs = dict.fromkeys((point.eta, point.sd) for point in points if limits.covers(point.eta, point.sd))
    rows = []
    for pair in progress(pairs, "Reference values"):
        with suppress(Uncovered):
            rows.append([*pair, *(truth.precise(quantity, *pair) for quantity in QUANTITIES)])
    truth.require_coverage((row[1] for row in rows), region.sd[1])
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    # The true values have names of their own, so that a file sent back untouched cannot pass.
    writer.writerow(["case", "cases", "link", "law", "eta", "sd", *(f"true_{name}" for name in QUANTITIES)])
    writer.writerows([i, len(rows), truth.link.name, truth.law.label, *row] for i, row in enumerate(rows, 1))
    if isinstance(file, str | os.PathLike):
        with whole_file(Path(file), force=force) as scratch:
            scratch.write_text(text.getvalue(), "utf-8")
    else:
        file.write(text.getvalue())
    return len(rows)
