"""Turns raw terminals into the grammar's tokens: looks up names and takes LaTeX's shorthands apart."""

import difflib
import re
import unicodedata
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from lark import Token
from sympy import Expr

from derive.formula.reading.source import Source
from derive.formula.vocabulary import FUNCTIONS, INVERSES, KEYWORDS, MAX_POLYGAMMA, VALUES

MAX_TOKENS = 30_000
MAX_BRACKETS = 100
MAX_DERIVATIVE = 24
NAMES = ("NAME", "STYLED", "HATTED")
OPERAND_ENDS = ("NUMBER", "VALUE", "CLOSE", "CLOSE_BAR", "FACTORIAL")
_MODULES = re.compile(r"^(?:(?!(?:norm|logistic|inv|lower|log)\.)[A-Za-z]+(?:\.|::)(?=[A-Za-z]))+")
_MARKUP = re.compile(r"\\(?:operatorname\*?|math[a-z]+|text[a-z]*|mbox|rm|(?:wide)?hat)|[\\{}\s]")
_PARTNERS = {"(": ")", "[": "]", "{": "}", r"\{": r"\}", r"\lbrace": r"\rbrace", r"\lbrack": r"\rbrack"}
_CODE = {"import", "lambda", "function", "def", "eval", "exec", "open", "for", "if", "return", "system"}


class Function(NamedTuple):
    name: str
    derivative: int = 0
    exponent: int = 1


def plain_name(text: str) -> str:
    r"""Return the one spelling of a name: `\sigma_{b}`, `σ_b` and `sigma.b` are all `sigma_b`."""
    text = _MODULES.sub("", _MARKUP.sub("", text))
    text = re.sub("(?<![_₀-₉ₐ-ₜᵢⱼᵣᵤᵦ])(?=[₀-₉ₐ-ₜᵢⱼᵣᵤᵦ])|\\.(?=[a-z]$)", "_", text).replace("ᵦ", "b")
    return re.sub("[Α-Ωα-ω]", _greek, unicodedata.normalize("NFKC", text))


def _greek(letter: re.Match[str]) -> str:
    name = unicodedata.name(letter[0], "?").split()[-1].replace("LAMDA", "LAMBDA")
    return name.capitalize() if letter[0].isupper() else name.lower()


