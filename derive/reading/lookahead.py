"""The terminals still to be read."""

import re
import unicodedata
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from lark import Token

from derive.reading.source import Source

MAX_TOKENS = 100_000
_KINDS = {"{": "OPEN", "(": "OPEN", "}": "CLOSE", ")": "CLOSE", "/": "DIVIDE", "-": "SIGN", "+": "SIGN"}
_SHAPES = {"OPEN": "(", "CLOSE": ")", "NUMBER": "n", "SIGN": "s", "TIMES": "*", "POWER": "^"}
_SHAPES |= {"SUPERSCRIPT": "²", "PRIME": "'"}


def token_at(kind: str, text: str, place: Token, offset: int = 0, value: Any = None) -> Token:
    start, end = (place.start_pos or 0) + offset, (place.end_pos or 0) + offset
    token = Token(kind, text, start_pos=start, end_pos=end)
    token.value = text if value is None else value
    return token


def spelled_out(token: Token) -> list[Token]:
    """Return the tokens of a character such as ½, in braces, or of a superscript, after a ^."""
    text = unicodedata.normalize("NFKC", token).replace("−", "-").replace("⁄", "/")
    parts = [
        token_at(_KINDS.get(part, "NUMBER"), part, token) for part in re.findall(r"\d+|.", f"{{{text}}}")
    ]
    return [token_at("POWER", "^", token), *parts] if token.type == "SUPERSCRIPT" else parts


class Lookahead(deque[Token]):
    def __init__(self, source: Source, raw: Iterable[Token]) -> None:
        super().__init__(token_at(t.type, str(t), t, source.start) for t in islice(raw, MAX_TOKENS + 1))
        self.source = source
        if len(self) > MAX_TOKENS:
            raise self.error(f"A formula may have {MAX_TOKENS:,} numbers, names and signs.", self[-1])
        while self and self[-1] in (".", ",", ";"):
            self.pop()

    def error(self, message: str, token: Token) -> Exception:
        return self.source.error(message, token.start_pos or 0, token.end_pos)

    def kinds(self, count: int) -> list[str]:
        return [self[index].type if index < len(self) else "END" for index in range(count)]

    def shape(self, word: str, count: int = 24) -> str:
        """Return one character for each coming token, to match a pattern against. `word` is an x."""
        return "".join("x" if t == word else _SHAPES.get(t.type, "?") for t in islice(self, count))

    def bracketed(self) -> Iterator[Token]:
        """Yield the tokens inside the bracket that comes next."""
        depth = 0
        for token in self:
            depth += (token.type == "OPEN") - (token.type == "CLOSE")
            if depth <= 0:
                return
            yield token

    def split(self, word: Token) -> None:
        """Put a word back as one token for each character."""
        for place, character in reversed(list(enumerate(word, word.start_pos or 0))):
            kind = "NUMBER" if character.isdigit() else "NAME"
            self.appendleft(Token(kind, character, start_pos=place, end_pos=place + 1))
