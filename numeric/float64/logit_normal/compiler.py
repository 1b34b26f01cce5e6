"""What the compiled kernels share: how they are compiled, and the codes of what they compute."""

import hashlib
import math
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

# OFFSET is |eta| - v/2 - |g|. It stays small far out, where a difference of two g's would cancel.
# RATE is ∂m/∂v and SPREAD is m (1 - m), in one unit. From ATTENUATION on, the narrow rule reaches further.
MEAN, PREDICTOR, SLOPE, OFFSET, ATTENUATION, VARIANCE, RATE, SPREAD = range(8)
CODES = {
    "m": MEAN,
    "g": PREDICTOR,
    "slope": SLOPE,
    "attenuation": ATTENUATION,
    "offset": OFFSET,
    "variance": VARIANCE,
}

# Points are gathered into tiles of this many, so that each pass over a tile runs in vector registers.
LANES = 64

UNDERFLOWS = -750.0  # exp of this is 0

READ = types.Array(types.float64, 1, "C", readonly=True)
WRITE = types.Array(types.float64, 1, "C")
# (quantity, eta, spread of length 1 or len(eta), whether the spread is a variance, out)
FILL = types.intp(types.intp, READ, READ, types.boolean, WRITE)

_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}
_COMPILING = threading.Lock()
if hasattr(os, "register_at_fork"):  # A child would wait for ever on a thread that it does not have.
    os.register_at_fork(
        before=_COMPILING.acquire, after_in_parent=_COMPILING.release, after_in_child=_COMPILING.release
    )

helper = numba.njit(no_cpython_wrapper=True, **_OPTIONS)


@intrinsic
def _fma_call(_: Any, a: Any, b: Any, c: Any) -> Any:
    signature = types.float64(types.float64, types.float64, types.float64)
    return signature, lambda context, builder, signature, operands: builder.fma(*operands)


# a * b + c, rounded once.
fma: Any = _fma_call


@helper
def tilt(multiple: float, v: float, v_error: float, x: float) -> float:
    """Return exp(multiple (v + v_error) - x), for x >= multiple v, without the rounding of the exponent."""
    exponent = fma(multiple, v, -x)
    if not exponent > UNDERFLOWS:
        return math.exp(exponent)
    product = fma(multiple, v, 0.0)
    rounded = product - x
    error = (product - (rounded + x)) + fma(multiple, v, -product) + multiple * v_error
    return math.exp(exponent) * (1 + (error + (rounded - exponent)))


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
    """Trust Numba's cache only under a seal of its files and of every kernel's source.

    Numba itself checks only the date of the function's own file, and loads whatever bytes it finds.
    """
    dispatcher = numba.njit(cache=True, **_OPTIONS)(function)
    folder, python = Path(dispatcher.stats.cache_path), "py{}{}".format(*sys.version_info)
    stem = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
    seal = folder / f"{stem}.{python}.seal"

    def state() -> bytes:
        return _SOURCES + _digest(folder.glob(f"{stem}-*.{python}*.nb[ic]"))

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


_SOURCES = _digest(Path(__file__).parent.glob("*.py"))
