"""Giving a function of flat float64 arrays the habits of a ufunc."""

import sys
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from numeric.errors import InputError
from numeric.spread import FloatArray, as_floats

# Larger inputs go through in chunks of this many points, which bounds the working memory.
CHUNK = 1 << 16


def broadcast_call(function: Callable[..., FloatArray], operands: Mapping[str, Any]) -> Any:
    """Apply `function` to flat arrays of one length. The last operand alone may keep length 1."""
    if any(type(operand) not in (float, int, np.ndarray) for operand in operands.values()):
        return _call_with_labels(function, operands)
    return _call(function, operands)


def _call(function: Callable[..., FloatArray], operands: Mapping[str, Any]) -> Any:
    *arrays, last = (_real_array(name, operand) for name, operand in operands.items())
    shape = arrays[0].shape
    if arrays[-1].shape == shape and last.shape in ((), shape) and 0 < arrays[0].size <= CHUNK:
        flat = function(*[array.astype(np.float64, copy=False).ravel() for array in (*arrays, last)])
        return flat.reshape(shape)[()]

    try:
        out = np.empty(np.broadcast_shapes(*(array.shape for array in (*arrays, last))))
    except ValueError:
        shapes = ", ".join(f"{name} has shape {np.shape(operand)}" for name, operand in operands.items())
        raise InputError(f"The arguments do not broadcast together: {shapes}.") from None
    shared = [last.astype(np.float64).ravel()] if last.size == 1 else []
    varying = arrays if shared else [*arrays, last]
    reading: list[Any] = [["readonly", "contig", "aligned"]] * len(varying)
    with np.nditer(
        [out, *varying],
        flags=["external_loop", "buffered", "zerosize_ok"],
        op_flags=[["writeonly"], *reading],
        op_dtypes=[np.float64] * (len(varying) + 1),
        casting="same_kind",
        buffersize=CHUNK,
    ) as chunks:
        for target, *pieces in chunks:
            target[...] = function(*pieces, *shared)
    return out[()]


def _real_array(name: str, operand: Any) -> np.ndarray:
    # An array of integers or of shorter floats is converted chunk by chunk, not copied whole.
    if type(operand) is np.ndarray and operand.dtype.kind in "fiub":
        return operand
    return as_floats(name, operand)


def _call_with_labels(function: Callable[..., FloatArray], operands: Mapping[str, Any]) -> Any:
    """Keep the index of a pandas operand, and the mask of a masked one."""
    pandas = sys.modules.get("pandas")
    labelled = [x for x in operands.values() if pandas and isinstance(x, pandas.Series | pandas.DataFrame)]
    if not labelled:
        masks = [np.ma.getmaskarray(x) for x in operands.values() if isinstance(x, np.ma.MaskedArray)]
        out = _call(function, operands)
        return np.ma.masked_array(out, np.broadcast_to(sum(masks) > 0, out.shape).copy()) if masks else out

    first = labelled[0]
    for other in labelled[1:]:
        if other.ndim != first.ndim or not all(map(lambda a, b: a.equals(b), first.axes, other.axes)):
            raise InputError("The pandas arguments have different labels. Align them first, with .align().")
    out = _call(function, operands)
    if out.shape != first.shape:
        raise InputError(f"The result has shape {out.shape}, which the pandas argument's labels do not fit.")
    return first._constructor(
        out, *first.axes, copy=False, **({"name": first.name} if first.ndim == 1 else {})
    )
