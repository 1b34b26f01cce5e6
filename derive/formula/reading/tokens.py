"""Turns raw terminals into the grammar's tokens: looks up names and takes LaTeX's shorthands apart."""

import difflib
import re
import unicodedata
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from lark import Token
from sympy import Expr

from derive.formula.reading.source import Source
from derive.formula.vocabulary import FUNCTIONS, INVERSES, KEYWORDS, MAX_POLYGAMMA, SUBSCRIPT, VALUES
from derive.symbols import eta, p, sigma, v

MAX_TOKENS = 100_000
MAX_BRACKETS = 100
MAX_DERIVATIVE = 24
NAMES = ("NAME", "STYLED", "HATTED")
OPERAND_ENDS = ("NUMBER", "VALUE", "CLOSE", "CLOSE_BAR", "FACTORIAL")
_MODULES = re.compile(r"^(?:(?!(?:norm|logistic|inv|lower|log)\.)[A-Za-z]+(?:\.|::)(?=[A-Za-z]))+")
_MARKUP = re.compile(
    r"\\(?:operatorname\*?|math[a-z]+|text[a-z]*|mbox|boldsymbol|bm(?![a-z])|rm|(?:wide)?hat)|[\\{}\s]"
)
_PARTNERS = {"(": ")", "[": "]", "{": "}", r"\{": r"\}", r"\lbrace": r"\rbrace", r"\lbrack": r"\rbrack"}
_ROMAN = {"iii": "3", "iv": "4", "vi": "6", "viii": "8"}
_CODE = {"import", "lambda", "function", "def", "eval", "exec", "open", "for", "if", "return", "system"}


class Function(NamedTuple):
    name: str
    spelling: str = ""
    derivative: int = 0
    exponent: int = 1


def plain_name(text: str) -> str:
    r"""Return the one spelling of a name: `\sigma_{b}`, `σ_b` and `sigma.b` are all `sigma_b`."""
    text = _MODULES.sub("", _MARKUP.sub("", text))
    text = re.sub("(?<![_₀-₉ₐ-ₜᵢⱼᵣᵤᵦ])(?=[₀-₉ₐ-ₜᵢⱼᵣᵤᵦ])|\\.(?=[a-z]{1,2}$)", "_", text).replace("ᵦ", "b")
    return re.sub("[Α-Ωα-ω]", _greek, unicodedata.normalize("NFKC", text))


def _greek(letter: re.Match[str]) -> str:
    name = unicodedata.name(letter[0], "?").split()[-1].replace("LAMDA", "LAMBDA")
    return name.capitalize() if letter[0].isupper() else name.lower()


