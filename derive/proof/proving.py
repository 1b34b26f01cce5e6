"""Joins the kernel to the search that feeds it."""

from functools import partial

from derive.proof.effort import Effort
from derive.proof.hints import hints
from derive.proof.kernel.checker import judge
from derive.proof.kernel.facts import Search
from derive.proof.search import guesses
from derive.proof.theorem import Result, Theorem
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
    # Apart, so that a vain attempt at a proof leaves the search for a witness its time.
    return judge(theorem, Search(Effort().tries, hints, partial(guesses, Effort().tries)))
