"""A theorem as the kernel holds it: terms, and nothing of SymPy's."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from derive.algebra.terms import Term, nodes, rewritten, symbol
from derive.proof.kernel.logic import Unproved, both
from derive.proof.kernel.reading import Reading, read

# The name of a variable of a ForAll begins with this. Nothing else names it, so to prove it is to prove all.
BOUND = "∀"


@dataclass(frozen=True)
class Use:
    """A step: an earlier theorem, or a `ForAll` assumption, at particular values."""

    source: Any
    values: tuple[tuple[Any, Any], ...] = ()


@dataclass(frozen=True)
class Citation:
    """A step: the name of a standard lemma, and what it is applied to."""

    name: str
    arguments: tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class Statement:
    """A step that could not be translated is the `Unproved` that says why."""

    name: str
    assumptions: tuple[Term, ...]
    claims: tuple[Term, ...]
    steps: tuple[Term | Use | Citation | Unproved, ...] = ()

    @cached_property
    def readings(self) -> list[Reading]:
        return [read(generalised(each)) for each in self.assumptions]

    @cached_property
    def hypotheses(self) -> list[Term]:
        """The assumptions in plain form, each after the conditions for it to be defined."""
        return list(dict.fromkeys(part for plain, needs in self.readings for part in (*needs, plain)))

    @cached_property
    def conclusion(self) -> Reading:
        return read(both(*self.claims))

    @cached_property
    def variables(self) -> list[Term]:
        whole = both(*map(generalised, self.assumptions), *self.claims)
        return sorted((x for x in variables_of(whole) if not is_bound(x)), key=str)


def variables_of(term: Term) -> set[Term]:
    """Return the symbols and random variables, those under E too."""
    return {node for node in nodes(term) if node in node.free}


def instantiated(term: Term, values: Mapping[Any, Any]) -> Term:
    """Replace variables, under E too, and the names of links, all at once."""

    def rule(node: Term) -> Term:
        if node.head in ("f", "link"):
            return Term(node.head, node.args, values.get(node.value, node.value))
        return values.get(node, node) if node in node.free else node

    return rewritten(term, rule)


def generalised(assumption: Term) -> Term:
    """Write forall(P, x, ...) as P of bound symbols."""
    if assumption.head != "forall":
        return assumption
    formula, *variables = assumption.args
    if formula.is_random:
        raise Unproved("a ForAll can speak of a random variable only under E")
    return instantiated(formula, {x: symbol(BOUND + x.value) for x in variables})


def is_bound(term: Term) -> bool:
    return any(x.value.startswith(BOUND) for x in term.free)
