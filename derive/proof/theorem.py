"""Theorems, their steps and their verdicts: data only. Nothing is checked until `prove`."""

import traceback
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal

import sympy

# While a proof file runs, every Theorem that is made.
MADE: ContextVar[list["Theorem"] | None] = ContextVar("made", default=None)


class Unproved(Exception):
    """The checker cannot accept something. The message says what."""


def reason_for(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    return (
        str(error)
        if isinstance(error, Unproved)
        else f"it could not be read: {type(error).__name__}: {error}"
    )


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
    # The formulas of `claim`, which may be a list; and the file that made the theorem.
    claims: tuple[Any, ...] = field(init=False, repr=False)
    source: str = field(init=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise TypeError("The first argument of Theorem is its name, a string.")
        object.__setattr__(self, "claims", _as_tuple(self.claim))
        for part in ("assume", "steps"):
            object.__setattr__(self, part, _as_tuple(getattr(self, part)))
        codes = (frame.f_code for frame, _ in traceback.walk_stack(None))
        object.__setattr__(
            self, "source", next((c.co_filename for c in codes if c.co_name == "<module>"), "")
        )
        if (made := MADE.get()) is not None:
            made.append(self)

    def at(self, values: Mapping[Any, Any]) -> "Use":
        """Use this theorem with some of its symbols, random variables or links replaced, all at once."""
        return Use(self, tuple(values.items()))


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


@dataclass(frozen=True)
class Result:
    """The verdict on a theorem. `lemmas` and `uses` include those of the theorems that it uses."""

    theorem: Theorem = field(repr=False)
    status: Literal["proved", "refuted", "undecided"]
    reason: str = ""
    witness: dict[str, str] | None = None
    lemmas: tuple[str, ...] = ()
    uses: tuple[str, ...] = ()

    @property
    def explanation(self) -> str:
        """Why it is not proved."""
        if self.witness is None:
            return self.reason
        where = "; ".join(f"{name} = {value}" for name, value in self.witness.items())
        return f"false at {where}" if where else "false as it stands"


def _as_tuple(given: Any) -> tuple[Any, ...]:
    if given is None:
        return ()
    several = isinstance(given, Iterable) and not isinstance(given, str | sympy.Basic)
    return tuple(given) if several else (given,)
