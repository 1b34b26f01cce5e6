"""Reads a formula into a term. Nothing that a user writes is ever run."""

import numbers
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import sympy
from lark import Lark, Token, UnexpectedToken

from derive.algebra.terms import Term, call, nodes, substitute, symbol
from derive.algebra.variables import ETA, SIGMA, B, Q, V
from derive.reading.background import Background
from derive.reading.builder import Builder
from derive.reading.cleaning import stated_limits
from derive.reading.layout import LEFT_SIDES, check_count, right_side, split_definitions, split_script
from derive.reading.names import plain_name
from derive.reading.pieces import Piece
from derive.reading.predictor import with_eta
from derive.reading.printer import show
from derive.reading.remainders import ErrorOrder
from derive.reading.source import Source
from derive.reading.tokens import Tokens
from derive.reading.vocabulary import AVERAGES, FUNCTIONS, VALUES
from numeric.errors import InputError

Where: TypeAlias = Mapping[Any, Any] | Iterable[str] | str | None
MAX_FREE = 16
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*([_.]+[A-Za-z0-9,]+)*_*(\^?2)?")
_BEFORE_PREDICTOR = re.compile(r",(?![^{},]*\})(?=[^,=()]{1,200}=\s*\\?(?:eta|η)\s*(?:,|$))")
_TRANSPOSE_OR_WORD = re.compile(
    r"\^\s*(?:\{(?:[^{}]|\{T\})*\}|\\?\w+)|\\(?:cdot|times|math[a-z]+|boldsymbol|bm)(?![a-z])|ᵀ"
    r"|(\\?(?:[A-Za-z][A-Za-z0-9]*|[Α-Ωα-ω]))\}?(_\{[^{}]*\}|_[A-Za-z0-9]+|[₀-₉ᵢⱼ]+)?"
)


@dataclass(frozen=True)
class Formula:
    """A formula as read, with the remainder that it claims, if any."""

    tree: Term
    remainder: ErrorOrder | None
    # How many decimal digits its constants span, which sets the working precision.
    digits: int
    # Its free constants, each with its starting value if it was given one.
    free: Mapping[Term, Term | None] = field(default_factory=dict)
    # The limit that its remainder or its wording names.
    limit: str | None = None


def read(formula: Any, where: Where, background: Background) -> Formula:
    """Read text or a SymPy expression, with `where` saying what its other names stand for."""
    text = as_text(formula)
    rest, leading = split_script(Source.of(text))
    body, trailing = split_definitions(rest)
    own, given = _by_name([*leading, *trailing]), _by_name(_definitions(where))
    reader = Reader(own | given, [name for name in _by_name(leading) if name not in given], background)
    body = right_side(body, background, reader.is_quantity)
    tree, remainder = reader.whole(body)
    # Without the word "where", a definition that nothing uses may be the formula that was meant.
    unused = [name for name in own if name.removesuffix("^2") not in reader.used and name in reader.defined]
    if unused and "where" not in text:
        raise body.error(f"{unused[0]} is defined but not used. Give one formula.", own[unused[0]].start)
    limits = sorted(stated_limits(text) | ({remainder.limit} if remainder and remainder.limit else set()))
    if len(limits) > 1:
        raise InputError(f"The remainder and the wording name different limits: {' and '.join(limits)}.")
    return Formula(tree, remainder, reader.builder.digits, reader.free, limit=next(iter(limits), None))


def free_names(free: str | Iterable[str] | None) -> list[str]:
    """Return the names in "a, b" or in a list, each in its one spelling."""
    if not isinstance(free, Iterable | None):
        raise InputError(f"free must list names, got {type(free).__name__}.")
    texts = [free] if isinstance(free, str) else map(str, free or ())
    names = [plain_name(word) for text in texts for word in re.findall(r"(?:\{.*?\}|[^,\s])+", text)]
    for name in names:
        if not name.isidentifier() or not _NAME.fullmatch(name):
            raise InputError(f"--free takes names, got {name!r:.40}. Give a starting value with --where.")
        if VALUES.get(name) in (ETA, SIGMA, V):
            raise InputError(f"{name} is a variable, so it cannot be a free constant.")
    if len(set(names)) > MAX_FREE:
        raise InputError(f"At most {MAX_FREE} constants can be free.")
    return list(dict.fromkeys(names))


