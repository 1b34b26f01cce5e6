"""The statement of a theorem in plain form, and the test of an example or a counterexample."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import sympy
from sympy import Basic, Expr, Symbol
from sympy.logic.boolalg import Boolean

from derive.proof.balls import Point
from derive.proof.facts import Facts
from derive.proof.reading import read, read_formula, substitute
from derive.proof.terms import (
    E,
    ForAll,
    Integrable,
    Random,
    Str,
    Varies,
    compare,
    is_random,
    rebuild,
    replace,
)
from derive.proof.theorem import Theorem, Unproved

SIGNS = {
    "zero": "==",
    "positive": ">",
    "negative": "<",
    "nonnegative": ">=",
    "nonpositive": "<=",
    "nonzero": "!=",
}


class Statement:
    """Each list of formulas is plain, and has the conditions for a formula ahead of it."""

    def __init__(self, theorem: Theorem) -> None:
        if not theorem.claims:
            raise Unproved("there is no claim")
        self.assumptions = [_generalise(each) for each in theorem.assume]
        self.readings = [read_formula(each) for each in self.assumptions]
        claims = [read_formula(each) for each in theorem.claims]
        self.claim = sympy.And(*(plain for plain, _ in claims))
        self.conditions = list(dict.fromkeys(need for _, needs in claims for need in needs))

        if is_bound(sympy.Tuple(*theorem.assume, *theorem.claims)):
            raise Unproved("the name of a symbol cannot begin with ∀")
        written = sympy.Tuple(*self.assumptions, *theorem.claims).atoms(Symbol)
        for name, count in Counter(symbol.name for symbol in written).items():
            if count > 1:
                raise Unproved(f"two different symbols are named {name}")
        self.symbols = {
            read(symbol)[0]: symbol for symbol in sorted(written, key=str) if not is_bound(symbol)
        }
        self.declared = declared(written)
        self.is_random = any(isinstance(symbol, Random) for symbol in written)
        self.hypotheses = self.declared + [part for plain, needs in self.readings for part in (*needs, plain)]


def _generalise(assumption: Any) -> Any:
    """Write ForAll(x, P) as P of a bound symbol, which nothing else names: to prove it is to prove all."""
    if not isinstance(assumption, ForAll):
        return assumption
    variables, formula = assumption.args
    if any(type(x) is not Symbol for x in variables) or declared(variables):
        raise Unproved("the variables of ForAll must be symbols that are merely real")
    if is_random(formula):
        raise Unproved("a ForAll can speak of a random variable only under E")
    return replace(formula, {x: bound(x) for x in variables})


def bound(symbol: Symbol) -> Symbol:
    return Symbol(f"∀{symbol.name}", real=True)


def unbound(symbol: Symbol) -> Symbol:
    return Symbol(symbol.name.removeprefix("∀"), real=True)


def is_bound(node: Basic) -> bool:
    return any(symbol.name.startswith("∀") for symbol in node.free_symbols)


def declared(symbols: Iterable[Symbol]) -> list[Boolean]:
    """Return what `Symbol("x", positive=True)` and its like assume."""
    facts = []
    for symbol in sorted(symbols, key=str):
        x = Symbol(symbol.name, real=True)
        facts += [compare(x, sign, 0) for name, sign in SIGNS.items() if getattr(symbol, f"is_{name}")][:1]
        facts += [compare(sympy.floor(x), "==", x)] if symbol.is_integer else []
    return facts


@dataclass(frozen=True)
class Shape:
    """Particular links, and a law of two equally likely outcomes, for a statement about all."""

    links: dict[Basic, Str]
    outcomes: tuple[dict[Basic, Symbol], ...]

    def cases(self, formulas: Iterable[Boolean]) -> list[Boolean]:
        """Return each formula at each outcome."""
        concrete = [self._expect(self._link(formula)) for formula in formulas]
        return list(dict.fromkeys(replace(each, outcome) for each in concrete for outcome in self.outcomes))

    def _link(self, formula: Boolean) -> Boolean:
        return read(replace(formula, self.links))[0]

    def _expect(self, node: Basic) -> Basic:
        node = rebuild(node, [self._expect(arg) for arg in node.args])
        if not isinstance(node, E | Varies | Integrable):
            return node
        values = [replace(node.args[0], outcome) for outcome in self.outcomes]
        if isinstance(node, E):
            return sympy.Add(*(E(value) if is_random(value) else value for value in values)) / 2
        if isinstance(node, Integrable):
            return sympy.And(*map(Integrable, filter(is_random, values)))
        return sympy.Or(*map(Varies, filter(is_random, values)), compare(values[0], "!=", values[1]))


def certain(statement: Statement, formulas: list[Boolean], values: dict[Symbol, Expr]) -> bool:
    """Say whether all the formulas are true at `values`: by balls, or else by exact arithmetic."""
    for plain, symbol in statement.symbols.items():
        wanted = {} if isinstance(symbol, Random) else symbol.assumptions0
        if any(getattr(values[plain], f"is_{name}") is not truth for name, truth in wanted.items()):
            return False
    point = Point(values)
    if not all(point.enclose(symbol).is_finite() for symbol in values):
        return False
    if any(point.holds(formula) is False for formula in formulas):
        return False
    try:
        for formula in formulas:
            if not point.holds(formula):
                Facts().establish(substitute(formula, values))
    except (Unproved, TypeError, ValueError):  # SymPy raises the last two of a value that is not real
        return False
    return True
