"""Theorems, their steps and their verdicts: data only. Nothing is checked until `prove`."""

import sys
import traceback
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import sympy

from derive.proof.kernel.statement import Use
from derive.proof.language import as_tuple
from derive.proof.written.call_site import reread

# Under this name a proof file's module holds every Theorem that was made while it ran.
MADE = "__theorems__"


@dataclass(frozen=True, eq=False)
class Theorem:
    """For all real values of its symbols that meet `assume`, `claim` is defined and true.

    A step is a formula, an earlier theorem, `theorem.at(...)`, `instance(...)` or a standard lemma.
    Each must follow from the assumptions and the steps before it, and the claim from all of them.

    >>> from derive.proof import prove
    >>> m, w = sympy.symbols("m w", real=True)
    >>> prove(Theorem("shrinks", assume=[m > 0, m < 1, w > 0], claim=1 - w / (m * (1 - m)) < 1)).status
    'proved'
    """

    name: str
    claim: Any
    assume: Any = ()
    steps: Any = ()
    about: str = ""
    # Theorems that have one name and each a `case`, such as "order 2", are reported and counted as one.
    case: str = ""
    # The formulas of `claim`, which may be a list; and the file that made the theorem.
    claims: tuple[Any, ...] = field(init=False, repr=False)
    source: str = field(init=False, repr=False)
    # Why the formulas may not be those that were written.
    doubt: str = field(init=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise TypeError("The first argument of Theorem is its name, a string.")
        caller = sys._getframe(2)
        frames = (frame for frame, _ in traceback.walk_stack(caller))
        module = next((frame for frame in frames if frame.f_code.co_name == "<module>"), None)
        written, doubt = reread(caller, {"claim": as_tuple(self.claim), "assume": as_tuple(self.assume)})
        claims = written["claim"]
        vars(self).update(
            claim=claims[0] if len(claims) == 1 and isinstance(self.claim, sympy.Basic) else claims,
            claims=claims,
            assume=written["assume"],
            doubt=doubt,
            steps=as_tuple(self.steps),
            source=module.f_code.co_filename if module else "",
        )
        if module and MADE in module.f_globals:
            module.f_globals[MADE].append(self)

    def at(self, values: Mapping[Any, Any]) -> Use:
        """Use this theorem with some of its symbols, random variables or links replaced, all at once."""
        return Use(self, tuple(values.items()))


@dataclass(frozen=True)
class Result:
    """The verdict on a theorem. `lemmas` and `uses` include those of the theorems that it uses."""

    theorem: Theorem = field(repr=False)
    status: Literal["proved", "refuted", "undecided"]
    reason: str = ""
    witness: dict[str, str] | None = None
    lemmas: tuple[str, ...] = ()
    uses: tuple[str, ...] = ()
    # The statement that the kernel was given, a formula a line.
    checked: tuple[str, ...] = field(default=(), repr=False)

    @property
    def explanation(self) -> str:
        """Why it is not proved."""
        if self.witness is None:
            return self.reason
        where = "; ".join(f"{name} = {value}" for name, value in self.witness.items())
        return f"false at {where}" if where else "false as it stands"
