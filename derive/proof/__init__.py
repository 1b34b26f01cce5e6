"""A small proof checker. `checker.py` is the place to start reading."""

from derive.proof.checker import prove
from derive.proof.lemmas import (
    LEMMAS,
    by_parts,
    change_of_variable,
    fundamental_theorem,
    heat_uniqueness,
    jensen,
    positivity,
    taylor,
)
from derive.proof.loader import load
from derive.proof.terms import (
    At,
    Defined,
    E,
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
from derive.proof.theorem import Result, Theorem, instance
from derive.proof.writers import write

__all__ = [
    "LEMMAS",
    "At",
    "Defined",
    "E",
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
