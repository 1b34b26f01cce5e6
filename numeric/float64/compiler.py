"""How the kernels are compiled, and cached between processes."""

import hashlib
import os
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any

import numba
from numba import types
from numba.extending import intrinsic

READ = types.Array(types.float64, 1, "C", readonly=True)
WRITE = types.Array(types.float64, 1, "C")

_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}
_COMPILING = threading.Lock()
if hasattr(os, "register_at_fork"):  # A child would wait for ever on a thread that it does not have.
    os.register_at_fork(
        before=_COMPILING.acquire, after_in_parent=_COMPILING.release, after_in_child=_COMPILING.release
    )

helper = numba.njit(no_cpython_wrapper=True, **_OPTIONS)
# A loop that calls a function runs in vector registers only if the function is inlined.
lane_helper = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)


@intrinsic
def _fma_call(_: Any, a: Any, b: Any, c: Any) -> Any:
    signature = types.float64(types.float64, types.float64, types.float64)
    return signature, lambda context, builder, signature, operands: builder.fma(*operands)


# a * b + c, rounded once.
fma: Any = _fma_call


def kernel(signature: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Compile for one signature on the first call, or load what an earlier process compiled."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @cache
        def compiled() -> Callable[..., Any]:
            with _COMPILING:  # Threads that arrive together would each compile it.
                return _compile(function, signature)

        return wraps(function)(lambda *arguments: compiled()(*arguments))

    return decorate


@cache
def _compile(function: Callable[..., Any], signature: Any) -> Callable[..., Any]:
    try:
        return _through_cache(function, signature)
    except (RuntimeError, OSError):  # Neither the install nor the user's cache folder can be written.
        return numba.njit(signature, **_OPTIONS)(function)


def _through_cache(function: Callable[..., Any], signature: Any) -> Callable[..., Any]:
    """Trust Numba's cache only under a seal of its files and of the sources that it may use.

    Numba itself checks only the date of the function's own file, and loads whatever bytes it finds.
    """
    dispatcher = numba.njit(cache=True, **_OPTIONS)(function)
    folder, python = Path(dispatcher.stats.cache_path), "py{}{}".format(*sys.version_info)
    stem = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
    seal = folder / f"{stem}.{python}.seal"

    sources = _digest([Path(__file__), *Path(function.__code__.co_filename).parent.glob("*.py")])

    def state() -> bytes:
        return sources + _digest(folder.glob(f"{stem}-*.{python}*.nb[ic]"))

    if not (sealed := seal.exists() and seal.read_bytes() == state()):
        dispatcher.recompile()  # With nothing compiled yet, this only empties the cache.
    dispatcher.compile(signature)
    dispatcher.disable_compile()
    if not sealed or dispatcher.stats.cache_misses:
        with suppress(OSError):
            seal.write_bytes(state())
    return dispatcher


def _digest(paths: Iterable[Path]) -> bytes:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths))).digest()
