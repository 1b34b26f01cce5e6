"""A program as source code. Each language is one module here, which defines `LANGUAGE`."""

import re
import textwrap
from collections.abc import Sequence
from itertools import accumulate
from string import Template
from typing import Any

from derive.export import c, erfcx, js, python, r
from derive.export.language import Language, Printer
from derive.floating.program import Program
from numeric.errors import InputError

LANGUAGES = {"python": python.LANGUAGE, "r": r.LANGUAGE, "c": c.LANGUAGE, "js": js.LANGUAGE}
_LONGEST_NAME = 200
_TABLE_WIDTH = 100


def function(program: Program, language: str, name: str) -> str:
    """Return the source of name(eta, v), which runs the program."""
    target = _language(language)
    _check_identifier(name, target)
    printer = Printer(target, name)
    steps, result = printer.statements(program.loops, program.steps), printer.doprint(program.result)
    parts = _table(program, target) | (erfcx.parts(target) if "erfcx" in printer.called else {})
    needed = "".join(source for helper, source in target.helpers.items() if helper in printer.called)
    helpers = Template(needed).substitute(parts, name=name)
    code = Template(target.function).substitute(name=name, helpers=helpers, steps=steps, result=result)
    # The one call-like use of the name must be its own definition.
    if len(re.findall(rf"(?<![\w.$]){re.escape(name)}(?:[(.]| <- function)", code)) > 1:
        raise InputError(f"The name {name!r} is taken: the {target.title} code itself uses it.")
    return code


def _table(program: Program, language: Language) -> dict[str, Any]:
    number = language.paired_number if program.paired else repr
    margin = " " * (1 + len(language.row) - len(language.row.lstrip()))
    wrapper = textwrap.TextWrapper(_TABLE_WIDTH, subsequent_indent=margin, break_on_hyphens=False)
    rows = (language.row.format(", ".join(map(number, row))) for row in program.table)
    return {
        "rows": ",\n".join(map(wrapper.fill, rows)),
        "starts": ", ".join(map(str, accumulate(map(len, program.table), initial=0))),
        "last": len(program.table) - 1,
        "polynomial": language.compensated if program.paired else language.plain,
    }


def comment(paragraphs: Sequence[str], language: str) -> str:
    """Return text as comment lines. Nothing in it can end a line, or join one to the next."""
    printable = ("".join(c if c.isprintable() else " " for c in paragraph) for paragraph in paragraphs)
    lines = (line for text in printable for line in textwrap.wrap(text, 97, break_long_words=False))
    mark = _language(language).comment
    return "".join(f"{mark} {line}" + "." * line.endswith(("\\", "??/")) + "\n" for line in lines)


def _language(language: str) -> Language:
    key = language.strip().lower().replace("javascript", "js") if isinstance(language, str) else None
    if key not in LANGUAGES:
        raise InputError(
            f"Unknown language {language!r:.60}. Choose from {', '.join(LANGUAGES)}, "
            "or print it as text or latex."
        )
    return LANGUAGES[key]


def _check_identifier(name: Any, language: Language) -> None:
    valid = (
        isinstance(name, str)
        and len(name) <= _LONGEST_NAME
        and re.fullmatch(language.identifier, name, re.ASCII)
    )
    if not valid or re.fullmatch("|".join(language.reserved), name):
        reason = "it is reserved" if valid else "it is not an identifier"
        raise InputError(f"The name {name!r:.60} cannot name a function in {language.title}: {reason}.")
