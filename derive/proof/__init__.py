"""A small proof checker. All that it trusts is in `kernel/`; the rest searches, loads and prints."""

from derive.proof.kernel.lemmas import LEMMAS
from derive.proof.language import (
    At,
    Defined,
    E,
    Equivalent,
    ForAll,
    Integrable,
    Link,
    Normal,
    Phi,
    Random,
    Remainder,
    Var,
    Varies,
    cauchy,
    expit,
    gompertz,
    logit,
)
from derive.proof.loader import load
from derive.proof.proving import prove
from derive.proof.steps import (
    by_parts,
    certified_bound,
    change_of_variable,
    fundamental_theorem,
    heat_uniqueness,
    instance,
    jensen,
    positivity,
    taylor,
)
from derive.proof.theorem import Result, Theorem
from derive.proof.writers import write

__all__ = [
    "LEMMAS",
    "At",
    "Defined",
    "E",
    "Equivalent",
    "ForAll",
    "Integrable",
    "Link",
    "Normal",
    "Phi",
    "Random",
    "Remainder",
    "Result",
    "Theorem",
    "Var",
    "Varies",
    "by_parts",
    "cauchy",
    "certified_bound",
    "change_of_variable",
    "expit",
    "fundamental_theorem",
    "gompertz",
    "heat_uniqueness",
    "instance",
    "jensen",
    "load",
    "logit",
    "positivity",
    "prove",
    "taylor",
    "write",
]