def as_text(formula: Any) -> str:
    if isinstance(formula, sympy.Expr):
        return sympy.sstr(formula, order="none", full_prec=False)
    if not isinstance(formula, str | numbers.Real):
        raise InputError(f"A formula must be text or a SymPy expression, got {type(formula).__name__}.")
    return str(formula)


def _definitions(where: Where) -> list[tuple[str, Source]]:
    """`where` is a mapping, or texts such as "mu=eta, c=0.588"."""
    if isinstance(where, Mapping):
        return [(str(name), Source.of(str(meaning))) for name, meaning in where.items()]
    if not isinstance(where, Iterable | None):
        raise InputError(f"where must map names to their meanings, got {type(where).__name__}.")
    pairs = []
    texts = [where] if isinstance(where, str) else where or ()
    for text in (part for whole in texts for part in _BEFORE_PREDICTOR.split(str(whole))):
        first, more = split_definitions(Source.of(text))
        name, equals, meaning = first.part.partition("=")
        if not equals:
            raise InputError(f"--where takes NAME=MEANING, as in mu=eta, got {text!r:.60}.")
        pairs += [(name, Source.of(meaning)), *more]
    return [(name, Source.of(meaning.part)) for name, meaning in pairs]


def _by_name(pairs: Iterable[tuple[str, Source]]) -> dict[str, Source]:
    meanings: dict[str, Source] = {}
    for name, meaning in pairs:
        if plain_name(meaning.part) == "eta" and len(_words(name)) > 1 and not _is_name(name):
            name, meaning = "eta", Source.of(name)
        if meanings.setdefault(_defined_name(name), meaning) is not meaning:
            raise InputError(f"{name.strip():.40} is defined twice.")
    return meanings


def _words(text: str) -> list[str]:
    return [plain_name(stem + subscript) for stem, subscript in _TRANSPOSE_OR_WORD.findall(text) if stem]


def _mentioned(text: str) -> set[str]:
    """Return every name that a definition may use, with or without its dots and subscripts."""
    words = re.findall(r"(?=\b([^\W\d][\w{}]*+))", text) + re.findall(r"[^\W\d][\w.]*", text)
    return set(map(plain_name, words))


def _is_name(text: str) -> bool:
    is_product = re.search(
        r"\w\}?\s*\\(?!math|text|rm)|\w\s+\w|[A-Za-z]β",
        re.sub(r"_\{.*\}|_\\|\\(wide)?hat", "_", text).lstrip("_"),
    )
    return bool(_NAME.fullmatch(plain_name(text.replace("²", "^2")))) and not is_product


