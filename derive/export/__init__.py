"""A series as source code. Each language is one module here, which defines `LANGUAGE`."""

import re
import textwrap
from collections.abc import Sequence
from typing import Any

from derive.export import c, js, python, r
from derive.export.language import Language, Printer, Program
from derive.series.engine.terms import Terms
from derive.series.errors.measured import TOLERANCES, range_or_reason
from derive.series.evaluation.stable import stable_form
from numeric.errors import InputError

LANGUAGES = {"python": python.LANGUAGE, "r": r.LANGUAGE, "c": c.LANGUAGE, "js": js.LANGUAGE}
_LONGEST_NAME = 200
_MEANINGS = {
    "m": "the marginal mean m = E f(eta + b)",
    "g": "the marginal predictor g = f^-1(E f(eta + b))",
    "slope": "the slope dg/d(eta) of the marginal predictor g = f^-1(E f(eta + b))",
}


def source(series: Terms, language: str, name: str, tolerances: Sequence[float] = TOLERANCES) -> str:
    key = language.strip().lower().replace("javascript", "js") if isinstance(language, str) else None
    if key not in LANGUAGES:
        raise InputError(
            f"Unknown language {language!r:.60}. Choose from {', '.join(LANGUAGES)}, "
            "or print the series as text or latex."
        )
    target = LANGUAGES[key]
    _check_identifier(name, target)
    if (form := stable_form(series)) is None:
        raise InputError(
            "This link has no overflow-free form to export: f''/f' is not a rational function of eta or of "
            "one exponential. Use lambdify, which evaluates it in high precision."
        )
    printer = Printer(target, name)
    steps = [(str(symbol), printer.doprint(value)) for symbol, value in form.steps]
    rows = [list(map(target.paired_number if form.paired else repr, row)) for row in form.table]
    code = target.write(Program(name, steps, printer.doprint(form.result), rows, form.paired))
    # The one call-like use of the name must be its own definition.
    if len(re.findall(rf"(?<![\w.$]){re.escape(name)}(?:[(.]| <- function)", code)) > 1:
        raise InputError(f"The name {name!r} is taken: the {target.title} code itself uses it.")
    return (
        "".join(f"{target.comment} {line}".rstrip() + "\n" for line in _header(series, name, tolerances))
        + code
    )


def _check_identifier(name: Any, language: Language) -> None:
    valid = (
        isinstance(name, str)
        and len(name) <= _LONGEST_NAME
        and re.fullmatch(language.identifier, name, re.ASCII)
    )
    if not valid or re.fullmatch("|".join(language.reserved), name):
        reason = "it is reserved" if valid else "it is not an identifier"
        raise InputError(f"The name {name!r:.60} cannot name a function in {language.title}: {reason}.")


def _header(series: Terms, name: str, tolerances: Sequence[float]) -> list[str]:
    link = (
        series.link.label
        if series.link.name == "custom"
        else f"{series.link.name}, f(eta) = {series.link.inverse}"
    )
    conventions = (
        f"{name}(eta, v): the series of {_MEANINGS[series.quantity]}, through v^{series.order}. "
        f"Link: {link}. Law of b: {series.law.label}, with mean 0. "
        "eta is the conditional linear predictor. v is the VARIANCE of b, sigma^2; a negative v gives NaN. "
        "A truncated series holds only for small v."
    )
    paragraphs = [conventions, *series.cautions, *range_or_reason(series, tolerances, as_exported=True)[1]]
    return [line for paragraph in paragraphs for line in textwrap.wrap(paragraph, 97, break_long_words=False)]
