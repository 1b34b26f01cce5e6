"""Looks up names, with the subscripts, primes and powers that belong to them."""

import difflib
import re
import unicodedata
from collections.abc import Callable, Mapping
from itertools import islice
from typing import Any, NamedTuple

from lark import Token
from sympy import Expr

from derive.formula.reading.lookahead import Lookahead, spelled_out, token_at
from derive.formula.vocabulary import FUNCTIONS, INVERSES, KEYWORDS, MAX_POLYGAMMA, SUBSCRIPT, VALUES
from derive.symbols import eta, p, sigma, v

MAX_DERIVATIVES = {"f": 24, "psi": MAX_POLYGAMMA, "m": 1, "g": 1, "Phi": 1}
NAMES = ("NAME", "STYLED", "HATTED")
_MODULES = re.compile(r"^(?:(?!(?:norm|logistic|inv|lower|log)\.)[A-Za-z]+(?:\.|::)(?=[A-Za-z]))+")
_MARKUP = re.compile(
    r"\\(?:operatorname\*?|math[a-z]+|text[a-z]*|mbox|boldsymbol|bm(?![a-z])|rm|(?:wide)?hat)|[\\{}\s]"
)
_INTERCEPT = re.compile("[bu](_.*)?")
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


class Names:
    """`defined` maps the user's names to a value or to a function's spelling."""

    def __init__(self, ahead: Lookahead, defined: Mapping[str, Any]) -> None:
        self.ahead, self.defined = ahead, defined
        # For each variable, the subscript and the whole name with which it first came.
        self.subscripts: dict[Expr, tuple[str, str]] = {}
        self.in_remainder = False

    def read(self, token: Token, last: Token | None) -> list[Token]:
        """Return the token that a name stands for, or none if it was put back letter by letter."""
        stem = plain_name(token)
        subscript = self.take_subscript(token)
        name, previous = stem + subscript, last and last.type
        if self.ahead.kinds(1) == ["EQUALS"] and previous in ("OPEN", "_COMMA") and name in KEYWORDS:
            self.ahead.popleft()
            return [token_at("KEYWORD", KEYWORDS[name], token)]
        if name in ("T", "F") and previous == "KEYWORD":
            name = {"T": "TRUE", "F": "FALSE"}[name]
        if name.lower() == "var" and self._take_argument(token, _INTERCEPT.fullmatch):
            return [token_at("VALUE", "v", token, value=self.defined.get("v", v))]
        if self._meaning(name) == p or (name not in self.defined and stem == "p"):
            self._take_argument(token, lambda word: self._meaning(re.sub("_[ijt]+$", "", word)) == eta)
        if spelling := self._function_spelled(name, token):
            return [self._function(spelling, token)]
        if name in self.defined:
            return [token_at("VALUE", name, token, value=self.defined[name])]
        after = self.ahead.kinds(2)
        if token == "e" and (after[0] == "NAME" or (after[1] == "NAME" and self.ahead[0] == "-")):
            raise self.ahead.error("Ambiguous: was an exponent lost? Write e^(...) or exp(1).", token)
        if name in VALUES:
            stem, subscript = name, ""
        if stem in VALUES and (not subscript or (VALUES[stem].is_Symbol and SUBSCRIPT.fullmatch(subscript))):
            self._note_subscript(VALUES[stem], name, subscript, token)
            return [token_at("VALUE", name, token, value=VALUES[stem])]
        if not subscript and token.type == "NAME" and self._is_product(token):
            self.ahead.split(token)
            return []
        raise self._unknown(name, token)

    def _meaning(self, name: str) -> Expr | None:
        return getattr(self.defined[name], "tree", None) if name in self.defined else VALUES.get(name)

    def _take_argument(self, token: Token, fits: Callable[[str], object]) -> bool:
        """Remove the (b) of Var(b) or the (eta_i) of p(eta_i), and tell whether there was one."""
        kinds = ["NAME" if kind in NAMES else kind for kind in self.ahead.kinds(4)]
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
            raise self.ahead.error(f"{other} and {name} differ. Say what each is with --where.", token)

    def take_subscript(self, token: Token) -> str:
        r"""Remove the subscript of a name, which in `\sigma^2_b` comes after the power."""
        kinds = self.ahead.kinds(5)
        for before in ([], ["SUPERSCRIPT"], ["POWER", "NUMBER"], ["POWER", "OPEN", "NUMBER", "CLOSE"]):
            if kinds[: len(before) + 1] == [*before, "SUBSCRIPT"]:
                subscript = self.ahead[len(before)]
                del self.ahead[len(before)]
                typeset = self.ahead.source.is_latex or not token.isascii()
                if typeset and re.fullmatch("_(?!i[jkt])[a-z0-9][a-z]", subscript):
                    raise self.ahead.error("Ambiguous: put the subscript in braces.", subscript)
                token.end_pos = token.end_pos if before else subscript.end_pos
                return plain_name(subscript)
        return ""

    def _function_spelled(self, name: str, token: Token) -> str | None:
        if name in self.defined:
            return self.defined[name] if isinstance(self.defined[name], str) else None
        is_called = self.ahead.kinds(1)[0] in ("OPEN", "POWER", "PRIME", "SUPERSCRIPT")
        if token in ("γ", r"\gamma") or (name in ("gamma", "psi", "zeta", "phi", "varphi") and not is_called):
            return None  # a constant that the user has yet to define
        any_case = name.lower() if len(name) > 1 and name.lower() != "phi" else name
        spellings = name, any_case, any_case.replace("log_", "log").replace("loge", "log")
        return next((spelling for spelling in spellings if spelling in FUNCTIONS), None)

    def _is_product(self, word: str) -> bool:
        """Tell whether a word is one-letter names run together, as in `vp(1-p)` or `ve^x`."""
        following = self.ahead.kinds(1)[0]
        last = {"POWER": "ef", "OPEN": "fmg", "PRIME": "fmg"}.get(following, "")
        letters = {"v", "p", *self.defined}
        distinct = len(word) == len(set(word)) > 1
        return distinct and set(word[:-1]) <= letters and (word[-1] in letters or word[-1] in last)

    def _function(self, spelling: str, token: Token) -> Token:
        name, derivative, exponent = FUNCTIONS[spelling], 0, 1
        while self.ahead.kinds(1) == ["PRIME"]:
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
                raise self.ahead.error(
                    "Here g is the marginal predictor. For the inverse link, write f.", token
                )
            else:
                raise self.ahead.error(f"Ambiguous: put the power after the argument of {token!s}.", token)
        if derivative > (most := MAX_DERIVATIVES.get(name, 0)):
            allowed = f"at most {most}" if most else "no"
            raise self.ahead.error(f"{token!s} takes {allowed} derivative{'s' * (most != 1)}.", token)
        kind = "FUNCTION" if self.ahead.kinds(1) == ["OPEN"] else "PREFIX"
        if kind == "PREFIX" and (name in ("f", "m", "g", "slope", "phi") or self.ahead.kinds(1) == ["END"]):
            raise self.ahead.error(
                f"{token!s} is a function: write its argument in brackets after it.", token
            )
        return token_at(kind, plain_name(token), token, value=Function(name, spelling, derivative, exponent))

    def _take_function_power(self, token: Token) -> str:
        """Remove and return the 2 of `tanh^2`, the -1 of `logit^{-1}` or the (4) of `f^{(4)}`."""
        if self.ahead.kinds(1) == ["SUPERSCRIPT"]:
            self.ahead.extendleft(reversed(spelled_out(self.ahead.popleft())))
        if plain_name(token) in ("logit", "Phi") and list(islice(self.ahead, 3)) == ["-", "1", "("]:
            return self.ahead.popleft() + self.ahead.popleft()  # copying from a PDF lowered it
        if self.ahead.kinds(1) != ["POWER"]:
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
        raise self.ahead.error(f"Only a whole number can stand as a power of {token!s}.", token)

    def _unknown(self, name: str, token: Token) -> Exception:
        if token in _CODE:
            return self.ahead.error("This is program code. Give just the formula.", token)
        if name in ("O", "o"):
            return self.ahead.error(
                "A remainder such as + O(v^2) must be the last term, outside brackets.", token
            )
        if name.partition("_")[0] in ("sum", "prod", "int", "Sigma"):
            return self.ahead.error("Sums, products and integrals are not read. Write out the terms.", token)
        name = name[:40] or str(token)
        close = difflib.get_close_matches(name, [*VALUES, *FUNCTIONS, *self.defined], 1, 0.7)
        example = "expit" if self.ahead.kinds(1) == ["OPEN"] else "sigma" if name[0] in "st" else "eta"
        hint = f"Did you mean {close[0]}? If not, say" if close else "Say"
        hint += f" what it is with --where, as in {name}={example}."
        return self.ahead.error(f"Unknown name '{name}'. {hint}", token)
