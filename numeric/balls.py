"""Working precision for Arb's ball arithmetic, and for a private mpmath context."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import flint


class _Turns:
    """FLINT has one precision for the whole process, so threads must take turns."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.outer: list[int] = []  # the precisions to go back to

    def forget_other_threads(self) -> None:
        """A forked child has none of them, so a turn that one of them held would never end."""
        if self.lock.acquire(blocking=False):
            self.lock.release()
            return
        if self.outer:
            flint.ctx.prec = self.outer[0]
        self.lock, self.outer = threading.RLock(), []


_TURNS = _Turns()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_TURNS.forget_other_threads)


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Compute with `bits` of precision, then put the caller's precision back."""
    with _TURNS.lock:
        _TURNS.outer.append(flint.ctx.prec)
        try:
            flint.ctx.prec = bits
            yield
        finally:
            flint.ctx.prec = _TURNS.outer.pop()


@cache
def private_context() -> Any:
    """Return the mpmath context that `working` lends."""
    import mpmath

    return mpmath.MPContext()


@contextmanager
def working(bits: int) -> Iterator[Any]:
    """Take Arb and the private mpmath context for this thread, at a precision of `bits`.

    The turn also covers mpmath's caches of pi and log 2, which are not safe to grow from two threads.
    """
    with precision(bits), private_context().workprec(bits):
        yield private_context()
