"""Checking the arrays and labels that users hand to a mixed model."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from numeric.arrays import FloatArray, as_floats
from numeric.covariance import checked_covariance
from numeric.errors import InputError
from numeric.listing import listed
from numeric.tables.cells import position


def is_frame(value: object) -> bool:
    return hasattr(value, "columns")


def finite(name: str, values: Any) -> FloatArray:
    """Return `values` as floats, or name the first row that is missing or infinite."""
    array = as_floats(name, values)
    if not np.isfinite(array).all():
        place = np.argwhere(~np.isfinite(np.atleast_1d(array)))[0] + 1
        where = ", ".join(f"{axis} {index}" for axis, index in zip(("row", "column"), place, strict=False))
        raise InputError(f"{name} has a missing or infinite value in {where} (counting from 1).")
    return array


def matrix(name: str, values: Any, width: int, meaning: str) -> FloatArray:
    """Return an (n, width) array. A flat list is one row, or one column where the width is 1."""
    array = finite(name, values)
    if array.ndim < 2:
        array = array.reshape(-1, 1) if width == 1 else array.reshape(1, -1)
    if array.ndim != 2 or array.shape[1] != width:
        raise InputError(
            f"{name} must have {width} column{'s' * (width != 1)}, one for each {meaning}, "
            f"but its shape is {np.shape(values)}."
        )
    return array


def one_per_row(name: str, values: np.ndarray, count: int) -> np.ndarray:
    if values.shape not in ((), (1,), (count,)):
        raise InputError(
            f"{name} must hold one value or {count}, one a row, but its shape is {values.shape}."
        )
    return np.broadcast_to(values, count)


def texts(name: str, values: Any, *, distinct: bool = True) -> list[str]:
    """Return a list of labels as text. One text is a list of one."""
    labels = [values] if isinstance(values, str) or not isinstance(values, Iterable) else list(values)
    if isinstance(values, Mapping) or not all(np.isscalar(label) for label in labels):
        raise InputError(f"{name} must be a flat list of names, got {values!r:.60}.")
    labels = [str(label) for label in labels]
    if distinct and (repeated := [label for label, count in Counter(labels).items() if count > 1]):
        raise InputError(f"{name} holds {listed(repeated)} more than once.")
    return labels


def own_labels(values: Any) -> list[str] | None:
    """Return the keys of a mapping, or the labels of a pandas object, if all are text."""
    labels = list(values.keys()) if hasattr(values, "keys") else []
    return labels if labels and all(isinstance(label, str) for label in labels) else None


def labelled_covariance(name: str, values: Any, labels: Sequence[str] | None) -> FloatArray:
    """Return a checked covariance; a labelled frame is first put in the order of `labels`."""
    if is_frame(values) and labels and (found := own_labels(values)):
        if sorted(found) != sorted(labels):
            raise InputError(f"{name} is labelled {listed(found)}, but the model has {listed(labels)}.")
        order = [found.index(label) for label in labels]
        values = values.loc[labels, labels] if set(values.index) == set(found) else values.iloc[order, order]
    return checked_covariance(name, values)


def level_codes(name: str, values: Any, levels: Sequence[str]) -> np.ndarray:
    """Return the position in `levels` of each value."""
    if np.isscalar(values):
        if (place := position(values, levels)) is None:
            raise InputError(f"{name} has no level {str(values)!r:.40}. Its levels are {listed(levels)}.")
        return np.array(place)
    import pandas as pd

    from numeric.tables.columns import cell_error

    if not (all(map(np.isscalar, values)) if isinstance(values, list) else np.ndim(values) == 1):
        raise InputError(f"{name} must be one label, or one label a row.")
    column = pd.Series(values, name=name)
    codes, present = pd.factorize(column)
    places = np.full(len(present) + 1, -1)
    for index, value in enumerate(present):
        if (place := position(value, levels)) is None:
            break
        places[index] = place
    if (unknown := places[codes] < 0).any():
        raise cell_error(column, unknown, f"is not one of the model's levels: {listed(levels)}.")
    return places[codes]


def numbers(name: str, values: Any, count: int) -> FloatArray:
    """Return one finite number a row, from a column of a frame, an array or a single value."""
    if hasattr(values, "to_frame") and values.ndim == 1:
        from numeric.tables.columns import finite_numbers

        values = finite_numbers(values.rename(name), allow_missing=False)
    return one_per_row(name, finite(name, values), count)


def fixed_effects(beta: Any, names: Any) -> tuple[FloatArray, list[str] | None]:
    """Return beta in the order of its names, and those names if it has any."""
    own = own_labels(beta)
    labels = None if names is None and own is None else texts("names", own if names is None else names)
    if own and labels:
        if sorted(own) != sorted(labels):
            raise InputError(f"beta is labelled {listed(own)}, but names has {listed(labels)}.")
        beta = [beta[label] for label in labels]
    values = np.array(finite("beta", beta), ndmin=1)
    if values.ndim != 1 or not values.size:
        raise InputError(f"beta must be a flat list of fixed effects, but its shape is {values.shape}.")
    if labels is not None and len(labels) != len(values):
        raise InputError(f"names has {len(labels)} names for the {len(values)} values of beta.")
    return values, labels


def read_rows(
    name: str, data: Any, names: list[str], named: bool
) -> tuple[FloatArray | None, list[tuple[str, Any]], int | None]:
    """Return the data as a ready matrix unless they are matched by name, their columns, and their length."""
    if data is None:
        return None, [], None
    if isinstance(data, Mapping) or (not is_frame(data) and own_labels(data)):
        data = as_frame(name, data)
    if is_frame(data) and (not len(data.columns) or any(isinstance(label, str) for label in data.columns)):
        if not named:
            field = "names" if name == "X" else "random_names"
            raise InputError(
                f"The columns of {name} are matched by name, but the model has no {field}. "
                f"Add {field}, or in Python pass an array in the model's order."
            )
        return None, [(str(label), column) for label, column in data.items()], len(data)
    array = matrix(name, data, len(names), "fixed effect" if name == "X" else "random effect")
    return array, list(zip(names, array.T, strict=True)), len(array)


def as_frame(name: str, columns: Any) -> Any:
    import pandas as pd

    columns = dict(columns)
    try:
        return pd.DataFrame([columns] if all(map(np.isscalar, columns.values())) else columns)
    except ValueError as error:
        raise InputError(f"Cannot read {name} as columns: {error}.") from None


def side_by_side(blocks: Any) -> FloatArray:
    if len({len(block) for block in blocks}) > 1:
        raise InputError(f"The blocks of Z differ in length: {listed(map(len, blocks))} rows.")
    return np.hstack([finite("Z", block) for block in blocks])
