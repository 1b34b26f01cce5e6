"""What the compiled kernels share: how they are compiled, and the codes of what they compute."""

import threading
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

import numba
from numba import types

# OFFSET is |eta| - v/2 - |g|. It stays small far out, where a difference of two g's would cancel.
MEAN, PREDICTOR, SLOPE, ATTENUATION, OFFSET = range(5)
CODES = {"m": MEAN, "g": PREDICTOR, "slope": SLOPE, "attenuation": ATTENUATION, "offset": OFFSET}

# Points are gathered into tiles of this many, so that each pass over a tile runs in vector registers.
LANES = 64

READ = types.Array(types.float64, 1, "C", readonly=True)
WRITE = types.Array(types.float64, 1, "C")
# (quantity, eta, spread of length 1 or len(eta), whether the spread is a variance, out)
FILL = types.intp(types.intp, READ, READ, types.boolean, WRITE)

_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}
_COMPILING = threading.Lock()

helper = numba.njit(no_cpython_wrapper=True, **_OPTIONS)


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
        return numba.njit(signature, cache=True, **_OPTIONS)(function)
    except (RuntimeError, OSError):  # Neither the install nor the user's cache folder can be written.
        return numba.njit(signature, **_OPTIONS)(function)
