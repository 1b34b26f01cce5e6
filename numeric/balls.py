"""Working precision for Arb's ball arithmetic."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import flint

# FLINT has one precision for the whole process, so threads must take turns.
_TURN = threading.RLock()


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Compute with `bits` of precision, then put the caller's precision back."""
    with _TURN, flint.ctx.workprec(bits):
        yield
