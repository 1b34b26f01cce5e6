"""Turns raw terminals into the grammar's tokens: matches brackets and takes LaTeX's shorthands apart."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from lark import Token

from derive.reading.background import Background
from derive.reading.lookahead import Lookahead, spelled_out, token_at
from derive.reading.names import NAMES, Names, plain_name
from derive.reading.source import Source

MAX_BRACKETS = 100
OPERAND_ENDS = ("NUMBER", "VALUE", "CLOSE", "CLOSE_BAR", "FACTORIAL")
_PARTNERS = {"(": ")", "[": "]", "{": "}", r"\{": r"\}", r"\lbrace": r"\rbrace", r"\lbrack": r"\rbrack"}
_PROGRAM = re.compile(
    r"<-|^\s*+[\w.]++ *+=[^\n]*\n|::|\b(?:[pqd](?:norm|logis)\(|(?:np|numpy|math|scipy)\.)", re.MULTILINE
)
_REMAINDER = re.compile(r"\b[Oo]\(")


class Tokens:
    def __init__(
        self, source: Source, raw: Iterable[Token], defined: Mapping[str, Any], background: Background
    ) -> None:
        self.source, self.ahead = source, Lookahead(source, raw)
        self.names = Names(self.ahead, defined, background)
        self.brackets: list[Token] = []
        self.last: Token | None = None
        self.is_program = bool(
            not source.is_latex and _PROGRAM.search(source.text) and not _REMAINDER.search(source.text)
        )

    def __iter__(self) -> Iterator[Token]:
        # For each \frac or \sqrt still short of an argument: the depth of brackets at which it waits.
        waiting: list[int] = []
        while self.ahead:
            if waiting and waiting[-1] == len(self.brackets):
                waiting.pop()
                self._take_one_digit(more_arguments=bool(waiting) and waiting[-1] == len(self.brackets))
            for token in self._next():
                self._track_brackets(token)
                if token.type in ("FRAC", "ROOT", "INDEXED_ROOT") and token != "√":
                    waiting += [len(self.brackets)] * (1 if token.type == "ROOT" else 2)
                self.last = token
                yield token
        if self.brackets:
            raise self.ahead.error("This bracket is never closed.", self.brackets[-1])

    def _next(self) -> list[Token]:
        token = self.ahead.popleft()
        if token.type in NAMES:
            return self.names.read(token, self.last)
        if token.type == "SIGN":
            return self._sign(token)
        if token.type == "SUPERSCRIPT":
            return spelled_out(token)
        if token.type == "VULGAR":
            if self.last and self.last.type == "NUMBER":
                raise self.ahead.error("Ambiguous: write + or * before the fraction.", token)
            return spelled_out(token)
        if token.type == "BAR":
            closes = self.brackets and self.brackets[-1].type == "OPEN_BAR"
            after_operand = self.last is not None and self.last.type in OPERAND_ENDS
            token.type = "CLOSE_BAR" if closes and after_operand else "OPEN_BAR"
        elif token == r"\sqrt" and self.ahead and self.ahead[0] == "[":
            token.type = "INDEXED_ROOT"
        return [token]

    def _take_one_digit(self, more_arguments: bool) -> None:
        r"""Split the 12 of `\frac12`, as LaTeX does."""
        token = self.ahead[0]
        if more_arguments and re.fullmatch("[0-9vp][0-9]", token):
            self.ahead.split(self.ahead.popleft())
        elif token.type == "NUMBER" and len(token) > 1:
            raise self.ahead.error("Ambiguous: LaTeX takes only the first digit here. Use braces.", token)

    def _sign(self, token: Token) -> list[Token]:
        if token == self.last == "-" and re.search(
            r"\n|\\\\", self.source.text[self.last.end_pos : token.start_pos]
        ):
            raise self.ahead.error("Ambiguous: is this sign only repeated from the line above?", token)
        if self.is_program and self.last and self.last.type in OPERAND_ENDS and not self.brackets:
            self._check_line_break(self.last, token)
        if self.ahead.kinds(1) == ["DOTS"]:
            dots = self.ahead.popleft()
            if self.ahead and self.ahead[0].type != "CLOSE" and not self._at_remainder(1):
                raise self.ahead.error("Write out the terms that the dots stand for.", dots)
            return []
        if self._at_remainder(0) and not self.brackets:
            self.names.in_remainder, letter = True, self.ahead.popleft()
            self.names.take_subscript(letter)
            return [token_at("REMAINDER", plain_name(letter), letter)]
        return [token]

    def _check_line_break(self, last: Token, sign: Token) -> None:
        if "\n" in self.source.text[last.end_pos : sign.start_pos]:
            raise self.ahead.error(
                "Ambiguous: R and Python end the statement at the line above. "
                "Move this sign to the end of that line, or put brackets round the formula.",
                sign,
            )

    def _at_remainder(self, index: int) -> bool:
        after = self.ahead.kinds(index + 3)[index + 1 :]
        is_called = after[0] == "OPEN" or after == ["SUBSCRIPT", "OPEN"]
        return is_called and plain_name(self.ahead[index]) in ("O", "o")

    def _track_brackets(self, token: Token) -> None:
        if token.type in ("OPEN", "OPEN_BAR"):
            self.brackets.append(token)
            if len(self.brackets) > MAX_BRACKETS:
                raise self.ahead.error(f"Brackets may be nested {MAX_BRACKETS} deep.", token)
        elif token.type in ("CLOSE", "CLOSE_BAR"):
            if not self.brackets:
                raise self.ahead.error("This bracket closes nothing.", token)
            opening = self.brackets.pop()
            if token.type == "CLOSE" and _PARTNERS.get(opening) != token:
                raise self.ahead.error(f"This bracket does not match the {opening!s} before it.", token)
