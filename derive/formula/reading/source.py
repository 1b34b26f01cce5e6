"""A formula's text: its look-alike characters, its parts, and errors that point into it."""

import re
import unicodedata
from dataclasses import dataclass

from numeric.errors import InputError

MAX_LENGTH = 3_000_000
SHOWN_EACH_SIDE = 45
LOOK_ALIKES = str.maketrans("−–—‐‑×⋅∙•∗÷⁄∕′’ʹˆ\r", "-----*··**///'''^\n")

_GAP = r"(?:\s|[$&]|\\[,;:! (\[]|\\q?quad|\\displaystyle|\\(?:begin|label)\{[^{}]*\})"
_RELATION = re.compile(r":?=|<-|[≈≃≅≐~]=?|\\(?:approx|simeq|doteq|cong|sim|equiv)(?![A-Za-z])")
_DECORATION = re.compile(
    rf"{_GAP}|\\(?:left|right|[bB]igg?[lr]?|operatorname|math[a-z]+|text[a-z]*|(?:wide)?(?:hat|tilde))|[\\{{}}]"
)
_STATA_COMMAND = (
    r"(?m)^ *+(?:gen|generate|replace|di|display|scalar|local) +(?:(?:double|float) +)?(?=[\w`(])"
)
# What says nothing about the value, and is blanked: in a pattern with groups, only those.
_LATEX_NOISE = (r"(?<!\\)%.*", "~(?!=)", r"(?s)^[^{]{0,80}(\\boxed *\{).*(\})")
_STATA_NOISE = (r"///.*\n?", "//.*", _STATA_COMMAND)
_CODE_NOISE = (
    "#.*",
    r"(?m)^ *+return\b",
    r"(`)\w++(')(?!\()",  # a Stata macro
    r"\b(c\()pi(\))",
    r"\b(?:pi|PI)(\(\))",
    r"(?<![$\w.])[^\W\d][\w.]*+\$(?=[A-Za-z])",  # an R data frame's column
    r"(?<=\w)\[(?:[ij:]|None)(?:, ?(?:[ij:]|None))?\]",
)
_LIMIT = (
    rf"(?:\bas\b|\\text\{{ *as *\}}|[,;]|\\q?quad)(?:{_GAP}|,|as\b|\\text\{{ *as *\}}){{0,12}}"
    r"\\?(?:v|sigma|σ)[\w{}^]{0,12} *(?:->|→|\\to|\\rightarrow|\\downarrow) *0(?![\w.]\w)"
)

