"""The test of an example of a theorem's assumptions, or of a counterexample to its claim."""

from collections.abc import Iterable

import sympy
from sympy import Basic, Expr, Symbol
from sympy.logic.boolalg import Boolean

from derive.proof.kernel.balls import Point
from derive.proof.kernel.expectation import substitute
from derive.proof.kernel.facts import Facts, Search
from derive.proof.kernel.reading import read
from derive.proof.kernel.statement import Statement
from derive.proof.kernel.terms import (
    FORMULAS,
    E,
    Integrable,
    Linked,
    Normal,
    Random,
    Str,
    Varies,
    compare,
    is_random,
    rebuild,
    replace,
)
from derive.proof.theorem import Unproved


class Case:
    """A statement in which each `Link` is `link`, and each `Random` has two equally likely outcomes.

    Values of the `unknowns` that make all the `formulas` true meet the assumptions and, if `refuting`,
    make the claim defined and false.
    """

    def __init__(self, statement: Statement, link: str, refuting: bool) -> None:
        self.symbols = statement.symbols
        whole = sympy.Tuple(*statement.hypotheses, *statement.conditions, statement.claim)
        names = {each.args[0].name for each in whole.atoms(Linked)} - FORMULAS.keys()
        self.links = {Str(name): Str(link) for name in sorted(names)}
        effects = [s for s in self.symbols if isinstance(s, Random) and not isinstance(s, Normal)]
        self.outcomes = [{b: Symbol(f"{b.name}[{i}]", real=True) for b in effects} for i in (1, 2)]
        self.unknowns = [s for s in self.symbols if not isinstance(s, Random)]
        self.unknowns += [symbol for outcome in self.outcomes for symbol in outcome.values()]
        self.formulas = self._concrete(statement.hypotheses)
        if refuting:
            self.formulas += self._concrete(statement.conditions)
            self.formulas.append(sympy.Or(*map(sympy.Not, self._concrete([statement.claim]))))

    def _concrete(self, formulas: Iterable[Boolean]) -> list[Boolean]:
        """Return each formula at each outcome."""
        linked = [self._expect(read(replace(formula, self.links))[0]) for formula in formulas]
        return list(dict.fromkeys(replace(each, outcome) for each in linked for outcome in self.outcomes))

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

    def certify(self, guess: dict[Symbol, Expr], search: Search) -> dict[str, str] | None:
        """Describe the guess if it is certain to hold: by balls, or else by exact arithmetic."""
        values = {symbol: guess[symbol] for symbol in self.unknowns}
        point = Point(values)
        for symbol, value in values.items():
            wanted = self.symbols.get(symbol, symbol).assumptions0
            if any(getattr(value, f"is_{name}") is not truth for name, truth in wanted.items()):
                return None
            if not point.enclose(symbol).is_finite():
                return None
        try:
            for formula in self.formulas:
                if not point.holds(formula):
                    Facts(search).establish(substitute(formula, values))
        except (Unproved, TypeError, ValueError):  # SymPy raises the last two of a value that is not real
            return None
        witness = {s.name: str(values[s]) for s in self.symbols if s in values}
        for b in self.outcomes[0]:
            witness[b.name] = "{} or {}, equally likely".format(*(values[each[b]] for each in self.outcomes))
        return witness | {name.name: link.name for name, link in self.links.items()}