class Tokens:
    """The tokens of one source. `defined` maps the user's names to a value or to a function's name."""

    def __init__(self, source: Source, raw: Iterable[Token], defined: Mapping[str, Any]) -> None:
        self.source, self.defined = source, defined
        self.ahead = deque(self._token(t.type, str(t), t, source.start) for t in islice(raw, MAX_TOKENS + 1))
        if len(self.ahead) > MAX_TOKENS:
            raise self._error(f"A formula may have {MAX_TOKENS:,} numbers, names and signs.", self.ahead[-1])
        self.brackets: list[Token] = []
        self.subscripts: dict[Expr, str] = {}
        self.last: Token | None = None
        self.in_remainder = False
        while self.ahead and (self.ahead[-1] in (".", ",", ";")):
            self.ahead.pop()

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
            raise self._error("This bracket is never closed.", self.brackets[-1])

    @staticmethod
    def _token(kind: str, text: str, place: Token, offset: int = 0, value: Any = None) -> Token:
        start, end = (place.start_pos or 0) + offset, (place.end_pos or 0) + offset
        token = Token(kind, text, start_pos=start, end_pos=end)
        token.value = text if value is None else value
        return token

    def _error(self, message: str, token: Token) -> Exception:
        return self.source.error(message, token.start_pos or 0, token.end_pos)

    def _kinds(self, count: int) -> list[str]:
        return [self.ahead[index].type if index < len(self.ahead) else "END" for index in range(count)]

    def _next(self) -> list[Token]:
        token = self.ahead.popleft()
        if token.type in NAMES:
            return self._name(token)
        if token.type == "SIGN":
            return self._sign(token)
        if token.type == "SUPERSCRIPT":
            return [self._token("POWER", "^", token), *self._spelled_out(token)]
        if token.type == "VULGAR":
            if self.last and self.last.type == "NUMBER":
                raise self._error("Ambiguous: write + or * before the fraction.", token)
            return self._spelled_out(token)
        if token.type == "BAR":
            closes = self.brackets and self.brackets[-1].type == "OPEN_BAR"
            after_operand = self.last is not None and self.last.type in OPERAND_ENDS
            token.type = "CLOSE_BAR" if closes and after_operand else "OPEN_BAR"
        elif token == r"\sqrt" and self.ahead and self.ahead[0] == "[":
            token.type = "INDEXED_ROOT"
        return [token]

    def _spelled_out(self, token: Token) -> list[Token]:
        """Return the tokens of a superscript or of a character such as ½, in braces."""
        text = unicodedata.normalize("NFKC", token).replace("−", "-").replace("⁄", "/")
        kinds = {
            "{": "OPEN",
            "(": "OPEN",
            "}": "CLOSE",
            ")": "CLOSE",
            "/": "DIVIDE",
            "-": "SIGN",
            "+": "SIGN",
        }
        parts = re.findall(r"\d+|.", "{" + text + "}")
        return [self._token(kinds.get(part, "NUMBER"), part, token) for part in parts]

    def _take_one_digit(self, more_arguments: bool) -> None:
        r"""Split the 12 of `\frac12`, as LaTeX does."""
        token = self.ahead[0]
        if more_arguments and re.fullmatch("[0-9vp][0-9]", token):
            self._split(self.ahead.popleft())
        elif token.type == "NUMBER" and len(token) > 1:
            raise self._error("Ambiguous: LaTeX takes only the first digit here. Use braces.", token)

    def _split(self, word: Token) -> None:
        """Put a word back as one token for each character."""
        for place, character in reversed(list(enumerate(word, word.start_pos or 0))):
            kind = "NUMBER" if character.isdigit() else "NAME"
            self.ahead.appendleft(Token(kind, character, start_pos=place, end_pos=place + 1))

    def _sign(self, token: Token) -> list[Token]:
        if self._kinds(1) == ["DOTS"]:
            dots = self.ahead.popleft()
            if self.ahead and self.ahead[0].type != "CLOSE" and not self._at_remainder(1):
                raise self._error("Write out the terms that the dots stand for.", dots)
            return []
        if self._at_remainder(0) and not self.brackets:
            self.in_remainder, letter = True, self.ahead.popleft()
            return [self._token("REMAINDER", plain_name(letter), letter)]
        return [token]

    def _at_remainder(self, index: int) -> bool:
        return self._kinds(index + 2)[-1] == "OPEN" and plain_name(self.ahead[index]) in ("O", "o")

    def _track_brackets(self, token: Token) -> None:
        if token.type in ("OPEN", "OPEN_BAR"):
            self.brackets.append(token)
            if len(self.brackets) > MAX_BRACKETS:
                raise self._error(f"Brackets may be nested {MAX_BRACKETS} deep.", token)
        elif token.type in ("CLOSE", "CLOSE_BAR"):
            if not self.brackets:
                raise self._error("This bracket closes nothing.", token)
            opening = self.brackets.pop()
            if token.type == "CLOSE" and _PARTNERS.get(opening) != token:
                raise self._error(f"This bracket does not match the {opening!s} before it.", token)

    def _name(self, token: Token) -> list[Token]:
        stem = plain_name(token)
        subscript = self._take_subscript(token)
        name = stem + subscript
        if self._kinds(1) == ["EQUALS"] and self.brackets and name in KEYWORDS:
            self.ahead.popleft()
            return [self._token("KEYWORD", KEYWORDS[name], token)]
        if name.lower() == "var" and self._kinds(3) == ["OPEN", "NAME", "CLOSE"] and self.ahead[1] == "b":
            token.end_pos = [self.ahead.popleft() for _ in range(3)][-1].end_pos
            name = "v"
        if function := self._function_named(name, token):
            return [self._function(function, token)]
        if (value := self.defined.get(name, VALUES.get(name))) is not None:
            return [self._token("VALUE", name, token, value=value)]
        if (
            stem in VALUES
            and VALUES[stem].is_Symbol
            and re.fullmatch("_(?!sq)(0|[a-zA-Z]{1,2}|i,j)", subscript)
        ):
            if not self.in_remainder and self.subscripts.setdefault(VALUES[stem], name) != name:
                other = self.subscripts[VALUES[stem]]
                raise self._error(f"{other} and {name} differ. Say what each is with --where.", token)
            return [self._token("VALUE", name, token, value=VALUES[stem])]
        if not subscript and token.type == "NAME" and self._is_product(token):
            self._split(token)
            return []
        raise self._unknown(name, token)

    def _take_subscript(self, token: Token) -> str:
        r"""Remove the subscript of a name, which in `\sigma^2_b` comes after the power."""
        kinds = self._kinds(5)
        for before in ([], ["SUPERSCRIPT"], ["POWER", "NUMBER"], ["POWER", "OPEN", "NUMBER", "CLOSE"]):
            if kinds[: len(before) + 1] == [*before, "SUBSCRIPT"]:
                subscript = self.ahead[len(before)]
                del self.ahead[len(before)]
                if self.source.is_latex and not before and re.fullmatch("_[a-z0-9][vp]", subscript):
                    raise self._error("Ambiguous: put the subscript in braces.", subscript)
                token.end_pos = token.end_pos if before else subscript.end_pos
                return plain_name(subscript)
        return ""

    def _function_named(self, name: str, token: Token) -> str | None:
        if name in self.defined:
            return self.defined[name] if isinstance(self.defined[name], str) else None
        is_called = self._kinds(1)[0] in ("OPEN", "POWER", "PRIME", "SUPERSCRIPT")
        if token in ("γ", r"\gamma") or (name in ("gamma", "psi", "zeta", "phi", "varphi") and not is_called):
            return None  # a constant that the user has yet to define
        any_case = name.lower() if len(name) > 1 and name.lower() != "phi" else name
        return FUNCTIONS.get(name) or FUNCTIONS.get(any_case.replace("log_", "log").replace("loge", "log"))

    def _is_product(self, word: str) -> bool:
        """Tell whether a word is one-letter names run together, as in `vp(1-p)` or `ve^x`."""
        following = self._kinds(1)[0]
        last = {"POWER": "ef", "OPEN": "fmg", "PRIME": "fmg"}.get(following, "")
        letters = {"v", "p", *self.defined}
        distinct = len(word) == len(set(word)) > 1
        return distinct and set(word[:-1]) <= letters and (word[-1] in letters or word[-1] in last)

    def _function(self, name: str, token: Token) -> Token:
        derivative, exponent = 0, 1
        while self._kinds(1) == ["PRIME"]:
            prime = self.ahead.popleft()
            derivative += {"″": 2, "‴": 3}.get(prime) or prime.count("prime") + prime.count("'")
        if mark := self._take_function_power(token):
            if mark == "-1" and name in INVERSES and not derivative:
                name = INVERSES[name]
            elif mark.isdigit():
                exponent = int(mark)
            elif mark.startswith("("):
                derivative += int(mark[1:-1])
            else:
                raise self._error(f"Ambiguous: put the power after the argument of {token!s}.", token)
        if derivative > (
            most := {"f": MAX_DERIVATIVE, "psi": MAX_POLYGAMMA, "m": 1, "g": 1, "Phi": 1}.get(name, 0)
        ):
            allowed = f"at most {most}" if most else "no"
            raise self._error(f"{token!s} takes {allowed} derivative{'s' * (most != 1)}.", token)
        kind = "FUNCTION" if self._kinds(1) == ["OPEN"] else "PREFIX"
        if kind == "PREFIX" and (name in ("f", "m", "g", "slope", "phi") or self._kinds(1) == ["END"]):
            raise self._error(f"{token!s} is a function: write its argument in brackets after it.", token)
        return self._token(kind, plain_name(token), token, value=Function(name, derivative, exponent))

    def _take_function_power(self, token: Token) -> str:
        """Remove and return the 2 of `tanh^2`, the -1 of `logit^{-1}` or the (4) of `f^{(4)}`."""
        if self._kinds(1) == ["SUPERSCRIPT"]:
            self.ahead.extendleft(reversed(self._next()))
        if self._kinds(1) != ["POWER"]:
            return ""
        self.ahead.popleft()
        mark = ""
        while self.ahead and len(mark) < 10:
            mark += self.ahead.popleft()
            if re.fullmatch(r"-?\d{1,3}|\(-?\d{1,3}\)|\{(-?\d{1,3}|\(-?\d{1,3}\))\}", mark):
                bare = mark.strip("{}")
                # tanh^(2) is a power, but f^(2) a derivative.
                is_derivative = plain_name(token) in ("f", "m", "g", "psi") and "-" not in bare
                return bare if is_derivative else bare.strip("()")
        raise self._error(f"Only a whole number can stand as a power of {token!s}.", token)

    def _unknown(self, name: str, token: Token) -> Exception:
        if name in _CODE:
            return self._error("This is program code. Give just the formula.", token)
        if name in ("O", "o"):
            return self._error("A remainder such as + O(v^2) must be the last term, outside brackets.", token)
        name = name[:40] or str(token)
        close = difflib.get_close_matches(name, [*VALUES, *FUNCTIONS, *self.defined], 1, 0.7)
        hint = f"Did you mean {close[0]}?" if close else f"Say what it is with --where, as in {name}=eta."
        return self._error(f"Unknown name '{name}'. {hint}", token)
