"""Judges a theorem: derives its claim from its assumptions step by step, or certifies a witness."""

from typing import Any, Literal, NamedTuple
from weakref import WeakKeyDictionary

from derive.algebra.terms import Term, Unsupported, call, nodes, substitute, symbol, uses
from derive.proof.kernel.expectation import is_normal
from derive.proof.kernel.facts import Facts, Search
from derive.proof.kernel.lemmas import BOUNDS, DIFFERENTIATION, TAYLOR, rule_of
from derive.proof.kernel.links import FORMULAS
from derive.proof.kernel.logic import TRUE, Unproved, both, implies
from derive.proof.kernel.reading import read
from derive.proof.kernel.statement import (
    BOUND,
    Citation,
    Statement,
    Use,
    generalised,
    instantiated,
    is_bound,
    variables_of,
)
from derive.proof.kernel.witness import Scenario


class Judgement(NamedTuple):
    status: Literal["proved", "refuted", "undecided"]
    gap: Exception | None = None
    witness: tuple[Scenario, dict[Term, Term]] | None = None
    lemmas: tuple[str, ...] = ()
    uses: tuple[str, ...] = ()


# Only the checker writes here, so a theorem cannot bring its own verdict.
_JUDGED: "WeakKeyDictionary[Statement, Judgement]" = WeakKeyDictionary()


def judge(statement: Statement, search: Search) -> Judgement:
    if statement not in _JUDGED:
        try:
            _JUDGED[statement] = Proof(statement, search).judgement()
        except Exception as error:  # whatever FLINT or z3 raises, it is not a proof
            _JUDGED[statement] = Judgement("undecided", error.with_traceback(None))
    return _JUDGED[statement]