def _defined_name(text: str) -> str:
    if not _NAME.fullmatch(name := plain_name(text.replace("²", "^2"))):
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

    def __init__(self, meanings: dict[str, Source], script: list[str], background: Background) -> None:
        self.background = background
        self.defined: dict[str, Any] = {}
        # The values of names within the predictor, which are put in once it has been found.
        self.values: dict[Term, Term] = {}
        self.builder = Builder()
        self.used: set[str] = set()
        # Where `variance` stood, which is both a spelling of v and the name of a quantity.
        self.doubtful: list[tuple[Source, Token]] = []
        self.has_averages = background.quantity is None or background.quantity not in LEFT_SIDES
        check_count(meanings)
        starts = {name: meanings.pop(name) for name in background.free if name in meanings}
        self.defined |= {name: Piece(symbol(name), 0, 0) for name in background.free}
        self.predictor = self._take_predictor(meanings)
        words = {name: _mentioned(meaning.part) for name, meaning in meanings.items()}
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
        self.free = {symbol(name): self._start(name, starts.get(name)) for name in background.free}

    def _start(self, name: str, source: Source | None) -> Term | None:
        if source is None:
            return None
        if not (piece := self.read(source)[0]).constant:
            raise InputError(f"{name} is free, so its definition is a starting value and must be a number.")
        return piece.tree

    def _take_predictor(self, meanings: dict[str, Source]) -> Term | None:
        """Remove and read a definition of eta by names that mean nothing else, as in eta=x'β."""
        words = _words(meanings["eta"].part) if "eta" in meanings else []
        known = {*VALUES, *FUNCTIONS, *self.background.names} - {"b", "q"}
        if not set(words) - set(meanings) or known.intersection(words):
            return None
        self.defined |= {word: Piece(symbol(word), 0, 0) for word in words}
        return self.read(meanings.pop("eta"))[0].tree

    def is_quantity(self, source: Source) -> bool:
        used, doubtful, has_averages = set(self.used), list(self.doubtful), self.has_averages
        try:
            return bool(self.background.is_quantity and self.background.is_quantity(self.whole(source)[0]))
        except InputError:
            return False
        finally:
            self.used, self.doubtful, self.has_averages = used, doubtful, has_averages

    def whole(self, source: Source) -> tuple[Term, ErrorOrder | None]:
        """Read a formula that stands alone, so that nothing in it may be left random."""
        piece, remainder = self.read(source)
        tree = piece.tree
        if self.predictor is not None:
            tree = self._with_eta(tree, self.predictor)
        moved = {node.head for node in nodes(tree) if node.args != (ETA,)} if self.doubtful else ()
        for place, token in self.doubtful:
            if token.type == "VALUE" and self.has_averages:
                advice = f"v for the variance of b, or Var(q) for the quantity {token!s}"
            elif token.type == "FUNCTION" and not self.has_averages and token in moved:
                advice = "v*(...) for a product, or Var(f(... + b)) for the quantity"
            else:
                continue
            raise place.error(f"Ambiguous: write {advice}.", token.start_pos or 0, token.end_pos)
        if loose := next((x for x in (B, Q) if x in tree.free), None):
            meaning = "the random effect" if loose is B else "f(eta + b)"
            raise InputError(
                f"{loose} is {meaning}, so it must stand inside E[...], Var(...) or Cov(..., ...). "
                f"If it is something else, say what with --where, as in {'b=0.5' if loose is B else 'q=1-p'}."
            )
        return tree, remainder

    def _with_eta(self, tree: Term, predictor: Term) -> Term:
        tree = (
            substitute(tree, {predictor: ETA}) if predictor in predictor.free else with_eta(tree, predictor)
        )
        tree = substitute(tree, {x: self.values[x] for x in predictor.free if x in self.values})
        if (left := tree.free & predictor.free) and not self.background.parameters:
            name = min(x.value for x in left)
            raise InputError(
                f"{name} also stands outside eta = {show(predictor)}. Give it a value with --where."
            )
        return tree

    def _define(self, name: str, source: Source) -> None:
        if (spelling := plain_name(source.part)) in FUNCTIONS:
            self.defined[name] = spelling
            return
        piece, _ = self.read(source)
        if name.endswith("^2"):
            name, piece = name[:-2], replace(piece, tree=call("sqrt", piece.tree), rational=None)
        if self.predictor is not None and symbol(name) in self.predictor.free:
            self.values[symbol(name)] = piece.tree
        else:
            self.defined[name] = piece

    def read(self, source: Source) -> tuple[Piece, ErrorOrder | None]:
        parser = _grammar().parse_interactive()
        tokens = Tokens(source, _grammar().lex(source.part), self.defined, self.background)
        try:
            for token in tokens:
                parser.feed_token(token)
                self._note(source, token)
            parsed = parser.feed_eof()
        except UnexpectedToken as error:
            raise _unexpected(source, error.token, tokens.last) from None
        return self.builder.build(source, parsed)

    def _note(self, source: Source, token: Token) -> None:
        self.used.add(name := str(token))
        if token.type in ("FUNCTION", "PREFIX") and token.value.name in AVERAGES.values():
            self.has_averages = True
        elif name in self.background.names and name not in self.defined:
            if name in VALUES:
                self.doubtful.append((source, token))
            elif token.type == "VALUE" or name not in LEFT_SIDES:
                self.has_averages = True


def _unexpected(source: Source, token: Token, last: Token | None) -> InputError:
    if token.type == "$END":
        if last is None:
            return source.error("The formula is empty.", source.start)
        return source.error("The formula ends too soon.", last.end_pos or 0)
    start = token.start_pos or 0
    hints = {"EQUALS": " Give one formula.", "_COMMA": " A decimal point is written '.'."}
    shown = source.text[start : token.end_pos][:20]
    return source.error(f"Unexpected {shown!r}.{hints.get(token.type, '')}", start, token.end_pos)
