"""The test of an example of a theorem's assumptions, or of a counterexample to its claim."""

from collections.abc import Iterable

from derive.algebra.terms import Term, Unsupported, call, nodes, plus, rewritten, substitute, symbol
from derive.proof.kernel.expectation import is_normal
from derive.proof.kernel.facts import Facts, Search
from derive.proof.kernel.links import FORMULAS
from derive.proof.kernel.logic import Unproved, both, compare, conjuncts
from derive.proof.kernel.points import Valuation
from derive.proof.kernel.reading import OVER_ALL_OUTCOMES, read
from derive.proof.kernel.statement import Statement, instantiated, variables_of


class Scenario:
    """A statement in which each link is `link`, and each variable of any law has two equally likely outcomes.

    Values of the `unknowns` that make all the `formulas` true meet the assumptions and, if `refuting`,
    make the claim defined and false.
    """

    def __init__(self, statement: Statement, link: str, refuting: bool) -> None:
        claim, conditions = statement.conclusion
        whole = nodes(both(*statement.hypotheses, *conditions, claim))
        self.links = {x.value: link for x in whole if x.head in ("f", "link") and x.value not in FORMULAS}
        effects = [x for x in statement.variables if x.head == "random" and not is_normal(x)]
        self.outcomes = [{b: symbol(f"#{i} {b.value}") for b in effects} for i in (1, 2)]
        self.unknowns = [x for x in statement.variables if x.head == "symbol"]
        self.unknowns += [x for outcome in self.outcomes for x in outcome.values()]
        self.formulas = self._concrete([*statement.hypotheses, *conditions * refuting])
        if refuting:
            self.formulas.append(call("not", both(*self._concrete([claim]))))

    def _concrete(self, formulas: Iterable[Term]) -> list[Term]:
        """Return each formula at each outcome."""
        averaged = [rewritten(instantiated(formula, self.links), self._average) for formula in formulas]
        plain = (read(substitute(each, outcome))[0] for each in averaged for outcome in self.outcomes)
        return list(dict.fromkeys(part for each in plain for part in conjuncts(each)))

    def _average(self, node: Term) -> Term:
        if node.head not in OVER_ALL_OUTCOMES:
            return node
        first, second = (substitute(node.args[0], outcome) for outcome in self.outcomes)
        at_each = call(node.head, first), call(node.head, second)
        if node.head == "varies":
            return call("or", *at_each, compare(first, "!=", second))
        return plus(*at_each) / 2 if node.head == "E" else both(*at_each)

    def certify(self, guess: dict[Term, Term], search: Search) -> bool:
        """Say whether a guess is certain to hold: by balls, or else by exact arithmetic."""
        values = {x: guess[x] for x in self.unknowns}
        if any(value.free or not all(map(is_normal, variables_of(value))) for value in values.values()):
            return False
        point = Valuation({x: read(value)[0] for x, value in values.items()})
        try:
            Facts(search).establish(both(*(call("defined", value) for value in values.values())))
            for formula in self.formulas:
                if not point.holds(formula):
                    Facts(search).establish(substitute(formula, values))
        except (Unproved, Unsupported):
            return False
        return True
