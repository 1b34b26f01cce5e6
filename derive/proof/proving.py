"""Takes a theorem through the door to the kernel, gives the kernel its search, and words the verdict."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from derive.algebra.terms import Term, Unsupported, nodes, uses
from derive.proof.advice import advice
from derive.proof.door import statement_of
from derive.proof.kernel.checker import judge
from derive.proof.kernel.facts import NOT_SHOWN, Search
from derive.proof.kernel.logic import Unproved, both
from derive.proof.kernel.statement import Statement
from derive.proof.kernel.witness import Scenario
from derive.proof.search.effort import Attempts
from derive.proof.search.guessing import guesses
from derive.proof.search.hints import hints
from derive.proof.search.regions import regions
from derive.proof.showing import lines, text
from derive.proof.theorem import Result, Theorem
from derive.proof.ties import TWO_MEANINGS, chance_conditions
from numeric.errors import InputError


def prove(theorem: Theorem) -> Result:
    """Check a theorem. It is `proved`, `refuted` with a certified witness, or `undecided`.

    >>> from sympy import Symbol, exp
    >>> x = Symbol("x", real=True)
    >>> prove(Theorem("tangent", exp(x) >= 1 + x)).status
    'proved'
    >>> prove(Theorem("too strict", exp(x) > 1 + x)).witness
    {'x': '0'}
    """
    if type(theorem) is not Theorem:
        raise InputError(f"prove takes a Theorem, got {type(theorem).__name__}.")
    try:
        statement = statement_of(theorem)
        # Apart, so that a vain attempt at a proof leaves the search for a witness its steps.
        search = Search(Attempts().tries, hints, partial(guesses, Attempts().tries), regions)
        found = judge(statement, search)
        if found.status == "refuted" and (guards := chance_conditions(*statement.claims)):
            # A witness must stand under both meanings. A proof outcome by outcome already does.
            found = judge(replace(statement, assumptions=(*statement.assumptions, *guards)), search)
            if found.status != "refuted":
                raise Unproved(guards[0], TWO_MEANINGS)
        reason, witness = (
            _reason(found.gap) if found.gap else "",
            found.witness and _witness(statement, *found.witness),
        )
        return Result(theorem, found.status, reason, witness, found.lemmas, found.uses, lines(statement))
    except Exception as error:  # whatever SymPy raises, it is not a proof
        return Result(theorem, "undecided", _reason(error))


def by_theorem(results: Iterable[Result]) -> list[list[Result]]:
    """Group the cases of each theorem, with one that is refuted or undecided first."""
    groups: dict[object, list[Result]] = {}
    for result in results:
        groups.setdefault(result.theorem.name if result.theorem.case else result.theorem, []).append(result)
    order = ("refuted", "undecided", "proved")
    return [sorted(group, key=lambda result: order.index(result.status)) for group in groups.values()]


def _reason(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    if not isinstance(error, Unproved | Unsupported):
        return f"it could not be read: {type(error).__name__}: {error}"
    words = "".join(text(part) if isinstance(part, Term) else str(part) for part in error.args)
    goal = error.args[-1]
    unshown = any(isinstance(part, str) and part.endswith(NOT_SHOWN) for part in error.args)
    # That a divisor is not 0 wants an assumption more often than a step.
    if NOT_SHOWN in error.args or (unshown and uses(goal, ["E", "integrable"])):
        return f"{words}. {advice(goal)}"
    return words


def _witness(statement: Statement, scenario: Scenario, values: dict[Term, Term]) -> dict[str, str]:
    first, second = scenario.outcomes
    bound = {x.args[1] for x in nodes(both(*statement.claims)) if x.head in ("at", "remainder")}
    hidden = {*first.values(), *second.values(), *bound - both(*scenario.formulas).free}
    witness = {x.value: text(values[x]) for x in scenario.unknowns if x not in hidden}
    witness |= {
        b.value: f"{text(values[first[b]])} or {text(values[second[b]])}, equally likely" for b in first
    }
    return witness | scenario.links
