"""Tables as plain text, or as files for a paper or a spreadsheet. Users' labels stay text in every format."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from numeric.latex import latex_text
from numeric.layout import aligned

_FORMULA = re.compile(r"[\t\r]|\s*(?:[=@]|[-+](?![\d.]+\Z))")  # How a spreadsheet tells one. -1 is a number.
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$^@]|(?<=:)/|(?<=www)\.")
_MINUS = re.compile(r"(?<![^ (])-(?=\d)")
_LINES_A_PAGE = 40


class PaperTable(NamedTuple):
    """A line of one cell heads those below it."""

    header: list[str]
    lines: list[list[str]]

    @classmethod
    def of(cls, header: list[str], rows: Iterable[tuple[str, list[str]]]) -> "PaperTable":
        """Take each row with its heading, if it has one. Columns that are wholly empty are left out."""
        rows = list(rows)
        used = [at for at, title in enumerate(header) if not at or title or any(row[at] for _, row in rows)]
        lines = []
        for heading, own in groupby(rows, lambda pair: pair[0]):
            lines += [[heading]] if heading else []
            lines += [[row[at] for at in used] for _, row in own]
        return cls([header[at] for at in used], lines)

    def text(self, right: Container[int] = ()) -> str:
        """Return it in columns, whose widths the headings leave alone."""
        rows = iter(aligned([self.header, *(line for line in self.lines if line[1:])], right).split("\n"))
        return "\n".join(next(rows) if line[1:] else line[0] for line in [self.header, *self.lines])


def spreadsheet_text(text: str) -> str:
    """Return a cell of a CSV file that no spreadsheet takes for a formula.

    >>> print(*map(spreadsheet_text, ["=1+1", "-1", "a=b"]))
    '=1+1 -1 a=b
    """
    return f"'{text}" if _FORMULA.match(text) else text


def one_line(text: str) -> str:
    return " ".join(text.splitlines())


def markdown(tables: Sequence[PaperTable], notes: Sequence[str]) -> str:
    def escaped(text: str) -> str:
        return _MARKUP.sub(r"\\\g<0>", one_line(text))

    blocks = []
    for header, lines in tables:
        rows = [list(map(escaped, header)), [":--"] + ["--:"] * (len(header) - 1)]
        rows += [list(map(escaped, line)) if line[1:] else [f"**{escaped(line[0])}**"] for line in lines]
        blocks.append("\n".join(f"| {' | '.join(row + [''] * (len(header) - len(row)))} |" for row in rows))
    # A note may begin with a column's name, which could pass for a heading or an item of a list.
    blocks += [re.sub(r"^(\d*)([#+.)-])", r"\1\\\2", escaped(note)) for note in notes]
    return "\n\n".join(blocks) + "\n"


def latex(tables: Sequence[PaperTable], notes: Sequence[str]) -> str:
    """Needs no package. A table wider than the text reaches into both margins."""
    blocks = [_tabular(header, page) for header, lines in tables for page in _pages(lines)]
    blocks += [rf"\noindent{{\footnotesize {latex_text(note)}\par}}" for note in notes]
    return "\n\n".join(blocks) + "\n"


WRITERS: dict[str, Callable[[Sequence[PaperTable], Sequence[str]], str]] = {".md": markdown, ".tex": latex}


def _pages(lines: list[list[str]]) -> Iterator[list[list[str]]]:
    """Cut a long table so that pages can break, before a heading where there is one."""
    start = 0
    while len(lines) - start > _LINES_A_PAGE:
        full = start + _LINES_A_PAGE
        end = next((at for at in range(full, start, -1) if len(lines[at]) == 1), full)
        yield lines[start:end]
        start = end
    yield lines[start:]


def _tabular(header: list[str], lines: list[list[str]]) -> str:
    def row(cells: list[str]) -> str:
        if len(cells) == 1:
            return rf"\multicolumn{{{len(header)}}}{{l}}{{\textbf{{{latex_text(cells[0])}}}}} \\"
        return " & ".join(latex_text(_MINUS.sub("−", cell)) for cell in cells) + r" \\"

    opening = r"\noindent\makebox[\linewidth]{\small\setlength{\tabcolsep}{4pt}%"
    top = [opening, rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}", r"\hline", row(header), r"\hline"]
    return "\n".join([*top, *map(row, lines), r"\hline", r"\end{tabular}}\medskip"])
