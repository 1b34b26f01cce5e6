"""Looks up names, with the subscripts, primes and powers that belong to them."""

import difflib
import re
import unicodedata
from collections.abc import Callable, Mapping
from itertools import islice
from typing import Any, NamedTuple

from lark import Token

from derive.algebra.terms import Term, call, plus, symbol
from derive.algebra.variables import ETA, SIGMA, B, P, V
from derive.reading.background import Background
from derive.reading.lookahead import Lookahead, spelled_out, token_at
from derive.reading.vocabulary import (
    AVERAGES,
    DERIVATIVES,
    FUNCTIONS,
    INVERSES,
    KEYWORDS,
    MAX_POLYGAMMA,
    SUBSCRIPT,
    VALUES,
)

MAX_DERIVATIVES = {"f": 24, "psi": MAX_POLYGAMMA, "m": 24, "g": 1, "Phi": 1}
NAMES = ("NAME", "STYLED", "HATTED")
_MODULES = re.compile(
    r"^(?:(?:np|numpy|math|sp|scipy|special|sc|stats|st|ss|mp|mpmath|sympy|torch|jnp|jax|tf|nn|Math)\.(?=[A-Za-z]{2}|e$)|\w+::)+"
)
_IDENTIFIER = re.compile(r"[A-Za-z]\w*(?:\.\w+)*", re.ASCII)
_TRANSPOSE = re.compile(r"'|\^\s*(?:\\prime|\\top|T|\{\s*(?:\\prime|\\top|T|\\math[a-z]+\{T\})\s*\})|ᵀ")
# In the shape of the tokens after a name: its primes and power, and then a bracket unlike that of m(1 - m).
_CALLED = re.compile(r"'*(?:²|\^(?:s?n|\(+s?n\)+))?\((?!(?=[^)]*x)(?=[^)]*s)[ns*^²x]*\))")
_MARKUP = re.compile(
    r"\\(?:operatorname\*?|math[a-z]+|text[a-z]*|mbox|boldsymbol|bm(?![a-z])|rm|(?:wide)?hat)|[\\{}\s]"
)
_INTERCEPT = re.compile("[bu](_.*)?")
_ROMAN = {"iii": "3", "iv": "4", "vi": "6", "viii": "8"}
_CODE = {"import", "lambda", "function", "def", "eval", "exec", "open", "for", "if", "return", "system"}


