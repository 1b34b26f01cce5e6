"""The symbols of these tests, and two ways to try a claim."""

import sympy
from sympy import Symbol

from derive.proof import (
    Link,
    Normal,
    Random,
    Theorem,
    expit,
    prove,
)
from derive.proof.kernel.checker import Proof
from derive.proof.kernel.facts import Search

x, y, s, t = sympy.symbols("x y s t", real=True)
p, b, z, f = Symbol("p", positive=True), Random("b"), Normal("z"), Link("f")
q = expit(b)


def verdict(claim, assume=(), steps=()):
    return prove(Theorem("it", claim, assume, steps))


def search(hints=(), guess=None):
    """Quick tries, and only the suggestions given."""
    return Search(
        lambda: [("qfnra-nlsat", 20_000, 60_000)],
        lambda *_: [list(hints)],
        lambda *_: [] if guess is None else [{key: sympy.S(value) for key, value in guess.items()}],
    )


def derive(claim, assume=(), steps=()):
    Proof(Theorem("it", claim, assume, steps), search())._derive()
