"""Reads a formula into a tree. Nothing that a user writes is ever run."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from lark import Lark, Token, UnexpectedToken
from sympy import Expr

from derive.formula.reading.builder import Builder
from derive.formula.reading.layout import check_count, right_side, split_definitions, split_script
from derive.formula.reading.names import plain_name
from derive.formula.reading.pieces import Piece, Remainder
from derive.formula.reading.source import Source
from derive.formula.reading.tokens import Tokens
from derive.formula.tree import call
from derive.formula.vocabulary import FUNCTIONS
from numeric.errors import InputError


@dataclass(frozen=True)
class Formula:
    """A formula as read, with the remainder that it claims, if any."""

    tree: Expr
    remainder: Remainder | None
    # How many decimal digits its constants span, which sets the working precision.
    digits: int


def read(
    text: str, where: Mapping[str, str] | None = None, quantity: str | None = None, link: str | None = None
) -> Formula:
    """Read `text`, with `where` saying what its other names stand for. A left side must fit the rest."""
    rest, leading = split_script(Source.of(text))
    body, trailing = split_definitions(rest)
    body, own = right_side(body, quantity, link), _by_name([*leading, *trailing])
    given = _by_name((name, Source.of(meaning)) for name, meaning in (where or {}).items())
    reader = Reader(own | given, [name for name in _by_name(leading) if name not in given])
    piece, remainder = reader.read(body)
    # Without the word "where", a definition that nothing uses may be the formula that was meant.
    if "where" not in text and (
        unused := [name for name in own if name.removesuffix("^2") not in reader.used]
    ):
        raise body.error(f"{unused[0]} is defined but not used. Give one formula.", own[unused[0]].start)
    return Formula(piece.tree, remainder, reader.builder.digits)


def definitions(where: Mapping[str, Any] | Iterable[str] | str | None) -> dict[str, str]:
    """Return `where` as a mapping. It may also be texts such as "mu=eta, c=0.588"."""
    if isinstance(where, Mapping):
        return {str(name): str(meaning) for name, meaning in where.items()}
    pairs = []
    for text in [where] if isinstance(where, str) else where or ():
        first, more = split_definitions(Source.of(str(text)))
        name, equals, meaning = first.part.partition("=")
        if not equals:
            raise InputError(f"--where takes NAME=MEANING, as in mu=eta, got {text!r:.60}.")
        pairs += [(name, Source.of(meaning)), *more]
    return {name: meaning.part for name, meaning in _by_name(pairs).items()}


def _by_name(pairs: Iterable[tuple[str, Source]]) -> dict[str, Source]:
    meanings: dict[str, Source] = {}
    for name, meaning in pairs:
        if meanings.setdefault(_defined_name(name), meaning) is not meaning:
            raise InputError(f"{name.strip():.40} is defined twice.")
    return meanings


def _defined_name(text: str) -> str:
    name = plain_name(text.replace("²", "^2"))
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([_.][A-Za-z0-9,]+)*(\^?2)?", name):
        raise InputError(f"--where needs a name on the left of '=', got {text!r:.60}.")
    return name


@cache
def _grammar() -> Lark:
    class KeepAll:
        """Keeps the terminals that no rule uses."""

        always_accept = (
            *("NAME", "STYLED", "HATTED", "SUBSCRIPT", "SUPERSCRIPT", "VULGAR"),
            *("PRIME", "BAR", "DOTS", "EQUALS", "OTHER"),
        )
        process = staticmethod(iter)

    grammar = Path(__file__).with_name("grammar.lark").read_text("utf-8")
    return Lark(grammar, parser="lalr", lexer="basic", postlex=KeepAll())


class Reader:
    """Reads the user's definitions, each after those that it uses, and then formulas."""

    def __init__(self, meanings: dict[str, Source], script: list[str]) -> None:
        self.defined: dict[str, Any] = {}
        self.builder = Builder()
        self.used: set[str] = set()
        check_count(meanings)
        words = {
            name: {plain_name(word) for word in re.findall(r"[^\W\d][\w{}]*", part.part)}
            for name, part in meanings.items()
        }
        # A script runs in order: a line does not see what a later one assigns.
        for index, name in enumerate(script):
            words[name] = words[name] - set(script[index:]) | set(script[:index])
        pending = list(meanings)
        while pending:
            ready = [name for name in pending if not words[name] & (set(pending) - {name})]
            if not ready:
                raise InputError(f"The definitions of {' and '.join(pending)} go round in a circle.")
            pending.remove(ready[0])
            self._define(ready[0], meanings[ready[0]])

    def _define(self, name: str, source: Source) -> None:
        if (spelling := plain_name(source.part)) in FUNCTIONS:
            self.defined[name] = spelling
            return
        piece, _ = self.read(source)
        if name.endswith("^2"):
            name, piece = name[:-2], replace(piece, tree=call("sqrt", piece.tree), rational=None)
        self.defined[name] = piece

    def read(self, source: Source) -> tuple[Piece, Remainder | None]:
        parser = _grammar().parse_interactive()
        tokens = Tokens(source, _grammar().lex(source.part), self.defined)
        try:
            for token in tokens:
                parser.feed_token(token)
                self.used.add(str(token))
            parsed = parser.feed_eof()
        except UnexpectedToken as error:
            raise _unexpected(source, error.token, tokens.last) from None
        return self.builder.build(source, parsed)


def _unexpected(source: Source, token: Token, last: Token | None) -> InputError:
    if token.type == "$END":
        if last is None:
            return source.error("The formula is empty.", source.start)
        return source.error("The formula ends too soon.", last.end_pos or 0)
    start = token.start_pos or 0
    hints = {"EQUALS": " Give one formula.", "_COMMA": " A decimal point is written '.'."}
    shown = source.text[start : token.end_pos][:20]
    return source.error(f"Unexpected {shown!r}.{hints.get(token.type, '')}", start, token.end_pos)
