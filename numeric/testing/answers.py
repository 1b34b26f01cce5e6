"""Judging a table of someone's answers, by the same properties as a function."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from numeric.arrays import FloatArray
from numeric.errors import InputError
from numeric.model.laws import Law, resolve_law
from numeric.model.links import Link, resolve_link
from numeric.tables import cells
from numeric.tables.columns import cell_error, find_column, numeric_column
from numeric.tables.files import read_table
from numeric.testing.findings import Findings, Violation, relative_error, spread_mix_up
from numeric.testing.properties import true_value
from numeric.testing.subject import RTOL, Point, Subject, Tolerance
from numeric.testing.truth import Truth, Uncovered
from numeric.testing.vectors import TRUE_PREFIX


@dataclass(frozen=True)
class QuantityVerdict:
    """The verdict on the answers for one quantity. `wrong` counts the points outside the tolerance."""

    quantity: str
    wrong: int
    max_error: float
    at_eta: float
    at_sd: float
    violations: list[Violation]
    hint: str | None


@dataclass(frozen=True)
class TableVerdict:
    """The verdict on a table. `missing` counts the test vectors that were written and not sent back."""

    link: str
    law: str
    points: int
    missing: int
    judgements: list[QuantityVerdict]

    @property
    def passed(self) -> bool:
        return not self.missing and not any(judgement.violations for judgement in self.judgements)

    def __bool__(self) -> bool:
        return self.passed


def judge_answers(
    table: str | os.PathLike[str] | pd.DataFrame,
    quantity: str | None = None,
    *,
    column: str | None = None,
    rtol: float = RTOL,
    atol: float = 0,
    link: str | Link | None = None,
    law: str | Law | None = None,
) -> TableVerdict:
    """Judge a file or frame with the columns eta, sd (or var) and answers named after their quantities.

    `column` names another column, which holds `quantity`. The link and law default to the table's own
    columns of those names, and then to logit and normal. True values are computed, never read.

    >>> judge_answers(pd.DataFrame({"eta": [0, 1], "sd": [1, 1], "m": [0.5, 0.731]})).judgements[0].wrong
    1
    """
    tolerance = Tolerance(rtol, atol)
    frame = table if isinstance(table, pd.DataFrame) else read_table(table)
    if frame.empty:
        raise InputError("The table has no rows to judge.")
    truth = Truth(
        _setting(frame, "link", link, "logit", resolve_link),
        _setting(frame, "law", law, "normal", lambda given: resolve_law(given).standardised()),
    )
    points, quantity = _points(frame), None if quantity is None else truth.resolve(quantity)
    judgements = [
        _judge(name, _answers(frame, source, points, name, truth), truth, tolerance)
        for name, source in _answer_columns(frame, quantity, column, truth.names).items()
    ]
    return TableVerdict(truth.link.name, truth.law.label, len(set(points)), _missing(frame), judgements)


def _has(frame: pd.DataFrame, name: str) -> bool:
    return name in map(cells.key, frame.columns)


def _setting(frame: pd.DataFrame, name: str, given: Any, default: str, resolve: Callable[[Any], Any]) -> Any:
    """Return the link or the law, on which the caller and every row must agree."""
    texts = set(map(cells.key, find_column(frame, name).dropna())) if _has(frame, name) else set()
    if isinstance(given, Link) and texts == {cells.key(given.name)}:
        return given
    choices = {resolve(choice) for choice in [*texts, given] if choice is not None}
    if len(choices) > 1:
        asked = "" if given is None else f", but {given} was asked for"
        raise InputError(f"The table's {name} is {' and '.join(sorted(texts))}{asked}. Judge one {name}.")
    return choices.pop() if choices else default


def _points(frame: pd.DataFrame) -> list[Point]:
    spread = "var" if _has(frame, "var") and not _has(frame, "sd") else "sd"
    etas, spreads = _finite(frame, "eta"), _finite(frame, spread)
    if (spreads < 0).any():
        raise cell_error(find_column(frame, spread), spreads < 0, "is negative.")
    return list(map(Point, etas.tolist(), (np.sqrt(spreads) if spread == "var" else spreads).tolist()))


def _finite(frame: pd.DataFrame, name: str) -> FloatArray:
    values = numeric_column(frame, name, allow_missing=False)
    if np.isinf(values).any():
        raise cell_error(find_column(frame, name), np.isinf(values), "is not finite.")
    return values


def _answer_columns(
    frame: pd.DataFrame, quantity: str | None, column: str | None, names: list[str]
) -> dict[str, str]:
    if quantity is not None:
        return {quantity: column or quantity}
    if column is not None:
        raise InputError(f"Say which quantity the column {column!r} holds: {', '.join(names)}.")
    if found := {name: name for name in names if _has(frame, name) and not _is_spread(frame, name)}:
        return found
    raise InputError(
        f"The table has no answers. Add a column named after its quantity ({', '.join(names)}), "
        "or name the quantity and the column that holds it."
    )


def _is_spread(frame: pd.DataFrame, name: str) -> bool:
    """Say whether a column named variance just repeats sd², as an input and not an answer."""
    if name != "variance":
        return False
    return np.allclose(numeric_column(frame, name), [p.sd**2 for p in _points(frame)], rtol=RTOL, atol=0)


def _answers(
    frame: pd.DataFrame, column: str, points: list[Point], quantity: str, truth: Truth
) -> dict[Point, float]:
    """Return the answer at each point: the worst one, where rows repeat a point."""
    truth.prepare(quantity, points)
    given = numeric_column(frame, column)
    # A row without a true value, such as an infinite variance, is passed over if the table says so too.
    excused = ~np.isfinite(given)
    if _has(frame, TRUE_PREFIX + quantity):
        excused |= np.isnan(numeric_column(frame, TRUE_PREFIX + quantity))
    answers: dict[Point, float] = {}
    for row, point, answer, excuse in zip(frame.index, points, given.tolist(), excused, strict=True):
        try:
            true = truth.fast(quantity, point.eta, point.sd)
        except Uncovered:
            if excuse:
                continue
            raise InputError(f"Row {row} has no true {quantity}: {truth.refusal.rstrip('.')}.") from None
        rivals = [answer, answers.get(point, answer)]
        answers[point] = rivals[np.argmax(np.abs(np.subtract(rivals, true)))]
    if not answers:
        raise InputError(f"No row has a true {quantity}: {truth.refusal.rstrip('.')}.")
    return answers


def _missing(frame: pd.DataFrame) -> int:
    if not (_has(frame, "case") and _has(frame, "cases")):
        return 0
    written, cases = int(_finite(frame, "cases").max()), np.unique(_finite(frame, "case"))
    return max(written - len(cases), 0)


def _judge(quantity: str, answers: dict[Point, float], truth: Truth, tolerance: Tolerance) -> QuantityVerdict:
    def answer(_: str, eta: float, sd: float) -> float:
        if Point(eta, sd) not in answers:
            raise Uncovered
        return answers[Point(eta, sd)]

    subject = Subject(answer, truth, tolerance)
    findings = Findings(subject, quantity)
    # Sorted, so that the verdict does not depend on the order of the rows, and neighbours can be compared.
    points = sorted(answers, key=lambda point: (point.sd, point.eta))
    for point, following in zip(points, points[1:] + points[:1], strict=True):
        findings.examine(point._replace(eta2=following.eta))
    findings.shrink()
    wrong = sum(next(true_value(subject, quantity, point)).broken for point in points)
    error, worst = max((relative_error(subject, quantity, point.eta, point.sd), point) for point in points)
    hint = spread_mix_up(subject, quantity, points) if wrong else None
    return QuantityVerdict(quantity, wrong, error, worst.eta, worst.sd, findings.listed(), hint)
