"""A formula's text: its look-alike characters, its parts, and errors that point into it."""

import re
import unicodedata
from dataclasses import dataclass

from numeric.errors import InputError

MAX_LENGTH = 1_000_000
SHOWN_EACH_SIDE = 45
LOOK_ALIKES = str.maketrans("−–—‐‑×·⋅∙•∗÷⁄∕′’ʹˆ\r", "-----******///'''^\n")

_GAP = r"(?:\s|[$&]|\\[,;:! (\[]|\\q?quad|\\displaystyle|\\begin\{\w+\*?\})"
_RELATION = re.compile(r":?=|<-|[≈≃≅≐~]=?|\\(?:approx|simeq|doteq|cong|sim|equiv)(?![A-Za-z])")
_DECORATION = re.compile(
    rf"{_GAP}|\\(?:left|right|[bB]igg?[lr]?|operatorname|math[a-z]+|text[a-z]*|(?:wide)?(?:hat|tilde))|[\\{{}}]"
)
_AT = r"(?:\((?:eta|η)(?:_\w+)?(?:[,;|](?:v|var|sd|sigma|σ)(?:_\w|\^2|²)*)?\))?"
_D = "(?:d|partial|∂)"
_TAG = r"(?:_\w++|\^[A-Za-z*]++)*+"
_LEFT_SIDES = {
    "slope": rf"(?:g{_TAG}(?:'|\^prime)|slope){_AT}|(?:frac)?{_D}g{_AT}/?{_D}(?:eta|η)",
    "g": rf"g{_TAG}{_AT}|(?:logit|probit|cloglog|log|f\^-1)[(\[]?m{_AT}[)\]]?",
    "m": rf"m{_TAG}{_AT}|(?:E|P|Pr)(?:_\w)?[(\[][^()\[\]]*(?:\([^()]*\))?[)\]]",
    # Any other lone name, such as a script's variable, says nothing of the quantity.
    None: rf"(?:bar|overline)?[^\W\d][\w.]*+{_TAG}{_AT}",
}
_DEFINITION = re.compile(
    r"(?:\bwhere\b|\bwith\b|\band\b|\\text\{\s*(?:where|with|and)\s*\}|[,;\n]|\\q?quad|\\\\)"
    rf"{_GAP}{{0,12}}(\\?[^\W\d]\w*(?:\{{\w+\}})?(?:\^2)?){_GAP}{{0,4}}="
)
# A whole statement, with another after it.
_ASSIGNMENT = re.compile(
    r"\s*+([^\W\d][\w.]*+) *+(?:=|<-)([^;\n]*?[\w)².]) *+[;\n]\s*+(?![-+*/^]|where\b|with\b)(?=\S)"
)


@dataclass(frozen=True)
class Source:
    """The part of `text` from `start` to `end`."""

    text: str
    start: int
    end: int

    @classmethod
    def of(cls, text: str) -> "Source":
        if len(text) > MAX_LENGTH:
            raise InputError(f"A formula may have {MAX_LENGTH:,} characters at the most.")
        text = (text if text.isascii() else "".join(map(_plain, text))).translate(LOOK_ALIKES)
        comment = r"(?<!\\)%.*" if "\\" in text else "#.*"
        return cls(re.sub(comment, lambda found: " " * len(found[0]), text), 0, len(text))

    @property
    def part(self) -> str:
        return self.text[self.start : self.end]

    @property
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

    def split_definitions(self) -> tuple["Source", list[tuple[str, "Source"]]]:
        """Split "formula, where u = ..., t = ..." into the formula and what each name stands for."""
        marks, depth, counted = [], 0, self.start
        for mark in _DEFINITION.finditer(self.text, self.start, self.end):
            between, counted = self.text[counted : mark.start()], mark.start()
            depth += between.count("(") - between.count(")")
            if depth == 0 and _DECORATION.sub(
                "", self.text[self.start : min(mark.start(), self.start + 200)]
            ):
                marks.append(mark)
        ends = [mark.start() for mark in marks] + [self.end]
        meanings = [Source(self.text, mark.end(), end) for mark, end in zip(marks, ends[1:], strict=True)]
        return Source(self.text, self.start, ends[0]), list(zip((m[1] for m in marks), meanings, strict=True))

    def split_script(self) -> tuple["Source", list[tuple[str, "Source"]]]:
        """Split off the assignments, as in "k <- 0.346; ...", that come before the formula."""
        start, assignments = self.start, []
        while not self.is_latex and (line := _ASSIGNMENT.match(self.text, start, self.end)):
            if line[2].count("(") != line[2].count(")"):
                break
            assignments.append((line[1], Source(self.text, *line.span(2))))
            start = line.end()
        return Source(self.text, start, self.end), assignments

    def right_side(self, quantity: str | None, chained: bool = False) -> "Source":
        """Drop a leading "g(eta) =", once it is seen to be no more than a label for `quantity`."""
        for relation in _RELATION.finditer(self.text, self.start, self.start + 200):
            left = self.text[self.start : relation.start()]
            if relation.end() > self.end or sum(map(left.count, "([")) > sum(map(left.count, ")]")):
                continue
            label = _DECORATION.sub("", left)
            named = [name for name, pattern in _LEFT_SIDES.items() if re.fullmatch(pattern, label)]
            if chained and not any(named):
                break
            if label and not named:
                message = "The left side must be just the quantity, as in 'g(eta) ='. Move the rest across."
                raise self.error(message, self.start, relation.start())
            if quantity and named and named[0] not in (None, quantity):
                message = f"The left side is {named[0]}, but the quantity to check is {quantity}."
                raise self.error(message, self.start, relation.start())
            rest = Source(self.text, relation.end(), self.end)
            return rest if chained else rest.right_side(quantity, chained=True)
        return self


def _plain(character: str) -> str:
    """Map an italic, bold or full-width character to its plain form."""
    if unicodedata.decomposition(character).startswith(("<font>", "<wide>", "<compat>")):
        plain = unicodedata.normalize("NFKC", character)
        return plain if len(plain) == 1 else character
    return character
