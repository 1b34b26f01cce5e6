"""Giving a function of flat float64 arrays the habits of a ufunc."""

import sys
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from numeric.arrays import FloatArray, as_floats
from numeric.errors import InputError

# Larger inputs go through in chunks of this many points, which bounds the working memory.
CHUNK = 1 << 16
_FLOAT = np.dtype(np.float64)


def broadcast_call(
    function: Callable[..., FloatArray], operands: Mapping[str, Any], chunk: int = CHUNK
) -> Any:
    """Apply `function` to flat arrays of one length. The last operand alone may keep length 1."""
    # Short calls are common and their arithmetic takes a microsecond, so this path is kept lean.
    flat, shapes = [], []
    for operand in operands.values():
        if isinstance(operand, float) or (type(operand) is int and abs(operand) < 1e300):
            array, shape = np.empty(1), ()
            array[0] = operand
        elif type(operand) is np.ndarray and operand.dtype is _FLOAT and 0 < operand.size <= chunk:
            array, shape = operand.ravel(), operand.shape
        else:
            return _call_with_labels(function, operands, chunk)
        flat.append(array)
        shapes.append(shape)
    shape = shapes[0]
    if shapes[-1] not in ((), shape) or shapes[:-1].count(shape) < len(shapes) - 1:
        return _call(function, operands, chunk)
    out = function(*flat)
    return out if len(shape) == 1 else out.reshape(shape) if shape else out[0]


def _call(function: Callable[..., FloatArray], operands: Mapping[str, Any], chunk: int) -> Any:
    *arrays, last = (_real_array(name, operand) for name, operand in operands.items())
    try:
        out = np.empty(np.broadcast_shapes(*(array.shape for array in (*arrays, last))))
    except ValueError:
        shapes = ", ".join(f"{name} has shape {np.shape(operand)}" for name, operand in operands.items())
        raise InputError(f"The arguments do not broadcast together: {shapes}.") from None
    shared = [last.astype(np.float64).ravel()] if last.size == 1 else []
    varying = arrays if shared else [*arrays, last]
    sources = [flat_view(np.broadcast_to(array, out.shape)) for array in varying]
    for start in range(0, out.size, chunk):
        span = slice(start, start + chunk)
        pieces = (np.require(source[span], np.float64, "A") for source in sources)
        out.reshape(-1)[span] = function(*pieces, *shared)
    return out[()]


def flat_view(array: np.ndarray) -> Any:
    """Return something to slice as if `array` were flat. At most the slice is copied."""
    # np.nditer could chunk too, but miscasts scalars in NumPy 2.0.
    return array.reshape(-1) if array.flags.c_contiguous else array.flat


def _real_array(name: str, operand: Any) -> np.ndarray:
    # An array of integers or of shorter floats is converted chunk by chunk, not copied whole.
    if type(operand) is np.ndarray and operand.dtype.kind in "fiub":
        return operand
    return as_floats(name, operand)


def _call_with_labels(function: Callable[..., FloatArray], operands: Mapping[str, Any], chunk: int) -> Any:
    """Keep the labels of xarray and pandas operands, and the masks of masked ones."""
    xarray = sys.modules.get("xarray")
    if xarray and any(isinstance(x, xarray.DataArray | xarray.Dataset) for x in operands.values()):
        # As arrays, two dimensions of one length would be paired off instead of crossed.
        return xarray.apply_ufunc(
            lambda *arrays: _call(function, dict(zip(operands, arrays, strict=True)), chunk),
            *operands.values(),
            join="inner",
            dask="parallelized",
            output_dtypes=[np.float64],
        )
    pandas = sys.modules.get("pandas")
    tables = (pandas.Series, pandas.DataFrame) if pandas else ()
    if labelled := {name: x for name, x in operands.items() if isinstance(x, tables)}:
        if len({x.ndim for x in labelled.values()}) > 1:
            raise InputError("A Series and a DataFrame cannot be matched. Pass one of them as an array.")
        frame = reduce(lambda a, b: a.align(b)[0], labelled.values())
        aligned = {name: x if x is frame else frame.align(x, join="left")[1] for name, x in labelled.items()}
        out = _call(function, {**operands, **aligned}, chunk)
        if out.shape != frame.shape or any(x.shape != frame.shape for x in aligned.values()):
            raise InputError(f"The pandas labels do not fit the result, which has shape {out.shape}.")
        return frame._constructor(out, *frame.axes, copy=False).__finalize__(frame)
    if masked := {name: x for name, x in operands.items() if isinstance(x, np.ma.MaskedArray)}:
        out = _call(function, {**operands, **{name: x.filled(0) for name, x in masked.items()}}, chunk)
        mask = reduce(np.logical_or, map(np.ma.getmaskarray, masked.values()), np.zeros(out.shape, bool))
        return np.ma.masked_array(out, mask)
    return _call(function, operands, chunk)
