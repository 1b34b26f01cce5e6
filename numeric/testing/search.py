"""Hypothesis runs that come out the same for every caller, and write nothing to disk."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar
from unittest import mock

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity, control
from hypothesis.internal.conjecture import providers
from hypothesis.strategies import SearchStrategy

Drawn = TypeVar("Drawn")
Finding = TypeVar("Finding")

_one_search_at_a_time = threading.RLock()


class _Found(Exception):
    """Tells Hypothesis that an input failed."""


def counterexample(
    strategy: SearchStrategy[Drawn],
    judge: Callable[[Drawn], Finding | None],
    *,
    examples: int,
    seed: int = 0,
    shrink: bool = True,
) -> Finding | None:
    """Return what `judge` says of the simplest input that it objects to, or None if there is none.

    `judge` returns None for a good input. It may steer the search with `hypothesis.target`.

    >>> from hypothesis.strategies import integers
    >>> counterexample(integers(0, 100), lambda n: f"{n} is large" if n > 9 else None, examples=100)
    '10 is large'
    """
    last: Finding | None = None

    settings = hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=examples,
        phases=[Phase.generate, Phase.target, *([Phase.shrink] if shrink else [])],
        backend="hypothesis",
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

    with _isolated(), suppress(_Found):
        hypothesis.seed(seed)(settings(hypothesis.given(strategy)(search)))()
    return last


def sample(strategy: SearchStrategy[Drawn], examples: int) -> list[Drawn]:
    """Return the inputs that a search would try."""
    drawn: list[Drawn] = []
    counterexample(strategy, drawn.append, examples=examples)
    return drawn


@contextmanager
def _isolated() -> Iterator[None]:
    # Hypothesis mixes the literals of every imported local module into its draws, and caches them
    # under ./.hypothesis. It also objects to running inside a caller's own @given test.
    # No public setting turns off either.
    with (
        _one_search_at_a_time,
        mock.patch.object(providers, "_get_local_constants", providers.Constants),
        mock.patch.object(providers, "CONSTANTS_CACHE", type(providers.CONSTANTS_CACHE)(1024)),
        control._current_build_context.with_value(None),
    ):
        yield
