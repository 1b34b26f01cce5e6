"""The statement of a theorem in plain form."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import sympy
from sympy import Basic, Symbol
from sympy.logic.boolalg import Boolean

from derive.proof.kernel.reading import read, read_formula
from derive.proof.kernel.terms import ForAll, Random, compare, is_random, replace
from derive.proof.theorem import Theorem, Unproved

SIGNS = dict(zero="==", positive=">", negative="<", nonnegative=">=", nonpositive="<=", nonzero="!=")  # noqa: C408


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
