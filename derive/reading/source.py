"""A stretch of a formula's text, and errors that point into it."""

from dataclasses import dataclass, replace
from functools import cached_property

from derive.reading.cleaning import cleaned, language
from numeric.errors import InputError

MAX_LENGTH = 3_000_000
SHOWN_EACH_SIDE = 45


@dataclass(frozen=True)
class Source:
    """The part of `text` from `start` to `end`."""

    text: str
    start: int
    end: int
    language: str = ""

    @classmethod
    def of(cls, text: str) -> "Source":
        if len(text) > MAX_LENGTH:
            raise InputError(f"A formula may have {MAX_LENGTH:,} characters at the most.")
        return cls(cleaned(text), 0, len(text), language(text))

    def between(self, start: int, end: int) -> "Source":
        return replace(self, start=start, end=end)

    @property
    def part(self) -> str:
        return self.text[self.start : self.end]

    @cached_property
    def is_latex(self) -> bool:
        return "\\" in self.text

    def error(self, message: str, start: int, end: int | None = None) -> InputError:
        """Return an error that shows the text around `start`, with carets under the place."""
        left = max(0, start - SHOWN_EACH_SIDE)
        width = min(max(1, (end or start) - start), SHOWN_EACH_SIDE)
        right = start + width + SHOWN_EACH_SIDE
        before = ("..." if left else "") + self.text[left:start]
        line = before + self.text[start:right] + ("..." if right < len(self.text) else "")
        shown = "".join(character if character.isprintable() else " " for character in line)
        return InputError(f"{message}\n    {shown}\n    {' ' * len(before)}{'^' * width}")
