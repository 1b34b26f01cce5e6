"""The symbols of these tests, and two ways to try a claim."""

import sympy
from sympy import Symbol

from derive.algebra.conversion import from_sympy
from derive.proof import (
    Link,
    Normal,
    Random,
    Theorem,
    door,
    expit,
    prove,
    proving,
)
from derive.proof.kernel.checker import Proof
from derive.proof.kernel.facts import Search
from derive.proof.kernel.logic import Unproved
from derive.proof.kernel.reading import read

x, y, s, t = sympy.symbols("x y s t", real=True)
p, b, z, f, g = Symbol("p", positive=True), Random("b"), Normal("z"), Link("f"), Link("g")
q = expit(b)


def compare(left, sign, right):
    return sympy.Rel(left, right, sign, evaluate=False)


def term(node):
    return from_sympy(sympy.S(node), door._other)


def plain(node):
    return read(term(node))[0]


def verdict(claim, assume=(), steps=()):
    return prove(Theorem("it", claim, assume, steps))


def search(hints=(), guess=None):
    """Quick tries, and only the suggestions given."""
    return Search(
        lambda: [("qfnra-nlsat", 20_000, 60_000)],
        lambda *_: [list(map(term, hints))],
        lambda *_: [] if guess is None else [{term(key): term(value) for key, value in guess.items()}],
    )


def derive(claim, assume=(), steps=()):
    try:
        Proof(door.statement_of(Theorem("it", claim, assume, steps)), search()).derive()
    except Unproved as failure:
        raise Unproved(proving._reason(failure)) from None
