"""What the text of one cell means: missing, a number or a label."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

MISSING = ("", ".", "NA", "N/A", "#N/A", "<NA>", "NaN", "NULL")
_MISSING_KEYS = {text.casefold() for text in MISSING}
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\ufeff"))
_LOOKALIKES = str.maketrans("−－＋．，", "--+.,")
_GROUP_MARKS = {".": ", '’", ",": ". '’"}
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:(?:\d+|[1-9]\d{{0,2}}(?:[{groups}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:e[+-]?\d+)?|inf|infinity)",
        re.IGNORECASE,
    )
    for mark, groups in _GROUP_MARKS.items()
}
_TO_PYTHON = {mark: str.maketrans(mark, ".", groups) for mark, groups in _GROUP_MARKS.items()}


class Label(str):
    """A value label of Stata or SPSS. It keeps its code wherever its column is copied or renamed."""

    code: float

    @classmethod
    def of(cls, text: str, code: float) -> "Label":
        label = cls(text)
        label.code = code
        return label


def tidy(cell: object) -> str:
    """Return a cell's text without stray spaces. A whole number has no decimal point."""
    if isinstance(cell, float):
        return repr(float(cell)).removesuffix(".0")
    text = str(cell)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_INVISIBLE)
    return " ".join(text.split())


def key(cell: object) -> str:
    """Return what two spellings of one name or label have in common."""
    return tidy(cell).casefold()


def is_missing(text: str) -> bool:
    return text.casefold() in _MISSING_KEYS


def number(text: str, mark: str) -> float | None:
    """Return the number that tidy `text` spells with the decimal mark `mark`, or None.

    >>> number("1.234,5", ","), number("1,5", ".")
    (1234.5, None)
    """
    text = text.translate(_LOOKALIKES)
    return float(text.translate(_TO_PYTHON[mark])) if _NUMBER[mark].fullmatch(text) else None


@lru_cache(maxsize=2**14)
def marks(text: str) -> frozenset[str]:
    """Return the decimal marks under which `text` is a number."""
    text = text.translate(_LOOKALIKES)
    return frozenset(mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(text))


def is_number_or_missing(text: str) -> bool:
    return bool(marks(text)) or is_missing(text)


def numbers(texts: list[str], decimal: str | None = None) -> list[float] | None:
    """Return `texts` as numbers if they have one reading. `decimal` settles the likes of 1,234."""
    readings = {}
    for mark in _NUMBER:
        values = []
        for text in texts:
            if (value := number(text, mark)) is None:
                break
            values.append(value)
        else:
            readings[mark] = values
    if len(readings) == 2 and readings["."] != readings[","]:
        return readings[decimal] if decimal else None
    return next(iter(readings.values()), None)


def meaning(label: object) -> str | float:
    """Return the number that a label spells, or else its `key`. True and false are 1 and 0."""
    text = key(label)
    found = number(text, ".")
    return {"true": 1.0, "false": 0.0}.get(text, text) if found is None else found


def position(label: object, labels: Sequence[object]) -> int | None:
    """Find a label as spelt, or else the only one with its meaning.

    >>> position(2.0, ["1", "2"]), position(True, ["FALSE", "TRUE"]), position("c", ["a", "b"])
    (1, 1, None)
    """
    for sense in (str, meaning):
        if (senses := list(map(sense, labels))).count(wanted := sense(label)) == 1:
            return senses.index(wanted)
    return None
