"""Two ways to do without a part of the float64 methods for a while."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from importlib import import_module

AIDED, COMPILED = ContextVar("aided", default=True), ContextVar("compiled", default=True)


def may_compile() -> bool:
    """Say whether to use the kernels, which rely on compiled arithmetic. This may load Numba."""
    return COMPILED.get() and not import_module("numba").config.DISABLE_JIT


@contextmanager
def _off(switch: ContextVar[bool]) -> Iterator[None]:
    token = switch.set(False)
    try:
        yield
    finally:
        switch.reset(token)


def unaided() -> AbstractContextManager[None]:
    """Give NaN for a doubtful value and do not ask the reference, so that the reference can be the judge."""
    return _off(AIDED)


def uncompiled() -> AbstractContextManager[None]:
    """Use NumPy alone, for work that takes less time than loading Numba does."""
    return _off(COMPILED)
