"""Judges a theorem: derives its claim from its assumptions step by step, or certifies a witness."""

from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import sympy
from sympy import Basic

from derive.proof.kernel.expectation import substitute
from derive.proof.kernel.facts import Facts, Search
from derive.proof.kernel.lemmas import DIFFERENTIATION, TAYLOR, rule_of
from derive.proof.kernel.reading import read
from derive.proof.kernel.statement import Statement, bound, is_bound, unbound
from derive.proof.kernel.terms import FORMULAS, E, ForAll, Link, Random, Remainder, Str, is_random
from derive.proof.kernel.witness import Case
from derive.proof.theorem import Citation, Result, Theorem, Unproved, Use, reason_for

# Only the checker writes here, so a theorem cannot bring its own verdict.
_VERDICTS: "WeakKeyDictionary[Theorem, dict[str, Any]]" = WeakKeyDictionary()


def judge(theorem: Theorem, search: Search) -> Result:
    if theorem not in _VERDICTS:
        try:
            verdict = Proof(theorem, search).verdict()
        except Exception as error:  # whatever SymPy or z3 raises, it is not a proof
            verdict = {"status": "undecided", "reason": reason_for(error)}
        _VERDICTS[theorem] = verdict
    return Result(theorem, **_VERDICTS[theorem])