class Tokens:
    """The tokens of one source. `defined` maps the user's names to a value or to a function's spelling."""

    def __init__(self, source: Source, raw: Iterable[Token], defined: Mapping[str, Any]) -> None:
        self.source, self.defined = source, defined
        self.ahead = deque(self._token(t.type, str(t), t, source.start) for t in islice(raw, MAX_TOKENS + 1))
        if len(self.ahead) > MAX_TOKENS:
            raise self._error(f"A formula may have {MAX_TOKENS:,} numbers, names and signs.", self.ahead[-1])
        self.brackets: list[Token] = []
        self.subscripts: dict[Expr, tuple[str, str]] = {}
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
        if token == self.last == "-" and re.search(
            r"\n|\\\\", self.source.text[self.last.end_pos : token.start_pos]
        ):
            raise self._error("Ambiguous: is this sign only repeated from the line above?", token)
        if self._kinds(1) == ["DOTS"]:
            dots = self.ahead.popleft()
            if self.ahead and self.ahead[0].type != "CLOSE" and not self._at_remainder(1):
                raise self._error("Write out the terms that the dots stand for.", dots)
            return []
        if self._at_remainder(0) and not self.brackets:
            self.in_remainder, letter = True, self.ahead.popleft()
            self._take_subscript(letter)
            return [self._token("REMAINDER", plain_name(letter), letter)]
        return [token]

    def _at_remainder(self, index: int) -> bool:
        after = self._kinds(index + 3)[index + 1 :]
        is_called = after[0] == "OPEN" or after == ["SUBSCRIPT", "OPEN"]
        return is_called and plain_name(self.ahead[index]) in ("O", "o")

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
        if name in ("T", "F") and self.last is not None and self.last.type == "KEYWORD":
            name = {"T": "TRUE", "F": "FALSE"}[name]
        if name.lower() == "var" and self._take_argument(
            token, lambda word: word.partition("_")[0] in ("b", "u")
        ):
            return [self._token("VALUE", "v", token, value=self.defined.get("v", v))]
        if self._meaning(name) == p or (name not in self.defined and stem == "p"):
            self._take_argument(token, lambda word: self._meaning(re.sub("_[ijt]+$", "", word)) == eta)
        if spelling := self._function_spelled(name, token):
            return [self._function(spelling, token)]
        if name in self.defined:
            return [self._token("VALUE", name, token, value=self.defined[name])]
        if token == "e" and (
            self._kinds(1) == ["NAME"] or (self._kinds(2)[1] == "NAME" and self.ahead[0] == "-")
        ):
            raise self._error(
                "Ambiguous: was an exponent lost? Write e^(...), or exp(1) for the number.", token
            )
        if name in VALUES:
            stem, subscript = name, ""
        if stem in VALUES and (not subscript or (VALUES[stem].is_Symbol and SUBSCRIPT.fullmatch(subscript))):
            self._note_subscript(VALUES[stem], name, subscript, token)
            return [self._token("VALUE", name, token, value=VALUES[stem])]
        if not subscript and token.type == "NAME" and self._is_product(token):
            self._split(token)
            return []
        raise self._unknown(name, token)

    def _meaning(self, name: str) -> Expr | None:
        return getattr(self.defined[name], "tree", None) if name in self.defined else VALUES.get(name)

    def _take_argument(self, token: Token, fits: Callable[[str], bool]) -> bool:
        """Remove the (b) of Var(b) or the (eta_i) of p(eta_i), and tell whether there was one."""
        kinds = ["NAME" if kind in NAMES else kind for kind in self._kinds(4)]
        for shape in (["OPEN", "NAME", "CLOSE"], ["OPEN", "NAME", "SUBSCRIPT", "CLOSE"]):
            inside = "".join(map(plain_name, islice(self.ahead, 1, len(shape) - 1)))
            if kinds[: len(shape)] == shape and self.ahead[0] != "{" and fits(inside):
                token.end_pos = [self.ahead.popleft() for _ in shape][-1].end_pos
                return True
        return False

    def _note_subscript(self, symbol: Expr, name: str, subscript: str, token: Token) -> None:
        """Refuse to drop subscripts that tell two things apart. Beside sigma_b, a bare sigma is another."""
        if self.in_remainder or not (subscript or symbol == sigma or name.startswith("sigma")):
            return
        first, other = self.subscripts.setdefault(sigma if symbol == v else symbol, (subscript, name))
        if first != subscript:
            raise self._error(f"{other} and {name} differ. Say what each is with --where.", token)

    def _take_subscript(self, token: Token) -> str:
        r"""Remove the subscript of a name, which in `\sigma^2_b` comes after the power."""
        kinds = self._kinds(5)
        for before in ([], ["SUPERSCRIPT"], ["POWER", "NUMBER"], ["POWER", "OPEN", "NUMBER", "CLOSE"]):
            if kinds[: len(before) + 1] == [*before, "SUBSCRIPT"]:
                subscript = self.ahead[len(before)]
                del self.ahead[len(before)]
                typeset = self.source.is_latex or not token.isascii()
                if typeset and re.fullmatch("_(?!i[jkt])[a-z0-9][a-z]", subscript):
                    raise self._error("Ambiguous: put the subscript in braces.", subscript)
                token.end_pos = token.end_pos if before else subscript.end_pos
                return plain_name(subscript)
        return ""

    def _function_spelled(self, name: str, token: Token) -> str | None:
        if name in self.defined:
            return self.defined[name] if isinstance(self.defined[name], str) else None
        is_called = self._kinds(1)[0] in ("OPEN", "POWER", "PRIME", "SUPERSCRIPT")
        if token in ("γ", r"\gamma") or (name in ("gamma", "psi", "zeta", "phi", "varphi") and not is_called):
            return None  # a constant that the user has yet to define
        any_case = name.lower() if len(name) > 1 and name.lower() != "phi" else name
        spellings = name, any_case, any_case.replace("log_", "log").replace("loge", "log")
        return next((spelling for spelling in spellings if spelling in FUNCTIONS), None)

    def _is_product(self, word: str) -> bool:
        """Tell whether a word is one-letter names run together, as in `vp(1-p)` or `ve^x`."""
        following = self._kinds(1)[0]
        last = {"POWER": "ef", "OPEN": "fmg", "PRIME": "fmg"}.get(following, "")
        letters = {"v", "p", *self.defined}
        distinct = len(word) == len(set(word)) > 1
        return distinct and set(word[:-1]) <= letters and (word[-1] in letters or word[-1] in last)

    def _function(self, spelling: str, token: Token) -> Token:
        name, derivative, exponent = FUNCTIONS[spelling], 0, 1
        while self._kinds(1) == ["PRIME"]:
            prime = self.ahead.popleft()
            derivative += {"″": 2, "‴": 3}.get(prime) or prime.count("prime") + prime.count("'")
        if mark := self._take_function_power(token):
            if mark == "-1" and name in INVERSES and not derivative:
                name = spelling = INVERSES[name]
            elif mark.isdigit():
                exponent = int(mark)
            elif mark.startswith("("):
                derivative += int(mark[1:-1])
            elif (name, mark) == ("g", "-1"):
                raise self._error("Here g is the marginal predictor. For the inverse link, write f.", token)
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
        return self._token(
            kind, plain_name(token), token, value=Function(name, spelling, derivative, exponent)
        )

    def _take_function_power(self, token: Token) -> str:
        """Remove and return the 2 of `tanh^2`, the -1 of `logit^{-1}` or the (4) of `f^{(4)}`."""
        if self._kinds(1) == ["SUPERSCRIPT"]:
            self.ahead.extendleft(reversed(self._next()))
        if plain_name(token) in ("logit", "Phi") and list(islice(self.ahead, 3)) == ["-", "1", "("]:
            return self.ahead.popleft() + self.ahead.popleft()  # copying from a PDF lowered it
        if self._kinds(1) != ["POWER"]:
            return ""
        self.ahead.popleft()
        mark = ""
        while self.ahead and len(mark) < 10:
            part = self.ahead.popleft()
            mark += _ROMAN.get(part, part)
            if re.fullmatch(r"-?\d{1,3}|\(-?\d{1,3}\)|\{(-?\d{1,3}|\(-?\d{1,3}\))\}", mark):
                bare = mark.strip("{}")
                # tanh^(2) is a power, but f^(2) a derivative.
                is_derivative = plain_name(token) in ("f", "m", "g", "psi") and "-" not in bare
                return bare if is_derivative else bare.strip("()")
        raise self._error(f"Only a whole number can stand as a power of {token!s}.", token)

    def _unknown(self, name: str, token: Token) -> Exception:
        if token in _CODE:
            return self._error("This is program code. Give just the formula.", token)
        if name in ("O", "o"):
            return self._error("A remainder such as + O(v^2) must be the last term, outside brackets.", token)
        if name.partition("_")[0] in ("sum", "prod", "int", "Sigma"):
            return self._error("Sums, products and integrals are not read. Write out the terms.", token)
        name = name[:40] or str(token)
        close = difflib.get_close_matches(name, [*VALUES, *FUNCTIONS, *self.defined], 1, 0.7)
        example = "expit" if self._kinds(1) == ["OPEN"] else "sigma" if name[0] in "st" else "eta"
        hint = f"Did you mean {close[0]}? If not, say" if close else "Say"
        hint += f" what it is with --where, as in {name}={example}."
        return self._error(f"Unknown name '{name}'. {hint}", token)
