"""Reading the JSON model file. Version 1 is frozen: a later format must leave its meaning as it is."""

import json
from collections import Counter
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any

from numeric.errors import InputError
from numeric.listing import listed
from numeric.mixed.inputs import texts

MODEL_FIELDS = (
    *("beta", "random_cov", "beta_cov", "joint_cov", "joint_scale", "link", "law"),
    *("names", "random_names", "factors", "by", "has_offset"),
)
ROW_FIELDS = ("X", "Z", "offset", "weights", "group")
_FIELDS = {name.casefold(): name for name in ("version", "joint_groups", *MODEL_FIELDS, *ROW_FIELDS)}
_OTHER_WORDS = {"vcov": "beta_cov", "distribution": "law"}


def read_model_file(path: str | PathLike[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the arguments of `MixedModel`, and those of its `rows` for the sample that the file holds."""
    try:
        content = json.loads(Path(path).read_bytes(), object_pairs_hook=_without_repeats)
    except OSError as error:
        raise InputError(f"Cannot read it: {error.strerror}.") from None
    except InputError:
        raise
    except RecursionError:
        raise InputError("It is nested too deeply to be a model file.") from None
    except ValueError as error:
        raise InputError(f"It is not JSON: {error}.") from None
    if not isinstance(content, dict):
        raise InputError("A model file holds one JSON object, with the fields beta and random_cov.")
    version = content.get("version", 1)
    if str(version) not in ("1", "1.0"):
        raise InputError(f"Its version is {version!r:.40}, and this release reads version 1.")
    _refuse_misspellings(content)
    if missing := [name for name in ("beta", "random_cov") if name not in content]:
        raise InputError(f"It lacks the field {' and '.join(missing)}.")
    model, sample = (
        {name: content[name] for name in fields if content.get(name) not in (None, [], {})}
        for fields in (MODEL_FIELDS, ROW_FIELDS)
    )
    if "X" not in sample and sample.keys() - {"offset"}:
        raise InputError(f"It has {listed(sample)} but no X for them to go with.")
    if isinstance(sample.get("X"), list) and all(isinstance(row, dict) for row in sample["X"]):
        raise InputError("X must be a list of rows, each a list of numbers, or an object of named columns.")
    model = {"beta": [], "random_cov": None} | model
    _fix_order(model, sample, content.get("joint_groups"))
    return model, sample


def _fix_order(model: dict[str, Any], sample: dict[str, Any], groups: Any) -> None:
    """Let nothing rest on the order of an object's keys, which programs that handle JSON may change."""
    by_place = "beta_cov" in model or "joint_cov" in model or isinstance(sample.get("X"), list)
    if isinstance(model["beta"], dict) and by_place and "names" not in model:
        raise InputError("beta is an object, so names must give the order of the matrices' columns.")
    if isinstance(by_group := model["random_cov"], dict) and "joint_cov" in model:
        order = [] if groups is None else texts("joint_groups", groups)
        if sorted(order) != sorted(by_group):
            raise InputError(f"joint_groups must list {listed(by_group)}, in their order in joint_cov.")
        model["random_cov"] = {group: by_group[group] for group in order}


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if repeated := [name for name, count in Counter(name for name, _ in pairs).items() if count > 1]:
        raise InputError(f"It gives {listed(repeated)} more than once.")
    return dict(pairs)


def _refuse_misspellings(content: dict[str, Any]) -> None:
    """Other fields are free for notes, but one that was meant for the model must not pass unread."""
    if "family" in content and "link" not in content:
        raise InputError("It names a family but no link. Add the field link.")
    for name in content.keys() - _FIELDS.values():
        near = get_close_matches(name.strip().casefold(), _FIELDS, n=1, cutoff=0.75)
        meant = _FIELDS[near[0]] if near else _OTHER_WORDS.get(name.casefold())
        if meant and meant not in content:
            raise InputError(f"It has an unknown field {name!r:.40}. Did you mean {meant!r}?")