class Proof:
    def __init__(self, theorem: Theorem, search: Search) -> None:
        self.theorem, self.search, self.statement = theorem, search, Statement(theorem)
        self.facts = Facts(search)
        self.lemmas: set[str] = set()
        self.uses: dict[str, None] = {}

    def verdict(self) -> dict[str, Any]:
        """Raise `Unproved` if the theorem is neither proved nor refuted."""
        witness, gap = self._find(refuting=True, thorough=False), None
        if witness is None:
            try:
                self._derive()
            except Unproved as failure:
                witness, gap = self._find(refuting=True, thorough=True), failure
        if witness is not None:
            return {"status": "refuted", "witness": witness}
        if self._find(refuting=False, thorough=True) is None:
            if self.facts.exclude(sympy.true):
                raise Unproved("the assumptions contradict each other")
            raise gap or Unproved("the assumptions may contradict each other: no example of them was found")
        if gap is not None:
            raise gap
        return {"status": "proved", "lemmas": tuple(sorted(self.lemmas)), "uses": tuple(self.uses)}

    def _find(self, refuting: bool, thorough: bool) -> dict[str, str] | None:
        """Return a certified counterexample, or example of the assumptions."""
        for link in ("expit", "cauchy"):
            case = Case(self.statement, link, refuting)
            for guess in self.search.guesses(case, thorough):
                if (found := case.certify(guess, self.search)) is not None:
                    return found
            if not (case.links and thorough):
                break
        return None

    def _derive(self) -> None:
        """Raise `Unproved` unless the claim follows."""
        self._note_lemmas(*self.statement.assumptions, *self.theorem.claims)
        self._assume()
        for number, step in enumerate(self.theorem.steps, start=1):
            try:
                self._step(Use(step) if isinstance(step, Theorem) else step)
            except Unproved as failure:
                raise Unproved(f"step {number}: {failure}") from None
        try:
            self.facts.require(self.statement.conditions)
            self.facts.establish(self.statement.claim)
        except Unproved as failure:
            raise Unproved(f"the claim: {failure}") from None

    def _assume(self) -> None:
        """Admit each assumption once the others show that it is defined, whatever their order."""
        for fact in self.statement.declared:
            self.facts.add(fact)
        waiting = sorted(self.statement.readings, key=lambda reading: len(reading[1]))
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
                raise Unproved(f"an assumption {failures[waiting[0]]}")
            waiting = list(failures)

    def _step(self, step: Any) -> None:
        if isinstance(step, Citation):
            self._cite(step)
        elif isinstance(step, Use) and isinstance(step.source, Theorem):
            values, conditions = _replacements(step.values)
            self.facts.require(conditions)
            self._use(step.source, values)
        elif isinstance(step, Use):
            if not isinstance(step.source, ForAll) or step.source not in self.theorem.assume:
                raise Unproved(f"{step.source} is not a ForAll assumption of this theorem")
            plain, _ = self.statement.readings[self.theorem.assume.index(step.source)]
            values, conditions = _replacements([(bound(x), value) for x, value in step.values])
            self.facts.assume(sympy.Implies(sympy.And(*conditions), substitute(plain, values)))
        else:
            self.facts.establish(step)
            self._note_lemmas(step)

    def _cite(self, citation: Citation) -> None:
        rule = rule_of(citation)
        generic = {symbol.name for symbol in rule.generic if type(symbol) is sympy.Symbol}
        if len(generic) < len(rule.generic):
            raise Unproved(f"{citation.name} needs distinct symbols for its variables")
        if taken := generic & (self._constrained | _names(sympy.Tuple(*rule.fixed))):
            raise Unproved(f"{min(taken)} must stand for any real number: choose a symbol not used elsewhere")
        for need in rule.needs:
            self.facts.establish(need)
        for conclusion in rule.gives:
            self.facts.assume(conclusion)
        self._note_lemmas(*rule.needs, *rule.gives)
        self.lemmas.add(citation.name)

    def _use(self, theorem: Theorem, values: dict[Basic, Basic]) -> None:
        if (result := judge(theorem, self.search)).status != "proved":
            raise Unproved(f"it uses {theorem.name}, which is {result.status}")
        statement = Statement(theorem)
        if any(map(is_bound, [*values, *values.values()])):
            raise Unproved("a bound symbol cannot be named")
        for symbol, value in values.items():
            if statement.is_random and is_random(value) and not isinstance(symbol, Random):
                raise Unproved(f"{symbol} is a constant in {theorem.name}, and cannot become random")
        for hypothesis in statement.hypotheses:
            here = substitute(hypothesis, values)
            if not is_bound(here) or here not in self.statement.hypotheses:
                # What holds of an x that nothing is assumed of holds for all x.
                taken = self._constrained | _names(here)
                free = {x: unbound(x) for x in here.free_symbols if unbound(x).name not in taken}
                self.facts.establish(substitute(here, free))
        for conclusion in (*statement.conditions, statement.claim):
            self.facts.assume(substitute(conclusion, values))
        self.lemmas.update(result.lemmas)
        self.uses.update(dict.fromkeys([*result.uses, theorem.name]))

    def _note_lemmas(self, *formulas: Basic) -> None:
        """Record the two lemmas that reading applies."""
        whole = sympy.Tuple(*formulas)
        if whole.has(Remainder):
            self.lemmas.add(TAYLOR)
        if any(part.has(E) for part in whole.atoms(sympy.Derivative, Remainder)):
            self.lemmas.add(DIFFERENTIATION)

    @cached_property
    def _constrained(self) -> set[str]:
        return _names(sympy.Tuple(*self.statement.hypotheses))


def _names(node: Basic) -> set[str]:
    return {symbol.name for symbol in node.free_symbols}


def _replacements(pairs: Any) -> tuple[dict[Basic, Basic], list[Basic]]:
    """Return the replacements in plain form, and the conditions for their values."""
    values: dict[Basic, Basic] = {}
    conditions: list[Basic] = []
    for key, value in pairs:
        if isinstance(key, Link) and key.name not in FORMULAS and isinstance(value, Link):
            values[Str(key.name)] = Str(value.name)
        elif isinstance(key, sympy.Symbol) and isinstance(
            term := sympy.sympify(value, strict=True), sympy.Expr
        ):
            values[read(key)[0]], needs = read(term)
            conditions += needs
        else:
            raise Unproved(f"{key} cannot be replaced by {value}")
    return values, conditions
