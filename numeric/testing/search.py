"""Hypothesis runs that come out the same for every caller, and write nothing to disk.

Into its draws of integers and floats Hypothesis mixes the literals of every local module that happens to be
imported, and caches those under ./.hypothesis. No setting turns that off, but its booleans are left alone.
So a strategy for `counterexample` takes all its numbers from `whole_numbers`.
"""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, reduce
from typing import TypeVar

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity
from hypothesis import strategies as st

Drawn = TypeVar("Drawn")
Finding = TypeVar("Finding")

# Held while state that all threads share is set aside and put back: random seeds, and warning filters.
ONE_AT_A_TIME = threading.RLock()
_LAST_STEP = 2**13 - 1


class _Found(Exception):
    """Tells Hypothesis that an input failed."""


@cache
def whole_numbers(low: int, high: int) -> st.SearchStrategy[int]:
    """Draw from `low` to `high`, one binary digit at a time. It shrinks toward `low`."""
    digits = st.tuples(*[st.booleans()] * (high - low).bit_length())
    return digits.map(lambda bits: low + reduce(lambda n, bit: 2 * n + bit, bits, 0) % (high - low + 1))


def shares() -> st.SearchStrategy[float]:
    """Draw from a fine and even grid on [0, 1], ends included."""
    return whole_numbers(0, _LAST_STEP).map(lambda step: step / _LAST_STEP)


def counterexample(
    strategy: st.SearchStrategy[Drawn],
    judge: Callable[[Drawn], Finding | None],
    *,
    examples: int,
    seed: int = 0,
    shrink: bool = True,
) -> Finding | None:
    """Return what `judge` says of the simplest input that it objects to, or None if there is none.

    `judge` returns None for a good input. It may steer the search with `hypothesis.target`.

    >>> counterexample(whole_numbers(0, 100), lambda n: f"{n} is large" if n > 7 else None, examples=100)
    '8 is large'
    """
    last: Finding | None = None

    settings = hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=examples,
        phases=[Phase.generate, Phase.target, *([Phase.shrink] if shrink else [])],
        database=None,
        deadline=None,
        verbosity=Verbosity.quiet,
        suppress_health_check=list(HealthCheck),
    )

    def search(drawn: Drawn) -> None:
        nonlocal last
        if (finding := judge(drawn)) is not None:
            last = finding
            raise _Found

    # `given` refuses to be called inside a caller's own @given test, and a new thread is inside none.
    # The search itself stays on this thread, since the code under test may be bound to it.
    with ThreadPoolExecutor(1) as elsewhere:
        given = elsewhere.submit(hypothesis.given, strategy).result()
    with ONE_AT_A_TIME, suppress(_Found):
        hypothesis.seed(seed)(settings(given(search)))()
    return last


def sample(strategy: st.SearchStrategy[Drawn], examples: int) -> list[Drawn]:
    """Return the inputs that a search would try."""
    drawn: list[Drawn] = []
    counterexample(strategy, drawn.append, examples=examples)
    return drawn