class Callee(NamedTuple):
    name: str
    spelling: str = ""
    derivative: int = 0
    exponent: int = 1
    is_named: bool = False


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

    def __init__(self, ahead: Lookahead, defined: Mapping[str, Any], background: Background) -> None:
        self.ahead, self.defined, self.background = ahead, defined, background
        # For each variable, the subscript and the whole name with which it first came.
        self.subscripts: dict[Term, tuple[str, str]] = {}
        self.in_remainder = False

    def read(self, token: Token, last: Token | None) -> list[Token]:
        """Return the token that a name stands for, or none if it was put back letter by letter."""
        stem = self._take_identifier(token) or plain_name(token)
        subscript = self.take_subscript(token)
        name, previous = stem + subscript, last and last.type
        if self.ahead.kinds(1) == ["EQUALS"] and previous in ("OPEN", "_COMMA") and name in KEYWORDS:
            self.ahead.popleft()
            return [token_at("KEYWORD", KEYWORDS[name], token)]
        if name in ("T", "F") and previous == "KEYWORD":
            name = {"T": "TRUE", "F": "FALSE"}[name]
        if name.lower() == "var" and self._take_argument(token, _INTERCEPT.fullmatch):
            return [token_at("VALUE", "v", token, value=self.defined.get("v", V))]
        if self._meaning(name) is P or (name not in self.defined and stem == "p"):
            self._take_argument(token, lambda word: self._meaning(re.sub("_[ijt]+$", "", word)) is ETA)
        if name not in self.defined and (
            found := self._average(stem, subscript, token) or self._named(name, token)
        ):
            return [found]
        if spelling := self._function_spelled(name, token):
            return [self._function(spelling, token)]
        if name in self.defined:
            if self._meaning(name) is symbol(name) and (
                mark := _TRANSPOSE.match(self.ahead.source.text, token.end_pos or 0)
            ):
                self._take_until(token, mark.end())
            return [token_at("VALUE", name, token, value=self.defined[name])]
        after = self.ahead.kinds(2)
        if token == "e" and (after[0] == "NAME" or (after[1] == "NAME" and self.ahead[0] == "-")):
            raise self.ahead.error("Ambiguous: was an exponent lost? Write e^(...) or exp(1).", token)
        if name in VALUES:
            stem, subscript = name, ""
        if stem in VALUES and (not subscript or (VALUES[stem].free and SUBSCRIPT.fullmatch(subscript))):
            self._note_subscript(VALUES[stem], name, subscript, token)
            return [token_at("VALUE", name, token, value=VALUES[stem])]
        if not subscript and token.type == "NAME" and self._is_product(token):
            self.ahead.split(token)
            return []
        if (
            self.background.parameters
            and after[0] != "OPEN"
            and name.isidentifier()
            and not self._refusal(name, token)
        ):
            return [token_at("VALUE", name, token, value=symbol(name))]
        raise self._unknown(name, token)

    def _take_identifier(self, token: Token) -> str | None:
        """Remove the rest of a defined name such as `lin.pred` or `latent_f_var`, and return it whole."""
        word = _IDENTIFIER.match(self.ahead.source.text, token.start_pos or 0, self.ahead.source.end)
        if word and word.end() > (token.end_pos or 0) and (name := plain_name(word[0])) in self.defined:
            self._take_until(token, word.end())
            return name
        return None

    def _take_until(self, token: Token, end: int) -> None:
        while self.ahead and (self.ahead[0].end_pos or 0) <= end:
            token.end_pos = self.ahead.popleft().end_pos

    def _bracketed(self) -> list[Term]:
        """Return the values of the names in the bracket that comes next."""
        meanings = (self._meaning(plain_name(word)) for word in self.ahead.bracketed() if word.type in NAMES)
        return [meaning for meaning in meanings if meaning is not None]

    def _average(self, stem: str, subscript: str, token: Token) -> Token | None:
        """Read E, Var or Cov. With nothing to average, E is 2.718..., and var is v."""
        if stem not in AVERAGES or (subscript and not _INTERCEPT.fullmatch(subscript[1:])):
            return None
        if self.ahead.kinds(1) != ["OPEN"]:
            if VALUES.get(stem) is V or not self.ahead or plain_name(self.ahead[0]) not in ("q", "b", "f"):
                return None
            return token_at("PREFIX", stem, token, value=Callee(AVERAGES[stem], stem))
        if (VALUES.get(stem) is V or stem == "V") and not any(x.is_random for x in self._bracketed()):
            return None
        return token_at("FUNCTION", stem, token, value=Callee(AVERAGES[stem], stem))

    def _named(self, name: str, token: Token) -> Token | None:
        """Read a named quantity: called, or else at eta."""
        name = name.lower() if len(name) > 1 else name
        if name not in self.background.names:
            return None
        is_called = _CALLED.match(self.ahead.shape(token))
        if name in VALUES and not (is_called and ETA in self._bracketed()):
            return None
        if is_called:
            return self._function(name, token)
        if not (order := self._take_primes()):
            return token_at("VALUE", name, token, value=call(name, ETA))
        self._check_order(name, order, token)
        slope = (
            call(DERIVATIVES[name], ETA) if name in DERIVATIVES else call("E", call("f", plus(ETA, B), order))
        )
        return token_at("VALUE", name, token, value=slope)

    def _meaning(self, name: str) -> Term | None:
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

    def _note_subscript(self, variable: Term, name: str, subscript: str, token: Token) -> None:
        """Refuse to drop subscripts that tell two things apart. Beside sigma_b, a bare sigma is another."""
        if self.in_remainder or not (subscript or variable is SIGMA or name.startswith("sigma")):
            return
        first, other = self.subscripts.setdefault(SIGMA if variable is V else variable, (subscript, name))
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
        letters = {"v", "p", "b", "q", *self.defined}
        distinct = len(word) == len(set(word)) > 1
        return distinct and set(word[:-1]) <= letters and (word[-1] in letters or word[-1] in last)

    def _function(self, spelling: str, token: Token) -> Token:
        name, derivative, exponent = FUNCTIONS.get(spelling, spelling), self._take_primes(), 1
        if mark := self._take_function_power(token):
            if mark == "-1" and name in INVERSES and not derivative:
                name = spelling = INVERSES[name]
            elif mark.isdigit():
                exponent = int(mark)
            elif mark.startswith("("):
                derivative += int(mark[1:-1])
            elif (name, mark) == ("g", "-1"):
                raise self.ahead.error(
                    "g is the marginal predictor. Write f for the inverse link, inverse for that of g.",
                    token,
                )
            else:
                raise self.ahead.error(f"Ambiguous: put the power after the argument of {token!s}.", token)
        self._check_order(name, derivative, token)
        kind = "FUNCTION" if self.ahead.kinds(1) == ["OPEN"] else "PREFIX"
        if kind == "PREFIX" and (name in ("f", "phi") or self.ahead.kinds(1) == ["END"]):
            raise self.ahead.error(
                f"{token!s} is a function: write its argument in brackets after it.", token
            )
        function = Callee(name, spelling, derivative, exponent, name in self.background.names)
        return token_at(kind, plain_name(token), token, value=function)

    def _take_primes(self) -> int:
        order = 0
        while self.ahead.kinds(1) == ["PRIME"]:
            prime = self.ahead.popleft()
            order += {"″": 2, "‴": 3}.get(prime) or prime.count("prime") + prime.count("'")
        return order

    def _check_order(self, name: str, order: int, token: Token) -> None:
        if order > (most := MAX_DERIVATIVES.get(name, 0)):
            allowed = f"at most {most}" if most else "no"
            raise self.ahead.error(f"{token!s} takes {allowed} derivative{'s' * (most != 1)}.", token)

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

    @staticmethod
    def _refusal(name: str, token: Token) -> str | None:
        if token in _CODE:
            return "This is program code. Give just the formula."
        if name in ("O", "o"):
            return "A remainder such as + O(v^2) must be the last term, outside brackets."
        if name.partition("_")[0] in ("sum", "prod", "int", "Sigma"):
            return "Sums, products and integrals are not read. Write out the terms, or write E[...]."
        return (
            f"{name} needs brackets after it, as in E[q], Var(q) or Cov(b, q)."
            if name in AVERAGES and name != "V"
            else None
        )

    def _unknown(self, name: str, token: Token) -> Exception:
        if refusal := self._refusal(name, token):
            return self.ahead.error(refusal, token)
        word = _IDENTIFIER.match(self.ahead.source.text, token.start_pos or 0)
        name = word[0] if word and word.end() > (token.end_pos or 0) else name
        name = name[:40] or str(token)
        close = difflib.get_close_matches(
            name, [*VALUES, *FUNCTIONS, *self.background.names, *self.defined], 1, 0.7
        )
        example = "expit" if self.ahead.kinds(1) == ["OPEN"] else "sigma" if name[0] in "st" else "eta"
        hint = f"Did you mean {close[0]}? If not, say" if close else "Say"
        hint += f" what it is with --where, as in {name}={example}."
        return self.ahead.error(f"Unknown name '{name}'. {hint}", token)