class Proof:
    def __init__(self, statement: Statement, search: Search) -> None:
        self.statement, self.search, self.facts = statement, search, Facts(search)
        self.constrained = both(*statement.hypotheses).free
        self.lemmas: set[str] = set()
        self.uses: dict[str, None] = {}

    def judgement(self) -> Judgement:
        """Raise `Unproved` if the theorem is neither proved nor refuted."""
        witness, gap = self.find(refuting=True, thorough=False), None
        if witness is None:
            try:
                self.derive()
            except Unproved as failure:
                witness, gap = self.find(refuting=True, thorough=True), failure
        if witness is not None:
            lemmas = (BOUNDS,) * uses(both(*witness[0].formulas), ["E"])
            return Judgement("refuted", witness=witness, lemmas=lemmas)
        if self.find(refuting=False, thorough=True) is None:
            if self.facts.exclude(TRUE):
                raise Unproved("the assumptions contradict each other")
            raise gap or Unproved("the assumptions may contradict each other: no example of them was found")
        if gap is not None:
            raise gap
        if self.facts.rests_on_bounds or any(map(_is_enclosed, nodes(both(*self.facts.known)))):
            self.lemmas.add(BOUNDS)
        return Judgement("proved", lemmas=tuple(sorted(self.lemmas)), uses=tuple(self.uses))

    def find(self, refuting: bool, thorough: bool) -> tuple[Scenario, dict[Term, Term]] | None:
        """Return a certified counterexample, or example of the assumptions."""
        for link in ("expit", "cauchy"):
            scenario = Scenario(self.statement, link, refuting)
            for guess in self.search.guesses(scenario, thorough):
                if scenario.certify(guess, self.search):
                    return scenario, guess
            if not (scenario.links and thorough):
                break
        return None

    def derive(self) -> None:
        """Raise `Unproved` unless the claim follows."""
        statement = self.statement
        self._note_lemmas(*statement.assumptions)
        self._assume()
        steps = {f"step {number}": step for number, step in enumerate(statement.steps, start=1)}
        for place, step in (steps | {"the claim": both(*statement.claims)}).items():
            try:
                self._step(step)
            except (Unproved, Unsupported) as failure:
                raise Unproved(f"{place}: ", *failure.args) from None

    def _assume(self) -> None:
        """Admit each assumption once the others show that it is defined, whatever their order."""
        waiting = sorted(dict.fromkeys(self.statement.readings), key=lambda reading: len(reading[1]))
        while waiting:
            failures = {}
            for plain, conditions in waiting:
                try:
                    self.facts.require(conditions)
                    if not is_bound(plain):
                        self.facts.add(plain)
                except Unproved as failure:
                    failures[plain, conditions] = failure
            if len(failures) == len(waiting):
                raise Unproved("an assumption ", *failures[waiting[0]].args)
            waiting = list(failures)

    def _step(self, step: Term | Use | Citation | Unproved) -> None:
        if isinstance(step, Unproved):
            raise Unproved(*step.args)
        if isinstance(step, Term):
            self.facts.establish(step)
            self._note_lemmas(step)
        elif isinstance(step, Citation):
            self._cite(step)
        elif isinstance(step.source, Statement):
            values, defined = _replacements(step)
            self.facts.establish(defined)
            self._use(step.source, values)
        else:
            plain = read(generalised(step.source))[0]
            if step.source.head != "forall" or plain not in self.statement.hypotheses:
                raise Unproved(step.source, " is not a ForAll assumption of this theorem")
            values, defined = _replacements(step)
            here = substitute(plain, {symbol(f"{BOUND}{x}"): value for x, value in values.items()})
            self.facts.assume(implies(both(*read(defined)[1]), here))

    def _cite(self, citation: Citation) -> None:
        rule = rule_of(citation)
        if len({x for x in rule.generic if x.head == "symbol"}) < len(rule.generic):
            raise Unproved(f"{citation.name} needs distinct symbols for its variables")
        for x in rule.generic:
            if x in self.constrained or x in both(*rule.fixed).free:
                raise Unproved(x, " must stand for any real number: choose a symbol not used elsewhere")
        usual, self.facts.steps = self.facts.steps, rule.steps
        for need in rule.needs:
            self.facts.establish(need)
        self.facts.steps = usual
        for conclusion in rule.gives:
            self.facts.assume(conclusion)
        self._note_lemmas(*rule.needs, *rule.gives)
        self.lemmas.add(citation.name)

    def _use(self, theorem: Statement, values: dict[Any, Any]) -> None:
        if (earlier := judge(theorem, self.search)).status != "proved":
            raise Unproved(f"it uses {theorem.name}, which is {earlier.status}")
        if any(x.is_random for x in theorem.variables):
            for x, value in values.items():
                if isinstance(x, Term) and value.is_random and not x.is_random:
                    raise Unproved(x, f" is a constant in {theorem.name}, and cannot become random")
        for hypothesis in theorem.hypotheses:
            here = instantiated(hypothesis, values)
            if not is_bound(here) or read(here)[0] not in self.statement.hypotheses:
                # What holds of an x that nothing is assumed of holds for all x.
                names = {x: symbol(x.value.removeprefix(BOUND)) for x in here.free if is_bound(x)}
                taken = self.constrained | here.free
                self.facts.establish(substitute(here, {x: y for x, y in names.items() if y not in taken}))
        claim, conditions = theorem.conclusion
        for conclusion in (*conditions, claim):
            self.facts.assume(instantiated(conclusion, values))
        self.lemmas.update(earlier.lemmas)
        self.uses.update(dict.fromkeys([*earlier.uses, theorem.name]))

    def _note_lemmas(self, *formulas: Term) -> None:
        """Record the two lemmas that reading applies."""
        limits = [node for node in nodes(both(*formulas)) if node.head in ("D", "remainder")]
        self.lemmas.update(TAYLOR for node in limits if node.head == "remainder")
        self.lemmas.update(DIFFERENTIATION for node in limits if uses(node, ["E"]))


def _is_enclosed(node: Term) -> bool:
    """Whether this is a number that only the bounds can work out."""
    return node.head == "E" and not node.free and all(map(is_normal, variables_of(node)))


def _replacements(use: Use) -> tuple[dict[Any, Any], Term]:
    """Return the values in plain form, and the formula that they are defined. A link is given by its name."""
    for key, value in use.values:
        link = isinstance(key, str) and isinstance(value, str) and key not in FORMULAS
        variable = (
            isinstance(key, Term) and isinstance(value, Term) and key in key.free and not is_normal(key)
        )
        if not (variable or (link and isinstance(use.source, Statement))):
            raise Unproved(key, " cannot be replaced by ", value)
    values = {key: value if isinstance(value, str) else read(value)[0] for key, value in use.values}
    return values, both(*(call("defined", value) for _, value in use.values if isinstance(value, Term)))