_AT = r"(?:\((?:eta|mu|theta|[ημθxXz])(?:_\w+)?(?:[,;|](?:v|var|sd|sigma|σ)(?:_\w|\^2|²)*)?\))?"
_D = "(?:d|partial|∂)"
_TAG = r"(?:_\w++|\^[A-Za-z*]++)*+"
_MEAN = r"(?:(?:E|P|[Pp]r)(?:_\w)?[(\[][^()\[\]]*(?:\([^()]*\))?[)\]]|E\w+\((?:eta|η)\+[bu]\))"
_ANY_MEAN = rf"(?:{_MEAN}|(?:mu|pi|[mpμπ]){_TAG}{_AT})"
_BETA = rf"(?:beta|β){_TAG}"
# The group that matches names the link, where a left side names one.
_LEFT_SIDES = {
    "slope": rf"(?:g{_TAG}(?:'|\^prime)|slope){_AT}|(?:frac)?{_D}g{_AT}/?{_D}(?:eta|η)"
    rf"|(?:beta|β)[_^](?:[Mm*]|PA)/{_BETA}",
    "g": rf"g{_TAG}{_AT}|(?:(?P<logit>logit)|(?P<probit>probit|(?:Phi|Φ)\^-1)|(?P<cloglog>cloglog)"
    rf"|(?P<log>log|ln)|f\^-1)[(\[]?{_ANY_MEAN}[)\]]?"
    rf"|(?P<logit_odds>log|ln)[(\[]?(?:frac)?(?P<mean>{_ANY_MEAN})/?\(?1-(?P=mean)[)\]]*",
    "m": rf"m{_TAG}{_AT}|{_MEAN}|(?:int|∫).*d[bu]",
    # Any other lone name, such as a script's variable, says nothing of the quantity.
    None: rf"(?:bar|overline)?[^\W\d][\w.]*+{_TAG}{_AT}",
}
_DEFINITION = re.compile(
    r"(?:\bwhere\b|\bwith\b|\band\b|\\text\{\s*(?:where|with|and)\s*\}|(?<!\\)[,;\n]|\\q?quad|\\\\)"
    rf"{_GAP}{{0,12}}(\\?[^\W\d]\w*(?:\{{\w+\}})?(?:\^2)?){_GAP}{{0,4}}="
)
# A whole statement, with another after it.
_ASSIGNMENT = re.compile(
    r"\s*+([^\W\d][\w.]*+) *+(?:=|<-)([^;\n]*?[\w)².]) *+[;\n]\s*+(?![-+*·/^]|where\b|with\b)(?=\S)"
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
        # British journals raise the decimal point. Nobody multiplies by a bare 0.
        text = re.sub(r"(?<![\w.^])0·(?=[0-9])", "0.", text)
        noise: tuple[str, ...] = _LATEX_NOISE if "\\" in text else _CODE_NOISE
        if re.search(rf"{_STATA_COMMAND}|///", text):
            noise += _STATA_NOISE
        for pattern in (*noise, _LIMIT):
            text = re.sub(pattern, _blanked, text)
        return cls(text, 0, len(text))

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

    def right_side(self, quantity: str | None, link: str | None, chained: bool = False) -> "Source":
        """Drop a leading "g(eta) =", once it is seen to be no more than a label for `quantity`."""
        for relation in _RELATION.finditer(self.text, self.start, self.start + 200):
            left = re.sub(_GAP, "", self.text[self.start : relation.start()])
            if relation.end() > self.end or sum(map(left.count, "([{")) > sum(map(left.count, ")]}")):
                continue
            left = self.text[self.start : relation.start()].replace(r"\{", "(").replace(r"\}", ")")
            label = _DECORATION.sub("", left)
            matches = {name: re.fullmatch(pattern, label) for name, pattern in _LEFT_SIDES.items()}
            named = [name for name, match in matches.items() if match]
            if chained and not any(named):
                break
            if label and not named:
                message = "The left side must be just the quantity, as in 'g(eta) ='. Move the rest across."
                raise self.error(message, self.start, relation.start())
            if quantity and named and named[0] not in (None, quantity):
                message = f"The left side is {named[0]}, but the quantity to check is {quantity}."
                raise self.error(message, self.start, relation.start())
            if link and (match := matches["g"]):
                written = next((name.partition("_")[0] for name, x in match.groupdict().items() if x), link)
                if written != link:
                    message = f"The left side uses the {written} link, but the link to check is {link}."
                    raise self.error(message, self.start, relation.start())
            rest = Source(self.text, relation.end(), self.end)
            return rest if chained else rest.right_side(quantity, link, chained=True)
        return self


def _blanked(found: re.Match[str]) -> str:
    """Return a match with spaces in place of its groups, or of all of it, so that no caret moves."""
    text = found.string[found.start() : found.end()]
    for start, end in found.regs[1:] or found.regs:
        text = text[: start - found.start()] + " " * (end - start) + text[end - found.start() :]
    return text


def _plain(character: str) -> str:
    """Map an italic, bold or full-width character to its plain form."""
    if unicodedata.decomposition(character).startswith(("<font>", "<wide>", "<compat>")):
        plain = unicodedata.normalize("NFKC", character)
        return plain if len(plain) == 1 else character
    return character
